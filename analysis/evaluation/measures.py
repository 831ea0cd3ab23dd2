"""Performance measures as functions of the pages crawled. docs/evaluating.md defines each."""

from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from analysis.evaluation.benchmark import TopicRun
from analysis.evaluation.targets import TargetPages
from analysis.evaluation.trace import CrawledPage
from analysis.modes.topical.corpus import Corpus, TermBag
from analysis.records import Page

type Values = NDArray[np.float64]

MAX_POINTS = 100  # on a curve


class Curves(NamedTuple):
    """Each measure by strategy, depth and point. It is NaN where it would divide by zero."""

    target_recall: Values
    target_precision: Values
    description_recall: Values
    description_precision: Values
    cpu_seconds: Values
    relative_cost: Values
    target_recall_per_cost: Values
    description_recall_per_cost: Values


def list_measurement_points(max_pages: int) -> list[int]:
    """Return the page counts, up to `max_pages`, at which crawls are measured.

    >>> list_measurement_points(300)[:3], list_measurement_points(3)
    ([3, 6, 9], [1, 2, 3])
    """
    return sorted({-(-max_pages * step // MAX_POINTS) for step in range(1, MAX_POINTS + 1)})


def compute_curves(
    topic_run: TopicRun,
    strategies: Sequence[str],
    depth_count: int,
    points: Sequence[int],
    read_page: Callable[[str], Page],
) -> Curves:
    """Return the measures of `topic_run` for each of `strategies`, at each depth and point."""
    crawls = [list(topic_run.traces[name]) for name in strategies]
    descriptions = [targets.description for targets in topic_run.topic.targets]
    descriptions += [""] * (depth_count - len(descriptions))
    stored_urls = {page.stored_url for crawl in crawls for page in crawl if page.stored_url}
    cosines = _compute_cosines(map(read_page, sorted(stored_urls)), descriptions)

    hit_counts, similarity, seconds = np.zeros((3, len(crawls), depth_count, len(points)))
    for index, crawl in enumerate(crawls):
        page_counts = np.minimum(points, len(crawl))  # a crawl that ended early keeps its totals
        gains = np.zeros((2, depth_count, len(crawl) + 1))
        for position, depth in _find_first_hits(crawl, topic_run.targets):
            gains[0, depth:, position] = 1
        for position, page in enumerate(crawl, 1):
            gains[1, :, position] = cosines.get(page.stored_url, 0)
        hit_counts[index], similarity[index] = gains.cumsum(axis=2)[:, :, page_counts]
        seconds[index] = np.array([0, *(page.seconds for page in crawl)])[page_counts]

    target_counts = [[topic_run.targets.count_targets(depth)] for depth in range(depth_count)]
    recall = compute_ratio(hit_counts, np.array(target_counts))
    cost = compute_ratio(seconds, seconds.mean(axis=0))
    return Curves(
        target_recall=recall,
        target_precision=hit_counts / points,
        description_recall=similarity,
        description_precision=similarity / points,
        cpu_seconds=seconds,
        relative_cost=cost,
        target_recall_per_cost=compute_ratio(recall, cost),
        description_recall_per_cost=compute_ratio(similarity, cost),
    )


def compute_ratio(numerators: Values, denominators: NDArray[np.number]) -> Values:
    """Return `numerators / denominators`, with NaN where the denominator is not positive."""
    quotients: Values = numerators / np.where(denominators > 0, denominators, np.nan)
    return quotients


def _find_first_hits(
    crawl: Iterable[CrawledPage], targets: TargetPages
) -> Iterable[tuple[int, int]]:
    """Return the position in `crawl` and the depth of each target's first hit."""
    first_hits: dict[str, tuple[int, int]] = {}
    for position, page in enumerate(crawl, 1):
        if target := targets.find_target(page):
            first_hits.setdefault(target, (position, targets.depths[target]))
    return first_hits.values()


def _compute_cosines(pages: Iterable[Page], descriptions: Sequence[str]) -> dict[str, Values]:
    """Return each page's cosine to the cumulative `descriptions`, with IDF from `pages`."""
    corpus = Corpus()
    bags = {
        page.url: TermBag.build_from_terms(corpus.encode_text(f"{page.title}\n{page.text}"))
        for page in pages
    }
    for bag in bags.values():
        corpus.add_page(bag)
    description_bags = [
        TermBag.build_from_terms(corpus.encode_text(text))
        for text in accumulate(descriptions, "{}\n{}".format)
    ]
    vectors = np.zeros((len(description_bags), len(corpus.names)))
    for vector, bag in zip(vectors, description_bags, strict=True):
        vector[bag.terms] = corpus.compute_unit_weights(bag)
    return {
        url: vectors[:, bag.terms] @ corpus.compute_unit_weights(bag) for url, bag in bags.items()
    }

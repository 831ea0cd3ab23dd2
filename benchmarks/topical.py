"""How fast each topical strategy scores: `python -m benchmarks.topical [PAGES]`.

Pages of 1,000 words and 100 links are made in memory. The time is all that the coordinator spends
on a page but the store: words, links, learning and choosing.
"""

import resource
import sys
import time
from multiprocessing import Pool

import numpy as np

from analysis.modes.topical.crawl import TopicalCrawl
from analysis.options.topical import STRATEGIES, TopicalOptions
from analysis.records import Link, Outcome, Page
from analysis.traversal.site_traversal import TraversalResult, TraversedPage, Visit
from analysis.urls.scope import Scope

_LINKS_PER_PAGE, _WORDS_PER_LINK, _TOPIC_COUNT, _TOTAL_PAGES = 100, 10, 50, 10**6
_LETTERS = str.maketrans("0123456789", "bdfgkmaoui")
_WORDS = [str(100_000 + page_id).translate(_LETTERS) for page_id in range(100_000)]


def _build_url(page_id: int) -> str:
    return f"http://site{page_id % 20_000}.org/{_WORDS[page_id % len(_WORDS)]}/{page_id}"


def _build_page(url: str) -> Page:
    page_id = int(url.rpartition("/")[2])
    rng = np.random.default_rng(page_id)
    word_count = _LINKS_PER_PAGE * _WORDS_PER_LINK
    common_words = (len(_WORDS) ** rng.random(word_count)).astype(int) - 1
    topic_words = 50_000 + 100 * (page_id % _TOPIC_COUNT) + rng.integers(100, size=word_count)
    words = [
        _WORDS[word]
        for word in np.where(rng.random(word_count) < 0.1, topic_words, common_words).tolist()
    ]
    starts = range(0, word_count, _WORDS_PER_LINK)
    targets = (_TOTAL_PAGES * rng.random(_LINKS_PER_PAGE) ** 3).astype(int).tolist()
    links = tuple(
        Link(_build_url(target), " ".join(words[start : start + 2]), at=7 * start)
        for target, start in zip(targets, starts, strict=True)
    )
    return Page(url, Outcome.READ, 200, links=links, text=" ".join(words))


def _measure_strategy(strategy: str, page_count: int) -> str:
    scope, generation_seconds = Scope(), 0.0

    def simulate_visit(visit: Visit) -> TraversalResult:
        nonlocal generation_seconds
        start_time = time.process_time()
        address = scope.get_address(visit.starts[0])
        traversal = TraversalResult(
            [TraversedPage(address, address, _build_page(address.url), 0, True, ())]
        )
        generation_seconds += time.process_time() - start_time
        return traversal

    seeds, keywords = tuple(map(_build_url, range(10))), tuple(_WORDS[50_000:50_005])
    options = TopicalOptions(
        seeds=seeds, keywords=keywords, strategy=strategy, max_pages=page_count
    )
    crawl = TopicalCrawl(options, scope)
    plan, start_time = crawl.run(), time.process_time()
    try:
        batch = next(plan)
        while True:
            batch = plan.send(map(simulate_visit, batch.visits))
    except StopIteration:
        crawl.build_selection_log()
    rate = page_count / (time.process_time() - start_time - generation_seconds)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    pending_count = sum(crawl.scheduler.frontier.is_open)
    return (
        f"{strategy:14} {rate:6.0f} pages a second, {pending_count:,} waiting, {megabytes:.0f} MB"
    )


if __name__ == "__main__":
    budget = int(sys.argv[1]) if len(sys.argv) > 1 else 3000
    for name in sys.argv[2:] or STRATEGIES:
        with Pool(1) as process:  # so that each has its own peak of memory
            print(process.apply(_measure_strategy, (name, budget)), flush=True)

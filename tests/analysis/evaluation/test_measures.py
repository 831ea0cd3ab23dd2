"""Compare the measures with a reference implementation of docs/evaluating.md."""

import math
import random
import statistics
from collections import Counter

import numpy as np
import pytest

from analysis.evaluation.benchmark import TopicRun
from analysis.evaluation.findings import compute_mean_and_error
from analysis.evaluation.measures import compute_curves, list_measurement_points
from analysis.evaluation.targets import TargetPages
from analysis.evaluation.topic_generation.topic import Targets, Topic
from analysis.evaluation.trace import CrawledPage, Trace
from analysis.records import Outcome, Page
from analysis.urls.scope import Scope

WORDS = ["owl", "hawk", "wren", "nest", "tram", "rail", "coal", "bread", "milk", "salt"]
URLS = [f"http://site{index}.org/" for index in range(30)]
MAX_PAGES, DEPTH_COUNT = 20, 3


def generate_topic_run(seed):
    rng, scope = random.Random(seed), Scope()

    def generate_text():
        return " ".join(rng.choices(WORDS, k=rng.randrange(9)))

    texts = {url: generate_text() for url in URLS[:25]}  # the other URLs fail
    target_levels = [
        Targets(generate_text(), tuple(rng.sample(URLS, rng.randrange(5))))
        for _ in range(rng.randint(1, DEPTH_COUNT))
    ]
    topic_run = TopicRun(Topic(0, "", "birds", tuple(target_levels)), TargetPages(scope))
    for depth, targets in enumerate(target_levels):
        for url in targets.urls:
            topic_run.targets.add_target(scope.get_address(url), scope.get_address(url), depth)
    for name, length in ("full", MAX_PAGES), ("other", MAX_PAGES), ("short", rng.randint(1, 9)):
        seconds_per_page = rng.random()
        topic_run.traces[name] = Trace(
            [
                CrawledPage(
                    url, url, url if url in texts else "", seconds_per_page * max(index - 2, 0)
                )
                for index, url in enumerate(rng.sample(URLS, length))
            ]
        )
    return topic_run, texts


def measure_topic_run(topic_run, texts, strategies):
    def read_page(url):
        return Page(url, Outcome.READ, text=texts[url])

    return compute_curves(
        topic_run, strategies, DEPTH_COUNT, list_measurement_points(MAX_PAGES), read_page
    )


def compute_expected_measures(topic_run, texts, strategy, depth, page_count):
    stored_urls = {page.stored_url for trace in topic_run.traces.values() for page in trace} - {""}
    page_counts = Counter(word for url in stored_urls for word in set(texts[url].split()))

    def compute_unit_vector(text):
        weights = {
            word: (1 + math.log(count)) * math.log((len(stored_urls) + 2) / (page_counts[word] + 1))
            for word, count in Counter(text.split()).items()
        }
        return {word: weight / math.hypot(*weights.values()) for word, weight in weights.items()}

    def divide_or_nan(numerator, denominator):
        return numerator / denominator if denominator > 0 else math.nan

    target_levels = topic_run.topic.targets[: depth + 1]
    targets = {url for level in target_levels for url in level.urls}
    description_vector = compute_unit_vector(" ".join(level.description for level in target_levels))
    crawled_pages = list(topic_run.traces[strategy])[:page_count]
    hit_count = len(targets & {page.url for page in crawled_pages})
    cosines = sum(
        weight * description_vector.get(word, 0)
        for page in crawled_pages
        for word, weight in compute_unit_vector(texts.get(page.stored_url, "")).items()
    )
    seconds = {
        name: list(trace)[:page_count][-1].seconds for name, trace in topic_run.traces.items()
    }
    cost = divide_or_nan(seconds[strategy], statistics.mean(seconds.values()))
    recall = divide_or_nan(hit_count, len(targets))
    return [
        *(recall, hit_count / page_count, cosines, cosines / page_count),
        *(seconds[strategy], cost, divide_or_nan(recall, cost), divide_or_nan(cosines, cost)),
    ]


@pytest.mark.parametrize("seed", range(8))
def test_measures_match_the_reference(seed):
    topic_run, texts = generate_topic_run(seed)
    strategies = list(topic_run.traces)
    curves = np.array(measure_topic_run(topic_run, texts, strategies))
    for strategy_index, depth, point in np.ndindex(curves.shape[1:]):
        expected = compute_expected_measures(
            topic_run, texts, strategies[strategy_index], depth, point + 1
        )
        assert list(curves[:, strategy_index, depth, point]) == pytest.approx(
            expected, rel=1e-4, nan_ok=True
        )


def test_cosines_do_not_depend_on_strategy_order():
    topic_run, texts = generate_topic_run(1)
    forward_recall = measure_topic_run(
        topic_run, texts, ["full", "other", "short"]
    ).description_recall
    reverse_recall = measure_topic_run(
        topic_run, texts, ["short", "other", "full"]
    ).description_recall
    assert forward_recall.any()
    assert forward_recall.tolist() == reverse_recall[::-1].tolist()


def test_two_urls_of_one_target_count_as_one_hit():
    scope = Scope()
    old_url, new_url = "http://old.org/", "http://new.org/"
    topic_run = TopicRun(Topic(0, "", "birds", (Targets("", (old_url,)),)), TargetPages(scope))
    topic_run.targets.add_target(scope.get_address(old_url), scope.get_address(new_url), 0)
    variant_url = "https://www.new.org/index.html"
    topic_run.traces["any"] = Trace(
        [CrawledPage(variant_url, variant_url, "", 0), CrawledPage(old_url, new_url, "", 0)]
    )
    curves = measure_topic_run(topic_run, {}, ["any"])
    assert curves.target_recall[0, 0, :2].tolist() == [1, 1]
    assert curves.target_precision[0, 0, :2].tolist() == [1, 0.5]


def test_standard_error_ignores_nan():
    values = [0.1, 0.5, 0.2, 0.9]
    mean, error = compute_mean_and_error(np.array([[value] for value in [*values, math.nan]]))
    assert [*mean, *error] == pytest.approx([statistics.mean(values), statistics.stdev(values) / 2])

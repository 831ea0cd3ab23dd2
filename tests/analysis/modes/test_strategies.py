"""The selection order of each strategy, and the higher recall of the adaptive one."""

import math
from collections import Counter
from statistics import mean

import numpy as np
import pytest

from analysis.modes.topical import relevance
from analysis.modes.topical.corpus import Corpus
from analysis.modes.topical.fetched_page import tokenize_page
from analysis.modes.topical.strategies import BUILT_IN_STRATEGIES, infospiders, link_features
from analysis.modes.topical.topic import Topic
from analysis.options.topical import STRATEGIES
from tests.support.subject_web import (
    TopicWeb,
    build_options,
    build_stored_page,
    list_crawl_order,
    run_topical_crawl,
)

WEB = TopicWeb()
PAGES = {
    address: build_stored_page(f"http://{address}", html) for address, html in WEB.pages.items()
}
FILLER = "lorem ipsum dolor sit amet consectetur adipiscing elit sed eiusmod tempor labore " * 3


def make_anchor(site, text="more"):
    return f' <a href="http://{site}.org/">{text}</a> '


def measure_recall(strategy, topic_index, **options):
    topic = WEB.get_topic_options(topic_index) | options
    crawl = run_topical_crawl(PAGES, strategy=strategy, max_pages=130, **topic)
    crawled = set(list_crawl_order(crawl))
    return mean(address in crawled for address in WEB.list_topic_pages(topic_index))


def test_the_options_name_every_strategy():
    assert tuple(BUILT_IN_STRATEGIES) == STRATEGIES


@pytest.mark.parametrize("options", [{}, {"description": ""}], ids=["described", "keywords alone"])
def test_adaptive_has_the_highest_recall_and_breadth_first_the_lowest(options):
    recalls = {
        name: mean(measure_recall(name, n, **options) for n in range(4)) for name in STRATEGIES
    }
    assert max(recalls, key=recalls.get) == "adaptive", recalls
    assert min(recalls, key=recalls.get) == "breadth-first", recalls


def test_breadth_first_selects_in_discovery_order():
    expected = [seed.partition("//")[2] for seed in WEB.get_topic_options(0)["seeds"]]
    for address in expected:
        linked = (link.url.partition("//")[2] for link in PAGES[address].links)
        expected += [target for target in dict.fromkeys(linked) if target not in expected]
    crawl = run_topical_crawl(
        PAGES, strategy="breadth-first", max_pages=200, **WEB.get_topic_options(0)
    )
    assert list_crawl_order(crawl) == expected[:200]


@pytest.mark.parametrize(
    ("batch", "expected"),
    [
        (1, ["good", "better", "gem", "fine", "poor"]),
        (3, ["good", "better", "fine", "gem", "poor"]),
    ],
)
def test_best_first_orders_links_by_source_page_similarity(batch, expected):
    pages = {
        "off.org/": FILLER + make_anchor("poor"),
        "on.org/": "wind " + FILLER + make_anchor("good"),
        "good.org/": "wind turbine " + FILLER + make_anchor("better") + make_anchor("fine"),
        "better.org/": "wind turbine" + make_anchor("gem"),
    }
    seeds = ["http://off.org/", "http://on.org/"]
    crawl = run_topical_crawl(
        pages, seeds=seeds, keywords="wind turbine", strategy="best-first", batch=batch
    )
    crawl_order = [address.removesuffix(".org/") for address in list_crawl_order(crawl)[2:]]
    assert crawl_order == (expected if batch == 1 else ["good", "poor", *expected[1:-1]])


def test_shark_prefers_the_anchor_then_its_context_and_inherits_with_decay():
    pages = {
        "a.org/": f"{make_anchor('plain')}{FILLER} wind{make_anchor('near')}{FILLER}"
        + make_anchor("named", "wind"),
        "b.org/": FILLER + make_anchor("stranger"),
        "plain.org/": FILLER + make_anchor("heir"),
    }
    seeds = ["http://b.org/", "http://a.org/"]
    crawl = run_topical_crawl(pages, seeds=seeds, keywords="wind", strategy="shark")
    assert list_crawl_order(crawl)[2:] == [
        f"{n}.org/" for n in ("named", "near", "plain", "heir", "stranger")
    ]


def test_infospiders_reproduce_die_learn_and_are_deterministic():
    populations, first_weights, changed = [], {}, []

    class RecordingInfoSpiders(infospiders.InfoSpiders):
        def select_pages(self, max_count):
            populations.append(len(self._agents))
            for agent in self._agents:
                _, before = first_weights.setdefault(id(agent), (agent, agent.weights.copy()))
                changed.append((before != agent.weights).any())
            return super().select_pages(max_count)

    topic = WEB.get_topic_options(0) | {"strategy": "infospiders", "max_pages": 400}
    crawl = run_topical_crawl(PAGES, RecordingInfoSpiders, **topic)
    steps = np.diff(populations)
    assert steps.max() > 0 > steps.min()
    assert any(changed)
    assert len(crawl.selected_pages) == 400
    assert list_crawl_order(run_topical_crawl(PAGES, **topic)) == list_crawl_order(crawl)
    assert list_crawl_order(run_topical_crawl(PAGES, random_seed=2, **topic)) != list_crawl_order(
        crawl
    )


def test_agent_inputs_are_keyword_proximities():
    corpus = Corpus()
    page = build_stored_page(
        "http://a.org/", f"wind one two {make_anchor('x', 'wind farm')} sun three wind {FILLER}"
    )
    tokenized_page = tokenize_page(0, page, page.links, [1], corpus)
    (inputs,) = infospiders._compute_proximity(tokenized_page, corpus.encode_text("wind sun coal"))
    assert inputs.tolist() == pytest.approx([1 / 4 + 1 + 1 / 4, 1 / 2, 0])


def test_the_cosine_is_tf_idf_over_the_pages_read():
    texts = ["wind wind sun", "sun coal", "coal gas gas"]
    corpus = Corpus()
    topic_model = Topic(build_options(["http://a.org/"], "Winds sun"), corpus)
    bags = [
        tokenize_page(0, build_stored_page("http://a.org/", text), [], [], corpus).bag
        for text in texts
    ]
    frequency = Counter(word for text in texts for word in set(text.split()))

    def compute_vector(text):
        counts = Counter(text.split())
        weights = {
            w: (1 + math.log(n)) * math.log(5 / (frequency[w] + 1)) for w, n in counts.items()
        }
        return {word: weight / math.hypot(*weights.values()) for word, weight in weights.items()}

    topic = compute_vector("wind sun")
    expected = [sum(topic.get(w, 0) * x for w, x in compute_vector(text).items()) for text in texts]
    assert list(map(topic_model.compute_similarity, bags)) == pytest.approx(expected, abs=1e-4)


def test_adaptive_learns_terms_outside_the_keywords():
    crawl = run_topical_crawl(
        PAGES, max_pages=150, **WEB.get_topic_options(1) | {"description": ""}
    )
    selection_log = crawl.build_selection_log()
    assert len(set(selection_log.terms[:15]) & set(WEB.words[1])) >= 13
    is_correct = [
        (selected.relevance >= 0.4) == (WEB.topic_by_address[address] == 1)
        for address, selected in zip(list_crawl_order(crawl), selection_log.stops, strict=True)
    ]
    assert mean(is_correct) > 0.85


def test_adaptive_learns_feature_weights_that_contradict_the_prior():
    """Navigation links point to relevant pages, and content links do not."""
    pages = {}
    for n in range(400):
        menu = "".join(make_anchor(f"on{(2 * n + k) % 400}") for k in (1, 2))
        body = "".join(make_anchor(f"off{n}x{k}") for k in range(6))
        pages[f"on{n}.org/"] = f"<nav>{menu}</nav><p>wind turbine {FILLER}{body}"
        pages |= {f"off{n}x{k}.org/": FILLER for k in range(6)}
    crawl = run_topical_crawl(
        pages, seeds=["http://on0.org/"], keywords="wind turbine", max_pages=200
    )
    assert mean(address.startswith("on") for address in list_crawl_order(crawl)[100:]) > 0.9


def test_adaptive_retains_recall_with_frozen_features_and_sampling(monkeypatch):
    baseline = mean(measure_recall("adaptive", topic_index) for topic_index in range(3))
    monkeypatch.setattr(link_features, "_MAX_RESCORED_PAGES", 40)
    monkeypatch.setattr(relevance, "_MAX_SAMPLE_SIZE", 60)
    assert (
        mean(measure_recall("adaptive", topic_index) for topic_index in range(3)) > 0.9 * baseline
    )


def test_adaptive_selection_is_independent_of_chunk_size(monkeypatch):
    baseline = list_crawl_order(run_topical_crawl(PAGES, max_pages=80, **WEB.get_topic_options(0)))
    monkeypatch.setattr(link_features, "_PAGES_PER_CHUNK", 7)
    assert (
        list_crawl_order(run_topical_crawl(PAGES, max_pages=80, **WEB.get_topic_options(0)))
        == baseline
    )


def test_pages_stay_relevant_in_a_predominantly_on_topic_crawl():
    on_topic, off_topic = (
        WEB.list_topic_pages(0)[:80],
        WEB.list_topic_pages(1)[:10] + WEB.list_topic_pages(2)[:10],
    )
    topic = WEB.get_topic_options(0) | {
        "seeds": [f"http://{address}" for address in on_topic + off_topic]
    }
    crawl = run_topical_crawl(PAGES, max_pages=100, **topic)
    selected_pages = zip(list_crawl_order(crawl), crawl.build_selection_log().stops, strict=True)
    relevant = {address for address, selected in selected_pages if selected.relevance >= 0.4}
    assert relevant <= set(on_topic)
    assert len(relevant) > 0.75 * len(on_topic)

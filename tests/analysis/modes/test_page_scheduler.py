"""Invariants of every strategy: the page budget, site limits, redirects and link offsets."""

from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.errors import UserError
from analysis.modes.topical.network import plan_topical, replay_selection
from analysis.options.topical import STRATEGIES, Examples
from analysis.records import Outcome, Page
from analysis.urls.scope import Scope
from issuespider.parsing.link_extraction import parse_page
from issuespider.parsing.main_text import extract_main_text
from tests.support.http_server import make_page
from tests.support.subject_web import (
    TopicWeb,
    build_options,
    build_stored_page,
    list_crawl_order,
    run_plan,
    run_topical_crawl,
)

WEB = TopicWeb(sites=24)
WIND_OPTIONS = {"seeds": ["http://a.org/"], "keywords": "wind"}


def make_redirect(address, target):
    return Page(f"http://{address}", Outcome.REDIRECT, 301, redirect=f"http://{target}")


@pytest.mark.parametrize("strategy", STRATEGIES)
class TestEveryStrategy:
    def test_page_limits_and_exclusions_are_enforced(self, strategy):
        limits = {"max_pages": 50, "max_pages_per_site": 3, "exclude": ("s8.org",)}
        pages = list_crawl_order(
            run_topical_crawl(WEB.pages, strategy=strategy, **limits, **WEB.get_topic_options(0))
        )
        sites = Counter(address.partition("/")[0] for address in pages)
        assert len(set(pages)) == len(pages) == 50
        assert max(sites.values()) == 3
        assert "s8.org" not in sites

    def test_crawl_ends_when_the_frontier_is_empty(self, strategy):
        pages = {
            "a.org/": make_page("/x", "http://b.org/", "/a.pdf"),
            "a.org/x": "",
            "b.org/": "wind",
        }
        crawl_order = list_crawl_order(run_topical_crawl(pages, strategy=strategy, **WIND_OPTIONS))
        assert sorted(crawl_order) == ["a.org/", "a.org/x", "b.org/"]

    def test_crawl_completes_with_one_empty_seed_page(self, strategy):
        crawl = run_topical_crawl({"a.org/": "<p>"}, strategy=strategy, **WIND_OPTIONS)
        assert [selected.relevance for selected in crawl.build_selection_log().stops] == [0]

    def test_redirect_counts_as_one_page_and_disallowed_page_as_none(self, strategy):
        pages = {
            "a.org/": make_page(
                "http://bit.ly/x", "http://barred.org/", "/old", "http://gone.org/"
            ),
            "bit.ly/x": make_redirect("bit.ly/x", "c.org/wind"),
            "a.org/old": make_redirect("a.org/old", "a.org/new"),
            "barred.org/": Page("http://barred.org/", Outcome.DISALLOWED),
            "a.org/new": make_page("http://c.org/wind", "/old"),
            "c.org/wind": "wind" + make_page("http://a.org/new"),
        }
        crawl = run_topical_crawl(pages, strategy=strategy, **WIND_OPTIONS)
        read_urls = sorted(selected.read for selected in crawl.selected_pages if selected.read)
        assert read_urls == ["http://a.org/", "http://a.org/new", "http://c.org/wind"]
        assert [selected.url for selected in crawl.selected_pages if not selected.is_budgeted] == [
            "http://barred.org/"
        ]

    def test_replay_gives_the_same_network(self, strategy):
        options, scope = (
            build_options(strategy=strategy, max_pages=60, **WEB.get_topic_options(2)),
            Scope(),
        )
        original = run_plan(plan_topical(options, scope), WEB.pages, scope)
        replayed = run_plan(
            replay_selection(options, scope, original.selection_log), WEB.pages, scope
        )
        assert original.core_ties
        assert (replayed.actors, replayed.ties, replayed.seeds) == (
            original.actors,
            original.ties,
            original.seeds,
        )


def test_depth_counts_links_from_the_seeds_and_frames_are_followed():
    pages = {
        "a.org/": '<iframe src="/inner"></iframe>',
        "a.org/inner": make_page("http://b.org/"),
        "b.org/": make_page("http://c.org/"),
    }
    assert list_crawl_order(run_topical_crawl(pages, depth=3, **WIND_OPTIONS)) == [
        "a.org/",
        "a.org/inner",
        "b.org/",
    ]


def test_site_is_aborted_after_consecutive_errors():
    timeout_pages = {f"b.org/{n}": Page(f"http://b.org/{n}", Outcome.TIMEOUT) for n in range(30)}
    pages = {
        "a.org/": make_page(*(f"http://{address}" for address in timeout_pages))
    } | timeout_pages
    crawl = run_topical_crawl(pages, strategy="best-first", **WIND_OPTIONS)
    assert len(crawl.selected_pages) == 1 + 5
    assert crawl.build_selection_log().passed_over == {"site left": 25}


def test_page_is_requested_by_its_majority_url_variant():
    seeds = {
        "a.org/": "https://x.org/",
        "b.org/": "http://www.x.org/",
        "c.org/": "http://www.x.org/",
    }
    pages = {seed: make_page(link) for seed, link in seeds.items()}
    crawl = run_topical_crawl(pages, seeds=[f"http://{seed}" for seed in seeds], keywords="wind")
    assert crawl.selected_pages[-1].url == "http://www.x.org/"


def test_example_pages_can_replace_a_description():
    examples = Examples(urls=tuple(f"http://{address}" for address in WEB.list_topic_pages(3)[:3]))
    crawl = run_topical_crawl(
        WEB.pages, seeds=WEB.get_topic_options(3)["seeds"], examples=examples, max_pages=60
    )
    selected_pages = sorted(
        crawl.build_selection_log().stops, key=lambda selected: -selected.relevance
    )
    assert {
        WEB.topic_by_address[selected.url.removeprefix("http://")]
        for selected in selected_pages[:12]
    } == {3}


def test_the_common_words_of_long_examples_make_no_page_relevant():
    web = TopicWeb(sites=40)
    texts = tuple(
        build_stored_page("http://a.org/", web.pages[address]).text
        for address in web.list_topic_pages(1)
    )
    topic = {"seeds": web.get_topic_options(1)["seeds"], "examples": Examples(texts=texts[:10])}
    selected_pages = run_topical_crawl(web.pages, max_pages=60, **topic).build_selection_log().stops
    relevant = [
        selected.url.removeprefix("http://")
        for selected in selected_pages
        if selected.relevance >= 0.4
    ]
    assert len(relevant) > 10
    assert {web.topic_by_address[address] for address in relevant} == {1}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"keywords": ""}, "needs a topic"),
        ({"keywords": "2027 x"}, "The topic has no words"),
        ({"keywords": "", "examples": Examples(("http://gone.org/",))}, "The topic has no words"),
        ({"seeds": ["http://gone.org/"]}, "No seed could be read"),
        ({"seeds": ["http://a.org/a.pdf"]}, "No seed could be read"),
        ({"keep_text": False}, "always keeps the text"),
    ],
)
def test_invalid_topic_or_seeds_raise_user_error(options, message):
    with pytest.raises(UserError, match=message):
        run_topical_crawl({"a.org/": make_page()}, **WIND_OPTIONS | options)


_HTML_FRAGMENTS = [
    "word",
    " ",
    "\n",
    "<p>",
    "<br>",
    "é\ufdd0",
    "<b> bold </b>",
    "\x01",
    "<nav>menu</nav>",
]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from([*_HTML_FRAGMENTS, "{}", "{}", "<div>{}</div>"]), max_size=14))
def test_link_offset_points_to_its_anchor_text(fragments):
    anchors = [f'<a href="/{n}">{" " * (n % 2)}link{n}.</a>' for n in range(len(fragments))]
    html = (
        "".join(map(str.format, fragments, anchors, strict=True))
        + "<p>Enough text to be the content."
    )
    page = build_stored_page("http://a.org/", html)
    assert all(page.text.startswith(link.text, link.at) for link in page.links)
    expected_text = extract_main_text(parse_page(html.encode(), page.url, "utf-8")[0])
    assert page.text.split() == expected_text.split()

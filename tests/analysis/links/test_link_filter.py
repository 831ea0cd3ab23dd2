"""Link filtering, and the counts of dropped and truncated items."""

import pytest

from analysis.modes.registry import COLINK, SNOWBALL
from analysis.records import Outcome, Region
from tests.support.in_memory_site import (
    make_error_response,
    make_html_response,
    make_link,
    make_redirect_response,
    run_in_memory_crawl,
)

MIXED_LINKS_RESPONSE = make_html_response(
    "b.org/plain",
    make_link("b.org/hidden", hidden=True),
    make_link("b.org/footer", region=Region.FOOTER),
    make_link("b.org/menu", region=Region.NAVIGATION),
    make_link("b.org/paid", rel="noopener sponsored"),
    make_link("a.org/inner", hidden=True),
    make_link("b.org/plain/", hidden=True),
)


@pytest.mark.parametrize(
    ("settings", "expected_paths", "expected_drops"),
    [
        ({}, "plain hidden footer menu paid", {}),
        ({"links": "visible"}, "plain footer menu paid", {"hidden": 1}),
        ({"links": "content"}, "plain paid", {"hidden": 1, "outside the main content": 2}),
        ({"count_nofollow": False}, "plain hidden footer menu", {"marked nofollow": 1}),
        ({"exclude": ["b.org/menu"]}, "plain hidden footer paid", {"excluded": 1}),
        ({"ignore_links_from": ["a.org"]}, "", {"from a site whose links are ignored": 5}),
    ],
)
def test_links_dropped_by_reason(settings, expected_paths, expected_drops):
    crawl = run_in_memory_crawl({"a.org": MIXED_LINKS_RESPONSE}, ["a.org", "b.org"], **settings)
    assert [
        link.target.page.removeprefix("b.org/") for link in crawl.links
    ] == expected_paths.split()
    assert dict(crawl.drop_counts.links) == expected_drops
    assert "http://a.org/inner" in crawl.requests


def test_ignoring_a_domain_ignores_all_its_hosts():
    settings = {"sites": "domain", "ignore_links_from": ["a.org"]}
    assert (
        run_in_memory_crawl(
            {"blog.a.org": make_html_response("b.org")}, ["blog.a.org", "b.org"], **settings
        ).ties
        == {}
    )


def test_anchor_with_highest_prominence_is_retained():
    anchors = [
        make_link("b.org", "hidden", hidden=True),
        make_link("b.org", "footer", region=Region.FOOTER),
        make_link("b.org"),
        make_link("www.b.org", "named"),
        make_link("b.org", "later"),
    ]
    crawl = run_in_memory_crawl({"a.org": make_html_response(*anchors)}, ["a.org", "b.org"])
    assert [link.link.text for link in crawl.links] == ["named"]


def test_hidden_and_footer_inlinks_follow_their_links_through_redirects():
    hidden, footer = (
        make_link("bit.ly/1", "h", hidden=True),
        make_link("c.org", "f", region=Region.FOOTER),
    )
    web = {
        "a.org": make_html_response("bit.ly/dead", hidden, "b.org/p", footer),
        "bit.ly/1": make_redirect_response("b.org"),
    }
    crawl = run_in_memory_crawl(web, ["a.org", "b.org", "c.org"])
    counts = {a.site: (a.inlinks_hidden, a.inlinks_in_footers) for a in crawl.network.actors}
    assert counts == {"a.org": (0, 0), "b.org": (1, 0), "c.org": (0, 1)}
    assert [link.link.text for link in crawl.links] == ["h", "", "f"]


def test_unresolved_and_excluded_targets_are_dropped():
    web = {
        "a.org": make_html_response("bit.ly/dead", "bit.ly/loop", "bit.ly/no", "gone.org/p"),
        "bit.ly/dead": make_error_response(Outcome.HTTP_ERROR),
        "bit.ly/loop": make_redirect_response("t.co/loop"),
        "t.co/loop": make_redirect_response("bit.ly/loop"),
        "bit.ly/no": make_redirect_response("no.org"),
        "gone.org": make_redirect_response("no.org"),
    }
    crawl = run_in_memory_crawl(web, ["a.org", "gone.org"], exclude=["no.org"])
    assert crawl.links == []
    reasons = {"short link not resolved": 2, "redirects to an excluded address": 2}
    assert crawl.drop_counts.links == reasons


def test_drops_are_counted_once_for_a_page_traversed_in_every_round():
    notes = (("pages cut at the size limit", 1),)
    web = {
        "a.org": make_html_response("b.org", "no.org", notes=notes),
        "b.org": make_html_response("a.org"),
    }
    crawl = run_in_memory_crawl(web, list(web), COLINK, threshold=1, exclude=["no.org"])
    assert (crawl.drop_counts.links, crawl.drop_counts.notes) == ({"excluded": 1}, dict(notes))
    assert (dict(crawl.drop_counts.pages), dict(crawl.drop_counts.sites)) == ({}, {})
    assert [
        (r.site_count, r.page_count, r.discovered_site_count) for r in crawl.network.rounds
    ] == [(2, 2, 2), (2, 2, 2), (2, 2, None)]


def test_colink_limits_count_dropped_sites_and_pages():
    web = dict.fromkeys(
        ["a.org", "b.org"], make_html_response("y.org", "x.org/3", "x.org/2", "x.org/1")
    )
    limits = {"max_colinked_sites": 1, "max_colinked_pages": 1}
    crawl = run_in_memory_crawl(web, list(web), COLINK, iterations=1, **limits)
    assert [address.page for address in crawl.network.core_pages] == ["x.org/1"]
    assert crawl.drop_counts.sites == {"co-linked, but past max_colinked_sites": 1}
    assert crawl.drop_counts.pages == {"co-linked, but past max_colinked_pages": 2}


def test_max_pages_counts_skipped_pages_and_sites():
    web = {"a.org": make_html_response("a.org/1", "a.org/2", "x.org", "y.org", "z.org")}
    crawl = run_in_memory_crawl(web, ["a.org"], SNOWBALL, max_pages=4)
    assert crawl.drop_counts.pages == {"page ceiling": 1}
    assert crawl.drop_counts.sites == {"not visited, as max_pages was spent": 1}


def test_aborted_site_is_recorded_with_its_reason():
    web = {
        "a.org": make_html_response("a.org/1", "a.org/2"),
        "a.org/1": make_error_response(Outcome.RETRY_AFTER),
    }
    drop_counts = run_in_memory_crawl(web, ["a.org", "b.org"]).drop_counts
    assert (drop_counts.aborted_sites, drop_counts.pages) == (
        {"a.org": Outcome.RETRY_AFTER},
        {"site left": 1},
    )


def test_links_dropped_by_page_rules_count_as_dropped_links():
    notes = {"links in cookie banners left out": 2, "subscribe links left out": 1}
    crawl = run_in_memory_crawl(
        {"a.org": make_html_response("b.org", notes=tuple(notes.items()))}, ["a.org", "b.org"]
    )
    assert (crawl.drop_counts.links, crawl.drop_counts.notes) == (notes, {})

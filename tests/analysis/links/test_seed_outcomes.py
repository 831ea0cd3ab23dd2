import pytest

from analysis.errors import NoSeedReachedError
from analysis.records import Outcome
from analysis.seed_status import SeedStatus
from tests.support.in_memory_site import (
    make_error_response,
    make_html_response,
    make_redirect_response,
    run_in_memory_crawl,
)

LINKING_RESPONSE = make_html_response("ok.org", "a.org/inner")


@pytest.mark.parametrize(
    ("seed", "web", "expected_status", "expected_detail"),
    [
        ("a.org", {"a.org": LINKING_RESPONSE}, SeedStatus.OK, "other sites: 1, within the site: 1"),
        (
            "a.org",
            {"a.org": make_redirect_response("https://a.org/"), "https://a.org/": LINKING_RESPONSE},
            SeedStatus.OK,
            "1",
        ),
        (
            "a.org",
            {"a.org": make_redirect_response("a.org/en"), "a.org/en": LINKING_RESPONSE},
            SeedStatus.OK,
            "a.org/en",
        ),
        (
            "a.org",
            {"a.org": make_html_response(frames=["a.org/f"]), "a.org/f": LINKING_RESPONSE},
            SeedStatus.OK,
            "sites: 1",
        ),
        (
            "a.org/p",
            {"a.org/p": make_redirect_response("a.org/q"), "a.org/q": LINKING_RESPONSE},
            SeedStatus.MOVED,
            "a.org/q",
        ),
        (
            "a.org",
            {"a.org": make_redirect_response("b.org"), "b.org": LINKING_RESPONSE},
            SeedStatus.MOVED,
            "now at http://b.org/",
        ),
        (
            "a.org",
            {"a.org": make_redirect_response("ok.org")},
            SeedStatus.MOVED,
            "now at http://ok.org/",
        ),
        (
            "bit.ly/1",
            {"bit.ly/1": make_redirect_response("a.org"), "a.org": LINKING_RESPONSE},
            SeedStatus.MOVED,
            "a.org",
        ),
        (
            "a.org",
            {
                "a.org": make_redirect_response("b.org"),
                "b.org": make_error_response(Outcome.TIMEOUT),
            },
            SeedStatus.DEAD,
            "now",
        ),
        (
            "a.org",
            {"a.org": make_error_response(Outcome.HTTP_ERROR) | {"detail": "404"}},
            SeedStatus.DEAD,
            "404",
        ),
        ("a.org", {"a.org": make_redirect_response("a.org")}, SeedStatus.DEAD, "loop"),
        (
            "a.org",
            {"a.org": make_redirect_response("b.org"), "b.org": make_redirect_response("a.org")},
            SeedStatus.DEAD,
            "loop",
        ),
        ("a.org", {"a.org": make_redirect_response("login.b.org")}, SeedStatus.DEAD, "login"),
        (
            "a.org",
            {"a.org": make_error_response(Outcome.DISALLOWED)},
            SeedStatus.DISALLOWED,
            "robots.txt",
        ),
        (
            "a.org",
            {"a.org": make_error_response(Outcome.ROBOTS_UNREADABLE)},
            SeedStatus.DISALLOWED,
            "unreadable",
        ),
        ("a.org", {"a.org": make_error_response(Outcome.BLOCKED)}, SeedStatus.BLOCKING, "blocks"),
        (
            "a.org",
            {"a.org": make_error_response(Outcome.RATE_LIMITED)},
            SeedStatus.BLOCKING,
            "too many",
        ),
        ("a.org", {"a.org": make_error_response(Outcome.PRIVATE)}, SeedStatus.PRIVATE, "private"),
        (
            "a.org",
            {"a.org": make_html_response("a.org/index.html", "no.org")},
            SeedStatus.NO_LINKS,
            "no links",
        ),
        (
            "a.org",
            {"a.org": make_error_response(Outcome.FILE)},
            SeedStatus.NO_LINKS,
            "not a web page",
        ),
        ("a.org/f.pdf", {}, SeedStatus.NO_LINKS, "file"),
        ("x.com/name", {}, SeedStatus.NOT_CRAWLED, "social"),
        (
            "a.org",
            {"a.org": make_redirect_response("x.com/name")},
            SeedStatus.NOT_CRAWLED,
            "x.com/name",
        ),
        ("no.org", {}, SeedStatus.EXCLUDED, "exclusion list"),
        ("a.org", {"a.org": make_redirect_response("no.org")}, SeedStatus.EXCLUDED, "redirects"),
        (
            "a.org/p",
            {"a.org/p": make_html_response("a.org"), "a.org": make_redirect_response("no.org")},
            SeedStatus.EXCLUDED,
            "site",
        ),
    ],
)
def test_seed_status_and_detail(seed, web, expected_status, expected_detail):
    crawl = run_in_memory_crawl(
        {"ok.org": make_html_response("c.org"), **web}, ["ok.org", seed], exclude=["no.org"]
    )
    outcome = crawl.network.seeds[1]
    assert outcome.outcome is expected_status
    assert expected_detail in outcome.detail


def test_a_seed_past_the_budget_was_not_crawled():
    outcomes = run_in_memory_crawl({}, ["a.org", "b.org"], max_pages=1).network.seeds
    assert [seed.outcome for seed in outcomes] == [SeedStatus.NO_LINKS, SeedStatus.NOT_CRAWLED]


def test_crawl_with_no_readable_seed_raises_with_the_seed_outcomes():
    seeds = [f"site{n}.org" for n in range(12)]
    with pytest.raises(NoSeedReachedError) as error:
        run_in_memory_crawl(lambda url: make_error_response(Outcome.TIMEOUT), seeds)
    lines = str(error.value).splitlines()
    assert (lines[1], lines[-1]) == ("  http://site0.org/  dead: timed out", "  and 2 more")

"""Redirects to consent, error and parking pages, and ordinary redirects that resemble them."""

import pytest

from analysis.modes.registry import SNOWBALL
from analysis.records import CONSENT_WALL, Outcome
from tests.support.in_memory_site import (
    make_error_response,
    make_html_response,
    make_redirect_response,
    run_in_memory_crawl,
)

OLD_DOMAINS = ["old1.org", "old2.org", "old3.org"]


def crawl_redirect(target, response=None, source="x.org"):
    """Return the seed status of `source` and the ties, when it redirects to `target`."""
    web = {
        "a.org": make_html_response(source),
        source: make_redirect_response(target),
        target: response or make_html_response("vendor.com"),
    }
    crawl = run_in_memory_crawl(web, [source, "a.org"], SNOWBALL, degrees=1)
    return crawl.network.seeds[0].outcome, set(crawl.ties)


@pytest.mark.parametrize(
    ("target", "status"),
    [
        ("consent.portal.com/collect?id=1", "blocking crawlers"),
        ("myprivacy.publisher.nl/?siteKey=1", "blocking crawlers"),
        ("x.org/cookiewall.html", "blocking crawlers"),
        ("x.org/nl/Cookie-Wall/?next=1", "blocking crawlers"),
        ("x.org/legal/zustimmung?url=https%3A%2F%2Fx.org%2F", "blocking crawlers"),
        ("x.org/404.html", "dead"),
        ("x.org/de/errors/404.php", "dead"),
        ("x.org/page-not-found/", "dead"),
        ("hoster.com/404.html", "dead"),
        ("www.hugedomains.com/domain_profile.cfm?d=x&e=org", "dead"),
        ("unlisted-seller.com/buy/x.org", "dead"),
        ("unlisted-seller.com/?domain=x.org", "dead"),
    ],
)
def test_failed_redirect_is_detected_by_target_url(target, status):
    assert crawl_redirect(target) == (status, {"a.org > x.org"})


@pytest.mark.parametrize(
    "response",
    [
        make_error_response(Outcome.PARKED),
        make_error_response(Outcome.BLOCKED) | {"detail": CONSENT_WALL},
    ],
)
def test_failed_redirect_is_detected_by_target_content(response):
    status = "dead" if response["outcome"] is Outcome.PARKED else "blocking crawlers"
    assert crawl_redirect("ww1.x.org/?sub=1", response) == (status, {"a.org > x.org"})


@pytest.mark.parametrize(
    ("source", "target", "site"),
    [
        ("x.org/?p=404", "x.org/issues/404", "x.org"),
        ("x.org/issue-404", "x.org/404", "x.org"),
        ("x.org/?p=7", "x.org/topics/consent", "x.org"),
        ("x.org/consent", "new.org/consent", "new.org"),
        ("x.org/?p=8", "x.org/recipes/cookies", "x.org"),
        ("x.org/", "consent.org/", "consent.org"),
        ("x.org/", "ww1.museum.net/", "ww1.museum.net"),
        ("x.org/", "hyde-park.org/?from=x.org", "hyde-park.org"),
    ],
)
def test_ordinary_redirect_keeps_its_links(source, target, site):
    expected_ties = {f"a.org > {site}", f"{site} > vendor.com"}
    assert crawl_redirect(target, source=source) == ("moved", expected_ties)


def test_internal_link_may_redirect_to_a_domain_seller():
    web = {"a.org": make_html_response("a.org/go"), "a.org/go": make_redirect_response("sedo.com")}
    assert run_in_memory_crawl(web, ["a.org"], SNOWBALL, degrees=1).ties == {"a.org > sedo.com": 1}


@pytest.mark.parametrize(
    "new_site",
    [
        {"new.org": make_html_response("a.org")},
        {
            "new.org": make_redirect_response("new.org/en/"),
            "new.org/en/": make_html_response("a.org"),
        },
        {"new.org/welcome": make_html_response("a.org", "new.org/about")},
        {"new.org/home": make_html_response("a.org")},
    ],
)
def test_several_old_domains_of_one_organisation_are_one_actor(new_site):
    web = dict.fromkeys(OLD_DOMAINS, make_redirect_response(next(iter(new_site))))
    crawl = run_in_memory_crawl(
        web | new_site | {"a.org": make_html_response(*OLD_DOMAINS)}, [*OLD_DOMAINS, "a.org"]
    )
    assert crawl.ties == {"a.org > new.org": 1, "new.org > a.org": 1}
    assert [seed.outcome for seed in crawl.network.seeds] == ["moved"] * 3 + ["fine"]


def test_a_new_site_may_record_the_old_domain_in_its_query():
    web = {site: make_redirect_response(f"new.org/en?from={site}") for site in OLD_DOMAINS}
    web |= {
        f"new.org/en?from={site}": make_html_response("a.org", "new.org/about")
        for site in OLD_DOMAINS
    }
    crawl = run_in_memory_crawl(
        web | {"a.org": make_html_response(*OLD_DOMAINS)}, [*OLD_DOMAINS, "a.org"]
    )
    assert set(crawl.ties) == {"a.org > new.org", "new.org > a.org"}


def test_links_of_an_unlisted_parking_page_are_not_counted():
    web = dict.fromkeys(OLD_DOMAINS, make_redirect_response("hoster.com/suspended"))
    web |= {
        "hoster.com/suspended": make_html_response("a.org"),
        "a.org": make_html_response(*OLD_DOMAINS),
    }
    crawl = run_in_memory_crawl(web, [*OLD_DOMAINS, "a.org"])
    assert crawl.ties == {f"a.org > {site}": 1 for site in OLD_DOMAINS}

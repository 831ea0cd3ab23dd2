import pytest

from analysis.links import link_lookups
from analysis.modes.registry import COLINK, SNOWBALL
from analysis.records import Outcome, Region
from tests.support.in_memory_site import (
    make_error_response,
    make_html_response,
    make_link,
    make_redirect_response,
    run_in_memory_crawl,
)

THREE_SITES = ["x.org", "y.org", "z.org"]


def crawl_links(web, *links, **settings):
    """Run a snowball crawl from a.org, whose home page has `links`."""
    return run_in_memory_crawl(
        {"a.org": make_html_response(*links), **web}, ["a.org"], SNOWBALL, **settings
    )


def test_a_site_that_moved_is_one_actor():
    web = {
        "a.org": make_html_response("old.org", "old.org/deep", "new.org"),
        "old.org": make_redirect_response("new.org"),
        "old.org/deep": make_html_response("new.org/x", "a.org"),
        "new.org": make_html_response("a.org", "old.org/deep", title="New"),
    }
    crawl = run_in_memory_crawl(web, ["a.org", "old.org", "old.org/deep"])
    assert crawl.ties == {"a.org > new.org": 2, "new.org > a.org": 2}
    actor = crawl.get_actor("new.org")
    assert (actor.url, actor.title, actor.is_seed) == ("http://new.org/", "New", True)


def test_chain_of_site_moves_uses_one_page_of_the_budget():
    web = {
        "x.org": make_redirect_response("y.org"),
        "y.org": make_redirect_response("z.org"),
        "z.org": make_html_response("a.org", "z.org/more"),
    }
    crawl = run_in_memory_crawl(web, ["x.org", "a.org"], max_pages=2)
    assert crawl.ties == {"z.org > a.org": 1}
    assert "http://z.org/more" not in crawl.requests


def test_moved_site_transfers_its_page_quota():
    web = {
        "old.org": make_redirect_response("new.org"),
        "new.org": make_html_response(*(f"new.org/{n}" for n in range(9))),
    }
    crawl = run_in_memory_crawl(web, ["old.org", "a.org"], max_pages=8)
    assert sum("new.org" in url for url in crawl.requests) == 4


def test_unfollowed_redirects_count_towards_max_pages():
    web = {f"x.org/{n}": make_redirect_response(f"b.org/{n}.pdf") for n in range(9)}
    web |= {"a.org": make_html_response(*web, "c.org"), "c.org": make_html_response("d.org")}
    web["d.org"] = make_html_response(*(f"d.org/{n}" for n in range(99)))
    crawl = run_in_memory_crawl(
        web, ["a.org"], SNOWBALL, degrees=3, max_pages=30, max_redirect_checks=0
    )
    assert len(crawl.requests) == 30


def test_a_page_that_moved_does_not_move_its_site():
    crawl = crawl_links({"x.org/p": make_redirect_response("y.org/p")}, "x.org/p", "x.org/q")
    assert crawl.ties == {"a.org > x.org": 1, "a.org > y.org": 1}


def test_links_are_not_probed_when_redirect_checks_are_off():
    crawl = crawl_links(
        {"x.org": make_redirect_response("y.org")}, "x.org", degrees=1, max_redirect_checks=0
    )
    assert (crawl.requests, crawl.ties) == (["http://a.org/"], {"a.org > x.org": 1})


@pytest.mark.parametrize(
    ("home", "site"), [("new.org/", "new.org"), ("medium.com/@new", "medium.com/@new")]
)
def test_links_to_a_sites_old_name_are_colinks_to_its_new_one(home, site):
    web = {
        "a.org": make_html_response("old.org/x"),
        "b.org": make_html_response("old.org/y"),
        "old.org": make_redirect_response(home),
    }
    crawl = run_in_memory_crawl(web, list(web), COLINK, by="site", iterations=1)
    assert [address.url for address in crawl.network.core_pages] == [f"http://{home}"]
    assert crawl.core == [site]


def test_a_short_link_and_a_doi_are_colinks_with_a_plain_link():
    web = {
        "a.org": make_html_response("bit.ly/1"),
        "b.org": make_html_response("dx.doi.org/10.1/x"),
        "c.org": make_html_response("x.org/p", "t.co/1"),
        "bit.ly/1": make_redirect_response("t.co/1"),
        "t.co/1": make_redirect_response("x.org/p?utm_source=a"),
        "dx.doi.org/10.1/x": make_redirect_response("https://doi.org/10.1/x"),
        "https://doi.org/10.1/x": make_redirect_response("x.org/p/"),
    }
    crawl = run_in_memory_crawl(web, ["a.org", "b.org", "c.org"], COLINK, threshold=3, iterations=1)
    assert crawl.core == ["x.org"]
    assert crawl.ties == {"a.org > x.org": 1, "b.org > x.org": 1, "c.org > x.org": 1}


def test_short_link_to_its_source_site_is_dropped():
    assert crawl_links({"bit.ly/1": make_redirect_response("a.org/x")}, "bit.ly/1").links == []


def test_a_short_link_can_be_a_seed():
    crawl = run_in_memory_crawl(
        {"bit.ly/1": make_redirect_response("x.org/p"), "x.org/p": make_html_response("a.org")},
        ["bit.ly/1", "a.org"],
    )
    assert (crawl.core, crawl.ties) == (["a.org", "x.org"], {"x.org > a.org": 1})


def test_short_links_have_a_separate_limit_and_are_ordered_by_inlinks(monkeypatch):
    monkeypatch.setattr(link_lookups, "MAX_SHORT_LINKS", 2)
    web = {f"bit.ly/{n}": make_redirect_response(f"{n}x.org") for n in range(4)}
    web |= {"a.org": make_html_response(*web), "b.org": make_html_response("bit.ly/3")}
    crawl = run_in_memory_crawl(web, ["a.org", "b.org"], max_pages=2, max_redirect_checks=0)
    assert crawl.requests[2:] == ["http://bit.ly/3", "http://bit.ly/0"]
    assert crawl.drop_counts.links == {"short link not resolved": 2}


@pytest.mark.parametrize(
    "end",
    [
        "parked.com/",
        "parked.com/?domain={site}",
        "parked.com/buy/{site}",
        "consent.portal.com/?continue=http%3A%2F%2F{site}%2F",
    ],
)
@pytest.mark.parametrize("path", ["/", "/p"])
def test_three_sites_that_redirect_to_a_sink_retain_their_links(end, path):
    web = {site + path: make_redirect_response(end.format(site=site)) for site in THREE_SITES}
    crawl = crawl_links(web, *web)
    assert crawl.core == [*THREE_SITES, "a.org"]
    assert len(crawl.requests) == 4 + (end == "parked.com/")  # detected only by content


def test_two_sites_that_redirect_to_one_page_are_merged():
    web = dict.fromkeys(THREE_SITES[:2], make_redirect_response("new.org"))
    assert crawl_links(web, *web).ties == {"a.org > new.org": 1}


def test_home_page_redirects_form_a_sink_when_reached_by_internal_links():
    web = dict.fromkeys(THREE_SITES, make_redirect_response("parked.com"))
    web |= {f"{site}/p": make_html_response(site) for site in THREE_SITES}
    crawl = run_in_memory_crawl(web, [f"{site}/p" for site in THREE_SITES])
    assert (crawl.core, crawl.ties) == (THREE_SITES, {})


@pytest.mark.parametrize(
    "end",
    ["login.portal.com/", "portal.com/sign-in?next=1", "x.org/wp-login.php", "x.org/consent/"],
)
def test_a_login_or_consent_page_is_always_a_sink(end):
    crawl = crawl_links(
        {"x.org/p": make_redirect_response(end), "x.org/q": make_redirect_response(end)},
        "x.org/p",
        "x.org/q",
    )
    assert [link.target.page for link in crawl.links] == ["x.org/p", "x.org/q"]


@pytest.mark.parametrize("site", ["consent.org", "authors.b.org"])
def test_site_can_move_to_a_host_that_resembles_a_login_host(site):
    assert crawl_links({"x.org": make_redirect_response(site)}, "x.org").core == [site, "a.org"]


def test_internal_links_that_redirect_externally_count_even_with_a_shared_target():
    web = {site: make_html_response(make_link(f"{site}/go", "Partner")) for site in THREE_SITES}
    web |= {f"{site}/go": make_redirect_response("partner.org") for site in THREE_SITES}
    crawl = run_in_memory_crawl(web, THREE_SITES, COLINK, iterations=1)
    assert crawl.core == ["partner.org"]
    assert [link.link.text for link in crawl.links] == ["Partner"] * 3


@pytest.mark.parametrize(("links", "ties"), [("all", {"a.org > b.org": 2}), ("content", {})])
def test_internal_link_that_redirects_externally_counts_on_the_last_level(links, ties):
    outbound_link = make_link("a.org/go", region=Region.FOOTER)
    web = {
        "a.org": make_html_response("a.org/p", outbound_link),
        "a.org/p": make_html_response(outbound_link),
        "a.org/go": make_redirect_response("b.org"),
    }
    assert run_in_memory_crawl(web, ["a.org", "b.org"], links=links).ties == ties


@pytest.mark.parametrize(
    "web",
    [
        {"x.org": make_redirect_response("x.org")},
        {"x.org": make_redirect_response("x.org/p"), "x.org/p": make_redirect_response("x.org")},
        {
            "x.org": make_redirect_response("https://x.org/"),
            "https://x.org/": make_redirect_response("x.org"),
        },
        {"x.org": make_redirect_response("y.org"), "y.org": make_redirect_response("x.org")},
        {
            "x.org": make_redirect_response("y.org"),
            "y.org": make_redirect_response("z.org"),
            "z.org": make_redirect_response("y.org"),
        },
    ],
)
def test_redirect_loop_retains_the_original_target(web):
    crawl = crawl_links(web, "x.org")
    assert crawl.ties == {"a.org > x.org": 1}
    assert len(crawl.requests) == 1 + len(web)


@pytest.mark.parametrize(
    "variant_url", ["http://x.org/p/", "https://www.x.org/p", "http://x.org/p?_ga=1"]
)
def test_redirect_to_another_url_variant_is_followed(variant_url):
    crawl = crawl_links(
        {"x.org/p": make_redirect_response(variant_url), variant_url: make_html_response("a.org")},
        "x.org/p",
    )
    assert crawl.requests[1:] == ["http://x.org/p", variant_url]
    assert crawl.ties == {"a.org > x.org": 1, "x.org > a.org": 1}
    assert len(list(crawl.network.iter_pages())) == 2


def test_a_page_reached_by_two_redirects_counts_once():
    web = {
        "x.org/1": make_redirect_response("x.org/p"),
        "x.org/2": make_redirect_response("x.org/p/"),
        "x.org/p": make_html_response("a.org"),
    }
    crawl = crawl_links(web, "x.org/1", "x.org/2")
    assert crawl.ties == {"a.org > x.org": 1, "x.org > a.org": 1}


def test_a_link_to_a_dead_site_still_counts():
    crawl = crawl_links({"x.org": make_error_response(Outcome.HTTP_ERROR)}, "x.org")
    assert crawl.ties == {"a.org > x.org": 1}

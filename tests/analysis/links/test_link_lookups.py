"""The redirect check, hosts with no public suffix, and targets that anchors declare."""

from collections import Counter
from hashlib import sha256

import pytest

from analysis.modes.registry import COLINK, INTERACTOR, SNOWBALL
from analysis.records import Outcome
from tests.support.in_memory_site import (
    make_error_response,
    make_html_response,
    make_link,
    make_redirect_response,
    run_in_memory_crawl,
)

SEEDS = ["a.org", "b.org"]


@pytest.mark.parametrize("by", ["page", "site"])
@pytest.mark.parametrize("path", ["/", "/report"])
def test_links_to_an_old_and_a_new_domain_are_colinks(by, path):
    web = {
        "a.org": make_html_response(f"old.org{path}"),
        "b.org": make_html_response(f"new.org{path}"),
        f"old.org{path}": make_redirect_response(f"middle.org{path}"),
        f"middle.org{path}": make_redirect_response(f"new.org{path}"),
    }
    crawl = run_in_memory_crawl(web, SEEDS, COLINK, by=by, iterations=1)
    assert crawl.ties == {"a.org > new.org": 1, "b.org > new.org": 1}
    assert max(Counter(crawl.requests).values()) == 1


@pytest.mark.parametrize("mode", [INTERACTOR, SNOWBALL], ids=lambda mode: mode.name)
def test_an_unlisted_shortener_is_resolved_and_is_no_actor(mode):
    web = {f"go.news.com/{n}": make_redirect_response(f"site{n}.org") for n in range(8)}
    web |= {
        "go.news.com/8": make_redirect_response("b.org"),
        "go.news.com/9": make_error_response(Outcome.HTTP_ERROR),
    }
    crawl = run_in_memory_crawl(web | {"a.org": make_html_response(*web)}, SEEDS, mode)
    assert {link.target.site for link in crawl.links} == {
        "b.org",
        *(f"site{n}.org" for n in range(8)),
    }
    assert crawl.drop_counts.links == {"short link not resolved": 1}
    assert crawl.network.lookup_errors == {"go.news.com/9": "HTTP error"}


def test_normal_host_gets_one_request_and_one_redirect_adds_three_probes():
    links = [f"{host}/{n}" for host in ("plain.org", "paper.org") for n in range(50)]
    crawl = run_in_memory_crawl(
        {"a.org": make_html_response(*links), "paper.org/0": make_redirect_response("shop.org")},
        SEEDS,
    )
    hosts = Counter(url.split("/")[2] for url in crawl.requests[2:])
    assert hosts == {"plain.org": 1, "paper.org": 4, "shop.org": 1}


def test_checks_are_ordered_by_inlinks_and_exempt_from_max_pages():
    hosts = [f"site{n}.org" for n in range(6)]
    web = {
        "a.org": make_html_response(*hosts),
        "b.org": make_html_response(hosts[4]),
        **dict.fromkeys(hosts, make_html_response("x.org")),
    }
    crawl = run_in_memory_crawl(web, SEEDS, max_pages=2, max_redirect_checks=3)
    other_hosts = sorted({*hosts} - {hosts[4]}, key=lambda host: sha256(host.encode()).hexdigest())
    assert crawl.requests[2:] == [f"http://{host}/" for host in (hosts[4], *other_hosts[:2])]
    assert crawl.drop_counts.sites == {"not checked for a redirect, past max_redirect_checks": 3}
    assert [
        site for site, _ in crawl.network.iter_pages()
    ] == SEEDS  # a checked page does not count


def test_a_link_to_a_file_checks_the_home_page():
    web = {
        "a.org": make_html_response("old.org/report.pdf"),
        "old.org": make_redirect_response("b.org"),
    }
    assert run_in_memory_crawl(web, SEEDS).ties == {"a.org > b.org": 1}


@pytest.mark.parametrize("max_redirect_checks", [0, 2000])
def test_a_host_with_no_public_suffix_is_an_actor_only_if_it_serves_a_page(max_redirect_checks):
    web = {
        "twitter": make_error_response(Outcome.NO_SUCH_HOST),
        "www.newspaper": make_error_response(Outcome.HTTP_ERROR),
        "192.0.2.1": make_error_response(Outcome.PRIVATE),
        "dead.org": make_error_response(Outcome.NO_SUCH_HOST),
    }
    web |= {"www.twitter": web["twitter"], "www.dead.org": web["dead.org"]}
    web |= dict.fromkeys(SEEDS, make_html_response(*list(web)[:4], "lab.intranet"))
    crawl = run_in_memory_crawl(
        web, SEEDS, COLINK, iterations=1, max_redirect_checks=max_redirect_checks
    )
    assert crawl.core == ["dead.org", "lab.intranet"]
    assert crawl.drop_counts.links == {"to a host that has no public suffix and serves no page": 6}


def test_declared_target_is_used_only_if_the_lookup_fails():
    web = {
        "a.org": make_html_response(
            make_link("t.co/1", expanded_url="http://b.org/"),
            make_link("bit.ly/1", expanded_url="http://wrong.org/"),
            "t.co/2",
        ),
        "bit.ly/1": make_redirect_response("c.org"),
        **dict.fromkeys(["t.co/1", "t.co/2"], make_error_response(Outcome.DISALLOWED)),
    }
    crawl = run_in_memory_crawl(web, SEEDS)
    assert [link.target.site for link in crawl.links] == ["b.org", "c.org"]
    assert crawl.network.lookup_errors == {"t.co/2": "barred by robots.txt"}

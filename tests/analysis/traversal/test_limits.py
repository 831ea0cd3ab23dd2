"""Ceilings, Crawl-delay and traps must not bias a result."""

from hashlib import sha256
from string import ascii_lowercase
from urllib.parse import quote

import pytest

from analysis.modes.registry import COLINK, SNOWBALL
from analysis.traversal import traps
from analysis.urls.parsing import parse_url
from tests.support.in_memory_site import make_html_response, run_in_memory_crawl

SITES = [f"{letter}{number}.org" for letter in ascii_lowercase for number in range(5)]


@pytest.mark.parametrize(
    ("tie_break", "key"), [("hash", lambda site: sha256(site.encode()).hexdigest()), ("name", str)]
)
def test_equally_colinked_sites_are_truncated_by_tie_break(tie_break, key):
    web = dict.fromkeys(["seed1.org", "seed2.org"], make_html_response(*SITES))
    crawl = run_in_memory_crawl(web, list(web), COLINK, iterations=1, tie_break=tie_break)
    assert set(crawl.core) == set(sorted(SITES, key=key)[:100])


def test_each_seed_gets_its_page_before_any_site_gets_a_second():
    seeds = [*SITES[:40], *(f"big.org/{number}" for number in range(10))]
    crawl = run_in_memory_crawl(
        lambda url: make_html_response(url + "more"), seeds, COLINK, max_pages=60
    )
    assert crawl.requests == [parse_url(f"http://{seed}") for seed in seeds]


@pytest.mark.parametrize(
    ("max_visit_seconds", "page_count"), [(600, 20), (90, 3), (1, 1), (0, 100)]
)
def test_a_crawl_delay_lowers_the_page_ceiling(max_visit_seconds, page_count):
    response = make_html_response(*(f"a.org/{number}" for number in range(1, 100)), crawl_delay=30)
    crawl = run_in_memory_crawl(
        lambda _: response, ["a.org"], SNOWBALL, max_visit_seconds=max_visit_seconds
    )
    assert len(crawl.requests) == page_count
    assert crawl.drop_counts.truncated_sites == (
        {"a.org": "Crawl-delay"} if page_count < 100 else {}
    )


def test_a_sitemap_gives_start_pages():
    sitemap = make_html_response() | {
        "sitemap_urls": ("http://a.org/1", "http://b.org/", "http://a.org/2")
    }
    web = {"a.org/sitemap.xml": sitemap, "a.org/2": make_html_response("c.org", "a.org/3")}
    crawl = run_in_memory_crawl(web, ["a.org/sitemap.xml"], SNOWBALL, degrees=1, depth=1)
    assert (crawl.ties, crawl.network.seeds[0].outcome) == ({"a.org > c.org": 1}, "fine")
    assert "http://a.org/3" not in crawl.requests


def test_a_visit_reads_a_limited_number_of_documents():
    web = {
        "a.org": make_html_response(*(f"a.org/{number}.pdf" for number in range(40)), "a.org/last")
    }
    crawl = run_in_memory_crawl(web, ["a.org"], SNOWBALL, read_documents=True)
    assert (len(crawl.requests), crawl.requests[-1]) == (1 + 25 + 1, "http://a.org/last")
    assert crawl.drop_counts.truncated_sites == {"a.org": "document limit"}


def crawl_catch_all(get_hrefs, seed="a.org/", **options):
    """Crawl a site that responds to every URL with the links `get_hrefs(url)`."""

    def make_response(url):
        return make_html_response(*(parse_url(href, url) for href in get_hrefs(url)))

    return run_in_memory_crawl(
        make_response, [seed], SNOWBALL, depth=50, max_redirect_checks=0, **options
    )


@pytest.mark.parametrize(
    ("get_hrefs", "kind", "max_requests"),
    [
        (lambda _: ["www.other.org/"], traps.MISSING_SCHEME, 2),
        (lambda _: ["www.b.org/x", "www.c.org/", "about.html"], traps.MISSING_SCHEME, 4),
        (lambda _: ["”http://other.org/”"], traps.WRONG_QUOTES, 2),
        (lambda _: ['"/about/"'], traps.WRONG_QUOTES, 2),
        (lambda _: ["news/", "about/", "shop/"], traps.REPEATED_PATH, 7),
        (lambda _: ["../x/y/"], traps.REPEATED_PATH, 4),
        (lambda url: [url + ("&" if "?" in url else "?") + "a=1"], traps.GROWING_QUERY, 3),
        (lambda url: [f"/login?next={quote(url, safe='')}"], traps.GROWING_QUERY, 3),
        (lambda url: [f"{url}{'&' if '?' in url else '?'}k{len(url)}=1"], traps.GROWING_QUERY, 5),
        (lambda url: [f"/?{url.partition('?')[2]}&f={n}" for n in "abc"], traps.GROWING_QUERY, 5),
    ],
)
def test_trap_is_classified_within_max_requests(get_hrefs, kind, max_requests):
    crawl = crawl_catch_all(get_hrefs)
    assert len(crawl.requests) <= max_requests
    assert set(crawl.drop_counts.traps.values()) == {kind}


def test_a_malformed_link_is_tested_in_one_directory_only():
    crawl = crawl_catch_all(lambda _: ["www.other.org/", *(f"/{n}/" for n in range(20))])
    assert len(crawl.requests) == 22


def test_valid_urls_that_resemble_traps_are_followed():
    urls = ["/docs/", "/docs/docs/", "/docs/docs/intro", "/2011/11/11/", "/2011/11/11/11/"]
    urls += ["/sites/www.b.org/", "/sites/www.b.org/files/", "/?p=1", "/?p=10", "/?p=100"]
    urls += ["/?p=1000", "/?p=10000", "/?tag=a", "/?tag=a&page=2", "/?tag=a&page=2&sort=date"]
    successors = dict(zip(["/", *urls], urls, strict=False))
    crawl = crawl_catch_all(lambda url: [successors.get(url.removeprefix("http://a.org"), "/")])
    assert (len(crawl.requests), crawl.drop_counts.traps) == (1 + len(urls), {})

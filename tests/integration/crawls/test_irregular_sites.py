"""Outages, cookie checks, malformed responses, redirects and URL wrappers in a co-link crawl."""

import gzip
import random
from itertools import cycle

from tests.issuespider.sources.http.test_cookies import require_cookie, set_cookie
from tests.issuespider.sources.http.test_retries import WINDOW, add_outage
from tests.support.http_server import MockResponse, MockWebServer, make_page, make_redirect
from tests.support.network_servers import make_raw_handler
from tests.support.process_runner import run_crawl

SITES = [f"blog{index}.org" for index in range(50)]
WRAPPERS = [
    "https://web.archive.org/web/2015/http://{site}/",
    "https://urldefense.com/v3/__http://{site}/__;!!abc$",
    "http://click.newsletter.com/{index}",
    "http://www2.{site}/",
]


def build_pages(rewrite_url):
    generator, pages = random.Random(1), {}
    weights = [1 / (rank + 3) for rank in range(len(SITES))]
    for site in SITES:
        targets = dict.fromkeys(generator.choices(SITES, weights, k=8))
        urls = [rewrite_url(site, target) for target in targets]
        pages[f"{site}/robots.txt"] = MockResponse("", 404)
        pages[f"{site}/"] = make_page("/links", *urls[::2])
        pages[f"{site}/links"] = make_page(*urls[1::2])
    return pages


def build_malformed_response(html):
    body = gzip.compress(html.encode()) + b"\n\n"
    lines = ["HTTP/1.1 200 OK", "X Powered By: PHP", "no colon", "Content-Encoding: x-gzip"]
    lines += ["Content-Type: text/html", *[f"Content-Length: {len(body)}"] * 2, "", ""]
    return make_raw_handler("\r\n".join(lines).encode() + body + b"trailing bytes")


def add_irregular_sites(web):
    outage_sites, cookie_sites, malformed_sites, moved_sites, wrapper_sites = (
        SITES[start:10:5] for start in range(5)
    )
    wrappers = cycle(WRAPPERS)

    def rewrite_url(source, target):
        if source in wrapper_sites and source != target:
            return next(wrappers).format(site=target, index=SITES.index(target))
        is_outdated = target in moved_sites and source != target and SITES.index(source) % 3
        return (
            f"http://old{SITES.index(source) % 4}-{target}/" if is_outdated else f"http://{target}/"
        )

    web.pages = pages = build_pages(rewrite_url)
    for index, site in enumerate(SITES):
        pages[f"click.newsletter.com/{index}"] = make_redirect(f"http://{site}/", 302)
        pages[f"www2.{site}/"] = make_redirect(f"http://{site}/")
    for site in moved_sites:
        pages |= {f"old{index}-{site}/": make_redirect(f"http://{site}/") for index in range(4)}
    for path in ("/", "/links"):
        for site in cookie_sites:
            pages[site + path] = require_cookie(pages[site + path], set_cookie(path))
        for site in malformed_sites:
            pages[site + path] = build_malformed_response(pages[site + path])
    for site in outage_sites:
        add_outage(web, site, MockResponse("Unavailable", 503))


def test_irregular_sites_do_not_change_the_core_or_ties(tmp_path):
    options = {"seeds": SITES[3:12], "settings": WINDOW}
    with MockWebServer(build_pages(lambda _, target: f"http://{target}/")) as web:
        expected = run_crawl("colink", tmp_path / "clean", proxy=web.proxy, **options)
        add_irregular_sites(web)
        run = run_crawl("colink", tmp_path / "irregular", proxy=web.proxy, **options)
    assert len(set(SITES[:10]).intersection(expected.core)) > 7  # the irregular sites
    assert (run.core, run.ties) == (expected.core, expected.ties)
    assert {row["fetch_status"] for row in run.read_table("actors")} == {"complete"}

"""Each mode against the reference implementation, and invariants on random webs."""

import os
from collections import Counter

import pytest

from analysis.errors import NoSeedReachedError
from analysis.modes.registry import MODES as NETWORK_MODES
from analysis.records import DISALLOWED_OUTCOMES, Outcome
from analysis.urls.canonicalization import AddressKind, identify_url
from tests.support.in_memory_site import run_in_memory_crawl
from tests.support.random_webs import RandomWeb, generate_settings
from tests.support.reference import Reference, is_listed

WEB_COUNT = int(os.environ.get("RANDOM_WEBS", "400"))  # raise it for a longer search

# The census has a separate reference implementation.
MODES = {name: mode for name, mode in NETWORK_MODES.items() if name != "census"}


@pytest.mark.parametrize("name", ["colink", "snowball", "interactor"])
def test_mode_agrees_with_the_reference(name):
    mode = MODES[name]
    tied_web_count = 0
    for seed in range(WEB_COUNT):
        web = RandomWeb(seed)
        settings = generate_settings(web.rng, mode)
        reference = Reference(web.documents, web.seeds, mode.options(seeds=(), **settings))
        rows, ties = reference.build_result(getattr(reference, f"run_{mode.name}")())
        try:
            crawl = run_in_memory_crawl(web, web.seed_urls, mode, **settings)
        except NoSeedReachedError:
            assert all(
                web.documents[page].state != "read" for page in reference.fetched_pages[:1]
            ), seed
            continue
        network = crawl.network
        pages = [web.page_by_url[page.address.url] for _, page in network.iter_pages()]
        assert pages == reference.fetched_pages, seed
        assert [
            (a.site, a.role, a.inlinks_by_site, a.inlinks_by_page, a.inlinks_crawled)
            for a in network.actors
        ] == rows, seed
        assert network.ties == ties, seed
        links = Counter((link.source_site, link.target.url) for link in crawl.links)
        assert links == Counter((site, url) for site, _, url in reference.list_links(pages)), seed
        urls = reference.get_top_urls()
        assert all(urls.get(actor.site, actor.url) == actor.url for actor in network.actors), seed
        tied_web_count += bool(ties)
    assert tied_web_count > WEB_COUNT / 4  # otherwise the webs are too sparse for the test


@pytest.fixture(scope="module", params=MODES.values(), ids=MODES)
def crawls(request):
    """Return finished crawls of webs with redirects and errors, each with a rerun function."""
    results = []
    for seed in range(WEB_COUNT):
        web = RandomWeb(seed).add_redirects_and_errors()
        settings = generate_settings(web.rng, request.param)
        settings["sites"] = web.rng.choice(["host", "host", "domain"])

        def run_crawl(web=web, settings=settings, **overrides):
            return run_in_memory_crawl(web, web.seed_urls, request.param, **settings, **overrides)

        try:
            results.append((seed, web, run_crawl(), run_crawl))
        except NoSeedReachedError:
            continue
    assert len(results) > WEB_COUNT / 2
    return results


def test_no_url_is_requested_twice(crawls):
    for seed, _, crawl, _ in crawls:
        assert len(crawl.requests) == len(set(crawl.requests)), seed


def test_page_ceilings_are_never_exceeded(crawls):
    for seed, _, crawl, _ in crawls:
        network = crawl.network
        pages = [page for page in network.pages.values() if page.outcome not in DISALLOWED_OUTCOMES]
        by_site = Counter(page.address.site for page in pages)
        assert max(by_site.values()) <= network.options.max_pages_per_site, seed
        # A redirect and its target count as one page of the budget.
        redirect_count = sum(_is_redirect_to_listed_page(network, page) for page in pages)
        assert len(pages) - redirect_count <= network.options.max_pages, seed


def _is_redirect_to_listed_page(network, page):
    if page.outcome is not Outcome.REDIRECT or not page.detail:
        return False
    end = network.scope.get_address(page.detail)
    ends = {end.page, network.redirects.follow_redirects(end).page}
    return end.kind is AddressKind.SHORTENER or not network.pages.keys().isdisjoint(ends)


def test_excluded_addresses_are_never_requested_and_in_no_result(crawls):
    for seed, web, crawl, _ in crawls:
        network = crawl.network
        urls = crawl.requests + [actor.url for actor in network.actors]
        urls += [address.url for address in network.core_pages]
        urls += [url for _, page in network.iter_pages() for url in (page.address.url, page.detail)]
        urls += [address.url for link in crawl.links for address in (link.source, link.target)]
        urls += [word.rstrip(";") for outcome in network.seeds for word in outcome.detail.split()]
        pages = {web.page_by_url[url] for url in urls if url in web.page_by_url}
        assert not [page for page in pages if is_listed(page, network.options.exclude)], seed


def test_files_and_social_platforms_are_never_requested(crawls):
    for seed, _, crawl, _ in crawls:
        assert {identify_url(url).kind for url in crawl.requests} <= {
            AddressKind.PAGE,
            AddressKind.SHORTENER,
        }, seed


def test_link_counts_sum_to_the_tie_weights(crawls):
    for seed, _, crawl, _ in crawls:
        actors = {actor.site: actor for actor in crawl.network.actors}
        pairs = Counter((link.source_site, link.target.site) for link in crawl.links)
        assert all(source != target for source, target in pairs), seed
        assert crawl.network.ties == {p: n for p, n in pairs.items() if set(p) <= set(actors)}, seed
        inlinks = Counter(link.target.site for link in crawl.links)
        assert all(actor.inlinks_crawled == inlinks[site] for site, actor in actors.items()), seed


def test_actor_url_resolves_to_the_actor(crawls):
    for seed, _, crawl, _ in crawls:
        network = crawl.network
        for actor in crawl.network.actors:
            assert network.resolve_sites([network.scope.get_address(actor.url)]) == [actor.site], (
                seed
            )


def test_result_is_independent_of_visit_order(crawls):
    for seed, web, crawl, run_crawl in crawls:
        rerun = run_crawl(shuffle=web.rng.shuffle)
        assert rerun.get_result() == crawl.get_result(), seed
        assert sorted(rerun.requests) == sorted(crawl.requests), seed


def test_a_replay_gives_the_same_result_with_no_request(crawls):
    for seed, _, crawl, run_crawl in crawls:
        rerun = run_crawl(stored=crawl.stored_pages.values())
        assert (rerun.requests, rerun.get_result()) == ([], crawl.get_result()), seed


def test_resumed_crawl_requests_only_the_missing_pages(crawls):
    for seed, web, crawl, run_crawl in crawls:
        stored_count = web.rng.randrange(len(crawl.requests))
        rerun = run_crawl(stored=list(crawl.stored_pages.values())[:stored_count])
        assert (rerun.requests, rerun.get_result()) == (
            crawl.requests[stored_count:],
            crawl.get_result(),
        ), seed

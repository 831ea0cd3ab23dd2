"""Compares the bitset simulation of co-link and snowball with one real crawl per omitted seed."""

import random
from collections import defaultdict
from functools import cache
from typing import NamedTuple

import msgspec
import pytest

from analysis.errors import NoSeedReachedError
from analysis.modes.registry import COLINK, SNOWBALL, Mode
from analysis.options.actor_overrides import ActorOverride, ActorsTable
from analysis.postprocessing import seed_sensitivity
from analysis.postprocessing.seed_sensitivity import compute_seed_sensitivity
from analysis.rules.host_rules import Alias, HostRules
from analysis.rules.redirect_rules import RedirectRules
from analysis.rules.site_rules import SiteRules
from analysis.urls.scope import Scope
from tests.support.in_memory_site import (
    make_html_response,
    make_redirect_response,
    run_in_memory_crawl,
)
from tests.support.random_webs import SITES, RandomWeb, generate_settings, list_url_variants

# These options decide only how a response is fetched and stored. The crawl and the simulation
# read the same responses, so they cannot make the two differ.
FETCH_ONLY_FIELDS = {"keep_text": True, "render": True, "allow_private": True}

CASE_COUNT = 400
DEFAULT_EXCLUSION_ENTRIES = ("f.blogspot.com", "b.org/r")
SITE_RULES = [
    SiteRules(hosts=HostRules(aliases=(Alias("x.c.org", same_as="b.org"),))),
    SiteRules(hosts=HostRules(blog_farms=("c.org",))),
    SiteRules(redirects=RedirectRules(login_pages=("r",))),
]

for_each_mode = pytest.mark.parametrize("mode", [COLINK, SNOWBALL], ids=lambda mode: mode.name)


class Case(NamedTuple):
    mode: Mode
    web: RandomWeb
    settings: dict

    def run_crawl(self, **overrides):
        """Return the crawl with `overrides` applied to `settings`, or None if no seed is read."""
        try:
            return run_in_memory_crawl(
                self.web,
                mode=self.mode,
                default_exclusion_entries=DEFAULT_EXCLUSION_ENTRIES,
                **self.settings | overrides,
            )
        except NoSeedReachedError:
            return None


class Comparison(NamedTuple):
    """By core site, the seeds without which it leaves the core."""

    random_seed: int
    settings: dict
    simulated: dict[str, list[str]]
    expected: dict[str, list[str]]


def generate_actors_table(rng, sites):
    merged, merge_target, forced_in, forced_out = rng.sample(sites, 4)
    rows = [
        ActorOverride(merged, merge_into=merge_target),
        ActorOverride(forced_in, force="in", url=rng.choice(["", f"http://{forced_in}/pq"])),
        ActorOverride(forced_out, force="out"),
        ActorOverride("a.org/p", split=True),
    ]
    return ActorsTable(tuple(rng.sample(rows, rng.randint(0, 4))))


def unify_variant_responses(web):
    """Give all URL variants of a page one response, as `is_exact` assumes."""
    for page in web.pages:
        urls = list_url_variants(page)
        responses = [web.responses[url] for url in urls]
        final_responses = (fields for fields in responses if fields.get("redirect") not in urls)
        web.responses |= dict.fromkeys(urls, next(final_responses, responses[0]))


def generate_case(random_seed, mode, *, has_redirects=False):
    rng = random.Random(random_seed)
    web = RandomWeb(random_seed)
    if has_redirects:
        unify_variant_responses(web.add_redirects_and_errors())
    if random_seed % 4 == 1:
        web.responses = {url: fields | {"crawl_delay": 5} for url, fields in web.responses.items()}
    settings = generate_settings(rng, mode) | {
        "seeds": web.seed_urls,
        "sites": rng.choice(["host", "host", "domain"]),
        "site_rules": rng.choice([SiteRules(), rng.choice(SITE_RULES)]),
        "default_exclusions": rng.random() < 0.3,
        "read_documents": rng.random() < 0.3,
        "max_visit_seconds": rng.choice([0, 10, 600]),
        "max_redirect_checks": rng.choice([0, 0, 0, 1, 2000]),
    }
    for alias in settings["site_rules"].hosts.aliases:  # an alias serves the same pages
        web.responses = {
            url: web.responses[url.replace(alias.host, alias.same_as)] for url in web.responses
        }
    # A table's rows name sites, and x.c.org is not one under every grouping and rule set.
    has_subdomain_site = settings["sites"] == "host" and not settings["site_rules"]
    omitted_sites = {"a.org"} if has_subdomain_site else {"a.org", "x.c.org"}
    settings["actors"] = generate_actors_table(rng, sorted(set(SITES) - omitted_sites))
    if random_seed % 4:  # a ceiling that is reached makes the result inexact
        settings |= {"max_pages": 60_000, "max_pages_per_site": rng.choice([4, 500])}
    return Case(mode, web, settings)


def find_required_seeds(case, full_crawl):
    """Crawl without each seed. Return the seeds by dropped site, or None if a crawl reads none."""
    seed_urls = case.settings["seeds"]
    required_seeds = defaultdict(list)
    for index, seed in enumerate(full_crawl.network.seeds):
        reduced_crawl = case.run_crawl(seeds=seed_urls[:index] + seed_urls[index + 1 :])
        if reduced_crawl is None:
            return None
        for site in set(full_crawl.core) - set(reduced_crawl.core):
            required_seeds[site].append(seed.url)
    return dict(required_seeds)


def compare_implementations(random_seed, mode, has_redirects):
    """Return both results, or None if the simulation is inexact or a crawl reads no seed."""
    case = generate_case(random_seed, mode, has_redirects=has_redirects)
    full_crawl = case.run_crawl()
    sensitivity = full_crawl and compute_seed_sensitivity(full_crawl.network)
    if not sensitivity or not sensitivity.is_exact:
        return None
    if (expected := find_required_seeds(case, full_crawl)) is None:
        return None
    return Comparison(random_seed, case.settings, sensitivity.dropped_without, expected)


@cache
def list_comparisons(mode, *, has_redirects=False):
    comparisons = (compare_implementations(n, mode, has_redirects) for n in range(CASE_COUNT))
    return list(filter(None, comparisons))


def list_varied_fields(mode):
    fields = msgspec.inspect.type_info(mode.options).fields
    return [field for field in fields if field.name not in {"seeds", *FETCH_ONLY_FIELDS}]


def normalize_link_urls(web):
    """Rewrite the links and short links of `web` to one URL variant for each page."""
    get_address = Scope().get_address

    def normalize_url(url):
        address = get_address(url)
        return url if address.site == "bit.ly" else f"http://{address.page}"

    for url, response in web.responses.items():
        if "links" in response:
            links = [
                msgspec.structs.replace(link, url=normalize_url(link.url))
                for link in response["links"]
            ]
            web.responses[url] = response | {"links": tuple(links)}
        elif "bit.ly" in url:
            web.responses[url] = response | {"redirect": normalize_url(response["redirect"])}


def get_observable_result(crawl):
    return crawl and (crawl.requests, crawl.get_result())


@for_each_mode
def test_an_exact_result_equals_crawling_without_each_seed(mode):
    comparisons = list_comparisons(mode)
    for comparison in comparisons:
        assert comparison.simulated == comparison.expected, comparison.random_seed
    assert len(comparisons) > 40
    assert sum(bool(comparison.expected) for comparison in comparisons) > 20


# With `depth` 1 and one iteration, every run's pages are seeds that the full crawl has read.
# So these cases are compared whatever `is_exact` says, and a wrong simulation cannot skip them.
def test_one_colink_iteration_equals_crawling_without_each_seed():
    compared_count = 0
    for random_seed in range(CASE_COUNT):
        case = generate_case(random_seed, COLINK)
        rng = random.Random(-random_seed)
        case.settings.update(
            seeds=[f"http://{site}{path}" for site, path in rng.sample(case.web.pages, 8)],
            depth=1,
            iterations=1,
            max_pages=60_000,
            max_pages_per_site=500,
            max_visit_seconds=0,
            max_colinked_sites=rng.randint(1, 4),
        )
        full_crawl = case.run_crawl()
        sensitivity = full_crawl and compute_seed_sensitivity(full_crawl.network)
        if sensitivity and (expected := find_required_seeds(case, full_crawl)) is not None:
            assert sensitivity.dropped_without == expected, random_seed
            compared_count += 1
    assert compared_count > 100


@pytest.mark.parametrize(
    ("mode", "simulate_mode"),
    [(COLINK, seed_sensitivity._simulate_colink), (SNOWBALL, seed_sensitivity._simulate_snowball)],
    ids=["colink", "snowball"],
)
def test_the_simulated_run_with_all_seeds_ends_at_the_crawls_core_pages(mode, simulate_mode):
    """This compares pages, not sites, and ignores `is_exact`.

    It omits two inputs on which the implementations choose different pages of a site: a tie
    between pages that have several URL variants, and a merged actor with an excluded home page.
    """
    compared_count = 0
    for random_seed in range(CASE_COUNT):
        case = generate_case(random_seed, mode)
        normalize_link_urls(case.web)
        case.settings.update(max_pages=60_000, max_pages_per_site=500, max_visit_seconds=0)
        if case.settings["actors"].merges:
            case.settings.update(exclude=(), default_exclusions=False)
        if crawl := case.run_crawl():
            simulation = seed_sensitivity._Simulation(crawl.network)
            starts = simulate_mode(simulation, mode.options(**case.settings))
            pages = {
                start.page
                for start, runs in starts.items()
                if runs >> simulation.tested_seed_count and simulation.group_by_actor({start: runs})
            }
            assert pages == {address.page for address in crawl.network.core_pages}, random_seed
            compared_count += 1
    assert compared_count > 200


@for_each_mode
def test_with_redirects_no_wrong_result_is_marked_exact(mode):
    comparisons = list_comparisons(mode, has_redirects=True)
    for comparison in comparisons:
        assert comparison.simulated == comparison.expected, comparison.random_seed
    assert len(comparisons) > 3


@for_each_mode
def test_the_generator_sets_every_option_but_the_fetch_only_ones(mode):
    generated_names = generate_case(0, mode).settings.keys()
    assert generated_names == set(mode.options.__struct_fields__) - FETCH_ONLY_FIELDS.keys()


@for_each_mode
def test_the_comparisons_vary_every_option_and_include_every_choice(mode):
    for field in list_varied_fields(mode):
        values = {repr(comparison.settings[field.name]) for comparison in list_comparisons(mode)}
        assert len(values) > 1, field.name
        choices = getattr(field.type.type, "values", ())  # of a Literal
        assert values >= set(map(repr, choices)), field.name


@for_each_mode
def test_every_generated_option_changes_some_crawl(mode):
    """An option to which the random webs are insensitive would be compared in name only."""
    pending_defaults = {field.name: field.default for field in list_varied_fields(mode)}
    for random_seed in range(CASE_COUNT):
        case = generate_case(random_seed, mode)
        result = get_observable_result(case.run_crawl())
        pending_defaults = {
            name: default
            for name, default in pending_defaults.items()
            if case.settings[name] == default
            or get_observable_result(case.run_crawl(**{name: default})) == result
        }
        if not pending_defaults:
            break
    assert not pending_defaults


@for_each_mode
def test_the_fetch_only_options_change_neither_implementation(mode):
    for comparison in list_comparisons(mode)[:10]:
        case = generate_case(comparison.random_seed, mode)
        crawl = case.run_crawl(**FETCH_ONLY_FIELDS)
        assert get_observable_result(crawl) == get_observable_result(case.run_crawl())
        assert compute_seed_sensitivity(crawl.network).dropped_without == comparison.simulated


@pytest.mark.parametrize(
    ("first_link", "max_redirect_checks"),
    [("x.org/a", 2000), ("w.org", 1)],
    ids=["another link of the host", "a host past max_redirect_checks"],
)
def test_an_exact_result_allows_for_a_different_redirect_check(first_link, max_redirect_checks):
    web = {
        "a.org": make_html_response(first_link),
        "b.org": make_html_response("x.org/b"),
        "x.org/b": make_redirect_response("new.org"),
    }
    settings = {"degrees": 1, "tie_break": "name", "max_redirect_checks": max_redirect_checks}
    full_crawl = run_in_memory_crawl(web, ["a.org", "b.org"], SNOWBALL, **settings)
    reduced_crawl = run_in_memory_crawl(web, ["b.org"], SNOWBALL, **settings)
    sensitivity = compute_seed_sensitivity(full_crawl.network)
    simulated = {
        site for site, seeds in sensitivity.dropped_without.items() if "http://a.org/" in seeds
    }
    assert not sensitivity.is_exact or simulated == set(full_crawl.core) - set(reduced_crawl.core)

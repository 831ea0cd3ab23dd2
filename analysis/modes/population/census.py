"""The census: visits the most linked sites in batches, and accepts those that pass its filters."""

import heapq
from collections import defaultdict
from functools import partial

from analysis.links.target_ranking import get_tie_break_key
from analysis.modes.population.batch_scheduler import BatchScheduler
from analysis.modes.population.coverage import estimate_coverage
from analysis.modes.population.screening import classify_site
from analysis.modes.population.site_registry import Site
from analysis.modes.population.site_table import build_population
from analysis.options.network import TieBreak
from analysis.options.population import NO_CEILING, CensusOptions
from analysis.records import Outcome
from analysis.results.network import Network
from analysis.results.network_builder import build_network
from analysis.traversal.crawl_plan import Plan
from analysis.urls.scope import Scope

MIN_BATCH_SIZE = 10

_MIN_BATCH_PREFETCH = 2
_WARMUP_SITE_COUNT = 150  # the first sites, whose links change the ranking most
_MAX_IN_FLIGHT = 20_000  # enough work for the minute that a slow host can delay its batch


def plan_census(options: CensusOptions, scope: Scope) -> Plan[Network]:
    """Plan a census with `options`, and return the network of the accepted sites."""
    share = options.wave_share if options.order == "inlinks" else 1
    selector = InlinkSelector(share, options.tie_break)
    scheduler = BatchScheduler(options, scope, selector, partial(classify_site, options))
    yield from scheduler.run(max_sites=options.max_sites, max_batches=NO_CEILING)
    population = build_population(scheduler)
    population.has_reached_max_sites = len(population.visited) >= options.max_sites
    accepted_visits = [entry for entry in scheduler.site_visits.values() if entry.is_accepted]
    core = [scope.get_address(site_visit.visit.starts[0]) for site_visit in accepted_visits]
    selector.clear_sites()
    scheduler.prune_to_core({site_visit.site.follow_moves() for site_visit in accepted_visits})
    del accepted_visits
    yield from scheduler.restore_links()
    network = build_network(scheduler.collector, core)
    if options.known:
        known_addresses = map(scope.get_address, options.known)
        known_sites = set(scheduler.collector.resolve_sites(known_addresses))
        classified = {row.site for row in population.visited if row.outcome != Outcome.MISSING}
        core_sites = {actor.site for actor in network.core}
        population.coverage = estimate_coverage(core_sites, classified - core_sites, known_sites)
    network.population = population
    return network


class InlinkSelector:
    """Pending sites by inlink count. Selection time is proportional to the batch size."""

    def __init__(self, share: float, tie_break: TieBreak) -> None:
        self._tie_break_key = get_tie_break_key(tie_break)
        self._share = share
        self._by_inlinks: dict[int, set[Site]] = defaultdict(set)

    def __len__(self) -> int:
        return sum(map(len, self._by_inlinks.values()))

    def update_site(self, site: Site, inlinks_before: int) -> None:
        if inlinks_before > 0:
            self._by_inlinks[inlinks_before].discard(site)
        if site.is_open and site.inlinks > 0:
            self._by_inlinks[site.inlinks].add(site)

    def clear_sites(self) -> None:
        self._by_inlinks.clear()

    def get_batch_sizes(self) -> tuple[int, int]:
        size = int(len(self) * self._share)
        # With few pending sites, each batch reorders them, so a prefetch is often wrong.
        return (size, size) if size >= MIN_BATCH_SIZE else (MIN_BATCH_SIZE, _MIN_BATCH_PREFETCH)

    def get_max_in_flight(self, finished_count: int) -> int:
        # Each site is then selected by the links of at least half of the sites before it.
        return min(finished_count - _WARMUP_SITE_COUNT, _MAX_IN_FLIGHT)

    def _get_sort_key(self, site: Site) -> str:
        site.sort_key = site.sort_key or self._tie_break_key(site.name)
        return site.sort_key

    def select_sites(self, batch_number: int, size: int) -> list[Site]:
        selected_sites: list[Site] = []
        for inlinks in sorted(self._by_inlinks, reverse=True):
            tied_sites = self._by_inlinks[inlinks]
            remaining_count = size - len(selected_sites)
            top_sites = heapq.nsmallest(remaining_count, tied_sites, key=self._get_sort_key)
            tied_sites.difference_update(top_sites)  # which also shrinks the set's table
            selected_sites += top_sites
            if not tied_sites:
                del self._by_inlinks[inlinks]
            if len(selected_sites) == size:
                break
        return selected_sites

"""Seed sensitivity: whether each core actor stays in the core when any one seed is omitted.

All runs are simulated in one pass over the links in memory. A set of runs is a bitset: bit n is the
run without seed n, and the top bit is the run with all seeds. Each start page, page and link is
labelled with the runs that reach it. This is a second implementation of co-link and snowball, so
tests compare it with one real crawl per omitted seed, for every option.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

from analysis.links.forced_actors import get_merged_home_pages, list_forced_starts
from analysis.links.redirect_resolver import MIN_SITES_PER_SINK
from analysis.links.target_ranking import get_tie_break_key
from analysis.links.traversal_log import PageLinks
from analysis.options.network import ColinkOptions, SnowballOptions
from analysis.postprocessing.bitsets import (
    RunSet,
    find_runs_at_threshold,
    find_top_ranked_runs,
    iter_run_indexes,
    merge_run_sets,
)
from analysis.records import Outcome
from analysis.results.network import Network
from analysis.urls.canonicalization import Address, AddressKind

MAX_TESTED_SEEDS = 1000

type Starts = dict[Address, RunSet]
type Linkers = dict[str, RunSet]


@dataclass(frozen=True)
class SeedSensitivity:
    seeds_tried: int
    seeds_in_all: int
    dropped_without: dict[str, list[str]]  # core site: the seeds without which it leaves the core
    is_exact: bool  # false if a run might have read other pages, or missed a redirect


def compute_seed_sensitivity(network: Network) -> SeedSensitivity | None:
    """Omit each seed of `network` in turn. Return None for other modes, one seed or no core."""
    options = network.options
    simulate = _SIMULATORS.get(type(options))
    if simulate is None or len(network.seed_addresses) < 2 or not network.core:
        return None
    simulation = _Simulation(network)
    core = simulation.group_by_actor(simulate(simulation, options))
    required_seeds = {}
    for actor in network.core:
        missing_runs = simulation.all_runs & ~core.get(actor.site, 0)
        # Absent even from the run with all seeds, so the order of redirects affected the crawl.
        if missing_runs >> simulation.tested_seed_count:
            simulation.is_exact = False
        elif missing_runs:
            required_seeds[actor.site] = [
                network.seed_addresses[run].url for run in iter_run_indexes(missing_runs)
            ]
    return SeedSensitivity(
        simulation.tested_seed_count,
        len(network.seed_addresses),
        required_seeds,
        simulation.is_exact,
    )


def _is_redirect_dependent(network: Network) -> bool:
    """Return whether a run could depend on a redirect that it might not have requested.

    All runs are given the redirects of the whole crawl, but a real one knows only those that it
    requests. That makes no difference if only a seed leads to the redirect, or if it stays
    within a site and only sites are counted.
    """
    redirect_targets = network.traversal_log.redirect_targets
    moved_sites = {
        source.site for source, end in redirect_targets.items() if source.site != end.site
    }
    if len(moved_sites) >= MIN_SITES_PER_SINK:  # with one fewer, a sink might not be detected
        return True
    by_page = network.options.keeps_pages
    moved_pages = {source.page for source in redirect_targets} if by_page else set()
    if not moved_sites and not moved_pages:
        return False
    seeds = Counter(seed.site for seed in network.seed_addresses)
    overridden_sites = {
        site for row in network.options.actors.rows for site in (row.site, row.actor)
    }
    if any(
        end.site in overridden_sites and end.site != source.site
        for source, end in redirect_targets.items()
    ):
        return True  # whether an actor is forced in depends on when the redirect is learnt
    pages = network.pages.values()
    # The ends of short links and of other redirects are entry points too.
    entry_pages = {
        target for page in pages for target in page.targets
    } | network.traversal_log.cross_site_targets
    return any(seeds[site] != 1 or site in overridden_sites for site in moved_sites) or any(
        address.site in moved_sites or address.page in moved_pages for address in entry_pages
    )


def _has_unrequested_targets(network: Network) -> bool:
    """Return whether a run's redirect check could request a URL that the crawl did not.

    A check requests one link of a host, and with fewer linkers it may select another link or host.
    """
    if not network.options.redirect_check_limit:
        return False
    requested_pages = network.pages.keys() | network.traversal_log.looked_up_pages
    get_address = network.scope.get_address
    return any(
        (get_address(target.home_url) if target.kind is AddressKind.FILE else target).page
        not in requested_pages
        for page in network.pages.values()
        for target in page.targets
        if target.kind in (AddressKind.PAGE, AddressKind.FILE)
    )


class _Simulation:
    """The crawled pages, traversed by all runs at once."""

    def __init__(self, network: Network) -> None:
        self.network = network
        self.tested_seed_count = min(len(network.seed_addresses), MAX_TESTED_SEEDS)
        self.all_runs: RunSet = (2 << self.tested_seed_count) - 1
        self.seeds = merge_run_sets(
            (
                seed,
                self.all_runs ^ (1 << index) if index < self.tested_seed_count else self.all_runs,
            )
            for index, seed in enumerate(network.seed_addresses)
        )
        self.is_exact = not (
            network.traversal_log.is_truncated
            or network.missing_page_count
            or _has_unrequested_targets(network)
            or _is_redirect_dependent(network)
        )

    def group_by_actor(self, starts: Starts) -> dict[str, RunSet]:
        resolve = self.network.resolve_link
        return merge_run_sets(
            (end.site, runs) for start, runs in starts.items() if (end := resolve(start))
        )

    def add_forced_starts(self, starts: Starts, *, use_home_pages: bool = False) -> Starts:
        forced_pages = list_forced_starts(
            self.network.options.actors, self.network.scope, use_home_pages=use_home_pages
        )
        runs_by_actor = self.group_by_actor(starts) if forced_pages else {}
        added_starts = (
            (start, self.all_runs & ~runs_by_actor.get(site, 0))
            for start in forced_pages
            for site in self.network.resolve_sites([start])
        )
        return merge_run_sets(chain(starts.items(), added_starts))

    def simulate_round(
        self, starts: Starts, round_index: int
    ) -> dict[tuple[str, RunSet], set[Address]]:
        """Return a round's link targets, by the actor that links and the runs that see it."""
        traversal_log = self.network.traversal_log
        actual_starts = {start.page for start in traversal_log.starts[round_index]}
        round_links = traversal_log.links[round_index]
        # The crawl's own starts use only its pages of that round, so its page limits apply.
        original_starts = {
            start: runs for start, runs in starts.items() if start.page in actual_starts
        }
        new_starts = {
            start: runs for start, runs in starts.items() if start.page not in actual_starts
        }
        links: dict[tuple[str, RunSet], set[Address]] = defaultdict(set)
        for group, pages in (
            (original_starts, round_links),
            (new_starts, self._all_pages | round_links if new_starts else {}),
        ):
            for page, runs in self._traverse_pages(group, pages).items():
                actor, targets = pages[page]
                links[actor, runs].update(targets)
        return links

    def check_pages_stored(self, starts: Starts) -> None:
        """Clear `is_exact` if a page of the last set is not stored, as it might redirect."""
        if self.is_exact:
            self._traverse_pages(starts, self._all_pages)

    @cached_property
    def _all_pages(self) -> PageLinks:
        return {page.address.page: (site, page.targets) for site, page in self.network.iter_pages()}

    def _traverse_pages(self, starts: Starts, pages: PageLinks) -> dict[str, RunSet]:
        network, traversal_log = self.network, self.network.traversal_log
        runs_by_page: dict[str, RunSet] = {}
        ends = ((network.redirects.follow_redirects(start), runs) for start, runs in starts.items())
        queue = [
            (end.page, runs)
            for end, runs in ends
            if end.kind is AddressKind.PAGE or end.page in pages
        ]
        for remaining_levels in reversed(range(network.options.depth)):
            next_level: dict[str, RunSet] = {}
            for requested, runs in queue:  # frames are appended during iteration
                page = traversal_log.internal_redirects.get(requested, requested)
                if page not in pages:
                    self.is_exact = self.is_exact and page in network.pages
                elif runs := runs & ~runs_by_page.get(page, 0):
                    runs_by_page[page] = runs_by_page.get(page, 0) | runs
                    if page in traversal_log.frames:
                        queue += [
                            (frame, runs) for frame in traversal_log.frames[page].splitlines()
                        ]
                    if remaining_levels and page not in traversal_log.internal_links:
                        self.is_exact &= network.pages[page].outcome is not Outcome.READ
                    elif remaining_levels:
                        for internal_page in traversal_log.internal_links[page].splitlines():
                            # Under a page limit most were not read, and can be skipped.
                            if (
                                self.is_exact
                                or internal_page in pages
                                or internal_page in traversal_log.internal_redirects
                            ):
                                next_level[internal_page] = next_level.get(internal_page, 0) | runs
            queue = list(next_level.items())
        return runs_by_page


def _simulate_snowball(simulation: _Simulation, options: SnowballOptions) -> Starts:
    core = degree = simulation.add_forced_starts(simulation.seeds)
    get_actor = simulation.network.get_actor
    for round_index in range(options.degrees):
        known_actors: Mapping[str | None, RunSet] = dict(simulation.group_by_actor(core).items())
        links = simulation.simulate_round(degree, round_index)
        linked_pages = merge_run_sets(
            (link_target, runs) for (_, runs), targets in links.items() for link_target in targets
        )
        degree = merge_run_sets(
            (link_target, runs & ~known_actors.get(get_actor(link_target.site), 0))
            for link_target, runs in linked_pages.items()
        )
        core = merge_run_sets(chain(core.items(), degree.items()))
    return core


def _simulate_colink(simulation: _Simulation, options: ColinkOptions) -> Starts:
    current_set = simulation.seeds
    by_site = options.by == "site"
    for round_index in range(options.iterations):
        retained = _select_colinked(
            simulation.simulate_round(current_set, round_index),
            options,
            simulation.tested_seed_count + 1,
        )
        current_set = merge_run_sets(
            _iter_entry_pages(simulation, retained, round_index + 1) if by_site else retained
        )
        if options.privilege and round_index == 0:
            current_set = merge_run_sets(chain(current_set.items(), simulation.seeds.items()))
        current_set = simulation.add_forced_starts(current_set, use_home_pages=by_site)
    simulation.check_pages_stored(current_set)
    return current_set


def _select_colinked(
    links: Mapping[tuple[str, RunSet], set[Address]], options: ColinkOptions, run_count: int
) -> Iterator[tuple[Address, RunSet]]:
    """Yield an address of each co-linked target, with the runs that keep it."""
    by_page = options.by == "page"
    linkers: dict[str, Linkers] = defaultdict(dict)
    url_variants: dict[str, Address] = {}
    # Most targets have too few links in any run, and filtering them first is faster.
    targets_by_source = {
        source: {link_target.page: link_target for link_target in targets}
        if by_page
        else {link_target.site: link_target for link_target in targets}
        for source, targets in links.items()
    }
    counts = Counter(chain.from_iterable(targets_by_source.values()))
    candidates = {key for key, count in counts.items() if count >= options.threshold}
    for (actor, runs), targets in targets_by_source.items():
        for key in candidates.intersection(targets):
            runs_by_linker = linkers[key]
            runs_by_linker[actor] = runs_by_linker.get(actor, 0) | runs
            if key not in url_variants or targets[key].url < url_variants[key].url:
                url_variants[key] = targets[key]

    sites: dict[str, dict[Address, list[RunSet]]] = defaultdict(dict)
    site_linkers: dict[str, Linkers] = defaultdict(dict)
    for key, runs_by_linker in linkers.items():
        if passing_runs := find_runs_at_threshold(options.threshold, runs_by_linker.values()):
            target = url_variants[key]
            sites[target.site][target] = [runs & passing_runs for runs in runs_by_linker.values()]
            runs_by_site_linker = site_linkers[target.site]
            for actor, runs in runs_by_linker.items():
                runs_by_site_linker[actor] = runs_by_site_linker.get(actor, 0) | runs & passing_runs
    names = sorted(sites, key=get_tie_break_key(options.tie_break))
    votes = [site_linkers[site].values() for site in names]
    retained_runs = find_top_ranked_runs(options.max_colinked_sites, votes, run_count)
    for site, site_runs in zip(names, retained_runs, strict=True):
        if site_runs:
            pages = sorted(sites[site], key=lambda target: target.url)
            retained = find_top_ranked_runs(
                options.max_colinked_pages, [sites[site][page] for page in pages], run_count
            )
            yield from zip(pages, (runs & site_runs for runs in retained), strict=True)


def _iter_entry_pages(
    simulation: _Simulation, retained: Iterable[tuple[Address, RunSet]], round_index: int
) -> Iterator[tuple[Address, RunSet]]:
    """Yield the pages at which co-linked sites are entered."""
    network = simulation.network
    merged_home_pages = get_merged_home_pages(network.options.actors, network.scope)
    actual_starts = {
        start.site: start for start in reversed(network.traversal_log.starts[round_index])
    }
    for target, runs in retained:
        home_page = network.scope.get_address(target.home_url)
        if home_page.kind is AddressKind.EXCLUDED or home_page.site != target.site:
            home_page = actual_starts.get(target.site, target)
        for start in (home_page, *merged_home_pages.get(target.site, ())):
            yield start, runs


_SIMULATORS: dict[type, Callable[[_Simulation, Any], Starts]] = {
    ColinkOptions: _simulate_colink,
    SnowballOptions: _simulate_snowball,
}

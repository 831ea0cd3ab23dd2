"""Co-link analysis: the network is what several members of the previous set link to."""

from analysis.links.crawl_statistics import FetchedPage
from analysis.links.forced_actors import add_forced_starts, get_merged_home_pages
from analysis.links.target_ranking import find_linked_pages, find_linked_sites, rank_by_site
from analysis.modes.round_scheduler import RoundScheduler
from analysis.options.network import ColinkOptions
from analysis.traversal.crawl_plan import Plan
from analysis.urls.canonicalization import Address


def plan_colink(
    scheduler: RoundScheduler, options: ColinkOptions, *, stop_at_missing_page: bool = False
) -> Plan[list[Address]]:
    """Run `options.iterations` from the seeds, and return the start pages of the core.

    With `stop_at_missing_page`, the core is the first set after the seeds whose round lacks a
    page, which is the set that an unfinished crawl was visiting.
    """
    collector = scheduler.collector
    current_set = collector.seeds
    for iteration in range(options.iterations):
        remaining_rounds = options.iterations - iteration + 1
        pages = yield from scheduler.run_round(current_set, remaining_rounds=remaining_rounds)
        if stop_at_missing_page and iteration and collector.missing_pages:
            return current_set
        current_set = _select_colinked_starts(scheduler, pages, options)
        if options.privilege and iteration == 0:
            current_set += collector.seeds
        current_set = add_forced_starts(collector, current_set, use_home_pages=options.by == "site")
        scheduler.record_discovered_sites(len(collector.resolve_sites(current_set)))
    # The last round finds the links within the last set.
    yield from scheduler.run_round(current_set, remaining_rounds=1)
    return current_set


def _select_colinked_starts(
    scheduler: RoundScheduler, pages: list[FetchedPage], options: ColinkOptions
) -> list[Address]:
    """Return the targets on `pages` with at least `threshold` linking sites, within the limits."""
    collector = scheduler.collector
    links = scheduler.collect_links(pages)
    if options.by == "page":
        targets = find_linked_pages(links, options.threshold)
    else:
        targets = find_linked_sites(links, collector.scope, options.threshold)
    sites = rank_by_site(targets, options.tie_break)
    retained_sites = sites[: options.max_colinked_sites]
    starts = [target for site in retained_sites for target in site[: options.max_colinked_pages]]

    dropped_page_count = sum(map(len, retained_sites)) - len(starts)
    dropped_site_count = len(sites) - len(retained_sites)
    collector.drop_counts.sites["co-linked, but past max_colinked_sites"] += dropped_site_count
    collector.drop_counts.pages["co-linked, but past max_colinked_pages"] += dropped_page_count
    scope = collector.scope
    home_pages = get_merged_home_pages(options.actors, scope) if options.by == "site" else {}
    return [
        start
        for target in starts
        for start in (scope.get_address(target.url), *home_pages.get(target.site, ()))
    ]

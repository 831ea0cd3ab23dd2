"""Snowball: all sites within `degrees` links of the seeds."""

from analysis.links.forced_actors import add_forced_starts
from analysis.links.target_ranking import find_linked_pages, rank_by_site
from analysis.modes.round_scheduler import RoundScheduler
from analysis.options.network import SnowballOptions
from analysis.traversal.crawl_plan import Plan
from analysis.urls.canonicalization import Address


def plan_snowball(scheduler: RoundScheduler, options: SnowballOptions) -> Plan[list[Address]]:
    """Return the seeds and every degree. The last degree is not visited."""
    collector = scheduler.collector
    degree = add_forced_starts(collector, collector.seeds)
    core = list(degree)
    for degree_index in range(options.degrees):
        pages = yield from scheduler.run_round(
            degree, remaining_rounds=options.degrees - degree_index, skip_visited=True
        )
        known_sites = set(collector.resolve_sites(core))
        targets = find_linked_pages(
            link for link in scheduler.collect_links(pages) if link[1].site not in known_sites
        )
        sites = rank_by_site(targets, options.tie_break)
        degree = [collector.scope.get_address(target.url) for site in sites for target in site]
        scheduler.record_discovered_sites(len(sites))
        core += degree
    return core

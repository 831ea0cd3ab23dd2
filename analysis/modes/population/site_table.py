"""Builds the table of all sites after the last batch."""

from array import array
from operator import attrgetter

from analysis.modes.population.batch_scheduler import BatchScheduler
from analysis.results.population import Population, SiteRow


def build_population(scheduler: BatchScheduler) -> Population:
    """Return the visited and unvisited sites of `scheduler`, with their inlink counts."""
    # Recount, since a site that linked to both names of a moved site was counted twice.
    for site in scheduler.registry:
        site.inlinks = 0
    for site_visit in scheduler.site_visits.values():
        for target in site_visit.collect_targets() if site_visit.is_accepted else ():
            target.inlinks += 1
    rows = [
        SiteRow(
            name,
            entry.is_accepted,
            entry.language,
            entry.probability,
            entry.site.inlinks,
            entry.batch_number,
            entry.outcome,
            entry.visit.starts[0],
        )
        for name, entry in scheduler.site_visits.items()
    ]
    linked_sites = (site for site in scheduler.registry if site.inlinks)
    unvisited_sites = [site for site in linked_sites if site.name not in scheduler.site_visits]
    unvisited_sites.sort(key=attrgetter("name"))
    unvisited_sites.sort(key=attrgetter("inlinks"), reverse=True)
    return Population(
        visited=rows,
        unvisited=[site.name for site in unvisited_sites],
        unvisited_inlinks=array("I", (site.inlinks for site in unvisited_sites)),
        is_pending=bytes(site.is_open for site in unvisited_sites),
        batches=scheduler.batches,
        blocks=scheduler.list_blocks(),
    )

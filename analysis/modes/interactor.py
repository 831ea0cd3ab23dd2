"""Inter-actor: how the seeds link to one another."""

from analysis.links.forced_actors import add_forced_starts
from analysis.modes.round_scheduler import RoundScheduler
from analysis.options.network import NetworkOptions
from analysis.traversal.crawl_plan import Plan
from analysis.urls.canonicalization import Address


def plan_interactor(scheduler: RoundScheduler, options: NetworkOptions) -> Plan[list[Address]]:
    """Visit the seeds and return them as the core, isolates included."""
    core = add_forced_starts(scheduler.collector, scheduler.collector.seeds)
    yield from scheduler.run_round(core, remaining_rounds=1)
    return core

"""Plans that end where an unfinished crawl's store ends.

A mode's own plan would run its remaining rounds on missing pages. A co-link core would then be
empty, and a census or a sample would list waves that never ran.
"""

from contextlib import suppress
from functools import partial
from typing import Any

from msgspec.structs import replace

from analysis.modes.colink import plan_colink
from analysis.modes.registry import Mode, make_network_plan
from analysis.modes.topical.network import plan_topical
from analysis.options.network import ColinkOptions, CrawlOptions
from analysis.options.population import CensusOptions, SampleOptions
from analysis.options.topical import TopicalOptions
from analysis.results.network import Network
from analysis.results.sample import Sample
from analysis.traversal.crawl_plan import Plan
from analysis.urls.scope import Scope


def plan_provisional(mode: Mode, options: CrawlOptions, scope: Scope) -> Plan[Any]:
    """Return the result of `mode` with `options` and `scope`, up to the last started round."""
    match options:
        case ColinkOptions():
            find_core = partial(plan_colink, stop_at_missing_page=True)
            return (yield from make_network_plan(find_core)(options, scope))
        case CensusOptions():
            _, site_count = yield from _count_started_batches(mode.plan(options, scope))
            max_sites = min(site_count, options.max_sites)
            network: Network = yield from mode.plan(replace(options, max_sites=max_sites), scope)
            assert network.population
            network.options = options
            network.population.is_provisional = True
            return network
        case SampleOptions():
            batch_count, _ = yield from _count_started_batches(mode.plan(options, scope))
            sample: Sample = yield from mode.plan(replace(options, waves=batch_count), scope)
            sample.population.is_provisional = True
            return sample
        case TopicalOptions():
            from issuespider.inputs.readers.strategies import resolve_strategy_factory  # slow

            strategy_factory = resolve_strategy_factory(options.strategy)
            return (yield from plan_topical(options, scope, strategy_factory))
    return (yield from mode.plan(options, scope))


def _count_started_batches(plan: Plan[Any]) -> Plan[tuple[int, int]]:
    """Run `plan` until a batch has no stored page. Return the batches and visits before it."""
    batch_count = visit_count = 0
    with suppress(StopIteration):
        batch = next(plan)
        while not batch.is_stored:
            traversals = list((yield batch))
            if batch_count and not any(traversal.has_stored_pages for traversal in traversals):
                break
            batch_count += 1
            visit_count += len(batch.visits)
            batch = plan.send(traversals)
    return batch_count, visit_count

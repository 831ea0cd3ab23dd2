"""The network of a topical crawl: its core is the sites that have a relevant page."""

from itertools import groupby
from operator import attrgetter
from typing import TYPE_CHECKING

from analysis.links.forced_actors import add_forced_starts
from analysis.links.link_collector import LinkCollector
from analysis.modes.topical.page_scheduler import PageScheduler
from analysis.options.topical import TopicalOptions
from analysis.results.network import Network
from analysis.results.network_builder import build_network
from analysis.results.topical import SelectionLog
from analysis.traversal.crawl_plan import Plan
from analysis.urls.scope import Scope

if TYPE_CHECKING:
    from analysis.modes.topical.strategies.interface import StrategyFactory


def plan_topical(
    options: TopicalOptions, scope: Scope, strategy_factory: StrategyFactory | None = None
) -> Plan[Network]:
    """Plan a topical crawl. `strategy_factory` overrides `options.strategy`."""
    from analysis.modes.topical.crawl import TopicalCrawl  # slow to import

    crawl = TopicalCrawl(options, scope, strategy_factory)
    yield from crawl.run()
    collector, selection_log = crawl.scheduler.collector, crawl.build_selection_log()
    del crawl
    return (yield from _plan_network(collector, options, selection_log))


def replay_selection(
    options: TopicalOptions, scope: Scope, selection_log: SelectionLog
) -> Plan[Network]:
    """Return the network of a finished crawl, by replaying its `selection_log`."""
    scheduler = PageScheduler(options, scope)
    for _, batch in groupby(selection_log.stops, attrgetter("wave")):
        selected_pages = list(batch)
        for selected in selected_pages:
            page_id = scheduler.frontier.add_page(scope.get_address(selected.url), selected.level)
            scheduler.frontier.claim_page(page_id)
        yield from scheduler.fetch_batch(selected_pages)
    return (yield from _plan_network(scheduler.collector, options, selection_log))


def _plan_network(
    collector: LinkCollector, options: TopicalOptions, selection_log: SelectionLog
) -> Plan[Network]:
    read_pages = (selected for selected in selection_log.stops if selected.read)
    relevant_pages = [
        collector.scope.get_address(selected.read)
        for selected in read_pages
        if selected.relevance >= options.min_relevance
    ]
    pages = filter(None, (collector.pages.get(address.page) for address in relevant_pages))
    yield from collector.resolve_links(pages, (selection_log.stops[-1].wave, 0))
    collector.drop_counts.pages.update(selection_log.passed_over)
    collector.drop_counts.traps |= selection_log.traps
    network = build_network(collector, add_forced_starts(collector, relevant_pages))
    network.selection_log = selection_log
    return network

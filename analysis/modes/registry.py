"""The modes by name."""

from collections.abc import Callable
from typing import Any, NamedTuple

from analysis.links.link_collector import LinkCollector
from analysis.modes.audit.plan import plan_audit
from analysis.modes.colink import plan_colink
from analysis.modes.interactor import plan_interactor
from analysis.modes.population.census import plan_census
from analysis.modes.population.sample import plan_sample
from analysis.modes.round_scheduler import RoundScheduler
from analysis.modes.snowball import plan_snowball
from analysis.modes.topical.network import plan_topical
from analysis.options.audit import AuditOptions
from analysis.options.network import (
    ColinkOptions,
    CrawlOptions,
    NetworkOptions,
    RoundOptions,
    SnowballOptions,
)
from analysis.options.population import CensusOptions, SampleOptions
from analysis.options.topical import TopicalOptions
from analysis.results.network import Network
from analysis.results.network_builder import build_network
from analysis.traversal.crawl_plan import Plan
from analysis.urls.canonicalization import Address
from analysis.urls.scope import Scope


class Mode(NamedTuple):
    name: str
    label: str
    summary: str
    options: type[CrawlOptions]
    plan: Callable[[Any, Scope], Plan[Any]]
    min_seed_sites: int
    batch_unit: str = ""  # the unit of progress, if the mode runs in batches and not in rounds


def make_network_plan[Options: NetworkOptions](
    find_core: Callable[[RoundScheduler, Options], Plan[list[Address]]],
) -> Callable[[Options, Scope], Plan[Network]]:
    def plan_network(options: Options, scope: Scope) -> Plan[Network]:
        address_cache: dict[str, Address] = {}
        collector = LinkCollector(options, scope, address_cache)
        core = yield from find_core(RoundScheduler(collector), options)
        address_cache.clear()
        return build_network(collector, core)

    return plan_network


COLINK = Mode(
    "colink", "Co-link", "Find the network that the seeds link to in common",
    ColinkOptions, make_network_plan(plan_colink), min_seed_sites=2,
)  # fmt: skip
SNOWBALL = Mode(
    "snowball", "Snowball", "Find every site within a few links of the seeds",
    SnowballOptions, make_network_plan(plan_snowball), min_seed_sites=1,
)  # fmt: skip
INTERACTOR = Mode(
    "interactor", "Inter-actor", "Find how the seeds link to one another",
    RoundOptions, make_network_plan(plan_interactor), min_seed_sites=2,
)  # fmt: skip
AUDIT = Mode(
    "audit", "Audit", "Crawl a whole site, and find what is broken",
    AuditOptions, plan_audit, min_seed_sites=1,
)  # fmt: skip
CENSUS = Mode(
    "census", "Census", "Find a whole population of sites, the most linked first",
    CensusOptions, plan_census, min_seed_sites=1, batch_unit="sites",
)  # fmt: skip
SAMPLE = Mode(
    "sample", "Sample", "Draw sites at random, by a random walk",
    SampleOptions, plan_sample, min_seed_sites=1, batch_unit="sites",
)  # fmt: skip
TOPICAL = Mode(
    "topical", "Topical", "Spend a budget of pages on a topic",
    TopicalOptions, plan_topical, min_seed_sites=1, batch_unit="pages chosen",
)  # fmt: skip
# The modes whose result is a `Network`.
MODES = {mode.name: mode for mode in (COLINK, SNOWBALL, INTERACTOR, CENSUS, TOPICAL)}
ALL_MODES = MODES | {mode.name: mode for mode in (SAMPLE, AUDIT)}

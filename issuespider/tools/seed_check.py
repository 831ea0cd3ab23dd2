"""Fetch only the seed pages, with a crawl in a temporary directory."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from tempfile import TemporaryDirectory
from typing import Any

from analysis.errors import NoSeedReachedError
from analysis.modes.registry import Mode, make_network_plan
from analysis.modes.round_scheduler import RoundScheduler
from analysis.options.network import NetworkOptions
from analysis.results.network import Network
from analysis.seed_status import SeedOutcome
from analysis.traversal.crawl_plan import Plan
from analysis.urls.canonicalization import Address
from issuespider.runtime.spider_runner import build_project_settings, run_spider
from issuespider.spiders.network import NetworkSpider

_NO_CEILING = 10**9


def check_seeds(
    urls: Sequence[str], options: Mapping[str, Any], settings: Mapping[str, str]
) -> list[SeedOutcome]:
    """Return the outcome of fetching each of `urls` with `options` and `settings`."""
    return _probe_seeds(urls, options, settings).seeds


def fetch_outlinks(
    urls: Sequence[str], options: Mapping[str, Any], settings: Mapping[str, str]
) -> tuple[list[str], list[SeedOutcome]]:
    """Return the external links on the pages `urls`, in document order, and each page's outcome."""
    network = _probe_seeds(urls, options, settings)
    outlinks = [target.url for _, page in network.iter_pages() for target in page.targets]
    return outlinks, network.seeds


def _visit_seeds(scheduler: RoundScheduler, options: NetworkOptions) -> Plan[list[Address]]:
    with suppress(NoSeedReachedError):  # unreachable seeds are a valid result here
        yield from scheduler.run_round(scheduler.collector.seeds, remaining_rounds=1)
    return []


class _ProbeSpider(NetworkSpider):
    mode = Mode(
        "check", "Check", "", NetworkOptions, make_network_plan(_visit_seeds), min_seed_sites=0
    )
    name = mode.name
    network: Network | None = None

    def print_start_message(self) -> None:
        """Print nothing, since the directory is temporary."""

    def print_summary(self) -> None:
        """Print nothing, since there is no report."""

    def write_outputs(self, network: Network) -> None:
        self.network = network

    def finalize_crawl(self, reason: str) -> None:
        self.crawl.discard_store()


def _probe_seeds(
    urls: Sequence[str], options: Mapping[str, Any], setting_overrides: Mapping[str, str]
) -> Network:
    # The user waits for the result, so only the immediate retries are made.
    defaults = {"REDIS_URL": None, "NETWORK_PATIENCE": 10, "RETRY_WINDOW": 0}
    settings = build_project_settings({**defaults, **setting_overrides})
    ceilings = {"depth": 1, "max_pages": _NO_CEILING, "max_pages_per_site": _NO_CEILING}
    with TemporaryDirectory() as directory:
        spider = run_spider(
            _ProbeSpider, settings, seeds=list(urls), out=directory, **ceilings, **options
        )
    if spider.network is None:
        raise spider.failure or KeyboardInterrupt
    return spider.network

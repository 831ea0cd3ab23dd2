from typing import TextIO

from analysis.modes.registry import TOPICAL
from analysis.modes.topical.network import plan_topical
from analysis.options.topical import TopicalOptions
from analysis.results.network import Network
from analysis.traversal.crawl_plan import Plan
from issuespider.runtime.terminal import print_message, print_table
from issuespider.spiders.network import NetworkSpider

_MAX_PRINTED_PAGES = 10


class TopicalSpider(NetworkSpider):
    mode = TOPICAL
    name = mode.name

    def create_plan(self) -> Plan[Network]:
        from issuespider.inputs.readers.strategies import resolve_strategy_factory  # slow to import

        options = self.crawl.options
        assert isinstance(options, TopicalOptions)
        return plan_topical(options, self.crawl.scope, resolve_strategy_factory(options.strategy))

    def write_outputs(self, network: Network) -> None:
        self.crawl.header.itinerary = network.selection_log
        super().write_outputs(network)

    def print_result_summary(self, stream: TextIO) -> None:
        from exports.reports.topical import rank_pages, summarize_topical_crawl

        super().print_result_summary(stream)
        sorted_pages = rank_pages(self._result.network)
        print_message(summarize_topical_crawl(self._result.network, sorted_pages) + "\n", stream)
        rows = [
            (f"{page.relevance:.2f}", page.title[:40], page.url[:70])
            for page in sorted_pages[:_MAX_PRINTED_PAGES]
        ]
        print_table([("relevance", "title", "url"), *rows], stream)
        print(file=stream)

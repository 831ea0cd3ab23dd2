"""The base class of the spiders whose result is a network."""

from typing import TextIO

from analysis.results.network import Network
from issuespider.runtime.terminal import print_network_summary
from issuespider.spiders.coordinator import CoordinatorSpider
from issuespider.storage.result_loader import store_result


class NetworkSpider(CoordinatorSpider):
    def write_outputs(self, network: Network) -> None:
        from exports.default_outputs import write_results  # slow to import

        self._result = store_result(network, self.crawl.header, self.crawl.store)
        self.crawl.header.overview = write_results(self._result, self.crawl.directory)

    def print_result_summary(self, stream: TextIO) -> None:
        print_network_summary(self._result, self.crawl.directory, stream)

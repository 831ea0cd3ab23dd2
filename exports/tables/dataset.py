"""A result with the derived values that outputs share, each computed lazily and once."""

from dataclasses import dataclass
from functools import cached_property

from analysis.graphs.community_detection import find_clusters
from analysis.graphs.graph import Graph, build_site_graph
from analysis.graphs.metrics import Betweenness, compute_betweenness, compute_pagerank
from analysis.results.network import Network
from exports.tables.crawl_result import Result


@dataclass
class Dataset:
    result: Result

    @property
    def network(self) -> Network:
        return self.result.network

    @property
    def incompleteness_warning(self) -> str:
        """A warning if the analysis requires pages that the store lacks, or else ""."""
        count = self.network.missing_page_count
        return f"This result is incomplete. Pages not fetched: {count:,}." if count else ""

    @cached_property
    def graph(self) -> Graph:
        return build_site_graph(self.network)

    @cached_property
    def clusters(self) -> dict[str, int]:
        return find_clusters(self.graph)

    @cached_property
    def pagerank(self) -> dict[str, float]:
        return compute_pagerank(self.graph)

    @cached_property
    def betweenness(self) -> Betweenness:
        return compute_betweenness(self.graph)

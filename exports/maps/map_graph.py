"""The input of a map: the full graph with its clusters, and selection of the visible nodes."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Self

from analysis.graphs.community_detection import find_clusters
from analysis.graphs.graph import Graph, build_page_graph, build_site_graph
from analysis.postprocessing.term_frequencies import TermUsage
from analysis.results.network import Network
from exports.maps.options import MAX_NODES, DrawingOptions


@dataclass
class MapGraph:
    full_graph: Graph
    clusters: dict[str, int]
    node_type: Literal["sites", "pages"] = "sites"
    usage: dict[str, TermUsage] | None = None  # of the terms to colour by, for each site with text

    @classmethod
    def build_from_network(
        cls, network: Network, nodes: Literal["sites", "pages"] = "sites"
    ) -> Self:
        """Return the clustered graph of `network`, with sites or pages as `nodes`."""
        graph = build_site_graph(network) if nodes == "sites" else build_page_graph(network)
        return cls(graph, find_clusters(graph), nodes)

    @cached_property
    def centrality(self) -> Counter[str]:
        """Each node's in- and out-degree inside its own cluster."""
        cluster = self.clusters
        internal_ties = (tie for tie in self.full_graph.ties if cluster[tie[0]] == cluster[tie[1]])
        return Counter(key for tie in internal_ties for key in tie)

    def get_counts(self, graph: Graph, size: str) -> list[int]:
        """Return the value of the measure `size` for each node of `graph`."""
        if size == "centrality":
            return [self.centrality[node.key] for node in graph.nodes]
        return [getattr(node, size) for node in graph.nodes]

    def select_subgraph(self, options: DrawingOptions, default_count: int) -> Graph:
        """Return the top `options.top` (or `default_count`) nodes by `options.size`, by rank."""
        values = self.get_counts(self.full_graph, options.size)
        candidates = [index for index, value in enumerate(values) if value >= options.min_inlinks]
        max_count = options.top or (MAX_NODES if options.min_inlinks else default_count)
        selected_indices = sorted(candidates, key=lambda index: -values[index])[:max_count]
        return self.full_graph.build_subgraph(
            [self.full_graph.nodes[index] for index in sorted(selected_indices)]
        )

"""Synthetic networks for map tests."""

import random
from collections import Counter

from analysis.graphs.community_detection import find_clusters
from analysis.graphs.graph import Graph, Node
from exports.maps.map_graph import MapGraph


def build_map_graph(ties, isolates=()):
    inlinks = Counter(target for _, target in ties)
    keys = sorted(
        {*isolates, *(key for tie in ties for key in tie)}, key=lambda k: (-inlinks[k], k)
    )
    nodes = [Node(k, k, k, f"http://{k}/", "", *[inlinks[k]] * 3, False, "") for k in keys]
    graph = Graph(nodes, dict(sorted(ties.items())))
    return MapGraph(graph, find_clusters(graph))


def build_two_cluster_graph(node_count, seed=1):
    """Return two clusters, prefixed "l" and "r", with one link in twelve between them."""
    rng = random.Random(seed)
    clusters = [
        [f"{prefix}{'w' * rng.randrange(12)}{n}.org" for n in range(node_count // 2)]
        for prefix in "lr"
    ]
    ties = {}
    for source_cluster, other_cluster in (clusters, clusters[::-1]):
        for site in source_cluster:
            for _ in range(8):
                target_cluster = other_cluster if rng.random() < 1 / 12 else source_cluster
                if (target := target_cluster[int(len(target_cluster) * rng.random() ** 2)]) != site:
                    ties[site, target] = rng.choice([1, 1, 2, 9])
    return build_map_graph(ties)

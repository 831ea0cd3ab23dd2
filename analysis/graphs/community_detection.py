"""Community detection by modularity."""

from collections import Counter
from collections.abc import Iterator

import networkx as nx

from analysis.graphs.graph import Graph

NO_CLUSTER = 0
MAX_CLUSTERED_NODES = 2000


def find_clusters(graph: Graph) -> dict[str, int]:
    """Return the cluster of each node of `graph`: from 1 by size, or `NO_CLUSTER` if isolated.

    Seeded Louvain groups the top nodes. Each other node joins the most frequent cluster among its
    neighbours.
    """
    top_graph = graph.take_top(MAX_CLUSTERED_NODES)
    undirected_graph: nx.Graph[int] = nx.Graph()
    undirected_graph.add_weighted_edges_from(
        (*pair, weight) for pair, weight in top_graph.compute_undirected_weights().items()
    )
    communities = (
        nx.community.louvain_communities(undirected_graph, seed=1) if undirected_graph else []
    )
    clusters = {
        top_graph.nodes[index].key: cluster_id
        for cluster_id, members in enumerate(sorted(communities, key=min), 1)
        for index in members
    }
    for key, neighbours in traverse_outwards(graph, set(clusters)):
        votes = Counter(clusters[neighbour] for neighbour in neighbours)
        clusters[key] = min(votes, key=lambda cluster_id: (-votes[cluster_id], cluster_id))
    sizes = Counter(clusters.values())
    ids_by_size = sorted(sizes, key=lambda cluster_id: (-sizes[cluster_id], cluster_id))
    new_ids = {cluster_id: rank for rank, cluster_id in enumerate(ids_by_size, 1)}
    return {node.key: new_ids.get(clusters.get(node.key, 0), NO_CLUSTER) for node in graph.nodes}


def traverse_outwards(graph: Graph, assigned_keys: set[str]) -> Iterator[tuple[str, list[str]]]:
    """Yield nodes breadth first from `assigned_keys`, each with its neighbours in prior levels."""
    if len(assigned_keys) == len(graph.nodes):
        return
    neighbours = graph.neighbours
    level_keys, assigned_keys = assigned_keys, set(assigned_keys)
    while level_keys:
        level_keys = set().union(*[neighbours[key] for key in level_keys]) - assigned_keys
        for key in sorted(level_keys):
            yield key, [other for other in neighbours[key] if other in assigned_keys]
        assigned_keys |= level_keys

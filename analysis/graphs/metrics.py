"""Network measures. Ties are unweighted, since a footer link can repeat on every page."""

import random
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

import networkx as nx
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from analysis.graphs.graph import Graph

DAMPING = 0.85
# Exact betweenness takes ties × source nodes steps. This many take seconds.
MAX_EXACT_STEPS = 200_000_000
MIN_SAMPLE_SIZE = 100

_PAGERANK_TOLERANCE = 1e-12  # of the L1 change in one iteration
_CELLS_PER_CHUNK = 1 << 18

type Values = NDArray[np.float64]
type Cells = NDArray[np.intp]  # indexes in a flattened matrix, grouped by row


class Betweenness(NamedTuple):
    scores: dict[str, float]
    source_count: int  # nodes used as path sources
    candidate_count: int  # nodes with an outgoing tie

    @property
    def is_exact(self) -> bool:
        return self.source_count == self.candidate_count


class GroupLinks(NamedTuple):
    source: str
    target: str
    ties: int
    links: int
    share: float  # of the source group's outgoing ties
    expected: float  # ties under independence, with the same group totals


# Density and reciprocity are single expressions. NetworkX takes 30 times as long, with its graph.
def compute_density(graph: Graph) -> float | None:
    """Return the share of possible ties that `graph` has, or None if it has under 2 nodes."""
    node_count = len(graph.nodes)
    return len(graph.ties) / (node_count * (node_count - 1)) if node_count > 1 else None


def compute_reciprocity(graph: Graph) -> float | None:
    """Return the share of the ties of `graph` that are mutual, or None if it has no ties."""
    ties = graph.ties
    return sum((target, source) in ties for source, target in ties) / len(ties) if ties else None


def compute_pagerank(graph: Graph) -> dict[str, float]:
    """Return the unweighted PageRank of each node of `graph`, by node key."""
    digraph: nx.DiGraph[str] = nx.DiGraph()
    digraph.add_nodes_from(node.key for node in graph.nodes)
    digraph.add_edges_from(iter(graph.ties))
    tolerance = _PAGERANK_TOLERANCE / max(len(digraph), 1)  # NetworkX's is per node
    return nx.pagerank(digraph, DAMPING, max_iter=1000, tol=tolerance)


def compute_betweenness(graph: Graph, max_steps: int = MAX_EXACT_STEPS) -> Betweenness:
    """Return the normalized directed betweenness of each node of `graph`.

    Above `max_steps`, it is estimated from a seeded sample of source nodes. NetworkX takes
    25 times as long at 5,000 nodes and 50,000 ties, and SciPy has no betweenness.
    """
    node_count = len(graph.nodes)
    adjacency = _build_adjacency(graph)
    sources = candidates = np.flatnonzero(np.diff(adjacency.indptr)).tolist()
    max_sources = max(max_steps // max(len(graph.ties), 1), MIN_SAMPLE_SIZE)
    if len(candidates) > max_sources:
        sources = sorted(random.Random(1).sample(candidates, max_sources))
    totals = np.zeros(node_count)
    if sources and node_count > 2:
        incoming = adjacency.T.tocsr()
        chunk_size = max(_CELLS_PER_CHUNK // node_count, 1)
        for start in range(0, len(sources), chunk_size):
            totals += _compute_dependencies(
                adjacency, incoming, sources[start : start + chunk_size]
            )
        totals *= len(candidates) / len(sources) / ((node_count - 1) * (node_count - 2))
    scores = dict(zip((node.key for node in graph.nodes), totals.tolist(), strict=True))
    return Betweenness(scores, len(sources), len(candidates))


def aggregate_group_links(graph: Graph, groups: Mapping[str, str]) -> list[GroupLinks]:
    """Return the tie totals of `graph` between `groups` (by node key), the largest first."""
    ties: Counter[tuple[str, str]] = Counter()
    links: Counter[tuple[str, str]] = Counter()
    for (source, target), weight in graph.ties.items():
        pair = groups[source], groups[target]
        ties[pair] += 1
        links[pair] += weight
    out_counts: Counter[str] = Counter()
    in_counts: Counter[str] = Counter()
    for (source, target), tie_count in ties.items():
        out_counts[source] += tie_count
        in_counts[target] += tie_count
    rows = []
    for (source, target), tie_count in ties.items():
        share, expected = (
            tie_count / out_counts[source],
            out_counts[source] * in_counts[target] / len(graph.ties),
        )
        rows.append(GroupLinks(source, target, tie_count, links[source, target], share, expected))
    return sorted(rows, key=lambda row: (-row.ties, row.source, row.target))


def _compute_dependencies(outgoing: csr_array, incoming: csr_array, sources: list[int]) -> Values:
    """Run Brandes's algorithm from all `sources` at once, one array row for each.

    Each search level is a sparse matrix, so the cost does not grow with the path length.
    """
    shape = len(sources), outgoing.shape[0]
    row_starts = np.arange(shape[0] + 1) * shape[1]

    def propagate_values(cells: Cells, values: Values, matrix: csr_array) -> tuple[Cells, Values]:
        """Multiply the `values` at `cells` by `matrix`, and return the nonzero cells and sums."""
        level = csr_array((values, cells % shape[1], np.searchsorted(cells, row_starts)), shape)
        sums = level @ matrix
        return np.repeat(row_starts[:-1], np.diff(sums.indptr)) + sums.indices, sums.data

    paths, dependency = np.zeros((2, row_starts[-1]))
    distance = np.full(row_starts[-1], -1, dtype=np.int32)
    cells, counts = row_starts[:-1] + sources, np.ones(len(sources))
    levels: list[Cells] = []
    while len(counts):
        paths[cells], distance[cells] = counts, len(levels)
        levels.append(cells)
        cells, counts = propagate_values(cells, counts, outgoing)
        is_new = distance[cells] < 0
        cells, counts = cells[is_new], counts[is_new]
    for level in range(len(levels) - 1, 1, -1):
        cells = levels[level]
        cells, contributions = propagate_values(
            cells, (1 + dependency[cells]) / paths[cells], incoming
        )
        is_predecessor = distance[cells] == level - 1
        cells = cells[is_predecessor]
        dependency[cells] = paths[cells] * contributions[is_predecessor]
    totals: Values = dependency.reshape(shape).sum(axis=0)
    return totals


def _build_adjacency(graph: Graph) -> csr_array:
    index_by_key = {node.key: index for index, node in enumerate(graph.nodes)}
    ends = np.array([index_by_key[key] for pair in graph.ties for key in pair], dtype=np.int32)
    shape = len(index_by_key), len(index_by_key)
    return csr_array((np.ones(len(graph.ties)), (ends[::2], ends[1::2])), shape)

import random

import igraph
import networkx as nx
import numpy as np
import pytest
from pytest import approx

from analysis.graphs import metrics
from analysis.graphs.graph import Graph, Node
from analysis.graphs.metrics import (
    aggregate_group_links,
    compute_betweenness,
    compute_density,
    compute_pagerank,
    compute_reciprocity,
)


def build_graph(reference):
    """Convert the NetworkX graph `reference`, with random weights that measures must ignore."""
    rng = random.Random(0)
    empty_node = Node(*(kind() for kind in Node.__annotations__.values()))
    nodes = [empty_node._replace(key=str(node)) for node in reference]
    return Graph(nodes, {(str(a), str(b)): rng.randint(1, 99) for a, b in reference.edges})


def convert_keys(scores):
    return {str(node): score for node, score in scores.items()}


SHAPES = {
    "empty": nx.DiGraph(),
    "one": nx.empty_graph(1, nx.DiGraph),
    "pair": nx.DiGraph([(0, 1)]),
    "isolates": nx.empty_graph(4, nx.DiGraph),
    "chain": nx.path_graph(40, nx.DiGraph),
    "ring": nx.cycle_graph(7, nx.DiGraph),
    "star": nx.DiGraph([(0, leaf) for leaf in range(1, 6)]),
    "complete": nx.complete_graph(5, nx.DiGraph),
    "grid": nx.convert_node_labels_to_integers(nx.grid_2d_graph(6, 6)).to_directed(),
    **{
        f"random {share}": nx.gnp_random_graph(70, share, seed=3, directed=True)
        for share in (0.01, 0.03, 0.2)
    },
}
parametrize_shapes = pytest.mark.parametrize("reference", SHAPES.values(), ids=SHAPES)


@parametrize_shapes
def test_pagerank_matches_igraph(reference):
    expected = igraph.Graph.from_networkx(reference).pagerank()
    assert list(compute_pagerank(build_graph(reference)).values()) == approx(expected, abs=1e-10)


@parametrize_shapes
@pytest.mark.parametrize("cell_count", [1 << 20, 200])
def test_betweenness_matches_networkx_for_any_chunk_size(reference, cell_count, monkeypatch):
    monkeypatch.setattr(metrics, "_CELLS_PER_CHUNK", cell_count)
    betweenness = compute_betweenness(build_graph(reference))
    assert betweenness.is_exact
    assert betweenness.scores == approx(convert_keys(nx.betweenness_centrality(reference)))


@parametrize_shapes
def test_density_and_reciprocity_match_networkx_where_defined(reference):
    graph = build_graph(reference)
    assert compute_density(graph) == (approx(nx.density(reference)) if len(reference) > 1 else None)
    assert compute_reciprocity(graph) == (
        approx(nx.reciprocity(reference)) if reference.edges else None
    )


def test_sampled_betweenness_is_flagged_deterministic_and_accurate():
    graph = build_graph(nx.barabasi_albert_graph(600, 3, seed=1).to_directed())
    exact, sampled = (
        compute_betweenness(graph),
        compute_betweenness(graph, max_steps=150 * len(graph.ties)),
    )
    assert (sampled.is_exact, sampled.source_count, sampled.candidate_count) == (False, 150, 600)
    assert sampled == compute_betweenness(graph, max_steps=150 * len(graph.ties))
    exact_scores, estimate = list(exact.scores.values()), list(sampled.scores.values())
    assert sum(estimate) == approx(sum(exact_scores), rel=0.05)
    assert np.corrcoef(exact_scores, estimate)[0, 1] > 0.98


def test_nodes_without_outgoing_ties_do_not_force_sampling():
    snowball = nx.DiGraph([(0, 1), *((1, leaf) for leaf in range(2, 500))])
    betweenness = compute_betweenness(build_graph(snowball), max_steps=1)
    assert betweenness.is_exact
    assert betweenness.scores["1"] == approx(498 / (499 * 498))


def test_links_between_groups():
    ties = {("a", "b"): 5, ("a", "c"): 1, ("b", "c"): 2, ("c", "a"): 7}
    assert aggregate_group_links(Graph([], ties), {"a": "x", "b": "x", "c": "y"}) == [
        ("x", "y", 2, 3, 2 / 3, 3 * 2 / 4),
        ("x", "x", 1, 5, 1 / 3, 3 * 2 / 4),
        ("y", "x", 1, 7, 1, 1 * 2 / 4),
    ]
    assert aggregate_group_links(Graph([], {}), {}) == []

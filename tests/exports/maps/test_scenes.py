import math
from collections import Counter
from itertools import combinations

import pytest

from exports.maps.layouts.circle import build_circle_map
from exports.maps.layouts.cluster import build_cluster_map
from exports.maps.options import MapOptions
from exports.maps.overview import build_markers
from exports.maps.scene import WIDTH
from tests.support.sample_graphs import build_map_graph, build_two_cluster_graph

TRIANGLES = dict.fromkeys(
    [tuple(pair) for pair in ["ab", "bc", "ca", "xy", "yz", "zx", "ax", "sa"]], 1
)


def compute_purity(map_graph):
    group_counts = Counter((key[0], cluster) for key, cluster in map_graph.clusters.items())
    clusters = set(map_graph.clusters.values())
    return (
        sum(max(group_counts["l", n], group_counts["r", n]) for n in clusters)
        / group_counts.total()
    )


@pytest.mark.parametrize("build_map", [build_cluster_map, build_circle_map])
@pytest.mark.parametrize("top", [1, 2, 10, 100, 400])
def test_nodes_are_within_the_canvas_and_do_not_overlap(build_map, top):
    scene = build_map(build_two_cluster_graph(400), MapOptions(top=top))
    dots = scene.dots
    assert len(dots) == top
    assert all(r <= x <= WIDTH - r and r <= y <= scene.height - r for x, y, r in dots)
    assert all(
        math.dist(a[:2], b[:2]) > 0.9 * (a.radius + b.radius) for a, b in combinations(dots, 2)
    )


def test_two_clusters_are_separated_deterministically():
    map_graph = build_two_cluster_graph(120)
    scene = build_cluster_map(map_graph, MapOptions())
    assert scene.dots == build_cluster_map(build_two_cluster_graph(120), MapOptions()).dots
    groups = [node.key[0] for node in scene.graph.nodes]
    assert len(set(map_graph.clusters.values())) == 2
    assert compute_purity(map_graph) > 0.95
    nearest = [
        min(
            (index for index in range(120) if index != node_index),
            key=lambda index: math.dist(scene.dots[index][:2], dot[:2]),
        )
        for node_index, dot in enumerate(scene.dots)
    ]
    assert (
        sum(groups[node_index] == groups[index] for node_index, index in enumerate(nearest))
        > 0.95 * 120
    )


def test_specificity_is_the_excess_over_chance():
    ties = {("a", "x"): 8, ("a", "y"): 2, ("b", "x"): 12, ("b", "z"): 3}
    map_graph = build_map_graph(ties)
    expected = 10 * 2 / 25
    assert map_graph.full_graph.compute_specificity(ties)["a", "y"] == pytest.approx(
        (2 - expected) / expected**0.5
    )
    assert build_cluster_map(map_graph, MapOptions(ties="specificity")).visible_ties == [
        ("a", "y"),
        ("b", "z"),
    ]
    assert build_cluster_map(map_graph, MapOptions(max_ties=1)).visible_ties == [("b", "x")]


def test_centrality_counts_ties_inside_the_cluster():
    scene = build_cluster_map(build_map_graph(TRIANGLES), MapOptions(size="centrality"))
    centralities = {
        n.key: f.counts["centrality"]
        for n, f in zip(scene.graph.nodes, scene.node_details, strict=True)
    }
    assert centralities == {"a": 3, "b": 2, "c": 2, "x": 2, "y": 2, "z": 2, "s": 1}


def test_colour_by_position():
    scene = build_cluster_map(
        build_map_graph(TRIANGLES | {("a", "r"): 1}, ["i"]), MapOptions(colour="position")
    )
    categories = next(iter(scene.colour_schemes.values()))
    keys = {
        name: "".join(sorted(scene.graph.nodes[index].key for index in indices))
        for name, _, indices in categories
    }
    assert keys == {
        "gives and receives": "abcxyz",
        "only gives": "s",
        "only receives": "r",
        "no ties": "i",
    }


def test_a_circle_takes_a_count_or_a_threshold():
    map_graph = build_two_cluster_graph(200)
    assert len(build_circle_map(map_graph, MapOptions()).dots) == 25
    qualifying_nodes = [node for node in map_graph.full_graph.nodes if node.inlinks_by_site >= 9]
    assert len(qualifying_nodes) > 25
    assert build_circle_map(map_graph, MapOptions(min_inlinks=9)).graph.nodes == qualifying_nodes


def test_an_arrows_head_touches_its_target():
    scene = build_cluster_map(build_two_cluster_graph(20), MapOptions())
    dots = {node.key: dot for node, dot in zip(scene.graph.nodes, scene.dots, strict=True)}
    for (_, target), arrow in scene.arrows.items():
        assert math.dist(arrow.head[0], dots[target][:2]) == pytest.approx(
            dots[target].radius, abs=1
        )


def test_omitted_nodes_get_a_position_and_cluster_from_their_neighbours(monkeypatch):
    monkeypatch.setattr("analysis.graphs.community_detection.MAX_CLUSTERED_NODES", 60)
    map_graph = build_two_cluster_graph(200)
    scene = build_cluster_map(map_graph, MapOptions(top=60))
    markers = build_markers(map_graph.full_graph, scene)
    assert len({marker[:2] for marker in markers.values()}) == 200
    assert [markers[node.key][:3] for node in scene.graph.nodes] == scene.dots
    assert compute_purity(map_graph) > 0.85


def test_radial_ring_labels_every_node_and_keeps_sizes_distinct():
    scene = build_circle_map(build_two_cluster_graph(100), MapOptions(top=100, width=120))
    assert len(scene.labels[1]) == 100
    radii = [dot.radius for dot in scene.dots]
    assert max(radii) > 3 * min(radii)
    for a, b in combinations(scene.labels[1], 2):
        assert math.dist((a.x, a.y), (b.x, b.y)) > a.size


def test_unlabelled_nodes_do_not_touch():
    scene = build_cluster_map(build_two_cluster_graph(600), MapOptions(top=600))
    touching_count = sum(
        math.dist(a[:2], b[:2]) < a.radius + b.radius + 1.5 for a, b in combinations(scene.dots, 2)
    )
    assert touching_count < 6
    assert len(scene.labels[1]) >= 20

"""Positions for all nodes of a network, including those that its map omits."""

from collections import defaultdict
from typing import NamedTuple

from analysis.graphs.community_detection import traverse_outwards
from analysis.graphs.force_layout import generate_spiral_points
from analysis.graphs.graph import Graph
from exports.maps.colours import GREY
from exports.maps.scene import HEIGHT, WIDTH, Scene

_RADIUS = 1.5


class NodeMarker(NamedTuple):
    x: float
    y: float
    radius: float
    colour: str


def build_markers(full_graph: Graph, scene: Scene) -> dict[str, NodeMarker]:
    """Return a marker by key for each node of `full_graph`.

    Nodes of `scene` keep their positions. Others go near the centroid of their neighbours, if any.
    """
    categories = next(iter(scene.colour_schemes.values()))
    markers = {
        scene.graph.nodes[index].key: NodeMarker(*scene.dots[index], category.colour)
        for category in categories
        for index in category.nodes
    }
    centres = {key: (marker.x, marker.y) for key, marker in markers.items()}
    for key, neighbours in traverse_outwards(full_graph, set(markers)):
        xs, ys = zip(*(centres[neighbour] for neighbour in neighbours), strict=True)
        centres[key] = round(sum(xs) / len(xs)), round(sum(ys) / len(ys))
    keys_by_centre = defaultdict(list)
    for node in (node for node in full_graph.nodes if node.key not in markers):
        keys_by_centre[centres.get(node.key, (WIDTH / 2, HEIGHT * 1.5))].append(node.key)
    for centre, keys in keys_by_centre.items():
        positions = centre + generate_spiral_points(len(keys)) * 2 * _RADIUS * len(keys) ** 0.5
        markers |= {
            key: NodeMarker(x, y, _RADIUS, GREY)
            for key, (x, y) in zip(keys, positions.tolist(), strict=True)
        }
    return markers

"""The cluster map: a force-directed layout, in which linked sites are close together."""

from analysis.graphs.force_layout import compute_force_layout
from analysis.graphs.graph import Graph
from exports.maps.layouts.assembly import build_scene
from exports.maps.layouts.labels import LINE_HEIGHT, estimate_text_width, truncate_label
from exports.maps.layouts.spacing import fit_layout
from exports.maps.map_graph import MapGraph
from exports.maps.options import DrawingOptions, MapOptions
from exports.maps.scene import HEIGHT, SCENE_NAMES, WIDTH, Dot, Scene
from exports.maps.sizes import SizeScale

DEFAULT_NODE_COUNT = 120

_MAX_FULLY_LABELLED_NODES = 200  # up to this node count, every label that fits is drawn

# Reserving more than this area for labels would distort the clusters.
_MAX_LABEL_AREA = 0.6 * WIDTH * HEIGHT


def get_default_node_count(options: DrawingOptions) -> int:
    """Return roughly how many nodes can be labelled at `options.width`."""
    return round(DEFAULT_NODE_COUNT / options.font_scale**2)


def build_cluster_map(map_graph: MapGraph, options: MapOptions) -> Scene:
    """Return the cluster map of the nodes of `map_graph` that `options` selects."""
    graph = map_graph.select_subgraph(options, get_default_node_count(options))
    sizes = SizeScale(map_graph.get_counts(graph, options.size), font_scale=options.font_scale)
    dots, max_labels = compute_cluster_layout(graph, map_graph.clusters, sizes)
    return build_scene(
        SCENE_NAMES["cluster"],
        map_graph,
        graph,
        dots,
        sizes,
        options,
        colour=options.colour,
        max_labels=max_labels,
    )


def compute_cluster_layout(
    graph: Graph, clusters: dict[str, int], sizes: SizeScale
) -> tuple[list[Dot], int]:
    """Return the positions of the nodes of `graph`, and the maximum label count at zoom 1."""
    radii, font_sizes = sizes.radii, sizes.compute_font_sizes()
    node_count = len(radii)
    remaining_area = _MAX_LABEL_AREA * min(1, (110 / (node_count + 1)) ** 0.7)
    label_sizes = [(0.0, 0.0)] * node_count
    for index in sorted(range(node_count), key=lambda index: -radii[index]):
        width = estimate_text_width(truncate_label(graph.nodes[index].name), font_sizes[index])
        remaining_area -= (width + 6) * (2 * radii[index] + font_sizes[index] * LINE_HEIGHT + 6)
        if remaining_area < 0:
            break
        label_sizes[index] = width, font_sizes[index]
    max_labels = (
        node_count
        if node_count <= _MAX_FULLY_LABELLED_NODES
        else sum(size > 0 for _, size in label_sizes)
    )
    return fit_layout(compute_force_layout(graph, clusters), radii, label_sizes), max_labels

"""Assemble a `Scene` from positioned nodes."""

from collections.abc import Sequence

from analysis.graphs.community_detection import NO_CLUSTER
from analysis.graphs.graph import Graph
from analysis.urls.hosts import get_domain_type
from exports.maps.colours import build_colour_schemes
from exports.maps.edges import build_arrows, format_ties_caption, select_ties
from exports.maps.layouts.labels import compute_label_layout, truncate_label
from exports.maps.map_graph import MapGraph
from exports.maps.options import DrawingOptions
from exports.maps.scene import Dot, Label, NodeDetails, Point, Scene
from exports.maps.sizes import SizeScale

_COUNT_COLUMNS = "inlinks_by_site", "inlinks_by_page", "inlinks_crawled"


def build_scene(
    name: str,
    map_graph: MapGraph,
    graph: Graph,
    dots: list[Dot],
    sizes: SizeScale,
    options: DrawingOptions,
    *,
    colour: str,
    max_labels: int,
    centre: Point | None = None,
    labels: dict[float, list[Label]] | None = None,
) -> Scene:
    """Return the scene `name` for `graph`, the visible part of `map_graph`, positioned at `dots`.

    `colour` selects the initial scheme, and arrows bend towards `centre`. Unless `labels` is given,
    up to `max_labels` labels are laid out.
    """
    visible_ties = select_ties(graph, map_graph.full_graph, options)
    texts = [truncate_label(node.name) for node in graph.nodes]
    visible_count, total_count = len(graph.nodes), len(map_graph.full_graph.nodes)
    count_text = (
        f"All {total_count:,}"
        if visible_count == total_count
        else f"The top {visible_count:,} of {total_count:,}"
    )
    colour_schemes = build_colour_schemes(graph, map_graph, colour)
    ties_caption = format_ties_caption(graph, visible_ties, options)
    caption = f"{count_text} {map_graph.node_type} of the core, and {ties_caption}"
    if map_graph.usage:
        caption += f" The terms counted: {', '.join(next(iter(map_graph.usage.values())).counts)}."
    return Scene(
        name=name,
        graph=graph,
        dots=dots,
        arrows=build_arrows(graph, dots, centre),
        visible_ties=visible_ties,
        labels=labels
        or compute_label_layout(dots, texts, sizes.compute_font_sizes(), max_labels, centre),
        colour_schemes=colour_schemes,
        caption=caption,
        size_name=options.size,
        size_legend=sizes.build_legend(),
        node_details=_build_node_details(
            map_graph, graph, [*_COUNT_COLUMNS, *{options.size} - {*_COUNT_COLUMNS}]
        ),
        tie_mapping={tie: tie for tie in graph.ties},
        is_page_level=map_graph.node_type == "pages",
    )


def _build_node_details(
    map_graph: MapGraph, graph: Graph, count_names: Sequence[str]
) -> list[NodeDetails]:
    ranks = {node.key: rank for rank, node in enumerate(map_graph.full_graph.nodes, 1)}
    columns = [map_graph.get_counts(graph, name) for name in count_names]
    node_details = []
    for node, *values in zip(graph.nodes, *columns, strict=True):
        cluster = map_graph.clusters[node.key]
        summary_parts = (
            f"rank {ranks[node.key]:,}",
            get_domain_type(node.site),
            f"cluster {cluster}" * (cluster != NO_CLUSTER),
            node.tag,
            "seed" * node.is_seed,
            f"fetch status: {node.fetch_status}" * bool(node.fetch_status),
        )
        node_details.append(
            NodeDetails(
                " · ".join(filter(None, summary_parts)), dict(zip(count_names, values, strict=True))
            )
        )
    return node_details

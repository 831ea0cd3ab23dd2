"""Maps of a series of crawls. They share one layout, so an actor keeps its position."""

from dataclasses import replace

from analysis.graphs.community_detection import find_clusters
from analysis.graphs.graph import Graph, Node, Pair, build_site_graph
from analysis.postprocessing.comparison import Change, Snapshot
from analysis.urls.hosts import format_site_name
from exports.maps.colours import GREY, PALETTE
from exports.maps.layouts.assembly import build_scene
from exports.maps.layouts.cluster import compute_cluster_layout, get_default_node_count
from exports.maps.map_graph import MapGraph
from exports.maps.options import DrawingOptions
from exports.maps.scene import Category, NodeDetails, Scene
from exports.maps.sizes import SizeScale

CHANGE_COLOURS = {
    "came": PALETTE[2],
    "left": PALETTE[3],
    "rose": PALETTE[0],
    "fell": PALETTE[1],
    "same": GREY,
}
_MAX_LISTED_REMAPPINGS = 5


def build_series_maps(
    snapshots: list[Snapshot], steps: list[list[Change]], names: list[str], options: DrawingOptions
) -> list[Scene]:
    """Return a scene for each of `snapshots`, titled by `names` and coloured by `steps`."""
    graphs = [build_site_graph(snapshot.network) for snapshot in snapshots]
    union = _merge_graphs(graphs)
    union_map = MapGraph(union, find_clusters(union))
    layout_graph = union_map.select_subgraph(options, get_default_node_count(options))
    scale = SizeScale(
        union_map.get_counts(layout_graph, options.size), font_scale=options.font_scale
    )
    dots, max_labels = compute_cluster_layout(layout_graph, union_map.clusters, scale)
    dots_by_key = {node.key: dot for node, dot in zip(layout_graph.nodes, dots, strict=True)}

    scenes = []
    for name, snapshot, graph, step in zip(names, snapshots, graphs, [[], *steps], strict=True):
        changes = {change.site: change for change in step}
        # An actor that has left stays on the next map, at the smallest size, to show where it was.
        removed_nodes = [
            node._replace(
                inlinks_by_site=0,
                inlinks_by_page=0,
                inlinks_crawled=0,
                is_seed=False,
                fetch_status="",
            )
            for node in layout_graph.nodes
            if node.key in changes and changes[node.key].change == "left"
        ]
        current_graph = graph.build_subgraph(
            [node for node in graph.nodes if node.key in dots_by_key]
        )
        map_graph = MapGraph(Graph(graph.nodes + removed_nodes, graph.ties), union_map.clusters)
        visible_graph = Graph(current_graph.nodes + removed_nodes, current_graph.ties)
        sizes = scale.apply_to_values(map_graph.get_counts(visible_graph, options.size))
        scene_dots = [
            dots_by_key[node.key]._replace(radius=radius)
            for node, radius in zip(visible_graph.nodes, sizes.radii, strict=True)
        ]
        scene = build_scene(
            name,
            map_graph,
            visible_graph,
            scene_dots,
            sizes,
            options,
            colour="",
            max_labels=max_labels,
        )
        scene.caption = scene.caption.replace(
            "of the core", "of the core or that left it", bool(removed_nodes)
        )
        scene.caption = f"{scene.caption} {format_remapping_note(snapshot)}".strip()
        scenes.append(
            _apply_change_colours(scene, [changes.get(node.key) for node in visible_graph.nodes])
        )
    return scenes


def format_remapping_note(snapshot: Snapshot) -> str:
    """Return a caption sentence that lists `snapshot.site_mapping`, or "" if it is empty."""
    pairs = [
        f"{format_site_name(site)} as {format_site_name(name)}"
        for site, name in snapshot.site_mapping.items()
    ]
    if not pairs:
        return ""
    overflow = [f"and {len(pairs) - _MAX_LISTED_REMAPPINGS:,} more"] * (
        len(pairs) > _MAX_LISTED_REMAPPINGS
    )
    pairs_text = ", ".join(pairs[:_MAX_LISTED_REMAPPINGS] + overflow)
    return f"A later merge or move was applied, which counts {pairs_text}."


def _merge_graphs(graphs: list[Graph]) -> Graph:
    """Return the union of `graphs`, with the maximum of each node's counts and tie's weight."""
    nodes: dict[str, Node] = {}
    ties: dict[Pair, int] = {}
    for graph in graphs:
        for node in graph.nodes:
            previous = nodes.get(node.key, node)
            nodes[node.key] = node._replace(
                inlinks_by_site=max(node.inlinks_by_site, previous.inlinks_by_site),
                inlinks_by_page=max(node.inlinks_by_page, previous.inlinks_by_page),
                inlinks_crawled=max(node.inlinks_crawled, previous.inlinks_crawled),
            )
        ties |= {pair: max(weight, ties.get(pair, 0)) for pair, weight in graph.ties.items()}
    return Graph(sorted(nodes.values(), key=lambda node: (-node.inlinks_by_site, node.key)), ties)


def _apply_change_colours(scene: Scene, changes: list[Change | None]) -> Scene:
    change_types = [change.change if change else "same" for change in changes]
    categories = [
        Category(change_type if any(changes) else "first crawl", colour, members)
        for change_type, colour in CHANGE_COLOURS.items()
        if (
            members := [
                index
                for index, node_change in enumerate(change_types)
                if node_change == change_type
            ]
        )
    ]
    node_details = []
    for details, change in zip(scene.node_details, changes, strict=True):
        note = f"{change.change}: {change.reason}" if change and change.reason else ""
        summary = note if change and change.change == "left" else f"{details.summary} · {note}"
        node_details.append(NodeDetails(summary.removesuffix(" · "), details.counts))
    return replace(
        scene,
        colour_schemes={"Change": categories} | scene.colour_schemes,
        node_details=node_details,
    )

"""Serialize scenes to the JSON data that map.js renders with Plotly."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from typing import Any

from exports.maps.colours import LAND_COLOURS, TEXT_COLOUR, TIE_COLOUR, get_colouring_options
from exports.maps.edge_details import EdgeDetails
from exports.maps.scene import SCENE_NAMES, WIDTH, Arrow, Label, LandPolygon, Scene
from exports.maps.sizes import SIZE_DESCRIPTIONS
from exports.maps.status_marks import group_by_mark

_MAX_MEMBERS = 2000
_KINDS = {name: kind for kind, name in SCENE_NAMES.items()}
_TEXT_POSITIONS = {
    (x_direction, y_direction): f"{vertical} {horizontal}"
    for x_direction, horizontal in enumerate(("left", "center", "right"), -1)
    for y_direction, vertical in enumerate(("top", "middle", "bottom"), -1)
}


def build_map_data(scenes: Sequence[tuple[Scene, EdgeDetails]]) -> dict[str, Any]:
    """Return the data of `scenes` for map.js. URLs are listed once and referenced by index."""
    urls: dict[str, int] = defaultdict(count().__next__)
    unique_details = list(dict.fromkeys(edge_details for _, edge_details in scenes))
    links = [
        {
            " ".join(tie): [
                (urls[source_url], urls[target_url], text[:120], region, int(hidden))
                for source_url, target_url, text, region, hidden in tie_links
            ]
            for tie, tie_links in edge_details.links.items()
        }
        for edge_details in unique_details
    ]
    return {
        "width": WIDTH,
        "colours": {"text": TEXT_COLOUR, "tie": TIE_COLOUR},
        "sizeDescriptions": SIZE_DESCRIPTIONS,
        "scenes": [
            _serialize_scene(scene) | {"links": unique_details.index(edge_details)}
            for scene, edge_details in scenes
        ],
        "links": links,
        "urls": list(urls),
    }


def _serialize_scene(scene: Scene) -> dict[str, Any]:
    graph, visible_ties = scene.graph, set(scene.visible_ties)
    node_indices = {node.key: index for index, node in enumerate(graph.nodes)}
    return {
        "name": scene.name,
        "height": scene.height,
        "caption": scene.caption,
        "nodes": [
            {
                name: getattr(node, name)
                for name in ("key", "name", "url", "title", "is_seed", "fetch_status")
            }
            | {"sites": node.sites}
            | {name: round(value, 2) for name, value in dot._asdict().items()}
            | {"summary": summary, "counts": counts, "members": members[:_MAX_MEMBERS]}
            for node, dot, (summary, counts, members) in zip(
                graph.nodes, scene.dots, scene.node_details, strict=True
            )
        ],
        "ties": [
            (
                node_indices[tie[0]],
                node_indices[tie[1]],
                weight,
                int(tie in visible_ties),
                *_serialize_arrow(scene.arrows[tie]),
            )
            for tie, weight in graph.ties.items()
        ],
        "opacity": scene.tie_opacity,
        "labels": [
            (zoom, list(map(_serialize_label, labels))) for zoom, labels in scene.labels.items()
        ],
        "colourSchemes": list(scene.colour_schemes.items()),
        "kind": _KINDS.get(scene.name),
        "colourSchemeOptions": list(map(get_colouring_options, scene.colour_schemes)),
        "statusMarks": [(*mark, indices) for mark, indices in group_by_mark(graph)],
        "sizeName": scene.size_name,
        "sizeLegend": scene.size_legend,
        "land": [
            (colour, path)
            for has_sites, colour in LAND_COLOURS.items()
            if (
                path := "".join(
                    _serialize_outline(land) for land in scene.land if land.has_sites == has_sites
                )
            )
        ],
        "unlocatedSites": scene.unlocated_sites[:_MAX_MEMBERS],
        "unlocatedCount": len(scene.unlocated_sites),
    }


def _serialize_label(label: Label) -> tuple[object, ...]:
    node, text, size, x, y, x_direction, y_direction, angle = label
    return (
        node,
        text,
        size,
        round(x, 1),
        round(y, 1),
        _TEXT_POSITIONS[x_direction, y_direction],
        round(angle, 1),
    )


def _serialize_arrow(arrow: Arrow) -> tuple[float, str, str]:
    """Return an arrow's width, and its curve and head as SVG paths."""
    curve, head = arrow.curve, arrow.head
    return (
        arrow.width,
        "M%.1f,%.1fQ%.1f,%.1f %.1f,%.1f" % (*curve[0], *curve[1], *curve[2]),  # noqa: UP031
        "M%.1f,%.1fL%.1f,%.1fL%.1f,%.1fZ" % (*head[0], *head[1], *head[2]),  # noqa: UP031
    )


def _serialize_outline(land: LandPolygon) -> str:
    return "M" + "L".join(f"{x:.1f},{y:.1f}" for x, y in land.ring.tolist()) + "Z"

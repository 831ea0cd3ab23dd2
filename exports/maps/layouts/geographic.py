"""The geographic map: sites and ties by country, on the Equal Earth projection."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from analysis.graphs.force_layout import Points
from analysis.graphs.graph import Graph, Node, Pair
from analysis.results.completeness import combine_statuses
from analysis.results.network import FetchStatus
from exports.maps.colours import PALETTE
from exports.maps.edges import build_arrows, format_ties_caption, select_ties
from exports.maps.layouts.countries import RING_UNIT, load_countries
from exports.maps.layouts.geolocation import Location, LocationSource
from exports.maps.layouts.labels import compute_label_layout
from exports.maps.layouts.spacing import resolve_overlaps
from exports.maps.options import MapOptions
from exports.maps.scene import (
    HEIGHT,
    SCENE_NAMES,
    WIDTH,
    Category,
    LandPolygon,
    Member,
    NodeDetails,
    Scene,
)
from exports.maps.sizes import MIN_FONT_SIZE, SizeScale

_MIN_SPAN = 0.5  # in globe radii: about the size of Europe
_WORLD_BOUNDS = np.array([(-135.0, 0), (178, 0), (0, -56), (0, 80)])


def build_geographic_map(
    sites: Graph, locations: dict[str, Location], options: MapOptions
) -> Scene:
    """Return a scene with one node per country, aggregating `sites` by their `locations`."""
    members: dict[str, list[Node]] = defaultdict(list)
    for node in sites.nodes:
        members[locations[node.key].country or ""].append(node)
    unlocated_nodes = members.pop("", [])
    codes = sorted(members, key=lambda code: (-len(members[code]), code))
    tie_mapping: dict[Pair, Pair] = {}
    weights: Counter[Pair] = Counter()
    internal_weights: Counter[str] = Counter()
    for tie, weight in sites.ties.items():
        source, target = locations[tie[0]].country, locations[tie[1]].country
        if source and source == target:
            internal_weights[source] += weight
        elif source and target:
            tie_mapping[tie] = source, target
            weights[source, target] += weight
    nodes = [_build_country_node(code, members[code]) for code in codes]
    graph = Graph(nodes, dict(sorted(weights.items())))

    centres = _project_points(
        np.array([load_countries()[code].centre for code in codes]).reshape(-1, 2)
    )
    to_canvas = _build_canvas_transform(centres)
    sizes = SizeScale([len(members[code]) for code in codes], max_radius=20)
    dots = resolve_overlaps(to_canvas(centres), sizes.radii)
    visible_ties = select_ties(graph, graph, options)
    names = [node.name for node in nodes]
    return Scene(
        name=SCENE_NAMES["geo"],
        graph=graph,
        dots=dots,
        arrows=build_arrows(graph, dots),
        visible_ties=visible_ties,
        labels=compute_label_layout(
            dots, names, [max(11.5, MIN_FONT_SIZE * options.font_scale)] * len(dots), len(dots)
        ),
        colour_schemes={"Country": [Category("country", PALETTE[0], list(range(len(codes))))]},
        caption=_format_caption(locations, graph, visible_ties, options),
        size_name="sites",
        size_legend=sizes.build_legend(),
        node_details=[
            NodeDetails(
                "",
                {
                    "sites": len(members[code]),
                    "links in": sum(n for (_, target), n in weights.items() if target == code),
                    "links within": internal_weights[code],
                },
                _build_members(members[code], locations),
            )
            for code in codes
        ],
        tie_mapping=tie_mapping,
        land=_build_land_polygons(to_canvas, set(codes)),
        unlocated_sites=_build_members(unlocated_nodes, locations),
    )


def _build_country_node(code: str, sites: Sequence[Node]) -> Node:
    status = combine_statuses(FetchStatus(site.fetch_status) for site in sites if site.fetch_status)
    return Node(code, load_countries()[code].name, "", "", "", 0, 0, 0, False, "", (), status)


def _build_members(nodes: Sequence[Node], locations: dict[str, Location]) -> tuple[Member, ...]:
    def format_note(node: Node) -> str:
        status = "" if node.fetch_status == FetchStatus.COMPLETE else node.fetch_status
        return " · ".join(filter(None, [locations[node.key].source, status]))

    return tuple(Member(node.name, node.url, format_note(node)) for node in nodes)


def _format_caption(
    locations: dict[str, Location], graph: Graph, visible_ties: list[Pair], options: MapOptions
) -> str:
    source_counts = Counter(location.source for location in locations.values() if location.country)
    if not source_counts:
        return (
            f"None of the {len(locations):,} sites of the core could be placed. "
            "Give their countries in the table of actors."
        )
    sources_text = ", ".join(
        f"{source_counts[source]:,} by {source}"
        for source in LocationSource
        if source_counts[source]
    )
    return (
        f"{source_counts.total():,} of the {len(locations):,} sites of the core are placed: "
        f"{sources_text}. Their countries, and {format_ties_caption(graph, visible_ties, options)}"
    )


def _project_points(degrees: Points) -> Points:
    """Equal Earth (Šavrič, Patterson and Jenny 2018), with y downwards."""
    a1, a2, a3, a4 = 1.340264, -0.081106, 0.000893, 0.003796
    longitude, latitude = np.radians(degrees).T
    t = np.arcsin(3**0.5 / 2 * np.sin(latitude))
    x = (
        2
        * 3**0.5
        * longitude
        * np.cos(t)
        / (3 * (9 * a4 * t**8 + 7 * a3 * t**6 + 3 * a2 * t**2 + a1))
    )
    return np.column_stack([x, -(a4 * t**9 + a3 * t**7 + a2 * t**3 + a1 * t)])


def _build_canvas_transform(centres: Points) -> Callable[[Points], Points]:
    """Return a transform to canvas coordinates that fits `centres` with a margin."""
    world = _project_points(_WORLD_BOUNDS)
    low, high = world.min(axis=0), world.max(axis=0)
    if len(centres):
        data_low, data_high = centres.min(axis=0), centres.max(axis=0)
        margin = np.maximum((data_high - data_low) * 0.2, (_MIN_SPAN - data_high + data_low) / 2)
        low = np.maximum(data_low - margin, np.minimum(low, data_low - 0.1))
        high = np.minimum(data_high + margin, np.maximum(high, data_high + 0.1))
    canvas = np.array([WIDTH, HEIGHT])
    scale = (canvas / (high - low)).min()
    return lambda points: (points - (low + high) / 2) * scale + canvas / 2


def _build_land_polygons(
    to_canvas: Callable[[Points], Points], country_codes: set[str]
) -> list[LandPolygon]:
    land = []
    for code, country in load_countries().items():
        for ring in country.rings:
            points = to_canvas(_project_points(np.reshape(ring, (-1, 2)) * RING_UNIT))
            if (points.max(axis=0) > -WIDTH / 2).all() and (points.min(axis=0) < WIDTH * 1.5).all():
                land.append(LandPolygon(points, code in country_codes))
    return land

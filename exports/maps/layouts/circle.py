"""The circle map: the top actors on a ring, grouped by cluster."""

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np

from exports.maps.layouts.assembly import build_scene
from exports.maps.layouts.labels import compute_label_layout, truncate_label
from exports.maps.layouts.ring import RingLayout, build_radial_ring
from exports.maps.map_graph import MapGraph
from exports.maps.options import MapOptions
from exports.maps.scene import HEIGHT, SCENE_NAMES, WIDTH, Dot, Scene
from exports.maps.sizes import SizeScale

DEFAULT_NODE_COUNT = 25

_MAX_HORIZONTAL_LABELS = 40
_RADIUS = 285
_CENTRE = WIDTH / 2, HEIGHT / 2


def build_circle_map(map_graph: MapGraph, options: MapOptions) -> Scene:
    """Return the circle map of the nodes of `map_graph` that `options` selects."""
    graph = map_graph.select_subgraph(options, DEFAULT_NODE_COUNT)
    values = map_graph.get_counts(graph, options.size)
    names = [node.name for node in graph.nodes]
    clusters = [map_graph.clusters[node.key] for node in graph.nodes]
    sorted_indices = sorted(range(len(values)), key=lambda index: clusters.index(clusters[index]))
    ring = _build_horizontal_ring(values, names, sorted_indices, options.font_scale)
    ring = ring or build_radial_ring(values, names, sorted_indices, options.font_scale)
    scene = build_scene(
        SCENE_NAMES["circle"],
        map_graph,
        graph,
        ring.dots,
        ring.sizes,
        options,
        colour=options.colour,
        max_labels=len(values),
        centre=ring.centre,
        labels=ring.labels,
    )
    return replace(scene, height=2 * ring.centre[1])


def _build_horizontal_ring(
    values: list[int], names: list[str], sorted_indices: list[int], font_scale: float
) -> RingLayout | None:
    """Return a ring with horizontal labels, which are easier to read, or None unless all fit."""
    node_count = len(values)
    if node_count > _MAX_HORIZONTAL_LABELS:
        return None
    ring_angles = _compute_angles(node_count)
    max_radius = min([26, *(0.48 * _RADIUS * (b - a) for a, b in pairwise(ring_angles))])
    sizes = SizeScale(values, max_radius, font_scale=font_scale)
    angles = dict(zip(sorted_indices, ring_angles, strict=True))
    dots = [
        Dot(
            round(_CENTRE[0] + _RADIUS * math.sin(angles[index]), 1),
            round(_CENTRE[1] - _RADIUS * math.cos(angles[index]), 1),
            radius,
        )
        for index, radius in enumerate(sizes.radii)
    ]
    labels = compute_label_layout(
        dots, list(map(truncate_label, names)), sizes.compute_font_sizes(), node_count, _CENTRE
    )
    return RingLayout(_CENTRE, dots, sizes, labels) if len(labels[1]) == node_count else None


def _compute_angles(node_count: int) -> list[float]:
    """Return angles clockwise from the top, sparser at top and bottom where labels need width."""
    sample_angles = np.linspace(0, 2 * np.pi, 721)
    cumulative_capacity = np.cumsum(
        np.abs(np.sin(sample_angles)) + min(200 / (node_count + 1) ** 1.7, 1.5)
    )
    targets = (
        np.arange(node_count)
        / max(node_count, 1)
        * (cumulative_capacity[-1] - cumulative_capacity[0])
        + cumulative_capacity[0]
    )
    return [float(angle) for angle in np.interp(targets, cumulative_capacity, sample_angles)]

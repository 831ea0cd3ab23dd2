"""Ring layout for many nodes: labels are radial, and each node gets only the arc it needs."""

import math
from bisect import bisect, insort
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from exports.maps.layouts.labels import (
    LABEL_GAP,
    ZOOM_LEVELS,
    estimate_text_width,
    truncate_to_width,
)
from exports.maps.scene import HEIGHT, WIDTH, Dot, Label, Point
from exports.maps.sizes import MIN_FONT_SIZE, SizeScale

_MAX_LABEL_WIDTH = 210
_MAX_RADIUS_CANDIDATES = 26, 22, 19, 16, 14, 12, 10  # tried in turn before labels are dropped
_NODE_ARC_SHARE = 0.6  # of the circumference, if not all labels fit


class RingLayout(NamedTuple):
    centre: Point
    dots: list[Dot]
    sizes: SizeScale
    labels: dict[float, list[Label]]


def build_radial_ring(
    values: Sequence[int], names: Sequence[str], sorted_indices: Sequence[int], font_scale: float
) -> RingLayout:
    """Return a ring of nodes sized by `values`, clockwise from the top in `sorted_indices`."""
    font_size = max(MIN_FONT_SIZE * font_scale, min(1300 / len(values), 14))
    line_height = font_size * 1.04  # radial labels diverge, so they need little line spacing
    texts = [truncate_to_width(name, font_size, _MAX_LABEL_WIDTH) for name in names]
    max_label_width = max(estimate_text_width(text, font_size) for text in texts) + 3 * LABEL_GAP
    sizes, arcs = _allocate_arcs(values, line_height, WIDTH / 2 - max_label_width)
    margin = max_label_width + max(sizes.radii)
    # The canvas grows taller only as far as the ring needs.
    radius = min(max(sum(arcs) / math.tau, HEIGHT / 2 - margin), WIDTH / 2 - margin)
    centre = WIDTH / 2, radius + margin
    ends = list(accumulate(arcs[index] for index in sorted_indices))
    angles = {
        index: (end - (arcs[index] + ends[0]) / 2) / ends[-1] * math.tau
        for index, end in zip(sorted_indices, ends, strict=True)
    }

    def get_point(index: int, distance: float) -> Point:
        angle = angles[index]
        return centre[0] + distance * math.sin(angle), centre[1] - distance * math.cos(angle)

    def build_label(index: int, zoom: float) -> Label:
        start = get_point(index, radius + sizes.radii[index] + 3 * LABEL_GAP / zoom)
        degrees = round(math.degrees(angles[index]), 1)
        if degrees < 180:
            return Label(index, texts[index], font_size, *start, 1, 0, degrees - 90)
        return Label(
            index, texts[index], font_size, *start, -1, 0, degrees - 270
        )  # never upside down

    labels = {}
    for zoom in ZOOM_LEVELS:
        labelled_indices = _select_labelled_nodes(
            angles, values, 0.97 * line_height / radius / zoom
        )
        labels[zoom] = [build_label(index, zoom) for index in labelled_indices]
        if len(labelled_indices) == len(values):
            break
    dots = [Dot(*get_point(index, radius), size) for index, size in enumerate(sizes.radii)]
    return RingLayout(centre, dots, sizes, labels)


def _allocate_arcs(
    values: Sequence[int], line_height: float, outer_radius: float
) -> tuple[SizeScale, list[float]]:
    """Return the nodes' sizes and arc lengths, such that they stay within `outer_radius`."""
    for max_radius in _MAX_RADIUS_CANDIDATES:
        circumference = math.tau * (outer_radius - max_radius)
        min_radius = min(2.5, circumference / len(values) / 6)
        sizes = SizeScale(values, max_radius, min_radius=min_radius)
        if sum(max(2.1 * radius, line_height) for radius in sizes.radii) <= circumference:
            break
    scale = float(max_radius)
    while (
        2.1 * sum(sizes.radii) > circumference * _NODE_ARC_SHARE
        and len(values) * line_height > circumference
    ):
        scale *= 0.9
        sizes = SizeScale(values, scale, min_radius=min_radius)
    arcs = [2.1 * radius for radius in sizes.radii]
    remaining_length = circumference - sum(arcs)
    for index in _sort_indices_descending(values):
        remaining_length -= max(line_height - arcs[index], 0)
        if remaining_length < 0:
            break
        arcs[index] = max(line_height, arcs[index])
    return sizes, arcs


def _select_labelled_nodes(
    angles: dict[int, float], values: Sequence[int], min_gap: float
) -> list[int]:
    """Return the indices of nodes whose `angles` are at least `min_gap` apart, largest first."""
    used_angles: list[float] = []
    labelled_indices = []
    for index in _sort_indices_descending(values):
        position = bisect(used_angles, angles[index])
        neighbours = (
            (used_angles[position - 1], used_angles[position % len(used_angles)])
            if used_angles
            else ()
        )
        if all(
            abs(math.remainder(angles[index] - other, math.tau)) >= min_gap for other in neighbours
        ):
            insort(used_angles, angles[index])
            labelled_indices.append(index)
    return labelled_indices


def _sort_indices_descending(values: Sequence[int]) -> list[int]:
    return sorted(range(len(values)), key=lambda index: -values[index])

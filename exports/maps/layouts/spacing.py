"""Fit a layout to the canvas, reserving space for each node and for the largest ones' labels."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from analysis.graphs.force_layout import Points
from exports.maps.layouts.labels import LABEL_GAP, LINE_HEIGHT
from exports.maps.layouts.scatter import DistanceField
from exports.maps.scene import HEIGHT, WIDTH, Dot

_MARGIN = 8
_MAX_STRETCH = 1.6
_UNLABELLED_SHARE_THRESHOLD = 0.4
_LABEL_CLEARANCE = 5  # around a labelled node, so that the label's owner is unambiguous
_PASS_COUNT, _STEPS_PER_PASS = 12, 15


def fit_layout(
    points: Points, radii: Sequence[float], label_sizes: Sequence[tuple[float, float]]
) -> list[Dot]:
    """Return `points` fitted to the canvas. `label_sizes` has (width, font size), or zeros."""
    if not len(points):
        return []
    radius = np.array(radii)
    width, size = np.array(label_sizes).T
    label_height = np.where(size, size * LINE_HEIGHT + LABEL_GAP, 0)
    padding = np.where(size, 3, 0.6)
    # Half the width and height of the bounding box of a node and the label below it.
    half_sizes = (
        np.column_stack([np.maximum(radius, width / 2), radius + label_height / 2])
        + padding[:, None]
    )
    canvas = np.array([WIDTH, HEIGHT])
    extent = np.maximum(canvas - 2 * (_MARGIN + half_sizes.max(axis=0)), canvas / 3)
    centres = _scale_to_fit(points, extent) + canvas / 2
    if (size == 0).mean() > _UNLABELLED_SHARE_THRESHOLD and size.any():
        return _distribute_nodes(centres, half_sizes, radius, width, size)
    x, y = _resolve_box_overlaps(centres, half_sizes).T
    return list(
        map(Dot, x.round(1).tolist(), (y - label_height / 2).round(1).tolist(), radii, strict=True)
    )


def _distribute_nodes(
    centres: Points, half_sizes: Points, radius: Points, width: Points, size: Points
) -> list[Dot]:
    """Separate the labelled nodes, shift the others with them, and give those free positions."""
    labelled, unlabelled = np.flatnonzero(size), np.flatnonzero(size == 0)
    new_centres = _resolve_box_overlaps(
        centres[labelled], half_sizes[labelled] + (0, _LABEL_CLEARANCE)
    )
    weights = 1 / (((centres[unlabelled, None] - centres[labelled]) ** 2).sum(axis=2) + 900) ** 1.5
    offsets = weights @ (new_centres - centres[labelled]) / (weights.sum(axis=1)[:, None] + 200**-3)
    field, dots = DistanceField(), {}
    for index, (x, y) in zip(labelled.tolist(), new_centres.round(1).tolist(), strict=True):
        line_height = size[index] * LINE_HEIGHT
        dots[index] = dot = Dot(
            x, round(float(y - (line_height + LABEL_GAP) / 2), 1), float(radius[index])
        )
        field.add_obstacle(dot.x, dot.y, dot.radius + _LABEL_CLEARANCE)
        field.add_obstacle(
            x, dot.y + dot.radius + LABEL_GAP + line_height / 2, line_height / 2, width[index] / 2
        )
    unlabelled_dots = field.assign_positions(
        centres[unlabelled] + offsets, radius[unlabelled].tolist()
    )
    dots |= zip(unlabelled.tolist(), unlabelled_dots, strict=True)
    return [dots[index] for index in range(len(centres))]


def resolve_overlaps(points: Points, radii: Sequence[float]) -> list[Dot]:
    """Return `points`, displaced just enough to separate nodes with these `radii`."""
    x, y = _resolve_box_overlaps(points, np.column_stack([radii, radii]) * 0.9 + 1).round(1).T
    return list(map(Dot, x.tolist(), y.tolist(), radii, strict=True))


def _resolve_box_overlaps(centres: Points, half_sizes: Points) -> Points:
    for _ in range(_PASS_COUNT):
        first, second = _find_near_pairs(centres, half_sizes)
        for _ in range(_STEPS_PER_PASS):
            _separate_pairs(centres, half_sizes, first, second)
            np.clip(
                centres, half_sizes + _MARGIN, (WIDTH, HEIGHT) - half_sizes - _MARGIN, out=centres
            )
    return centres


def _scale_to_fit(points: Points, extent: Points) -> Points:
    # The layout is circular and the canvas rectangular, so stretch it towards the corners.
    extents = np.abs(points)
    stretch = np.hypot(*extents.T) / ((extents**3.5).sum(axis=1) ** (1 / 3.5) + 1e-9)
    points = points * stretch[:, None]
    low, high = points.min(axis=0), points.max(axis=0)
    # Scale small graphs down, so that their nodes are not all at the canvas edges.
    scale = extent * min(0.45 + len(points) / 22, 1) / np.maximum(high - low, 1e-6)
    scaled_points: Points = (points - (low + high) / 2) * np.minimum(
        scale, scale.min() * _MAX_STRETCH
    )
    return scaled_points


def _find_near_pairs(centres: Points, half_sizes: Points) -> tuple[NDArray[np.intp], ...]:
    is_near = np.ones((len(centres),) * 2, bool)
    for values, extents in zip(centres.T, half_sizes.T * 1.3 + 4, strict=True):
        is_near &= np.abs(values[:, None] - values) < extents[:, None] + extents
    return np.nonzero(np.triu(is_near, 1))


def _separate_pairs(
    centres: Points, half_sizes: Points, first: NDArray[np.intp], second: NDArray[np.intp]
) -> None:
    delta = centres[first] - centres[second]
    overlap = half_sizes[first] + half_sizes[second] - np.abs(delta)
    depth = np.maximum(overlap.min(axis=1), 0)[:, None]
    # Move along the axis of least overlap, plus a radial component that prevents stacking.
    direction = (overlap == overlap.min(axis=1)[:, None]) * np.where(delta < 0, -1, 1)
    direction = direction + 0.5 * delta / (np.hypot(*delta.T)[:, None] + 1e-6)
    area = half_sizes.prod(axis=1)
    share = (area[second] / (area[first] + area[second]))[:, None]  # the smaller moves further
    np.add.at(centres, first, 0.7 * direction * depth * share)
    np.add.at(centres, second, -0.7 * direction * depth * (1 - share))

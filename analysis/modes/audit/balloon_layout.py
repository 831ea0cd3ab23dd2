"""Balloon tree layout: the children of each node lie on circles around it.

Leaves are on the inner rings. Subtrees are further out, opposite the edge to the parent, so the
distance from the centre grows with depth.
"""

import cmath
import math
from bisect import bisect
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate

_LEAF_SPACING = 2.4  # between the centres of two leaves; a node's radius is 1
_MAX_RING_EXPANSION = 3  # the factor by which a ring may grow before a second ring is added
_MAX_STEPS_TO_CENTRE = 3
_OPEN_ANGLE = 1.5 * math.pi  # available to a node's subtrees; the rest faces its parent


def compute_balloon_layout(parents: Sequence[int | None]) -> list[complex]:
    """Return each node's position. In `parents`, the root is first and parents precede children."""
    children = defaultdict(list)
    for node, parent in enumerate(parents[1:], 1):
        children[parent or 0].append(node)
    # A root that only redirects to the home page is laid out as a child of that page.
    centre = 0
    while len(children.get(centre, ())) == 1 and centre < _MAX_STEPS_TO_CENTRE:
        centre = children.pop(centre)[0]
    children[centre] += range(centre)
    # In each node's local coordinates, in which its parent lies on the negative x axis.
    offsets = [0j] * len(parents)
    directions = [1 + 0j] * len(parents)
    balloons = [(0j, _LEAF_SPACING / 2)] * len(parents)  # each subtree's centre and radius
    for node in sorted(children, reverse=True):
        leaves = [child for child in children[node] if child not in children]
        internal_nodes = [child for child in children[node] if child in children]
        extent = _assign_leaf_offsets(leaves, offsets)
        circles = [(0j, extent)]
        radii = [balloons[child][1] for child in internal_nodes]
        centres = _compute_subtree_centres(radii, extent, is_root=node == centre)
        for child, circle_centre in zip(internal_nodes, centres, strict=True):
            local_centre, radius = balloons[child]
            directions[child] = circle_centre / abs(circle_centre)
            offsets[child] = circle_centre - local_centre * directions[child]
            circles.append((circle_centre, radius))
        balloons[node] = _find_enclosing_circle(circles)
    positions = [0j] * len(parents)
    for node in sorted(children):
        for child in children[node]:
            positions[child] = positions[node] + offsets[child] * directions[node]
            directions[child] *= directions[node]
    return positions


def _assign_leaf_offsets(leaves: list[int], offsets: list[complex]) -> float:
    """Set the `offsets` of `leaves` to rings around the origin, and return the outer radius."""
    radius = 0.0
    first_radius = _LEAF_SPACING * (1.2 + len(leaves) ** 0.5 / 6)  # the gap shows their parent
    while leaves:
        radius = radius + _LEAF_SPACING if radius else first_radius
        capacity = int(math.pi / math.asin(_LEAF_SPACING / 2 / radius))
        ring, leaves = leaves[:capacity], leaves[capacity:]
        is_full = len(ring) > capacity / 2 and leaves
        step = 2 * math.pi / (capacity if is_full else max(len(ring), capacity * 0.7))
        for index, leaf in enumerate(ring):
            offsets[leaf] = cmath.rect(radius, (index - (len(ring) - 1) / 2) * step)
    return radius + _LEAF_SPACING / 2


def _compute_subtree_centres(
    radii: list[float], inner_radius: float, *, is_root: bool
) -> list[complex]:
    """Return the centres of circles with `radii` outside `inner_radius`, the smallest innermost."""
    span = 2 * math.pi if is_root else _OPEN_ANGLE
    centres = [0j] * len(radii)
    pending = sorted(range(len(radii)), key=lambda index: radii[index])
    distance = inner_radius + _LEAF_SPACING / 2
    while pending:
        pending_radii = [radii[index] for index in pending]
        widths = _compute_angular_widths(pending_radii, distance)
        circle_count = len(pending)
        if sum(_compute_angular_widths(pending_radii, distance * _MAX_RING_EXPANSION)) > span:
            circle_count = max(bisect(list(accumulate(widths)), span), 1)
        ring, pending = pending[:circle_count], pending[circle_count:]
        ring = ring[::2] + ring[1::2][::-1]  # the largest is opposite the parent
        ring_radii = [radii[index] for index in ring]
        while sum(widths := _compute_angular_widths(ring_radii, distance)) > span:
            distance *= 1.05
        scale = span / sum(widths) if is_root else 1
        angle = -sum(widths) * scale / 2
        for index, width in zip(ring, widths, strict=True):
            centres[index] = cmath.rect(distance + radii[index], angle + width * scale / 2)
            angle += width * scale
        distance += 2 * max(ring_radii)
    return centres


def _compute_angular_widths(radii: list[float], distance: float) -> list[float]:
    """Return the angle subtended by each circle of `radii`, if its edge is at `distance`."""
    return [2 * math.asin(radius / (distance + radius)) for radius in radii]


def _find_enclosing_circle(circles: list[tuple[complex, float]]) -> tuple[complex, float]:
    """Return an approximately minimal circle that encloses `circles`, as centre and radius."""
    centre, max_radius = max(circles, key=lambda circle: circle[1])
    best_circle = centre, math.inf
    for step in range(2, 30):
        farthest, radius = max(circles, key=lambda circle: abs(circle[0] - centre) + circle[1])
        extent = abs(farthest - centre) + radius
        best_circle = min(best_circle, (centre, extent), key=lambda circle: circle[1])
        if farthest == centre:
            break
        centre += (farthest - centre) / abs(farthest - centre) * (extent - max_radius) / step
    return best_circle

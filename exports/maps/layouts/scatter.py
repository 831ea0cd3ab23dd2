"""Position many unlabelled nodes among a few labelled ones.

Overlap removal would pack them into rows and blocks, which look like subgroups. Instead, each is
assigned the nearest free position, with a gap around it.
"""

from collections.abc import Sequence

import numpy as np

from analysis.graphs.force_layout import Points, generate_spiral_points
from exports.maps.scene import HEIGHT, WIDTH, Dot

_SEARCH_RADIUS = 300
_CANDIDATE_COUNT = 12_000
_GAP_FACTOR = 150  # the mean gap is this divided by the square root of the node count
_MAX_DISTANCE = 40  # an obstacle updates distances only within this range


class DistanceField:
    """For each point of the canvas, the distance to the nearest obstacle or canvas edge."""

    def __init__(self) -> None:
        x, y = np.ogrid[: WIDTH + 1, : HEIGHT + 1]
        self._distances = np.minimum(np.minimum(x, WIDTH - x), np.minimum(y, HEIGHT - y)).astype(
            float
        )

    def add_obstacle(self, x: float, y: float, radius: float, half_length: float = 0) -> None:
        """Add a disc at (`x`, `y`), or a horizontal capsule if `half_length` is positive."""
        x_extent, y_extent = half_length + radius + _MAX_DISTANCE, radius + _MAX_DISTANCE
        left, top = max(int(x - x_extent), 0), max(int(y - y_extent), 0)
        window = self._distances[left : int(x + x_extent), top : int(y + y_extent)]
        xs, ys = np.arange(window.shape[0]) + left, np.arange(window.shape[1]) + top
        x_distances = np.maximum(np.abs(xs - x) - half_length, 0)
        np.minimum(window, np.hypot(x_distances[:, None], ys - y) - radius, out=window)

    def assign_positions(self, points: Points, radii: Sequence[float]) -> list[Dot]:
        """Return the nearest free position to each of `points`, assigning larger `radii` first."""
        spiral = generate_spiral_points(_CANDIDATE_COUNT) * _SEARCH_RADIUS
        mean_gap = min(_GAP_FACTOR / (len(radii) + 1) ** 0.5, 9)
        dots = {}
        for index in sorted(range(len(radii)), key=lambda index: -radii[index]):
            candidates = np.clip(points[index] + spiral, 0, (WIDTH, HEIGHT)).round().astype(int)
            clearances = self._distances[candidates[:, 0], candidates[:, 1]] - radii[index]
            gap = mean_gap * (0.35 + 1.3 * (index * 0.618 % 1))  # equal gaps would align nodes
            x, y = candidates[np.argmax(clearances >= min(gap, clearances.max()))].tolist()
            self.add_obstacle(x, y, radii[index])
            dots[index] = Dot(x, y, radii[index])
        return [dots[index] for index in range(len(radii))]

"""The mapping from counts to node radii and font sizes."""

from collections.abc import Sequence
from copy import copy
from typing import Self

from exports.maps.scene import HEIGHT, WIDTH

SIZE_DESCRIPTIONS = {
    "inlinks_by_site": "core sites that link to it",
    "inlinks_by_page": "links from the core",
    "inlinks_crawled": "links from all pages fetched",
    "centrality": "ties within its own cluster",
}
MIN_FONT_SIZE = 10.5
_SHARE_OF_CANVAS = 0.055


class SizeScale:
    """Node area is proportional to the count, with a minimum radius that remains clickable."""

    def __init__(
        self,
        values: Sequence[int],
        max_radius: float = 26,
        *,
        min_radius: float = 4,
        font_scale: float = 1,
    ) -> None:
        self.min_font_size = MIN_FONT_SIZE * font_scale
        self._max_value = max([*values, 1])
        total_area = WIDTH * HEIGHT * _SHARE_OF_CANVAS / 3.14
        self._area_per_unit = min(
            max_radius**2 / max(self._max_value, 4), total_area / (sum(values) + 1)
        )
        self._min_radius = min(
            4 if len(values) <= 200 else 2.5 if len(values) <= 600 else 1.8, min_radius, max_radius
        )
        self.radii = list(map(self.compute_radius, values))

    def apply_to_values(self, values: Sequence[int]) -> Self:
        """Return a copy of this scale whose `radii` are those of `values`."""
        scale = copy(self)
        scale.radii = list(map(self.compute_radius, values))
        return scale

    def build_legend(self) -> list[tuple[int, float]]:
        """Return a few round values with their radii, for the legend."""
        rounded_values = (
            int(float(f"{self._max_value * share:.1g}")) for share in (0.08, 0.33, 0.9)
        )
        values = sorted({min(max(value, 1), self._max_value) for value in rounded_values})
        return [(value, self.compute_radius(value)) for value in values]

    def compute_font_sizes(self) -> list[float]:
        """Return the label font size for each of `radii`."""
        min_size = 14 if len(self.radii) <= 30 else 12 if len(self.radii) <= 60 else MIN_FONT_SIZE
        min_size = max(min_size, self.min_font_size)
        max_radius = max([*self.radii, 1])
        return [round(min_size + 3 * (radius / max_radius) ** 3, 1) for radius in self.radii]

    def compute_radius(self, value: int) -> float:
        """Return the radius of a node whose count is `value`."""
        return round(max(float((value * self._area_per_unit) ** 0.5), self._min_radius), 2)

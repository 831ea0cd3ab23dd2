"""Label layout: position labels so that they overlap neither nodes nor each other."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal

from exports.maps.scene import HEIGHT, WIDTH, Dot, Label, Point

type Box = tuple[float, float, float, float]  # left, top, right, bottom
type Side = tuple[Literal[-1, 0, 1], Literal[-1, 0, 1]]

LINE_HEIGHT = 1.15
LABEL_GAP = 2
ZOOM_LEVELS: tuple[float, ...] = 1, 1.5, 2.2, 3.3, 5, 8, 13

_SIDES: tuple[Side, ...] = (0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (-1, 1), (1, -1), (-1, -1)
_MAX_CHARACTERS = 34
_CELL_SIZE = 40
# In ems, slightly above the widths of Arial and metric-compatible fonts.
_CHARACTER_WIDTHS = (
    dict.fromkeys("ijl", 0.24) | dict.fromkeys(" .,:/ft", 0.29) | {"r": 0.35, "-": 0.35}
)
_CHARACTER_WIDTHS |= dict.fromkeys("cksvxyz", 0.51) | {"w": 0.73, "m": 0.85, "@": 1.03, "…": 1.0}


def truncate_label(name: str) -> str:
    """Return `name`, truncated with an ellipsis to `_MAX_CHARACTERS`."""
    return name if len(name) <= _MAX_CHARACTERS else name[: _MAX_CHARACTERS - 1] + "…"


def truncate_to_width(name: str, size: float, width: float) -> str:
    """Return `name`, truncated with an ellipsis to fit `width` at font size `size`."""
    text = truncate_label(name)
    while len(text) > 2 and estimate_text_width(text, size) > width:
        text = text[:-2] + "…"
    return text


def estimate_text_width(text: str, size: float) -> float:
    """Return the approximate width of `text` at font size `size`."""
    return size * sum(
        _CHARACTER_WIDTHS.get(character) or _estimate_character_width(character)
        for character in text
    )


def _estimate_character_width(character: str) -> float:
    if character in "MW%" or unicodedata.east_asian_width(character) in "WF":
        return 1.0
    return 0.78 if character.isupper() else 0.57 if character.isascii() else 0.68


def compute_label_layout(
    dots: Sequence[Dot],
    texts: Sequence[str],
    sizes: Sequence[float],
    max_labels: int,
    centre: Point | None = None,
) -> dict[float, list[Label]]:
    """Return the labels of `dots` that fit at each zoom level, largest nodes first.

    The limit is `max_labels` times the square of the zoom. If `centre` is given, each label is on
    the side of its node that faces away from it.
    """
    sorted_indices = sorted(range(len(dots)), key=lambda index: -dots[index].radius)
    widths = list(map(estimate_text_width, texts, sizes, strict=True))
    by_zoom: dict[float, list[Label]] = {}
    for zoom in ZOOM_LEVELS:
        grid = _OccupancyGrid()
        for x, y, radius in dots:
            half_side = radius * 0.85  # a label may touch the corner of a node's square
            grid.add_box((x - half_side, y - half_side, x + half_side, y + half_side))
        labels = by_zoom[zoom] = []
        for index in sorted_indices[: int(max_labels * zoom**2)]:
            width, height = widths[index] / zoom, sizes[index] * LINE_HEIGHT / zoom
            dot = dots[index]
            for side in _list_outward_sides(dot, centre) if centre else _SIDES:
                offset = (dot.radius + LABEL_GAP / zoom) * (0.87 if all(side) else 1)
                x, y = dot.x + side[0] * offset, dot.y + side[1] * offset
                if grid.is_free(box := _compute_box(x, y, width, height, side)):
                    margin = 2 / zoom  # separates adjacent labels
                    grid.add_box((box[0] - margin, box[1], box[2] + margin, box[3]))
                    labels.append(Label(index, texts[index], sizes[index], x, y, *side))
                    break
        if len(labels) == len(dots):
            break
    return by_zoom


def _list_outward_sides(dot: Dot, centre: Point) -> list[Side]:
    x, y = dot.x - centre[0], dot.y - centre[1]
    if abs(x) < 1:
        return [(0, 1 if y > 0 else -1)]
    x_direction: Literal[-1, 1] = 1 if x > 0 else -1
    sides: list[Side] = [(x_direction, 0), (x_direction, 1 if y > 0 else -1)]
    return sides if abs(y) < 2.2 * abs(x) else sides[::-1]


def _compute_box(x: float, y: float, width: float, height: float, side: Side) -> Box:
    left, top = x + (side[0] - 1) * width / 2, y + (side[1] - 1) * height / 2
    return left, top, left + width, top + height


class _OccupancyGrid:
    def __init__(self) -> None:
        self._cells: dict[tuple[int, int], list[Box]] = defaultdict(list)

    def add_box(self, box: Box) -> None:
        for cell in _iter_cells(box):
            self._cells[cell].append(box)

    def is_free(self, box: Box) -> bool:
        left, top, right, bottom = box
        if left < 0 or top < 0 or right > WIDTH or bottom > HEIGHT:
            return False
        return not any(
            left < other[2] and other[0] < right and top < other[3] and other[1] < bottom
            for cell in _iter_cells(box)
            for other in self._cells[cell]
        )


def _iter_cells(box: Box) -> Iterator[tuple[int, int]]:
    left, top, right, bottom = (int(edge // _CELL_SIZE) for edge in box)
    return ((x, y) for x in range(left, right + 1) for y in range(top, bottom + 1))

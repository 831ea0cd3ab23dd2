"""Selection and geometry of the ties that a map draws."""

import math
from collections.abc import Sequence
from zlib import crc32

from analysis.graphs.graph import Graph, Pair
from exports.maps.options import DrawingOptions
from exports.maps.scene import Arrow, Dot, Point

_CURVATURE = 0.13  # bends to the left, so that opposite ties between two nodes do not overlap
_WIDTHS = 0.7, 1.1, 1.7, 2.5


def select_ties(graph: Graph, full_graph: Graph, options: DrawingOptions) -> list[Pair]:
    """Return the strongest ties of `graph`, up to `options.max_ties`.

    Each node's strongest tie comes first, so that no node appears isolated. Specificity is
    computed on `full_graph`.
    """
    weights, max_ties = graph.ties, options.max_ties

    def get_frequency_key(tie: Pair) -> tuple[int, int, int]:
        # The checksum orders equal weights without alphabetical bias.
        return -weights[tie], -weights.get((tie[1], tie[0]), 0), crc32(" ".join(tie).encode())

    if options.ties == "specificity":
        scores = full_graph.compute_specificity(weights)
        ranked_ties = sorted(
            (tie for tie in weights if scores[tie] > 0), key=lambda tie: -scores[tie]
        )
    else:
        ranked_ties = sorted(weights, key=get_frequency_key)
    strongest_by_node: dict[str, Pair] = {}
    for tie in ranked_ties:
        strongest_by_node.setdefault(tie[0], tie)
        strongest_by_node.setdefault(tie[1], tie)
    ranked_ties = list(dict.fromkeys([*strongest_by_node.values(), *ranked_ties]))
    return ranked_ties[: 400 + 4 * len(graph.nodes) if max_ties is None else max_ties]


def format_ties_caption(graph: Graph, visible_ties: list[Pair], options: DrawingOptions) -> str:
    """Return the caption's text on how many ties of `graph` are in `visible_ties`."""
    selection_text = f"all ties between them ({len(visible_ties):,})"
    if len(visible_ties) < len(graph.ties):
        selection_text = (
            f"{len(visible_ties):,} of the {len(graph.ties):,} ties between them, by {options.ties}"
        )
    return f"{selection_text}. An arrow points where the links go, and is thicker for more links."


def build_arrows(
    graph: Graph, dots: Sequence[Dot], centre: Point | None = None
) -> dict[Pair, Arrow]:
    """Return an arrow between `dots` for each tie of `graph`, bent towards `centre` if given."""
    dots_by_key = {node.key: dot for node, dot in zip(graph.nodes, dots, strict=True)}
    max_log_weight = math.log(max([*graph.ties.values(), 8]))
    scale = min(max((120 / (len(dots) + 1)) ** 0.3, 0.45), 1.5)
    widths = {
        weight: round(
            _WIDTHS[round(math.log(weight) / max_log_weight * (len(_WIDTHS) - 1))] * scale, 2
        )
        for weight in set(graph.ties.values())
    }
    return {
        (source, target): _build_arrow(
            dots_by_key[source], dots_by_key[target], widths[weight], scale, centre
        )
        for (source, target), weight in graph.ties.items()
    }


def _build_arrow(
    source: Dot, target: Dot, width: float, scale: float, centre: Point | None
) -> Arrow:
    start, end = complex(source.x, source.y), complex(target.x, target.y)
    control = (start + end) / 2 - (end - start) * _CURVATURE * (0.4j if centre else 1j)
    if centre:
        control += (complex(*centre) - control) * 0.55
    length = 4 * scale + 1.8 * width
    direction = _normalize_vector(end - control)
    tip = end - direction * (target.radius + 0.8)
    base = tip - direction * length
    head_offset = direction * 0.36j * length
    start += _normalize_vector(control - start) * source.radius
    return Arrow(
        _to_points(start, control, base),
        _to_points(tip, base + head_offset, base - head_offset),
        width,
    )


def _normalize_vector(vector: complex) -> complex:
    return vector / abs(vector) if vector else 1


def _to_points(a: complex, b: complex, c: complex) -> tuple[Point, Point, Point]:
    return (a.real, a.imag), (b.real, b.imag), (c.real, c.imag)

"""How a node shows its fetch status, on screen and in print."""

from collections import defaultdict
from typing import NamedTuple

from analysis.graphs.graph import Graph
from analysis.results.network import FetchStatus
from exports.maps.scene import Point

type Polygon = tuple[Point, ...]


class StatusMark(NamedTuple):
    """A white hole in a node's disc, and a dark symbol in it. Lengths are in node radii."""

    label: str
    hole_radius: float
    symbol: tuple[Polygon, ...] = ()


_LARGE_HOLE = 0.68
_BAR = ((-0.45, -0.12), (0.45, -0.12), (0.45, 0.12), (-0.45, 0.12))
_DIAMOND = ((-0.42, 0), (0, 0.42), (0.42, 0), (0, -0.42))
_CROSS = (
    ((-0.42, -0.28), (-0.28, -0.42), (0.42, 0.28), (0.28, 0.42)),
    ((0.28, -0.42), (0.42, -0.28), (-0.28, 0.42), (-0.42, 0.28)),
)
_MARKS: dict[str, StatusMark] = {
    FetchStatus.PARTIAL: StatusMark("partial: some outlinks unknown", 0.3),
    FetchStatus.FAILED: StatusMark("failed: outlinks unknown", _LARGE_HOLE, _CROSS),
    FetchStatus.BLOCKED: StatusMark("blocked: outlinks unknown", _LARGE_HOLE, (_BAR,)),
    FetchStatus.NEEDS_RENDERING: StatusMark(
        "needs rendering: outlinks unknown", _LARGE_HOLE, (_DIAMOND,)
    ),
    FetchStatus.NOT_VISITED: StatusMark("not visited: outlinks unknown", _LARGE_HOLE),
}


def group_by_mark(graph: Graph) -> list[tuple[StatusMark, list[int]]]:
    """Return each mark that `graph` needs, with its nodes' indices. A complete node has none."""
    indices = defaultdict(list)
    for index, node in enumerate(graph.nodes):
        indices[node.fetch_status].append(index)
    return [(mark, indices[status]) for status, mark in _MARKS.items() if indices[status]]

"""A map's geometry, ready to render. Lengths are in canvas units, and y increases downwards."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from analysis.graphs.force_layout import Points
from analysis.graphs.graph import Graph, Pair

WIDTH, HEIGHT = 1000, 720
SCENE_NAMES = {"cluster": "Cluster map", "circle": "Circle map", "geo": "Geographic map"}  # by kind

type Point = tuple[float, float]


class Dot(NamedTuple):
    x: float
    y: float
    radius: float


class Arrow(NamedTuple):
    """A tie: a quadratic curve between two node outlines, and a triangle at its target."""

    curve: tuple[Point, Point, Point]
    head: tuple[Point, Point, Point]
    width: float


class Label(NamedTuple):
    node: int
    text: str
    size: float
    x: float
    y: float
    # Text direction from (x, y): -1 is left or up, and 0 is centred.
    x_direction: Literal[-1, 0, 1]
    y_direction: Literal[-1, 0, 1]
    angle: float = 0  # degrees clockwise, about that point


class Category(NamedTuple):
    name: str
    colour: str
    nodes: list[int]


class Member(NamedTuple):
    """A site that is aggregated into a country's node, or that has no country."""

    name: str
    url: str
    note: str


class NodeDetails(NamedTuple):
    """What a click on a node shows."""

    summary: str
    counts: dict[str, int]
    members: tuple[Member, ...] = ()


class LandPolygon(NamedTuple):
    ring: Points
    has_sites: bool


@dataclass
class Scene:
    name: str
    graph: Graph  # the nodes shown, and all the ties between them
    dots: list[Dot]
    arrows: dict[Pair, Arrow]
    visible_ties: list[Pair]  # the ties drawn while no node is selected
    labels: dict[float, list[Label]]  # by zoom level; more labels fit at a higher zoom
    colour_schemes: dict[str, list[Category]]  # the first is the selected scheme
    caption: str
    size_name: str
    size_legend: list[tuple[int, float]]  # a few values, each with its radius
    node_details: list[NodeDetails]
    tie_mapping: dict[Pair, Pair]  # from a pair of sites or pages to the tie that includes it
    is_page_level: bool = False
    land: list[LandPolygon] = field(default_factory=list)
    unlocated_sites: tuple[Member, ...] = ()
    height: float = HEIGHT  # larger for a radial ring with many nodes

    @property
    def tie_opacity(self) -> float:
        return min(max(2.2 / (len(self.visible_ties) + 1) ** 0.35, 0.13), 0.55)

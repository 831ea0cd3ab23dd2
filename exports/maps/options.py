"""The options of a map."""

from typing import Annotated, Literal, Self

from msgspec import Meta, Struct
from msgspec.structs import replace

MAX_NODES = 3000
# The geographic map has one node for each country, in one colour, sized by its site count.
GEO_IGNORED_OPTIONS = "nodes", "top", "min_inlinks", "size", "colour", "terms"
# How `issuespider map` starts its warning on stderr, which the web app reads.
MISSING_GLYPHS_PREFIX = "No installed font has some letters"

_MIN_UNSCALED_WIDTH = 173  # millimetres, at which the smallest labels are 5 pt


class DrawingOptions(Struct, frozen=True, kw_only=True):
    top: Annotated[
        Annotated[int, Meta(ge=1, le=MAX_NODES)] | None,
        Meta(description="How many nodes to draw; by default up to 120, or 25 on a circle map"),
    ] = None
    min_inlinks: Annotated[
        int, Meta(ge=0, description="Draw the nodes with at least so many of the count in `size`")
    ] = 0
    ties: Annotated[
        Literal["frequency", "specificity"],
        Meta(description="Draw the ties with most links, or those most above what chance gives"),
    ] = "frequency"
    max_ties: Annotated[
        Annotated[int, Meta(ge=0, le=50_000)] | None,
        Meta(description="How many ties to draw; by default 400, and 4 more for each node"),
    ] = None
    size: Annotated[
        Literal["inlinks_by_site", "inlinks_by_page", "inlinks_crawled", "centrality"],
        Meta(description="What a node's area shows"),
    ] = "inlinks_by_site"
    title: Annotated[str, Meta(description="The heading; by default the crawl's title")] = ""
    author: Annotated[str, Meta(description="Who made the map")] = ""
    legend: Annotated[
        str, Meta(description="Text below the map; by default the crawl's legend")
    ] = ""
    width: Annotated[
        float, Meta(ge=40, le=1200, description="A picture's width in millimetres")
    ] = 180
    dpi: Annotated[int, Meta(ge=50, le=2400, description="For PNG, JPG and TIFF")] = 600

    @property
    def font_scale(self) -> float:
        """The factor by which fonts are enlarged, to stay legible in a narrow image."""
        return max(_MIN_UNSCALED_WIDTH / self.width, 1)

    def to_screen_options(self) -> Self:
        """Return a copy whose `font_scale` is 1."""
        return replace(self, width=_MIN_UNSCALED_WIDTH)


class MapOptions(DrawingOptions, frozen=True, kw_only=True):
    kind: Annotated[
        Literal["cluster", "circle", "geo"] | None,
        Meta(description="Which map; by default all three in HTML, and else the cluster map"),
    ] = None
    nodes: Annotated[
        Literal["sites", "pages"], Meta(description="Pages are those kept by a crawl with by=page")
    ] = "sites"
    colour: Annotated[
        Literal["domain", "position", "cluster", "tag"], Meta(description="What colour shows")
    ] = "domain"
    terms: Annotated[
        str,
        Meta(description="Colour instead by the use of these words or phrases, given with commas"),
    ] = ""


def list_ignored_options(options: MapOptions) -> list[str]:
    """Return the names of the `options` that are set, but that the chosen map does not use."""
    names = GEO_IGNORED_OPTIONS if options.kind == "geo" else ()
    return [name for name in names if getattr(options, name) != getattr(MapOptions(), name)]

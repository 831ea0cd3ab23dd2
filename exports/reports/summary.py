"""A result's overview, from its network and its cluster map."""

from analysis.results.summary import ActorSummary, Overview
from analysis.urls.hosts import format_site_name
from exports.maps.colours import SCHEME_HEADINGS
from exports.maps.scene import Scene
from exports.output.completeness_text import build_completeness_text
from exports.tables.crawl_result import Result

MAX_ACTORS = 1000

_THUMBNAIL_NODES, _THUMBNAIL_TIES = 80, 200


def build_overview(result: Result, scene: Scene) -> Overview:
    """Return the overview of `result`, with a thumbnail of its cluster map `scene`."""
    network = result.network
    top_actors = network.core[:MAX_ACTORS]
    colours = {
        node: category.colour
        for category in scene.colour_schemes[SCHEME_HEADINGS["cluster"]]
        for node in category.nodes
    }
    node_indices = {
        node.key: index for index, node in enumerate(scene.graph.nodes[:_THUMBNAIL_NODES])
    }
    return Overview(
        core=len(network.core),
        ties=len(network.core_ties),
        missing_pages=network.missing_page_count,
        actors=[
            ActorSummary(format_site_name(actor.site), actor.name, actor.url, actor.inlinks_by_site)
            for actor in top_actors
        ],
        dots=[
            (round(dot.x), round(dot.y), round(dot.radius), colours[node])
            for node, dot in enumerate(scene.dots[:_THUMBNAIL_NODES])
        ],
        lines=[
            (node_indices[a], node_indices[b])
            for a, b in scene.visible_ties
            if a in node_indices and b in node_indices
        ][:_THUMBNAIL_TIES],
        completeness=build_completeness_text(result),
        page_count=result.page_count,
    )

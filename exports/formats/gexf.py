"""GEXF 1.3, for Gephi. Written as a stream, since a core may have a million ties."""

from collections.abc import Iterator
from itertools import batched
from typing import Literal

from analysis.urls.hosts import format_site_name, get_domain_type
from exports.maps.layouts.cluster import build_cluster_map
from exports.maps.map_graph import MapGraph
from exports.maps.options import MapOptions
from exports.maps.overview import build_markers
from exports.maps.scene import Scene
from exports.output.xml_escaping import format_xml_value
from exports.tables.crawl_result import Result

_FIELDS = {
    **dict.fromkeys(["url", "title", "tag"], "string"),
    **dict.fromkeys(["inlinks_by_site", "inlinks_by_page", "inlinks_crawled"], "integer"),
    "is_seed": "boolean",
}
_ATTRIBUTES = _FIELDS | {
    "site": "string",
    "domain_type": "string",
    "cluster": "integer",
    "fetch_status": "string",
}
_VALUES_TEMPLATE = "".join(f'<attvalue for="{name}" value="{{}}"/>' for name in _ATTRIBUTES)


def serialize_result_gexf(
    result: Result, nodes: Literal["sites", "pages"] = "sites"
) -> Iterator[str]:
    """Yield the GEXF of `result`, with its core sites or core pages as `nodes`."""
    map_graph = MapGraph.build_from_network(result.network, nodes)
    return serialize_gexf(result, map_graph, build_cluster_map(map_graph, MapOptions()))


def format_description(title: str, legend: str) -> str:
    """Return the XML text of the description element: `title`, then `legend` on further lines."""
    return format_xml_value(f"{title}\n{legend}" if legend else title)


def serialize_gexf(result: Result, map_graph: MapGraph, scene: Scene) -> Iterator[str]:
    """Yield the GEXF of `map_graph`, with positions from `scene` and the title of `result`."""
    description = format_description(result.title, result.legend)
    graph = map_graph.full_graph
    markers = build_markers(graph, scene)
    yield (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        '<gexf xmlns="http://gexf.net/1.3" xmlns:viz="http://gexf.net/1.3/viz" version="1.3">\n'
        f"<meta><creator>issuespider</creator><description>{description}</description></meta>\n"
        '<graph defaultedgetype="directed" mode="static">\n<attributes class="node">\n'
    )
    for name, attribute_type in _ATTRIBUTES.items():
        yield f'<attribute id="{name}" title="{name}" type="{attribute_type}"/>\n'
    yield "</attributes>\n<nodes>\n"
    ids = {node.key: format_xml_value(format_site_name(node.key)) for node in graph.nodes}
    for node in graph.nodes:
        key, name = node.key, node.name
        x, y, radius, colour = markers[key]
        red, green, blue = bytes.fromhex(colour[1:])
        derived_values = (
            format_site_name(node.site),
            get_domain_type(node.site),
            map_graph.clusters[key],
            node.fetch_status,
        )
        values = *(getattr(node, field) for field in _FIELDS), *derived_values
        attribute_xml = _VALUES_TEMPLATE.format(*map(format_xml_value, values))
        yield (
            f'<node id="{ids[key]}" label="{format_xml_value(name)}">'
            f"<attvalues>{attribute_xml}</attvalues>"
            f'<viz:color r="{red}" g="{green}" b="{blue}"/><viz:size value="{radius}"/>'
            f'<viz:position x="{x:.1f}" y="{-y:.1f}" z="0.0"/></node>\n'  # Gephi's y grows upwards
        )
    yield "</nodes>\n<edges>\n"
    for ties in batched(enumerate(graph.ties.items()), 1000, strict=False):
        yield "".join([
            f'<edge id="{n}" source="{ids[source]}" target="{ids[target]}" weight="{weight}"/>\n'
            for n, ((source, target), weight) in ties
        ])  # fmt: skip
    yield "</edges>\n</graph>\n</gexf>\n"

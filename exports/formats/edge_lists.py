"""Pajek and UCINET DL. Both list labels, then ties by node number, in ASCII with CRLF."""

import re
from collections.abc import Iterator

from analysis.graphs.graph import Graph
from analysis.urls.hosts import format_site_name

# Pajek reads &#dddd; as that character. A quote would end the label, and \n break it.
_PAJEK_UNSAFE = re.compile(r'["&\\]|[^ -~]')
# In DL, spaces, commas and equal signs separate labels, and quotes group them.
_DL_UNSAFE = re.compile(r"""[,="']|[^!-~]""")


def serialize_pajek(graph: Graph) -> Iterator[str]:
    """Yield `graph` in the Pajek format."""
    yield f"*Vertices {len(graph.nodes)}\r\n"
    for node_id, node in enumerate(graph.nodes, 1):
        label = _PAJEK_UNSAFE.sub(lambda match: f"&#{ord(match[0])};", format_site_name(node.key))
        yield f'{node_id} "{label}"\r\n'
    yield "*Arcs\r\n"
    yield from _iter_tie_lines(graph)


def serialize_ucinet_dl(graph: Graph) -> Iterator[str]:
    """Yield `graph` as DL. Embedded labels would lose isolates, and UCINET may truncate them."""
    yield f"DL n={len(graph.nodes)}\r\nformat=edgelist1\r\n"
    if graph.nodes:
        # Gephi reads only one line of labels, and splits it at commas.
        labels = ",".join(_format_dl_label(node.key) for node in graph.nodes)
        yield f"labels:\r\n{labels}\r\n"
    yield "data:\r\n"
    yield from _iter_tie_lines(graph)


def _format_dl_label(site: str) -> str:
    return _DL_UNSAFE.sub(lambda match: "%" + match[0].encode().hex("%").upper(), site)


def _iter_tie_lines(graph: Graph) -> Iterator[str]:
    node_ids = {node.key: node_id for node_id, node in enumerate(graph.nodes, 1)}
    for (source, target), weight in graph.ties.items():
        yield f"{node_ids[source]} {node_ids[target]} {weight}\r\n"

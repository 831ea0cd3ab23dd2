"""GraphML, written as a stream, since a core may have a million ties."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from html import unescape
from xml.parsers import expat

from exports.output.xml_escaping import XML_DECLARATION, format_xml_value, format_xml_values
from exports.tables.crawl_result import Result
from exports.tables.network_tables import Table

_TYPES = {str: "string", int: "int", float: "double", bool: "boolean"}
_EDGE_TEMPLATE = '<edge source="%s" target="%s"><data key="weight">%s</data></edge>\n'
# An underscore is escaped only where it could be read as the start of an escape sequence.
_ESCAPE_CANDIDATE = re.compile(r"[^\w.:-]|_(?=x[0-9A-F]{4})", re.ASCII)


def serialize_graphml(result: Result, nodes: Table, ties: Table) -> Iterator[str]:
    """Yield the GraphML of `nodes` and `ties`. The first column of `nodes` is the node id."""
    yield XML_DECLARATION + '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
    yield (
        _format_key("name", "graph", str)
        + _format_key("legend", "graph", str)
        + _format_key("weight", "edge", int)
    )
    yield from (
        _format_key(name, "node", column_type) for name, column_type in nodes.columns.items()
    )
    yield '<graph edgedefault="directed">\n'
    yield f'<data key="name">{format_xml_value(result.title)}</data>\n'
    if result.legend:
        yield f'<data key="legend">{format_xml_value(result.legend)}</data>\n'
    format_id = cache(_format_node_id)
    data_template = "".join(f'<data key="{name}">%s</data>' for name in nodes.columns)
    for rows in nodes.format_rows(format_xml_values):
        yield from (
            f'<node id="{format_id(row[0])}">{data_template % row}</node>\n' for row in rows
        )
    for rows in ties.format_rows(format_xml_values):
        edges = [(format_id(source), format_id(target), weight) for source, target, weight in rows]
        yield "".join([_EDGE_TEMPLATE % edge for edge in edges])
    yield "</graph>\n</graphml>\n"


def _format_node_id(xml_text: str) -> str:
    """Return a site, given as `xml_text`, as the name token that the schema requires of an id."""
    return _ESCAPE_CANDIDATE.sub(lambda match: _escape_character(match[0]), unescape(xml_text))


@cache
def _escape_character(character: str) -> str:
    """Return `character` if it is a non-ASCII name character, or else `_xHHHH_`."""
    if not character.isascii():
        with suppress(expat.ExpatError):  # Expat has the character classes that XML Schema 1.0 uses
            expat.ParserCreate().Parse(f"<a{character}/>", True)
            return character
    return f"_x{ord(character):04X}_"


def _format_key(name: str, domain: str, column_type: type) -> str:
    return (
        f'<key id="{name}" for="{domain}" attr.name="{name}" attr.type="{_TYPES[column_type]}"/>\n'
    )

"""Formats and escapes values for XML."""

import re
from collections.abc import Sequence
from typing import Any

XML_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'

# A parser turns a bare tab or line break in an attribute into a space.
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"} | {
    space: f"&#{ord(space)};" for space in "\t\n\r"
}
_SPECIAL_CHARACTERS = re.compile('[&<>"\x00-\x1f\ud800-\udfff\ufffe\uffff]')


def format_xml_value(value: object) -> str:
    """Return `value` as attribute or element text. Characters invalid in XML become U+FFFD."""
    if isinstance(value, str):
        return _SPECIAL_CHARACTERS.sub(_get_entity, value)
    return "" if value is None else str(value).lower()


def format_xml_values(cells: Sequence[Any], column_type: object) -> Sequence[str]:
    """Return `cells`, which are all of `column_type`, as XML text."""
    if column_type is int:
        return list(map(str, cells))
    if column_type is str:
        joined_text = "".join(cells)
        if joined_text.isprintable() and not any(
            character in joined_text for character in _ENTITIES
        ):
            return cells
    return list(map(format_xml_value, cells))


def _get_entity(match: re.Match[str]) -> str:
    return _ENTITIES.get(match[0], "\ufffd")

"""The Open Directory's RDF dumps, such as content.rdf.u8.

They are not well-formed, with bad UTF-8, control characters and bare ampersands, so an XML parser
would fail. Records are found by their tags instead, and no DTD is ever read.
"""

import html
import io
import re
from collections.abc import Iterator
from functools import lru_cache, partial
from html.entities import html5

from analysis.errors import UserError
from analysis.evaluation.topic_generation.categories import Category, Listing, parse_category
from analysis.evaluation.topic_generation.selection import CategoryFilter
from issuespider.inputs.files import ByteStream

BASE_URL = "http://dmoz.org/"

_CHUNK_CHARACTERS = 1 << 20
_MAX_RECORD_CHARACTERS = 1 << 16  # a page's is a few hundred, and a topic's name comes first
_MAX_TAG_CHARACTERS = 16
_XML_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*<")
_RDF_TAG = re.compile(rb"<(?:\w+:)?RDF\b|<Topic\s|<ExternalPage\s")
_RECORD_START = re.compile(r"<(?=ExternalPage\s|Topic\s)")
_NAME_ATTRIBUTE = re.compile(r"""\b(?:about|id)\s*=\s*(?:"([^"]*)"|'([^']*)')""")
_CHARACTER_REFERENCE = re.compile(r"&(#\d{1,7};|#x[\da-fA-F]{1,6};|\w{2,10};)")
_RDF_END_TAG = re.compile(r"</(?:\w+:)?RDF\s*>")


def is_rdf(head: bytes) -> bool:
    """Return whether `head`, the start of a file, is that of an RDF dump."""
    return bool(_XML_START.match(head) and _RDF_TAG.search(head))


def read_rdf_listings(
    file: ByteStream, name: str, category_filter: CategoryFilter, warnings: set[str]
) -> Iterator[Listing]:
    """Yield the listings in `file` that `category_filter` accepts, and add to `warnings`."""

    @lru_cache(1024)
    def select_category(path: str) -> Category | None:
        category = parse_category(_decode_references(path))
        return category if category_filter(category) else None

    topic, record, has_pages = "", "", False
    for record in _iter_records(file):
        if record.startswith("Topic"):
            topic = _extract_name(record)
        elif record.startswith("ExternalPage"):
            has_pages = True
            # In the older dumps a page names no topic, and belongs to the one before it.
            category = select_category(_extract_element(record, "topic") or topic)
            if category is not None:
                texts = (
                    _extract_name(record),
                    _extract_element(record, "d:Title"),
                    _extract_element(record, "d:Description"),
                )
                yield Listing(category, *map(_decode_references, texts))
    if not has_pages:
        raise UserError(f"{name} lists no sites. They are in content.rdf.u8, not structure.rdf.u8.")
    if not _RDF_END_TAG.search(record):
        warnings.add(f"{name} seems to be truncated. Its complete records are used.")


def _iter_records(file: ByteStream) -> Iterator[str]:
    """Yield the text from each record's tag to the next one's."""
    text = io.TextIOWrapper(file, "utf-8", "replace")
    remainder = ""
    for chunk in iter(partial(text.read, _CHUNK_CHARACTERS), ""):
        *complete_records, remainder = _RECORD_START.split(remainder + chunk)
        yield from complete_records
        if len(remainder) > _MAX_RECORD_CHARACTERS + _MAX_TAG_CHARACTERS:
            remainder = remainder[:_MAX_RECORD_CHARACTERS] + remainder[-_MAX_TAG_CHARACTERS:]
    yield remainder


def _extract_name(record: str) -> str:
    match = _NAME_ATTRIBUTE.search(record)
    return (match[1] or match[2] or "").strip() if match else ""


def _extract_element(record: str, tag: str) -> str:
    content, closing_tag, _ = record.partition(f"<{tag}>")[2].partition(f"</{tag}>")
    text = content if closing_tag else content.partition("<")[0]
    return text.strip().removeprefix("<![CDATA[").removesuffix("]]>")


def _decode_references(text: str) -> str:
    """Decode only references that end in a semicolon: in a URL, `&copy=1` is a parameter."""

    def decode_reference(match: re.Match[str]) -> str:
        return html.unescape(match[0]) if match[1][0] == "#" else html5.get(match[1], match[0])

    return _CHARACTER_REFERENCE.sub(decode_reference, text) if "&" in text else text

"""Extract a page's main text: its visible text outside menus, sidebars and footers.

Extractors that pick the one densest element would keep a single post of a blog's home page.
"""

from collections.abc import Container, Iterator
from time import thread_time

from turbohtml import Document, Element, Node, Text

from analysis.records import Region
from analysis.text.sanitization import sanitize_line
from issuespider.parsing.link_extraction import MAX_CPU_SECONDS
from issuespider.parsing.link_regions import Placement, RegionClassifier

MAX_TEXT_CHARACTERS = 100_000
_MIN_CONTENT_LENGTH = 20  # below this, the regions are likely wrong and all visible text is used
_ANCHOR_MARKER = "\ufdd0"  # a noncharacter that marks an anchor's position during normalization

NON_TEXT_TAGS = frozenset({
    "head", "title", "script", "style", "noscript", "noframes", "noembed", "iframe", "svg",
    "select", "datalist", "textarea", "button", "audio", "video", "canvas", "rt", "rp",
})  # fmt: skip
INLINE_TAGS = frozenset({
    "a", "abbr", "acronym", "b", "bdi", "bdo", "big", "cite", "code", "data", "del", "dfn", "em",
    "font", "i", "ins", "kbd", "mark", "nobr", "q", "ruby", "s", "samp", "small", "span", "strike",
    "strong", "sub", "sup", "time", "tt", "u", "var", "wbr",
})  # fmt: skip


def extract_main_text(document: Document) -> str:
    """Return the main text of `document`, one block per line, up to `MAX_TEXT_CHARACTERS`."""
    return _extract_marked_text(document, frozenset())[0]


def extract_text_with_anchors(
    document: Document, anchors: Container[Element]
) -> tuple[str, dict[Element, int]]:
    """Return the main text of `document`, and the offset of each of `anchors` that is in it."""
    marked_text, marked_anchors = _extract_marked_text(document, anchors)
    text, *segments = marked_text.split(_ANCHOR_MARKER)
    parts, length, offsets = [text], len(text), {}
    for anchor, part in zip(marked_anchors, segments, strict=False):
        # A marker may have separated two spaces, or been alone on a line.
        if not length or parts[-1][-1:].isspace():
            part = part.lstrip(" " if parts[-1].endswith(" ") else None)
        offsets[anchor] = length + len(part) - len(part.lstrip())
        parts += [part] * bool(part)
        length += len(part)
    return "".join(parts), offsets


def _extract_marked_text(
    document: Document, anchors: Container[Element]
) -> tuple[str, list[Element]]:
    content_fragments: list[str | Element] = []
    visible_fragments: list[str | Element] = []
    length = 0
    for fragment, (region, hidden) in _iter_fragments(document, anchors):
        if not hidden:
            visible_fragments.append(fragment)
            if region is Region.CONTENT:
                content_fragments.append(fragment)
                length += len(fragment.strip()) if isinstance(fragment, str) else 0
                if length > 2 * MAX_TEXT_CHARACTERS:  # some is indentation
                    break
    fragments = content_fragments if length >= _MIN_CONTENT_LENGTH else visible_fragments
    text = "".join([item if isinstance(item, str) else _ANCHOR_MARKER for item in fragments])
    return normalize_text(text), [item for item in fragments if not isinstance(item, str)]


def normalize_text(text: str) -> str:
    """Return `text` for storage: truncated, without empty lines and control characters."""
    lines = (sanitize_line(line, MAX_TEXT_CHARACTERS) for line in text.split("\n") if line)
    return "\n".join(filter(None, lines))[:MAX_TEXT_CHARACTERS]


def _iter_fragments(
    document: Document, anchors: Container[Element]
) -> Iterator[tuple[str | Element, Placement]]:
    """Yield the texts, the line breaks between them and the anchors, in order."""
    classifier = RegionClassifier(document.find_all("style"))
    default_placement = Region.CONTENT, False
    deadline = thread_time() + MAX_CPU_SECONDS
    pending_nodes: list[Node | None] = list(reversed(document.children))  # None ends a block
    node_count = 0
    while pending_nodes:
        node_count += 1
        if not node_count % 4096 and thread_time() > deadline:
            return
        node = pending_nodes.pop()
        if node is None:
            yield "\n", default_placement
        elif type(node) is Text:
            text = node.data
            if text.isspace():
                yield " ", default_placement
            else:
                text = text.replace("\n", " ").replace(_ANCHOR_MARKER, "")
                yield text, classifier.classify_node(node.parent)
        elif type(node) is Element and (tag := node.tag) not in NON_TEXT_TAGS:
            if tag not in INLINE_TAGS:
                yield "\n", default_placement
                pending_nodes.append(None)
            elif tag == "a" and node in anchors:
                yield node, classifier.classify_node(node)
            pending_nodes += reversed(node.children)

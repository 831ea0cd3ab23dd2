"""Classify the page region of a link, and whether the link is hidden."""

import re
from enum import IntEnum
from functools import lru_cache

from turbohtml import Element, Node

from analysis.records import Region


class _Certainty(IntEnum):
    """What may still change an element's region to content."""

    GUESSED = 0  # an <article> or a content name
    NAMED = 1  # only a content name
    CERTAIN = 2  # only <main>


type Placement = tuple[Region, bool]  # region, hidden
type _State = tuple[Region, bool, _Certainty, bool]  # the last: inside a possible cookie banner

_TAG_REGIONS = {
    "footer": Region.FOOTER,
    "nav": Region.NAVIGATION,
    "header": Region.NAVIGATION,
    "aside": Region.SIDEBAR,
    "main": Region.CONTENT,
    "article": Region.CONTENT,
}
_ROLE_REGIONS = {
    "contentinfo": Region.FOOTER,
    "navigation": Region.NAVIGATION,
    "banner": Region.NAVIGATION,
    "menu": Region.NAVIGATION,
    "menubar": Region.NAVIGATION,
    "complementary": Region.SIDEBAR,
    "main": Region.CONTENT,
}
_SIGNIFICANT_TAGS = frozenset({*_TAG_REGIONS, "blockquote", "figure", "dialog"})
# Words of a class or id. Those of _NOT_A_REGION mark a wrapper that only mentions one.
_REGION_PATTERNS = {
    Region.FOOTER: re.compile(r"footer|^(?:foot|colophon|copyright)$"),
    Region.SIDEBAR: re.compile(r"sidebar|blogroll|^(?:side-bar|widget-area|sidecol\w*)$"),
    Region.NAVIGATION: re.compile(
        r"(?:^|[-_]|main|top|sub)(?:nav|navbar|navigation|menu|breadcrumbs?)(?:$|[-_\d])"
        r"|^(?:site[-_]?)?header$|^masthead$"
    ),
}
_REGION_HINT = re.compile(  # a fast prefilter for _REGION_PATTERNS and _CONTENT_NAME
    "foot|colophon|copyright|side|blogroll|widget|nav|menu|breadcrumb|head|content|body|text"
)
_NOT_A_REGION = re.compile(
    r"(?:^|[-_])(?:has|with|no|without|layout|content|open|closed|push|entry|post|article|card"
    r"|comment|blockquote)(?:$|[-_])|^(?:category|tag)-|stickysidebar"
)
_CONTENT_NAME = re.compile(
    r"(?:[a-z]{1,2}-|single-|blog-)?(?:main|entry|post|article|story)[-_]{0,2}(?:content|body|text)"
)
# A name that is only a region word is reliable. One with a layout word often marks a wrapper.
_PLAIN_NAMES = frozenset({"sidebar", "blogroll", "footer", "nav", "navigation", "menu"})
_LAYOUT_NAME = re.compile(
    r"^l-|--|(?:^|[-_])(?:fixed|sticky|page|template|grid|row|enabled|active|is|and)(?:$|[-_])"
)
_TEXT_TAGS = frozenset({"li", "ul", "span", "h2", "h3", "h4", "figure", "td", "tr"})  # no banners
_WRAPPER_TAGS = frozenset({"div", "section", "form", "table", "td"})
_MIN_ARTICLE_LENGTH = 400  # characters in paragraphs
_MAX_WRAPPER_CHECKS = 50

_ZERO_LENGTH = r"0(?:\.0+)?(?:px|em|pt|%)?"
_OFFSCREEN_OFFSET = r"-(?:9\d\d|\d{4,}+)[a-z]*"


def _compile_declaration(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?:^|;)\s*+(?:{pattern})\s*+(?:!\s*important\s*)?(?:;|$)")


_HIDDEN_STYLE = _compile_declaration(
    r"display\s*:\s*none|visibility\s*:\s*(?:hidden|collapse)"
    rf"|(?:margin-)?(?:left|top)\s*:\s*{_OFFSCREEN_OFFSET}"
)
_OFFSCREEN_INDENT = _compile_declaration(rf"text-indent\s*:\s*{_OFFSCREEN_OFFSET}")
_ZERO_OPACITY = _compile_declaration(rf"opacity\s*:\s*{_ZERO_LENGTH}")
_ZERO_SIZE = _compile_declaration(rf"(?:max-)?(?:height|width)\s*:\s*(?:{_ZERO_LENGTH}|[12]px)")
_CLIPPED_OVERFLOW = _compile_declaration(r"overflow\s*:\s*(?:hidden|auto)")
_ZERO_FONT_SIZE = _compile_declaration(rf"font-size\s*:\s*(?:{_ZERO_LENGTH}|1px)")
_SHEET_HINT = re.compile(r":\s*+(?:none|hidden|-\d{3})")
_SIMPLE_SELECTOR = re.compile(r"\s*+((?:div|span|p|ul|a)?([.#][\w-]+))\s*")
_NAME_CHARACTER = re.compile(r"[\w-]")
_CSS_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.DOTALL)
_MAX_SHEET_LENGTH = 20_000  # a longer sheet is a framework's, which hides only menus and tabs
_MAX_SHEETS = 200
_MAX_ATTRIBUTE_LENGTH = 1000  # so that the caches stay small

_NO_NAMES: frozenset[str] = frozenset()
_ROOT_STATE: _State = (Region.CONTENT, False, _Certainty.GUESSED, False)


class RegionClassifier:
    """Classifies the regions of one document. Each element is evaluated once."""

    def __init__(self, styles: list[Element], hint_names: frozenset[str] = frozenset()) -> None:
        """`hint_names` are substrings of a class or id that may mark a cookie banner."""
        self._hint_names = hint_names
        self._wrapper_check_count = 0
        sheets = (
            style.text
            for style in styles[:_MAX_SHEETS]
            if style.attr("media") in (None, "", "all", "screen")
        )
        self._hidden_names = _NO_NAMES.union(
            *(_find_hidden_selectors(sheet) for sheet in sheets if len(sheet) <= _MAX_SHEET_LENGTH)
        )
        self._state_cache: dict[Node | None, _State] = {}

    def classify_anchor(self, anchor: Element) -> _State:
        """Return the region, hidden flag, certainty and overlay flag of `anchor`."""
        parent = anchor.parent
        state = self._state_cache.get(parent) or self._compute_state(parent)
        # An anchor inherits its region, and few have an attribute that can hide them.
        get_attribute = anchor.attr
        may_match = self._hidden_names and (get_attribute("class") or get_attribute("id"))
        if may_match or get_attribute("style") or get_attribute("hidden") is not None:
            state = self._compute_child_state(anchor, state)
        return state

    def classify_node(self, node: Node | None) -> Placement:
        """Return the region and hidden flag of the text directly inside `node`."""
        return (self._state_cache.get(node) or self._compute_state(node))[:2]

    def _compute_state(self, node: Node | None) -> _State:
        state_cache = self._state_cache
        pending_elements = []
        while (state := state_cache.get(node)) is None and type(node) is Element:
            pending_elements.append(node)
            node = node.parent
        state = state or _ROOT_STATE
        for element in reversed(pending_elements):
            child_state = self._compute_child_state(element, state)
            leaves_content = child_state[0] is not state[0] and state[0] is Region.CONTENT
            if leaves_content and self._is_wrapper(element):
                child_state = state[0], child_state[1], state[2], child_state[3]
            state = state_cache[element] = child_state
        return state

    def _is_wrapper(self, element: Element) -> bool:
        """Return whether `element`, though named like a side region, holds the page's article."""
        if element.tag not in _WRAPPER_TAGS or self._wrapper_check_count >= _MAX_WRAPPER_CHECKS:
            return False
        self._wrapper_check_count += 1
        if element.select_one("p") is None:
            return False
        names = f"{element.attr('class')} {element.attr('id')}".lower().split()
        if element.attr("role") in _ROLE_REGIONS or not _PLAIN_NAMES.isdisjoint(names):
            return False
        length = _measure_paragraphs(element)
        if length < _MIN_ARTICLE_LENGTH or (body := element.closest("body")) is None:
            return False
        if 3 * length < 2 * _measure_paragraphs(body):
            return False
        # The article may be elsewhere, in markup without paragraphs.
        return element.select_one("h1") is not None or 2 * length > len(body.to_text())

    def _compute_child_state(self, element: Element, parent_state: _State) -> _State:
        tag = element.tag
        # Most elements have no attribute but a class, and one count is faster than several lookups.
        attribute_count = len(element.attrs)
        if not attribute_count and tag not in _SIGNIFICANT_TAGS:
            return parent_state
        classes = element.attr("class")
        classes = classes and classes[:_MAX_ATTRIBUTE_LENGTH]
        hidden_names, hints = self._hidden_names, self._hint_names
        if classes and attribute_count == 1:
            return _classify_element(
                parent_state, tag, classes, hidden_names, hints, None, None, None, tag == "dialog"
            )
        identifier = element.attr("id")
        role = element.attr("role")
        style = element.attr("style")
        return _classify_element(
            parent_state,
            tag,
            classes,
            hidden_names,
            hints,
            identifier and identifier[:_MAX_ATTRIBUTE_LENGTH],
            role and role[:_MAX_ATTRIBUTE_LENGTH],
            style and style[:_MAX_ATTRIBUTE_LENGTH],
            element.attr("open") is None if tag == "dialog" else element.attr("hidden") is not None,
        )


def normalize_name(name: str) -> str:
    """Return a class or id `name` in lower case, without hyphens and underscores."""
    return name.lower().replace("-", "").replace("_", "")


def is_overlay_candidate(
    tag: str, names: str, role: str, style: str, hint_names: frozenset[str]
) -> bool:
    """Return whether an element is a dialog, is fixed, or has one of `hint_names` in `names`."""
    if not hint_names or tag in ("html", "body", "main", "article"):
        return False
    if tag == "dialog" or "dialog" in role or "fixed" in style or " fixed " in f" {names} ":
        return True
    return any(map(normalize_name(names).__contains__, _remove_superstrings(hint_names)))


@lru_cache(16)
def _remove_superstrings(names: frozenset[str]) -> list[str]:
    return [name for name in names if not any(other in name for other in names - {name})]


def _measure_paragraphs(element: Element) -> int:
    return sum(len(paragraph.text.strip()) for paragraph in element.find_all("p", limit=500))


@lru_cache(1 << 14)  # a site's template repeats on all its pages
def _classify_element(
    parent_state: _State,
    tag: str,
    classes: str | None,
    hidden_names: frozenset[str],
    hint_names: frozenset[str],
    identifier: str | None,
    role: str | None,
    style: str | None,
    has_hidden_attribute: bool,
) -> _State:
    if tag in ("html", "body"):  # their classes describe the layout, and scripts unhide them
        return parent_state
    region, hidden, certainty, is_in_overlay = parent_state
    names = classes.split() if classes else []
    style = style.lower() if style else ""
    role = role.lower() if role else ""
    if tag == "main" or role == "main":
        hidden = False  # a wrapper that hides the whole page is waiting for a script
    if has_hidden_attribute and not (identifier or "").startswith("S:"):  # React's streamed content
        hidden = True
    if not hidden and style:
        hidden = _is_hiding_style(style, tag)
    if not hidden and hidden_names and "display" not in style:
        for selector in [f".{name}" for name in names] + [f"#{identifier or ''}"]:
            hidden = hidden or selector in hidden_names or tag + selector in hidden_names
    if tag != "a":
        if identifier:
            names.append(identifier)
        region, certainty = _classify_region(region, certainty, tag, role, names)
        if not is_in_overlay and tag not in _TEXT_TAGS:
            is_in_overlay = is_overlay_candidate(tag, " ".join(names), role, style, hint_names)
    return region, hidden, certainty, is_in_overlay


def _classify_region(
    parent_region: Region, certainty: _Certainty, tag: str, role: str, names: list[str]
) -> tuple[Region, _Certainty]:
    certain = _Certainty.CERTAIN
    in_content = certainty is certain and parent_region is Region.CONTENT
    role_region = _ROLE_REGIONS.get(role)
    declared_region = role_region or _TAG_REGIONS.get(tag)
    if in_content and tag in ("header", "footer") and not role_region:  # an article's own
        return parent_region, certainty
    if declared_region is Region.CONTENT:  # a post in a sidebar is still in the sidebar
        overrides_parent = tag == "main" or role_region or not certainty
        return declared_region if overrides_parent else parent_region, certain
    if parent_region is Region.CONTENT and tag in ("blockquote", "figure"):
        return parent_region, certain
    named_regions = set(map(_get_region_by_name, names))
    if Region.CONTENT in named_regions and not declared_region:
        return parent_region if certainty is certain else Region.CONTENT, certain
    if parent_region is Region.FOOTER or (
        parent_region is Region.SIDEBAR and declared_region is not Region.FOOTER
    ):
        return parent_region, certain if declared_region else certainty
    if declared_region:
        return declared_region, certain
    for region in _REGION_PATTERNS if any(named_regions) else ():
        if region in named_regions:
            if in_content:
                region_names = (name for name in names if _get_region_by_name(name) is region)
                certainty = max(map(_get_name_certainty, region_names))
            return region, certainty
    return parent_region, certainty


def _get_name_certainty(name: str) -> _Certainty:
    """Return the certainty of a region `name` that occurs inside the main content."""
    name = name.lower()
    if name in _PLAIN_NAMES:
        return _Certainty.CERTAIN
    return _Certainty.GUESSED if _LAYOUT_NAME.search(name) else _Certainty.NAMED


@lru_cache(1 << 14)
def _get_region_by_name(name: str) -> Region | None:
    name = name.lower()
    if not _REGION_HINT.search(name):
        return None
    if _CONTENT_NAME.fullmatch(name):
        return Region.CONTENT
    for region, pattern in _REGION_PATTERNS.items():
        if pattern.search(name):
            return None if _NOT_A_REGION.search(name) else region
    return None


def _is_hiding_style(style: str, tag: str = "") -> bool:
    """Return whether `style` hides a `tag` element, excluding common layout techniques."""
    if _HIDDEN_STYLE.search(style):
        return True
    if "background" in style:  # an icon or a logo replaces the text
        return False
    return bool(
        _OFFSCREEN_INDENT.search(style)
        # Padding gives a video's box its height.
        or (
            _ZERO_SIZE.search(style) and _CLIPPED_OVERFLOW.search(style) and "padding-" not in style
        )
        # Blocks in the flow of the page start transparent in order to fade in.
        or (
            _ZERO_OPACITY.search(style)
            and "trans" not in style
            and (tag == "a" or "absolute" in style)
        )
        # On a container, a font size of zero closes gaps, and its children undo it.
        or (tag in ("a", "span") and _ZERO_FONT_SIZE.search(style))
    )


@lru_cache(1 << 9)
def _find_hidden_selectors(sheet: str) -> frozenset[str]:
    """Return the simple selectors that `sheet` hides, and that none of its other rules uses."""
    if "/*" in sheet:
        sheet = _CSS_COMMENT.sub("", sheet)
    names: list[re.Match[str]] = []
    depth = block_end = 0
    while hint := _SHEET_HINT.search(sheet, block_end):  # few blocks have one
        block_start = max(sheet.rfind("}", block_end, hint.start()) + 1, block_end)
        depth += sheet.count("{", block_end, block_start) - sheet.count("}", block_end, block_start)
        block_end = sheet.find("}", hint.end()) + 1 or len(sheet)
        selectors, _, declarations = sheet[block_start:block_end].rstrip("}").partition("{")
        depth = max(depth, 0) + sheet.count("{", block_start, block_end) - 1
        if not depth:
            matches = list(filter(None, map(_SIMPLE_SELECTOR.fullmatch, selectors.split(","))))
            if matches and _is_hiding_style(declarations.lower()):
                names += matches
    selector_names = {name[1]: name[2] for name in names}
    return frozenset(key for key, name in selector_names.items() if _is_mentioned_once(name, sheet))


def _is_mentioned_once(selector: str, sheet: str) -> bool:
    """Return whether the class or id `selector` occurs once in `sheet` as a whole name."""
    return sum(not _NAME_CHARACTER.match(suffix) for suffix in sheet.split(selector)[1:]) == 1

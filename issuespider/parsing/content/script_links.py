"""Read the literal URLs that scripts and `data-` attributes navigate to, without running them."""

import re
from collections.abc import Iterator

from turbohtml import Document, Element

from issuespider.parsing.content.signatures import CompiledRules

_MAX_SCRIPT_LENGTH = 10_000
_STRING = r"""(?P<quote>["'`])(?P<url>(?:(?!(?P=quote)|\$\{)[^\\\n]|\\.){1,8192}+)(?P=quote)"""
_LOCATION = (
    r"(?<![\w$.])(?<!var )(?<!let )(?<!const )"
    r"(?:(?:window|document|top|self|parent)\.){0,2}location"
)
_NAVIGATION = rf"{_LOCATION}(?:(?:\.href)?\s*+=(?!=)|\.(?:replace|assign)\s*+\()\s*+"
_CLICK_TARGET = re.compile(
    rf"(?:{_NAVIGATION}|(?<![\w$.])(?:window\.)?open\s*+\(\s*+){_STRING}(?!\s*+[+.])"
)
_REDIRECT = re.compile(rf"{_NAVIGATION}(?:{_STRING}|(?P<variable>[\w$]++))(?P<suffix>[^;\n)}},]*+)")
_ASSIGNMENT = re.compile(rf"(?<![\w$.])(?P<variable>[\w$]++)\s*+=\s*+{_STRING}(?!\s*+[+.])")
_STRING_OR_COMMENT = re.compile(
    r"""("(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?|`[^`]*+`?)|//[^\n]*+|/\*.*?(?:\*/|\Z)""",
    re.DOTALL,
)
_CONDITION = re.compile(r"\b(?:if|switch|catch|then|success)\b|&&|\?")
_USER_EVENT = re.compile(r"""(?:\.(?:on)?|["'])(?:click|submit|change|key\w+|message)\b""")
_FUNCTION = re.compile(r"\bfunction\s++([\w$]++)")
_CURRENT_URL_PART = re.compile(r"\+\s*+(?:\w++\.)?location\.(pathname|search|hash)\s*+")
_ESCAPE = re.compile(r"\\(?:u([\da-fA-F]{4})|x([\da-fA-F]{2})|(.))")

_URL_ATTRIBUTES = "data-href", "data-url", "data-link"
_CANDIDATES = ", ".join(f"[{name}]" for name in ("onclick", *_URL_ATTRIBUTES))
_NOT_CLICKABLE = frozenset({
    "html", "body", "style", "script", "link", "meta", "iframe", "video", "audio", "source", "form",
})  # fmt: skip
_CLICKABLE_NAME = re.compile(r"click|link|card|btn|button", re.IGNORECASE)
_URL_REFERENCE = re.compile(
    r"(?:https?://|\.{0,2}/|[\w-]++(?:/|\.(?:html?|php|aspx?)\b))[^\s{}<>]*+"
)


def find_scripted_links(document: Document) -> list[Element]:
    """Return the elements of `document` that may be links by `onclick` or a `data-` attribute."""
    return document.select(_CANDIDATES)


def has_real_href(anchor: Element) -> bool:
    """Return whether the `href` of `anchor` is more than a placeholder for a script."""
    href = (anchor.attr("href") or "").strip()
    return bool(href) and not href[:11].lower().startswith(("#", "javascript:"))


def get_scripted_href(element: Element, rules: CompiledRules) -> str | None:
    """Return the URL reference that a click on `element` opens, unless `rules` name it a widget."""
    if element.tag in _NOT_CLICKABLE:
        return None
    href = _read_click_target(element)
    if href is None or (element.tag == "a" and has_real_href(element)):
        return None
    parent = element.parent
    parent_classes = parent.attr("class") if isinstance(parent, Element) else None
    classes = f"{element.attr('class')} {parent_classes}".lower()
    return None if any(name in classes for name in rules.widget_names) else href


def _read_click_target(element: Element) -> str | None:
    handler = (element.attr("onclick") or "")[:_MAX_SCRIPT_LENGTH]
    may_navigate = "location" in handler or "open" in handler
    if may_navigate and (match := _CLICK_TARGET.search(handler)):
        return None if match["url"].startswith("#") else _decode_string_literal(match["url"])
    for name in _URL_ATTRIBUTES:
        if not (value := (element.attr(name) or "").strip()):
            continue
        # On other elements, data-url and data-link usually configure a widget.
        if _URL_REFERENCE.fullmatch(value) and (name == "data-href" or _is_clickable(element)):
            return value
    return None


def find_script_redirects(scripts: list[str], path: str, query: str) -> Iterator[str]:
    """Yield the URL references that `scripts` load unconditionally.

    `path` and `query` are those of the page, which a script may append to its target.
    """
    url_parts = {"pathname": path, "search": query and f"?{query}", "hash": ""}
    all_source = "\n".join(scripts)[:_MAX_SCRIPT_LENGTH]
    for script in scripts:
        if len(script) > _MAX_SCRIPT_LENGTH or "location" not in script:
            continue
        source = _STRING_OR_COMMENT.sub(r"\1", script)
        code = _STRING_OR_COMMENT.sub("", script)
        if _CONDITION.search(code) or _USER_EVENT.search(source):
            continue
        if any(all_source.count(name) < 2 for name in _FUNCTION.findall(code)):
            continue  # a function that no script calls on load
        variables = {match["variable"]: match["url"] for match in _ASSIGNMENT.finditer(source)}
        for match in _REDIRECT.finditer(source):
            literal = match["url"] or variables.get(match["variable"])
            if literal and not _CURRENT_URL_PART.sub("", match["suffix"]).strip(" \t\r\"'"):
                suffix = "".join(
                    url_parts[part] for part in _CURRENT_URL_PART.findall(match["suffix"])
                )
                yield _decode_string_literal(literal) + suffix


def _is_clickable(element: Element) -> bool:
    return (
        element.tag in ("a", "button", "tr")
        or element.attr("role") in ("link", "button")
        or "location" in (element.attr("onclick") or "")
        or bool(_CLICKABLE_NAME.search(element.attr("class") or ""))
    )


def _decode_string_literal(literal: str) -> str:
    text = _ESCAPE.sub(lambda match: match[3] or chr(int(match[1] or match[2], 16)), literal)
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")

"""Detects the pages that have scripts, and builds a page record from a rendering."""

import re
from collections.abc import Callable

from msgspec.structs import replace
from scrapy.http import Response

from analysis.records import Outcome, Page
from issuespider.parsing.link_extraction import parse_page
from issuespider.parsing.page_records import RENDERED_FLAG
from issuespider.protocol.bodies import HTML_TYPES
from issuespider.protocol.renderer import Rendering

_CHARSET = re.compile(rb"charset\s*=\s*[\"']?([\w.:-]+)", re.IGNORECASE)
_SCRIPT_SELECTOR = (
    "script:not([type*='json' i]), [onload], [onerror], [onpageshow],"
    " iframe[srcdoc], iframe[src^='javascript:' i]"
)


def detect_scripted_encoding(page: Page, response: Response) -> str | None:
    """Return the encoding of `response`, or None unless `page` is HTML with scripts."""
    if page.outcome is not Outcome.READ or page.content_type not in HTML_TYPES:
        return None
    charset = _CHARSET.search(response.headers.get("Content-Type") or b"")
    document, _, _ = parse_page(response.body, page.url, charset[1].decode() if charset else None)
    return (document.encoding or "utf-8") if document.select(_SCRIPT_SELECTOR) else None


def build_rendered_page(
    plain_page: Page,
    response: Response,
    rendering: Rendering,
    parse_page: Callable[[Response], Page],
) -> Page:
    """Return `plain_page` as changed by `rendering`, which `parse_page` parses."""
    page = plain_page
    if rendering.redirect:  # as for a meta refresh, the page's links are discarded
        page = parse_page(response.replace(body=b""))
        page = replace(page, outcome=Outcome.REDIRECT, redirect=rendering.redirect)
    elif rendering.dom:
        headers, flags = response.headers.copy(), [*response.flags, RENDERED_FLAG]
        headers["Content-Type"] = f"{plain_page.content_type}; charset=utf-8"
        page = parse_page(response.replace(body=rendering.dom, headers=headers, flags=flags))
    return replace(page, notes=page.notes + rendering.notes)

"""Extract every URL that a page, a style sheet or a sitemap refers to."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from xml.etree.ElementTree import Element as XmlElement
from xml.etree.ElementTree import ParseError, XMLPullParser

from turbohtml import Element
from zlib_ng import zlib_ng

from analysis.records import Reference, ReferenceType
from analysis.rules.page_rules import PageRules
from analysis.text.sanitization import sanitize_line
from analysis.urls.canonicalization import Identifier
from analysis.urls.parsing import parse_url
from issuespider.parsing.content.script_links import find_scripted_links, get_scripted_href
from issuespider.parsing.content.signatures import DEFAULT_PAGE_RULES, compile_rules
from issuespider.parsing.link_extraction import (
    MAX_LINKS,
    ExtractionResult,
    HrefResolver,
    TextAnalyzer,
    get_anchor_text,
    parse_page,
)
from issuespider.protocol.bodies import GZIP_START

MAX_SITEMAP_BYTES = 50 << 20  # the sitemap protocol's limit, after decompression

_MAX_PROLOG_BYTES = 8 << 10  # before the end of a sitemap's first tag
_ATTRIBUTES = {
    "a": {"href": ReferenceType.LINK, "xlink:href": ReferenceType.LINK},
    "area": {"href": ReferenceType.LINK},
    "img": {"src": ReferenceType.IMAGE, "srcset": ReferenceType.IMAGE},
    "source": {"src": ReferenceType.MEDIA, "srcset": ReferenceType.IMAGE},
    "video": {"src": ReferenceType.MEDIA, "poster": ReferenceType.IMAGE},
    "script": {"src": ReferenceType.SCRIPT},
    "object": {"data": ReferenceType.MEDIA},
    "input": {"src": ReferenceType.IMAGE},
    **{tag: {"src": ReferenceType.MEDIA} for tag in ("audio", "track", "embed")},
    **{tag: {"src": ReferenceType.FRAME} for tag in ("frame", "iframe")},
    **{
        tag: {"href": ReferenceType.IMAGE, "xlink:href": ReferenceType.IMAGE}
        for tag in ("image", "use")
    },
    "body": {"background": ReferenceType.IMAGE},
}
_SELECTOR = ", ".join([*_ATTRIBUTES, "link", "table[background]", "td[background]"])
# These identify a server, a vocabulary or a POST endpoint, not a resource to fetch.
_UNFETCHED_RELS = {"preconnect", "dns-prefetch", "pingback", "webmention", "edituri", "profile"}
_PRELOAD_RELS = {"preload", "modulepreload", "prefetch", "manifest"}
_SRCSET_CANDIDATE = re.compile(r"[\s,]*+(\S*[^\s,])(?:,+(?=\s|$)|\s[^,]*+|$)")
_STRING = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'"""
_CSS = re.compile(
    rf"/\*.*?(?:\*/|\Z)|@namespace[^;]*+"
    rf"|(?P<import>@import\s*+)?(?:\burl\(\s*+(?P<url>{_STRING}|(?:[^()\s\\]|\\[\da-f]++\s|\\.)*+)\s*+\)"
    rf"|(?P<string>{_STRING})(?P<density>\s*+(?:[\d.]++(?:x|dppx)\b|type\())?)",
    re.DOTALL | re.IGNORECASE,
)
_CSS_ESCAPE = re.compile(r"\\(?:([\da-f]{1,6})\s?|\n|(.))", re.IGNORECASE | re.DOTALL)
_FONT = re.compile(r"\.(?:woff2?|[ot]tf|eot)(?:[?#]|$)", re.IGNORECASE)
_SITEMAP_LINE = re.compile(r"^\s*sitemap\s*:\s*(\S+)", re.IGNORECASE | re.MULTILINE)


def read_references(
    body: bytes,
    url: str,
    charset: str | None,
    *,
    analyze_text: TextAnalyzer | None = None,
    rules: PageRules = DEFAULT_PAGE_RULES,
    identifier: Identifier | None = None,
) -> ExtractionResult:
    """Return the references and ids of the page `body`. The parameters are as for `read_page`."""
    document, resolver, extraction = parse_page(body, url, charset, identifier)
    add_reference = partial(_add_reference, extraction, resolver)
    elements = document.select(_SELECTOR)
    if len(elements) > MAX_LINKS:
        extraction.notes["references cut at the limit for a page"] = len(elements) - MAX_LINKS
    for batch in resolver.iter_batches(elements[:MAX_LINKS]):
        for element in batch:
            if element.tag == "a" and (href := element.attr("href")) is not None:  # most are
                add_reference(href, ReferenceType.LINK, get_anchor_text(element))
            else:
                for raw_url, use in _iter_raw_urls(element):
                    is_link = use is ReferenceType.LINK
                    text = get_anchor_text(element) if is_link else element.attr("alt") or ""
                    add_reference(raw_url, use, sanitize_line(text))
    compiled_rules = compile_rules(rules)
    for batch in resolver.iter_batches(find_scripted_links(document)[:MAX_LINKS]):
        for element in batch:
            if href := get_scripted_href(element, compiled_rules):
                add_reference(href, ReferenceType.LINK, get_anchor_text(element))
    styles = [style.text for style in document.find_all("style")]
    inline_styles = (element.attr("style") or "" for element in document.select("[style*='(']"))
    for sheet in (*styles, *inline_styles):
        _add_css_references(extraction, resolver, sheet)
    for element in document.select("[id], a[name]"):
        names = element.attr("id"), element.attr("name") if element.tag == "a" else None
        extraction.ids.update(filter(None, names))
    if analyze_text:
        analyze_text(document, url, extraction)
    return extraction


def read_style_sheet(body: bytes, url: str, charset: str | None) -> ExtractionResult:
    """Return the references in the style sheet `body`, resolved against `url`."""
    extraction = ExtractionResult()
    resolver = HrefResolver(url, None, extraction.notes)
    _add_css_references(extraction, resolver, body.decode(errors="replace"))
    return extraction


def read_sitemap(body: bytes, url: str, charset: str | None) -> ExtractionResult:
    """Return the references in the sitemap or sitemap index `body`, up to any syntax error."""
    body = _decompress_sitemap(body, MAX_SITEMAP_BYTES)
    locations = _iter_xml_locations(body) if b"<" in body[:8] else _iter_text_locations(body)
    extraction = ExtractionResult()
    for raw_url, use in locations:
        if len(extraction.references) < MAX_LINKS and (target := parse_url(raw_url)):
            extraction.references[Reference(target, use)] = None
    return extraction


def is_xml_sitemap(body: bytes) -> bool:
    """Return whether `body`, gzipped or not, has the root element of a sitemap or sitemap index."""
    parser: XMLPullParser[XmlElement] = XMLPullParser(["start"])
    with suppress(ParseError, ValueError, LookupError):
        parser.feed(_decompress_sitemap(body[:_MAX_PROLOG_BYTES], _MAX_PROLOG_BYTES))
        for event in parser.read_events():
            root = event[-1]
            assert isinstance(root, XmlElement)
            return root.tag.rpartition("}")[2] in ("urlset", "sitemapindex")
    return False


def read_start_sitemap(body: bytes, url: str, charset: str | None) -> ExtractionResult:
    """Return a result whose `sitemap_urls` are those that the sitemap `body` at `url` lists."""
    references = read_sitemap(body, url, charset).references
    return ExtractionResult(sitemap_urls=tuple(reference.url for reference in references))


def extract_sitemap_references(robots_text: str, url: str) -> tuple[Reference, ...]:
    """Return the sitemaps that `robots_text` lists, resolved against `url`."""
    sitemap_urls = (parse_url(raw_url, url) for raw_url in _SITEMAP_LINE.findall(robots_text))
    return tuple(Reference(target, ReferenceType.SITEMAP) for target in sitemap_urls if target)


def _decompress_sitemap(body: bytes, max_bytes: int) -> bytes:
    if body.startswith(GZIP_START):
        with suppress(zlib_ng.error):  # type: ignore[arg-type]
            body = zlib_ng.decompressobj(31).decompress(body, max_bytes)
    return body.removeprefix(BOM_UTF8).lstrip()


def _iter_text_locations(body: bytes) -> Iterator[tuple[str, ReferenceType]]:
    return ((line, ReferenceType.LISTED) for line in body.decode("utf-8-sig", "replace").split())


def _iter_xml_locations(body: bytes) -> Iterator[tuple[str, ReferenceType]]:
    parser: XMLPullParser[XmlElement] = XMLPullParser()
    with suppress(ParseError, ValueError, LookupError):
        for start in range(0, len(body), 1 << 16):
            parser.feed(body[start : start + (1 << 16)])
            for event in parser.read_events():
                entry = event[-1]
                assert isinstance(entry, XmlElement)
                namespace, brace, local_name = entry.tag.rpartition("}")
                if local_name in ("url", "sitemap"):
                    use = ReferenceType.LISTED if local_name == "url" else ReferenceType.SITEMAP
                    yield entry.findtext(f"{namespace}{brace}loc", ""), use
                    entry.clear()


def _iter_raw_urls(element: Element) -> Iterator[tuple[str, ReferenceType]]:
    if element.tag != "link":
        attributes = _ATTRIBUTES.get(element.tag, _ATTRIBUTES["body"])
    else:
        rel = set((element.attr("rel") or "").lower().split())
        if rel & _UNFETCHED_RELS:
            return
        if "stylesheet" in rel:
            use = ReferenceType.STYLE
        elif any("icon" in word for word in rel):
            use = ReferenceType.IMAGE
        else:
            use = ReferenceType.OTHER if rel & _PRELOAD_RELS else ReferenceType.LINK
        attributes = {"href": use, "imagesrcset": ReferenceType.IMAGE}
    for name, use in attributes.items():
        if value := (element.attr(name) or "").strip():
            for raw_url in _SRCSET_CANDIDATE.findall(value) if name.endswith("srcset") else [value]:
                yield raw_url, use


def _add_css_references(extraction: ExtractionResult, resolver: HrefResolver, sheet: str) -> None:
    for token in _CSS.finditer(sheet):
        is_url = token["import"] or token["density"]
        raw_url = token["url"] or (token["string"] if is_url else "") or ""
        raw_url = raw_url[1:-1] if raw_url[:1] in "'\"" else raw_url
        raw_url = _CSS_ESCAPE.sub(_decode_css_escape, raw_url)
        if raw_url and not raw_url.startswith("#") and len(extraction.references) < MAX_LINKS:
            asset_type = ReferenceType.OTHER if _FONT.search(raw_url) else ReferenceType.IMAGE
            use = ReferenceType.STYLE if token["import"] else asset_type
            _add_reference(extraction, resolver, raw_url, use, "")


def _decode_css_escape(escape: re.Match[str]) -> str:
    code = int(escape[1] or "0", 16)
    return chr(code) if 0 < code < 0xD800 or 0xDFFF < code <= 0x10FFFF else escape[2] or ""


def _add_reference(
    extraction: ExtractionResult,
    resolver: HrefResolver,
    raw_url: str,
    use: ReferenceType,
    text: str,
) -> None:
    references = extraction.references
    href, _, fragment = raw_url.partition("#")
    if url := resolver[href]:
        references[Reference(url, use, text, fragment and sanitize_line(fragment, 1000))] = None
    elif href in resolver.malformed_hrefs:
        references[Reference(sanitize_line(raw_url), ReferenceType.MALFORMED, text)] = None

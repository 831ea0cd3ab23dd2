"""Extract a page's title and links as a browser with scripts disabled would."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import batched
from time import thread_time
from typing import NamedTuple
from urllib.parse import quote

import can_ada
import turbohtml
from turbohtml import Document, Element, Namespace
from w3lib.encoding import resolve_encoding

from analysis.records import Link, PageFeatures, Reference, Region
from analysis.rules.page_rules import PageRules
from analysis.text.sanitization import sanitize_line
from analysis.urls.canonicalization import Identifier, get_default_identifier
from analysis.urls.parsing import MAX_URL_LENGTH, format_web_url, get_origin, parse_url, split_url
from issuespider.parsing.content.link_filter import BANNER_NOTE, BannerDetector, get_control_note
from issuespider.parsing.content.script_links import find_scripted_links, get_scripted_href
from issuespider.parsing.content.signatures import DEFAULT_PAGE_RULES, CompiledRules, compile_rules
from issuespider.parsing.link_regions import RegionClassifier

MAX_LINKS = 50_000
MAX_FRAMES = 200
MAX_TAGS = 300_000
MAX_TOTAL_URL_LENGTH = 16 << 20  # a long <base> multiplies a small page
# CPU time for parsing, and again for the links. Misnested tags can make either quadratic.
# A well-formed page at all the other limits needs a fraction of it.
MAX_CPU_SECONDS = 2.0
MAX_REFRESH_SECONDS = 30  # a later refresh is a reload or a session timeout, not a redirect

_SAFE_BYTES, _SAFE_TAGS = 200_000, 30_000  # too little markup to be slow, however it is nested
_CHUNK_BYTES = 1 << 13
_COMPLEXITY_NOTE = "pages cut as too complex"
_REFRESH = re.compile(
    r"\s*+(?=[\d.])(\d{0,9}+)(?:\.[\d.]*+)?(?=[;,\s])\s*+[;,]?\s*+(?:url\s*+=\s*+)?(['\"]?)(.*)",
    re.IGNORECASE | re.DOTALL | re.ASCII,
)
_NOFOLLOW = re.compile(r"nofollow|(?:^|,)\s*+none\b", re.IGNORECASE)
_OTHER_SCHEME = re.compile(r"(?!https?:)[a-z][a-z\d+.-]*+:", re.IGNORECASE)
# An absolute URL or path that the URL parser would leave as it is: a lower-case ASCII host that
# is no IP address, no dot segment, and nothing to escape.
_match_normalized = re.compile(
    r"(https?://(?:(?!xn--)[a-z\d-]++\.)++[a-z]++)?(?=/)(?:/[\w~@-][\w.%~+,=:@-]*+)*+/?"
    r"(?:\?[\w.%~+,=:@&/-]*+)?",
    re.ASCII,
).fullmatch
_UNENCODABLE = re.compile(rb"&#(\d+);")
_PRINTABLE_ASCII = bytes(range(0x21, 0x7F))
_C0_CONTROL_OR_SPACE = "".join(map(chr, range(0x21)))
_EXPANDED_URL_ATTRIBUTES = "data-expanded-url", "data-full-url", "title"
_EXPANDED_ANCHORS = ", ".join(f"a[{name}^=http]" for name in _EXPANDED_URL_ATTRIBUTES)
_ABSOLUTE_URL = re.compile(r"https?://[^\s…]++(?<!\.\.\.)")


class Refresh(NamedTuple):
    """The target and delay of a Refresh header or meta element."""

    url: str
    seconds: int


@dataclass
class ExtractionResult:
    """The data extracted from one response body."""

    title: str = ""
    document: Document | None = None  # if the body is HTML
    base_url: str = ""
    refresh: Refresh | None = None
    addresses: dict[str, None] = field(default_factory=dict)  # an ordered set
    links: dict[Link, Element] = field(default_factory=dict)
    frames: dict[str, None] = field(default_factory=dict)
    notes: Counter[str] = field(default_factory=Counter)
    rel: str = ""  # from the robots meta element; applies to every link
    references: dict[Reference, None] = field(default_factory=dict)
    ids: set[str] = field(default_factory=set)
    text: str = ""
    features: PageFeatures | None = None
    sitemap_urls: tuple[str, ...] = ()
    is_file: bool = False  # the reader found that the body is not a web page
    identifier: Identifier = field(default_factory=get_default_identifier)

    def get_host(self, url: str) -> str:
        """Return the folded host of the parsed `url`, by the rules of `identifier`."""
        return self.identifier.hosts.fold_host(split_url(url)[1])

    def get_domain(self, url: str) -> str:
        """Return the registered domain of the parsed `url`, by the rules of `identifier`."""
        return self.identifier.hosts.get_domain(self.get_host(url))


type TextAnalyzer = Callable[[Document, str, ExtractionResult], None]  # updates the result


def parse_page(
    body: bytes, url: str, charset: str | None, identifier: Identifier | None = None
) -> tuple[Document, HrefResolver, ExtractionResult]:
    """Parse `body` from `url`. Return its DOM, its href resolver and its title and metadata."""
    extraction = ExtractionResult(identifier=identifier or get_default_identifier())
    try:
        document = _parse_document(body, charset, extraction.notes)
    except LookupError:  # browsers ignore a charset that they do not know
        document = _parse_document(body, None, extraction.notes)
    title = next(_iter_html_elements(document, "title"), None)
    extraction.title = sanitize_line(title.text) if title else ""
    hrefs = (tag.attr("href") for tag in _iter_html_elements(document, "base"))
    base_href = next((href for href in hrefs if href is not None), "")
    base = (base_href and _parse_bounded_url(base_href, url)) or url
    extraction.document, extraction.base_url = document, base
    extraction.rel = _read_metas(document, base, extraction)
    return document, HrefResolver(base, document.encoding, extraction.notes), extraction


def read_page(
    body: bytes,
    url: str,
    charset: str | None,
    *,
    describe_internal: bool,
    analyze_text: TextAnalyzer | None = None,
    rules: PageRules = DEFAULT_PAGE_RULES,
    identifier: Identifier | None = None,
) -> ExtractionResult:
    """Extract the links of `body` from `url`, then call `analyze_text` if it is given.

    Internal links get their text and region only if `describe_internal`.
    `rules` identify the external links that are dropped, and counted in the result's notes.
    `identifier` compares hosts, and defaults to that of the default rules.
    """
    document, resolver, extraction = parse_page(body, url, charset, identifier)
    _read_frames(document, resolver, extraction)
    internal_prefix = None if describe_internal else extraction.identifier.get_site_prefix(url)
    _read_links(document, url, resolver, extraction, internal_prefix, compile_rules(rules))
    for target, element in _find_head_links(document, url, resolver, extraction):
        extraction.addresses[target] = None
        if describe_internal and extraction.get_host(target) == extraction.get_host(url):
            link = Link(target, region=Region.NAVIGATION, rel=extraction.rel)
            extraction.links.setdefault(link, element)
    if analyze_text:
        analyze_text(document, url, extraction)
    return extraction


def parse_refresh(content: str, base: str) -> Refresh | None:
    """Parse the `content` of a Refresh header or meta element against the URL `base`.

    Return None if it has no target, or its delay exceeds `MAX_REFRESH_SECONDS`.
    """
    parts = _REFRESH.fullmatch(content)
    if parts is None or (seconds := int(parts[1] or 0)) > MAX_REFRESH_SECONDS:
        return None
    target = parts[3].partition(parts[2])[0] if parts[2] else parts[3]
    url = _parse_bounded_url(target, base) if target.strip() else None
    return Refresh(url, seconds) if url else None


def _read_links(
    document: Document,
    url: str,
    resolver: HrefResolver,
    extraction: ExtractionResult,
    internal_prefix: str | None,
    rules: CompiledRules,
) -> None:
    """Add the page's links to `extraction`.

    Targets under `internal_prefix` get no `Link`, unless "/@" may make them an account.
    """
    page_rel, addresses, links = extraction.rel, extraction.addresses, extraction.links
    classify_anchor = RegionClassifier(document.find_all("style"), rules.hint_names).classify_anchor
    banners, host = BannerDetector(rules), extraction.get_host(url)
    expanded_anchors = set(document.select(_EXPANDED_ANCHORS))

    def add_link(element: Element, target: str) -> None:
        region, hidden, _, is_in_overlay = classify_anchor(element)
        text = get_anchor_text(element)
        in_banner = is_in_overlay and banners.is_in_banner(element.parent)
        note = BANNER_NOTE if in_banner else get_control_note(element, text, target, region, rules)
        if note and extraction.get_host(target) != host:
            extraction.notes[note] += 1
            return
        rel = element.attr("rel")
        rel = _normalize_rel(rel[:200], page_rel) if rel else page_rel
        is_expanded = expanded_anchors and element in expanded_anchors
        expanded_url = _get_expanded_url(element, target) if is_expanded else ""
        addresses[target] = None
        links.setdefault(Link(target, text, region, hidden, rel, -1, expanded_url), element)

    anchors = _find_anchors(document, extraction.notes)
    for batch in resolver.iter_batches(anchors):
        for anchor in batch:
            href = anchor.attr("href")
            if href is None and (href := anchor.attr("xlink:href")) is None:
                continue
            if target := resolver[href]:
                if internal_prefix and target.startswith(internal_prefix) and "/@" not in target:
                    addresses[target] = None
                else:
                    add_link(anchor, target)
    for batch in resolver.iter_batches(find_scripted_links(document)[: MAX_LINKS - len(anchors)]):
        for element in batch:
            href = get_scripted_href(element, rules)
            if href and (target := resolver[href]) and target not in addresses:
                if host in split_url(target)[3]:  # a share button passes on the page's URL
                    continue
                if internal_prefix and target.startswith(internal_prefix) and "/@" not in target:
                    addresses[target] = None
                else:
                    add_link(element, target)


def _get_expanded_url(anchor: Element, target: str) -> str:
    """Return the URL other than `target` that the attributes of `anchor` declare, or ""."""
    for name in _EXPANDED_URL_ATTRIBUTES:
        value = (anchor.attr(name) or "").strip()
        if _ABSOLUTE_URL.fullmatch(value) and (url := _parse_bounded_url(value, target)):
            return "" if url == target else url
    return ""


def _find_head_links(
    document: Document, url: str, resolver: HrefResolver, extraction: ExtractionResult
) -> Iterator[tuple[str, Element]]:
    """Yield the next page, and the translations of a page that has no other internal links."""
    elements = document.select("link[rel~=next i]")
    if alternates := document.select("link[hreflang][rel~=alternate i]"):
        host = extraction.get_host(url)
        other_urls = (target for target in extraction.addresses if target != url)
        if host not in map(extraction.get_host, other_urls):
            elements += alternates
    for element in elements[:MAX_FRAMES]:
        target = resolver[element.attr("href") or ""]
        if target and target != url and extraction.get_domain(target) == extraction.get_domain(url):
            yield target, element


def _parse_document(body: bytes, charset: str | None, notes: Counter[str]) -> Document:
    if len(body) > _SAFE_BYTES and body.count(b"<") > _SAFE_TAGS:
        end = _measure_parsable_length(body, charset)
        if end < len(body):
            body = body[:end]
            notes[_COMPLEXITY_NOTE] = 1
    document = turbohtml.parse(
        body,
        encoding=charset,
        detect_encoding=True,
        positions=False,
        allow_declarative_shadow_roots=False,
    )
    if document.find_all("template"):  # inert, unless it declares a shadow tree
        document.remove("template:not([shadowrootmode])")
    return document


def _measure_parsable_length(body: bytes, charset: str | None) -> int:
    """Return how many bytes of `body` are within the limits, by an incremental trial parse."""
    encoding = turbohtml.parse(body[:1024], encoding=charset).encoding or "utf-8"
    parser = turbohtml.IncrementalParser(encoding=encoding, positions=False)
    deadline = thread_time() + MAX_CPU_SECONDS
    tag_count = 0
    for start in range(0, len(body), _CHUNK_BYTES):
        chunk = body[start : start + _CHUNK_BYTES]
        parser.feed(chunk)
        tag_count += chunk.count(b"<")
        if tag_count > MAX_TAGS or thread_time() > deadline:
            return max(body.rfind(b"<", 0, start), 0)  # never inside a character
    return len(body)


def _iter_html_elements(document: Document, tag: str) -> Iterator[Element]:
    """Yield the `tag` elements in the HTML namespace, excluding those in SVG."""
    return (element for element in document.find_all(tag) if element.namespace is Namespace.HTML)


def _parse_bounded_url(text: str, base: str) -> str | None:
    """Parse the URL `text` unless it is overlong: encoding a Unicode host is quadratic."""
    return parse_url(text, base) if len(text) <= MAX_URL_LENGTH else None


def _read_metas(document: Document, base: str, extraction: ExtractionResult) -> str:
    """Set `extraction.refresh`, and return the `rel` that applies to every link."""
    for meta in document.select("meta[http-equiv=refresh i]")[:10]:
        # In <noscript> it is a redirect only on a stub page, which `stubs` decides.
        if not extraction.refresh and not meta.closest("noscript"):
            extraction.refresh = parse_refresh(meta.attr("content") or "", base)
    directives = (meta.attr("content") or "" for meta in document.select("meta[name=robots i]"))
    return "nofollow" if any(map(_NOFOLLOW.search, directives)) else ""


def _read_frames(document: Document, resolver: HrefResolver, extraction: ExtractionResult) -> None:
    frames = document.find_all("frame") + document.find_all("iframe")
    if len(frames) > MAX_FRAMES:
        extraction.notes["frames past the limit for a page"] = len(frames) - MAX_FRAMES
    for batch in resolver.iter_batches(frames[:MAX_FRAMES]):
        for frame in batch:
            if (source := (frame.attr("src") or "").strip()) and (frame_url := resolver[source]):
                extraction.frames[frame_url] = None
                # A frameset presents another site as its own. An iframe only embeds, like an image.
                if frame.tag == "frame":
                    extraction.links[Link(frame_url)], extraction.addresses[frame_url] = frame, None


def _find_anchors(document: Document, notes: Counter[str]) -> list[Element]:
    # One tag is looked up in an index, and two need a tree traversal.
    anchors = document.select("a, area") if document.find_all("area") else document.find_all("a")
    if len(anchors) > MAX_LINKS:
        anchors = document.select("a[href], area[href]")
        if len(anchors) > MAX_LINKS:
            notes["links past the limit for a page"] = len(anchors) - MAX_LINKS
    return anchors[:MAX_LINKS]


class HrefResolver(dict[str, str | None]):
    """A cache that maps each href of one page to its absolute http(s) URL, or None."""

    def __init__(self, base: str, encoding: str | None, notes: Counter[str]) -> None:
        self._base = can_ada.parse(base)
        self._origin = get_origin(base)[:-1]
        self._codec = None if not encoding or "UTF" in encoding else resolve_encoding(encoding)
        self._notes = notes
        self.malformed_hrefs: set[str] = set()
        self._character_count = 0
        self._deadline = thread_time() + MAX_CPU_SECONDS

    def iter_batches(self, elements: list[Element]) -> Iterator[tuple[Element, ...]]:
        """Yield `elements` in batches until the page exceeds its URL length or CPU limit."""
        for batch in batched(elements, 128, strict=False):
            if self._character_count > MAX_TOTAL_URL_LENGTH or thread_time() > self._deadline:
                self._notes[_COMPLEXITY_NOTE] = 1
                return
            yield batch

    def __missing__(self, href: str) -> str | None:
        url: str | None
        if match := _match_normalized(href):
            url = href if match.lastindex else self._origin + href
        else:
            url = self._parse_href(href)
        if url:
            if (length := len(url)) > MAX_URL_LENGTH:
                url = None
                self._notes["links with an overlong address"] += 1
            else:
                self._character_count += length
        self[href] = url
        return url

    def _parse_href(self, href: str) -> str | None:
        url_text = href
        if len(href) > MAX_URL_LENGTH:
            url_text = href.partition("#")[0].strip(_C0_CONTROL_OR_SPACE)
            if len(url_text) > MAX_URL_LENGTH:  # too slow to parse, if it is a Unicode host
                return None if _OTHER_SCHEME.match(url_text) else url_text
        if self._codec and not url_text.isascii():
            url_text = _encode_query(url_text, self._codec)
        try:
            return format_web_url(self._base + url_text)
        except ValueError:
            self.malformed_hrefs.add(href)
            self._notes["links with a malformed address"] += 1
            return None


def _encode_query(href: str, codec: str) -> str:
    """Return `href` with its query encoded in `codec`, as the URL Standard specifies."""
    stripped_href = re.sub(r"[\t\n\r]", "", href.strip(_C0_CONTROL_OR_SPACE))
    prefix, separator, query = stripped_href.partition("#")[0].partition("?")
    encoded_query = _UNENCODABLE.sub(rb"%26%23\1%3B", query.encode(codec, "xmlcharrefreplace"))
    return prefix + separator + quote(encoded_query, _PRINTABLE_ASCII)


@lru_cache(1 << 8)
def _normalize_rel(raw_rel: str, page_rel: str) -> str:
    words = f"{raw_rel} {page_rel}".lower().replace(",", " ").split()
    return sanitize_line(" ".join(dict.fromkeys(words)))


def get_anchor_text(anchor: Element) -> str:
    """Return the text of `anchor`, or else its image's `alt`, its `aria-label` or its `title`."""
    text = anchor.text
    if "{" in text:  # perhaps from a script or style inside
        text = anchor.remove("script, style").text
    if not text or text.isspace():
        image = anchor.find("img") or anchor
        text = image.attr("alt") or anchor.attr("aria-label") or anchor.attr("title") or ""
    return sanitize_line(text[:10_000])

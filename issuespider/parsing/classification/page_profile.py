"""Measure a short page: its visible text, its links and its scripts."""

import re
from functools import cached_property

from turbohtml import Document, Element, Node, Text

from analysis.text.sanitization import sanitize_line
from analysis.urls.hosts import get_public_suffix
from analysis.urls.parsing import get_origin, parse_url, split_port, split_url
from issuespider.parsing.content.link_filter import BannerDetector
from issuespider.parsing.content.phrases import tokenize_text
from issuespider.parsing.content.script_links import has_real_href
from issuespider.parsing.content.signatures import OWN_HOST, CompiledRules
from issuespider.parsing.link_extraction import ExtractionResult
from issuespider.parsing.main_text import INLINE_TAGS, NON_TEXT_TAGS

# A page above any of these limits is a full page, whatever its text.
MAX_TEXT_LENGTH = 4000
_MAX_ANCHOR_COUNT = 50
_MAX_PATH_COUNT = 12  # distinct paths of its own site that it links to
_MAX_NODE_COUNT = 5000

_MIN_NAVIGATION_LINKS = 3
_MAX_SENTENCE_LENGTH = 200
_SENTENCE_END = re.compile(r"(?<=[.!?])\s|[。！？]")
_QUOTATION = re.compile(r'["“„«「][^"“”«»「」]{0,200}+["“”»」]')
_PARKING_SUBDOMAIN = re.compile(r"^ww\d+\.")
_URL_SEPARATOR = re.compile("[/=]")
_EXECUTABLE_TYPE = re.compile(r"|module|.*script.*", re.IGNORECASE)


class PageProfile:
    """The features that distinguish a site's own page from a stub or an interstitial."""

    def __init__(
        self,
        document: Document,
        url: str,
        extraction: ExtractionResult,
        rules: CompiledRules,
        blocks: list[tuple[str, Node | None]],
    ) -> None:
        self.document, self.url, self.rules = document, url, rules
        self.title, self.base_url = extraction.title, extraction.base_url
        self.blocks = blocks  # each run of text, with the element that holds its start
        self.text_length = sum(len(text) for text, _ in blocks)
        self.get_domain = extraction.get_domain
        self.domain = self.get_domain(url)
        self.banners = BannerDetector(rules)
        host = split_port(extraction.get_host(url))[0]
        self.has_parking_subdomain = bool(_PARKING_SUBDOMAIN.match(host))
        self._host = _PARKING_SUBDOMAIN.sub("", host)

    @cached_property
    def links(self) -> dict[str, Element]:
        """The anchors by target, except legal links, links to this page and those in banners."""
        links: dict[str, Element] = {}
        for anchor in filter(has_real_href, self.document.select("a, area")):
            target = parse_url(anchor.attr("href") or "", self.base_url)
            if target and target != self.url and not self.banners.is_in_banner(anchor):
                label = f"{split_url(target)[2]} {anchor.text[:200]}"
                if not self.rules.legal_words.matches_text(label):
                    links.setdefault(target, anchor)
        return links

    @cached_property
    def external_domains(self) -> set[str]:
        """The other domains that `links` point to."""
        return set(map(self.get_domain, self.links)) - {self.domain}

    @cached_property
    def has_navigation(self) -> bool:
        """Whether the page links to several other pages of its site."""
        # A parking page's search links differ only by query, and are not in a menu.
        paths = {
            target if anchor.closest("nav, header, [class*=menu]") else split_url(target)[2]
            for target, anchor in self.links.items()
            if self.get_domain(target) == self.domain
        }
        return len(paths - {split_url(self.url)[2]}) >= _MIN_NAVIGATION_LINKS

    @cached_property
    def content_length(self) -> int:
        """The length of the text outside cookie banners."""
        return sum(len(text) for text, node in self.blocks if not self.banners.is_in_banner(node))

    @cached_property
    def headings(self) -> list[str]:
        """The title and the first top-level heading."""
        heading = self.document.select_one("h1") or self.document.select_one("h2")
        return [self.title, sanitize_line(heading.text)] if heading else [self.title]

    @cached_property
    def heading_sentences(self) -> list[list[str]]:
        """The tokens of each sentence in `headings`."""
        return self._split_sentences(self.headings)

    @cached_property
    def is_titled_by_host(self) -> bool:
        """Whether every heading consists of the host name alone."""
        sentences = [tokens for tokens in self.heading_sentences if tokens]
        return bool(sentences) and all(
            tokens[-1] == OWN_HOST and len(tokens) <= 2 for tokens in sentences
        )

    @cached_property
    def body_sentences(self) -> list[list[str]]:
        """The tokens of each short sentence, outside quotations and external anchors' labels."""
        labels = {
            sanitize_line(anchor.text)
            for target, anchor in self.links.items()
            if anchor.closest("li") and self.get_domain(target) != self.domain
        }
        return self._split_sentences([text for text, _ in self.blocks if text not in labels])

    @cached_property
    def scripts(self) -> list[Element]:
        """The executable script elements."""
        scripts = self.document.find_all("script")
        return [tag for tag in scripts if _EXECUTABLE_TYPE.fullmatch((tag.attr("type") or "")[:99])]

    @cached_property
    def app_roots(self) -> list[Element]:
        """The elements that a script framework mounts on."""
        return self.rules.app_roots.select_elements(self.document)

    @cached_property
    def has_data_form(self) -> bool:
        """Whether a form has more fields than a captcha needs."""
        select = self.document.select
        return len(select("input[type=text i], input:not([type])")) > 1 or bool(
            select("textarea:not([name*=captcha]), input[type=email i], input[type=password i]")
        )

    @cached_property
    def _host_names(self) -> list[str]:
        """The page's host, and one that its URL ends with, as a seller's /name/a.org does."""
        name = _URL_SEPARATOR.split(self.url.lower().rstrip("/"))[-1].removeprefix("www.")
        names = [name, self._host] if get_public_suffix(name) else [self._host]
        return [name for name in dict.fromkeys(names) if "." in name]

    def _split_sentences(self, texts: list[str]) -> list[list[str]]:
        sentences = []
        for text in map(str.lower, texts):
            for host in self._host_names:
                text = text.replace(host, f" {OWN_HOST} ")
            text = _QUOTATION.sub(lambda match: match[0] if OWN_HOST in match[0] else " ", text)
            parts = _SENTENCE_END.split(text)
            sentences += [
                tokenize_text(part) for part in parts if len(part) <= _MAX_SENTENCE_LENGTH
            ]
        return sentences


def build_page_profile(
    url: str, extraction: ExtractionResult, rules: CompiledRules
) -> PageProfile | None:
    """Return the profile of the page at `url`, or None if `extraction` is of a full page."""
    document = extraction.document
    if document is None or len(anchors := document.find_all("a")) > _MAX_ANCHOR_COUNT:
        return None
    prefixes = "/", get_origin(url)
    paths = {(anchor.attr("href") or "").partition("?")[0] for anchor in anchors}
    if sum(path.startswith(prefixes) and path[:2] != "//" for path in paths) > _MAX_PATH_COUNT:
        return None
    paragraph_length = 0
    for paragraph in document.find_all("p", limit=200):  # much faster than `_collect_blocks`
        paragraph_length += len(paragraph.text.strip())
        if paragraph_length > MAX_TEXT_LENGTH:
            return None
    blocks = _collect_blocks(document)
    return None if blocks is None else PageProfile(document, url, extraction, rules, blocks)


def _collect_blocks(document: Document) -> list[tuple[str, Node | None]] | None:
    """Return the text blocks of `document`, or None if it exceeds a limit."""
    blocks: list[tuple[str, Node | None]] = []
    pending: list[Node | None] = [None, *reversed(document.children)]  # None ends a block
    parts: list[str] = []
    parent: Node | None = None
    length = 0
    for _ in range(_MAX_NODE_COUNT):
        if not pending:
            return blocks
        node = pending.pop()
        if type(node) is Text:
            if parts or not node.data.isspace():
                parent = parent if parts else node.parent
                parts.append(node.data)
            continue
        is_element = type(node) is Element and node.tag not in NON_TEXT_TAGS
        if node is None or (type(node) is Element and node.tag not in INLINE_TAGS):
            if parts:
                blocks.append((text := " ".join("".join(parts).split()), parent))
                parts = []
                if (length := length + len(text)) > MAX_TEXT_LENGTH:
                    return None
            if is_element:
                pending.append(None)
        elif parts and type(node) is Element and node.tag == "a":
            parts.append(" ")  # style sheets often separate an anchor from the text before it
        if node is not None and is_element:
            pending += reversed(node.children)
    return None

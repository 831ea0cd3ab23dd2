"""Extract seed URLs from prose, Markdown, HTML, sitemaps and tables."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import turbohtml

from analysis.errors import UserError
from analysis.text.sanitization import sanitize_line
from analysis.urls.canonicalization import Identifier, get_default_identifier
from analysis.urls.parsing import MAX_URL_LENGTH, parse_url
from analysis.urls.text_extraction import EMAIL_REASON, MALFORMED_REASON, Rejection, find_urls
from issuespider.inputs.crawls import read_crawl_seeds
from issuespider.inputs.sitemaps import is_sitemap, read_locations
from issuespider.inputs.table_reader import InputDocument, Row, read_file, read_text
from issuespider.inputs.values import iter_input_parts
from issuespider.runtime.terminal import print_message

MAX_SEEDS = 100_000
NO_ADDRESS = "no web address"

_MAX_QUOTE_LENGTH = 200
_MAX_LISTED_ENTRIES = 20

_DOCUMENT = re.compile(r"<(?:!doctype\s+html|html|head|body)[\s>]", re.IGNORECASE)
_ANCHOR = re.compile(r"<(?:a|area)\s[^<>]*\bhref\s*+=", re.IGNORECASE)
# An anchor with its label, or any other tag. Markdown's <https://a.org> does not match.
_TAG = re.compile(r"<a\s[^<>]*+>[^<]*+|</?[a-z][a-z\d]*+(?:\s[^<>]*+|/)?>", re.IGNORECASE)
_EMBED = re.compile(r"<(?:img|script|link|iframe)\s[^<>]*+>", re.IGNORECASE)
_SCHEME = re.compile(r"[a-z][a-z\d+.-]*+:", re.IGNORECASE)


class SkippedLine(NamedTuple):
    line_number: int
    text: str
    reason: str

    def __str__(self) -> str:
        return f"line {self.line_number}: {self.reason}: {self.text}"


@dataclass
class ExtractedSeeds:
    pages: dict[str, str] = field(default_factory=dict)  # the first URL variant of each page
    skipped_lines: list[SkippedLine] = field(default_factory=list)
    duplicate_count: int = 0
    identifier: Identifier = field(default_factory=get_default_identifier, compare=False)

    @property
    def urls(self) -> tuple[str, ...]:
        return tuple(self.pages.values())

    @property
    def rejected_addresses(self) -> list[SkippedLine]:
        """The `skipped_lines` that resemble a URL, unlike a header."""
        return [entry for entry in self.skipped_lines if entry.reason != NO_ADDRESS]

    def add_url(self, url: str) -> None:
        """Add `url`, or count it as a duplicate. Raise `UserError` past `MAX_SEEDS`."""
        address = self.identifier.identify_url(url)
        self.duplicate_count += address.page in self.pages
        # A capture URL is not unwrapped, since the live page may no longer exist.
        is_capture = address.url != url and self.identifier.unwrapper.parse_capture(url)
        self.pages.setdefault(address.page, url if is_capture else address.url)
        if len(self.pages) > MAX_SEEDS:
            raise UserError(f"There are more than {MAX_SEEDS:,} seeds, which is the limit.")

    def merge_seeds(self, other: ExtractedSeeds) -> None:
        """Add the URLs, duplicate count and skipped lines of `other`."""
        for url in other.urls:
            self.add_url(url)
        self.duplicate_count += other.duplicate_count
        self.skipped_lines += other.skipped_lines


def read_seeds(value: object, identifier: Identifier | None = None) -> ExtractedSeeds:
    """Return the seeds in `value`: any mixture of files, earlier crawls and text with URLs."""
    seeds = ExtractedSeeds(identifier=identifier or get_default_identifier())
    for part in iter_input_parts(value, read_crawl_seeds):
        if isinstance(part, list):
            for url in part:
                seeds.add_url(url)
        else:
            source = read_file(part) if isinstance(part, Path) else read_text(part)
            seeds.merge_seeds(extract_seeds(source, identifier))
    return seeds


def read_urls(value: object, option: str) -> tuple[str, ...]:
    """Return the URLs in `value`, read as seeds, and print those that `option` rejects."""
    result = read_seeds(value)
    for line in format_unusable(result.rejected_addresses):
        print_message(f"Not used in {option}: {line}")
    return result.urls


def format_unusable(entries: list[SkippedLine]) -> list[str]:
    """Return a line for each of the first `entries`, and one that counts the rest."""
    lines = [str(entry) for entry in entries[:_MAX_LISTED_ENTRIES]]
    omitted_count = len(entries) - len(lines)
    return [*lines, f"and {omitted_count:,} more"] if omitted_count else lines


def extract_seeds(source: InputDocument, identifier: Identifier | None = None) -> ExtractedSeeds:
    """Return the pages in `source`, deduplicated by `identifier`, and the skipped lines."""
    seeds = ExtractedSeeds(identifier=identifier or get_default_identifier())
    skip_reasons: list[Rejection]
    hrefs: Iterable[tuple[int, str, str | None]] | None = None
    if is_sitemap(source.text):
        hrefs = ((index, url, None) for index, url in enumerate(read_locations(source.text), 1))
    elif _is_page_source(source.text):
        hrefs = _iter_hrefs(source.text)
    if hrefs is not None:
        for line_number, href, base in hrefs:
            skip_reasons = []
            urls = _resolve_href(href, base, skip_reasons)
            _add_row(seeds, urls, skip_reasons, Row(line_number, [href]))
        return seeds
    for row in source.rows:
        skip_reasons = []
        urls = (url for cell in row.cells for url in _extract_cell_urls(cell, skip_reasons))
        if not _add_row(seeds, urls, skip_reasons, row) and not skip_reasons:
            _add_row(seeds, (), [Rejection(NO_ADDRESS, " ".join(row.cells))], row)
    return seeds


def _add_row(
    seeds: ExtractedSeeds, urls: Iterable[str], skip_reasons: list[Rejection], row: Row
) -> bool:
    """Add the `urls` of `row` and then its `skip_reasons`. Return whether it had a URL."""
    has_url = False
    for url in urls:
        seeds.add_url(url)
        has_url = True
    row_text = " ".join(row.cells)
    quotes_row = not has_url and len(skip_reasons) == 1 and len(row_text) <= _MAX_QUOTE_LENGTH
    for reason, text in dict.fromkeys(skip_reasons):
        if not (has_url and reason == EMAIL_REASON):  # a contact next to a URL is not an error
            quote = sanitize_line(row_text if quotes_row else text, _MAX_QUOTE_LENGTH)
            seeds.skipped_lines.append(SkippedLine(row.line_number, quote, reason))
    return has_url


def _is_page_source(text: str) -> bool:
    """Return whether `text` is HTML, as opposed to Markdown or notes that contain some."""
    text = text.strip()
    if not text.startswith("<"):
        return False
    if _DOCUMENT.search(text, 0, 4096):
        return True
    return text.endswith(">") and "](" not in text and _ANCHOR.search(text) is not None


def _extract_cell_urls(cell: str, skip_reasons: list[Rejection]) -> Iterator[str]:
    if "<" in cell:
        if _ANCHOR.search(cell):
            for _, href, base in _iter_hrefs(cell):
                yield from _resolve_href(href, base, skip_reasons)
            cell = _TAG.sub(" ", cell)
        else:
            cell = _EMBED.sub(" ", cell)
    if "." in cell or ":" in cell or "," in cell:
        yield from find_urls(cell, skip_reasons)


def _iter_hrefs(markup: str) -> Iterator[tuple[int, str, str | None]]:
    """Yield the line number, `href` and base URL of each link in `markup`."""
    document = turbohtml.parse(markup).remove("template")
    base = parse_url(document.base_url()[:MAX_URL_LENGTH])
    for anchor in document.select("a[href], area[href]"):
        yield anchor.source_line or 1, (anchor.attr("href") or "").strip(), base


def _resolve_href(href: str, base: str | None, skip_reasons: list[Rejection]) -> Iterator[str]:
    if not href or href.lower().startswith(("#", "javascript:")):
        return
    if href.startswith("/url?"):  # a saved page of Google's results
        href = "https://www.google.com" + href
    elif href.startswith("www.") or (href.startswith("//") and not base):
        href = "http://" + href.lstrip("/")
    if len(href) <= MAX_URL_LENGTH and (url := parse_url(href, base)):
        yield url
    elif not (scheme := _SCHEME.match(href.lower())):
        skip_reasons.append(Rejection(MALFORMED_REASON if base else "a relative link", href))
    elif scheme[0] in ("http:", "https:"):
        skip_reasons.append(Rejection(MALFORMED_REASON, href))
    else:
        reason = EMAIL_REASON if scheme[0] == "mailto:" else "not http or https"
        skip_reasons.append(Rejection(reason, href))

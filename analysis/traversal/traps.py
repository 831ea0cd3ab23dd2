"""Detects crawler traps: links that generate ever longer URLs for the same content."""

import re
from collections import Counter
from collections.abc import Iterable
from urllib.parse import unquote

from analysis.urls.parsing import get_origin, split_url

MISSING_SCHEME = "a link without http:// stacks onto the path"
WRONG_QUOTES = "a wrongly quoted link stacks onto the path"
REPEATED_PATH = "a relative link stacks onto the path"
GROWING_QUERY = "the query grows with each link"

_MAX_SEGMENT_REPEATS = 3
_MAX_QUERY_GROWTH = 3  # links in a row
_MAX_KEY_REPEATS = 2
_HOST_SEGMENT = re.compile(r"(?:https?[:;]?/+)?(?:[a-z\d-]+\.)+[a-z]{2,}(?:/|$)", re.IGNORECASE)
_QUOTE = re.compile(r"%22|'|%27|%E2%80%9[89CD]|%C2%[AB]B|&quot", re.IGNORECASE)
_MALFORMED_SUFFIX = re.compile(
    rf"/(?:{_QUOTE.pattern}|[a-z\d-]+(?:\.[a-z\d-]+)+/).*", re.IGNORECASE
)


class TrapDetector:
    """Compares each page with earlier ones, so `find_traps` must be called in crawl order."""

    def __init__(self) -> None:
        self.traps: dict[str, tuple[str, str]] = {}  # by a trap's first URL: kind, source page
        self._trap_keys: set[tuple[str, str, str]] = set()
        self._link_sets: dict[tuple[str, frozenset[str]], str] = {}  # to the first directory
        self._malformed_links: dict[str, set[str]] = {}  # by origin
        self._query_growth: dict[str, int] = {}
        self._growing_paths: set[str] = set()

    @property
    def kinds_by_url(self) -> dict[str, str]:
        return {url: kind for url, (kind, _) in self.traps.items()}

    def find_traps(self, page_url: str, urls: Iterable[str]) -> set[str]:
        """Return those of the `urls` on the page at `page_url` that must not be followed."""
        path, _, query = page_url.partition("?")
        origin = get_origin(page_url)
        directory = path[: path.rindex("/") + 1]
        if directory == origin and not query:
            return set()
        internal_urls = [url for url in urls if url.startswith(origin)]
        traps = self._find_stacked_links(page_url, directory, internal_urls)
        segments = Counter(directory[len(origin) : -1].split("/"))
        segment, repeat_count = segments.most_common(1)[0]
        if repeat_count >= _MAX_SEGMENT_REPEATS and not segment.isdigit():
            for url in internal_urls:
                if split_url(url)[2].split("/").count(segment) > repeat_count:
                    self._record_trap(url, REPEATED_PATH, page_url, segment)
                    traps.add(url)
        if query:
            traps.update(url for url in internal_urls if self._track_query(page_url, url))
        return traps

    def is_known_trap(self, url: str) -> bool:
        """Return whether the queued `url` is in a trap that was detected after it was queued."""
        if not self.traps:
            return False
        if url in self._query_growth and url.partition("?")[0] in self._growing_paths:
            return True
        return any(url.endswith(link) for link in self._malformed_links.get(get_origin(url), ()))

    def _find_stacked_links(self, page_url: str, directory: str, urls: list[str]) -> set[str]:
        """Return the trap URLs, if the page repeats the relative link that led to it.

        /docs/ may well link to /docs/docs/, so the link must also be malformed, or the page must
        have the same relative links as such a page in another directory.
        """
        origin = get_origin(page_url)
        if directory == origin:
            return set()
        links = [url[len(directory) :] for url in urls if url.startswith(directory)]
        path = directory[len(origin) - 1 :]
        for link in links:
            link_directory = link.partition("?")[0].rpartition("/")[0] or link
            if not path.endswith(f"/{link_directory}/"):
                continue
            if kind := classify_malformed_link(link):
                self._malformed_links.setdefault(origin, set()).add(f"/{link}")
            elif self._link_sets.setdefault((origin, frozenset(links)), directory) == directory:
                continue
            self._record_trap(directory + link, kind or REPEATED_PATH, page_url, kind and link)
            return {directory + link for link in links} - {page_url}
        return set()

    def _track_query(self, page_url: str, url: str) -> bool:
        """Count how often in a row the query has grown. Return whether `url` is a trap."""
        path, _, query = url.partition("?")
        page_query = page_url.partition("?")[2]
        if len(query) <= len(page_query):
            return False
        query, page_query = _unquote_fully(query), _unquote_fully(page_query)
        # ?page=1 to ?page=10 is no growth.
        if page_query not in query or query.removeprefix(page_query).isdigit():
            return False
        growth = self._query_growth.setdefault(url, self._query_growth.get(page_url, 0) + 1)
        keys = Counter(pair.partition("=")[0] for pair in re.split("[?&]", query))
        if growth > _MAX_QUERY_GROWTH or (growth > 1 and max(keys.values()) > _MAX_KEY_REPEATS):
            self._growing_paths.add(path)
            self._record_trap(url, GROWING_QUERY, page_url, path)
            return True
        return False

    def _record_trap(self, url: str, kind: str, page_url: str, cause: str) -> None:
        """Keep one URL for each `cause`, which is the link, segment or path that repeats."""
        if (key := (get_origin(url), kind, cause)) not in self._trap_keys:
            self._trap_keys.add(key)
            self.traps.setdefault(url, (kind, page_url))


def classify_malformed_link(link: str) -> str:
    """Return the kind of trap that the relative `link` can cause, if it is malformed."""
    if _QUOTE.match(link):
        return WRONG_QUOTES
    return MISSING_SCHEME if _HOST_SEGMENT.match(link) else ""


def get_malformed_suffix(url: str) -> str:
    """Return the end of `url` that a malformed relative link may have added, if any."""
    match = _MALFORMED_SUFFIX.search(url, len(get_origin(url)) - 1)
    return match[0] if match else ""


def _unquote_fully(text: str) -> str:
    """Decode the nested return addresses of a query, each of which adds a layer of escapes."""
    for _ in range(_MAX_QUERY_GROWTH + 2):
        text = unquote(text)
    return text

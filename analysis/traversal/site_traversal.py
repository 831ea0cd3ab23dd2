"""Traversal of one site: breadth first, in document order, up to a page limit.

The traversal yields each missing page and does no I/O. A worker runs it against the web, and the
coordinator runs it against the store, so both get the same result.
"""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Generator, Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct
from msgspec.structs import replace

from analysis.records import DISALLOWED_OUTCOMES, Outcome, Page, Url
from analysis.traversal.traps import TrapDetector
from analysis.urls.canonicalization import Address, AddressKind
from analysis.urls.parsing import split_port, split_url
from analysis.urls.scope import Scope, get_most_frequent_variant

MAX_REDIRECTS = 10
MAX_CONSECUTIVE_ERRORS = 5
MAX_ERRORS = 15
MAX_DOCUMENTS = 25  # PDFs in a visit

_SLOW_ERRORS = {
    Outcome.TIMEOUT,
    Outcome.NO_CONNECTION,
    Outcome.BROKEN_RESPONSE,
    Outcome.RATE_LIMITED,
}
_ABORT_OUTCOMES = {Outcome.CRAWL_DELAY, Outcome.RETRY_AFTER, Outcome.QUARANTINED}


class Check(StrEnum):
    """The kind of request that an audit makes for a list of exact URLs."""

    PAGE = "page"
    FILE = "file"  # by HEAD, unless that shows it to be a page or a style sheet
    SITEMAP = "sitemap"
    LISTED = "listed"  # only the status is needed
    EXTERNAL = "outside"  # like LISTED, on another site


class Visit(Struct, frozen=True):
    site: str
    starts: tuple[Url, ...]  # in rank order
    depth: Annotated[int, Meta(ge=1, le=100)]
    ceiling: int  # the maximum number of pages to traverse
    new_page_quota: int  # the maximum number of those that are not in `visited_pages`
    visited_pages: frozenset[str] = frozenset()  # traversed by earlier visits
    check: Check | None = None  # request exactly `starts`, and follow no link
    is_lookup: bool = False  # request the starts only to learn whether they redirect
    max_seconds: int = 0  # the time limit under a Crawl-delay; 0 is no limit
    archive_host: str = ""  # the web archive that serves the starts, if one does

    @property
    def host(self) -> str:
        return self.archive_host or self.site.partition("/")[0]


class MissingPage(NamedTuple):
    """The next URL that the traversal requires."""

    url: str
    level: int
    pending_count: int  # pages known to come after it


class TraversedPage(NamedTuple):
    """One page of a traversal, with the redirects that led to it."""

    requested: Address
    end: Address  # after redirects; outside the site if `page` is a redirect
    page: Page  # the final response
    level: int
    is_start: bool
    hops: tuple[Address, ...]  # the addresses that redirected


@dataclass
class TraversalResult:
    steps: list[TraversedPage] = field(default_factory=list)
    skipped_counts: Counter[str] = field(default_factory=Counter)  # pages not requested, by reason
    abort_reason: str = ""  # empty unless the visit was aborted
    # By page, its internal links (if they were followed) and its frames.
    internal_links: dict[str, list[Address]] = field(default_factory=dict)
    frames: dict[str, list[Address]] = field(default_factory=dict)
    checked_pages: list[Page] = field(default_factory=list)  # replaces `steps` in a check
    traps: dict[str, str] = field(default_factory=dict)  # by first URL, the kind of crawler trap
    has_stored_pages: bool = False  # whether any page of the site was known at the start


class ErrorCounter:
    def __init__(self) -> None:
        self._total_count = self._consecutive_count = 0

    def get_abort_reason(self, outcome: Outcome) -> str:
        """Count `outcome`, and return the reason to abort the visit, or an empty string."""
        self._consecutive_count = self._consecutive_count + 1 if outcome in _SLOW_ERRORS else 0
        self._total_count += outcome in _SLOW_ERRORS
        if outcome in _ABORT_OUTCOMES:
            return outcome
        if self._consecutive_count >= MAX_CONSECUTIVE_ERRORS or self._total_count >= MAX_ERRORS:
            return "too many faults"
        return ""


class _VisitBudget:
    """The limits of one visit. They are computed from its pages, and never from the clock."""

    def __init__(self, visit: Visit) -> None:
        self.remaining_pages = visit.ceiling
        self._remaining_new_pages = visit.new_page_quota
        self._remaining_seconds = float(visit.max_seconds or math.inf)
        self._crawl_delay = 0.0
        self._document_count = 0

    def get_limit(self, address: Address, *, is_new: bool) -> str:
        """Return the limit that a request for `address` would exceed, or an empty string."""
        if not self.remaining_pages or (is_new and not self._remaining_new_pages):
            return "page ceiling"
        if self._remaining_seconds < self._crawl_delay:
            return "Crawl-delay"
        if self._document_count >= MAX_DOCUMENTS and _is_document(address):
            return "document limit"
        return ""

    def record_step(self, step: TraversedPage, *, is_new: bool) -> None:
        if step.page.outcome in DISALLOWED_OUTCOMES:
            return
        self.remaining_pages -= 1
        self._remaining_new_pages -= is_new
        self._document_count += _is_document(step.requested)
        self._crawl_delay = max(self._crawl_delay, step.page.crawl_delay)
        request_count = len(step.hops) + (step.page.redirect is None)
        self._remaining_seconds -= self._crawl_delay * request_count


def _is_document(address: Address) -> bool:
    return address.page.partition("?")[0][-4:].lower() == ".pdf"


class KnownPages:
    """A site's stored pages, in the order that they were fetched."""

    def __init__(self, scope: Scope, pages: Iterable[Page] = ()) -> None:
        self._scope = scope
        self.by_url: dict[str, Page] = {}
        # The first fetched URL variant represents the page, so later rounds change no lookup.
        self.by_page: dict[str, Page] = {}
        for page in pages:
            self.add_page(page)

    def add_page(self, page: Page) -> None:
        self.by_url.setdefault(page.url, page)
        self.by_page.setdefault(self._scope.get_address(page.url).page, page)


def traverse_site(
    visit: Visit, scope: Scope, known_pages: KnownPages, *, stop_at_page_limit: bool = False
) -> Generator[MissingPage, None, TraversalResult]:
    """Run `visit`. The caller adds each yielded page to `known_pages` before resuming.

    With `stop_at_page_limit`, it returns at `visit.ceiling` and does not count the skipped pages.
    """
    if visit.check:
        return (yield from _check_urls(visit.starts, known_pages))
    result = TraversalResult(has_stored_pages=bool(known_pages.by_url))
    seen: set[str] = set()
    budget = _VisitBudget(visit)
    trap_detector = TrapDetector()
    error_counter = ErrorCounter()
    starts = [scope.get_address(url) for url in visit.starts]
    queue = deque(starts)
    start_pages = {start.page for start in starts}
    for level in range(visit.depth):
        next_level: dict[str, dict[str, int]] = defaultdict(dict)
        while queue:
            requested = queue.popleft()
            if requested.page in seen:
                continue
            seen.add(requested.page)
            is_new = requested.page not in visit.visited_pages
            if requested.kind not in (AddressKind.PAGE, AddressKind.SHORTENER):
                continue
            if trap_detector.is_known_trap(requested.url):
                continue
            limit = budget.get_limit(requested, is_new=is_new)
            if reason := "site left" if result.abort_reason else limit:
                result.skipped_counts[reason] += 1
                continue
            pending_count = min(len(queue) + len(next_level), budget.remaining_pages - 1)
            is_start = requested.page in start_pages
            missing_page = MissingPage(requested.url, level, pending_count)
            end, page, hops = yield from _follow_redirects(
                missing_page, scope, known_pages, is_start=is_start
            )
            result.steps.append(TraversedPage(requested, end, page, level, is_start, hops))
            budget.record_step(result.steps[-1], is_new=is_new)
            result.abort_reason = error_counter.get_abort_reason(page.outcome)
            if stop_at_page_limit and not budget.remaining_pages:
                return result
            if visit.is_lookup or (end.page != requested.page and end.page in seen):
                continue
            seen.add(end.page)
            if page.frames or page.sitemap_urls:
                frames = _filter_by_site(visit.site, page.frames, scope)
                sitemap_pages = _filter_by_site(visit.site, page.sitemap_urls, scope)
                result.frames[end.page] = frames + sitemap_pages
                queue.extendleft(reversed(frames))
                queue.extend(sitemap_pages)
            if level + 1 < visit.depth:
                urls = page.addresses.splitlines()
                if scope.method_version > 1 and (traps := trap_detector.find_traps(page.url, urls)):
                    urls = [url for url in urls if url not in traps]
                internal_links = _filter_by_site(visit.site, urls, scope)
                if not page.redirect:
                    result.internal_links[end.page] = internal_links
                for address in internal_links:
                    if address.page not in seen:
                        variant_counts = next_level[address.page]
                        variant_counts[address.url] = variant_counts.get(address.url, 0) + 1
        next_urls = map(get_most_frequent_variant, next_level.values())
        queue.extend(map(scope.get_address, next_urls))
    result.traps = trap_detector.kinds_by_url
    return result


def _check_urls(
    urls: tuple[str, ...], known_pages: KnownPages
) -> Generator[MissingPage, None, TraversalResult]:
    result, error_counter = TraversalResult(), ErrorCounter()
    for position, url in enumerate(urls, 1):
        if result.abort_reason:
            detail = f"not asked after this on its host: {result.abort_reason}"
            result.checked_pages.append(Page(url, Outcome.MISSING, detail=detail))
            continue
        if url not in known_pages.by_url:
            yield MissingPage(url, 0, len(urls) - position)
        result.checked_pages.append(known_pages.by_url[url])
        result.abort_reason = error_counter.get_abort_reason(known_pages.by_url[url].outcome)
    return result


def _filter_by_site(site: str, urls: Iterable[str], scope: Scope) -> list[Address]:
    return [address for address in map(scope.get_address, urls) if address.site == site]


def _follow_redirects(
    missing_page: MissingPage, scope: Scope, known_pages: KnownPages, *, is_start: bool
) -> Generator[MissingPage, None, tuple[Address, Page, tuple[Address, ...]]]:
    """Follow the redirects of `missing_page` while they reach requestable pages of its site."""
    url = missing_page.url
    address = scope.get_address(url)
    site = address.site
    hops: list[Address] = []
    tried_urls: set[str] = set()
    unreachable_page: Page | None = None

    def find_failure(target: Address) -> tuple[Address, Page, tuple[Address, ...]] | None:
        """Return the first page as failed if `target` is a login, consent, error or parked page."""
        failure = scope.redirect_classifier.classify_redirect(hops[0], target, is_start=is_start)
        if failure is None:
            return None
        failed_page = replace(
            first_page, outcome=failure.outcome, detail=failure.detail, redirect=None
        )
        return hops[0], failed_page, ()

    while True:
        # A redirect to another URL variant of the same page requires that exact variant.
        is_exact = unreachable_page is not None or any(hop.page == address.page for hop in hops)
        pages, key = (known_pages.by_url, url) if is_exact else (known_pages.by_page, address.page)
        if key not in pages:
            yield missing_page._replace(url=url)
        page = pages[key]
        tried_urls.add(page.url)
        if page.redirect is None:
            fallback_url = _get_fallback_url(page, scope)
            if fallback_url is None:
                end = scope.get_address(page.url)
                is_redirected = hops and page.outcome is Outcome.READ
                return (find_failure(end) if is_redirected else None) or (end, page, tuple(hops))
            unreachable_page = unreachable_page or page
            if fallback_url in tried_urls:
                return scope.get_address(unreachable_page.url), unreachable_page, tuple(hops)
            url = fallback_url
            continue
        if not hops:
            first_page = page
        hops.append(address)
        unreachable_page = None
        url = scope.unwrap_url(page.redirect)
        address = scope.get_address(url)
        if address.site != site or address.kind not in (AddressKind.PAGE, AddressKind.SHORTENER):
            return find_failure(address) or (address, page, tuple(hops))
        if len(hops) > MAX_REDIRECTS:  # a loop costs no further request, since its pages are stored
            return hops[0], replace(page, outcome=Outcome.REDIRECT_LOOP, redirect=None), ()


def _get_fallback_url(page: Page, scope: Scope) -> str | None:
    """Return the URL with `www.` or the scheme toggled, if `page` had a DNS or connection error."""
    if page.outcome not in (Outcome.NO_SUCH_HOST, Outcome.NO_CONNECTION):
        return None
    scheme, host, _, _ = split_url(page.url)
    remainder = page.url.removeprefix(f"{scheme}://{host}")
    if page.outcome is Outcome.NO_SUCH_HOST:
        other_host = host.removeprefix("www.") if host.startswith("www.") else f"www.{host}"
        is_same_host = scope.fold_host(other_host) == scope.fold_host(host)
        return f"{scheme}://{other_host}{remainder}" if is_same_host else None
    if split_port(host)[1]:
        return None
    return f"{'http' if scheme == 'https' else 'https'}://{host}{remainder}"

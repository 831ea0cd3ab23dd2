"""The pages, links and redirects of a crawl. Each mode's scheduler records its traversals here."""

import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator

from analysis.links.crawl_statistics import DropCounts, FetchedPage, RoundStatistics, pack_indexes
from analysis.links.link_filter import LinkFilter
from analysis.links.link_lookups import LinkResolver
from analysis.links.redirect_resolver import RedirectResolver
from analysis.links.seed_outcomes import SeedLog
from analysis.links.traversal_log import TraversalLog
from analysis.options.network import NetworkOptions
from analysis.records import (
    HasLinks,
    Link,
    Outcome,
    Page,
    Region,
    is_dropped_link_note,
    is_truncated,
)
from analysis.traversal.crawl_plan import Plan
from analysis.traversal.site_traversal import TraversalResult, TraversedPage
from analysis.urls.canonicalization import Address, AddressKind
from analysis.urls.scope import Scope

_UNRESOLVED = "short link not resolved"
_REDIRECTS_TO_EXCLUDED = "redirects to an excluded address"
_NO_PUBLIC_SUFFIX = "to a host that has no public suffix and serves no page"
_UNCHECKED = "not checked for a redirect, past max_redirect_checks"


class LinkCollector:
    """Records traversals, and resolves their links to actors. It schedules no site visit."""

    def __init__(
        self, options: NetworkOptions, scope: Scope, address_cache: dict[str, Address] | None = None
    ) -> None:
        """`address_cache` interns link targets by URL, so that equal targets share one object."""
        self.options = options
        self.scope = scope
        self.seeds = [scope.get_address(url) for url in options.seeds]
        self.link_filter = LinkFilter(scope, options)
        self.redirects = RedirectResolver(scope, options.actors.merges)
        self.resolver = LinkResolver(options, scope, self.redirects)
        self.lookup_errors = self.resolver.errors
        self.seed_log = SeedLog(self.seeds)
        self.pages: dict[str, FetchedPage] = {}
        self.drop_counts = DropCounts()
        self.missing_pages: set[str] = set()  # pages and short links that a replay's store lacks
        # Written by `RoundScheduler` for the result. Both stay empty in the other modes.
        self.rounds: list[RoundStatistics] = []
        self.traversal_log = TraversalLog()
        self._address_cache = address_cache
        self._outbound_redirects: dict[str, dict[str, Link | None]] = defaultdict(dict)
        self.bare_outbound_links: dict[str, tuple[Link, ...]] = {}

    def record_traversal(
        self,
        site: str,
        traversal: TraversalResult,
        *,
        round_number: int = 0,
        start_depth: int = 0,
        is_planned: bool = True,
    ) -> dict[str, FetchedPage]:
        """Record a `traversal` of `site`, and return its pages, keyed like `pages`.

        A new page gets `round_number`, and its level plus `start_depth` as its depth.
        `is_planned` is false if the start pages are the redirect targets of other start pages.
        """
        for step in traversal.steps:
            self._record_step(step, linked_from_outside=is_planned and step.is_start)
            if step.end.site != site:
                self._outbound_redirects[site] |= dict.fromkeys(hop.page for hop in step.hops)
        if self.scope.is_split(site):
            self._record_split_links(site, traversal)
        if has_outbound_redirects := site in self._outbound_redirects:
            self._record_outbound_links(site, traversal)
        pages = {}
        for step in traversal.steps:
            if step.requested.kind is not AddressKind.SHORTENER:
                page = self._record_page(
                    step, round_number, start_depth, recount_links=has_outbound_redirects
                )
                pages[page.address.page] = page
        self.seed_log.record_traversal(traversal, self.scope)
        self.drop_counts.record_traversal(site, traversal)
        return pages

    def record_short_links(self, traversal: TraversalResult) -> None:
        """Record the redirects in `traversal`, the result of a `resolver.plan_lookup` visit."""
        for step in traversal.steps:
            self._record_step(step, linked_from_outside=False)
        self.seed_log.record_traversal(traversal, self.scope)

    def require_reachable_seed(self) -> None:
        """Raise `NoSeedReachedError` if no recorded traversal has read a seed."""
        self.seed_log.require_reachable_seed(self.redirects)

    def resolve_links(
        self,
        pages: Iterable[FetchedPage],
        position: tuple[int, int],
        lookup_callback: Callable[[TraversalResult], None] | None = None,
    ) -> Plan[None]:
        """Look up the redirect targets of the links on `pages`.

        `position` is the round number and the round count. `lookup_callback` is called with the
        traversal of each lookup.
        """
        yield from self.resolver.resolve_links(pages, position, lookup_callback)
        self.missing_pages |= self.resolver.missing_pages
        self.drop_counts.sites[_UNCHECKED] = len(self.resolver.unchecked_hosts)

    def resolve_pages(
        self, pages: Iterable[FetchedPage], drop_counts: Counter[str] | None = None
    ) -> Iterator[tuple[str, FetchedPage]]:
        """Yield each page's actor, and the page with the redirects known so far applied to it.

        `drop_counts` counts the links that resolve to no valid target, by reason.
        """
        for page in pages:
            site = self.redirects.get_actor(page.address.site)
            if site is None:
                continue
            if self.redirects.is_parking_page(page.address):
                yield site, page.copy_with_targets({})
                continue
            if self.redirects.are_unaffected(page.targets, site):  # the common case
                yield site, page
                continue
            targets_by_page: dict[str, tuple[int, Address]] = {}
            for index, end in enumerate(map(self.redirects.resolve_link, page.targets)):
                if end is not None and end.site != site:
                    targets_by_page.setdefault(end.page, (index, end))
                elif end is None and drop_counts is not None:
                    drop_counts[self._get_drop_reason(page.targets[index])] += 1
            yield site, page.copy_with_targets(dict(targets_by_page.values()))

    def resolve_sites(self, addresses: Iterable[Address]) -> list[str]:
        """Return the distinct sites that `addresses` resolve to, in order."""
        ends = filter(None, map(self.redirects.resolve_link, addresses))
        return list(dict.fromkeys(end.site for end in ends))

    def get_stored_links(self, source: Address, page: HasLinks) -> tuple[Link, ...]:
        """Return the links of `page`, plus the bare URLs on `source` that redirect externally."""
        return page.links + self.bare_outbound_links.get(source.page, ())

    def _get_drop_reason(self, link: Address) -> str:
        end = self.redirects.follow_redirects(link)
        if end.kind is AddressKind.SHORTENER:
            return _UNRESOLVED
        is_suspended = self.redirects.is_suspended(end.site)
        return _NO_PUBLIC_SUFFIX if is_suspended else _REDIRECTS_TO_EXCLUDED

    def _record_step(self, step: TraversedPage, *, linked_from_outside: bool) -> None:
        if step.page.outcome is Outcome.MISSING:
            self.missing_pages.add(step.end.page)
        self.resolver.record_step(step, linked_from_outside=linked_from_outside)

    def _record_split_links(self, site: str, traversal: TraversalResult) -> None:
        """Mark links between the parts of a split `site` as outbound, though stored as internal."""
        for step in traversal.steps:
            for address in map(self.scope.get_address, step.page.addresses.splitlines()):
                if self.scope.are_split_apart(site, address.site):
                    self._outbound_redirects[site].setdefault(address.page)

    def _record_outbound_links(self, site: str, traversal: TraversalResult) -> None:
        """Record the internal links of `site` that are known to redirect to another site.

        On the last level they are stored as bare URLs, so they take the text and region of the
        same link on a level where `traversal` followed it.
        """
        outbound_redirects = self._outbound_redirects[site]
        for step in traversal.steps:
            links_by_url = {link.url: link for link in step.page.links}
            bare_links = []
            for url in step.page.addresses.splitlines():
                page = self.scope.get_address(url).page
                if page in outbound_redirects and url in links_by_url:
                    outbound_redirects[page] = outbound_redirects[page] or links_by_url[url]
                elif page in outbound_redirects:
                    bare_links.append(outbound_redirects[page] or Link(url))
            if bare_links:
                self.bare_outbound_links[step.end.page] = tuple(bare_links)

    def _record_page(
        self, step: TraversedPage, round_number: int, start_depth: int, *, recount_links: bool
    ) -> FetchedPage:
        stored_page = step.page
        address = step.requested if stored_page.redirect else step.end
        page = self.pages.get(address.page)
        is_new = page is None
        if page is None:
            shows_target = stored_page.redirect and step.end.kind is not AddressKind.EXCLUDED
            page = self.pages[address.page] = FetchedPage(
                address,
                address.url if address.url == stored_page.url else stored_page.url,  # saves a copy
                stored_page.outcome,
                stored_page.status,
                step.end.url if shows_target else stored_page.detail,
                sys.intern(stored_page.content_type),
                stored_page.title,
                start_depth + step.level,
                round_number,
                time=stored_page.time,
                needs_rendering=stored_page.needs_rendering,
                is_truncated=is_truncated(stored_page),
            )
            self.resolver.record_links(stored_page.links)
            for reason, count in stored_page.notes:
                drops = self.drop_counts
                (drops.links if is_dropped_link_note(reason) else drops.notes)[reason] += count
        if is_new or recount_links:
            self._count_links(page, stored_page, self.drop_counts.links if is_new else None)
        return page

    def _count_links(
        self, page: FetchedPage, stored_page: Page, drop_counts: Counter[str] | None
    ) -> None:
        """Set `page.targets` to the counted links that may be external, before redirects."""
        source, get_address, footer = page.address, self.scope.get_address, Region.FOOTER
        site = source.site
        outbound_redirects = self._outbound_redirects.get(site, ())
        links = self.get_stored_links(source, stored_page)
        address_cache = {} if self._address_cache is None else self._address_cache
        targets = [address_cache.get(link.url) or get_address(link.url) for link in links]
        anchors = [
            index
            for index in self.link_filter.select_indexes(source, links, targets, drop_counts)
            if targets[index].site != site or targets[index].page in outbound_redirects
        ]
        page.anchor_indexes = pack_indexes(anchors)
        page.targets = tuple(
            [address_cache.setdefault(targets[index].url, targets[index]) for index in anchors]
        )
        page.hidden_indexes = pack_indexes(
            [position for position, index in enumerate(anchors) if links[index].hidden]
        )
        page.footer_indexes = pack_indexes(
            [position for position, index in enumerate(anchors) if links[index].region is footer]
        )

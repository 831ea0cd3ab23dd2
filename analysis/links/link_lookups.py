"""Lookups, which only resolve redirects: of short links, and of linked hosts."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from analysis.links.crawl_statistics import FetchedPage
from analysis.links.redirect_resolver import RedirectResolver, get_page_host
from analysis.links.target_ranking import get_tie_break_key
from analysis.options.network import NetworkOptions
from analysis.records import Link, Outcome, Page, has_transient_error
from analysis.traversal.crawl_plan import Batch, Plan
from analysis.traversal.site_traversal import MAX_REDIRECTS, TraversalResult, TraversedPage, Visit
from analysis.urls.canonicalization import Address, AddressKind
from analysis.urls.hosts import get_public_suffix
from analysis.urls.parsing import split_port
from analysis.urls.scope import Scope

MAX_SHORT_LINKS = 1000  # requested from one host in a round

_PROBE_LINK_COUNT = 3  # requested from a host with one known redirect, before all the others
_MAX_BATCHES = 2 * MAX_REDIRECTS
# Outcomes that prove a site exists. A proxy or resolver may return an error for any host name.
_SITE_OUTCOMES = frozenset(
    {Outcome.READ, Outcome.FILE, Outcome.REDIRECT, Outcome.DISALLOWED, Outcome.BLOCKED}
)


@dataclass(slots=True)
class _HostState:
    """The results of the start pages and lookups of one host."""

    has_content: bool = False
    redirects: dict[str, str] = field(default_factory=dict)  # external target site, by page


@dataclass
class _RoundState:
    remaining_checks: int
    requested_pages: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    unchecked_hosts: set[str] = field(default_factory=set)


def _describe_response(page: Page) -> str:
    return "it does not redirect" if page.outcome is Outcome.READ else page.detail or page.outcome


class LinkResolver:
    """Records the redirects of all visits in `redirects`, and plans the lookups that add more."""

    def __init__(self, options: NetworkOptions, scope: Scope, redirects: RedirectResolver) -> None:
        self.errors: dict[str, str] = {}  # by page, why a lookup gave no target
        self.missing_pages: set[str] = set()  # the lookups that a replay's store lacks
        self.unchecked_hosts: set[str] = set()  # past max_redirect_checks
        self.failed_hosts: set[str] = set()  # a lookup on them ended in a transient error
        self._options = options
        self._scope = scope
        self._redirects = redirects
        self._max_checks = options.redirect_check_limit
        self._hosts: dict[str, _HostState] = {}
        self._content_sites: set[str] = set()
        self._declared_targets: dict[str, str] = {}  # by a short link's page
        self._tie_break_key = get_tie_break_key(options.tie_break)
        for url in (*options.seeds, *(row.address for row in options.actors.forced_in)):
            redirects.confirm_site(scope.get_address(url).site)

    def record_links(self, links: Iterable[Link]) -> None:
        """Record the `expanded_url` of `links`, as a fallback for failed short link lookups."""
        for link in links:
            if link.expanded_url:
                page = self._scope.get_address(link.url).page
                self._declared_targets.setdefault(page, link.expanded_url)

    def record_step(self, step: TraversedPage, *, linked_from_outside: bool) -> None:
        """Record the redirects and outcome of `step`, which is part of a visit or a lookup."""
        redirects, source, page = self._redirects, step.requested, step.page
        for hop in step.hops:
            redirects.add_redirect(hop, step.end, linked_from_outside=linked_from_outside)
        if not step.is_start:
            return
        if page.redirect is None:
            redirects.record_landing_page(source, page)
        if page.outcome in _SITE_OUTCOMES:
            redirects.confirm_site(source.site)
        if source.kind is AddressKind.SHORTENER:
            if page.redirect is None:
                self._record_error(step.end, _describe_response(page))
            return
        host = get_page_host(source)
        self.unchecked_hosts.discard(host)
        state = self._hosts.setdefault(host, _HostState())
        if page.outcome in (Outcome.READ, Outcome.FILE):
            state.has_content = True
            self._content_sites.add(source.site)
        elif page.redirect and step.end.site != source.site:
            state.redirects[source.page] = step.end.site
        elif redirects.is_redirector(host):
            self._record_error(step.end, _describe_response(page))
        if self._max_checks and state.redirects:
            has_many_targets = len(state.redirects) > 1 and len(set(state.redirects.values())) > 1
            redirects.set_redirector(source, has_many_targets and not state.has_content)

    def resolve_links(
        self,
        pages: Iterable[FetchedPage],
        position: tuple[int, int],
        lookup_callback: Callable[[TraversalResult], None] | None,
    ) -> Plan[None]:
        """Look up the links on a round's `pages`, the most linked first.

        `position` is the round's number and the number of rounds. `lookup_callback` is called with
        the traversal of each lookup.
        """
        linkers = self._collect_linkers(pages)
        links = sorted(linkers, key=lambda link: (-len(linkers[link]), link.url))
        state = _RoundState(self._max_checks)
        for _ in range(_MAX_BATCHES):
            links_by_host: dict[str, dict[Address, Address]] = defaultdict(dict)
            for link in links:
                end = self._redirects.follow_redirects(link)
                if end.kind not in (AddressKind.EXCLUDED, AddressKind.SOCIAL):
                    links_by_host[get_page_host(end)][link] = end
            lookups = self._select_lookups(links_by_host, linkers, state)
            if not lookups:
                break
            urls_by_site: dict[str, list[str]] = defaultdict(list)
            for host, addresses in lookups.items():
                for address in addresses:
                    state.requested_pages[host].add(address.page)
                    urls_by_site[address.site].append(address.url)
            visits = [self.plan_lookup(site, urls) for site, urls in urls_by_site.items()]
            for traversal in (yield Batch(visits, *position)):
                for step in traversal.steps:
                    is_short_link = step.requested.kind is AddressKind.SHORTENER
                    self.record_step(step, linked_from_outside=not is_short_link)
                    if has_transient_error(step.page.outcome, step.page.status):
                        self.failed_hosts.add(get_page_host(step.requested))
                    # Any stored page of the site counts as its redirect check.
                    is_required = is_short_link or not traversal.has_stored_pages
                    if is_required and step.page.outcome is Outcome.MISSING:
                        self.missing_pages.add(step.end.page)
                if lookup_callback:
                    lookup_callback(traversal)
            # Only links to the requested hosts can have new targets.
            pending = {link for host in lookups for link in links_by_host[host]}
            links = [link for link in links if link in pending]
        self.unchecked_hosts |= state.unchecked_hosts - self._hosts.keys()

    def plan_lookup(self, site: str, urls: Iterable[str]) -> Visit:
        """Return the visit that requests `urls` on `site`, and follows no link."""
        # Depth 2 stores the page's internal anchors, which a later visit may need.
        ceiling, seconds = MAX_SHORT_LINKS, self._options.max_visit_seconds
        return Visit(site, tuple(urls), 2, ceiling, ceiling, is_lookup=True, max_seconds=seconds)

    def _collect_linkers(self, pages: Iterable[FetchedPage]) -> dict[Address, set[str]]:
        """Return the linking sites of each link that may need a lookup."""
        linkers: dict[Address, set[str]] = defaultdict(set)
        content_sites, checks_hosts = self._content_sites, self._scope.method_version > 1
        for page in pages:
            site = page.address.site
            for target in page.targets:
                if (
                    target.site == site  # an internal link that redirects externally
                    or target.kind is AddressKind.SHORTENER
                    or ((checks_hosts or self._max_checks) and target.site not in content_sites)
                ):
                    linkers[target].add(site)
        return linkers

    def _select_lookups(
        self,
        links_by_host: Mapping[str, Mapping[Address, Address]],
        linkers: Mapping[Address, set[str]],
        state: _RoundState,
    ) -> dict[str, list[Address]]:
        """Return the addresses to request next, by host."""
        lookups: dict[str, list[Address]] = {}
        linker_counts: Counter[str] = Counter()
        for host, ends in links_by_host.items():
            host_state = self._hosts.get(host)
            first_end = next(iter(ends.values()))
            if first_end.kind is AddressKind.SHORTENER:
                lookups[host] = self._select_short_links(host, ends.values(), state)
            elif host_state is not None:
                if self._max_checks and host_state.redirects and not host_state.has_content:
                    lookups[host] = self._select_redirector_links(host, ends.values(), state)
            elif self._require_confirmation(host, ends.values()):
                lookups[host] = self._select_check(ends.values())
            elif self._max_checks:
                linker_counts[host] = len(set().union(*map(linkers.__getitem__, ends)))
        hosts = sorted(linker_counts, key=lambda h: (-linker_counts[h], self._tie_break_key(h)))
        for host in hosts:
            if state.remaining_checks:
                lookups[host] = self._select_check(links_by_host[host].values())
                state.remaining_checks -= len(lookups[host])
            else:
                state.unchecked_hosts.add(host)
        return {host: addresses for host, addresses in lookups.items() if addresses}

    def _require_confirmation(self, host: str, ends: Iterable[Address]) -> bool:
        """Suspend the links to `host` if it has no public suffix, and return whether it did."""
        if self._scope.method_version == 1 or get_public_suffix(split_port(host)[0]):
            return False
        for end in ends:
            self._redirects.suspend_site(end.site)
        return True

    def _select_check(self, ends: Iterable[Address]) -> list[Address]:
        """Return the address that checks a host: its home page if in `ends`, else the first."""
        addresses = self._get_requestable(ends)
        home_page = next((address for address in addresses if address.page == address.site), None)
        return [home_page] if home_page else addresses[:1]

    def _select_redirector_links(
        self, host: str, ends: Iterable[Address], state: _RoundState
    ) -> list[Address]:
        redirects, requested = self._hosts[host].redirects, state.requested_pages[host]
        # A normal site may have one external redirect, so probe a few links first.
        limit = MAX_SHORT_LINKS if len(redirects) > 1 else 1 + _PROBE_LINK_COUNT
        addresses = [
            address
            for address in self._get_requestable(ends)
            if address.page not in requested and address.page not in redirects
        ]
        return addresses[: max(limit - len(requested), 0)]

    def _select_short_links(
        self, host: str, ends: Iterable[Address], state: _RoundState
    ) -> list[Address]:
        requested = state.requested_pages[host]
        pending: dict[str, Address] = {}
        for end in ends:
            if end.kind is AddressKind.SHORTENER and end.page not in requested:
                pending.setdefault(end.page, end)
        addresses = list(pending.values())
        remaining_capacity = max(MAX_SHORT_LINKS - len(requested), 0)
        for address in addresses[remaining_capacity:]:
            self._record_error(address, f"past the limit of {MAX_SHORT_LINKS:,} links a host")
        return addresses[:remaining_capacity]

    def _get_requestable(self, ends: Iterable[Address]) -> list[Address]:
        """Return one address per page of `ends`, in order. A file is replaced by its home page."""
        addresses: dict[str, Address] = {}
        for end in sorted(ends, key=lambda end: end.kind is AddressKind.FILE):
            address = self._scope.get_address(end.home_url) if end.kind is AddressKind.FILE else end
            if address.kind is AddressKind.PAGE and get_page_host(address) == get_page_host(end):
                addresses.setdefault(address.page, address)
        return list(addresses.values())

    def _record_error(self, link: Address, reason: str) -> None:
        if url := self._declared_targets.get(link.page):
            target = self._scope.get_address(url)
            self._redirects.add_redirect(link, target, linked_from_outside=False)
        else:
            self.errors[link.page] = reason

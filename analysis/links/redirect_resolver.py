"""Resolves link targets with the redirects that the crawl has recorded."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from analysis.records import CONSENT_WALL, Outcome, Page
from analysis.traversal.site_traversal import MAX_REDIRECTS
from analysis.urls.canonicalization import Address, AddressKind
from analysis.urls.parsing import split_port
from analysis.urls.redirect_targets import has_source_host
from analysis.urls.scope import Scope

MIN_SITES_PER_SINK = 3

_NO_DESTINATION = frozenset({AddressKind.EXCLUDED, AddressKind.SHORTENER})


class _Sinks(NamedTuple):
    keys: set[str]  # results of `_get_landing_key`
    pages: set[str]


class SiteRedirect(NamedTuple):
    """How the links to one site are resolved."""

    site: str
    actor: str | None  # None if the site has moved to an excluded one
    is_suspended: bool
    has_short_links: bool


class RedirectResolver:
    """Applies redirects to addresses, and renames the sites that have moved or were merged.

    A redirect is not applied if it ends at a sink: a login page, a site that serves only a parking
    page or a consent wall, or a page at which several sites end and that resembles a parking page.
    """

    def __init__(self, scope: Scope, merges: Mapping[str, str]) -> None:
        self._scope = scope
        self._merges = merges
        self._actors: dict[str | None, str] | None = None  # the merges, after the moves
        self._targets: dict[str, Address] = {}
        self._sources: dict[str, Address] = {}  # with the keys of `_targets`
        self._redirected_home_pages: dict[str, Address] = {}
        self._cross_site_sources: dict[str, Address] = {}
        self._sinks: _Sinks | None = None
        self._destination_sites: set[str] = set()  # of redirects from other sites
        self._placeholder_sites: set[str] = set()
        self._read_sites: set[str] = set()
        self._isolated_pages: set[str] = set()  # start pages with no internal link
        self._redirectors: set[str] = set()  # hosts that behave as shorteners
        self._confirmed_sites: set[str] = set()
        self._suspended_sites: set[str] = set()
        self._redirector_sites: set[str] = set()  # on a redirector at any time
        self._flagged_sites: set[str] = set()  # suspended, or on a redirector, at any time

    def add_redirect(self, source: Address, end: Address, *, linked_from_outside: bool) -> None:
        """Record that `source` redirects to `end`."""
        if source.page == end.page:
            return
        self._targets.setdefault(source.page, end)
        self._sources.setdefault(source.page, source)
        if source.site != end.site:
            self._destination_sites.add(end.site)
        # A home page that redirects to a split part of its site does not undo the split.
        is_split = self._scope.are_split_apart(source.site, end.site)
        if source.kind is not AddressKind.SHORTENER and source.site != end.site and not is_split:
            if source.page == source.site:
                self._redirected_home_pages[source.site] = source
            # Internal "/go/partner" links from three sites to one partner do not make it a sink.
            if linked_from_outside or source.page == source.site or has_source_host(end, source):
                self._cross_site_sources[source.page] = source
        self._sinks = self._actors = None

    def record_landing_page(self, address: Address, page: Page) -> None:
        """Record `page`, the final response for the start page `address`, for sink detection."""
        if page.outcome is Outcome.PARKED or page.detail.endswith(CONSENT_WALL):
            self._placeholder_sites.add(address.site)
        elif page.outcome is Outcome.READ:
            self._read_sites.add(address.site)
            end = self._scope.get_address(page.url)
            links = map(self._scope.get_address, page.addresses.splitlines())
            if not any(link.site == end.site and link.page != end.page for link in links):
                self._isolated_pages.add(end.page)
        if address.site in self._destination_sites:
            self._sinks = self._actors = None

    def set_redirector(self, address: Address, is_redirector: bool) -> None:
        """Set whether the links to the host of `address` are short links."""
        if is_redirector:
            self._redirectors.add(get_page_host(address))
            self._redirector_sites.add(address.site)
            self._flagged_sites.add(address.site)
        else:
            self._redirectors.discard(get_page_host(address))
        self._actors = None

    def is_redirector(self, host: str) -> bool:
        return host in self._redirectors

    def suspend_site(self, site: str) -> None:
        """Drop the links to `site`, unless `confirm_site` is or was called for it."""
        self._suspended_sites.add(site)
        self._flagged_sites.add(site)

    def confirm_site(self, site: str) -> None:
        self._confirmed_sites.add(site)

    def is_suspended(self, site: str) -> bool:
        return site in self._suspended_sites and site not in self._confirmed_sites

    def is_parking_page(self, address: Address) -> bool:
        return address.site in self._destination_sites and address.page in self._find_sinks().pages

    def resolve_link(self, address: Address) -> Address | None:
        """Return the target of `address`, or None if it is excluded, suspended or unresolved."""
        end = self.follow_redirects(address)
        site = self.get_actor(end.site)
        if site is None or end.kind in _NO_DESTINATION or self.is_suspended(end.site):
            return None
        return end if site == end.site else replace(end, site=site)

    def are_unaffected(self, addresses: Sequence[Address], source: str) -> bool:
        """Return whether all `addresses` resolve to themselves, outside the site `source`."""
        targets, home_pages = self._targets, self._redirected_home_pages
        merged_actors = self._get_merged_actors()
        flagged_sites = self._flagged_sites
        for address in addresses:
            site = address.site
            if address.page in targets or address.kind in _NO_DESTINATION or site == source:
                return False
            if site in home_pages or site in merged_actors or site in flagged_sites:
                return False
        return True

    def follow_redirects(self, address: Address) -> Address:
        """Return the end of the known redirects from `address`, unless that is a sink."""
        if address.page not in self._targets:
            return self._mark_short_link(address) if self._redirectors else address
        chain = list(map(self._mark_short_link, self._get_chain(address)))
        first_hop = next((hop for hop in chain if hop.kind is not AddressKind.SHORTENER), chain[-1])
        return first_hop if self._is_sink(chain[-1], first_hop) else chain[-1]

    def _mark_short_link(self, address: Address) -> Address:
        is_flagged = address.kind is AddressKind.PAGE and address.site in self._flagged_sites
        if is_flagged and get_page_host(address) in self._redirectors:
            return replace(address, kind=AddressKind.SHORTENER)
        return address

    def get_actor(self, site: str) -> str | None:
        """Return the actor of `site`, or None if it has moved to an excluded address."""
        final_site = self._follow_site_moves(site) if site in self._redirected_home_pages else site
        if final_site is None or not self._merges:
            return final_site
        return self._merges.get(site) or self._get_merged_actors().get(final_site, final_site)

    def _get_merged_actors(self) -> dict[str | None, str]:
        if self._actors is None:
            actor_by_final_site = {
                self._follow_site_moves(member): actor for member, actor in self._merges.items()
            }
            self._actors = {**actor_by_final_site, **dict(self._merges.items())}
        return self._actors

    def _follow_site_moves(self, site: str) -> str | None:
        visited_sites = []
        while site in self._redirected_home_pages and site not in visited_sites:
            visited_sites.append(site)
            end = self.follow_redirects(self._redirected_home_pages[site])
            if end.kind is AddressKind.EXCLUDED:
                return None
            if end.kind is not AddressKind.SHORTENER:
                site = end.site
        return site

    def get_last_hop(self, address: Address) -> Address:
        """Return the end of the redirects from `address`, even if that is a sink."""
        return self._get_chain(address)[-1]

    def is_redirected_to_sink(self, address: Address) -> bool:
        return self.follow_redirects(address).page != self.get_last_hop(address).page

    def has_redirect_loop(self, address: Address) -> bool:
        return address.page in self._targets and len(self._get_chain(address)) == 1

    def iter_page_redirects(self) -> Iterator[tuple[str, Address]]:
        """Yield the page key and the final address of each redirect that is applied."""
        for key, source in self._sources.items():
            if (end := self.follow_redirects(source)).page != key:
                yield key, end

    def list_site_redirects(self) -> list[SiteRedirect]:
        """Return the sites that are moved, merged, suspended or on a redirector, sorted by name."""
        sites = {*self._redirected_home_pages, *self._get_merged_actors(), *self._flagged_sites}
        rows = (
            SiteRedirect(
                site, self.get_actor(site), self.is_suspended(site), site in self._redirector_sites
            )
            for site in sorted(filter(None, sites))
        )
        return [row for row in rows if row != SiteRedirect(row.site, row.site, False, False)]

    def list_redirectors(self) -> list[str]:
        """Return the hosts that behave as shorteners, sorted by name."""
        return sorted(self._redirectors)

    def _get_chain(self, address: Address) -> list[Address]:
        chain = [address]
        while (next_hop := self._targets.get(chain[-1].page)) and (
            chain[-1].kind is not AddressKind.EXCLUDED
        ):
            if len(chain) > MAX_REDIRECTS:  # a redirect loop
                return [address]
            chain.append(next_hop)
        return chain

    def _is_sink(self, end: Address, source: Address) -> bool:
        if self._scope.redirect_classifier.is_login_page(end):
            return True
        if end.site == source.site:
            return False
        is_placeholder = end.site in self._placeholder_sites and end.site not in self._read_sites
        return is_placeholder or _get_landing_key(end, source) in self._find_sinks().keys

    def _find_sinks(self) -> _Sinks:
        if self._sinks is None:
            chains: dict[str, list[list[Address]]] = defaultdict(list)
            for source in self._cross_site_sources.values():
                chain = self._get_chain(source)
                if chain[-1].site != source.site:
                    chains[_get_landing_key(chain[-1], source)].append(chain)
            self._sinks = _Sinks(set(), set())
            for key, group in chains.items():
                is_shared = len({chain[0].site for chain in group}) >= MIN_SITES_PER_SINK
                if is_shared and self._scope.method_version == 1:
                    self._sinks.keys.add(key)
                elif is_shared and all(map(self._is_parking_chain, group)):
                    self._sinks.keys.add(key)
                    self._sinks.pages.update(chain[-1].page for chain in group)
        return self._sinks

    def _is_parking_chain(self, chain: list[Address]) -> bool:
        """Return whether `chain` has 2 of 3 indicators of domain parking, as against a move."""
        source, end = chain[0], chain[-1]
        indicators = (
            has_source_host(end, source),
            self._scope.redirect_classifier.has_parking_word(source, end),
            end.page in self._isolated_pages,
        )
        return sum(indicators) >= 2


def get_page_host(address: Address) -> str:
    """Return the folded host that serves `address`, even if its site is a whole domain."""
    return address.page.partition("/")[0].partition("?")[0]


def _get_landing_key(end: Address, source: Address) -> str:
    """Return the page of `end`, without the part that only names the host of `source`."""
    if not has_source_host(end, source):
        return end.page
    return end.page.partition("?")[0].replace(split_port(source.host)[0], "*")

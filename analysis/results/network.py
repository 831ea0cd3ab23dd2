"""The result of a crawl as plain data: ranked actors, their ties, and the pages behind them."""

from collections.abc import Callable, Iterable, Iterator, Set
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Literal, NamedTuple

from msgspec.structs import replace

from analysis.links.crawl_statistics import DropCounts, FetchedPage, RoundStatistics
from analysis.links.redirect_resolver import RedirectResolver
from analysis.links.traversal_log import TraversalLog
from analysis.options.network import NetworkOptions
from analysis.records import HasLinks, Link, Page
from analysis.results.population import Population
from analysis.results.topical import SelectionLog
from analysis.seed_status import SeedOutcome
from analysis.urls.canonicalization import Address
from analysis.urls.scope import Scope

type Role = Literal["core", "periphery"]
type PageReader = Callable[[str], Page]
type AnchorReader = Callable[[str], HasLinks]


class FetchStatus(StrEnum):
    """An actor's outlinks are known if COMPLETE, partly known if PARTIAL, and else unknown."""

    COMPLETE = "complete"
    PARTIAL = "partial"
    FAILED = "failed"
    BLOCKED = "blocked"
    NEEDS_RENDERING = "needs rendering"
    NOT_VISITED = "not visited"


class Actor(NamedTuple):
    site: str
    role: Role
    url: str
    title: str
    inlinks_by_site: int
    inlinks_by_page: int
    inlinks_crawled: int
    outlinks_by_site: int
    inlinks_hidden: int  # of inlinks_crawled
    inlinks_in_footers: int
    is_seed: bool
    # From the user's actors table.
    name: str = ""
    tag: str = ""
    country: str = ""
    fetch_status: FetchStatus = FetchStatus.NOT_VISITED


class UnresolvedLink(NamedTuple):
    """A short link whose target is unknown."""

    source_site: str
    source_page: FetchedPage
    target_index: int  # in `source_page.targets`
    reason: str


@dataclass
class LinkingPage:
    """A page and its counted links. The store is read only when `anchors` is accessed."""

    site: str
    page: FetchedPage
    _network: Network
    _read_anchors: AnchorReader
    _anchors: list[Link] | None = None

    @property
    def anchors(self) -> list[Link]:
        """The stored link of each of `page.targets`."""
        if self._anchors is None:
            page = self.page
            links = self._read_anchors(page.stored_url).links
            links += self._network.bare_outbound_links.get(page.address.page, ())
            self._anchors = [links[index] for index in page.anchor_indexes]
        return self._anchors


@dataclass(kw_only=True)
class Network:
    """Holds no state of the mode that produced it. Its methods only look up its fields."""

    # Metadata.
    options: NetworkOptions
    scope: Scope
    rounds: list[RoundStatistics]
    drop_counts: DropCounts
    missing_page_count: int  # pages and short links that a replay requested and the store lacks
    failed_check_count: int  # hosts whose redirect check failed
    # Sites and ties.
    actors: list[Actor] = field(default_factory=list)  # in rank order, the core first
    ties: dict[tuple[str, str], int] = field(default_factory=dict)  # of all actors, in ASCII order
    # Seeds, in input order.
    seeds: list[SeedOutcome]
    seed_addresses: list[Address]
    # Pages and links.
    core_pages: list[Address]  # the pages of the last set, after redirects
    pages: dict[str, FetchedPage]  # by page key, with targets before redirects
    resolved_pages: list[tuple[str, FetchedPage]]  # actor and page, with targets after redirects
    bare_outbound_links: dict[str, tuple[Link, ...]]  # by page key; indexed after its stored links
    unresolved_links: list[UnresolvedLink]  # in the order of their source pages
    # Redirects.
    redirects: RedirectResolver
    lookup_errors: dict[str, str]  # by page key of a short link
    site_mapping: dict[str, str] = field(default_factory=dict)  # renames applied after redirects
    # Specific to a mode.
    traversal_log: TraversalLog  # the input of seed sensitivity
    population: Population | None = None  # of a census
    selection_log: SelectionLog | None = None  # of a topical crawl

    @cached_property
    def core(self) -> list[Actor]:
        return [actor for actor in self.actors if actor.role == "core"]

    @cached_property
    def core_ties(self) -> dict[tuple[str, str], int]:
        if len(self.core) == len(self.actors):  # avoids copying a census's millions of ties
            return self.ties
        core = {actor.site for actor in self.core}
        return {pair: weight for pair, weight in self.ties.items() if core.issuperset(pair)}

    def get_actor(self, site: str) -> str | None:
        """Return the actor of `site`, or None if the site has moved to an excluded one."""
        actor = self.redirects.get_actor(site)
        return actor and self.site_mapping.get(actor, actor)

    def resolve_link(self, address: Address) -> Address | None:
        """Return the final address of a link to `address`, or None if the link does not count."""
        end = self.redirects.resolve_link(address)
        if end and end.site in self.site_mapping:
            return replace(end, site=self.site_mapping[end.site])
        return end

    def resolve_sites(self, addresses: Iterable[Address]) -> list[str]:
        """Return the distinct actors that `addresses` resolve to, in order."""
        return list(dict.fromkeys(end.site for end in map(self.resolve_link, addresses) if end))

    def iter_pages(self) -> Iterator[tuple[str, FetchedPage]]:
        """Yield each page's actor and the page, in plan order."""
        return iter(self.resolved_pages)

    def collect_sites(self) -> set[str]:
        """Return the actors, and every site that has a page or a counted inlink."""
        sites = {actor.site for actor in self.actors}
        for site, page in self.resolved_pages:
            sites.update([site], (target.site for target in page.targets))
        return sites

    def iter_inlinking_pages(self, sites: Set[str]) -> Iterator[tuple[str, str, FetchedPage]]:
        """Yield each of `sites` with the actor and the page of each inlink, in plan order."""
        for site, page in self.resolved_pages:
            for target_site in sites & {target.site for target in page.targets}:
                yield target_site, site, page

    def iter_linking_pages(self, read_anchors: AnchorReader) -> Iterator[LinkingPage]:
        """Yield each page that has counted links. `read_anchors` loads them by stored URL."""
        return (
            LinkingPage(site, page, self, read_anchors)
            for site, page in self.resolved_pages
            if page.targets
        )

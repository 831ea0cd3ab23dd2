"""All sites that a population crawl has discovered. There may be millions, so records are small."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from sys import intern
from typing import Protocol

from msgspec import Struct

from analysis.links.crawl_statistics import FetchedPage
from analysis.traversal.site_traversal import Visit
from analysis.urls.canonicalization import Address, AddressKind

_MAX_VARIANT_VOTES = 9  # on the URL variant of a home page


class Site(Struct, eq=False, gc=False):
    name: str
    is_open: bool  # it may be visited, and no batch has selected it
    inlinks: int = 0  # from the distinct sites whose links are followed
    moved_to: Site | None = None
    sort_key: str = ""  # among sites with equal inlinks; computed when first needed
    _url_variant: str = "http://"
    _votes: int = 0

    @property
    def home_url(self) -> str:
        is_prefix = self._url_variant.endswith(("://", "://www."))
        return f"{self._url_variant}{self.name}/" if is_prefix else self._url_variant

    def record_url_variant(self, link: Address) -> None:
        """Count the home page variant of `link` in a Boyer-Moore majority vote."""
        prefix, site_name, remainder = link.url.partition(self.name)
        is_standard_form = (
            site_name
            and remainder[:1] == "/"
            and prefix.endswith(("://", "://www."))
            and "/" not in site_name
        )
        url_variant = intern(prefix) if is_standard_form else link.home_url
        if not self._votes:
            self._url_variant = url_variant
        self._votes += 1 if url_variant == self._url_variant else -1

    def follow_moves(self) -> Site:
        site = self
        while site.moved_to:
            site = site.moved_to
        return site


# A link's target: a site, an unresolved short link, or None if the link is dropped.
type Edge = Site | Address | None


@dataclass(slots=True)
class SiteVisit:
    site: Site
    visit: Visit
    batch_number: int
    outcome: str = ""
    is_accepted: bool = False
    language: str = ""
    probability: float | None = None
    # Each page, with an edge for each of its anchors.
    pages: list[tuple[FetchedPage, list[Edge]]] = field(default_factory=list)

    def collect_targets(self) -> dict[Site, None]:
        edges = (edge for _, edges in self.pages for edge in edges)
        targets = {
            edge.follow_moves() if edge.moved_to else edge: None
            for edge in edges
            if type(edge) is Site
        }
        targets.pop(self.site.follow_moves(), None)
        return targets


class SiteSelector(Protocol):
    """Holds the open sites that have inlinks, and selects batches from them."""

    def __len__(self) -> int: ...

    def update_site(self, site: Site, inlinks_before: int) -> None:
        """Handle a change of `site.is_open`, or of `site.inlinks` from `inlinks_before`."""

    def get_batch_sizes(self) -> tuple[int, int]:
        """Return the size of the next batch, and how many of its sites are prefetched."""

    def get_max_in_flight(self, finished_count: int) -> int:
        """Return the limit on selected, unfinished sites after `finished_count` have finished."""

    def select_sites(self, batch_number: int, size: int) -> list[Site]: ...


class SiteRegistry:
    def __init__(self, selector: SiteSelector) -> None:
        self.sites: dict[str, Site] = {}
        self._selector = selector

    def __iter__(self) -> Iterator[Site]:
        return iter(self.sites.values())

    def register_site(self, link: Address) -> Site:
        site = self.sites.get(link.site)
        if site is None:
            is_open = link.kind is not AddressKind.SOCIAL
            site = self.sites[link.site] = Site(link.site, is_open)
        if site.is_open and site.inlinks < _MAX_VARIANT_VOTES:
            site.record_url_variant(link)
        return site

    def add_inlinks(self, site: Site, inlink_count: int) -> None:
        previous_count = site.inlinks
        site.inlinks += inlink_count
        if site.is_open:
            self._selector.update_site(site, previous_count)

    def close_site(self, site: Site) -> None:
        if site.is_open:
            site.is_open = False
            self._selector.update_site(site, site.inlinks)

    def move_site(self, site: Site, destination: Site) -> None:
        if destination.follow_moves() is not site and site.moved_to is None:
            site.moved_to = destination
            self.add_inlinks(destination.follow_moves(), site.inlinks)

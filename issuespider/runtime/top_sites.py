"""Ranks link targets by their distinct linking sites while a crawl runs, in bounded memory."""

from collections.abc import Iterable
from heapq import nsmallest

from analysis.links.link_filter import LinkFilter
from analysis.options.network import NetworkOptions
from analysis.records import Page
from analysis.urls.canonicalization import AddressKind
from analysis.urls.scope import Scope

TOP_SITE_COUNT = 10
_RETAINED_SITE_COUNT = 10_000
_INDEX_BITS = 26  # an 8 MiB Bloom filter, with 2% false positives after 5 million ties
_INDEX_MASK = (1 << _INDEX_BITS) - 1


class TopSiteCounter:
    """Counts distinct ties by target. A count may be too low in a large crawl, but not too high.

    A Bloom filter detects repeated ties, so pages may arrive in any order and more than once.
    Rarely linked targets are evicted, by the lossy counting algorithm.
    """

    def __init__(self, scope: Scope, options: NetworkOptions) -> None:
        self._scope = scope
        self._link_filter = LinkFilter(scope, options)
        self._merges = options.actors.merges
        self._tie_bits = bytearray(1 << (_INDEX_BITS - 3))
        self._counts: dict[str, int] = {}
        self._max_errors: dict[str, int] = {}  # by site, the ties that eviction may have lost
        self._max_evicted_count = 0
        self._top_candidates: set[str] = set()  # the last top sites, and those counted since

    def record_page(self, page: Page) -> None:
        """Count the links on `page` that pass the link filter, except short links."""
        get_address, merges = self._scope.get_address, self._merges
        source = get_address(page.url)
        if source.kind is AddressKind.EXCLUDED:
            return
        targets = [get_address(link.url) for link in page.links]
        shortener_kind = AddressKind.SHORTENER
        sites = {
            targets[index].site
            for index in self._link_filter.select_indexes(source, page.links, targets)
            if targets[index].kind is not shortener_kind
        }
        source_site = merges.get(source.site, source.site)
        self.record_ties(source_site, (merges.get(site, site) for site in sites))

    def record_ties(self, source_site: str, target_sites: Iterable[str]) -> None:
        """Count each of `target_sites` that `source_site` has not linked to before."""
        bits, counts = self._tie_bits, self._counts
        for site in target_sites:
            tie_hash = hash((source_site, site))
            first, second = tie_hash & _INDEX_MASK, (tie_hash >> _INDEX_BITS) & _INDEX_MASK
            is_counted = bits[first >> 3] >> (first & 7) & bits[second >> 3] >> (second & 7) & 1
            if is_counted or site == source_site:
                continue
            bits[first >> 3] |= 1 << (first & 7)
            bits[second >> 3] |= 1 << (second & 7)
            counts[site] = counts.get(site, 0) + 1
            self._max_errors.setdefault(site, self._max_evicted_count)
            self._top_candidates.add(site)
        if len(counts) > 2 * _RETAINED_SITE_COUNT:
            self._evict_sites()

    def list_top_sites(self) -> list[tuple[str, int]]:
        """Return the most linked sites with their counts. Equal counts are ordered by name."""
        counts = self._counts
        sites = nsmallest(
            TOP_SITE_COUNT, self._top_candidates, key=lambda site: (-counts[site], site)
        )
        self._top_candidates = set(sites)
        return [(site, counts[site]) for site in sites]

    def _evict_sites(self) -> None:
        top_sites = dict(self.list_top_sites())
        max_counts = {site: count + self._max_errors[site] for site, count in self._counts.items()}
        self._max_evicted_count = sorted(max_counts.values())[-_RETAINED_SITE_COUNT]
        for site, max_count in max_counts.items():
            if max_count <= self._max_evicted_count and site not in top_sites:
                del self._counts[site], self._max_errors[site]

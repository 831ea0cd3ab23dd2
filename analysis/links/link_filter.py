"""Selects the links of a page that count under the crawl's options."""

from collections import Counter
from collections.abc import Collection, Sequence

from analysis.options.network import NetworkOptions
from analysis.records import Link, Region
from analysis.urls.canonicalization import Address, AddressKind
from analysis.urls.exclusions import AddressList
from analysis.urls.hosts import get_operator
from analysis.urls.parsing import split_url
from analysis.urls.scope import Scope

_UNENDORSED = frozenset({"nofollow", "ugc", "sponsored"})
_PROMINENCE = {region: rank for rank, region in enumerate(Region)}


class LinkFilter:
    def __init__(self, scope: Scope, options: NetworkOptions) -> None:
        self._scope = scope
        self._options = options
        self._ignored_sources = AddressList(options.ignore_links_from, scope.identifier)
        self._accepts_all = options.links == "all" and options.count_nofollow

    def filter_links(self, source: Address, links: Sequence[Link]) -> list[tuple[Address, Link]]:
        """Return (target, link) for the `links` on `source` that count, one per target page.

        The most prominent anchor of each target is retained. Internal links are included, since
        they may redirect to another site.
        """
        targets = [self._scope.get_address(link.url) for link in links]
        indexes = self.select_indexes(source, links, targets)
        return [(targets[index], links[index]) for index in indexes]

    def select_indexes(
        self,
        source: Address,
        links: Sequence[Link],
        targets: Sequence[Address],
        drop_counts: Counter[str] | None = None,
    ) -> Collection[int]:
        """Return the indexes of the counted `links`. `drop_counts` counts the rest by reason."""
        is_ignored = source.page in self._ignored_sources or source.site in self._ignored_sources
        excluded_kind = AddressKind.EXCLUDED
        archive = source.capture_prefix and get_operator(split_url(source.url)[1])
        index_by_page: dict[str, int] = {}
        reasons: dict[str, str] = {}
        for index, target in enumerate(targets):
            if target.kind is excluded_kind:
                reason = "excluded"
            elif archive and get_operator(target.site) == archive:
                reason = "in a web archive's toolbar"
            elif is_ignored:
                reason = "from a site whose links are ignored"
            elif self._accepts_all or not (reason := self._get_rejection_reason(links[index])):
                previous = index_by_page.setdefault(target.page, index)
                if previous != index and _get_sort_key(links[index]) < _get_sort_key(
                    links[previous]
                ):
                    index_by_page[target.page] = index
                continue
            if target.site != source.site:
                reasons[target.page] = reason
        if drop_counts is not None and reasons:
            drop_counts.update(
                reason for page, reason in reasons.items() if page not in index_by_page
            )
        return index_by_page.values()

    def _get_rejection_reason(self, link: Link) -> str:
        if link.hidden and self._options.links != "all":
            return "hidden"
        if link.region is not Region.CONTENT and self._options.links == "content":
            return "outside the main content"
        if not self._options.count_nofollow and not _UNENDORSED.isdisjoint(link.rel.split()):
            return "marked nofollow"
        return ""


def _get_sort_key(link: Link) -> tuple[bool, int, bool]:
    return link.hidden, _PROMINENCE[link.region], not link.text

"""An index of backlinks. Pages are integer ids, so that millions of links fit in memory."""

from array import array
from collections import defaultdict
from collections.abc import Iterable
from itertools import count

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from analysis.evaluation.topic_generation.categories import parse_listed_url
from analysis.links.redirect_resolver import RedirectResolver
from analysis.urls.canonicalization import AddressKind, identify_url
from analysis.urls.scope import Scope

type PageIds = NDArray[np.int32]  # unique and sorted

_NO_PAGE = -1


class RawLinkGraph:
    """Links and redirects with unparsed URLs, from any number of sources."""

    def __init__(self) -> None:
        self.ids_by_url: dict[str, int] = defaultdict(count().__next__)
        self.sources = array("i")
        self.targets = array("i")
        self.redirects: list[tuple[str, str]] = []

    def add_links(self, links: Iterable[tuple[str, str]]) -> None:
        """Append the (source URL, target URL) pairs in `links`."""
        page_ids, sources, targets = self.ids_by_url, self.sources, self.targets
        for source, target in links:
            sources.append(page_ids[source])
            targets.append(page_ids[target])


class Backlinks:
    """Page ids follow the order of the page keys, so they do not depend on link order."""

    def __init__(self, raw_graph: RawLinkGraph, scope: Scope) -> None:
        self._redirects = RedirectResolver(scope, {})
        for source, target in sorted(raw_graph.redirects):
            self._redirects.add_redirect(
                scope.get_address(source), scope.get_address(target), linked_from_outside=True
            )
        sources, targets = np.asarray(raw_graph.sources), np.asarray(raw_graph.targets)
        has_links = np.bincount(sources, minlength=len(raw_graph.ids_by_url)) > 0

        # For each raw URL: its page key as a source, and its key after redirects as a target.
        source_pages: list[str | None] = []
        target_pages: list[str | None] = []
        urls: dict[str, str] = {}
        for raw_url, is_source in zip(raw_graph.ids_by_url, has_links.tolist(), strict=True):
            url = parse_listed_url(raw_url)
            address = scope.get_address(url) if url else None
            target_pages.append(self._redirects.follow_redirects(address).page if address else None)
            # A crawl requests only this kind, so no other can be a seed or on a seed's path.
            if is_source and address and address.kind is AddressKind.PAGE:
                urls[address.page] = min(urls.get(address.page, address.url), address.url)
                source_pages.append(address.page)
            else:
                source_pages.append(None)

        names = sorted(filter(None, {*urls, *target_pages}))
        self._page_ids = {name: page_id for page_id, name in enumerate(names)}
        self._urls = [urls.get(name, "") for name in names]
        sources = self._get_page_ids(source_pages)[sources]
        targets = self._get_page_ids(target_pages)[targets]
        is_usable = (sources != _NO_PAGE) & (targets != _NO_PAGE)
        self.unusable_link_count = int(is_usable.size - is_usable.sum())
        is_usable &= sources != targets
        links = np.ones(is_usable.sum(), dtype=bool), (targets[is_usable], sources[is_usable])
        self._by_target = csr_array(links, shape=(len(names), len(names)))

    @property
    def link_count(self) -> int:
        return int(self._by_target.nnz)

    def find_page_ids(self, urls: Iterable[str]) -> PageIds:
        """Return the ids of the known pages that the parsed `urls` identify or redirect to."""
        addresses = list(map(identify_url, urls))
        addresses += [self._redirects.follow_redirects(address) for address in addresses]
        page_ids = self._get_page_ids([address.page for address in addresses])
        return np.unique(page_ids[page_ids != _NO_PAGE])

    def is_linked(self, url: str) -> bool:
        """Return whether any page links to the parsed `url`; faster than `find_linking_pages`."""
        address, row_starts = identify_url(url), self._by_target.indptr
        pages = (
            self._page_ids.get(candidate.page)
            for candidate in (address, self._redirects.follow_redirects(address))
        )
        return any(page is not None and row_starts[page] < row_starts[page + 1] for page in pages)

    def find_linking_pages(self, pages: PageIds) -> PageIds:
        """Return the ids of the pages that link to any of `pages`."""
        return np.unique(self._by_target[pages].indices) if pages.size else pages

    def get_url(self, page: int) -> str:
        """Return the URL of the linking page with the id `page`."""
        return self._urls[page]

    def _get_page_ids(self, names: Iterable[str | None]) -> PageIds:
        return np.fromiter((self._page_ids.get(name or "", _NO_PAGE) for name in names), np.int32)

"""The discovered pages of a topical crawl, by ID. A page is open while it can be selected."""

from array import array
from collections import Counter

from analysis.urls.canonicalization import Address, AddressKind
from analysis.urls.scope import get_most_frequent_variant


class PageFrontier:
    def __init__(self, max_pages_per_site: int) -> None:
        self.addresses: list[Address] = []  # as first linked to
        self.levels = array("I")
        self.is_open = bytearray()
        self.skipped_counts: Counter[str] = Counter()
        self._page_ids: dict[str, int] = {}
        self._inlinks = array("I")
        self._url_variants: dict[int, Counter[str]] = {}
        self._max_pages_per_site = max_pages_per_site
        self._used_page_counts: Counter[str] = Counter()
        self._aborted_sites: set[str] = set()

    def __len__(self) -> int:
        return len(self.addresses)

    def add_page(self, address: Address, level: int) -> int:
        """Record a link to `address` at depth `level`, and return its page ID."""
        page_id = self._page_ids.setdefault(address.page, len(self.addresses))
        if page_id == len(self.addresses):
            self.addresses.append(address)
            self.levels.append(level)
            self.is_open.append(address.kind in (AddressKind.PAGE, AddressKind.SHORTENER))
            self._inlinks.append(1)
        elif self.is_open[page_id]:
            self.levels[page_id] = min(self.levels[page_id], level)
            if address.url == self.addresses[page_id].url:
                self._inlinks[page_id] += 1
            else:
                self._url_variants.setdefault(page_id, Counter())[address.url] += 1
        return page_id

    def deduplicate_address(self, address: Address) -> Address:
        """Return the stored object equal to `address`, if any, so that the copy can be freed."""
        page_id = self._page_ids.get(address.page)
        stored_address = address if page_id is None else self.addresses[page_id]
        return stored_address if stored_address == address else address

    def get_url(self, page_id: int) -> str:
        first_variant = {self.addresses[page_id].url: self._inlinks[page_id]}
        return get_most_frequent_variant(first_variant | self._url_variants.get(page_id, {}))

    def claim_page(self, page_id: int) -> bool:
        """Close `page_id`. Return whether it was open and its site accepts another request."""
        if not self.is_open[page_id]:
            return False
        self.is_open[page_id] = False
        site = self.addresses[page_id].site
        if site in self._aborted_sites or self._used_page_counts[site] >= self._max_pages_per_site:
            self.skipped_counts["site left" if site in self._aborted_sites else "page ceiling"] += 1
            return False
        self._used_page_counts[site] += 1
        return True

    def close_page(self, address: Address, level: int) -> None:
        """Record that a redirect reached `address`, so that it is not selected again."""
        self.is_open[self.add_page(address, level)] = False

    def release_quota(self, site: str) -> None:
        self._used_page_counts[site] -= 1

    def abort_site(self, site: str) -> None:
        self._aborted_sites.add(site)

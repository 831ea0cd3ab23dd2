"""The compact record of a finished crawl."""

import zlib
from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from analysis.modes.topical.crawl import TopicalCrawl


class CrawledPage(NamedTuple):
    """A page that counts against the page budget."""

    url: str
    final_url: str  # after redirects
    stored_url: str  # the URL in the store; empty if the page failed or was a duplicate
    seconds: float  # the strategy's cumulative CPU time when it selected this page


class Trace:
    """A crawl's pages in selection order. Compressed, as an evaluation may hold millions."""

    def __init__(self, pages: list[CrawledPage]) -> None:
        self._compressed = zlib.compress(msgspec.msgpack.encode(pages))
        self._length = len(pages)

    @classmethod
    def build_from_crawl(cls, crawl: TopicalCrawl) -> Trace:
        """Return the trace of the pages of `crawl` that count against its budget."""
        scope, redirects = crawl.scheduler.collector.scope, crawl.scheduler.collector.redirects
        pages = []
        for page, seconds in zip(crawl.selected_pages, crawl.seconds, strict=True):
            if page.is_budgeted:
                final_url = redirects.follow_redirects(scope.get_address(page.url)).url
                pages.append(CrawledPage(page.url, final_url, page.read, seconds))
        return cls(pages)

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[CrawledPage]:
        data = zlib.decompress(self._compressed)
        return iter(msgspec.msgpack.decode(data, type=list[CrawledPage]))

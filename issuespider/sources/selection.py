"""Chooses the page source of a worker."""

from scrapy.crawler import Crawler

from issuespider.protocol.page_source import PageSource
from issuespider.sources.browser.source import BrowserSource
from issuespider.sources.warc.client import ArchiveSource
from issuespider.sources.warc.index import ArchiveIndex


def create_page_source(crawler: Crawler, archive: ArchiveIndex | None) -> PageSource:
    """Return a source that replays `archive`, or if that is None, fetches through `crawler`."""
    return BrowserSource(crawler) if archive is None else ArchiveSource(archive)

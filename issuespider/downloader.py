"""The project's `DOWNLOADER`."""

from issuespider.sources.http.downloader import DirectDownloader


class ItemFirstDownloader(DirectDownloader):
    """Lets the engine take all of a spider's queued items in one event loop iteration.

    After each item of `Spider.start`, the engine polls its scheduler and waits three iterations,
    unless the downloader needs a backout. A backout delays only scheduled requests, and visits
    schedule none.
    """

    def needs_backout(self) -> bool:
        return bool(getattr(self.crawler.spider, "item_queue", None)) or super().needs_backout()

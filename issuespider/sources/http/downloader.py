"""Scrapy's downloader without its slots and queues, since each visit limits its own rate."""

from collections.abc import Awaitable, Callable

from scrapy import Request, Spider, signals
from scrapy.core.downloader import Downloader
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.utils.defer import deferred_from_coro
from twisted.internet.defer import Deferred

type Download = Callable[[Request], Awaitable[Response]]


class DirectDownloader(Downloader):
    def fetch(self, request: Request, spider: Spider | None = None) -> Deferred[Response | Request]:
        download = self.middleware.download_async(self.handlers.download_request_async, request)
        return deferred_from_coro(download)


def create_download_function(crawler: Crawler) -> Download:
    """Return a function that sends a request through the downloader of `crawler`.

    It bypasses the engine, whose Deferreds cost 5% of a crawl, unless custom middlewares or the
    debug log need it.
    """
    settings, downloader = crawler.settings, crawler.engine.downloader
    if settings.getdict("DOWNLOADER_MIDDLEWARES") or settings["LOG_LEVEL"] == "DEBUG":
        return crawler.engine.download_async

    async def download_request(request: Request) -> Response:
        download_handler = downloader.handlers.download_request_async
        response = await downloader.middleware.download_async(download_handler, request)
        assert isinstance(response, Response)
        response.request = request
        crawler.signals.send_catch_log(
            signals.response_received, response=response, request=request, spider=crawler.spider
        )
        return response

    return download_request

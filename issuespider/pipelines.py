"""The project's item pipelines. `ITEM_PIPELINES_BASE` runs them before a user's own.

In a coordinator, an item's report goes to the WARC file and then to the page store. In
`scrapy crawl worker`, it goes to Redis.
"""

from abc import ABC, abstractmethod
from typing import Self

from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem, NotConfigured
from scrapy_redis.pipelines import RedisPipeline
from scrapy_redis.spiders import RedisSpider

from analysis.errors import UserError
from issuespider.items import PageItem, ReportItem
from issuespider.protocol.messages import PageReport, RobotsReport, encode_message
from issuespider.sources.warc.recorder import WarcRecorder
from issuespider.sources.warc.writing import Purpose
from issuespider.storage.page_store import PageStore


class InternalItem(DropItem):
    """Stops an item that users' pipelines and feeds must not receive."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason, log_level="DEBUG")


def require_pipeline[Pipeline](crawler: Crawler, pipeline_class: type[Pipeline]) -> Pipeline:
    """Return `crawler`'s instance of `pipeline_class`. Raise UserError if it is disabled."""
    if (pipeline := crawler.get_item_pipeline(pipeline_class)) is None:
        raise UserError(f"ITEM_PIPELINES must not disable {__name__}.{pipeline_class.__name__}.")
    return pipeline


class _StoragePipeline(ABC):
    """Scrapy only logs a pipeline's exception, so a write error goes to the item's producer.

    After an error nothing more is written, and every later item fails with the same error.
    """

    _error: Exception | None = None

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if isinstance(crawler.spider, RedisSpider):
            raise NotConfigured
        return cls()

    @abstractmethod
    def _write_item(self, item: ReportItem) -> None: ...

    def process_item(self, item: object) -> object:
        if isinstance(item, ReportItem) and not self._error:
            try:
                self._write_item(item)
            except Exception as error:
                self._error = error
        if self._error:
            if isinstance(item, ReportItem):
                item.acknowledge_write(self._error)
            raise InternalItem(f"a write failed: {self._error}")
        return item


class WarcPipeline(_StoragePipeline):
    """Appends each report's WARC records to `recorder`, if the crawl records."""

    recorder: WarcRecorder | None = None

    def _write_item(self, item: ReportItem) -> None:
        if not self.recorder:
            return
        match item.report:
            case PageReport(page=page, warc=records) if records:
                self.recorder.add_records(Purpose.PAGE, page.url, records)
            case RobotsReport(robots=robots, warc=records) if records:
                self.recorder.add_records(Purpose.ROBOTS, robots.url, records)


class PageStorePipeline(_StoragePipeline):
    """Adds each report to `store`, and passes on only the pages that users may receive."""

    store: PageStore

    def process_item(self, item: object) -> object:
        super().process_item(item)
        if isinstance(item, ReportItem):
            item.acknowledge_write(None)
            if not isinstance(item, PageItem):
                raise InternalItem("robots.txt, or a page that only a redirect check fetched")
        return item

    def _write_item(self, item: ReportItem) -> None:
        match item.report:
            case RobotsReport(robots=robots):
                self.store.add_robots(robots)
            case PageReport(page=page) if item.is_stored:
                self.store.mark_published(page.url)
            case PageReport(page=page):
                self.store.add_page(page)
                if not isinstance(item, PageItem):
                    self.store.mark_unpublished(page.url)


class RedisReportPipeline(RedisPipeline):  # type: ignore[misc]
    """Serializes a worker's reports for the Redis list of the crawl that each belongs to.

    The base class pushes each item from a Twisted thread. Here the item's buffer pushes batches,
    with the worker's heartbeat, and only while its leases are valid.
    """

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not isinstance(crawler.spider, RedisSpider):
            raise NotConfigured
        return cls(crawler.spider.server, serialize_func=encode_message)

    def process_item(self, item: ReportItem) -> ReportItem:
        assert item.report_buffer
        item.report_buffer.add_payload(self.serialize(item.report))
        if not isinstance(item, PageItem):
            raise InternalItem(f"{type(item.report).__name__} is not a page")
        return item

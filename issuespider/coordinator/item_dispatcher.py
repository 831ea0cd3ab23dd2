"""Converts the reports that the coordinator receives into the items that its spider yields."""

import asyncio
from functools import partial

from pydispatch.dispatcher import getAllReceivers, liveReceivers
from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.extensions.corestats import CoreStats

from analysis.links.link_filter import LinkFilter
from analysis.records import Outcome, Page
from issuespider.coordinator.crawl_session import CrawlSession
from issuespider.items import PageItem, ReportItem, build_page_item
from issuespider.pipelines import PageStorePipeline, WarcPipeline, require_pipeline
from issuespider.protocol.messages import PageReport, RobotsReport
from issuespider.runtime.crawl_preview import PreviewBuilder
from issuespider.runtime.item_queue import ItemQueue
from issuespider.runtime.progress import Progress, RateCounter
from issuespider.sources.warc.recorder import WarcRecorder
from issuespider.storage.plan_replay import replay_visit

_PREVIEW_INTERVAL_SECONDS = 0.5


class ItemDispatcher:
    """The `ReportSink` of a crawl. The pipelines write its items in the order of arrival."""

    def __init__(
        self,
        crawler: Crawler,
        item_queue: ItemQueue,
        crawl: CrawlSession,
        progress: Progress,
        recorder: WarcRecorder | None,
        *,
        has_preview: bool,
    ) -> None:
        require_pipeline(crawler, WarcPipeline).recorder = recorder
        require_pipeline(crawler, PageStorePipeline).store = crawl.store
        self._item_queue = item_queue
        self._crawl = crawl
        self._progress = progress
        link_options = crawl.options.link_options
        self._link_filter = LinkFilter(crawl.scope, link_options) if link_options else None
        self._has_consumers = _has_item_consumers(crawler)
        if self._has_consumers:  # the project's own pipelines never suspend
            item_queue.limit_concurrency(crawler)
        self._unpublished_urls = crawl.store.load_unpublished_urls()
        self._last_write: asyncio.Future[Exception | None] | None = None
        self._preview_builder: PreviewBuilder | None = None
        if has_preview and link_options:
            replay = partial(
                replay_visit, scope=crawl.scope, store=crawl.store, stop_at_page_limit=True
            )
            self._preview_builder = PreviewBuilder(
                crawl.scope, link_options, replay, self.flush_reports
            )

    async def update_preview(self) -> None:
        """Keep the progress's preview current until cancelled, if the crawl has one."""
        if not (builder := self._preview_builder):
            return
        store = self._crawl.store
        stored_pages = (
            page
            for site in list(store.sites)
            for page in store.load_site_pages(site)
            if page.url not in self._unpublished_urls
        )
        async with asyncio.TaskGroup() as task_group:
            task_group.create_task(builder.count_stored_pages(stored_pages))
            while True:
                self._progress.preview = await builder.build_preview()
                await asyncio.sleep(_PREVIEW_INTERVAL_SECONDS)

    async def publish_stored_pages(self) -> None:
        """Yield the pages of earlier runs, if any feed or pipeline would receive them."""
        store = self._crawl.store
        self._progress.page_counter = RateCounter(store.page_count)
        for page in store.iter_pages() if self._has_consumers else ():
            if page.url not in self._unpublished_urls:
                await self._enqueue_item(self._build_item(page, is_resumed=True))

    async def receive_report(self, report: PageReport | RobotsReport) -> None:
        """Queue an item for `report`. `flush_reports` waits until it is written."""
        item = ReportItem()
        if isinstance(report, PageReport):
            page = report.page
            self._progress.record_page(page, report.pending_count, self._crawl.scope)
            self._progress.recent_pages.appendleft((page.url, page.outcome))
            if self._preview_builder:
                self._preview_builder.record_response(page)
            if report.is_lookup and page.outcome is Outcome.READ:
                self._unpublished_urls.add(page.url)
            else:
                self._count_links(page)
                item = self._build_item(page, is_resumed=False)
        await self._enqueue_report(item, report)

    async def publish_lookup_pages(self, pages: list[Page]) -> None:
        """Yield those of a visit's `pages` that a redirect check fetched.

        Their links count only once a visit uses them, so users have not received them yet.
        """
        for page in pages:
            if page.url in self._unpublished_urls:
                self._unpublished_urls.remove(page.url)
                self._count_links(page)
                item = self._build_item(page, is_resumed=False)
                item.is_stored = True
                await self._enqueue_report(item, PageReport("", page))

    async def flush_reports(self) -> None:
        """Wait until the store has every report received so far. Raise if a write failed."""
        # Shielded, because other visits wait for the same future.
        if self._last_write and (error := await asyncio.shield(self._last_write)):
            raise error

    async def commit_reports(self) -> None:
        """Flush the reports, and commit the store."""
        await self.flush_reports()
        self._crawl.store.commit_writes()

    def _count_links(self, page: Page) -> None:
        if self._preview_builder:
            self._preview_builder.top_site_counter.record_page(page)

    def _build_item(self, page: Page, *, is_resumed: bool) -> PageItem:
        return build_page_item(
            page,
            self._crawl.scope,
            self._link_filter,
            is_resumed=is_resumed,
            include_links=self._has_consumers,
        )

    async def _enqueue_report(self, item: ReportItem, report: PageReport | RobotsReport) -> None:
        item.report = report
        item.write_result = self._last_write = asyncio.Future()
        await self._enqueue_item(item)

    async def _enqueue_item(self, item: ReportItem) -> None:
        self._item_queue.add_item(item)
        if isinstance(item, PageItem) and self._crawl.run_options.link_items:
            for link in item.links:
                self._item_queue.add_item(link)
        await self._item_queue.wait_for_capacity()


def _has_item_consumers(crawler: Crawler) -> bool:
    """Return whether a user's pipeline, a feed or an extension would receive an item."""
    receivers = liveReceivers(getAllReceivers(crawler, signals.item_scraped))
    return bool(crawler.settings.getdict("ITEM_PIPELINES")) or any(
        not isinstance(getattr(receiver, "__self__", None), CoreStats) for receiver in receivers
    )

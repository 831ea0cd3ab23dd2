"""`scrapy crawl worker`: a long-running process that serves every crawl on its Redis server."""

import asyncio
from typing import Any, Self

from scrapy.crawler import Crawler
from scrapy_redis.spiders import RedisSpider

from issuespider.frontier.redis import connection
from issuespider.frontier.redis.protocol import WORKER_CLIENT_PREFIX, Item, get_process_name
from issuespider.frontier.redis.report_buffer import ReportBuffer
from issuespider.frontier.redis.task_consumer import RedisTaskConsumer
from issuespider.frontier.redis.worker_session import ReportWriter
from issuespider.frontier.subprocess_parent import create_workers
from issuespider.inputs.option_parser import (
    WorkerOptions,
    check_option_names,
    normalize_spider_arguments,
)
from issuespider.inputs.option_reader import read_options
from issuespider.items import ReportItem, build_page_item
from issuespider.protocol.frontier import Job
from issuespider.protocol.messages import PageReport
from issuespider.runtime.error_messages import format_error
from issuespider.runtime.item_queue import ItemQueue
from issuespider.runtime.terminal import print_message
from issuespider.spiders.base import TaskSpider


class _ItemWriter(ReportWriter):
    """Queues each report as an item, for `RedisReportPipeline` to write."""

    def __init__(self, item_queue: ItemQueue) -> None:
        self._item_queue = item_queue

    def write_report(self, report: Item, job: Job, buffer: ReportBuffer) -> None:
        item = (
            build_page_item(report.page, job.scope)
            if isinstance(report, PageReport)
            else ReportItem()
        )
        item.report, item.report_buffer = report, buffer
        self._item_queue.add_item(item)

    async def wait_for_capacity(self) -> None:
        await self._item_queue.wait_for_capacity()


class WorkerSpider(TaskSpider, RedisSpider):  # type: ignore[misc]
    name = "worker"
    options: WorkerOptions
    # Only the coordinator knows which reports are final, so users' pipelines and feeds run there.
    ignored_settings = *TaskSpider.ignored_settings, "ITEM_PIPELINES", "FEEDS"

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **arguments: Any) -> Self:
        raw_options = normalize_spider_arguments(arguments)
        check_option_names(raw_options, cls.name, WorkerOptions)
        options = read_options(WorkerOptions, raw_options)
        connection.configure_client(crawler.settings, WORKER_CLIENT_PREFIX + get_process_name())
        spider: Self = super().from_crawler(crawler)
        spider.options = options
        return spider

    def spider_idle(self) -> None:
        """Do nothing: work arrives as leased tasks, not as scrapy-redis start URLs."""

    async def run_task(self) -> None:
        task_consumer = RedisTaskConsumer(self.server, _ItemWriter(self.item_queue))
        address = connection.format_address(self.server)
        print_message(f"Worker {get_process_name()} waits for crawls on {address}.")
        async with self.server, asyncio.TaskGroup() as task_group:
            task_group.create_task(
                task_consumer.serve_all_crawls(allow_private=self.options.allow_private)
            )
            for worker in create_workers(self.crawler, task_consumer, self.options.workers):
                task_group.create_task(worker)

    def finalize_crawl(self, reason: str) -> None:
        if self.failure:
            self.exit_code = 1
            print_message(f"Error: {format_error(self.failure)}")

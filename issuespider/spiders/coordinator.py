"""The base class of the spiders that coordinate a crawl."""

import sqlite3
import sys
from contextlib import suppress
from typing import Any, ClassVar, Self, TextIO

from scrapy import signals
from scrapy.crawler import Crawler

from analysis.errors import NoSeedReachedError, UserError
from analysis.modes.registry import Mode
from analysis.traversal.crawl_plan import Plan
from issuespider.coordinator.crawl_runner import run_crawl
from issuespider.coordinator.crawl_session import CrawlSession
from issuespider.coordinator.resume_command import ResumeCommand
from issuespider.coordinator.warc_session import check_recording, discard_recording
from issuespider.feeds import configure_link_feeds
from issuespider.provisional.files import delete_provisional_files
from issuespider.runtime.error_messages import (
    EXIT_INTERRUPTED,
    format_error,
    unwrap_exception_group,
)
from issuespider.runtime.terminal import print_message
from issuespider.spiders.base import TaskSpider
from issuespider.storage.damage import CorruptStoreError
from issuespider.storage.page_store import get_timestamp

_MAX_PRINTED_INVALID_LINES = 10


class CoordinatorSpider(TaskSpider):
    mode: ClassVar[Mode]
    crawl_class: ClassVar[type[CrawlSession]] = CrawlSession
    crawl: CrawlSession
    _resume_command: ResumeCommand
    _is_done = False

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **options: Any) -> Self:
        spider = super().from_crawler(crawler)
        spider._resume_command = ResumeCommand(cls.mode, options, crawler.settings)
        # Before Scrapy opens any feed, so that a refused crawl overwrites nothing.
        spider.crawl = cls.crawl_class(cls.mode, options, crawler.settings)
        try:
            check_recording(spider.crawl)
        except UserError:
            if spider.crawl.is_resumed:
                spider.crawl.close()
            else:
                spider.crawl.discard_store()
            raise
        configure_link_feeds(crawler.settings)
        crawler.signals.connect(spider._count_item_error, signals.item_error)
        return spider

    def _count_item_error(self) -> None:
        self.crawler.stats.inc_value("item_error_count")

    async def run_task(self) -> None:
        self.print_start_message()
        result = await self.run_plan()
        self.crawl.header.finished = get_timestamp()
        self.write_outputs(result)
        self._is_done = True
        with suppress(BrokenPipeError):  # a closed pipe, as with `| head`, is not a crawl failure
            self.print_summary()

    async def run_plan(self) -> Any:
        """Crawl, and return the result of the mode's plan."""
        return await run_crawl(self.crawler, self.item_queue, self.crawl, self.create_plan())

    def create_plan(self) -> Plan[Any]:
        return self.mode.plan(self.crawl.options, self.crawl.scope)

    def print_start_message(self) -> None:
        crawl, invalid_lines = self.crawl, self.crawl.seeds.skipped_lines
        for line in invalid_lines[:_MAX_PRINTED_INVALID_LINES]:
            print_message(f"Not a seed: {line}")
        if len(invalid_lines) > _MAX_PRINTED_INVALID_LINES:
            omitted_count = len(invalid_lines) - _MAX_PRINTED_INVALID_LINES
            print_message(f"The report names {omitted_count:,} more such lines.")
        verb = "Resuming" if crawl.is_resumed else "Starting"
        if crawl.header.source or crawl.header.retried:
            verb = "Fetching pages for"
        print_message(
            f"{verb} “{crawl.header.title}” in {crawl.directory}. Seeds: {len(crawl.seeds.urls):,}."
        )

    def write_outputs(self, result: Any, /) -> None:
        """Write the output files for `result`, the return value of the mode's plan."""
        raise NotImplementedError

    def print_result_summary(self, stream: TextIO) -> None:
        raise NotImplementedError

    def print_summary(self) -> None:
        feeds = self.settings.getdict("FEEDS")
        stream = sys.stderr if any(str(uri).startswith("stdout:") for uri in feeds) else sys.stdout
        self.print_result_summary(stream)
        print_message(f"Report: {(self.crawl.directory / 'report.html').resolve()}", stream)

    def format_resume_command(self) -> str:
        return self._resume_command.format_instructions(self.crawl.directory)

    def finalize_crawl(self, reason: str) -> None:
        crawl = self.crawl
        cause = self.failure and unwrap_exception_group(self.failure)
        if isinstance(cause, NoSeedReachedError) and not crawl.header.retried:
            discard_recording(crawl)
            crawl.discard_store()
            self.exit_code = 1
            print_message(f"Error: {format_error(cause)}")
            return
        try:
            crawl.close(finished=self._is_done)
        except (sqlite3.Error, CorruptStoreError) as error:
            self.failure = self.failure or error
        if self._is_done and not self.failure:
            delete_provisional_files(crawl.directory)
        if self.failure:
            self.exit_code = 1
            print_message(f"Error: {format_error(self.failure, crawl.directory)}")
        elif not self._is_done:
            self.exit_code = EXIT_INTERRUPTED if reason == "shutdown" else 0
        if self.failure and isinstance(unwrap_exception_group(self.failure), CorruptStoreError):
            return  # it cannot be resumed
        if self.failure or not self._is_done:
            print_message(self.format_resume_command())
        elif failed_item_count := self.crawler.stats.get_value("item_error_count"):
            self.exit_code = 1
            print_message(
                f"Error: a pipeline failed on {failed_item_count:,} items. "
                "The crawl's own files are complete."
            )

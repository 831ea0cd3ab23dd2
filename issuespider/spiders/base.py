"""The base of all spiders: one task does the work, and `start` yields the items that it queues."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any, ClassVar, Self

from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider

from issuespider.runtime.garbage_collection import configure_garbage_collector
from issuespider.runtime.item_queue import ItemQueue


class TaskSpider(Spider):
    """A spider whose `run_task` sends its own requests and adds its items to `item_queue`."""

    # A spider middleware could drop an item before the page store has it.
    ignored_settings: ClassVar[tuple[str, ...]] = ("SPIDER_MIDDLEWARES",)
    exit_code = 0
    failure: BaseException | None = None
    _task: asyncio.Task[None] | None = None

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.item_queue = ItemQueue()

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        # Not in `update_settings`, after which the process merges its own settings in again.
        for name in cls.ignored_settings:
            crawler.settings.set(name, {}, crawler.settings.getpriority(name) or 0)
        return super().from_crawler(crawler, *args, **kwargs)

    async def run_task(self) -> None:
        raise NotImplementedError

    async def start(self) -> AsyncIterator[Any]:
        configure_garbage_collector()
        self._task = task = asyncio.create_task(self.run_task())
        task.add_done_callback(lambda _: self.item_queue.close())
        # On Ctrl-C Scrapy cancels its own task, possibly while this generator is at a `yield`.
        engine_task = asyncio.current_task()
        assert engine_task
        engine_task.add_done_callback(lambda _: task.cancel())
        async for item in self.item_queue.iter_items():
            yield item
        try:
            await task
        except Exception as error:
            self.failure = error
            raise CloseSpider("failed", error=True) from error
        # With an item still in the pipelines, the engine's next idle check would be in 5 s.
        raise CloseSpider("finished")

    async def closed(self, reason: str) -> None:
        if self._task:
            with suppress(Exception, asyncio.CancelledError):
                await self._task
        self.finalize_crawl(reason)

    def finalize_crawl(self, reason: str) -> None:
        """Release resources and print the outcome. `reason` is Scrapy's close reason."""

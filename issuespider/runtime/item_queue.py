"""A queue between a spider's task, which produces items, and its `start`, which yields them."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator

from scrapy import signals
from scrapy.crawler import Crawler

_MAX_QUEUED_ITEMS = 128


class ItemQueue:
    """A FIFO queue with backpressure, which Scrapy does not apply to the items of `start`."""

    def __init__(self) -> None:
        self._items: deque[object] = deque()
        self._is_closed = False
        self._has_changed = asyncio.Event()
        self._is_empty = asyncio.Event()
        self._max_active_count = 0  # 0: unlimited
        self._active_count = 0  # items in the pipelines, counted only under a limit
        self._has_finished_item = asyncio.Event()

    def __len__(self) -> int:
        return len(self._items)

    def limit_concurrency(self, crawler: Crawler) -> None:
        """Keep at most `CONCURRENT_ITEMS` in `crawler`'s pipelines. Call before adding any item."""
        self._max_active_count = max(crawler.settings.getint("CONCURRENT_ITEMS"), 1)
        for signal in signals.item_scraped, signals.item_dropped, signals.item_error:
            crawler.signals.connect(self._finish_item, signal)

    def add_item(self, item: object) -> None:
        """Append `item`. The producer then awaits `wait_for_capacity`."""
        self._items.append(item)
        self._is_empty.clear()
        self._has_changed.set()

    async def wait_for_capacity(self) -> None:
        """If the queue is full, wait until it is empty.

        Waiting for one free slot would give a worker process, whose reports arrive through one
        coroutine, no greater share than a single visit of this process.
        """
        if len(self._items) >= _MAX_QUEUED_ITEMS:
            await self._is_empty.wait()

    async def wait_until_processed(self) -> None:
        """Wait until every item has been yielded and, under a limit, has left the pipelines."""
        while self._items:
            await self._is_empty.wait()
        await self._wait_for_active_count(0)

    def close(self) -> None:
        """End `iter_items` after the queued items."""
        self._is_closed = True
        self._has_changed.set()

    async def iter_items(self) -> AsyncIterator[object]:
        """Yield the items in order, until the queue is closed and empty."""
        while self._items or not self._is_closed:
            if not self._items:
                self._has_changed.clear()
                await self._has_changed.wait()
                continue
            if self._max_active_count:
                await self._wait_for_active_count(self._max_active_count - 1)
                self._active_count += 1
            item = self._items.popleft()
            if not self._items:
                self._is_empty.set()
            yield item

    async def _wait_for_active_count(self, max_count: int) -> None:
        while self._active_count > max_count:
            self._has_finished_item.clear()
            await self._has_finished_item.wait()

    def _finish_item(self) -> None:
        self._active_count -= 1
        self._has_finished_item.set()

"""One visit at a time for each host, and a bounded number for each operator of many hosts."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import NamedTuple
from weakref import WeakValueDictionary

from analysis.traversal.site_traversal import Check, Visit
from analysis.urls.hosts import get_operator
from issuespider.protocol.messages import MAX_IDLE_SECONDS, RateLimitState

MAX_VISITS_PER_OPERATOR = 32
MAX_OUTSTANDING_TASKS = 4096  # bounds what the lead and Redis hold


class ConnectionSlot(NamedTuple):
    """One connection to a host, with a pace of its own. Only a site's owner gets several."""

    host: str
    slot_index: int = 0


class RateLimitPolicy(NamedTuple):
    """An audit's pace, which differs between the owner's site and other people's."""

    internal_slot_count: int = 1
    external_delay: float | None = None

    def get_slot_count(self, visit: Visit) -> int:
        return (
            1 if visit.check in (None, Check.EXTERNAL, Check.SITEMAP) else self.internal_slot_count
        )

    def get_delay(self, visit: Visit) -> float | None:
        return self.external_delay if visit.check is Check.EXTERNAL else None


class _SlotPool(asyncio.Semaphore):
    def __init__(self, slot_count: int) -> None:
        super().__init__(slot_count)
        self.free_indexes = list(reversed(range(slot_count)))


class HostLeases:
    def __init__(self, *, is_resumed: bool, max_task_count: int = 0) -> None:
        """`max_task_count`, unless it is 0, further limits the concurrent leases."""
        # A crawl that was just killed may have asked any host a moment ago.
        self._default_times = (time.monotonic() - (0 if is_resumed else MAX_IDLE_SECONDS), 0.0)
        self._slot_times: dict[
            ConnectionSlot, tuple[float, float]
        ] = {}  # last request, end of any hold
        self._slot_pools: WeakValueDictionary[str, _SlotPool] = WeakValueDictionary()
        self._operator_semaphores: WeakValueDictionary[str, asyncio.Semaphore] = (
            WeakValueDictionary()
        )
        self._task_semaphore = asyncio.Semaphore(
            min(max_task_count or MAX_OUTSTANDING_TASKS, MAX_OUTSTANDING_TASKS)
        )

    @asynccontextmanager
    async def lease_slot(self, host: str, slot_count: int = 1) -> AsyncIterator[ConnectionSlot]:
        if (slot_pool := self._slot_pools.get(host)) is None:
            slot_pool = self._slot_pools[host] = _SlotPool(slot_count)
        operator_semaphore = self._operator_semaphores.setdefault(
            get_operator(host), asyncio.Semaphore(MAX_VISITS_PER_OPERATOR)
        )
        async with slot_pool, operator_semaphore, self._task_semaphore:
            slot_index = slot_pool.free_indexes.pop()
            try:
                yield ConnectionSlot(host, slot_index)
            finally:
                slot_pool.free_indexes.append(slot_index)

    def get_rate_limit(self, slot: ConnectionSlot) -> RateLimitState:
        # A lane that is new goes on from the first, which read robots.txt.
        last_request_time, wait_end_time = self._slot_times.get(slot) or self._slot_times.get(
            ConnectionSlot(slot.host), self._default_times
        )
        now = time.monotonic()
        return RateLimitState(
            idle_seconds=now - last_request_time, wait_seconds=max(wait_end_time - now, 0)
        )

    def record_rate_limit(self, slot: ConnectionSlot, rate_limit: RateLimitState) -> None:
        now = time.monotonic()
        self._slot_times[slot] = now - rate_limit.idle_seconds, now + rate_limit.wait_seconds

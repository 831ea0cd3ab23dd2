"""The worker, which acquires tasks while it has capacity and executes them concurrently."""

import asyncio
import sys
import time
import traceback
from contextlib import suppress

from scrapy.settings import BaseSettings

from issuespider.protocol.frontier import Lease, LeaseLostError, TaskSource
from issuespider.protocol.messages import TaskResult
from issuespider.protocol.page_source import PageSource
from issuespider.worker.site_fetcher import SiteFetcher

# More concurrent visits raise throughput, but take tasks away from idle workers.
_MIN_VISITS, _MIN_VISITS_SOLE_WORKER = 16, 64
_MAX_TASKS_PER_BATCH = 32
_POLL_SECONDS = 0.02
_MAX_CPU_FRACTION = 0.9
_OFFLINE_PAUSE_SECONDS = 3
_MAX_SOCKETS = 16_384


class Worker:
    def __init__(
        self, settings: BaseSettings, page_source: PageSource, *, is_sole_worker: bool = False
    ) -> None:
        self._page_source = page_source
        self._min_visits = _MIN_VISITS_SOLE_WORKER if is_sole_worker else _MIN_VISITS
        requested_concurrency = settings.getint("CONCURRENT_REQUESTS") or _MAX_SOCKETS
        # A finished visit's connection stays open for some seconds.
        self._max_visits = min(requested_concurrency, _raise_socket_limit() // 2)
        self._visit_count = 0
        self._has_capacity = asyncio.Event()
        self._paused_until = 0.0

    async def serve_tasks(self, source: TaskSource) -> None:
        """Execute tasks from `source` until cancelled, and then close the page source."""
        try:
            async with asyncio.TaskGroup() as task_group:
                while True:
                    for lease in await source.acquire_leases(await self._wait_for_capacity()):
                        self._visit_count += 1
                        task_group.create_task(self._execute_task(lease))
        finally:
            await self._page_source.close()

    async def _wait_for_capacity(self) -> int:
        """Return how many tasks to acquire. A busy worker leaves them to other workers."""
        while True:
            if (pause := self._paused_until - time.monotonic()) > 0:
                await asyncio.sleep(pause)
            remaining_capacity = self._max_visits - self._visit_count
            if remaining_capacity <= 0:
                self._has_capacity.clear()
                await self._has_capacity.wait()
            elif self._page_source.is_saturated:
                await asyncio.sleep(_POLL_SECONDS)
            elif self._visit_count < self._min_visits:
                return min(remaining_capacity, self._min_visits - self._visit_count)
            elif task_count := int(await _measure_idle_fraction() * _MAX_TASKS_PER_BATCH):
                return min(remaining_capacity, task_count)

    async def _execute_task(self, lease: Lease) -> None:
        try:
            with suppress(LeaseLostError):
                task_result = await self._run_visit(lease)
                if task_result.outage_reason:
                    self._paused_until = time.monotonic() + _OFFLINE_PAUSE_SECONDS
                await lease.send_report(task_result)
        except asyncio.CancelledError:
            lease.release_task(worker_died=False)
            raise
        finally:
            self._visit_count -= 1
            self._has_capacity.set()

    async def _run_visit(self, lease: Lease) -> TaskResult:
        try:
            return await SiteFetcher(lease, self._page_source).execute_task()
        except LeaseLostError:
            raise
        except Exception:  # the coordinator stops this crawl; the worker may serve others
            return TaskResult(lease.task.id, error_traceback=traceback.format_exc())


async def _measure_idle_fraction() -> float:
    """Return the fraction of one poll interval in which this thread could do more work."""
    wall_time, cpu_time = time.monotonic(), time.thread_time()
    await asyncio.sleep(_POLL_SECONDS)
    wall_time, cpu_time = time.monotonic() - wall_time, time.thread_time() - cpu_time
    is_late = wall_time > 2 * _POLL_SECONDS  # other processes are using the CPU
    return 0 if is_late else max(_MAX_CPU_FRACTION - cpu_time / wall_time, 0)


def _raise_socket_limit() -> int:
    """Raise the limit on open files where the platform has one, and return the socket limit."""
    if sys.platform == "win32":
        return _MAX_SOCKETS
    import resource

    soft_limit, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
    is_unlimited = hard_limit == resource.RLIM_INFINITY
    target_limit = _MAX_SOCKETS if is_unlimited else min(_MAX_SOCKETS, hard_limit)
    if 0 <= soft_limit < target_limit:
        with suppress(ValueError, OSError):  # macOS has a lower limit that it does not report
            resource.setrlimit(resource.RLIMIT_NOFILE, (target_limit, hard_limit))
            return target_limit
    return soft_limit if soft_limit >= 0 else _MAX_SOCKETS

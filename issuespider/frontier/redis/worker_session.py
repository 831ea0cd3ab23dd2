"""A worker's session with one crawl. One heartbeat renews all of its leases."""

import asyncio
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import msgspec
from redis.asyncio import Redis

from issuespider.frontier.redis import connection
from issuespider.frontier.redis.protocol import (
    CONSUMER_GROUP,
    HEARTBEAT_SECONDS,
    HEARTBEAT_TIMEOUT_SECONDS,
    CrawlKeys,
    Item,
    TaskReleased,
    WorkerStatus,
    get_process_name,
)
from issuespider.frontier.redis.report_buffer import LeaseRevokedError, ReportBuffer
from issuespider.protocol.frontier import Job, Lease, LeaseLostError
from issuespider.protocol.messages import (
    FetchTask,
    PageReport,
    Report,
    TaskResult,
    decode_task,
    encode_message,
)
from issuespider.runtime.progress import RateCounter

_BATCH_DELAY_SECONDS = 0.02
_POLL_SECONDS = 0.05


class ReportWriter:
    """Writes reports directly to their buffer.

    A coordinator's own workers use it, as the coordinator's pipelines get each report from Redis.
    """

    def write_report(self, report: Item, job: Job, buffer: ReportBuffer) -> None:
        """Add `report`, which belongs to `job`, to `buffer`, after all earlier reports."""
        buffer.add_payload(encode_message(report))

    async def wait_for_capacity(self) -> None:
        """Wait until another report may be written."""


class WorkerSession:
    def __init__(
        self, redis: Redis, crawl_id: str, token: str, job: Job, writer: ReportWriter
    ) -> None:
        self.job = job
        self._writer = writer
        self._redis = redis
        self._keys = CrawlKeys.build_for_crawl(crawl_id)
        self._name = f"{get_process_name()}/{secrets.token_hex(3)}"
        self._buffer = ReportBuffer(redis, self._keys, token, self._name, record=job.config.record)
        self._leased_task_ids: set[str] = set()
        self._lease_deadline = 0.0
        self._is_closed = False
        self._page_counter = RateCounter()

    async def run(self, demand: TaskDemand, deliver_leases: Callable[[list[Lease]], None]) -> None:
        """Pass leases to `deliver_leases` on `demand`. Raise on a Redis error or revocation."""
        try:
            await self._flush_reports()
            async with asyncio.TaskGroup() as task_group:
                task_group.create_task(self._run_flush_loop())
                task_group.create_task(self._run_lease_loop(demand, deliver_leases))
        except asyncio.CancelledError:
            await self._close_session()
            raise
        finally:
            self._is_closed = True

    async def send_report(self, task_id: str, report: Report) -> None:
        if self._is_closed or task_id not in self._leased_task_ids:
            raise LeaseLostError
        self._writer.write_report(report, self.job, self._buffer)
        self._page_counter.count += isinstance(report, PageReport)
        if isinstance(report, TaskResult):
            self._leased_task_ids.discard(task_id)
        await self._writer.wait_for_capacity()

    async def confirm_lease(self, task_id: str) -> None:
        """Wait while the heartbeat is overdue or the buffer is full. Raise if the lease is lost."""
        while not self._is_closed and task_id in self._leased_task_ids:
            if time.monotonic() < self._lease_deadline and not self._buffer.is_full:
                return
            await asyncio.sleep(_POLL_SECONDS)
        raise LeaseLostError

    def release_task(self, task_id: str, *, worker_died: bool) -> None:
        if task_id in self._leased_task_ids:
            self._leased_task_ids.discard(task_id)
            report = TaskReleased(task_id, worker_died)
            if worker_died:
                self._writer.write_report(report, self.job, self._buffer)
            else:  # this process is stopping, and Scrapy accepts no more items
                self._buffer.add_payload(encode_message(report))

    async def _flush_reports(self) -> None:
        sent_time = time.monotonic()
        status = WorkerStatus(
            len(self._leased_task_ids), self._page_counter.count, self._page_counter.measure_rate()
        )
        coordinator_ttl = await self._buffer.flush_reports(encode_message(status))
        self._lease_deadline = sent_time + min(HEARTBEAT_TIMEOUT_SECONDS, coordinator_ttl)

    async def _run_flush_loop(self) -> None:
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(HEARTBEAT_SECONDS):
                    await self._buffer.has_items.wait()
            await self._flush_reports()
            if self._buffer.is_backlog_full:
                await asyncio.sleep(HEARTBEAT_SECONDS / 4)
            elif not self._buffer.is_full:
                await asyncio.sleep(_BATCH_DELAY_SECONDS)

    async def _run_lease_loop(
        self, demand: TaskDemand, deliver_leases: Callable[[list[Lease]], None]
    ) -> None:
        while True:
            await demand.has_capacity.wait()
            if self._buffer.is_full or time.monotonic() >= self._lease_deadline:
                await asyncio.sleep(_POLL_SECONDS)
                continue
            streams: Any = await self._redis.xreadgroup(
                CONSUMER_GROUP,
                self._name,
                {self._keys.tasks: ">"},
                demand.max_count,
                HEARTBEAT_SECONDS * 1000,
            )
            leases: list[Lease] = []
            for _, fields in streams[0][1] if streams else ():
                try:
                    task = decode_task(fields.get(b"task", b""))
                except msgspec.DecodeError as error:
                    task_id = fields.get(b"id", b"").decode(errors="replace")
                    result = TaskResult(task_id, error_traceback=f"Invalid task: {error}")
                    self._writer.write_report(result, self.job, self._buffer)
                else:
                    self._leased_task_ids.add(task.id)
                    leases.append(_RedisLease(task, self.job, self))
            if leases:
                deliver_leases(leases)

    async def _close_session(self) -> None:
        """Release all tasks, so that they are reassigned before their leases expire."""
        for task_id in list(self._leased_task_ids):
            self.release_task(task_id, worker_died=False)
        with suppress(LeaseRevokedError, *connection.REDIS_ERRORS):
            async with asyncio.timeout(2):
                await self._flush_reports()
                await self._redis.hdel(self._keys.workers, self._name)


class TaskDemand:
    """Whether a process has capacity for tasks, and for how many."""

    def __init__(self) -> None:
        self.has_capacity = asyncio.Event()
        self.max_count = 1


@dataclass
class _RedisLease:
    task: FetchTask
    job: Job
    session: WorkerSession

    async def send_report(self, report: Report) -> None:
        await self.session.send_report(self.task.id, report)

    async def confirm_lease(self) -> None:
        await self.session.confirm_lease(self.task.id)

    def release_task(self, *, worker_died: bool) -> None:
        self.session.release_task(self.task.id, worker_died=worker_died)

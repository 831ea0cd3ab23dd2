"""The frontier interfaces: the coordinator dispatches tasks, and workers lease them."""

import asyncio
from abc import ABC, abstractmethod
from typing import Protocol

from analysis.urls.scope import Scope
from issuespider.protocol.messages import (
    FetchTask,
    PageReport,
    Report,
    RobotsReport,
    TaskResult,
    WorkerConfig,
)


class LeaseLostError(Exception):
    """A task ended without a result. `worker_died` is true if the task may have caused a crash."""

    def __init__(self, *, worker_died: bool = False) -> None:
        super().__init__()
        self.worker_died = worker_died


class Job:
    """A crawl's configuration and scope, as a worker needs them."""

    def __init__(self, config: WorkerConfig, scope: Scope | None = None) -> None:
        self.config = config
        self.scope = scope or Scope(
            config.sites,
            config.exclusions,
            config.splits,
            rules=config.site_rules,
            method_version=config.method_version,
            captures=config.captures,
            read_documents=config.read_documents,
        )


class Lease(Protocol):
    """A worker's exclusive assignment to one task."""

    task: FetchTask
    job: Job

    async def send_report(self, report: Report) -> None:
        """Send `report`; a `TaskResult` ends the lease. May raise LeaseLostError."""

    async def confirm_lease(self) -> None:
        """Return once the lease is known to be valid, or raise LeaseLostError."""

    def release_task(self, *, worker_died: bool) -> None:
        """Release the task without finishing it."""


class TaskSource(Protocol):
    async def acquire_leases(self, max_count: int) -> list[Lease]:
        """Wait for a task, and return between 1 and `max_count` leases."""


class ReportSink(Protocol):
    """The coordinator's destination for workers' reports."""

    async def receive_report(self, report: PageReport | RobotsReport) -> None:
        """Accept `report`, which may be written later."""

    async def flush_reports(self) -> None:
        """Wait until every accepted report is readable. Raise if a write failed."""

    async def commit_reports(self) -> None:
        """Wait until every accepted report is durable. Raise if a write failed."""


class Frontier(ABC):
    """The coordinator's task queue, which is also the `TaskSource` of its local workers."""

    def __init__(self, job: Job, sink: ReportSink) -> None:
        self.job = job
        self.sink = sink
        self._pending_results: dict[str, asyncio.Future[TaskResult]] = {}

    async def execute_task(self, task: FetchTask) -> TaskResult:
        """Dispatch `task`, and return its result after the sink has received its reports."""
        future = self._pending_results[task.id] = asyncio.Future[TaskResult]()
        try:
            self._enqueue_task(task)
            return await future
        finally:
            del self._pending_results[task.id]

    async def deliver_report(self, report: Report) -> None:
        if not isinstance(report, TaskResult):
            await self.sink.receive_report(report)
        elif (future := self._pending_results.get(report.task_id)) and not future.done():
            future.set_result(report)

    def revoke_lease(self, task_id: str, *, worker_died: bool) -> None:
        if (future := self._pending_results.get(task_id)) and not future.done():
            future.set_exception(LeaseLostError(worker_died=worker_died))

    async def open_queue(self) -> None:  # noqa: B027
        """Prepare the queue, before the first task is dispatched."""

    @abstractmethod
    def _enqueue_task(self, task: FetchTask) -> None: ...

    @abstractmethod
    async def acquire_leases(self, max_count: int) -> list[Lease]: ...

    @abstractmethod
    async def run(self) -> None:
        """Run the frontier's background work until cancelled."""

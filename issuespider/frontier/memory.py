"""The single-machine frontier: a queue in the coordinator's memory."""

import asyncio
from dataclasses import dataclass

from issuespider.protocol.frontier import Frontier, Job, Lease, ReportSink
from issuespider.protocol.messages import FetchTask, Report


class LocalFrontier(Frontier):
    def __init__(self, job: Job, sink: ReportSink) -> None:
        super().__init__(job, sink)
        self._queue: asyncio.Queue[FetchTask] = asyncio.Queue()
        self.leased_count = 0  # cumulative

    @property
    def queued_count(self) -> int:
        return self._queue.qsize()

    def _enqueue_task(self, task: FetchTask) -> None:
        self._queue.put_nowait(task)

    async def acquire_leases(self, max_count: int) -> list[Lease]:
        tasks = [await self._queue.get()]
        while len(tasks) < max_count and not self._queue.empty():
            tasks.append(self._queue.get_nowait())
        self.leased_count += len(tasks)
        return [_LocalLease(task, self.job, self) for task in tasks]

    async def run(self) -> None:
        await asyncio.Event().wait()


@dataclass
class _LocalLease:
    task: FetchTask
    job: Job
    frontier: LocalFrontier

    async def send_report(self, report: Report) -> None:
        await self.frontier.deliver_report(report)

    async def confirm_lease(self) -> None:
        """A local lease is valid until it is released."""

    def release_task(self, *, worker_died: bool) -> None:
        self.frontier.revoke_lease(self.task.id, worker_died=worker_died)

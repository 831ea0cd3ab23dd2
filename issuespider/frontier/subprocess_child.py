"""A worker process. It connects to its parent, and exits when that connection closes."""

import asyncio
import os
import pickle
import socket
import sys
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Any

from scrapy import Spider
from scrapy.crawler import AsyncCrawlerProcess

from issuespider.frontier.pipe import (
    PING_SECONDS,
    Ping,
    Pipe,
    StartupMessage,
    TaskBatch,
    TaskCancellation,
    TaskRequest,
    decode_to_child,
)
from issuespider.protocol.frontier import Job, Lease, LeaseLostError
from issuespider.protocol.messages import FetchTask, Report, TaskResult
from issuespider.runtime.garbage_collection import configure_garbage_collector
from issuespider.sources.selection import create_page_source
from issuespider.sources.warc.index import ArchiveIndex
from issuespider.worker.task_runner import Worker

_PING_TIMEOUT_SECONDS = PING_SECONDS * 3


class _ParentSource:
    def __init__(self, pipe: Pipe) -> None:
        self.pipe = pipe
        self.leased_task_ids: set[str] = set()
        self.last_ping_time = time.monotonic()
        self._jobs: dict[int, Job] = {}
        self._lease_batches: asyncio.Queue[list[Lease]] = asyncio.Queue()

    async def acquire_leases(self, max_count: int) -> list[Lease]:
        if self._lease_batches.empty():
            await self.pipe.send_message(TaskRequest(max_count))
        return await self._lease_batches.get()

    async def receive_messages(self) -> None:
        while True:
            match decode_to_child(await self.pipe.receive_message()):
                case TaskBatch(job_id, config, tasks):
                    if config:
                        self._jobs[job_id] = Job(config)
                    self.leased_task_ids.update(task.id for task in tasks)
                    job = self._jobs[job_id]
                    self._lease_batches.put_nowait([_PipeLease(task, job, self) for task in tasks])
                case TaskCancellation(task_id):
                    self.leased_task_ids.discard(task_id)
                case Ping():
                    self.last_ping_time = time.monotonic()
                    await self.pipe.send_message(Ping())


@dataclass
class _PipeLease:
    task: FetchTask
    job: Job
    source: _ParentSource

    async def send_report(self, report: Report) -> None:
        if isinstance(report, TaskResult):
            self.source.leased_task_ids.discard(self.task.id)
        await self.source.pipe.send_message(report)

    async def confirm_lease(self) -> None:
        while time.monotonic() - self.source.last_ping_time > _PING_TIMEOUT_SECONDS:
            await asyncio.sleep(0.1)
        if self.task.id not in self.source.leased_task_ids:
            raise LeaseLostError

    def release_task(self, *, worker_died: bool) -> None:
        """Do nothing: the process is exiting, and its parent releases all of its tasks."""


class ChildSpider(Spider):
    name = "child"
    parent_socket: socket.socket
    archive: ArchiveIndex | None

    async def start(self) -> AsyncIterator[Any]:
        source = _ParentSource(Pipe(*await asyncio.open_connection(sock=self.parent_socket)))
        configure_garbage_collector()
        try:
            async with asyncio.TaskGroup() as task_group:
                task_group.create_task(source.receive_messages())
                page_source = create_page_source(self.crawler, self.archive)
                task_group.create_task(Worker(self.settings, page_source).serve_tasks(source))
        except* EOFError, ConnectionError:
            os._exit(0)  # the parent has exited, and there is no state to flush
        return
        yield


def main() -> None:
    try:
        startup: StartupMessage = pickle.load(sys.stdin.buffer)  # only the parent can write to it
        parent_socket = socket.create_connection(startup.address)
        parent_socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        parent_socket.sendall(startup.token)
    except EOFError, pickle.UnpicklingError, ConnectionError:
        return  # the parent has exited
    process = AsyncCrawlerProcess(startup.settings)
    process.crawl(ChildSpider, parent_socket=parent_socket, archive=startup.archive)
    process.start(install_signal_handlers=False)


if __name__ == "__main__":
    main()

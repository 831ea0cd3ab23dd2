"""Starts worker subprocesses, and relays their tasks and reports."""

import asyncio
import os
import pickle
import secrets
import subprocess
import sys
from collections import defaultdict
from collections.abc import Coroutine
from contextlib import closing, suppress
from itertools import count
from typing import Any
from weakref import WeakKeyDictionary

from scrapy.crawler import Crawler
from scrapy.settings import SETTINGS_PRIORITIES, Settings

from analysis.errors import UserError
from issuespider.frontier.memory import LocalFrontier
from issuespider.frontier.pipe import (
    PING_SECONDS,
    Ping,
    Pipe,
    StartupMessage,
    TaskBatch,
    TaskCancellation,
    TaskRequest,
    decode_to_parent,
)
from issuespider.protocol.frontier import Job, Lease, LeaseLostError, TaskSource
from issuespider.protocol.messages import TaskResult
from issuespider.sources.selection import create_page_source
from issuespider.sources.warc.index import ArchiveIndex
from issuespider.worker.task_runner import Worker

_MAX_UNANSWERED_PINGS = 10  # after these, the child is considered unresponsive
_MAX_FAILED_STARTS = 3
_BUFFER_BYTES = 1 << 20
_TOKEN_BYTES = 32
_START_TIMEOUT_SECONDS = 60
_EXIT_POLL_SECONDS = 0.1
# Prefixes of the settings for the coordinator's frontier, files, items and stop conditions.
_COORDINATOR_SETTINGS = ("REDIS_", "FEED", "ITEM_PIPELINES", "CLOSESPIDER_", "JOBDIR", "LOG_FILE")


def create_workers(
    crawler: Crawler,
    source: TaskSource,
    worker_count: int,
    archive: ArchiveIndex | None = None,
    *,
    is_scalable: bool = False,
) -> list[Coroutine[Any, Any, None]]:
    """Return `worker_count` coroutines that serve `source`, one of them in this process.

    If `is_scalable`, that one leaves tasks for workers that may be added later.
    """
    children = [
        ChildWorker(crawler.settings, archive).serve_tasks(source) for _ in range(worker_count - 1)
    ]
    is_sole_worker = not (children or is_scalable) and isinstance(source, LocalFrontier)
    page_source = create_page_source(crawler, archive)
    worker = Worker(crawler.settings, page_source, is_sole_worker=is_sole_worker)
    return [*children, worker.serve_tasks(source)] if worker_count else []


class ChildWorker:
    """Serves a task source through a subprocess, which it restarts whenever it exits."""

    def __init__(self, settings: Settings, archive: ArchiveIndex | None = None) -> None:
        self._archive = archive
        self._settings = {
            name: value
            for name, value in settings.copy_to_dict().items()
            if (settings.getpriority(name) or 0) > SETTINGS_PRIORITIES["default"]
            and not name.startswith(_COORDINATOR_SETTINGS)
        }

    async def serve_tasks(self, source: TaskSource) -> None:
        failed_start_count = 0
        while failed_start_count < _MAX_FAILED_STARTS:
            child = _start_process()
            try:
                has_responded = False
                if pipe := await self._connect_child(child):
                    relay = _Relay(pipe, source)
                    await relay.run()
                    has_responded = relay.has_responded
                failed_start_count = 0 if has_responded else failed_start_count + 1
            finally:
                child.kill()
                child.wait()
        raise UserError("A worker process could not be started. Its error is printed above.")

    async def _connect_child(self, child: subprocess.Popen[bytes]) -> Pipe | None:
        """Return the connection from `child`, or None if it exits or times out first.

        On Windows a child inherits no socket, and asyncio cannot read its standard input. So it
        connects to a loopback port and authenticates with a token from its standard input.
        """
        token = secrets.token_bytes(_TOKEN_BYTES)
        pipe_future = asyncio.Future[Pipe]()

        async def accept_connection(
            reader: asyncio.StreamReader, writer: asyncio.StreamWriter
        ) -> None:
            with suppress(EOFError, OSError):
                async with asyncio.timeout(_START_TIMEOUT_SECONDS):
                    received_token = await reader.readexactly(_TOKEN_BYTES)
                if secrets.compare_digest(received_token, token) and not pipe_future.done():
                    pipe_future.set_result(Pipe(reader, writer))
                    return
            writer.close()

        server = await asyncio.start_server(accept_connection, "127.0.0.1", 0, limit=_BUFFER_BYTES)
        with closing(server), suppress(TimeoutError):
            address = server.sockets[0].getsockname()
            startup_message = StartupMessage(address, token, self._settings, self._archive)
            async with asyncio.timeout(_START_TIMEOUT_SECONDS):
                await asyncio.to_thread(_write_stdin, child, pickle.dumps(startup_message))
                while not pipe_future.done() and child.poll() is None:
                    await asyncio.wait([pipe_future], timeout=_EXIT_POLL_SECONDS)
        return pipe_future.result() if pipe_future.done() else None


def _start_process() -> subprocess.Popen[bytes]:
    """Start a worker outside this process group, so that only the parent receives Ctrl-C."""
    if sys.platform == "win32":
        group_options: dict[str, Any] = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
    else:
        group_options: dict[str, Any] = {"start_new_session": True}
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "issuespider.frontier.subprocess_child"],
        stdin=subprocess.PIPE,
        # Under scrapyd the code is in an egg that is only on this process's sys.path.
        env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        **group_options,
    )


def _write_stdin(child: subprocess.Popen[bytes], payload: bytes) -> None:
    assert child.stdin
    with suppress(OSError), child.stdin:  # the caller detects that the child has exited
        child.stdin.write(payload)


class _Relay:
    def __init__(self, pipe: Pipe, source: TaskSource) -> None:
        self._pipe = pipe
        self._source = source
        self._leases: dict[str, Lease] = {}
        self._jobs: WeakKeyDictionary[Job, int] = WeakKeyDictionary()
        self._job_ids = count()
        self._requests: asyncio.Queue[int] = asyncio.Queue()
        self._unanswered_ping_count = 0
        self.has_responded = False

    async def run(self) -> None:
        """Relay messages until the child exits or stops responding."""
        has_died = False
        try:
            async with asyncio.TaskGroup() as task_group:
                task_group.create_task(self._receive_messages())
                task_group.create_task(self._send_tasks())
                task_group.create_task(self._send_pings())
        except* EOFError, ConnectionError, TimeoutError:
            has_died = True
        finally:
            self._pipe.close()
            for lease in self._leases.values():
                lease.release_task(worker_died=has_died)

    async def _receive_messages(self) -> None:
        while True:
            message = decode_to_parent(await self._pipe.receive_message())
            self.has_responded, self._unanswered_ping_count = True, 0
            if isinstance(message, TaskRequest):
                self._requests.put_nowait(message.max_count)
            elif not isinstance(message, Ping) and (lease := self._leases.get(message.task_id)):
                self._unanswered_ping_count = -sys.maxsize  # no timeout while the parent blocks
                with suppress(LeaseLostError):  # `_send_pings` cancels the task
                    await lease.send_report(message)
                self._unanswered_ping_count = 0
                if isinstance(message, TaskResult):
                    self._leases.pop(message.task_id, None)

    async def _send_tasks(self) -> None:
        while True:
            tasks_by_job = defaultdict(list)
            for lease in await self._source.acquire_leases(await self._requests.get()):
                self._leases[lease.task.id] = lease
                tasks_by_job[lease.job].append(lease.task)
            for job, fetch_tasks in tasks_by_job.items():
                config = None if job in self._jobs else job.config
                job_id = self._jobs.setdefault(job, next(self._job_ids))
                await self._pipe.send_message(TaskBatch(job_id, config, fetch_tasks))

    async def _send_pings(self) -> None:
        while self._unanswered_ping_count < _MAX_UNANSWERED_PINGS:
            for task_id, lease in list(self._leases.items()):
                try:
                    await lease.confirm_lease()
                except LeaseLostError:
                    self._leases.pop(task_id, None)
                    await self._pipe.send_message(TaskCancellation(task_id))
            self._unanswered_ping_count += 1
            async with asyncio.timeout(PING_SECONDS * _MAX_UNANSWERED_PINGS):
                await self._pipe.send_message(Ping())
            await asyncio.sleep(PING_SECONDS)
        raise TimeoutError

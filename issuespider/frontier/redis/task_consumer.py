"""The workers' side of the Redis frontier: leases tasks from any number of crawls."""

import asyncio
from collections import deque
from contextlib import suppress
from typing import Any

import msgspec
from redis.asyncio import Redis

from analysis.errors import UserError
from analysis.text.sanitization import sanitize_line
from issuespider import __version__
from issuespider.frontier.redis import connection
from issuespider.frontier.redis.protocol import (
    CRAWLS_KEY,
    DECLINED_FIELD,
    CrawlKeys,
    get_process_name,
)
from issuespider.frontier.redis.report_buffer import LeaseRevokedError
from issuespider.frontier.redis.worker_session import ReportWriter, TaskDemand, WorkerSession
from issuespider.protocol.frontier import Job, Lease
from issuespider.protocol.messages import decode_config
from issuespider.runtime.terminal import print_message
from issuespider.sources.browser.program import require_browser

_POLL_SECONDS = 0.25
# Only while the coordinator holds the key, which would otherwise be created with no expiry.
_DECLINE_SCRIPT = """
if redis.call('HGET', KEYS[1], 'token') ~= ARGV[1] then return end
redis.call('HSET', KEYS[1], ARGV[2], ARGV[3])
"""


class RedisTaskConsumer:
    def __init__(self, redis: Redis, writer: ReportWriter | None = None) -> None:
        self.redis = redis
        self._writer = writer or ReportWriter()
        self._demand = TaskDemand()
        self._waiter_count = 0
        self._lease_batches: deque[list[Lease]] = deque()
        self._has_leases = asyncio.Event()

    async def acquire_leases(self, max_count: int) -> list[Lease]:
        self._waiter_count += 1
        self._demand.max_count = max_count
        try:
            while not self._lease_batches:
                self._has_leases.clear()
                self._demand.has_capacity.set()
                await self._has_leases.wait()
            return self._lease_batches.popleft()
        finally:
            self._waiter_count -= 1
            if not self._waiter_count:
                self._demand.has_capacity.clear()

    def _enqueue_leases(self, leases: list[Lease]) -> None:
        self._lease_batches.append(leases)
        self._has_leases.set()
        self._demand.has_capacity.clear()  # any remaining waiter sets it again

    async def serve_crawl(self, crawl_id: str, token: str, job: Job) -> None:
        """Lease tasks of `crawl_id` until cancelled, with a new session after each lease loss."""
        while True:
            try:
                session = WorkerSession(self.redis, crawl_id, token, job, self._writer)
                await session.run(self._demand, self._enqueue_leases)
            except* (LeaseRevokedError, *connection.REDIS_ERRORS):
                await asyncio.sleep(_POLL_SECONDS)

    async def serve_all_crawls(self, *, allow_private: bool) -> None:
        """Serve every running crawl. One that allows private addresses needs `allow_private`."""
        crawl_tasks: dict[tuple[str, str], asyncio.Task[None] | None] = {}
        async with asyncio.TaskGroup() as task_group:
            while True:
                crawls = await self._wait_for_crawls()
                for key in crawl_tasks.keys() - crawls.keys():
                    if task := crawl_tasks.pop(key):
                        task.cancel()
                        print_message(f"Crawl {key[0]} has ended or paused.")
                for key in crawls.keys() - crawl_tasks.keys():
                    job = await self._accept_crawl(*key, crawls[key], allow_private=allow_private)
                    crawl_tasks[key] = (
                        task_group.create_task(self.serve_crawl(*key, job)) if job else None
                    )
                await asyncio.sleep(_POLL_SECONDS)

    async def _accept_crawl(
        self, crawl_id: str, token: str, config_json: bytes, *, allow_private: bool
    ) -> Job | None:
        """Return the crawl's job, or tell the user and the coordinator why it is declined."""
        try:
            job = await _load_job(config_json, allow_private=allow_private)
        except UserError as error:
            print_message(f"Not serving crawl {crawl_id}: {error}")
            arguments = token, DECLINED_FIELD + get_process_name(), str(error)
            keys = [CrawlKeys.build_for_crawl(crawl_id).coordinator]
            with suppress(*connection.REDIS_ERRORS):
                await self.redis.register_script(_DECLINE_SCRIPT)(keys, arguments)
            return None
        print_message(f"Serving crawl {crawl_id}.")
        return job

    async def _wait_for_crawls(self) -> dict[tuple[str, str], bytes]:
        """Return each crawl's serialized config by (crawl id, token), once Redis responds."""
        is_reported = False
        while True:
            try:
                fields_by_crawl = await list_running_crawls(self.redis, "token", "config")
            except connection.REDIS_ERRORS as error:
                if connection.is_permanent_error(error):
                    raise UserError(connection.describe_error(self.redis, error)) from None
                if not is_reported:
                    is_reported = True
                    print_message(f"{connection.describe_error(self.redis, error)} Waiting for it.")
                await asyncio.sleep(1)
            else:
                if is_reported:
                    print_message("Connected to Redis.")
                return {
                    (crawl_id, _decode_text(token)): config_json
                    for crawl_id, (token, config_json) in fields_by_crawl.items()
                }


async def list_running_crawls(redis: Redis, *fields: str) -> dict[str, list[bytes]]:
    """Return the values of `fields` in each coordinator's hash, by crawl id."""
    fields_by_crawl = {}
    for crawl_id in sorted(map(_decode_text, await redis.smembers(CRAWLS_KEY))):
        values: Any = await redis.hmget(CrawlKeys.build_for_crawl(crawl_id).coordinator, fields)
        if all(values):
            fields_by_crawl[crawl_id] = values
        elif not await redis.exists(*CrawlKeys.build_for_crawl(crawl_id)):
            await redis.srem(CRAWLS_KEY, crawl_id)  # a running coordinator adds it again
    return fields_by_crawl


def _decode_text(value: Any) -> str:
    return sanitize_line(value.decode("ascii", "replace"))


async def _load_job(config_json: bytes, *, allow_private: bool) -> Job:
    """Return the job for `config_json`, or raise UserError with the reason to decline it."""
    config = None
    with suppress(msgspec.DecodeError):
        config = decode_config(config_json)
    if config is None or config.version != __version__:
        raise UserError(f"its coordinator is not issuespider {__version__}.")
    if config.allow_private and not allow_private:
        raise UserError("that needs a worker started with allow_private=true.")
    if config.render or config.render_shells:
        await asyncio.to_thread(require_browser)
    return Job(config)

"""The coordinator's side of the Redis frontier."""

import asyncio
import logging
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from typing import Any

import msgspec
from redis.asyncio import Redis

from analysis.errors import UserError
from analysis.text.sanitization import sanitize_line
from issuespider.frontier.redis import connection
from issuespider.frontier.redis.protocol import (
    CONSUMER_GROUP,
    COORDINATOR_TTL_SECONDS,
    CRAWLS_KEY,
    DECLINED_FIELD,
    HEARTBEAT_SECONDS,
    HEARTBEAT_TIMEOUT_SECONDS,
    KEY_TTL_SECONDS,
    LEASE_SECONDS,
    CrawlKeys,
    CrawlStatus,
    TaskReleased,
    decode_item,
)
from issuespider.frontier.redis.task_consumer import RedisTaskConsumer
from issuespider.protocol.frontier import Frontier, Job, Lease, ReportSink
from issuespider.protocol.messages import FetchTask, TaskResult, encode_message
from issuespider.runtime.error_messages import unwrap_exception_group
from issuespider.runtime.terminal import print_message
from issuespider.sources.warc.reading import are_gzipped_records

logger = logging.getLogger(__name__)

RECONNECT_TIMEOUT_SECONDS = 600
_BATCH_SIZE = 2000
_BATCH_DELAY_SECONDS = 0.01  # lets reports accumulate into larger batches

# KEYS is `CrawlKeys`, then `CRAWLS_KEY`. ARGV starts with the lock token and the crawl id.
_SCRIPT_PRELUDE = """
local coordinator, tasks, items, backlog, workers, crawls = unpack(KEYS)
local token, crawl_id = ARGV[1], ARGV[2]
local owner_token = redis.call('HGET', coordinator, 'token')
"""
_OWNERSHIP_CHECK = (
    "if owner_token ~= token then return redis.error_reply('LOST the lock on the crawl') end"
)
_ACQUIRE_SCRIPT = f"""
if owner_token and owner_token ~= token then return 0 end
redis.call('DEL', coordinator, tasks, workers)
redis.call('XGROUP', 'CREATE', tasks, '{CONSUMER_GROUP}', '0', 'MKSTREAM')
redis.call('HSET', coordinator, 'token', ARGV[3], 'config', ARGV[4])
redis.call('EXPIRE', coordinator, {COORDINATOR_TTL_SECONDS})
redis.call('EXPIRE', tasks, {KEY_TTL_SECONDS})
return 1
"""
_ENQUEUE_SCRIPT = f"""{_OWNERSHIP_CHECK}
for index = 3, #ARGV, 3 do
  redis.call('XADD', tasks, ARGV[index], 'id', ARGV[index + 1], 'task', ARGV[index + 2])
end
"""
_ACKNOWLEDGE_SCRIPT = f"""{_OWNERSHIP_CHECK}
redis.call('LTRIM', items, ARGV[3], -1)
if redis.call('LLEN', items) == 0 then redis.call('DEL', backlog)
else redis.call('DECRBY', backlog, ARGV[4]) end
for index = 5, #ARGV do
  redis.call('XACK', tasks, '{CONSUMER_GROUP}', ARGV[index])
  redis.call('XDEL', tasks, ARGV[index])
end
"""
# Renews the lock, removes timed-out workers, and returns the entry ids of their tasks.
_HEARTBEAT_SCRIPT = f"""{_OWNERSHIP_CHECK}
redis.call('HSET', coordinator, 'status', ARGV[3])
redis.call('EXPIRE', coordinator, {COORDINATOR_TTL_SECONDS})
redis.call('SADD', crawls, crawl_id)
for index = 2, #KEYS do redis.call('EXPIRE', KEYS[index], {KEY_TTL_SECONDS}) end
local now = tonumber(redis.call('TIME')[1])
local heartbeats = redis.call('HGETALL', workers)
for index = 1, #heartbeats, 2 do
  local sent_time = tonumber(string.match(heartbeats[index + 1], '^%d+')) or 0
  if now - sent_time > tonumber(ARGV[4]) then redis.call('HDEL', workers, heartbeats[index]) end
end
local orphans = {{}}
for _, consumer in ipairs(redis.call('XINFO', 'CONSUMERS', tasks, '{CONSUMER_GROUP}')) do
  local name, count = consumer[2], consumer[4]
  if redis.call('HEXISTS', workers, name) == 0 then
    local entries = redis.call('XPENDING', tasks, '{CONSUMER_GROUP}', '-', '+', count, name)
    for _, entry in ipairs(entries) do
      orphans[#orphans + 1] = entry[1]
    end
    redis.call('XGROUP', 'DELCONSUMER', tasks, '{CONSUMER_GROUP}', name)
  end
end
return {{redis.call('LLEN', items), orphans}}
"""
_RELEASE_SCRIPT = """
if owner_token and owner_token ~= token then return end
redis.call('DEL', coordinator, tasks, items, backlog, workers)
redis.call('SREM', crawls, crawl_id)
"""


class RedisFrontier(Frontier):
    def __init__(
        self,
        job: Job,
        sink: ReportSink,
        local_consumer: RedisTaskConsumer,
        crawl_id: str,
        build_status: Callable[[int], CrawlStatus],
        *,
        lease_seconds: float = LEASE_SECONDS,
    ) -> None:
        super().__init__(job, sink)
        self._local_consumer = local_consumer
        self._redis: Redis = local_consumer.redis
        self._crawl_id = crawl_id
        self._keys = CrawlKeys.build_for_crawl(crawl_id)
        self._build_status = build_status
        self._lease_seconds = lease_seconds
        self._token = ""
        self._unsent_tasks: asyncio.Queue[FetchTask] = asyncio.Queue()
        self._entry_numbers = count(1)
        self._entry_ids: dict[str, str] = {}  # stream entry id by task id

    def _enqueue_task(self, task: FetchTask) -> None:
        self._unsent_tasks.put_nowait(task)

    async def acquire_leases(self, max_count: int) -> list[Lease]:
        return await self._local_consumer.acquire_leases(max_count)

    async def open_queue(self) -> None:
        try:
            await self._acquire_crawl()
        except connection.REDIS_ERRORS as error:
            raise UserError(connection.describe_error(self._redis, error)) from None

    async def run(self) -> None:
        try:
            while True:
                try:
                    async with asyncio.TaskGroup() as task_group:
                        task_group.create_task(self._send_tasks())
                        task_group.create_task(self._receive_reports())
                        task_group.create_task(
                            self._local_consumer.serve_crawl(self._crawl_id, self._token, self.job)
                        )
                except* connection.REDIS_ERRORS as error_group:
                    error = unwrap_exception_group(error_group)
                await self._recover_connection(error)
        finally:
            with suppress(*connection.REDIS_ERRORS):
                async with asyncio.timeout(2):
                    await self._run_script(_RELEASE_SCRIPT)

    async def _run_script(self, source: str, *arguments: str | bytes | float) -> Any:
        keys = *self._keys, CRAWLS_KEY
        script = self._redis.register_script(_SCRIPT_PRELUDE + source)
        return await script(keys, (self._token, self._crawl_id, *arguments))

    async def _acquire_crawl(self) -> None:
        """Acquire the crawl's lock, and store the reports sent to the previous coordinator."""
        token = secrets.token_hex(8)
        deadline = time.monotonic() + COORDINATOR_TTL_SECONDS + HEARTBEAT_SECONDS
        while not await self._run_script(_ACQUIRE_SCRIPT, token, encode_message(self.job.config)):
            if time.monotonic() > deadline:
                raise UserError("Another process coordinates this crawl on that Redis.")
            await asyncio.sleep(0.25)  # until a killed coordinator's lock expires
        self._token = token
        await self._send_heartbeat()
        await self._store_reports(await self._redis.llen(self._keys.items))

    async def _recover_connection(self, error: BaseException) -> None:
        """Reacquire the crawl's lock after `error`, and revoke every outstanding lease."""
        start_time = time.monotonic()
        is_reported = str(error).startswith("LOST") and not self._entry_ids  # the lock only expired
        while True:
            if not is_reported:
                is_reported = True
                print_message(f"{connection.describe_error(self._redis, error)} Trying again.")
            with suppress(*connection.REDIS_ERRORS):
                await self._acquire_crawl()
                break
            if time.monotonic() - start_time > RECONNECT_TIMEOUT_SECONDS:
                raise UserError(connection.describe_error(self._redis, error))
            await asyncio.sleep(HEARTBEAT_SECONDS)
        if self._entry_ids:
            await asyncio.sleep(HEARTBEAT_TIMEOUT_SECONDS)  # until every worker's leases expire
        for task_id in self._entry_ids:
            self.revoke_lease(task_id, worker_died=False)
        self._entry_ids.clear()

    async def _send_tasks(self) -> None:
        while True:
            fetch_tasks = [await self._unsent_tasks.get()]
            while len(fetch_tasks) < _BATCH_SIZE and not self._unsent_tasks.empty():
                fetch_tasks.append(self._unsent_tasks.get_nowait())
            fields: list[str | bytes] = []
            for task in fetch_tasks:
                self._entry_ids[task.id] = f"0-{next(self._entry_numbers)}"
                fields += self._entry_ids[task.id], task.id, encode_message(task)
            await self._run_script(_ENQUEUE_SCRIPT, *fields)

    async def _receive_reports(self) -> None:
        items_key, next_heartbeat_time = self._keys.items, 0.0
        while True:
            if time.monotonic() >= next_heartbeat_time:
                await self._send_heartbeat()
                next_heartbeat_time = time.monotonic() + HEARTBEAT_SECONDS
            # Moving the head onto itself blocks until there is an item, without removing it.
            if await self._redis.blmove(items_key, items_key, HEARTBEAT_SECONDS, "LEFT", "LEFT"):
                await asyncio.sleep(_BATCH_DELAY_SECONDS)
                await self._store_reports(_BATCH_SIZE)

    async def _send_heartbeat(self) -> None:
        status = encode_message(self._build_status(len(self._entry_ids)))
        backlog, orphans = await self._run_script(_HEARTBEAT_SCRIPT, status, self._lease_seconds)
        await self._print_rejections()
        if orphans:
            await self._store_reports(backlog)  # including those of the timed-out workers
            lost_entry_ids = {entry.decode() for entry in orphans}
            await self._run_script(_ACKNOWLEDGE_SCRIPT, 0, 0, *lost_entry_ids)
            for task_id, entry_id in list(self._entry_ids.items()):
                if entry_id in lost_entry_ids:
                    del self._entry_ids[task_id]
                    self.revoke_lease(task_id, worker_died=True)

    async def _print_rejections(self) -> None:
        """Print why each worker that declined this crawl did so, once."""
        key = self._keys.coordinator
        async for field, value in self._redis.hscan_iter(key, f"{DECLINED_FIELD}*"):
            worker = field.decode(errors="replace").removeprefix(DECLINED_FIELD)
            reason = value.decode(errors="replace")
            print_message(sanitize_line(f"Worker {worker} declines this crawl: {reason}"))
            await self._redis.hdel(key, field)

    async def _store_reports(self, max_count: int) -> None:
        """Deliver up to `max_count` reports. Delete them from Redis only after the sink commits."""
        while max_count > 0:
            last_index = min(max_count, _BATCH_SIZE) - 1
            if not (payloads := await self._redis.lrange(self._keys.items, 0, last_index)):
                return
            max_count = max_count - _BATCH_SIZE if len(payloads) == _BATCH_SIZE else 0
            final_reports: dict[str, TaskResult | TaskReleased] = {}
            for payload in payloads:
                try:
                    item = decode_item(payload)
                except msgspec.DecodeError as error:
                    logger.warning("Ignoring an invalid report in Redis: %s", error)
                    continue
                if not isinstance(item, TaskResult | TaskReleased):
                    if are_gzipped_records(item.warc):
                        await self.deliver_report(item)
                    else:
                        logger.warning("Ignoring a report in Redis with an invalid WARC record.")
                elif item.task_id in self._entry_ids:
                    final_reports[item.task_id] = item
            await self.sink.commit_reports()
            entry_ids = [self._entry_ids[task_id] for task_id in final_reports]
            await self._run_script(
                _ACKNOWLEDGE_SCRIPT, len(payloads), sum(map(len, payloads)), *entry_ids
            )
            for task_id, final_report in final_reports.items():
                del self._entry_ids[task_id]
                if isinstance(final_report, TaskResult):
                    await self.deliver_report(final_report)
                else:
                    self.revoke_lease(task_id, worker_died=final_report.worker_died)

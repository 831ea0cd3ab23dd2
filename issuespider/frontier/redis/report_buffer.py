"""Buffers a worker's reports, and pushes them to Redis with its heartbeat."""

import asyncio
from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from redis.asyncio import Redis

from issuespider.frontier.redis.protocol import KEY_TTL_SECONDS, MAX_BACKLOG_BYTES, CrawlKeys

_MAX_BUFFER_BYTES = 1 << 20
_MAX_RECORDING_BUFFER_BYTES = 24 << 20  # so that fetching continues during a push
_MAX_BATCH_SIZE = 1000
_MAX_BATCH_BYTES = 8 << 20  # plus the report that exceeds it; WARC records have whole bodies

# Records a heartbeat, and appends the reports unless the backlog is full. Rejects a worker that
# timed out or has a previous coordinator's token, so that its late reports are never stored.
_PUSH_SCRIPT = f"""
local coordinator, tasks, items, backlog, workers = unpack(KEYS)
local token, name, is_new, status = ARGV[1], ARGV[2], ARGV[3] == '1', ARGV[4]
if redis.call('HGET', coordinator, 'token') ~= token then return false end
if not is_new and redis.call('HEXISTS', workers, name) == 0 then return false end
redis.call('HSET', workers, name, redis.call('TIME')[1] .. ' ' .. status)
local accepted_count = 0
if #ARGV > 4 and tonumber(redis.call('GET', backlog) or 0) < {MAX_BACKLOG_BYTES} then
  local size = 0
  for index = 5, #ARGV do size = size + #ARGV[index] end
  redis.call('RPUSH', items, unpack(ARGV, 5))
  redis.call('INCRBY', backlog, size)
  accepted_count = #ARGV - 4
end
for index = 3, 5 do redis.call('EXPIRE', KEYS[index], {KEY_TTL_SECONDS}) end
return {{accepted_count, redis.call('PTTL', coordinator)}}
"""


class LeaseRevokedError(Exception):
    """The crawl has ended, its coordinator has changed, or this worker's leases have expired."""


class ReportBuffer:
    """Pushes serialized reports to one crawl's list in batches, up to `MAX_BACKLOG_BYTES`."""

    def __init__(
        self, server: Redis, keys: CrawlKeys, token: str, worker_name: str, *, record: bool = False
    ) -> None:
        self._script = server.register_script(_PUSH_SCRIPT)
        self._keys = keys
        self._sender = token, worker_name
        self._is_new = True
        self._payloads: list[bytes] = []
        self._buffered_bytes = 0
        self._max_bytes = _MAX_RECORDING_BUFFER_BYTES if record else _MAX_BUFFER_BYTES
        self.has_items = asyncio.Event()
        self.is_backlog_full = False  # Redis rejected the last batch

    @property
    def is_full(self) -> bool:
        return self._buffered_bytes > self._max_bytes

    def add_payload(self, payload: bytes) -> None:
        """Buffer `payload`, a serialized report, for the next `flush_reports`."""
        self._payloads.append(payload)
        self._buffered_bytes += len(payload)
        self.has_items.set()

    async def flush_reports(self, status: bytes) -> float:
        """Send the heartbeat `status` and one batch. Return the lock's TTL in seconds."""
        sizes = list(accumulate(map(len, self._payloads[:_MAX_BATCH_SIZE])))
        batch_size = min(bisect_left(sizes, _MAX_BATCH_BYTES) + 1, _MAX_BATCH_SIZE)
        # Dequeue first: if the response is lost, the batch must not be sent twice.
        batch, self._payloads = self._payloads[:batch_size], self._payloads[batch_size:]
        arguments: Sequence[Any] = *self._sender, int(self._is_new), status, *batch
        response = await self._script(self._keys, arguments)
        if response is None:
            raise LeaseRevokedError
        accepted_count, ttl_milliseconds = response
        self._is_new = False
        self.is_backlog_full = accepted_count < len(batch)
        self._payloads[:0] = batch[accepted_count:]
        self._buffered_bytes -= sum(map(len, batch[:accepted_count]))
        if not self._payloads:
            self.has_items.clear()
        return float(ttl_milliseconds) / 1000

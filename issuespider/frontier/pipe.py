"""Length-prefixed messages between a parent process and its worker subprocess."""

import asyncio
import struct
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from issuespider.protocol.messages import FetchTask, Report, WorkerConfig, encode_message
from issuespider.sources.warc.index import ArchiveIndex

PING_SECONDS = 2
_LENGTH = struct.Struct("!I")


class StartupMessage(NamedTuple):
    """The message that a parent pickles to its child's standard input."""

    address: tuple[str, int]  # the parent's loopback listener
    token: bytes  # the first bytes that the child sends
    settings: dict[str, Any]
    archive: ArchiveIndex | None


class TaskRequest(Struct, tag=True):
    """The child has capacity for up to `max_count` tasks."""

    max_count: int


class Ping(Struct, tag=True):
    """A heartbeat. From the parent it renews the child's leases; the child echoes it."""


class TaskBatch(Struct, tag=True):
    job_id: int
    config: WorkerConfig | None  # sent only with a job's first batch
    tasks: list[FetchTask]


class TaskCancellation(Struct, tag=True):
    task_id: str


ToChild = TaskBatch | TaskCancellation | Ping
ToParent = TaskRequest | Ping | Report

decode_to_child = msgspec.json.Decoder(ToChild).decode
decode_to_parent = msgspec.json.Decoder(ToParent).decode


class Pipe:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader = reader
        self._writer = writer

    async def send_message(self, message: ToChild | ToParent) -> None:
        payload = encode_message(message)
        if self._writer.is_closing():
            raise ConnectionResetError
        self._writer.write(_LENGTH.pack(len(payload)) + payload)
        await self._writer.drain()

    async def receive_message(self) -> bytes:
        """Return the next payload. Raise EOFError or ConnectionError if the peer disconnected."""
        (length,) = _LENGTH.unpack(await self._reader.readexactly(_LENGTH.size))
        return await self._reader.readexactly(length)

    def close(self) -> None:
        self._writer.close()

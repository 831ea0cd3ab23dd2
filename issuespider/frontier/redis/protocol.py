"""The Redis keys, messages and timeouts that a coordinator and its workers share."""

import os
import socket
from typing import NamedTuple, Self

import msgspec
from msgspec import Struct

from issuespider.protocol.messages import Report

HEARTBEAT_SECONDS = 1
# A worker stops fetching this long after its last heartbeat, well before its leases are revoked.
HEARTBEAT_TIMEOUT_SECONDS = 6
LEASE_SECONDS = 15
COORDINATOR_TTL_SECONDS = 10  # of the coordinator's lock, which each heartbeat renews
KEY_TTL_SECONDS = 3600  # of the other keys, so that a killed coordinator's keys expire
MAX_BACKLOG_BYTES = 32 << 20

CRAWLS_KEY = "issuespider:crawls"  # a set of the crawls' ids
CONSUMER_GROUP = "workers"
DECLINED_FIELD = "declined:"  # + worker name: a field of the coordinator hash, with the reason
WORKER_CLIENT_PREFIX = "issuespider-worker:"


class CrawlKeys(NamedTuple):
    coordinator: str  # hash: lock token, worker config and status
    tasks: str  # stream
    items: str  # list: reports that the coordinator has not stored yet
    backlog: str  # string: the total size of `items` in bytes
    workers: str  # hash: each worker's last heartbeat

    @classmethod
    def build_for_crawl(cls, crawl_id: str) -> Self:
        return cls(*(f"issuespider:{crawl_id}:{name}" for name in cls._fields))


class CrawlStatus(Struct):
    title: str
    mode: str
    coordinator: str
    progress: str
    rate: float
    unsent_count: int  # visits that wait in the coordinator for a host lease


class WorkerStatus(Struct):
    visit_count: int
    page_count: int
    rate: float


class TaskReleased(Struct, tag=True):
    """A worker releases a task without finishing it."""

    task_id: str
    worker_died: bool


type Item = Report | TaskReleased

decode_item = msgspec.json.Decoder(Report | TaskReleased).decode


def get_process_name() -> str:
    return f"{socket.gethostname().encode('idna').decode()}:{os.getpid()}"

"""Adds worker processes to a running crawl while the coordinator's CPU is the bottleneck."""

import asyncio
import logging
import os
import pickle
from collections import deque
from collections.abc import Sequence
from time import monotonic, thread_time
from typing import NamedTuple

from scrapy.settings import BaseSettings, Settings

from analysis.errors import UserError
from issuespider.frontier.memory import LocalFrontier
from issuespider.frontier.subprocess_parent import ChildWorker
from issuespider.protocol.messages import WorkerConfig
from issuespider.sources.warc.index import ArchiveIndex

_MAX_WORKERS = 4  # a coordinator cannot store the reports of more
_SAMPLE_SECONDS = 0.25
_SHORT_WINDOW_SAMPLES, _LONG_WINDOW_SAMPLES = 4, 13
_MIN_CPU_FRACTION = 0.8  # a worker stops acquiring tasks at 0.9
_MIN_BACKLOG_SECONDS = 2  # about twice the start-up time of a process
# Each process would run its own copy of these components, or count only its own responses.
_COMPONENT_SETTINGS = "DOWNLOADER_MIDDLEWARES", "EXTENSIONS", "ADDONS"
_RESPONSE_LIMIT_SETTINGS = "CLOSESPIDER_PAGECOUNT", "CLOSESPIDER_PAGECOUNT_NO_ITEM"

logger = logging.getLogger(__name__)


class LoadSample(NamedTuple):
    wall_time: float
    cpu_time: float  # of the coordinator's event loop
    queued_count: int  # tasks that wait for a worker
    leased_count: int  # tasks that workers have acquired since the crawl started


def get_max_worker_count(settings: BaseSettings, config: WorkerConfig) -> int:
    """Return the most processes, the coordinator included, for `settings` and `config`.

    It is 1 if another process would change the crawl's behaviour.
    """
    if (
        config.render  # the rate limit of scripts' hosts is per process
        or config.render_shells
        or any(map(settings.getdict, _COMPONENT_SETTINGS))
        or any(map(settings.getint, _RESPONSE_LIMIT_SETTINGS))
    ):
        return 1
    return min(os.process_cpu_count() or 1, _MAX_WORKERS)


def should_add_worker(samples: Sequence[LoadSample]) -> bool:
    """Return whether `samples`, the oldest first, show a load that justifies another process.

    That is a saturated CPU with a backlog that outlasts a process's start-up. In a crawl of
    small batches no backlog does, so recurring backlogs over a longer window also qualify.
    """
    window = samples[-_SHORT_WINDOW_SAMPLES:]
    if len(window) < _SHORT_WINDOW_SAMPLES or not _is_cpu_bound(window):
        return False
    first, last = window[0], window[-1]
    lease_rate = (last.leased_count - first.leased_count) / (last.wall_time - first.wall_time)
    has_long_backlog = last.queued_count > lease_rate * _MIN_BACKLOG_SECONDS
    if has_long_backlog and all(sample.queued_count for sample in window):
        return True
    window = samples[-_LONG_WINDOW_SAMPLES:]
    backlog_count = sum(sample.queued_count > 0 for sample in window)
    is_full = len(window) == _LONG_WINDOW_SAMPLES
    return is_full and _is_cpu_bound(window) and 2 * backlog_count > len(window)


def _is_cpu_bound(window: Sequence[LoadSample]) -> bool:
    """False also if other programs occupy every core, since this thread then gets less time."""
    first, last = window[0], window[-1]
    return last.cpu_time - first.cpu_time >= _MIN_CPU_FRACTION * (last.wall_time - first.wall_time)


async def scale_workers(
    frontier: LocalFrontier, settings: Settings, max_count: int, archive: ArchiveIndex | None
) -> None:
    """Add subprocesses for `frontier` as needed until cancelled, up to `max_count` workers in all.

    Each subprocess gets `settings`, and replays `archive` if that is not None.
    """
    async with asyncio.TaskGroup() as task_group:
        for _ in range(max_count - 1):
            await _wait_for_overload(frontier)
            task_group.create_task(_run_added_worker(ChildWorker(settings, archive), frontier))


async def _wait_for_overload(frontier: LocalFrontier) -> None:
    samples: deque[LoadSample] = deque(maxlen=_LONG_WINDOW_SAMPLES)
    while not should_add_worker(list(samples)):
        await asyncio.sleep(_SAMPLE_SECONDS)
        samples.append(
            LoadSample(monotonic(), thread_time(), frontier.queued_count, frontier.leased_count)
        )


async def _run_added_worker(worker: ChildWorker, frontier: LocalFrontier) -> None:
    try:
        await worker.serve_tasks(frontier)
    except (UserError, OSError, pickle.PicklingError) as error:
        logger.warning("The crawl continues without an additional worker process: %s", error)

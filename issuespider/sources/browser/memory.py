"""Kills a Chromium process that exceeds a memory limit. V8's heap limit excludes buffers."""

from collections.abc import Iterable
from contextlib import suppress

import psutil

MAX_PROCESS_BYTES = 1 << 30


def kill_oversized_processes(pids: Iterable[int]) -> None:
    """Kill each of `pids` whose resident memory exceeds MAX_PROCESS_BYTES."""
    for pid in pids:
        with suppress(psutil.Error):  # it may have exited
            if psutil.Process(pid).memory_info().rss > MAX_PROCESS_BYTES:
                kill_process(pid)


def kill_process(pid: int) -> None:
    """Kill process `pid`, unless it has exited."""
    with suppress(psutil.Error):
        psutil.Process(pid).kill()

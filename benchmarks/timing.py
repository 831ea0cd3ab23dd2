"""Time a whole process."""

import os
import subprocess
import sys
import time
from collections.abc import Container
from pathlib import Path
from typing import NamedTuple


class Timing(NamedTuple):
    seconds: float
    megabytes: float  # the peak of its largest process
    cpu_seconds: float


def time_command(command: list[str], ok_exit_codes: Container[int] = (0,)) -> Timing:
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        assert process.stderr
        errors = process.stderr.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in ok_exit_codes:
        raise SystemExit(f"{' '.join(command)} failed:\n{errors}")
    return Timing(
        time.perf_counter() - start, usage.ru_maxrss / 1024, usage.ru_utime + usage.ru_stime
    )


def build_interactor_command(seeds: Path, output_directory: Path, *options: str) -> list[str]:
    command = [sys.executable, "-m", "issuespider", "interactor", "--allow-private"]
    return [*command, "--seeds", str(seeds), "--out", str(output_directory), *options]

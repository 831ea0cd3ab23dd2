"""Time the whole inter-actor job beside its peers: `python -m benchmarks.crawl`."""

import argparse
import csv
import os
import subprocess
import sys
from collections.abc import Callable
from compileall import compile_dir
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.timing import Timing, build_interactor_command, time_command
from benchmarks.web import SyntheticWeb, serve_web
from issuespider.runtime.terminal import print_table

BENCHMARK_DIRECTORY = Path(__file__).parent
_CRAWLEE_SCRIPT = BENCHMARK_DIRECTORY / "crawlee_parsel.py"
CRAWLERS: dict[str, Callable[[Path, Path], list[str]]] = {
    "issuespider": lambda seeds, output_directory: build_interactor_command(
        seeds, output_directory, "--delay=0"
    ),
    "workers=1": lambda seeds, output_directory: build_interactor_command(
        seeds, output_directory, "--delay=0", "--workers=1"
    ),
    "workers=2": lambda seeds, output_directory: build_interactor_command(
        seeds, output_directory, "--delay=0", "--workers=2"
    ),
    "crawlee": lambda *paths: [_prepare_crawlee_python(), str(_CRAWLEE_SCRIPT), *map(str, paths)],
    "scrapy": lambda *paths: [
        sys.executable,
        str(BENCHMARK_DIRECTORY / "plain_scrapy.py"),
        *map(str, paths),
    ],
}


@cache
def _prepare_crawlee_python() -> str:
    """Crawlee gets an environment of its own, as its libraries would slow Scrapy's start."""
    uv, script = os.environ.get("UV", "uv"), ["--system-certs", "--script", str(_CRAWLEE_SCRIPT)]
    subprocess.run([uv, "sync", "--quiet", "--compile-bytecode", *script], check=True)
    return subprocess.check_output([uv, "python", "find", *script], text=True).strip()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sites", type=int, default=200)
    parser.add_argument("--pages", type=int, default=30, help="in each site")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--seeds", type=Path, help="crawl a web that is already being served")
    parser.add_argument("--only", nargs="+", choices=CRAWLERS, default=list(CRAWLERS))
    parser.add_argument("--prepare", action="store_true", help="only install Crawlee")
    arguments = parser.parse_args()
    if arguments.prepare:
        print(_prepare_crawlee_python())
        return
    timings: dict[str, list[Timing]] = {name: [] for name in arguments.only}
    tie_rows = {}
    for package in ("issuespider", "analysis", "exports"):  # as the peers are, once installed
        compile_dir(BENCHMARK_DIRECTORY.parent / package, quiet=1)
    with ExitStack() as stack:
        directory = Path(stack.enter_context(TemporaryDirectory()))
        seeds = arguments.seeds or directory / "seeds.txt"
        if not arguments.seeds:
            web = SyntheticWeb((arguments.pages,) * arguments.sites, arguments.seed)
            seeds.write_text("\n".join(web.seeds))
            stack.enter_context(serve_web(web))
        for run in range(
            arguments.runs
        ):  # in turn, so that a busy machine slows all crawlers equally
            for name in timings:
                output_directory = directory / f"{name}-{run}"
                timings[name].append(time_command(CRAWLERS[name](seeds, output_directory)))
                with (output_directory / "ties.csv").open() as file:
                    tie_rows[name] = sorted(csv.reader(file))
    seconds = {name: median(run.seconds for run in runs) for name, runs in timings.items()}
    baseline = arguments.only[0]
    rows = [
        (
            name,
            round(seconds[name], 2),
            round(seconds[name] / seconds[baseline], 2),
            round(max(run.megabytes for run in runs)),
            len(tie_rows[name]) - 1,
            "yes" if tie_rows[name] == tie_rows[baseline] else "NO",
        )
        for name, runs in timings.items()
    ]
    print_table([("crawler", "median s", f"× {baseline}", "peak MB", "ties", "same ties"), *rows])


if __name__ == "__main__":
    main()

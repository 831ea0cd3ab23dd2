"""A large census of a synthetic web: `python -m benchmarks.census [SITES]`.

The web is served as a proxy, so its sites need no DNS. Half are blogs on one platform.
"""

import asyncio
import multiprocessing
import os
import random
import resource
import sys
import time
from collections.abc import Generator, Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import uvloop

from analysis.modes.registry import CENSUS
from analysis.traversal.crawl_plan import Batch
from benchmarks.web import PORT
from issuespider.runtime.spider_runner import build_project_settings, run_spider
from issuespider.spiders.census import CensusSpider

_LINKS_PER_PAGE = 20
_WORDS = "the of and to in is that it was for on are as with his they at be this from have or by"


def _get_site_name(site_id: int) -> str:
    return f"blog{site_id}.blogspot.com" if site_id % 2 else f"site{site_id}.org"


def _build_home_page(site_id: int, known_count: int) -> bytes:
    rng = random.Random(site_id)
    # Some links go to a few popular sites, and most to the many rarely linked ones.
    targets = (int(known_count * 4 * rng.random() ** 3.5) for _ in range(_LINKS_PER_PAGE))
    links = "".join(
        f'<li><a href="http://{_get_site_name(target)}/">Site {target}</a>' for target in targets
    )
    text = " ".join(rng.choices(_WORDS.split(), k=400))
    return f"<!doctype html><title>{site_id}</title><p>{text}<ul>{links}".encode()


def _run_server(known_count: int) -> None:
    async def handle_connection(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            while url := (await reader.readuntil(b"\r\n\r\n")).split(b" ", 2)[1]:
                is_home = url.endswith(b"/")
                body = (
                    _build_home_page(int(url.split(b".")[0][11:]), known_count) if is_home else b""
                )
                head = b"HTTP/1.1 %d X\r\nContent-Type: text/html\r\nContent-Length: %d\r\n\r\n"
                writer.write(head % (200 if is_home else 404, len(body)) + body)
        except EOFError, ConnectionError:
            writer.close()

    async def serve_forever() -> None:
        await (
            await asyncio.start_server(handle_connection, "127.0.0.1", PORT, backlog=4096)
        ).serve_forever()

    uvloop.run(serve_forever())


class _PlanTimer:
    """Times the planner, less its waits for the store."""

    def __init__(self) -> None:
        self.planning_seconds = 0.0
        self.waves: list[tuple[int, float, float]] = []  # sites, planning, processor time so far

    def run_plan(self, options: Any, scope: Any) -> Generator[Batch, Any, Any]:
        plan, traversals, site_count = CENSUS.plan(options, scope), None, 0
        while True:
            start, previous_seconds = time.process_time(), self.planning_seconds
            try:
                batch = plan.send(traversals)
            except StopIteration as end:
                self.end_time = time.process_time()
                return end.value
            self.planning_seconds += time.process_time() - start
            if site_count:
                self.waves.append(
                    (site_count, self.planning_seconds - previous_seconds, time.process_time())
                )
            site_count = 0 if batch.is_stored else len(batch.visits)
            if batch.is_stored:  # building the network, not planning
                self.planning_seconds = previous_seconds
            traversals = self._exclude_wait_time((yield batch), is_counted=not batch.is_stored)

    def _exclude_wait_time(self, traversals: Iterable[Any], *, is_counted: bool) -> Iterator[Any]:
        start = time.process_time()
        for traversal in traversals:
            self.planning_seconds -= (time.process_time() - start) * is_counted
            yield traversal
            start = time.process_time()


def main() -> None:
    site_count = int(sys.argv[1]) if sys.argv[1:] else 100_000
    server = multiprocessing.Process(target=_run_server, args=(site_count * 10,), daemon=True)
    server.start()
    os.environ.update(http_proxy=f"http://127.0.0.1:{PORT}", no_proxy="")
    timer = _PlanTimer()

    class TimedSpider(CensusSpider):
        mode = CENSUS._replace(plan=timer.run_plan)

    time.sleep(2)
    start = time.perf_counter()
    with TemporaryDirectory() as directory:
        options = {
            "seeds": _get_site_name(0),
            "max_sites": site_count,
            "delay": sys.argv[2] if sys.argv[2:] else 0,
        }
        run_spider(
            TimedSpider, build_project_settings({}), out=directory, allow_private=True, **options
        )
        with Path(directory, "sites.csv").open() as file:
            known_count = sum(1 for _ in file) - 1
    seconds = time.perf_counter() - start
    peak_megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{site_count:,} visited, {known_count:,} known, {len(timer.waves)} waves")
    print(f"{seconds:.0f} s, {peak_megabytes:.0f} MB")
    planning_share = timer.planning_seconds / seconds
    print(f"Planning and counting links: {timer.planning_seconds:.1f} s, {planning_share:.1%}")
    print(f"Files: {time.process_time() - timer.end_time:.0f} s")
    for name, waves in (("first", timer.waves[:-1][:100]), ("last", timer.waves[-4:-1])):
        visited_count = sum(wave[0] for wave in waves[1:])
        planning_seconds, cpu_seconds = (
            sum(wave[1] for wave in waves[1:]),
            waves[-1][2] - waves[0][2],
        )
        scale = 1e3 / visited_count
        print(
            f"{name} waves, a site: {cpu_seconds * scale:.2f} ms ({planning_seconds * scale:.2f})"
        )


if __name__ == "__main__":
    main()

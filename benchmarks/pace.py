"""Time crawls of a slow web at the default pace: `python -m benchmarks.pace colink|census`."""

import argparse
import asyncio
import csv
import os
import random
import sys
import time
from collections import Counter, defaultdict
from itertools import accumulate, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import uvloop

from benchmarks.slow_web import RequestRecord, SlowWeb, WebConfig
from benchmarks.timing import Timing, time_command
from issuespider.inputs.option_parser import SPEED_DELAYS


class CrawlRun(NamedTuple):
    start: float
    timing: Timing
    requests: list[RequestRecord]
    pages: list[dict[str, str]]

    @property
    def end(self) -> float:
        return self.start + self.timing.seconds


async def run_crawl(mode: str, config: WebConfig, seed_count: int, *options: str) -> CrawlRun:
    with TemporaryDirectory() as name, SlowWeb(config) as web:
        directory = Path(name)
        web.authority.cert_pem.write_to_path(directory / "authority.pem")
        os.environ.update(SSL_CERT_FILE=str(directory / "authority.pem"), no_proxy="*")
        seed_sites = random.Random(config.seed).sample(range(config.site_count), seed_count)
        (directory / "seeds.txt").write_text("\n".join(map(web.get_url, seed_sites)))
        command = [sys.executable, "-m", "issuespider", mode, "--allow-private", *options]
        command += ["--seeds", str(directory / "seeds.txt"), "--out", str(directory / "out")]
        server = asyncio.create_task(web.serve_forever())
        start = time.monotonic()
        timing = await asyncio.to_thread(time_command, command)
        server.cancel()
        with (directory / "out" / "pages.csv").open(encoding="utf-8-sig") as file:
            run = CrawlRun(start, timing, web.requests, list(csv.DictReader(file)))
        _verify_run(run, web)
    return run


def _verify_run(run: CrawlRun, web: SlowWeb) -> None:
    """Speed counts only if the crawl was polite, verified certificates and lost nothing."""
    read_urls = {
        page["url"] for page in run.pages if page["outcome"] == "read" and not page["detail"]
    }
    served_urls = {
        request.url
        for request in run.requests
        if request.is_answered and not request.url.endswith(".txt")
    }
    failed_urls = {page["url"] for page in run.pages} - read_urls
    lost_urls = (served_urls - read_urls) | {
        url for url in failed_urls if not web.find_site(url).failure_mode
    }
    if lost_urls:
        raise SystemExit(
            f"{len(lost_urls)} pages were lost or not verified, such as {min(lost_urls)}"
        )
    starts = sorted((request.site, request.start) for request in run.requests)
    min_interval = min(second - first for (a, first), (b, second) in pairwise(starts) if a == b)
    print(
        f"{len(read_urls):,} pages read, {len(failed_urls):,} failed, {run.timing.megabytes:.0f} MB"
    )
    print(f"The least time between two requests to a host: {min_interval:.2f} s")


def report_rounds(run: CrawlRun) -> None:
    """A round needs a delay between each two requests that its busiest host answered."""
    round_by_url = {page["url"]: int(page["round"]) for page in run.pages}
    start_times = {1: run.start}
    for request in run.requests:
        if round_number := round_by_url.get(request.url):
            start_times[round_number] = min(
                start_times.get(round_number, request.start), request.start
            )
    response_counts: dict[int, Counter[int]] = defaultdict(Counter)
    round_by_site: dict[int, int] = {}
    for request in reversed(run.requests):  # robots.txt is in the round of the host's next page
        round_number = round_by_site[request.site] = round_by_url.get(
            request.url
        ) or round_by_site.get(request.site, 0)
        if round_number:
            start_times[round_number] = min(start_times[round_number], request.start)
            response_counts[round_number][request.site] += request.is_answered
    spans = pairwise([*sorted(start_times.values()), run.end])
    total_min_seconds = 0.0
    for round_number, (start, end) in zip(sorted(start_times), spans, strict=True):
        min_seconds = (
            max(max(response_counts[round_number].values()) - 1, 0) * SPEED_DELAYS["normal"]
        )
        total_min_seconds += min_seconds
        print(f"Round {round_number}: {_format_ratio(end - start, min_seconds)}")
    print(f"In all: {_format_ratio(run.timing.seconds, total_min_seconds)}")


def _format_ratio(seconds: float, min_seconds: float) -> str:
    return f"{seconds:.1f} s, {seconds / max(min_seconds, 1):.2f} × the least, {min_seconds:g} s"


def report_in_flight(run: CrawlRun) -> None:
    seconds = run.timing.seconds
    print(f"{seconds:.0f} s, {len(run.pages) / seconds:.1f} sites a second")
    print(f"Processor time for a site: {run.timing.cpu_seconds / len(run.pages) * 1e3:.1f} ms")
    answered_requests = [request for request in run.requests if request.is_answered]
    for name, requests in (("with", run.requests), ("without", answered_requests)):
        changes = sorted(
            [(request.start, 1) for request in requests]
            + [(request.end, -1) for request in requests]
        )
        spans = pairwise([run.start, *(timestamp for timestamp, _ in changes), run.end])
        counts = accumulate((change for _, change in changes), initial=0)
        levels = sorted(zip(counts, (end - start for start, end in spans), strict=True))
        mean = sum(count * duration for count, duration in levels) / seconds
        cumulative = zip(levels, accumulate(duration for _, duration in levels), strict=True)
        median = next(count for (count, _), duration in cumulative if duration >= seconds / 2)
        print(f"Requests open, {name} stalls: mean {mean:.0f}, median {median}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mode", choices=["colink", "census"])
    parser.add_argument("--web", type=int, default=1, help="the synthetic web's random seed")
    parser.add_argument("--seeds", type=int, help="how many; 30 for colink, 5,000 for census")
    parser.add_argument("--most-pages", type=int, default=100, help="in a site, for colink")
    parser.add_argument("--max-sites", type=int, default=40_000, help="for census")
    arguments = parser.parse_args()
    if arguments.mode == "colink":
        config = WebConfig(2000, arguments.most_pages, arguments.web)
        report_rounds(uvloop.run(run_crawl("colink", config, arguments.seeds or 30)))
    else:
        config, max_sites_flag = (
            WebConfig(arguments.max_sites * 10, 1, arguments.web),
            f"--max-sites={arguments.max_sites}",
        )
        report_in_flight(
            uvloop.run(run_crawl("census", config, arguments.seeds or 5000, max_sites_flag))
        )


if __name__ == "__main__":
    main()

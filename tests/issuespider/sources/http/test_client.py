"""The HTTP client's long waits and timeouts, on a simulated clock."""

import asyncio
from contextlib import suppress
from types import SimpleNamespace

import pytest
from scrapy.http import Response
from scrapy.settings import Settings

from analysis.records import Outcome
from issuespider.protocol.frontier import Job
from issuespider.protocol.messages import FetchTask, WorkerConfig
from issuespider.protocol.page_source import FetchError
from issuespider.protocol.request_kind import RequestKind
from issuespider.sources.http import client


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0)

    async def advance_clock(seconds):
        clock.now += seconds

    monkeypatch.setattr(client, "time", SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setattr(client, "asyncio", SimpleNamespace(sleep=advance_clock))
    return clock


def create_client(monkeypatch, download_request):
    monkeypatch.setattr(client, "create_download_function", lambda _: download_request)
    config = WorkerConfig("0", "agent", delay=1, timeout=30, check_network=False)
    task = FetchTask("", visit=None)
    lease = SimpleNamespace(job=Job(config), task=task, confirm_lease=lambda: asyncio.sleep(0))
    return client.HttpSource(SimpleNamespace(settings=Settings())).create_client(lease)


def test_retry_after_on_every_page_ends_the_visit(monkeypatch, clock):
    async def download_request(request):
        return Response(request.url, 503, {"Retry-After": "120"})

    async def run_visit():
        http_client = create_client(monkeypatch, download_request)
        for index in range(500):
            await http_client.fetch_response(f"http://a.test/{index}", 100)

    with pytest.raises(FetchError, match="720 s in all") as raised:
        asyncio.run(run_visit())
    assert raised.value.outcome is Outcome.RETRY_AFTER
    assert clock.now == client.MAX_WAIT_PER_VISIT


STALL_SECONDS = 1000


@pytest.mark.parametrize(
    ("latencies", "expected_timeouts"),
    [
        ([0.5, STALL_SECONDS, STALL_SECONDS, STALL_SECONDS, STALL_SECONDS], [10, 10, 30, 5, 5]),
        ([0.5, STALL_SECONDS, STALL_SECONDS, 1, 25], [10, 10, 30, 5, 30]),  # the host recovers
        ([3, STALL_SECONDS, STALL_SECONDS, 11], [10, 12, 30, 12]),
        ([20, 20, STALL_SECONDS, STALL_SECONDS, 29], [10, 30, 30, 30, 30]),
        ([STALL_SECONDS, STALL_SECONDS, 29], [10, 30, 30]),  # only robots.txt was fast
        ([0.5, STALL_SECONDS, 1, STALL_SECONDS, 29], [10, 10, 30, 30, 30]),
    ],
)
def test_timeout_is_shorter_only_for_a_first_attempt_or_an_unresponsive_fast_host(
    monkeypatch, clock, latencies, expected_timeouts
):
    pending_latencies, timeouts = [0.1, *latencies], []

    async def download_request(request):
        timeouts.append(request.meta["download_timeout"])
        latency = pending_latencies.pop(0)
        clock.now += min(latency, timeouts[-1])
        if latency > timeouts[-1]:
            raise FetchError(Outcome.TIMEOUT, "timed out")
        return Response(request.url)

    async def run_visit():
        http_client = create_client(monkeypatch, download_request)
        await http_client.fetch_response("http://a.test/robots.txt", 100, RequestKind.ROBOTS)
        while pending_latencies:
            with suppress(FetchError):
                await http_client.fetch_response(f"http://a.test/{len(pending_latencies)}", 100)

    asyncio.run(run_visit())
    assert timeouts[1:] == pytest.approx(expected_timeouts)


def test_slow_page_is_read_and_does_not_consume_the_retry(monkeypatch, clock):
    pending_latencies = [20, 20, STALL_SECONDS, 1]

    async def download_request(request):
        latency, timeout = pending_latencies.pop(0), request.meta["download_timeout"]
        clock.now += min(latency, timeout)
        if latency > timeout:
            raise FetchError(Outcome.TIMEOUT, "timed out")
        return Response(request.url)

    async def run_visit():
        http_client = create_client(monkeypatch, download_request)
        return [
            (await http_client.fetch_response(f"http://a.test/{name}", 100)).status for name in "ab"
        ]

    assert (asyncio.run(run_visit()), pending_latencies) == ([200, 200], [])

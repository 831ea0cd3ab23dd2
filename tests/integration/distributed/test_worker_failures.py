import signal
from collections import Counter

import pytest

from issuespider.frontier.redis.protocol import CrawlKeys
from tests.support.http_server import wait_until

CRASHING_MIDDLEWARE = """
import os, signal

class Poison:
    def process_request(self, request):
        if request.url == "http://s1.com/3":
            os.kill(os.getpid(), signal.SIGKILL)
"""


@pytest.mark.parametrize("stop_signal", [signal.SIGKILL, signal.SIGINT])
def test_tasks_of_a_stopped_worker_are_reassigned(cluster, baseline_tables, stop_signal):
    cluster.web.latency = 0.1
    worker, coordinator = cluster.start_worker(), cluster.start_coordinator()
    cluster.wait_until_busy()
    worker.send_signal(stop_signal)
    cluster.web.latency = 0
    assert coordinator.wait_for_result().tables == baseline_tables
    assert {request.host for request in cluster.list_requests("worker")} & {
        request.host for request in cluster.list_requests("coordinator")
    }


def test_suspended_worker_sends_no_requests_for_expired_leases(cluster, baseline_tables):
    cluster.web.latency = 0.1
    worker, coordinator = cluster.start_worker(), cluster.start_coordinator(delay=0.05)
    cluster.wait_until_busy()
    worker.send_signal(signal.SIGSTOP)
    client = cluster.redis.client
    workers_key = CrawlKeys.build_for_crawl(
        client.srandmember("issuespider:crawls").decode()
    ).workers
    wait_until(lambda: client.hlen(workers_key) == 1)
    suspension_index = len(cluster.web.requests)
    cluster.web.wait_for_requests(suspension_index + 10)
    worker.send_signal(signal.SIGCONT)
    assert coordinator.wait_for_result().tables == baseline_tables
    request_counts = Counter(
        request.host + request.path for request in cluster.web.requests[suspension_index:]
    )
    # A request that was in flight at SIGSTOP cannot be cancelled, so it may be repeated.
    repeats_by_host = Counter(
        url.partition("/")[0] for url, count in request_counts.items() if count > 1
    )
    assert max(repeats_by_host.values(), default=0) <= 1
    assert len(repeats_by_host) <= 3


def test_page_that_crashes_every_process_is_quarantined(cluster, tmp_path):
    (tmp_path / "poison.py").write_text(CRASHING_MIDDLEWARE)
    options = {
        "settings": {"DOWNLOADER_MIDDLEWARES": '{"poison.Poison": 1}', "REDIS_URL": ""},
        "env": {"PYTHONPATH": str(tmp_path)},
    }
    exit_codes = []
    while len(exit_codes) < 8 and 0 not in exit_codes:  # restart like a process supervisor
        run = cluster.start_coordinator(workers=2, iterations=1, **options).wait_for_result()
        exit_codes.append(run.exit_code)
    assert run.pages["http://s1.com/3"]["outcome"] == "set aside"
    assert "s1.com: set aside" in (run.out / "report.html").read_text()
    assert [page["outcome"] for page in run.pages.values()].count("set aside") == 1

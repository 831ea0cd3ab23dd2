import json
import os
import threading

import pytest
from scrapy.settings import Settings

from issuespider.frontier.worker_scaling import LoadSample, get_max_worker_count, should_add_worker
from issuespider.protocol.messages import WorkerConfig
from tests.support.http_server import MockWebServer, wait_until
from tests.support.process_runner import run_crawl
from tests.support.sample_sites import generate_random_web

# Imported by the crawl. It reports a saturated CPU, whatever the load on the test machine.
PROBE_MODULE = """
import asyncio, os, time
from issuespider.frontier import subprocess_parent, worker_scaling
from issuespider.worker import task_runner

worker_scaling.thread_time = time.monotonic
task_runner._measure_idle_fraction = lambda: asyncio.sleep(0.02, 0)
if marker_path := os.environ.get("FAILED_START_MARKER"):
    def fail_to_start():
        open(marker_path, "w").close()
        raise OSError("no more processes")
    subprocess_parent._start_process = fail_to_start

class ProcessHeader:
    def process_request(self, request):
        request.headers["X-Process"] = str(os.getpid())
"""
PAGES, _ = generate_random_web(sites=30, pages=2)
SEEDS = [address[:-1] for address in PAGES if address.endswith("/")]


@pytest.mark.parametrize(
    ("cpu_fraction", "queued_counts", "leases_per_sample", "expected"),
    [
        pytest.param(1, [], 0, False, id="no samples"),
        pytest.param(1, [500] * 3, 0, False, id="short burst"),
        pytest.param(0.9, [500] * 4, 10, True, id="long backlog"),
        pytest.param(1, [5] * 4, 0, True, id="long visits"),
        pytest.param(1, [60, 50, 40, 30], 10, False, id="nearly finished"),
        pytest.param(1, [0, 0, 0, 500], 0, False, id="new round after analysis"),
        pytest.param(1, [0] * 13, 0, False, id="no waiting task"),
        pytest.param(0.1, [500] * 13, 0, False, id="slow crawl"),
        pytest.param(0.5, [500] * 13, 1, False, id="cores are occupied"),
        pytest.param(1, [20, 10, 0] * 4, 10, False, id="few small batches"),
        pytest.param(1, [20, 10, 0] * 5, 10, True, id="many small batches"),
    ],
)
def test_decision_to_add_a_worker(cpu_fraction, queued_counts, leases_per_sample, expected):
    samples = [
        LoadSample(index / 4, cpu_fraction * index / 4, queued_count, index * leases_per_sample)
        for index, queued_count in enumerate(queued_counts)
    ]
    assert should_add_worker(samples) is expected


@pytest.mark.parametrize(
    ("cpu_count", "settings", "config", "expected"),
    [
        (None, {}, {}, 1),
        (1, {}, {}, 1),
        (2, {"ITEM_PIPELINES": {"mine.Count": 1}}, {}, 2),
        (64, {}, {}, 4),
        (64, {}, {"render": True}, 1),
        (64, {}, {"render_shells": True}, 1),
        (64, {"DOWNLOADER_MIDDLEWARES": '{"mine.Throttle": 1}'}, {}, 1),
        (64, {"CLOSESPIDER_PAGECOUNT": "100"}, {}, 1),
    ],
)
def test_max_worker_count(monkeypatch, cpu_count, settings, config, expected):
    monkeypatch.setattr(os, "process_cpu_count", lambda: cpu_count)
    worker_config = WorkerConfig("test", "agent", 0, **config)
    assert get_max_worker_count(Settings(settings), worker_config) == expected


def run_probed_crawl(web, directory, env=(), **options):
    (directory / "probe.py").write_text(PROBE_MODULE)
    # In the base setting, since a user's middleware disables scaling.
    middlewares = {
        "probe.ProcessHeader": 1,
        "scrapy.downloadermiddlewares.httpproxy.HttpProxyMiddleware": 750,
    }
    settings = {"DOWNLOADER_MIDDLEWARES_BASE": json.dumps(middlewares), "CONCURRENT_REQUESTS": 20}
    python_path = os.pathsep.join(filter(None, [str(directory), os.environ.get("PYTHONPATH")]))
    env = {"PYTHONPATH": python_path, "PYTHON_CPU_COUNT": "2", **dict(env)}
    options |= {"seeds": SEEDS, "proxy": web.proxy, "settings": settings, "env": env}
    return run_crawl("interactor", directory / "crawl", **options)


def count_processes(web):
    return len({request.headers["X-Process"] for request in web.requests})


@pytest.fixture(scope="module")
def baseline_tables(tmp_path_factory):
    with MockWebServer(PAGES) as web:
        return run_probed_crawl(web, tmp_path_factory.mktemp("baseline"), workers=1).tables


def test_added_worker_shares_the_concurrency_limit_and_changes_no_table(
    web, tmp_path, baseline_tables
):
    has_two_processes, active_hosts, active_counts = threading.Event(), set(), []

    def serve_page(handler):
        host, path = handler.headers["Host"], handler.path.split("/", 3)[3]
        if path:  # the last page of its visit
            active_hosts.remove(host)
        else:
            active_hosts.add(host)
            active_counts.append(len(active_hosts))
            if len(active_hosts) >= 20 and count_processes(web) > 1:
                has_two_processes.set()
            has_two_processes.wait(25)
        return PAGES[f"{host}/{path}"]

    web.pages |= dict.fromkeys(PAGES, serve_page)
    assert run_probed_crawl(web, tmp_path).tables == baseline_tables
    assert count_processes(web) == 2
    assert max(active_counts) == 20
    assert set(web.count_requests().values()) == {1}


def test_crawl_finishes_if_the_added_worker_cannot_start(web, tmp_path, baseline_tables):
    marker_path = tmp_path / "failed"
    for address, html in PAGES.items():
        web.pages[address] = lambda _, html=html: wait_until(marker_path.exists) and html
    run = run_probed_crawl(web, tmp_path, env={"FAILED_START_MARKER": str(marker_path)})
    assert run.tables == baseline_tables
    assert "continues without an additional worker process: no more processes" in run.stderr

import re
import shutil
import signal

import pytest

from tests.integration.distributed.conftest import OPTIONS, PAGES
from tests.support.process_runner import run_cli, run_crawl
from tests.support.sample_sites import ISSUE_WEB


def test_eight_processes_write_the_same_tables_as_one(web, out, baseline_tables):
    web.pages |= PAGES
    web.latency = 0.1
    settings = {"CONCURRENT_REQUESTS": 1}
    run = run_crawl("colink", out, proxy=web.proxy, workers=8, settings=settings, **OPTIONS)
    assert run.tables == baseline_tables
    assert set(web.count_requests().values()) == {1}


def test_workers_share_the_rate_limit_and_leave_no_redis_keys(cluster, baseline_tables):
    cluster.start_worker("one", {"CONCURRENT_REQUESTS": 3})
    cluster.start_worker("two", {"CONCURRENT_REQUESTS": 3}, workers=2)
    run = cluster.start_coordinator(delay=0.25).wait_for_result()
    assert (run.exit_code, run.tables) == (0, baseline_tables)
    assert all(map(cluster.list_requests, ("coordinator", "one", "two")))
    assert set(cluster.web.count_requests().values()) == {1}
    assert (
        min(
            interval
            for request in cluster.web.requests
            for interval in cluster.web.get_request_intervals(request.host)
        )
        >= 0.2
    )
    assert cluster.redis.client.keys() == []


def test_a_worker_yields_its_pages_through_the_redis_pipeline(cluster):
    cluster.web.pages |= ISSUE_WEB
    worker = cluster.start_worker(
        settings={"LOG_LEVEL": "INFO", "ITEM_PIPELINES": '{"absent.Class": 1}'}
    )
    cluster.start_coordinator(seeds="a.org b.org", workers=0).wait_for_result()
    worker.send_signal(signal.SIGINT)
    page_count = sum(request.path != "/robots.txt" for request in cluster.list_requests("worker"))
    assert re.findall(r"'item_scraped_count': (\d+)", worker.stderr.read()) == [str(page_count)]


def test_one_worker_serves_concurrent_crawls_until_interrupted(cluster, baseline_tables, tmp_path):
    cluster.web.pages |= ISSUE_WEB
    cluster.web.latency = 0.1
    worker = cluster.start_worker()
    first = cluster.start_coordinator()
    second = cluster.start_coordinator(out=tmp_path / "other", seeds="a.org b.org", workers=0)
    assert second.wait_for_result().core == ["f.org", "e.gov"]
    assert first.wait_for_result().tables == baseline_tables
    worker.send_signal(signal.SIGINT)
    stopped = worker.wait_for_result()
    assert (stopped.exit_code, stopped.stderr.count("Serving crawl")) == (0, 2)


def test_status_lists_the_crawl_and_a_second_coordinator_is_rejected(cluster, tmp_path):
    setting = "-s", f"REDIS_URL={cluster.redis.url}"
    worker = cluster.start_worker()
    assert f":{worker.pid}" in run_cli("status", *setting).stdout
    cluster.start_coordinator(title="Slow one", delay=30)
    cluster.web.wait_for_requests(4)
    status = run_cli("status", *setting).stdout
    for expected_text in (
        "Slow one (colink",
        "Round 1 of 3",
        "pages a second",
        "Waiting: 0 visits",
    ):
        assert expected_text in status
    shutil.copytree(cluster.out, tmp_path / "copy")
    second = cluster.start_coordinator(out=tmp_path / "copy").wait_for_result()
    assert second.exit_code == 1
    assert "Another process coordinates this crawl" in second.stderr
    assert "Slow one" in run_cli("status", *setting).stdout


def test_crawl_cannot_override_allow_private_of_a_worker(cluster, baseline_tables):
    cluster.web.latency = 0.01
    worker = cluster.start_worker(allow_private=None)
    assert cluster.start_coordinator().wait_for_result().tables == baseline_tables
    assert cluster.list_requests("worker") == []
    worker.terminate()
    assert "needs a worker started with allow_private=true" in worker.wait_for_result().stderr


@pytest.mark.parametrize(
    ("mode", "url", "exit_code", "message"),
    [
        ("worker", "", 2, "No Redis URL"),
        ("colink", "redis://:s3cret/x@127.0.0.1", 2, "REDIS_URL must look like"),
        ("colink", "redis://:s3cret@127.0.0.1:1", 1, "Redis at 127.0.0.1:1 cannot be used"),
    ],
)
def test_unusable_redis_url_is_reported_without_the_password(out, mode, url, exit_code, message):
    options = OPTIONS | {"out": out} if mode == "colink" else {"delay": None, "out": None}
    run = run_crawl(
        mode, options.pop("out"), settings={"REDIS_URL": url}, expect=exit_code, **options
    )
    assert message in run.stderr
    assert "s3cret" not in run.stderr


def test_coordinator_reports_why_a_worker_declines(cluster):
    cluster.start_worker(allow_private=None)
    coordinator = cluster.start_coordinator(workers=0)
    message = next(line for line in coordinator.stderr if "declines" in line)
    assert "that needs a worker started with allow_private=true" in message

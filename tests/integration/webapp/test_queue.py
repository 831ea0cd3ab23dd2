"""Crawls survive a stop, a kill and a server restart."""

import os
import signal

import pytest

from tests.support.http_server import MockWebServer, wait_until
from tests.support.process_runner import (
    CommandResult,
    build_environment,
    run_cli,
    run_crawl,
    start_crawl,
)
from tests.support.redis_server import find_free_port
from tests.support.scrapyd_server import run_scrapyd
from tests.support.web_app import PAGES, SEEDS, AppClient, AppServer


@pytest.fixture(scope="module")
def expected_tables(tmp_path_factory):
    with MockWebServer(PAGES) as web:
        return run_crawl(
            "colink", tmp_path_factory.mktemp("t"), proxy=web.proxy, seeds=SEEDS
        ).tables


@pytest.fixture
def slow_server(web):
    web.pages |= PAGES
    web.latency = 0.5
    return web


@pytest.fixture
def app(tmp_path, slow_server):
    with AppServer(
        tmp_path / "crawls", "--allow-private", "--crawls-at-once=1", proxy=slow_server.proxy
    ) as app:
        yield app


def has_expected_tables(app, key, expected_tables):
    return (
        app.wait_for_end(key) == "finished"
        and CommandResult(0, "", "", app.get_crawl_directory(key)).tables == expected_tables
    )


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGKILL])
def test_restart_resumes_running_and_queued_crawls(
    app, client, slow_server, expected_tables, signal_number
):
    keys = client.launch_crawl(), client.launch_crawl()
    slow_server.wait_for_requests(2 * len(SEEDS) + 1)
    assert list(map(app.get_state, keys)) == ["running", "queued"]
    app.stop(signal_number)
    app.start()
    slow_server.latency = 0
    assert all(has_expected_tables(app, key, expected_tables) for key in keys)


def test_stop_and_resume(app, client, slow_server, expected_tables):
    running, queued = client.launch_crawl(), client.launch_crawl()
    wait_until(lambda: "left in this round" in client.get_text("/lobby/"))
    assert "Stop it first" in client.post_fields(f"/crawls/{running}/delete/").text
    for key in (queued, running):
        client.post_fields(f"/crawls/{key}/stop/")
    assert [app.wait_for_end(key) for key in (queued, running)] == ["stopped", "stopped"]
    slow_server.latency = 0
    for key in (queued, running, running):
        client.post_fields(f"/crawls/{key}/resume/")
    assert all(has_expected_tables(app, key, expected_tables) for key in (queued, running))


def test_cli_crawl_is_monitored_stopped_and_resumed(app, client, slow_server, expected_tables):
    with start_crawl(
        "colink", app.directory / "typed", proxy=slow_server.proxy, seeds=SEEDS, delay=1
    ) as process:
        wait_until(lambda: "Round 1 of 3" in client.get_text("/lobby/"))
        client.post_fields(f"/crawls/{app.get_newest_key()}/stop/")
        assert process.wait_for_result().exit_code == 130
    key = app.get_newest_key()
    assert app.wait_for_end(key) == "stopped"
    slow_server.latency = 0
    client.post_fields(f"/crawls/{key}/resume/")
    assert has_expected_tables(app, key, expected_tables)


def test_second_server_cannot_use_the_same_directory_or_port(app):
    result = run_cli("serve", "--port", app.port, cwd=app.directory.parent, expect=2)
    assert "Address already in use" in result.stderr
    assert "Another" in run_cli("serve", "--port=0", cwd=app.directory.parent, expect=2).stderr


def test_scrapyd_job_is_stopped_resumed_and_reports_failure(tmp_path, slow_server, expected_tables):
    (tmp_path / "scrapyd").mkdir()
    with (
        run_scrapyd(tmp_path / "scrapyd", build_environment(slow_server.proxy)) as scrapyd,
        AppServer(tmp_path / "crawls", "--allow-private", f"--scrapyd={scrapyd.url}") as app,
    ):
        client = AppClient(app)
        slow_server.latency = 5  # the crawl must outlast a restart of the app on a busy machine
        key = client.launch_crawl()
        wait_until(lambda: "Round 1 of 3" in client.get_text("/lobby/"))
        app.stop()
        app.start()
        client.post_fields(f"/crawls/{key}/stop/")
        assert app.wait_for_end(key) == "stopped"
        assert "pages are kept" in client.get_text(f"/crawls/{key}/")

        request_count = len(slow_server.requests)
        client.post_fields(f"/crawls/{key}/resume/")
        slow_server.wait_for_requests(request_count + 1)
        (job,) = scrapyd.list_running_jobs()
        assert job["id"] == key
        os.kill(job["pid"], signal.SIGKILL)
        assert app.wait_for_end(key) == "failed"

        slow_server.latency = 0
        client.post_fields(f"/crawls/{key}/resume/")
        assert has_expected_tables(app, key, expected_tables)
        assert app.wait_for_end(client.launch_crawl(seeds="gone.org lost.org")) == "failed"
        assert "No seed could be read" in client.get_text("/lobby/")


def test_an_unreachable_scrapyd_fails_the_crawl_and_keeps_it_resumable(tmp_path):
    with AppServer(tmp_path / "crawls", f"--scrapyd=http://127.0.0.1:{find_free_port()}") as app:
        client = AppClient(app)
        assert app.wait_for_end(client.launch_crawl()) == "failed"
        dashboard = client.get_text("/lobby/")
        assert "scrapyd does not answer" in dashboard
        assert "Resume" in dashboard

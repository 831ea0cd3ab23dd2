"""The browser's lifecycle: missing, killed, and terminated with the crawl."""

import asyncio
import os
import signal
import subprocess
import sys
import threading

import pytest

from analysis.errors import UserError
from issuespider import __version__
from issuespider.frontier.redis import task_consumer
from issuespider.protocol.messages import WorkerConfig, encode_message
from issuespider.sources.browser import memory, program
from issuespider.sources.browser.cache import Resource, ResourceCache
from tests.support.http_server import wait_until
from tests.support.process_runner import run_crawl, start_crawl
from tests.support.scripted_pages import (
    get_linked_hosts,
    load_stored_pages,
    make_scripted_page,
    needs_chromium,
)

SEEDS = ["http://a.org/", "http://b.org/"]


def list_processes():
    """Return the parent and command of each live process, by its id."""
    listing = subprocess.check_output(["ps", "-Aww", "-o", "pid=,ppid=,stat=,args="], text=True)
    rows = (line.split(None, 3) for line in listing.splitlines())
    return {int(row[0]): (int(row[1]), row[-1]) for row in rows if not row[2].startswith("Z")}


def list_descendants(pid):
    table, pids = list_processes(), [pid]
    for parent in pids:
        pids += [child for child, row in table.items() if row[0] == parent]
    return {child_pid: table[child_pid][1] for child_pid in pids[1:]}


@pytest.fixture
def release_event(web):
    """Both pages wait for their data until the event is set."""
    release = threading.Event()
    for site in ("a.org", "b.org"):
        web.pages[f"{site}/"] = make_scripted_page(
            "fetch('/data').then(response => response.text()).then(add)"
        )
        web.pages[f"{site}/data"] = lambda _: release.wait(90) and "c.org"
    yield release
    release.set()


def start_blocked_crawl(web, out, **options):
    options |= {"seeds": SEEDS, "depth": 1, "render": True}
    process = start_crawl("interactor", out, proxy=web.proxy, **options)
    wait_until(lambda: {"a.org/data", "b.org/data"} <= web.count_requests().keys())
    return process, list_descendants(process.pid)


@needs_chromium
def test_each_worker_relaunches_its_killed_browser(web, out, release_event):
    settings = {"CONCURRENT_REQUESTS": 1, "RENDER_TIMEOUT": 60}
    process, descendants = start_blocked_crawl(
        web, out, workers=2, max_redirect_checks=0, settings=settings
    )
    browsers = [
        pid
        for pid, command in descendants.items()
        if "--remote-debugging-pipe" in command and "--type=" not in command
    ]
    assert len(browsers) == 2
    assert not any("--remote-debugging-port" in command for command in descendants.values())
    os.kill(browsers[0], signal.SIGKILL)
    os.kill(list_processes()[browsers[1]][0], signal.SIGKILL)  # the other loses Playwright's driver
    release_event.set()
    run = process.wait_for_result()
    assert run.exit_code == 0, run.stderr
    assert [(get_linked_hosts(page), page.notes) for page in load_stored_pages(out).values()] == [
        ({"c.org"}, ())
    ] * 2


@needs_chromium
@pytest.mark.parametrize("stop_signal", [signal.SIGINT, signal.SIGKILL])
def test_browser_exits_with_the_crawl(web, out, release_event, stop_signal):
    process, descendants = start_blocked_crawl(web, out)
    assert any("--type=renderer" in command for command in descendants.values())
    process.send_signal(stop_signal)
    wait_until(lambda: not descendants.keys() & list_processes().keys())
    release_event.set()
    assert "Traceback" not in process.wait_for_result().stderr
    assert not load_stored_pages(out)


def test_missing_chromium_is_one_error_before_the_crawl(out):
    env = {program.CHROMIUM_VARIABLE: "no-such-browser"}
    run = run_crawl("interactor", out, seeds=SEEDS, render=True, env=env, expect=2)
    [line] = run.stderr.splitlines()
    assert "render=true needs Chromium" in line
    assert not out.exists()


@pytest.fixture
def clear_browser_check():
    program.require_browser.cache_clear()


def test_chromium_launch_failure_reports_its_reason(clear_browser_check, monkeypatch, tmp_path):
    executable = tmp_path / "chromium"
    executable.write_text("#!/bin/sh\necho No usable sandbox >&2; echo trace >&2; exit 1")
    executable.chmod(0o755)
    monkeypatch.setenv(program.CHROMIUM_VARIABLE, str(executable))
    with pytest.raises(UserError, match="failed: No usable sandbox"):
        program.require_browser()


def test_redis_worker_without_playwright_rejects_rendering(clear_browser_check, monkeypatch):
    monkeypatch.setitem(sys.modules, "playwright", None)

    def load_job(**fields):
        config = encode_message(WorkerConfig(__version__, "agent", 1, **fields))
        return asyncio.run(task_consumer._load_job(config, allow_private=False))

    with pytest.raises(UserError, match="render=true needs Playwright"):
        load_job(render=True)
    assert load_job(render=False)


def test_crawls_without_rendering_do_not_import_playwright():
    code = "import sys, issuespider.spiders.colink; sys.exit('playwright' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_cache_evicts_the_least_recently_used_entry():
    cache = ResourceCache(25_000)
    for name in "abc":
        cache.get_entry(("a", ""))
        cache.add_entry((name, ""), Resource(200, body=bytes(10_000)))
    assert [name for name in "abc" if cache.get_entry((name, ""))] == ["a", "c"]


def test_only_a_process_over_the_memory_limit_is_killed(monkeypatch):
    command = [sys.executable, "-c", "print(flush=True); print(input(), flush=True); input()"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        memory.kill_oversized_processes([process.pid])
        os.write(process.stdin.fileno(), b"alive\n")
        assert process.stdout.readline().strip() == b"alive"
        monkeypatch.setattr(memory, "MAX_PROCESS_BYTES", 1)
        memory.kill_oversized_processes([process.pid])
        assert process.wait(60) != 0

"""`issuespider retry` repairs a finished crawl in place."""

import shutil
import signal
import threading

import pytest

from tests.support.http_server import MockResponse, make_page, wait_until
from tests.support.process_runner import CommandResult, Process, run_cli, run_crawl
from tests.support.sample_sites import ISSUE_WEB, SEEDS

PAGES = ISSUE_WEB | {"a.org/links": make_page("http://d.com/report", "http://g.org/")}


def crawl_with_errors(web, out, failed_urls, **options):
    """Crawl while `failed_urls` return 503, and then restore their pages."""
    web.pages = PAGES | dict.fromkeys(failed_urls, MockResponse("Unavailable", 503))
    run = run_crawl(
        "colink", out, proxy=web.proxy, seeds=SEEDS, settings={"RETRY_TIMES": 0}, **options
    )
    web.pages = dict(PAGES)
    web.requests.clear()
    return run


def crawl_clean_web(web, tmp_path):
    web.pages = dict(PAGES)
    return run_crawl("colink", tmp_path / "clean", proxy=web.proxy, seeds=SEEDS).tables


def test_retry_requests_only_what_failed_and_what_that_leads_to(web, out, tmp_path):
    expected = crawl_clean_web(web, tmp_path)
    run = crawl_with_errors(web, out, ["b.org/robots.txt", "a.org/links"], record="true")
    assert run.core == []
    assert "Requesting 2 failed pages again" in run_cli("retry", out, proxy=web.proxy).stderr
    assert run.tables == expected
    assert "a.org/" not in web.count_requests()
    assert max(web.count_requests().values()) == 1
    replay = run_crawl("colink", tmp_path / "replay", seeds=SEEDS, replay=out / "crawl.warc.gz")
    assert replay.tables == expected
    assert "nothing to retry" in run_cli("retry", out, proxy=web.proxy).stderr
    assert "replayed web archives" in run_cli("retry", replay.out, expect=2).stderr


def test_a_killed_retry_resumes(web, out, tmp_path):
    expected = crawl_clean_web(web, tmp_path)
    run = crawl_with_errors(web, out, ["b.org/"])
    earlier_tables, is_killed = run.tables, threading.Event()
    web.pages["f.org/"] = lambda _: is_killed.wait(60) and ISSUE_WEB["f.org/"]
    process = Process(["issuespider", "retry", out], proxy=web.proxy)
    wait_until(lambda: "f.org/" in web.count_requests())
    process.send_signal(signal.SIGKILL)
    process.wait_for_result()
    is_killed.set()
    assert run.tables == earlier_tables
    run_cli("retry", out, proxy=web.proxy)
    assert run.tables == expected
    assert web.count_requests()["b.org/"] == 1


def test_retry_repairs_an_audit(web, out):
    web.pages = {"a.org/": make_page("/x"), "a.org/x": MockResponse(status=500)}
    run = run_crawl("audit", out, proxy=web.proxy, seeds="a.org", settings={"RETRY_TIMES": 0})
    assert [row["url"] for row in run.read_table("broken")] == ["http://a.org/x"]
    web.pages["a.org/x"] = make_page("/y")
    run_cli("retry", out, proxy=web.proxy)
    assert [row["url"] for row in run.read_table("broken")] == ["http://a.org/y"]


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_retry_renders_only_the_pages_that_need_scripts(web, out):
    script = "document.body.innerHTML += '<a href=\"http://{}/\">A link</a>'"
    web.pages = {
        "a.org/": '<div id="root"></div><script src="/app.js"></script>',
        "a.org/app.js": MockResponse(
            script.format("b.org"), headers={"Content-Type": "text/javascript"}
        ),
        "b.org/": make_page("http://c.org/", "/1", "/2")
        + f"<script>{script.format('a.org')}</script>",
        "c.org/": make_page(),
    }
    run_crawl("interactor", out, proxy=web.proxy, seeds="a.org b.org c.org")
    web.requests.clear()
    run_cli("retry", out, "--render", proxy=web.proxy)
    assert set(CommandResult(0, "", "", out).ties) == {("a.org", "b.org"), ("b.org", "c.org")}
    assert {request.host for request in web.requests} == {"a.org"}


def test_retry_refuses_a_directory_without_a_crawl(tmp_path):
    assert "no crawl.sqlite" in run_cli("retry", tmp_path / "none", expect=2).stderr
    assert not (tmp_path / "none").exists()

"""The preview of running crawls. One response is withheld, so that each crawl keeps running."""

import os
import pty
import signal
import subprocess

import pytest

from issuespider.runtime.progress_file import read_progress
from tests.support.http_server import MockResponse, make_page, make_redirect, wait_until
from tests.support.process_runner import BIN, build_environment, start_crawl
from tests.support.redis_server import RedisServer

PAGES = {
    "a.org/": make_page("/more", "http://c.org/", "http://d.org/", "http://excluded.org/"),
    "a.org/more": make_page("http://c.org/other", "http://google.com/", "http://bit.ly/x"),
    "b.org/": make_page("/withheld", "http://www.c.org/") + '<a rel=nofollow href="//d.org">d</a>',
    "b.org/gone": MockResponse("Not found", 404),
    "ignored.org/": make_page("http://d.org/"),
    "moved.org/": make_redirect("http://a.org/"),
    "broken.org/": make_redirect("http://b.org/gone"),
    "barred.org/robots.txt": "User-agent: *\nDisallow: /",
}
SEEDS = "a.org b.org b.org/gone ignored.org moved.org broken.org barred.org"
OPTIONS = {"exclude": "excluded.org", "count_nofollow": False, "ignore_links_from": "ignored.org"}


def wait_for_preview(out):
    def get_complete_preview():
        preview = (snapshot := read_progress(out)) and snapshot.preview
        has_sites = preview and preview.top_sites == (("c.org", 2), ("d.org", 1))
        return has_sites and preview.failed_seed_count == 3 and preview

    return wait_until(get_complete_preview, timeout=25)


@pytest.mark.parametrize("uses_redis", [False, True])
def test_preview_is_the_same_after_a_resume_and_agrees_with_seeds_table(web, out, uses_redis):
    web.pages |= PAGES
    with RedisServer(out.parent) as redis:
        settings = {"REDIS_URL": redis.url} if uses_redis else {}
        options = {"seeds": SEEDS, "workers": 2, "proxy": web.proxy, "settings": settings} | OPTIONS
        with web.withhold_response("b.org/withheld"):
            process = start_crawl("interactor", out, **options)
            try:
                preview = wait_for_preview(out)
                wait_until(lambda: web.count_requests()["a.org/more"])
            finally:
                process.send_signal(signal.SIGINT)
            assert process.wait_for_result().exit_code == 130
            assert read_progress(out) is None
            process = start_crawl("interactor", out, **options)
            assert wait_for_preview(out) == preview
        run = process.wait_for_result()
    assert web.count_requests()["a.org/"] == 1
    assert preview.failed_seeds[0] == ("http://b.org/gone", "dead: HTTP 404")
    failures = [row for row in run.read_table("seeds") if row["outcome"] not in ("fine", "moved")]
    for (url, reason), row in zip(preview.failed_seeds, failures, strict=True):
        assert url == row["url"]
        assert reason.startswith(row["outcome"])
        assert reason.endswith(row["detail"])


def test_terminal_shows_the_preview_as_plain_text(web, tmp_path):
    web.pages |= PAGES
    master_fd, slave_fd = pty.openpty()
    seeds = "a.org", "b.org", "http://c.org/?q=[bold]x"
    command = [BIN / "issuespider", "interactor", "--delay=0", "--allow-private", "--seeds", *seeds]
    env = build_environment(web.proxy, TERM="xterm", COLUMNS="120")
    output = b""
    with (
        subprocess.Popen(command, cwd=tmp_path, env=env, stdout=slave_fd, stderr=slave_fd) as child,
        web.withhold_response("b.org/withheld"),
    ):
        os.close(slave_fd)
        try:
            while b"  2  c.org" not in output or b"?q=[bold]x  dead: HTTP 404" not in output:
                output += os.read(master_fd, 4096)
        finally:
            child.kill()
    os.close(master_fd)
    assert b"Failed seeds: 1" in output
    assert b"Most linked so far" in output

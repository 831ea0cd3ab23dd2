import signal
import sqlite3
from contextlib import closing

import pytest

from tests.support.http_server import MockWebServer
from tests.support.process_runner import run_crawl, start_crawl
from tests.support.sample_sites import generate_random_web

PAGES, SEEDS = generate_random_web()
OPTIONS = {"seeds": SEEDS, "max_pages": 150, "max_colinked_sites": 15}  # both are reached


@pytest.fixture(scope="module")
def baseline(tmp_path_factory):
    with MockWebServer(PAGES) as web:
        out = tmp_path_factory.mktemp("baseline")
        return run_crawl("colink", out, "-O", out / "feed.csv", proxy=web.proxy, **OPTIONS)


@pytest.fixture
def running_crawl(web, out):
    web.pages |= PAGES
    web.latency = 0.15
    with start_crawl("colink", out, proxy=web.proxy, **OPTIONS) as process:
        web.wait_for_requests(60)
        yield process
        process.kill()


def load_stored_urls(out):
    with closing(sqlite3.connect(out / "crawl.sqlite")) as store:
        return {url for (url,) in store.execute("SELECT url FROM pages")}


@pytest.mark.parametrize(("stop_signal", "exit_code"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_interrupted_crawl_resumes_to_the_same_result(
    web, out, running_crawl, baseline, stop_signal, exit_code
):
    running_crawl.send_signal(stop_signal)
    stopped = running_crawl.wait_for_result()
    assert stopped.exit_code == exit_code
    assert "Traceback" not in stopped.stderr
    assert (f"out={out}" in stopped.stderr) == (stop_signal == signal.SIGINT)
    stored_urls = load_stored_urls(out)
    assert stored_urls
    web.latency = 0
    web.requests.clear()

    changed_options = {"title": "Another name", "delay": 0.01, "workers": 2}
    run = run_crawl(
        "colink", out, "-O", out / "feed.csv", proxy=web.proxy, **OPTIONS, **changed_options
    )
    assert "Resuming" in run.stderr
    assert not stored_urls & {f"http://{url}" for url in web.count_requests()}
    tables, expected = run.tables, baseline.tables
    assert sorted(tables.pop("feed.csv").split()) == sorted(expected.pop("feed.csv").split())
    assert tables == expected
    assert (out / "network.gexf").read_text().count("Another name") == 1


def test_locked_or_mismatched_crawl_is_not_modified(web, out, running_crawl):
    running_crawl.send_signal(signal.SIGSTOP)
    second = run_crawl("colink", out, proxy=web.proxy, **OPTIONS, expect=2)
    assert "Another process is running" in second.stderr
    running_crawl.kill()
    running_crawl.wait()
    stored_urls = load_stored_urls(out)
    assert "depth was 2" in run_crawl("colink", out, **OPTIONS, depth=3, expect=2).stderr
    assert "unfinished colink" in run_crawl("snowball", out, seeds=SEEDS, expect=2).stderr
    assert load_stored_urls(out) == stored_urls


def test_a_finished_crawl_and_its_feed_are_never_overwritten(baseline):
    out = baseline.out
    original_files = {path: path.read_bytes() for path in out.rglob("*.*")}
    second_run = run_crawl("colink", out, "-O", out / "feed.csv", **OPTIONS, expect=2)
    assert "holds a finished crawl" in second_run.stderr
    assert {path: path.read_bytes() for path in out.rglob("*.*")} == original_files


def test_existing_files_with_output_names_are_never_overwritten(tmp_path):
    (tmp_path / "seeds.csv").write_text("a.org\nb.org\n")
    run = run_crawl("colink", tmp_path, seeds=tmp_path / "seeds.csv", expect=2)
    assert "would overwrite" in run.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["seeds.csv"]

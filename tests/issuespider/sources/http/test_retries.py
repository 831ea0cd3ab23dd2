"""Outages against real servers. RETRY_WINDOW is shortened, so that they last seconds."""

import time

import pytest

from tests.support.http_server import MockResponse, MockWebServer, make_page, make_redirect
from tests.support.network_servers import NameServer, list_requested_paths, read_seed_rows
from tests.support.process_runner import run_crawl

WINDOW = {"RETRY_WINDOW": 8}
OUTAGE_SECONDS = 4  # longer than the immediate retries


def add_outage(web, prefix, failure, seconds=OUTAGE_SECONDS):
    """Answer the URLs under `prefix` with `failure` for `seconds` after the first such request."""
    start_times = []

    def wrap_response(response):
        def serve_response(handler):
            start_times.append(time.monotonic())
            if time.monotonic() - start_times[0] < seconds:
                return failure
            return response(handler) if callable(response) else response

        return serve_response

    for address, response in list(web.pages.items()):
        if address.startswith(prefix):
            web.pages[address] = wrap_response(response)


def build_sites():
    hosts = [f"{name}.org" for name in "abcdef"]
    pages = {"bit.ly/1": make_redirect("http://f.org/")}
    for host in hosts:
        pages[f"{host}/robots.txt"] = MockResponse("", 404)
        pages[f"{host}/"] = make_page("/p/1", "/p/2", "http://bit.ly/1")
        pages[f"{host}/p/1"] = make_page(*(f"http://{other}/" for other in hosts[:3]))
        pages[f"{host}/p/2"] = make_page(*(f"http://{other}/" for other in hosts[3:5]))
    return pages


@pytest.mark.parametrize("workers", [1, 2])
def test_outages_change_no_table(tmp_path, workers):
    options = {"seeds": "a.org b.org c.org", "workers": workers, "settings": WINDOW}
    with MockWebServer(build_sites()) as web:
        expected = run_crawl("colink", tmp_path / "clean", proxy=web.proxy, **options).tables
        add_outage(web, "a.org/", MockResponse("Unavailable", 503))  # robots.txt too
        add_outage(web, "b.org/p/", MockResponse("Too many requests", 429))
        add_outage(web, "c.org/p/2", None)  # the connection breaks
        add_outage(web, "bit.ly/", MockResponse("Insufficient storage", 507))
        add_outage(web, "d.org/", MockResponse("Bad gateway", 502))  # during its redirect check
        run = run_crawl("colink", tmp_path / "outages", proxy=web.proxy, record="true", **options)
    assert run.tables == expected
    assert len(run.ties) == 30
    replay = run_crawl("colink", tmp_path / "replay", replay=run.out / "crawl.warc.gz", **options)
    assert replay.tables == expected


def test_permanent_errors_are_final_after_one_window_and_a_404_is_not_retried(web, out):
    web.pages = {
        "a.org/": make_page("/gone", "/error/1", "/fine", "/error/2"),
        "a.org/fine": make_page("http://b.org/"),
        "a.org/error/1": MockResponse("", 500),
        "a.org/error/2": MockResponse("", 500),
        "b.org/": make_page(),
    }
    settings = {"RETRY_WINDOW": 4}
    run = run_crawl("interactor", out, proxy=web.proxy, seeds="a.org b.org", settings=settings)
    requested = list_requested_paths(web, "a.org")
    assert run.ties == {("a.org", "b.org"): 1}
    assert [run.pages[f"http://a.org/error/{index}"]["detail"] for index in (1, 2)] == [
        "HTTP 500"
    ] * 2
    assert [requested.count(path) for path in ("/", "/gone", "/fine")] == [1, 1, 1]
    assert requested[:9] == [
        "/robots.txt",
        "/",
        "/gone",
        *["/error/1"] * 3,
        "/fine",
        *["/error/2"] * 2,
    ]
    assert all(4 <= requested.count(f"/error/{index}") <= 6 for index in (1, 2))


def test_missing_host_is_not_retried_but_a_dns_failure_is(web, out):
    web.pages = {"a.test/": make_page(), "b.test/": make_page(web.get_url("a.test/"))}
    with NameServer(["a.test", "b.test"], failing_names=["b.test", "www.b.test"]) as names:
        html = web.pages["a.test/"]

        def restore_lookups(_):
            time.sleep(OUTAGE_SECONDS)
            names.failing_names.clear()
            return html

        web.pages["a.test/"] = restore_lookups
        urls = [web.get_url(f"{name}.test/") for name in ("a", "b", "missing")]
        run = run_crawl("interactor", out, seeds=urls, settings=names.settings | WINDOW)
    assert [row["outcome"] for row in read_seed_rows(run).values()] == [
        "without links",
        "fine",
        "dead",
    ]
    assert names.queried_names.count("missing.test") <= 2  # one query for each address family


def test_invalid_retry_window_is_rejected(out):
    run = run_crawl("snowball", out, seeds="a.org", settings={"RETRY_WINDOW": "soon"}, expect=2)
    assert "RETRY_WINDOW must be a number of seconds, not 'soon'" in run.stderr

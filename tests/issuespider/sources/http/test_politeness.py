import threading
import time
from itertools import pairwise

import pytest

from issuespider.protocol.host_leases import MAX_VISITS_PER_OPERATOR
from tests.support.http_server import MockResponse, MockWebServer, make_page, make_redirect
from tests.support.network_servers import (
    list_requested_paths,
    make_sequence_handler,
    make_text_response,
    read_seed_rows,
)
from tests.support.process_runner import run_crawl

DELAY = 0.5
TOLERANCE = 0.15  # a busy machine may log a request late, which shortens the next interval


def make_crawl_delay_response(seconds):
    return make_text_response(f"User-agent: *\nCrawl-delay: {seconds}")


def make_retry_after_response(value, status=429, **headers):
    return MockResponse("", status, {"Retry-After": value, **headers})


def write_skewed_retry_after(request):
    request.wfile.write(
        b"HTTP/1.1 503 Busy\r\nDate: Mon, 01 Jan 2001 00:00:00 GMT\r\n"
        b"Retry-After: Mon, 01 Jan 2001 00:00:02 GMT\r\nContent-Length: 0\r\n\r\n"
    )


def make_two_step_handler(first, later_response):
    responses = make_sequence_handler(first, lambda _: later_response)
    return lambda request: responses(request)(request)


REVISITED_NAMES = ["plain", "slow", "mirror", "forbids", "away"]  # each is visited again in round 2
PAGES = {
    "hub.test/": make_page(*(f"http://{name}.test/later" for name in REVISITED_NAMES)),
    "hub2.test/": make_page(*(f"http://{name}.test/later" for name in REVISITED_NAMES)),
    "plain.test/": make_page("/a", "/b", "/c"),
    "redirects.test/": make_redirect("/a"),
    "redirects.test/a": make_redirect("http://www.redirects.test/b"),
    "retries.test/": make_sequence_handler(
        MockResponse("", 500), MockResponse("", 502), make_page()
    ),
    "hangs-up.test/": make_sequence_handler(None, None, make_page()),
    "borrows.test/robots.txt": make_redirect("http://plain.test/shared.txt"),
    "slow.test/robots.txt": make_crawl_delay_response(1.5),
    "slow.test/": make_page("/a", "/b"),
    "fast.test/robots.txt": make_crawl_delay_response(0.01),
    "fast.test/": make_page("/a"),
    "mirror.test/robots.txt": make_crawl_delay_response(1.5),
    "mirror.test/": make_page(),
    "mirrored.test/": make_redirect("/a"),
    "mirrored.test/a": make_redirect("http://www.mirror.test/a"),
    "too-slow.test/robots.txt": make_crawl_delay_response(31),
    "odd-delay.test/robots.txt": make_crawl_delay_response("soon"),
    "odd-delay.test/": make_page(),
    "seconds.test/": make_sequence_handler(make_retry_after_response(2), make_page()),
    "date.test/": make_two_step_handler(write_skewed_retry_after, make_page()),
    "moving.test/": make_retry_after_response(2, 302, Location="/a"),
    "moving.test/a": make_page(),
    "forbids.test/": make_retry_after_response(2, 403),
    "odd-wait.test/": make_sequence_handler(make_retry_after_response("soon"), make_page()),
    "away.test/": make_page("/a", "/b"),
    "away.test/a": make_retry_after_response(121, 503),
    "away-for-ever.test/robots.txt": make_retry_after_response("9" * 400),
}
HOSTS = sorted({address.partition("/")[0] for address in PAGES})


@pytest.fixture(scope="module")
def crawl_result(tmp_path_factory):
    with MockWebServer(PAGES) as web:
        urls = [f"http://{host}/" for host in HOSTS]
        out = tmp_path_factory.mktemp("politeness")
        options = {"iterations": 1, "delay": DELAY, "contact": "me@uni.test"}
        return web, run_crawl("colink", out, proxy=web.proxy, seeds=urls, **options)


def list_intervals(web, site):
    times = [request.time for request in web.requests if request.host.removeprefix("www.") == site]
    return [after - before for before, after in pairwise(times)]


@pytest.mark.parametrize(
    ("site", "expected_requests", "min_interval"),
    [
        ("plain.test", 7, DELAY),
        ("redirects.test", 5, DELAY),
        ("retries.test", 4, DELAY),
        ("hangs-up.test", 4, DELAY),
        ("fast.test", 3, DELAY),
        ("slow.test", 5, 1.5),
        ("mirror.test", 5, 1.5),
    ],
)
def test_delay_is_the_minimum_interval(crawl_result, site, expected_requests, min_interval):
    intervals = list_intervals(crawl_result[0], site)
    assert len(intervals) == expected_requests - 1
    assert min(intervals) > min_interval - TOLERANCE


@pytest.mark.parametrize("site", ["seconds.test", "date.test", "moving.test", "forbids.test"])
def test_retry_after_is_honoured(crawl_result, site):
    assert list_intervals(crawl_result[0], site)[1] > 1.99


@pytest.mark.parametrize(
    "name", ["retries", "hangs-up", "seconds", "date", "odd-wait", "odd-delay"]
)
def test_page_is_eventually_read(crawl_result, name):
    assert crawl_result[1].pages[f"http://{name}.test/"]["outcome"] == "read"


@pytest.mark.parametrize(
    ("url", "expected_requests", "outcome"),
    [
        ("http://too-slow.test/", ["/robots.txt"], "Crawl-delay too long"),
        ("http://away.test/a", ["/robots.txt", "/", "/a"], "Retry-After too long"),
        ("http://away-for-ever.test/", ["/robots.txt"], "Retry-After too long"),
    ],
)
def test_site_with_an_excessive_delay_is_skipped_and_reported(
    crawl_result, url, expected_requests, outcome
):
    web, run = crawl_result
    assert list_requested_paths(web, url.split("/")[2]) == expected_requests
    assert run.pages[url]["outcome"] == outcome
    assert "31 s" in read_seed_rows(run)["http://too-slow.test/"]["detail"]


def test_every_request_identifies_the_crawler(crawl_result):
    (agent,) = {request.headers["User-Agent"] for request in crawl_result[0].requests}
    assert agent.startswith("issuespider/")
    assert agent.endswith("(research crawler; me@uni.test)")


def test_concurrent_visits_to_one_platform_are_limited(web, out):
    """The platform withholds responses until it is saturated and another site has been read."""
    pending_requests, peaks = set(), []
    is_saturated, other_read = threading.Event(), threading.Event()

    def serve_blog(request):
        pending_requests.add(request)
        peaks.append(len(pending_requests))
        if len(pending_requests) >= MAX_VISITS_PER_OPERATOR:
            is_saturated.set()
        assert is_saturated.wait(60) and other_read.wait(60)
        time.sleep(0.2)
        pending_requests.remove(request)
        return make_page()

    blogs = [f"blog{index}.blogspot.{'com' if index % 2 else 'de'}/" for index in range(100)]
    web.pages = dict.fromkeys(blogs, serve_blog) | {
        "z.test/": lambda _: other_read.set() or make_page()
    }
    run = run_crawl(
        "interactor", out, proxy=web.proxy, seeds=[f"http://{url}" for url in web.pages]
    )
    assert max(peaks) == MAX_VISITS_PER_OPERATOR
    assert [row["outcome"] for row in run.pages.values()] == ["read"] * 101

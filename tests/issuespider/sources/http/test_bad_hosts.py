import gzip
import itertools
import time
import zlib
from compression import zstd

import brotli
import pytest

from tests.support.http_server import MockResponse, MockWebServer, make_page, make_redirect
from tests.support.network_servers import (
    NameServer,
    list_requested_paths,
    make_raw_handler,
    make_sequence_handler,
    read_seed_rows,
    reserve_closed_port,
)
from tests.support.process_runner import run_crawl

HTML = make_page("http://target.org/").encode()
HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"
COMPRESSORS = {"gzip": gzip.compress, "deflate": zlib.compress, "zstd": zstd.compress}
COMPRESSORS["br"] = lambda body: brotli.compress(body, quality=1)
MAX_BYTES = 1 << 20


def make_endless_handler(start, chunk, pause_seconds=0):
    def write_response(request):
        request.wfile.write(start)
        while True:  # until the crawler disconnects
            request.wfile.write(chunk)
            time.sleep(pause_seconds)

    return write_response


def make_compressed_response(encoding, body):
    return MockResponse(COMPRESSORS[encoding](body), headers={"Content-Encoding": encoding})


def build_cases():
    """Return, by host, its home page, the expected outcome and the expected request count."""
    bomb = HTML + b" " * (32 * MAX_BYTES)
    return {
        **{name: (make_compressed_response(name, HTML), "read", 1) for name in COMPRESSORS},
        **{
            f"{name}-bomb": (make_compressed_response(name, bomb), "read", 1)
            for name in COMPRESSORS
        },
        "endless": (make_endless_handler(HEAD + b"\r\n" + HTML, b" " * 65536), "read", 1),
        "false-length": (
            make_endless_handler(
                HEAD + b"Content-Length: 99999999999\r\n\r\n" + HTML, b" " * 65536
            ),
            "read",
            1,
        ),
        "endless-header": (make_endless_handler(HEAD + b"X: ", b"x" * 65536), "broken reply", 2),
        "endless-headers": (make_endless_handler(HEAD, b"X: x\r\n" * 1000), "broken reply", 2),
        "endless-error": (
            make_endless_handler(b"HTTP/1.1 404 No\r\n\r\n", b" ", 0.1),
            "HTTP error",
            1,
        ),
        "endless-video": (
            make_endless_handler(b"HTTP/1.1 200 OK\r\nContent-Type: video/mp4\r\n\r\n", b" ", 0.1),
            "not a web page",
            1,
        ),
        "pdf-as-html": (
            make_endless_handler(HEAD + b"\r\n%PDF-1.7", b" ", 0.1),
            "not a web page",
            1,
        ),
        "false-gzip": (MockResponse(HTML, headers={"Content-Encoding": "gzip"}), "broken reply", 2),
        "unknown-encoding": (MockResponse(HTML, headers={"Content-Encoding": "utf-8"}), "read", 1),
        "cut-short": (
            make_raw_handler(HEAD + b"Content-Length: 999\r\n\r\n" + HTML),
            "broken reply",
            2,
        ),
        "not-http": (make_raw_handler(b"220 mail.test ESMTP\r\n"), "broken reply", 2),
        "old-server": (make_raw_handler(b"HTTP/1.0 200\nServer: old\n\n" + HTML), "read", 1),
        "double-headers": (
            make_raw_handler(HEAD + b"Content-Type: text/html\r\n\r\n" + HTML),
            "read",
            1,
        ),
        "odd-headers": (
            make_raw_handler(HEAD + b"X: \xff\r\nZ: a\r\n b\r\n\r\n" + HTML),
            "read",
            1,
        ),
        "long-header": (MockResponse(HTML, headers={"Link": "x" * 40_000}), "read", 1),
        "early-hints": (
            make_raw_handler(b"HTTP/1.1 103 Hints\r\n\r\n" + HEAD + b"\r\n" + HTML),
            "read",
            1,
        ),
        "transient-503": (
            make_sequence_handler(MockResponse("", 503), MockResponse(HTML)),
            "read",
            2,
        ),
        "transient-disconnect": (make_sequence_handler(None, MockResponse(HTML)), "read", 2),
        "status-404": (MockResponse(HTML, 404), "HTTP error", 1),
        "status-500": (MockResponse(HTML, 500), "HTTP error", 2),
        "status-403": (MockResponse(HTML, 403), "blocks crawlers", 1),
        "status-407": (MockResponse(HTML, 407), "HTTP error", 1),
        "bot-wall": (MockResponse(HTML, 503, {"cf-mitigated": "challenge"}), "blocks crawlers", 1),
        "no-location": (MockResponse(HTML, 302), "HTTP error", 1),
        "loop": (make_redirect("/"), "redirect loop", 1),
    }


CASES = build_cases()


@pytest.fixture(scope="module")
def crawl_result(tmp_path_factory):
    days = itertools.count()
    pages = {f"{name}.test/": response for name, (response, _, _) in CASES.items()} | {
        "endless-redirects.test/*": lambda _: make_redirect(f"/{next(days)}"),
        "calendar.test/*": lambda _: make_page(*(f"/?day={next(days)}" for _ in range(30))),
        "growing.test/*": make_page("a/", "b/"),
        "dying.test/": make_page(*(f"/{index}" for index in range(20))),
        "dying.test/*": make_sequence_handler(None),
    }
    names = {address.partition("/")[0] for address in pages} | {"www.only-www.test"}
    with (
        MockWebServer(pages | {"www.only-www.test/": make_page()}) as web,
        NameServer(names | {"refuses.test"}, failing_names={"lame.test", "www.lame.test"}) as dns,
        reserve_closed_port() as closed_socket,
    ):
        hosts = [*sorted(names - {"www.only-www.test"}), "only-www.test", "gone.test", "lame.test"]
        urls = {host.removesuffix(".test"): web.get_url(host) for host in hosts}
        urls["refuses"] = f"http://refuses.test:{closed_socket.getsockname()[1]}/"
        run = run_crawl(
            "interactor",
            tmp_path_factory.mktemp("bad-hosts"),
            seeds=list(urls.values()),
            depth=50,
            max_redirect_checks=0,
            max_pages_per_site=25,
            settings=dns.settings | {"DOWNLOAD_MAXSIZE": MAX_BYTES, "RETRY_TIMES": 1},
        )
        return web, run, urls


@pytest.mark.parametrize("name", CASES)
def test_response_has_the_expected_outcome_and_request_count(crawl_result, name):
    web, run, urls = crawl_result
    _, outcome, request_count = CASES[name]
    assert run.pages[urls[name]]["outcome"] == outcome
    assert web.count_requests()[f"{name}.test/"] == request_count
    has_links = any(link["source_url"] == urls[name] for link in run.read_table("links"))
    assert has_links is (outcome == "read")


@pytest.mark.parametrize(
    ("name", "detail"),
    [
        ("gone", "host not found"),
        ("lame", "host not found"),
        ("refuses", "no connection"),
        ("endless-redirects", "redirect loop"),
    ],
)
def test_dead_seed_reports_its_error(crawl_result, name, detail):
    _, run, urls = crawl_result
    seed = read_seed_rows(run)[urls[name]]
    assert seed["outcome"] == "dead"
    assert seed["detail"].startswith(detail)


def test_host_that_exists_only_with_www_is_crawled(crawl_result):
    assert list_requested_paths(crawl_result[0], "www.only-www.test") == ["/robots.txt", "/"]


@pytest.mark.parametrize(
    ("name", "page_count"),
    [("calendar", 25), ("growing", 5), ("endless-redirects", 11), ("dying", 6)],
)
def test_infinite_site_gets_a_bounded_request_count(crawl_result, name, page_count):
    assert (
        len(set(list_requested_paths(crawl_result[0], f"{name}.test")) - {"/robots.txt"})
        == page_count
    )

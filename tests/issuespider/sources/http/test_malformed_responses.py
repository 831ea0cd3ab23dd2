"""Responses that break the standard are read as Chromium reads them, with one request."""

import asyncio
import gzip
import random
import time
from compression import zstd
from types import SimpleNamespace

import brotli
import pytest
import trustme
import uvloop
from scrapy import Request
from scrapy.settings import Settings

from analysis.records import Outcome
from issuespider.protocol.bodies import MAX_ERROR_BODY_BYTES
from issuespider.protocol.page_source import FetchError
from issuespider.sources.http import download_handler
from issuespider.sources.http.decoding import BodyDecoder
from issuespider.sources.http.download_handler import WebHandler
from tests.support.browser import launch_chromium
from tests.support.http_server import MockResponse, MockWebServer, make_page
from tests.support.malformed_responses import (
    BROKEN,
    HTML,
    LENGTH,
    READABLE,
    RECOVERABLE,
    TRAILING_BYTES,
    build_encoded,
    build_response,
)
from tests.support.network_servers import create_tls_context, make_raw_handler
from tests.support.process_runner import run_crawl

ACCEPTED = READABLE | RECOVERABLE


def download_all(urls, run_loop=uvloop.run, **meta):
    """Return the response or the error's outcome for each of `urls`, from one handler."""

    async def download_urls():
        stats = SimpleNamespace(inc_value=lambda _: None)
        web_handler = WebHandler(SimpleNamespace(stats=stats, settings=Settings()))
        results = []
        for url in urls:
            request = Request(url, meta={"allow_private": True, "download_timeout": 20} | meta)
            try:
                results.append(await web_handler.download_request(request))
            except FetchError as error:
                results.append(error.outcome)
        await web_handler.close()
        return results

    return run_loop(download_urls())


def make_fragmenting_handler(data):
    def write_response(request):
        size = max(3, len(data) // 50)
        for start in range(0, len(data), size):
            request.wfile.write(data[start : start + size])
            time.sleep(0.0005)

    return write_response


def test_chromium_reads_the_readable_responses(web):
    web.pages = {f"127.0.0.1/{name}": make_raw_handler(data) for name, data in READABLE.items()}
    with launch_chromium() as browser:
        tab = browser.new_page()
        for name in READABLE:
            tab.goto(web.get_url(f"127.0.0.1/{name}"))
            assert tab.locator("#end").count() == 1, name


@pytest.mark.parametrize("run_loop", [uvloop.run, asyncio.run], ids=["uvloop", "asyncio"])
@pytest.mark.parametrize("route", ["direct", "fragmented", "https", "proxy", "tunnel"])
def test_each_response_takes_one_request(route, run_loop):
    context = create_tls_context(trustme.CA().issue_cert("127.0.0.1"))
    make_handler = make_fragmenting_handler if route == "fragmented" else make_raw_handler
    expected = dict.fromkeys(ACCEPTED, (200, HTML, [])) | dict.fromkeys(
        BROKEN, Outcome.BROKEN_RESPONSE
    )
    with MockWebServer(tls=context if route == "https" else None) as web:
        web.tunnel_tls = context
        meta = {"proxy": web.proxy} if route in ("proxy", "tunnel") else {}
        actual = {}
        for name, data in (ACCEPTED | BROKEN).items():
            web.pages[f"127.0.0.1/{name}"] = make_handler(data)
            url = web.get_url(f"127.0.0.1/{name}")
            url = url.replace("http:", "https:") if route == "tunnel" else url
            (result,) = download_all([url], run_loop, **meta)
            is_error = isinstance(result, Outcome)
            actual[name] = result if is_error else (result.status, result.body, result.flags)
    assert actual == expected
    assert set(web.count_requests().values()) == {1}


@pytest.mark.parametrize(
    ("early_surplus", "late_surplus", "connection_count"),
    [
        (b"", b"", 1),
        (TRAILING_BYTES, b"", 3),
        (build_response(body=b"stale"), b"", 3),
        (b"", TRAILING_BYTES, 1),
    ],
)
def test_surplus_bytes_do_not_reach_the_next_response(
    web, early_surplus, late_surplus, connection_count
):
    clients = []

    def write_response(request):
        prefix = late_surplus if request.client_address in clients else b""
        clients.append(request.client_address)
        request.wfile.write(prefix + build_response(LENGTH) + early_surplus)
        request.handle_one_request()  # the connection stays open

    web.pages["127.0.0.1/"] = write_response
    responses = download_all([web.get_url("127.0.0.1/")] * 3)
    assert [response.body for response in responses] == [HTML] * 3
    assert len(set(clients)) == connection_count


def test_redirect_needs_no_blank_line(web):
    web.pages["127.0.0.1/"] = make_raw_handler(b"HTTP/1.0 302 Found\r\nLocation: /next\r\n")
    (response,) = download_all([web.get_url("127.0.0.1/")])
    assert (response.status, response.headers["Location"]) == (302, b"/next")


@pytest.mark.parametrize("chunk_bytes", [1000, 70_000, 1 << 20])
@pytest.mark.parametrize("coding", ["gzip", "br", "zstd"])
def test_long_stream_with_surplus_bytes_is_decoded(coding, chunk_bytes):
    body = random.Random(0).randbytes(100_000).hex().encode()
    data = {"gzip": gzip, "br": brotli, "zstd": zstd}[coding].compress(body) + TRAILING_BYTES
    decoder = BodyDecoder([coding], 1 << 20)
    for start in range(0, len(data), chunk_bytes):
        end = start + chunk_bytes
        decoder.feed_data(data[start:end], is_last=end >= len(data))
    assert (decoder.body, decoder.is_incomplete) == (body, False)


def test_stacked_codings_keep_the_size_limit(web):
    bomb = gzip.compress(gzip.compress(bytes(50 << 20)))
    web.pages["127.0.0.1/"] = make_raw_handler(build_encoded(bomb, b"x-gzip, gzip"))
    (response,) = download_all([web.get_url("127.0.0.1/")], download_maxsize=10_000)
    assert (response.body, response.flags) == (bytes(10_000), ["cut"])


def test_error_body_never_changes_the_status(web, monkeypatch):
    monkeypatch.setattr(download_handler, "ERROR_BODY_SECONDS", 0.5)
    head = b"HTTP/1.1 503 Busy\r\nContent-Length: 999\r\n"

    def write_partial_body(request):
        request.wfile.write(head + b"\r\nstart")
        request.rfile.read()

    cases = {
        "long": (MockResponse("x" * 200_000, 403), 403, b"x" * MAX_ERROR_BODY_BYTES),
        "short": (MockResponse("wait", 429), 429, b"wait"),
        "missing": (MockResponse("not read", 404), 404, b""),
        "stalled": (write_partial_body, 503, b"start"),
        "corrupt": (make_raw_handler(BROKEN["corrupt-gzip"].replace(b"200", b"503", 1)), 503, b""),
    }
    web.pages = {f"127.0.0.1/{name}": case[0] for name, case in cases.items()}
    responses = download_all(map(web.get_url, web.pages))
    assert [(response.status, response.body, response.flags) for response in responses] == [
        (status, body, []) for _, status, body in cases.values()
    ]


def test_crawl_and_replay_read_malformed_responses(web, tmp_path):
    robots = gzip.compress(b"User-agent: *\nDisallow: /private")
    web.pages = {
        "a.org/robots.txt": make_raw_handler(
            build_encoded(robots + TRAILING_BYTES, b"x-gzip\r\nnonsense")
        ),
        "a.org/": make_page(*ACCEPTED, "private"),
        **{f"a.org/{name}": make_raw_handler(data) for name, data in ACCEPTED.items()},
    }
    options = {"seeds": ["http://a.org/", "http://target.org/"], "depth": 2}
    live = run_crawl("interactor", tmp_path / "live", proxy=web.proxy, record=True, **options)
    for name in ACCEPTED:
        assert live.pages[f"http://a.org/{name}"]["title"] == "Whole", name
    assert "a.org/private" not in web.count_requests()
    replay = run_crawl("interactor", tmp_path / "replay", replay=live.out, **options)
    assert (replay.pages, replay.ties) == (live.pages, live.ties)

"""One recording of a web with every kind of response and failure, and its replay."""

import base64
import gzip
import json
from types import SimpleNamespace

import pytest
import trustme

from issuespider.storage.page_store import PageStore
from tests.support.foreign_archives import assert_valid_warc, read_records
from tests.support.http_server import MockResponse, MockWebServer, make_page, make_redirect
from tests.support.network_servers import (
    NameServer,
    Proxy,
    create_tls_context,
    make_raw_handler,
    make_sequence_handler,
    make_text_response,
    read_seed_rows,
)
from tests.support.process_runner import run_crawl

CREDENTIALS = base64.b64encode(b"me:proxy-secret").decode()
HTML = make_page("http://b.test/", title="Café")
SPECIAL_RESPONSES = {
    "gzip": MockResponse(gzip.compress(HTML.encode()), headers={"Content-Encoding": "gzip"}),
    "x-gzip": MockResponse(gzip.compress(HTML.encode()), headers={"Content-Encoding": "x-gzip"}),
    "chunked": make_raw_handler(
        b"HTTP/1.1 200 OK\r\nConnection: close\r\nTransfer-Encoding: chunked\r\n\r\n"
        b"b\r\n<title>Cut \r\n2\r\nup\r\n0\r\n\r\n"
    ),
    "long": HTML + " " * 5000 + make_page("http://c.test/"),
    "pdf": MockResponse(b"%PDF-1.7 and so on"),
    "image": MockResponse(b"PNG", headers={"Content-Type": "image/png"}),
    "moved": make_redirect("/caf\xe9"),
    "loop": make_redirect("/loop"),
    "cookie": MockResponse(HTML, headers={"Set-Cookie": "session=cookie-secret"}),
    "flaky": make_sequence_handler(MockResponse(status=503), HTML),
    "hangs-up": lambda _: None,
    "barred": HTML,
    "gone": MockResponse("Gone", 410),
    "robots.txt": make_text_response("User-agent: *\nDisallow: /barred"),
}
PAGES = {f"a.test/{path}": response for path, response in SPECIAL_RESPONSES.items()} | {
    "a.test/": make_page(*SPECIAL_RESPONSES),
    "b.test/robots.txt": make_redirect("http://c.test/"),
    "b.test/": make_page("http://a.test/"),
    # Requested once as b.test's robots.txt and once as a page.
    "c.test/": make_sequence_handler(
        make_text_response("User-agent: *\nDisallow: /x"), make_page("http://a.test/")
    ),
    "slow.test/": MockResponse(delay=5),
    "busy.test/": MockResponse(status=429, headers={"Retry-After": "9999"}),
    "lazy.test/robots.txt": make_text_response("User-agent: *\nCrawl-delay: 99"),
    "down.test/robots.txt": MockResponse(status=500),
}
SEEDS = [
    *(f"http://{name}.test/" for name in ("a", "b", "c", "slow", "busy", "lazy", "down", "gone")),
    "https://tls.test/",
    "http://127.0.0.1:9/",
]


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    directory = tmp_path_factory.mktemp("round-trip")
    with (
        MockWebServer(
            {"tls.test/": HTML}, tls=create_tls_context(trustme.CA().issue_cert("tls.test"))
        ) as tls_server,
        Proxy(PAGES, {"tls.test:443": tls_server.port}, f"Basic {CREDENTIALS}") as proxy,
        NameServer() as names,
    ):
        settings = names.settings | {
            "DOWNLOAD_MAXSIZE": 2000,
            "DOWNLOAD_TIMEOUT": 1,
            "RETRY_TIMES": 1,
            "NETWORK_PATIENCE": 0,
            "DEFAULT_REQUEST_HEADERS": json.dumps({"X-Key": "key-secret", "Accept": "text/html"}),
        }
        options = {
            "seeds": SEEDS,
            "allow_private": False,
            "proxy": proxy.proxy.replace("//", "//me:proxy-secret@"),
            "env": {"no_proxy": "gone.test"},
        }
        live = run_crawl(
            "interactor", directory / "live", record=True, settings=settings, **options
        )
        before = len(proxy.requests), len(proxy.connect_targets), len(names.queried_names)
        # The proxy is not a Redis server, so a replay that used REDIS_URL would fail.
        settings |= {"REDIS_URL": f"redis://127.0.0.1:{proxy.port}", "NETWORK_PATIENCE": 600}
        options |= {"replay": live.out, "workers": 3, "delay": 3600, "settings": settings}
        replay = run_crawl("interactor", directory / "again", **options)
        after = len(proxy.requests), len(proxy.connect_targets), len(names.queried_names)
    path = live.out / "crawl.warc.gz"
    responses = {
        record.url: record for record in read_records(path) if record.record_type == "response"
    }
    return SimpleNamespace(
        live=live, replay=replay, path=path, responses=responses, traffic=(before, after)
    )


def test_replay_gives_identical_tables(runs):
    assert runs.replay.tables == runs.live.tables
    assert {row["outcome"] for row in runs.live.read_table("pages")} >= {
        *("read", "not a web page", "HTTP error", "redirect loop", "broken reply", "timed out"),
        *("Retry-After too long", "host not found", "private address"),
    }
    assert (
        read_seed_rows(runs.replay)["http://lazy.test/"]["detail"]
        == "it asks for 99 s between pages"
    )
    assert runs.replay.pages["https://tls.test/"]["detail"].startswith("bad certificate")


def test_replay_stores_the_same_pages_with_their_capture_times(runs):
    def load_requested_pages(run):
        store = PageStore.open_path(run.out)
        pages = {page.url: page for page in store.iter_pages() if page.url in runs.responses}
        store.close()
        return pages

    live, replay = load_requested_pages(runs.live), load_requested_pages(runs.replay)
    assert len(live) > 10
    assert replay == live


def test_replay_uses_no_network(runs):
    before, after = runs.traffic
    assert all(before)
    assert after == before


def test_recording_is_a_valid_warc(runs):
    assert_valid_warc(runs.path)
    first, *rest = read_records(runs.path)
    assert first.record_type == "warcinfo"
    requests = {
        record.fields["WARC-Concurrent-To"]: record
        for record in rest
        if record.record_type == "request"
    }
    for url, response in runs.responses.items():
        request = requests[response.fields["WARC-Record-ID"]]
        assert request.url == url
        assert request.headers["User-Agent"].startswith("issuespider/")
    failures = {record.url: record.body for record in rest if record.record_type == "metadata"}
    assert failures["http://slow.test/"] == b"outcome: timed out\r\ndetail: timed out\r\n"


def test_headers_agree_with_bodies(runs):
    compressed, chunked = (runs.responses[f"http://a.test/{name}"] for name in ("gzip", "chunked"))
    assert (compressed.body, compressed.headers["Content-Encoding"]) == (HTML.encode(), None)
    assert int(compressed.headers["Content-Length"]) == len(compressed.body)
    assert (chunked.body, chunked.headers["Transfer-Encoding"]) == (b"<title>Cut up", None)
    assert runs.responses["http://a.test/x-gzip"].headers["X-Crawler-Content-Encoding"] == "x-gzip"
    assert runs.responses["http://b.test/robots.txt"].headers["Location"] == "http://c.test/"


@pytest.mark.parametrize(
    ("name", "reason"),
    [("long", "length"), ("pdf", "unspecified"), ("image", "unspecified"), ("moved", None)],
)
def test_truncated_bodies_are_marked(runs, name, reason):
    assert runs.responses[f"http://a.test/{name}"].fields["WARC-Truncated"] == reason


def test_no_secret_is_recorded(runs):
    data = gzip.decompress(runs.path.read_bytes())
    assert b"X-Key" in data
    for secret in (b"secret", CREDENTIALS.encode(), b"Proxy-"):
        assert secret not in data

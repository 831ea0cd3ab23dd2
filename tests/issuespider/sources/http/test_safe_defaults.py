import threading
from pathlib import Path

import pytest

from tests.support.http_server import MockResponse, make_page, make_redirect
from tests.support.network_servers import NameServer, Proxy, list_requested_paths, read_seed_rows
from tests.support.process_runner import run_crawl, start_crawl

MIDDLEWARE = """
from scrapy import Request
from scrapy.exceptions import IgnoreRequest
from scrapy.http import HtmlResponse

class CustomMiddleware:
    def process_request(self, request):
        request.headers["X-Mine"] = "yes"
        if request.url.endswith("/dropped"):
            raise IgnoreRequest
        if request.url.endswith("/made-up"):
            return HtmlResponse(request.url, body=b"<title>Made up</title>")
        if request.url.endswith("/swapped"):
            return Request(request.url.replace("swapped", "other"))

    def process_response(self, request, response):
        return response.replace(body=response.body.replace(b"Before", b"After"))
"""


def count_listening_sockets(pid):
    descriptor_targets = {link.readlink().name for link in Path(f"/proc/{pid}/fd").iterdir()}
    tables = [Path(f"/proc/{pid}/net/{name}") for name in ("tcp", "tcp6")]
    rows = [
        row.split()
        for table in tables
        if table.exists()
        for row in table.read_text().splitlines()[1:]
    ]
    states = [row[3] for row in rows if f"socket:[{row[9]}]" in descriptor_targets]
    assert states, "the crawl's own connection should be listed"
    return states.count("0A")


@pytest.fixture(scope="module")
def crawl_result(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    (home / ".netrc").write_text("default login me password secret\n")
    (home / "local.html").write_text(make_page("http://leak.test/"))
    with Proxy() as web, NameServer() as dns:
        non_http_urls = {
            "file": (home / "local.html").as_uri(),
            "ftp": f"ftp://127.0.0.1:{web.port}/",
            "data": "data:text/html,%3Ca%20href=http://leak.test/%3E",
            "script": "javascript:location='http://leak.test/'",
        }
        is_requested, is_inspected = threading.Event(), threading.Event()
        web.pages = {f"{name}.test/": make_redirect(url) for name, url in non_http_urls.items()} | {
            "links.test/": make_page(*non_http_urls.values())
            + f"<iframe src='{non_http_urls['file']}'></iframe>",
            "login.test/": MockResponse(
                make_page("http://me:secret@login.test/a", "/b", "/c"),
                headers={"Set-Cookie": "id=1"},
            ),
            "login.test/b": make_redirect("http://me:secret@login.test/d"),
            "login.test/c": MockResponse("", 401, {"WWW-Authenticate": "Basic"}),
            "held.test/": lambda _: is_requested.set() or (is_inspected.wait(100) and make_page()),
        }
        urls = [
            f"http://{name}.test/" for name in [*non_http_urls, "links", "held", "me:secret@login"]
        ]
        process = start_crawl(
            "interactor",
            tmp_path_factory.mktemp("defaults"),
            proxy=web.proxy,
            env={"HOME": str(home), "XDG_CACHE_HOME": str(home)},
            seeds=urls,
            settings=dns.settings,
        )
        try:
            assert is_requested.wait(100)
            listening_count = (
                count_listening_sockets(process.pid) if Path("/proc/net").exists() else None
            )
        finally:
            is_inspected.set()
            run = process.wait_for_result()
        assert run.exit_code == 0, run.stderr
        return web, run, dns, listening_count


@pytest.mark.parametrize("scheme", ["file", "ftp", "data", "script"])
def test_only_http_and_https_are_followed(crawl_result, scheme):
    _, run, _, _ = crawl_result
    assert "not a web address" in read_seed_rows(run)[f"http://{scheme}.test/"]["detail"]
    assert run.read_table("links") == []


def test_no_credentials_are_sent_or_stored(crawl_result):
    web, run, _, _ = crawl_result
    assert list_requested_paths(web, "login.test") == ["/robots.txt", "/", "/a", "/b", "/d", "/c"]
    header_names = {name for request in web.requests for name in request.headers}
    assert header_names == {"Host", "Accept", "Accept-Encoding", "User-Agent", "Cookie"}
    assert {request.host for request in web.requests if "Cookie" in request.headers} == {
        "login.test"
    }
    assert not any(b"secret" in table for table in run.tables.values())


def test_only_the_seed_sites_are_requested(crawl_result):
    web, run, dns, _ = crawl_result
    assert {request.host for request in web.requests} == set(run.core)
    assert web.connect_targets == dns.queried_names == []


def test_no_port_is_open(crawl_result):
    if crawl_result[3] is None:
        pytest.skip("it reads Linux's table of sockets")
    assert crawl_result[3] == 0


def test_custom_middleware_and_settings_apply(web, out, tmp_path):
    (tmp_path / "custom.py").write_text(MIDDLEWARE)
    web.pages = {
        "a.test/": make_page("/dropped", "/made-up", "/swapped", title="Before"),
        "a.test/other": make_page(title="Other"),
        "b.test/": MockResponse("", 503),
    }
    settings = {
        "DOWNLOADER_MIDDLEWARES": '{"custom.CustomMiddleware": 500}',
        "USER_AGENT": "mine/1",
        "ROBOTSTXT_OBEY": False,
        "RETRY_TIMES": 0,
    }
    urls = ["http://a.test/", "http://b.test/"]
    env = {"PYTHONPATH": str(tmp_path)}
    with (
        NameServer() as dns
    ):  # the middleware's own request is public-only, so its host is resolved
        settings |= dns.settings
        run = run_crawl("interactor", out, proxy=web.proxy, seeds=urls, env=env, settings=settings)
    titles = [row["title"] or row["detail"] for row in run.pages.values()]
    assert titles == ["After", "a downloader middleware dropped it", "Made up", "Other", "HTTP 503"]
    assert web.count_requests() == {"a.test/": 1, "a.test/other": 1, "b.test/": 1}
    assert {request.headers["X-Mine"] for request in web.requests} == {"yes"}
    assert web.requests[0].headers["User-Agent"] == "mine/1"

import gzip
import sqlite3
import zlib
from contextlib import closing
from itertools import count

from tests.support.http_server import MockResponse, make_page, make_redirect
from tests.support.network_servers import list_requested_paths, make_text_response, read_seed_rows
from tests.support.process_runner import run_crawl

TOKEN = "s3cr3t-t0ken"


def set_cookie(location, value=TOKEN):
    return MockResponse(
        status=302, headers={"Location": location, "Set-Cookie": f"id={value}; Path=/"}
    )


def require_cookie(response, fallback_response):
    return lambda request: (
        response if TOKEN in request.headers.get("Cookie", "") else fallback_response
    )


def build_sites():
    content, numbers = make_page("/inner", "http://c.org/"), count()
    return {
        "self.org/": require_cookie(content, set_cookie("/")),
        "self.org/inner": require_cookie(make_page("http://d.org/"), MockResponse(status=403)),
        "detour.org/": require_cookie(content, make_redirect("/start-session", 302)),
        "detour.org/start-session": set_cookie("/"),
        "detour.org/inner": require_cookie(make_page("http://d.org/"), set_cookie("/inner")),
        "robots.org/robots.txt": require_cookie(
            make_text_response("User-agent: *\nDisallow: /inner"), set_cookie("/robots.txt")
        ),
        "robots.org/": content,
        "loop.org/": lambda _: set_cookie("/", next(numbers)),
        "c.org/": make_page(),
        "d.org/": make_page(),
    }


def test_cookie_tests_are_passed_and_no_cookie_is_stored_or_shared(web, out):
    web.pages = build_sites()
    hosts = ["self.org", "detour.org", "robots.org", "loop.org"]
    run = run_crawl("snowball", out, proxy=web.proxy, seeds=hosts, degrees=1, record="true")
    assert [row["outcome"] for row in read_seed_rows(run).values()] == [
        "fine",
        "fine",
        "fine",
        "dead",
    ]
    assert set(run.ties) == {
        *((source, target) for source in hosts[:2] for target in ("c.org", "d.org")),
        ("robots.org", "c.org"),
    }
    assert list_requested_paths(web, "self.org") == ["/robots.txt", "/", "/", "/inner"]
    assert len(list_requested_paths(web, "loop.org")) <= 7
    assert not any(
        "Cookie" in request.headers
        for request in web.requests
        if request.host in ("c.org", "d.org")
    )
    with closing(sqlite3.connect(out / "crawl.sqlite")) as database:
        records = [zlib.decompress(row[0]) for row in database.execute("SELECT record FROM pages")]
    files = [
        (out / "crawl.sqlite").read_bytes(),
        gzip.decompress((out / "crawl.warc.gz").read_bytes()),
    ]
    assert TOKEN.encode() not in b"".join(records + files)


def test_later_visit_starts_without_cookies(web, out):
    web.pages = {
        "a.org/": MockResponse(make_page("http://b.org/"), headers={"Set-Cookie": f"id={TOKEN}"}),
        "b.org/": make_page("http://a.org/later"),
    }
    run_crawl("colink", out, proxy=web.proxy, seeds="a.org b.org", threshold=1, iterations=1)
    assert [
        request.headers.get("Cookie") for request in web.requests if request.path == "/later"
    ] == [None]


def test_audit_passes_cookie_tests(web, out):
    web.pages = build_sites()
    run = run_crawl("audit", out, proxy=web.proxy, seeds="detour.org", external="false")
    assert run.read_table("broken") == run.read_table("problems") == []
    assert "http://detour.org/inner" in [row["url"] for row in run.read_table("resources")]

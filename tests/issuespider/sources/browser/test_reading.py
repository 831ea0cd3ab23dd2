"""One recorded crawl of pages whose scripts add links in various ways, and its replay."""

import pytest
from warcio.archiveiterator import ArchiveIterator

from analysis.records import Outcome
from tests.support.http_server import MockResponse, MockWebServer, make_page, make_redirect
from tests.support.process_runner import run_crawl, start_crawl
from tests.support.scripted_pages import (
    get_linked_hosts,
    load_stored_pages,
    make_script_response,
    make_scripted_page,
    needs_chromium,
)

pytestmark = needs_chromium

BLOGROLL_SCRIPT = '<script src="http://rolls.org/roll.js"></script>'
FETCH_SCRIPT = "fetch('{}').then(response => response.text()).then(add)"
NOT_LOADED = "scripts and data not loaded: "
# By site: its home page, the hosts that it links to after rendering, and its notes.
CASES = {
    "write.org": (make_scripted_page(markup=BLOGROLL_SCRIPT), {"written.org"}, {}),
    "moved.org": (
        make_scripted_page(markup='<script src="http://rolls.org/old.js"></script>'),
        {"written.org"},
        {},
    ),
    "data.org": (
        make_scripted_page(
            "document.cookie = 'a=b';"
            "const x = new XMLHttpRequest; x.open('GET', '/xhr', true, 'me', 'secret');"
            "x.onload = () => add(x.responseText); x.send();"
            f"setTimeout(() => {FETCH_SCRIPT.format('http://rolls.org/open')}, 2000);"
            "setTimeout(() => add('late.org'), 60000); setInterval(() => {}, 10);"
            "fetch('/unread')",
            '<img src="/i.png"><link rel=stylesheet href="/s.css"><video src="/v.mp4"></video>',
        ),
        {"xhr.org", "open.org"},
        {},
    ),
    "frames.org": (
        make_scripted_page(
            "const f = document.body.appendChild(document.createElement('iframe'));"
            "f.contentDocument.write('<a href=//framed.org/>f</a>'); f.contentDocument.close();"
            "host.attachShadow({mode: 'open'}).innerHTML = '<a href=//shadow.org/>s</a>';"
            "document.write('<iframe src=/side></iframe><iframe src=//ads.org/></iframe>');"
            "localStorage.seen = document.cookie = 'a=b';"
            "alert('hello'); Node.prototype.cloneNode = JSON.stringify = null",
            "<div id=host></div><noscript><a href=//noscript.org/>n</a></noscript>",
        ),
        {"framed.org", "shadow.org", "noscript.org"},
        {},
    ),
    "refused.org": (
        make_scripted_page(
            f"fetch('/post', {{method: 'POST'}}); {FETCH_SCRIPT.format('http://rolls.org/closed')}",
            '<script src="/barred.js"></script><script src="http://rolls.org/barred.js"></script>'
            '<script src="http://excluded.org/a.js"></script><script src="/big.js"></script>',
        ),
        set(),
        {
            NOT_LOADED + "barred by robots.txt": 2,
            NOT_LOADED + "excluded": 1,
            NOT_LOADED + "larger than the size limit": 1,
            NOT_LOADED + "not a GET request": 1,
            NOT_LOADED + "not shared with the page (CORS)": 1,
        },
    ),
    "greedy.org": (
        make_scripted_page(
            "for (let n = 0; n < 103; n++) fetch('/same').then(response => response.text())"
        ),
        set(),
        {NOT_LOADED + "past the limits for a page": 3},
    ),
    "reloads.org": (
        make_scripted_page("add('lost.org'); location.reload()"),
        set(),
        {"pages read without their scripts: they reload themselves": 1},
    ),
    "static.org": (make_page("http://still.org/"), {"still.org"}, {}),
}
LEGACY_HTML = '<meta charset=windows-1251><title>Блог</title><script src="/roll.js"></script>'
PAGES = {f"{site}/": case[0] for site, case in CASES.items()} | {
    "rolls.org/robots.txt": "User-agent: *\nDisallow: /barred",
    "rolls.org/roll.js": make_script_response(
        "document.write('<a href=http://written.org/>w</a>')"
    ),
    "rolls.org/old.js": make_redirect("/roll.js"),
    "rolls.org/open": MockResponse("open.org", headers={"Access-Control-Allow-Origin": "*"}),
    "rolls.org/closed": "closed.org",
    "data.org/xhr": MockResponse("xhr.org", headers={"Set-Cookie": "c=d"}),
    "data.org/unread": "unread",
    "frames.org/side": make_scripted_page(
        "add(localStorage.seen || document.cookie ? 'state.org' : 'side.org')"
    ),
    "refused.org/robots.txt": "User-agent: *\nDisallow: /barred",
    "refused.org/big.js": make_script_response("add('big.org');" + " " * 200_000),
    "greedy.org/same": "same",
    "legacy.org/": MockResponse(
        LEGACY_HTML.encode("cp1251"), headers={"Content-Type": "text/html"}
    ),
    "legacy.org/roll.js": make_script_response(
        "document.write('<a href=//ru.org/?q=я>Друг</a>')".encode("cp1251")
    ),
    "leaves.org/": make_scripted_page("setTimeout(() => location.replace('/new'), 1000)"),
    "leaves.org/new": make_page("http://arrived.org/"),
}
OPTIONS = {
    "seeds": [f"http://{site}/" for site in [*CASES, "legacy.org", "leaves.org"]],
    "depth": 1,
    "render": True,
    "max_redirect_checks": 0,
    "exclude": "excluded.org",
    "settings": {"DOWNLOAD_MAXSIZE": 100_000, "RENDER_TIMEOUT": 60},
}
DELAY = 0.2


@pytest.fixture(scope="module")
def web():
    with MockWebServer(PAGES) as server:
        yield server


@pytest.fixture(scope="module")
def run(web, tmp_path_factory):
    out = tmp_path_factory.mktemp("rendered")
    return run_crawl("interactor", out, proxy=web.proxy, record=True, delay=DELAY, **OPTIONS)


@pytest.fixture(scope="module")
def pages(run):
    return load_stored_pages(run.out)


@pytest.mark.parametrize("site", CASES)
def test_rendered_page_has_the_expected_links_and_notes(pages, site):
    page = pages[f"http://{site}/"]
    assert (get_linked_hosts(page), dict(page.notes)) == CASES[site][1:]


def test_scripted_frame_is_traversed_without_its_parents_state(pages):
    assert get_linked_hosts(pages["http://frames.org/side"]) == {"side.org"}


def test_legacy_encoding_applies_to_scripts_and_queries(pages):
    page = pages["http://legacy.org/"]
    assert page.title == "Блог"
    assert [(link.url, link.text) for link in page.links] == [("http://ru.org/?q=%FF", "Друг")]


def test_script_navigation_is_a_redirect(pages):
    page = pages["http://leaves.org/"]
    assert (page.outcome, page.links) == (Outcome.REDIRECT, ())
    assert get_linked_hosts(pages[page.redirect]) == {"arrived.org"}


def test_only_required_and_allowed_urls_are_requested_once(run, web):
    request_counts = web.count_requests()
    assert set(request_counts.values()) == {1}
    assert {name for name in request_counts if "robots" not in name} == {
        name for name in PAGES if "robots" not in name
    }
    assert not {"excluded.org", "ads.org"} & {request.host for request in web.requests}


def test_resource_requests_use_the_crawlers_headers_and_delay(run, web):
    for request in web.requests:
        assert request.headers["User-Agent"].startswith("issuespider/")
        assert "Authorization" not in request.headers
        # Only a cookie that the visited host itself set by a header is returned.
        assert (request.host, request.headers.get("Cookie")) in {
            (request.host, None),
            ("data.org", "c=d"),
        }
    assert (
        min(web.get_request_intervals("rolls.org") + web.get_request_intervals("data.org"))
        > DELAY * 0.5
    )


def test_replay_gives_the_same_tables_without_requests(run, web, pages, out):
    request_count = len(web.requests)
    replay = run_crawl("interactor", out, proxy=web.proxy, replay=run.out, delay=DELAY, **OPTIONS)
    assert (replay.tables, load_stored_pages(out), len(web.requests)) == (
        run.tables,
        pages,
        request_count,
    )


def test_warcio_reads_the_conversion_records(run):
    with (run.out / "crawl.warc.gz").open("rb") as file:
        doms = {
            record.rec_headers["WARC-Target-URI"]: record.content_stream().read()
            for record in ArchiveIterator(file, check_digests="raise")
            if record.rec_type == "conversion"
        }
    assert b'<a href="http://written.org/">' in doms["http://write.org/"]
    assert "http://static.org/" not in doms


def test_audit_checks_scripted_links(out):
    home_html = "<script>document.write('<a href=/go' + 'ne>x</a>')</script>"
    with MockWebServer({"own.org/": home_html}) as site:
        run = start_crawl("audit", out, proxy=site.proxy, seeds="http://own.org/", render=True)
        run.wait_for_result()
    pages = load_stored_pages(out)
    assert (pages["http://own.org/gone"].status, pages["http://own.org/"].size) == (
        404,
        len(home_html),
    )

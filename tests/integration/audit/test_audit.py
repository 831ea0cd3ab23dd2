from collections import Counter

import pytest

from tests.support.audit_site import OPTIONS, SITE
from tests.support.browser import launch_chromium, open_page
from tests.support.http_server import MockWebServer
from tests.support.process_runner import run_cli, run_crawl


@pytest.fixture(scope="module")
def audit(tmp_path_factory):
    """Yield the result of an audit of `SITE`, and the mock server."""
    with MockWebServer(SITE) as web:
        out = tmp_path_factory.mktemp("audit")
        yield run_crawl("audit", out, proxy=web.proxy, fail_on="broken", expect=3, **OPTIONS), web


def strip_origin(url):
    return url.removeprefix("http://site.org")


@pytest.fixture(scope="module")
def resources(audit):
    return {strip_origin(row["url"]): row for row in audit[0].read_table("resources")}


@pytest.mark.parametrize(
    ("url", "expected_fields"),
    [
        ("/", {"status": "200", "depth": "0", "inlinks": "1", "content_type": "text/html"}),
        ("/a", {"depth": "1", "inlinks": "1", "outlinks": "5", "health": "fine"}),
        ("/a/", {"status": "404", "inlinks": "2", "health": "broken"}),
        ("/deep", {"depth": "2", "inlinks": "2"}),
        ("/deeper", {"depth": "3", "first_found_on": "http://site.org/deep"}),
        ("/end", {"depth": "1", "inlinks": "2"}),
        ("/hop1", {"status": "301", "redirects_to": "http://site.org/hop2", "health": "fine"}),
        ("/img/dot.png", {"depth": "3", "type": "image", "size": "5"}),
        ("/logo,2.png", {"health": "fine"}),
        ("/paper.png", {"health": "fine"}),
        ("/film.mp4", {"type": "media"}),
        ("/no-head.png", {"status": "200"}),
        ("/head-404.png", {"status": "200"}),
        ("/behind", {"depth": "2"}),
        ("/private/x", {"health": "could not check"}),
        ("http://busy.org/", {"status": "429", "health": "could not check"}),
        ("http://wall.org/", {"health": "could not check"}),
        ("http://other.org/x", {"place": "outside", "inlinks": "2", "outlinks": "0"}),
    ],
)
def test_resource_row_has_expected_fields(resources, url, expected_fields):
    assert {name: resources[url][name] for name in expected_fields} == expected_fields


def test_resources_table_has_documented_header_and_response_times(audit, resources):
    text = (audit[0].out / "resources.csv").read_text()
    assert text.startswith("url,status,content_type,depth,inlinks,outlinks,")
    assert float(resources["/a"]["seconds"]) >= 0
    assert "/orphan" not in resources


def test_broken_table_lists_each_source_page_and_anchor_text(audit):
    rows = audit[0].read_table("broken")
    assert {
        (strip_origin(row["url"]), strip_origin(row["source_url"]), row["text"]) for row in rows
    } == {
        ("/gone.png", "/", "Our logo"),
        ("/a/", "/", "A with a slash"),
        ("/a/", "/a", "to /a/"),
        ("/loop1", "/", "Loop"),
        ("/to-gone", "/", "Moved away"),
        ("http://", "/", "<b>Half"),
        ("http://other.org/gone", "/", "Gone elsewhere"),
    }


def test_problems_table_lists_anchor_redirect_and_sitemap_problems(audit):
    assert {
        (row["problem"], strip_origin(row["url"])) for row in audit[0].read_table("problems")
    } == {
        ("missing anchor", "/a#lost"),
        ("missing anchor", "/#nowhere"),
        ("redirect chain", "/hop1"),
        ("redirect loop", "/loop1"),
        ("in the sitemap only", "/orphan"),
    }


def test_each_url_is_requested_once_and_with_head_where_possible(audit):
    request_counts = Counter(
        (request.method, request.host + request.path) for request in audit[1].requests
    )
    assert set(request_counts.values()) == {1}
    methods = {
        url: sorted(method for method, request_url in request_counts if request_url == url)
        for _, url in request_counts
    }
    assert methods["site.org/logo.png"] == methods["other.org/x"] == ["HEAD"]
    assert methods["site.org/main.css"] == methods["site.org/a"] == ["GET"]
    assert methods["site.org/no-head.png"] == ["GET", "HEAD"]
    assert not [url for url in methods if "never" in url or "private" in url or "post" in url]


def test_stdout_lists_broken_urls(audit):
    assert "6 broken, 3 could not be checked" in audit[0].stdout
    assert "http://site.org/a/ " in audit[0].stdout


def test_map_command_rejects_an_audit(audit):
    assert "See the audit's report.html" in run_cli("map", audit[0].out, expect=2).stderr


def click_marker(page, selector):
    """Hover over and click the first match of `selector`, and return its tooltip text."""
    marker = page.locator(selector).first
    page.evaluate("marker => marker.scrollIntoView({block: 'center'})", marker.element_handle())
    box = marker.bounding_box()
    center = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.move(*center)
    tooltip = page.locator(f"{selector.split()[0]} .hovertext")
    tooltip.wait_for()
    text = tooltip.text_content()
    page.mouse.click(*center)
    return text


def test_each_chart_shows_the_urls_of_the_selected_marker(audit):
    with launch_chromium() as browser, open_page(browser, audit[0].out / "report.html") as page:
        assert "Depth 0" in click_marker(page, "#by-depth .scatterlayer .point")
        page.locator("#chosen", has_text="Depth 0").wait_for()
        assert "/gone.png" in click_marker(
            page, "#by-status .barlayer .trace:nth-child(2) .point:last-child"
        )
        page.locator("#chosen", has_text="Status 404").wait_for()
        assert "/a/from / and 1 more" in page.text_content("#addresses")
        assert "Type page" in click_marker(page, "#by-type .barlayer .point")
        assert " in, " in click_marker(page, "#by-links .scatterlayer .point")
        assert "http://site.org/gone.png" in click_marker(page, "#tree .trace:last-child .point")
        page.locator("#path li").first.wait_for()
        assert page.locator("#path li").all_inner_texts() == ["/", "/gone.png"]
        assert "<b>Half" in page.inner_text("#broken")

"""The report, used in a browser."""

import networkx as nx
import pytest

from tests.support.browser import click_node, get_labels, launch_chromium, open_page
from tests.support.http_server import MockWebServer, make_page
from tests.support.process_runner import run_crawl

MARKUP = "</script><img src=x onerror=document.title='run'> <b>&amp; ]]> %{x}\x1b[2J"
ESCAPED = MARKUP.replace("&", "&amp;").replace("<", "&lt;")
DISPLAYED = MARKUP.replace("\x1b", "")
SPAM = '<div style="display:none"><a href="http://spam.com/">pills</a></div>'
PAGES = {
    "a.org/": make_page("http://b.gov/", "http://bücher.de/", "/more", "/gone", title=ESCAPED)
    + SPAM,
    "a.org/more": f'<a href="http://b.gov/">{ESCAPED}</a><a href="http://google.com/">search</a>',
    "b.gov/": make_page("http://a.org/", title=ESCAPED) + SPAM,
    "xn--bcher-kva.de/": make_page("http://b.gov/", "http://x.com/a'b\"<i>"),
    "spam.com/": make_page("http://b.gov/"),
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    with MockWebServer(PAGES) as web:
        seeds = "a.org b.gov bücher.de spam.com dead.org\nno address here"
        out = tmp_path_factory.mktemp("report")
        return run_crawl("interactor", out, seeds=seeds, title=MARKUP, proxy=web.proxy)


@pytest.fixture(scope="module")
def browser():
    with launch_chromium() as chromium:
        yield chromium


@pytest.fixture
def report(browser, run):
    with open_page(browser, run.out / "report.html") as page:
        yield page


def test_the_map_names_every_actor_and_opens_on_the_first(report):
    assert get_labels(report) == ["a.org", "b.gov", "bücher.de", "dead.org", "spam.com"]
    assert report.inner_text("#actor-name") == "b.gov"
    assert report.locator("#actor-counts dd").all_inner_texts() == ["3", "4", "4"]


def test_size_shows_inlinks_and_colour_the_domain_type(report):
    traces = report.evaluate("plot.data.filter(t => t.marker).map(t => [t.name, t.marker])")
    markers = dict(traces)
    assert set(markers) == {".org", ".gov", ".de", ".com"}
    assert len({marker["color"] for marker in markers.values()}) == 4
    areas = [markers[name]["size"][0] ** 2 for name in (".gov", ".com", ".de")]
    assert [area / areas[2] for area in areas] == pytest.approx([3, 2, 1], rel=0.03)


def test_a_name_opens_its_page(report):
    with report.context.expect_page() as popup:
        box = report.locator("#plot .textpoint text", has_text="spam.com").bounding_box()
        report.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    popup.value.wait_for_url("http://spam.com/")
    assert popup.value.evaluate("opener") is None


def test_node_shows_its_ties_and_anchor_texts(report):
    click_node(report, "a.org")
    assert report.locator("#ties-in summary span").all_inner_texts() == ["b.gov"]
    report.locator("#ties-out summary", has_text="b.gov").click()
    evidence = report.locator("#ties-out .evidence")
    evidence.wait_for()
    assert evidence.locator("q").all_inner_texts() == ["to http://b.gov/", DISPLAYED]
    assert "on a.org/more" in evidence.inner_text()


def test_domain_types_and_directions_can_be_hidden(report):
    def get_colours():
        return set(report.evaluate("[...tieLayer.children].map(path => path.getAttribute('fill'))"))

    click_node(report, "a.org")
    all_colours = get_colours()
    report.uncheck("#links-out")
    assert len(all_colours - get_colours()) == 1
    report.locator("#legend label", has_text=".org").click()
    assert get_labels(report) == ["b.gov", "bücher.de", "spam.com"]


def test_search_zoom_and_pan(report):
    def get_x_range():
        return report.evaluate("plot.layout.xaxis.range")

    report.fill("#search", "BÜCH")
    assert report.inner_text("#actor-name") == "bücher.de"
    report.fill("#search", "nowhere")
    assert report.inner_text("#search-note") == "Not on this map"
    left, right = get_x_range()
    report.click("#zoom-in")
    assert get_x_range()[1] - get_x_range()[0] == pytest.approx((right - left) / 1.5)
    zoomed, box = get_x_range(), report.locator("#plot").bounding_box()
    report.mouse.move(box["x"] + 60, box["y"] + 60)
    report.mouse.down()
    report.mouse.move(box["x"] + 160, box["y"] + 60, steps=3)
    report.mouse.up()
    report.wait_for_function("left => plot.layout.xaxis.range[0] < left", arg=zoomed[0])


def test_report_lists_seeds_drop_counts_low_quality_inlinks_and_settings(report):
    assert "HTTP 404" in report.inner_text("#seeds tr:has-text('dead.org')")
    assert "no address here" in report.text_content("#seeds details")
    assert report.inner_text("#losses tr:has-text('excluded') td.n") == "1"
    assert report.inner_text("#losses tr:has-text('HTTP error') td.n") == "2"
    assert report.locator("#doubtful li a").all_inner_texts() == ["spam.com"]
    assert report.inner_text("#method tr:has-text('max_pages_per_site') td.value") == "500"


def test_crawled_text_stays_text(report, run):
    assert (
        report.title() == report.inner_text("h1") == report.inner_text("#actor-title") == DISPLAYED
    )
    assert report.locator("img").count() == 0
    assert (
        nx.read_gexf(run.out / "network.gexf", version="1.3").nodes["b.gov"]["title"] == DISPLAYED
    )
    assert "\x1b" not in run.stdout + run.stderr

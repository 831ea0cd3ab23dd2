"""`issuespider map`, on the screen and in print."""

import re
from itertools import combinations
from xml.etree import ElementTree

import pytest
from PIL import Image

from exports.maps.edge_details import EdgeDetails
from exports.maps.heading import Heading
from exports.maps.layouts.circle import build_circle_map
from exports.maps.layouts.cluster import build_cluster_map
from exports.maps.options import MapOptions
from exports.maps.renderers.plotly_renderer import build_map_data
from exports.maps.renderers.static_renderer import render_map_image
from exports.output.atomic_write import write_text
from exports.output.html_templates import render_template
from issuespider.cli import main
from issuespider.cli.maps import _warn_missing_glyphs
from tests.support.browser import click_node, get_labels, launch_chromium, open_page
from tests.support.http_server import MockWebServer, make_page
from tests.support.process_runner import run_crawl
from tests.support.sample_graphs import build_two_cluster_graph

SVG = "{http://www.w3.org/2000/svg}"
ENCODED_URL = "http://c.nl/a?x=1&y=%2F"
PAGES = {
    "a.de/": make_page(ENCODED_URL, "http://c.nl/b", "http://d.co.uk/", "http://e.org/"),
    "b.de/": make_page(
        ENCODED_URL, "http://c.nl/b", "http://d.co.uk/", "http://e.org/", "http://a.de/"
    ),
    "c.nl/*": make_page("http://d.co.uk/"),
    "d.co.uk/": make_page(ENCODED_URL),
    "e.org/": make_page("http://d.co.uk/"),
}
HEADING_ARGUMENTS = (
    "--title",
    "Costs: $5 <b>& $6",
    "--author",
    "A. Author",
    "--legend",
    "My own words.",
)


@pytest.fixture(scope="module")
def crawl_directory(tmp_path_factory):
    with MockWebServer(PAGES) as web:
        options = {"seeds": "a.de b.de", "iterations": 1, "privilege": "true"}
        return run_crawl("colink", tmp_path_factory.mktemp("maps"), proxy=web.proxy, **options).out


@pytest.fixture(scope="module")
def browser():
    with launch_chromium() as chromium:
        yield chromium


def run_map_command(crawl_directory, output, *arguments, code=None):
    with pytest.raises(SystemExit) as exit_info:
        main(["map", str(crawl_directory), "--output", str(output), *map(str, arguments)])
    assert exit_info.value.code == code
    return output


def test_html_has_three_maps_and_a_heading(browser, crawl_directory, tmp_path):
    with open_page(
        browser, run_map_command(crawl_directory, tmp_path / "m.html", *HEADING_ARGUMENTS)
    ) as page:
        text = page.inner_text("body")
        for part in (*HEADING_ARGUMENTS[1::2], "Crawled ", "iterations: 1", "privilege: true"):
            assert part in text
        page.click("text=Circle map")
        assert page.locator("#tabs [aria-pressed=true]").all_inner_texts() == ["Circle map"]
        assert get_labels(page) == ["a.de", "b.de", "c.nl", "d.co.uk", "e.org"]
        page.select_option("#colouring", "Position")
        assert "only gives" in page.inner_text("#legend")

        page.click("text=Geographic map")
        assert get_labels(page) == ["Germany", "Netherlands", "United Kingdom"]
        assert "4 of the 5 sites of the core are placed: 4 by country domain" in page.inner_text(
            "#caption"
        )
        assert "e.org" in page.text_content("#unplaced")
        click_node(page, "Netherlands")
        assert page.inner_text("#members").split("\n") == ["c.nl", "country domain"]
        page.locator("#ties-in summary", has_text="Germany").click()
        page.locator("#ties-in .evidence").wait_for()
        assert page.locator("#ties-in .evidence q").count() == 4


def test_pages_as_nodes(browser, crawl_directory, tmp_path):
    with open_page(
        browser, run_map_command(crawl_directory, tmp_path / "m.html", "--nodes", "pages")
    ) as page:
        assert {"c.nl/b", "c.nl/a?x=1&y=%2F"} < set(get_labels(page))
        links = page.evaluate("[...plot.querySelectorAll('.textpoint a')].map(a => a.href.baseVal)")
        assert ENCODED_URL in links
        click_node(page, "c.nl/b")
        assert page.locator("#ties-in summary span").all_inner_texts() == ["a.de", "b.de"]


def test_report_has_methods_paragraph_and_seed_sensitivity(browser, crawl_directory):
    with open_page(browser, crawl_directory / "report.html") as report:
        assert report.locator("#tabs button").count() == 3
        paragraph = report.inner_text("#paragraph")
        for part in (
            "2 seed URLs",
            "1 iteration of co-link",
            "at least 2 different sites",
            "5 sites",
        ):
            assert part in paragraph
        assert report.inner_text("#actors tr:has-text('e.org') .sensitivity") == "needs 2 seeds"


@pytest.mark.parametrize("size", [10, 100, 1000])
def test_labels_do_not_collide_as_the_browser_draws_them(browser, tmp_path, size):
    map_graph = build_two_cluster_graph(size)
    scenes = [
        kind(map_graph, MapOptions(top=size)) for kind in (build_cluster_map, build_circle_map)
    ]
    maps = build_map_data([(scene, EdgeDetails([scene])) for scene in scenes])
    html = render_template("map.html", title="", heading=Heading("", "", "", ""), maps=maps)
    write_text(tmp_path / "m.html", [html])
    boxes_script = (
        "[...plot.querySelectorAll('.textpoint text')].map(t => t.getBoundingClientRect().toJSON())"
    )
    with open_page(browser, tmp_path / "m.html") as page:
        counts = []
        for button in ("#zoom-whole", "#zoom-in", "#zoom-in", "text=Circle map"):
            page.click(button)
            label_boxes = page.evaluate(boxes_script)
            counts.append(len(label_boxes))
            if "Circle" in button and size > 10:  # rotated labels have oversized bounding boxes
                assert (
                    sum(box["height"] > box["width"] for box in label_boxes) > len(label_boxes) / 3
                )
                continue
            for a, b in combinations(label_boxes, 2):
                overlap_x = min(a["right"], b["right"]) - max(a["left"], b["left"])
                overlap_y = min(a["bottom"], b["bottom"]) - max(a["top"], b["top"])
                assert overlap_x < 1 or overlap_y < 3  # a box is taller than its letters
    assert counts[0] >= {10: 10, 100: 97, 1000: 15}[size]
    assert counts[2] > counts[0] or size < 1000


def test_svg_has_text_elements_and_linked_labels(crawl_directory, tmp_path):
    first = run_map_command(crawl_directory, tmp_path / "m.svg", *HEADING_ARGUMENTS).read_text()
    root = ElementTree.fromstring(first)
    links = {"".join(a.itertext()).strip(): set(a.attrib.values()) for a in root.iter(f"{SVG}a")}
    assert ENCODED_URL in links["c.nl"]
    assert len(links) == 5
    assert {HEADING_ARGUMENTS[1], HEADING_ARGUMENTS[5]} <= {
        text.text for text in root.iter(f"{SVG}text")
    }
    assert (
        run_map_command(crawl_directory, tmp_path / "again.svg", *HEADING_ARGUMENTS).read_text()
        == first
    )


def test_pdf_has_requested_width_and_embedded_fonts(crawl_directory, tmp_path):
    pdf = run_map_command(
        crawl_directory, tmp_path / "m.pdf", "--kind", "geo", "--width", "127"
    ).read_bytes()
    assert float(re.search(rb"/MediaBox \[ 0 0 ([\d.]+)", pdf)[1]) == pytest.approx(360)
    assert b"/FontFile2" in pdf
    assert b"/Type3" not in pdf


@pytest.mark.parametrize(
    ("suffix", "image_format"), [("png", "PNG"), ("JPG", "JPEG"), ("tiff", "TIFF")]
)
def test_raster_image_has_requested_format_and_resolution(
    crawl_directory, tmp_path, suffix, image_format
):
    with Image.open(
        run_map_command(crawl_directory, tmp_path / f"m.{suffix}", "--dpi", 254)
    ) as image:
        assert (image.format, image.mode) == (image_format, "RGB")
        assert image.width == pytest.approx(1800, abs=1)
        assert round(image.info["dpi"][0]) == 254
        assert min(image.convert("L").getextrema()) < 60


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("m.gif", [], "must end in"),
        ("m.svg", ["--min-inlinks", 99], "No node has inlinks_by_site of 99"),
        ("m.svg", ["--colour", "tag"], "No actor has a tag"),
        ("m.png", ["--dpi", 2400, "--width", 1000], "200 million pixels"),
    ],
)
def test_invalid_arguments_are_rejected(
    crawl_directory, tmp_path, capsys, name, arguments, message
):
    run_map_command(crawl_directory, tmp_path / name, *arguments, code=2)
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("kind", "width"), [(build_cluster_map, 40), (build_cluster_map, 85), (build_circle_map, 85)]
)
def test_narrow_images_keep_minimum_font_size_and_report_label_count(tmp_path, kind, width):
    options = MapOptions(width=width, top=150)
    heading = Heading("A letter in no font: \u0378", "By", "Settings", "Legend")
    missing_glyphs = render_map_image(
        kind(build_two_cluster_graph(150), options), heading, options, tmp_path / "m.svg"
    )
    texts = list(ElementTree.parse(tmp_path / "m.svg").iter(f"{SVG}text"))
    assert min(float(re.search(r"([\d.]+)px", text.get("style"))[1]) for text in texts) >= 4.9
    assert re.search(r"Labels are shown for \d+ of the 150", " ".join(text.text for text in texts))
    assert missing_glyphs == {"\u0378"}


def test_missing_glyph_warning_names_the_required_font(capsys):
    _warn_missing_glyphs(set("日한"))
    assert capsys.readouterr().err.endswith("Install Noto Sans CJK.\n")


def test_ties_follow_the_nodes_through_wheel_and_drag(browser, crawl_directory):
    offset_script = """() => {
        const {x, y} = view.scene.nodes[0], box = plot.getBoundingClientRect();
        const drawn = new DOMPoint(x, y).matrixTransform(tieLayer.getScreenCTM());
        const {xaxis, yaxis} = plot._fullLayout;
        return Math.hypot(drawn.x - box.left - xaxis.l2p(x), drawn.y - box.top - yaxis.l2p(y));
    }"""
    with open_page(browser, crawl_directory / "report.html") as page:
        page.hover("#plot", position={"x": 40, "y": 40})
        box, scale = page.locator("#plot").bounding_box(), page.evaluate("view.scale")
        page.mouse.wheel(0, -100)
        page.wait_for_function(f"() => view.scale > {scale}")
        page.mouse.down()
        page.mouse.move(box["x"] + 200, box["y"] + 150, steps=3)
        assert page.evaluate(offset_script) < 1.5
        page.mouse.up()
        assert page.evaluate(offset_script) < 1.5
        page.set_viewport_size({"width": 420, "height": 800})
        box, buttons = (page.locator(name).bounding_box() for name in ("#plot", ".zoom"))
        assert buttons["y"] >= box["y"] + box["height"]

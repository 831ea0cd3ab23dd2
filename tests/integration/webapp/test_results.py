"""The report, maps and exports agree with what the app shows."""

import shutil
from contextlib import closing
from io import BytesIO
from pathlib import Path
from xml.etree import ElementTree
from zipfile import ZipFile

import pytest
from playwright.sync_api import expect

from issuespider import open_crawl
from issuespider.storage.crawl_directory import DirectoryLock
from issuespider.storage.page_store import PageStore
from tests.support.browser import launch_chromium
from tests.support.http_server import wait_until
from tests.support.process_runner import CommandResult, run_cli
from tests.support.web_app import SEEDS, AppClient, extract_text

TITLE = r"Renamed \1 <b> & co"
LEGEND = "First line\r\n\r\nThird </p> line"
NORMALIZED_LEGEND = LEGEND.replace("\r", "")


@pytest.fixture(scope="module")
def key(app):
    client = AppClient(app)
    key = client.run_crawl(title="Original", by="site")
    for title, legend in (("Original too", "Obsolete"), (TITLE, LEGEND)):
        client.submit_form(f"/crawls/{key}/edit/", title=title, legend=legend)
        assert client.get(f"/crawls/{key}/exports/summary").ok  # fills the cache
    return key


@pytest.fixture(scope="module")
def page():
    with launch_chromium() as browser:
        page = browser.new_page(viewport={"width": 1440, "height": 1400})
        errors = []
        page.on("pageerror", lambda error: errors.append(error))
        yield page
        assert not errors


def download_file(page, link_name):
    with page.expect_download() as download:
        page.get_by_role("link", name=link_name, exact=True).click()
    return Path(download.value.path()).read_bytes()


def wait_for_crawl(app, path):
    query = "SELECT key FROM web_crawl WHERE place = ? AND state = 'finished'"
    wait_until(lambda: app.execute_sql(query, path))
    return app.execute_sql(query, path)[0][0]


def test_title_and_legend_reach_every_export_and_python(app, client, key):
    paths = "exports/xml", "exports/gexf", "exports/graphml", "files/network.gexf"
    documents = [client.get(f"/crawls/{key}/{path}").content for path in paths]
    workbook = ZipFile(BytesIO(client.get(f"/crawls/{key}/exports/xlsx").content))
    last_sheet = [name for name in workbook.namelist() if "worksheets/sheet" in name][-1]
    for document in (*documents, workbook.read(last_sheet)):
        elements = ElementTree.fromstring(document).iter()
        text = " ".join(f"{element.text} {element.get('value')}" for element in elements)
        assert TITLE in text
        assert NORMALIZED_LEGEND in text
        assert "Original" not in text
    assert NORMALIZED_LEGEND in client.get(f"/crawls/{key}/exports/summary").text
    with open_crawl(app.get_crawl_directory(key)) as result:
        assert (result.title, result.legend) == (TITLE, NORMALIZED_LEGEND)


def test_the_report_has_the_title_the_legend_and_a_link_back(app, client, key, page):
    page.goto(f"{app.url}/crawls/{key}/files/report.html")
    assert (page.title(), page.inner_text("h1")) == (TITLE, TITLE)
    assert page.locator("#own-legend").inner_text() == NORMALIZED_LEGEND
    page.get_by_role("link", name="Back to this crawl").click()
    page.wait_for_url(f"{app.url}/crawls/{key}/")
    report = client.get(f"/crawls/{key}/files/report.html?download=1").text
    assert "First line" in report
    assert "Back to this crawl" not in report


def test_renaming_a_locked_audit_takes_effect_once_it_is_unlocked(app, client):
    key = client.run_crawl("audit", seeds=SEEDS[0], external=[])
    with closing(DirectoryLock(app.get_crawl_directory(key))):
        response = client.submit_form(f"/crawls/{key}/edit/", title="New name", legend="New legend")
    assert "in use or read-only" in extract_text(response)
    wait_until(lambda: app.get_state(key) == "finished")
    report = client.get_text(f"/crawls/{key}/files/report.html")
    assert "New name" in report
    assert "New legend" in report


def test_the_download_is_the_displayed_map(app, client, key, page):
    page.goto(f"{app.url}/crawls/{key}/maps/?size=centrality")
    frame = page.frame_locator("iframe")
    frame.locator("[data-ready]").wait_for()
    assert frame.locator("#own-legend").inner_text() == NORMALIZED_LEGEND
    assert frame.locator("#actor-counts dd").count() == 4
    assert frame.locator("#panel").evaluate("panel => panel.scrollWidth <= panel.clientWidth")

    frame.get_by_role("button", name="Circle map").click()
    frame.locator("#colouring").select_option("Position")
    expect(page.get_by_label("Colour by", exact=True)).to_have_value("position")
    svg = download_file(page, "SVG")
    query = "size=centrality&kind=circle&colour=position"
    assert svg == client.get(f"/crawls/{key}/map.svg?{query}").content
    assert b">First line</text>" in svg

    frame.get_by_role("button", name="Geographic map").click()
    for label in ("Colour by", "Size by", "Number of nodes"):
        expect(page.get_by_label(label, exact=True)).to_be_hidden()
    svg = download_file(page, "SVG")
    assert b"Not placed" in svg
    assert b"--places" not in svg
    page.get_by_label("Kind of map").select_option("cluster")
    expect(page.get_by_label("Size by")).to_be_visible()
    run = run_cli("map", app.get_crawl_directory(key), "--kind=geo", "--top=3")
    assert "does not use top" in run.stderr


def test_a_pdf_with_missing_glyphs_gets_a_warning(app, key, page):
    page.goto(f"{app.url}/crawls/{key}/maps/?author=\u0378")  # unassigned, so in no font
    page.get_by_role("link", name="PDF").click()
    expect(page.get_by_role("alert")).to_contain_text("Install Noto Sans")
    assert download_file(page, "Download it anyway").startswith(b"%PDF")


def test_an_overview_counts_the_pages_of_its_own_result(app, client, key):
    shutil.copytree(Path(__file__).parent.parent / "release/data/colink", app.directory / "release")
    run_cli(
        "analyse",
        app.get_crawl_directory(key),
        "--iterations=1",
        "--out",
        app.directory / "shallow",
    )
    for name in ("shallow", "release"):
        overview = client.get_text(f"/crawls/{wait_for_crawl(app, name)}/")
        rows = CommandResult(0, "", "", app.directory / name).read_table("pages")
        page_count = sum(row["outcome"] != "not fetched" for row in rows)
        assert f"pages{page_count} " in overview
        if name == "shallow":
            assert "First line" in overview
            with closing(PageStore.open_path(app.directory / name)) as store:
                assert page_count < store.count_pages()

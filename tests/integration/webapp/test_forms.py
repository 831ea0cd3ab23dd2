"""Forms in Chromium: errors appear beside their fields, and typed input is retained."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.browser import launch_chromium
from tests.support.http_server import make_page
from tests.support.web_app import SEEDS, AppClient, AppServer, extract_text

COMMAND_LINE_ADVICE = re.compile(
    r"\s--[a-z]|\s-[as] |\b[a-z_]+=\w|issuespider (analyse|harvest|actors)"
)
TYPO_LINE = f"{SEEDS[0]}, juancole.con, {SEEDS[1]}"


@pytest.fixture(scope="module")
def browser():
    with launch_chromium() as browser:
        yield browser


@pytest.fixture
def page(browser, app):
    with browser.new_context(base_url=app.url) as context:
        context.set_default_timeout(60_000)
        yield context.new_page()


@pytest.fixture(scope="module")
def crawl_key(app):
    return AppClient(app).run_crawl(by="site")


def click_button(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).click()


def fill_launch_form(page, mode="colink", **values):
    page.goto(f"/new/{mode}/")
    page.get_by_text("Advanced").click()
    for name, value in ({"seeds": "\n".join(SEEDS), "delay": "0"} | values).items():
        page.locator(f"#id_{name}").fill(value)


def assert_focused_error(page, selector, expected_text):
    field = page.locator(selector)
    expect(field).to_be_focused()
    error_id = field.get_attribute("aria-describedby").split()[-1]
    expect(page.locator(f"#{error_id}")).to_contain_text(expected_text)
    expect(page.locator(f"#{error_id}")).to_be_in_viewport()
    assert not re.search(r"\.txt|table\.csv|\w_\w", page.inner_text(f"#{error_id}"))


def open_seed_list(page, text):
    page.goto("/seeds/")
    page.get_by_label("Paste anything").fill(text)
    click_button(page, "Find the addresses")


@pytest.mark.parametrize(
    ("mode", "name", "value", "expected_text"),
    [
        ("colink", "exclude", "a.org\noops", "Line 2: 'oops' is not a list entry"),
        ("colink", "seeds", "", "Give the seeds"),
        ("colink", "seeds", "only.org", "Co-link needs seeds on at least 2 sites"),
        ("colink", "max_pages", "2", "raise “Max pages”"),
        ("colink", "contact", "me", "an e-mail address or an http(s) URL"),
        ("census", "language", "Klingonish", "is not a language"),
        ("census", "known", "a.org b.con", "b.con"),
        ("topical", "keywords", "", "needs a topic"),
    ],
)
def test_launch_error_is_beside_its_field(page, mode, name, value, expected_text):
    fill_launch_form(page, mode, **{name: value})
    click_button(page, "Launch")
    assert_focused_error(page, f"#id_{name}", expected_text)
    expect(page.locator(f"#id_{name}")).to_have_value(value)


def test_unused_address_is_named_before_the_launch(page, app):
    crawl_count = len(app.execute_sql("SELECT id FROM web_crawl"))
    fill_launch_form(page, "interactor", seeds=TYPO_LINE)
    click_button(page, "Launch")
    assert_focused_error(page, "#id_seeds", "an unknown domain ending: juancole.con")
    assert len(app.execute_sql("SELECT id FROM web_crawl")) == crawl_count
    page.get_by_label("Launch without").check()
    click_button(page, "Launch")
    assert app.wait_for_end(app.get_newest_key()) == "finished"


def test_preset_overrides_invalid_iterations(page, app):
    fill_launch_form(page)
    page.get_by_label("My own").check()
    page.locator("#id_iterations").fill("0")
    click_button(page, "Launch")
    assert_focused_error(page, "#id_iterations", "greater than or equal to 1")
    page.get_by_label("Social network").check()
    page.locator("#id_title").press("Enter")
    page.wait_for_url("**/lobby/")
    assert "iterations: 1" in AppClient(app).get_text(f"/crawls/{app.get_newest_key()}/")


def test_changing_the_mode_retains_typed_values(page):
    typed_values = {"seeds": TYPO_LINE, "title": "Blogs", "exclude": "x.org", "contact": "me"}
    fill_launch_form(page, threshold="3", **typed_values)
    for label in "Census", "Co-link":
        page.get_by_text("Choose another mode").click()
        page.get_by_role("link", name=label).first.click()
        for name, value in typed_values.items():
            expect(page.locator(f"#id_{name}")).to_have_value(value)
    expect(page.locator("#id_threshold")).to_have_value("3")


def test_mistyped_seed_edit_stays_in_its_field(page):
    open_seed_list(page, "only words")
    assert_focused_error(page, "#id_text", "no web address")
    open_seed_list(page, "a.org b.org")
    page.get_by_label("Seed 1", exact=True).fill("c.org")
    page.get_by_label("Seed 2", exact=True).fill("b.ogr")
    click_button(page, "Save")
    assert_focused_error(page, "[aria-label='Seed 2']", "an unknown domain ending: b.ogr")
    expect(page.get_by_label("Seed 2", exact=True)).to_have_value("b.ogr")
    expect(page.get_by_label("Seed 1", exact=True)).to_have_value("http://c.org/")
    assert "Saved" not in page.inner_text("main")


def test_download_includes_unsaved_edits(page):
    open_seed_list(page, "a.org b.org")
    for host in "c.org", "d.org":
        page.get_by_label("Seed 1", exact=True).fill(host)
        with page.expect_download() as download:
            page.get_by_text("Download", exact=True).click()
        urls = Path(download.value.path()).read_text().split()
        assert urls == [f"http://{host}/", "http://b.org/"]


def test_next_page_starts_at_the_first_unseen_seed(page):
    open_seed_list(page, " ".join(f"n{index}.org" for index in range(150)))
    for index in range(3):
        page.get_by_label(f"Remove http://n{index}.org/").check()
    click_button(page, "Next")
    expect(page.locator("[name=url]").first).to_have_value("http://n100.org/")
    click_button(page, "Previous")
    expect(page.locator("[name=url]").first).to_have_value("http://n3.org/")


def test_enter_in_a_curate_cell_moves_down_and_errors_mark_the_cell(page, app, crawl_key):
    page.goto(f"/crawls/{crawl_key}/curate/")
    newest_key, countries = app.get_newest_key(), page.locator("[name=actor_country]")
    countries.nth(1).fill("Atlantis")
    countries.nth(1).press("Enter")
    expect(countries.nth(2)).to_be_focused()
    click_button(page, "Analyse again")
    assert_focused_error(page, "[name=actor_country] >> nth=1", "'Atlantis' is not a known country")
    countries.nth(1).fill("")
    page.locator("[name=actor_merge_into]").first.fill("nobody")
    click_button(page, "Analyse again")
    assert_focused_error(page, "[name=actor_merge_into] >> nth=0", "“Merge into” takes a site")
    assert app.get_newest_key() == newest_key


def test_split_is_offered_on_editable_rows_and_a_dropped_part_is_reported(page, app, crawl_key):
    page.goto(f"/crawls/{crawl_key}/curate/")
    editable_sites = page.locator("[name=actor_site]:not([readonly])")
    expect(page.locator("select[name=actor_split]")).to_have_count(editable_sites.count())
    editable_sites.first.fill(f"{SEEDS[0]}/2")
    page.locator("select[name=actor_split]").first.select_option("yes")
    click_button(page, "Analyse again")
    analysis_key = app.get_newest_key()
    assert app.wait_for_end(analysis_key) == "finished"
    page.goto(f"/crawls/{analysis_key}/")
    expect(page.locator("main")).to_contain_text(f"Split off, but not in the core: {SEEDS[0]}/2.")


def test_map_form_focuses_an_invalid_option(page, crawl_key):
    page.goto(f"/crawls/{crawl_key}/maps/?top=0")
    assert_focused_error(page, "#id_top", "greater than or equal to 1")


@pytest.mark.parametrize(
    ("query", "name", "expected_text"),
    [
        ("colour=tag", "colour", "has a tag"),
        ("terms=wind", "terms", "“Keep text” on"),
        ("min_inlinks=999", "min_inlinks", "999"),
    ],
)
def test_map_drawing_error_is_beside_its_field(page, crawl_key, query, name, expected_text):
    page.goto(f"/crawls/{crawl_key}/maps/?{query}")
    assert_focused_error(page, f"#id_{name}", expected_text)
    expect(page.locator("iframe")).to_have_count(0)


def test_image_download_error_is_beside_its_field(page, crawl_key):
    page.goto(f"/crawls/{crawl_key}/maps/?width=1200&dpi=2400")
    page.get_by_role("link", name="PNG").click(timeout=90_000)
    assert_focused_error(page, "#id_dpi", "million pixels")


def test_audit_report_advises_no_command_line_option(page, client, web_server):
    web_server.pages["own.org/"] = make_page("/private", "/1")
    web_server.pages["own.org/robots.txt"] = "User-agent: *\nDisallow: /private"
    key = client.run_crawl("audit", seeds="own.org", external=[])
    page.goto(f"/crawls/{key}/files/report.html")
    report = page.inner_text("body")
    assert "allow issuespider there" in report
    assert not COMMAND_LINE_ADVICE.search(report)


def test_empty_network_advice_uses_the_form_labels(page, client):
    key = client.run_crawl(threshold=9, depth=1, links="content")
    page.goto(f"/crawls/{key}/files/report.html")
    advice = page.inner_text("#diagnosis")
    assert "“Co-link by” set to “site”" in advice
    assert "“Depth” set to 2" in advice
    assert not COMMAND_LINE_ADVICE.search(page.inner_text("body"))
    assert not COMMAND_LINE_ADVICE.search(client.get_text(f"/crawls/{key}/"))


def test_failures_advise_no_command_line_option(client, crawl_key, tmp_path):
    for query in "colour=tag", "terms=wind":
        message = extract_text(client.get(f"/crawls/{crawl_key}/map.html?{query}"))
        assert "cannot be made" in message
        assert not COMMAND_LINE_ADVICE.search(message)
    with AppServer(tmp_path / "crawls") as guarded_app:
        client = AppClient(guarded_app)
        key = client.launch_crawl("snowball", seeds=guarded_app.url)
        assert guarded_app.wait_for_end(key) == "failed"
        message = client.get_text(f"/crawls/{key}/")
        assert "private address" in message
        assert not COMMAND_LINE_ADVICE.search(message)

"""End-to-end workflows of one user: seeds, crawls, maps, files, re-analysis and series."""

import csv
import json
import shutil
from contextlib import closing
from pathlib import Path

import pytest
from msgspec.structs import replace

from analysis.modes.registry import ALL_MODES
from exports.output_registry import OUTPUTS
from issuespider.storage.page_store import STORE_NAME, PageStore
from tests.support.browser import click_node, launch_chromium
from tests.support.http_server import wait_until
from tests.support.process_runner import CommandResult, run_cli, run_crawl
from tests.support.web_app import SEEDS, AppClient, extract_text


@pytest.fixture(scope="module")
def key(app):
    return AppClient(app).run_crawl(title="Énergie du vent", by="site")


def load_result(app, key):
    return CommandResult(0, "", "", app.get_crawl_directory(key))


def test_workflow_from_pasted_text_to_map_and_download(app):
    with launch_chromium() as browser:
        page = browser.new_page(viewport={"width": 1440, "height": 1400})
        errors = []
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.goto(app.url)
        page.get_by_label("Paste anything").fill(f"See {' and '.join(SEEDS)}, or wrong.org.")
        page.get_by_role("button", name="Find the addresses").press("Enter")
        page.get_by_role("button", name="Check the seeds").press("Enter")
        page.locator("#status-counts", has_text=f"{len(SEEDS)} fine, 1 dead").wait_for()
        page.get_by_label("Remove http://wrong.org/").press("Space")
        page.get_by_role("button", name="Use for a crawl").press("Enter")
        page.get_by_role("link", name="Co-link").press("Enter")
        assert len(page.get_by_label("Seeds", exact=True).input_value().split()) == len(SEEDS)
        page.get_by_label("Name").fill("A first map")
        page.get_by_label("Social network").press("Space")
        page.get_by_label("Co-link by").select_option("site")
        page.get_by_text("Advanced").press("Enter")
        page.get_by_label("Delay").fill("0.3")
        page.get_by_role("button", name="Launch").press("Enter")
        page.locator(".latest li").first.wait_for()
        page.locator(".card").get_by_role("link", name="A first map").press("Enter")
        page.get_by_role("link", name="Open the map").press("Enter")

        run = load_result(app, app.get_newest_key())
        page.frame_locator("iframe").locator("[data-ready]").wait_for()
        click_node(page, run.core[2], page.query_selector("iframe"))
        assert "iterations: 1" in page.frames[1].inner_text("header")

        page.get_by_role("link", name="Downloads").press("Enter")
        with page.expect_download() as download:
            page.get_by_role("link", name="actors.csv").press("Enter")
        assert download.value.suggested_filename == "A-first-map-actors.csv"
        assert Path(download.value.path()).read_bytes() == run.tables["actors.csv"]
        assert not errors


def test_tables_match_the_command_line(app, key, web_server, out):
    cli_result = run_crawl("colink", out, proxy=web_server.proxy, seeds=SEEDS, by="site")
    assert load_result(app, key).tables == cli_result.tables


@pytest.mark.parametrize("mode", [name for name in ALL_MODES if name != "colink"])
def test_every_mode_runs_from_its_form(app, client, mode):
    fields = {
        "topical": {"keywords": "page", "examples": SEEDS[0], "max_pages": 12},
        "sample": {"waves": 3, "wave_size": 5, "sample_size": 5},
        "census": {"record": "on", "known": "s1.org\ns2.org"},
        "audit": {"seeds": SEEDS[0], "concurrency": 2, "external": []},
    }
    key = client.run_crawl(mode, **fields.get(mode, {}))
    assert "report.html" in client.get_text(f"/crawls/{key}/downloads/")
    assert client.get(f"/crawls/{key}/files/report.html").ok
    assert SEEDS[0] in client.get_text(f"/new/{mode}/?like={key}")


def test_seed_list_saves_edits_and_reports_skipped_lines(client):
    table = "Our list\nname;site\nÉcole;a.org\nB;b.org\nC;c.org\nA;www.a.org".encode("utf-16")
    response = client.submit_form("/seeds/", {"file": ("list.csv", table)})
    assert "Saved 3 seeds. Left out 1 duplicate." in extract_text(response)
    assert "line 1: no web address: Our list" in extract_text(response)
    path = response.url.removeprefix(client.app.url)
    edits = {"url": ["d.org/links", "http://b.org/", "http://c.org/"], "remove": "http://c.org/"}
    client.submit_form(path, action="save", text="and e.org", title="Mine", **edits)
    expected = ["http://d.org/links", "http://b.org/", "http://e.org/"]
    assert client.get(f"{path}seeds.txt").text.split() == expected
    assert "Mine" in client.get_text("/seeds/")
    assert "no web address in that" in extract_text(
        client.submit_form("/seeds/", text="only words")
    )


def test_seed_edits_survive_pagination_and_an_invalid_upload(client):
    urls = [f"http://n{index}.org/" for index in range(150)]
    path = client.submit_form("/seeds/", text=" ".join(urls)).url.removeprefix(client.app.url)
    assert "100 to 149 of 149" in extract_text(
        client.submit_form(path, action="next", remove=urls[0])
    )
    response = client.submit_form(
        path, {"file": ("a.xlsx", b"PK\3\4")}, action="use", remove=urls[1]
    )
    assert "Choose again: a.xlsx" in extract_text(response)
    assert client.get(f"{path}seeds.txt").text.split() == urls[2:]


def test_invalid_form_reports_the_error_and_retains_input(app, client):
    initial_paths = sorted(app.directory.iterdir())
    response = client.submit_form("/new/colink/", seeds="only.org", title="Kept")
    assert "needs seeds on at least 2 sites" in extract_text(response)
    assert 'value="Kept"' in response.text
    assert sorted(app.directory.iterdir()) == initial_paths


def test_unreachable_seeds_are_reported(app, client):
    response = client.submit_form("/new/colink/", seeds="gone.org\nlost.org\nslip", title="𝐁" * 300)
    assert "line 3: no web address: slip" in extract_text(response)
    key = app.get_newest_key()
    assert app.wait_for_end(key) == "failed"
    assert "No seed could be read" in client.get_text("/lobby/")
    assert "http://lost.org/" in client.get_text(f"/new/colink/?like={key}")


def test_maps_use_the_options_title_and_legend(app, client):
    key = client.run_crawl(by="site")
    client.submit_form(f"/crawls/{key}/edit/", title="--renamed <b>", legend="Our legend")
    svg = client.get(f"/crawls/{key}/map.svg?kind=circle&top=3").text
    assert "--renamed &lt;b" in svg
    assert "Our legend" in svg
    assert svg.count("<a ") == 3
    response = client.get(f"/crawls/{key}/map.html?colour=tag")
    assert (response.status_code, "No actor has a tag" in response.text) == (422, True)


def test_exports_match_the_command_line(app, client, key, tmp_path):
    run_cli("export", app.get_crawl_directory(key), "--output", tmp_path)
    for name in ("core_matrix", "graphml"):
        file = (tmp_path / OUTPUTS[name].file_name).read_bytes()
        assert client.get(f"/crawls/{key}/exports/{name}").content == file
    assert "workbook.xlsx" in client.get_text(f"/crawls/{key}/downloads/")


def test_curation_creates_an_analysis_and_retains_overrides(app, client, key):
    first, second, third = (core := load_result(app, key).core)[:3]
    blank_cells = [""] * len(core)
    cells = {
        "actor_name": ["Société A", *blank_cells],
        "actor_force": ["", "", "out", *blank_cells],
    }
    client.submit_form(
        f"/crawls/{key}/curate/", actor_merge_into=["", first, *blank_cells], max_pages=900, **cells
    )
    analysis_key = app.get_newest_key()
    assert app.wait_for_end(analysis_key) == "finished"
    assert {second, third}.isdisjoint(load_result(app, analysis_key).core)
    assert "max_pages: 900" in client.get_text(f"/crawls/{analysis_key}/")
    assert "(curated)" in client.get_text("/archive/?q=SOCIÉTÉ")
    client.submit_form(f"/crawls/{analysis_key}/curate/", depth=3, fetch="on")
    fetched_key = app.get_newest_key()
    assert app.wait_for_end(fetched_key) == "finished"
    table = client.get(f"/crawls/{fetched_key}/actors-table.csv").text.splitlines()
    rows = {row["site"]: row for row in csv.DictReader(table)}
    overrides = rows[first]["name"], rows[second]["merge_into"], rows[third]["force"]
    assert overrides == ("Société A", first, "out")
    assert load_result(app, key).core == core


def test_large_actors_table_is_inherited_by_analyses_and_crawls(app, client, key):
    def load_actor_rows(key):
        return json.loads(
            app.execute_sql("SELECT options FROM web_crawl WHERE key = ?", key)[0][0]
        )["actors"]["rows"]

    lines = [
        "site,name,force,contry",
        f"{load_result(app, key).core[0]},=1+1,in,",
        "bücher.org,@home,,",
        *(f"n{index}.org,-{index},," for index in range(600)),
    ]
    client.submit_form(f"/crawls/{key}/curate/", {"actors": ("t.csv", "\n".join(lines))})
    first = app.get_newest_key()
    table = load_actor_rows(first)
    assert (app.wait_for_end(first), len(table)) == ("finished", 602)
    overview = client.get_text(f"/crawls/{first}/")
    assert "Did you mean country?" in overview
    assert "line 3: no page of this crawl is on bücher.org" in overview
    assert "601 sites in all are absent" in overview
    assert overview.count("no page of this crawl") == 5
    assert str(app.directory) not in overview
    assert "more sites are kept" in client.get_text(f"/crawls/{first}/curate/")
    client.submit_form(f"/crawls/{first}/curate/")
    client.post_fields(f"/crawls/{(second := app.get_newest_key())}/stop/")
    assert load_actor_rows(second) == table
    assert "depends on it" in extract_text(client.post_fields(f"/crawls/{first}/delete/"))
    for fields, expected in ({}, table), ({"keep": []}, []):
        client.submit_form(f"/new/colink/?like={first}", **fields)
        client.post_fields(f"/crawls/{app.get_newest_key()}/stop/")
        assert load_actor_rows(app.get_newest_key()) == expected


def test_another_mode_inherits_seeds_but_not_method_options(client, key):
    page = client.get(f"/new/census/?like={key}").text
    assert SEEDS[0] in page
    assert 'name="depth" value="1"' in page


def test_the_archive_finds_titles_and_actors(app, client, key):
    top = load_result(app, key).read_table("actors")[0]
    assert f"{top['site']}{top['inlinks_by_site']}" in client.get_text("/archive/?q=éNERGIE")
    assert "Énergie du vent" in client.get_text(f"/archive/?q=https://www.{top['site']}/news")
    assert "Énergie du vent" in client.get_text(f"/archive/actor/?site={top['site']}")
    assert "No title or actor" in client.get_text("/archive/?q=%25")


def test_cli_crawls_are_indexed_and_deletion_keeps_user_files(app, client, web_server):
    run = run_crawl(
        "interactor", app.directory / "typed", proxy=web_server.proxy, seeds=SEEDS, title="Typed"
    )
    for name in ("broken", "newer"):  # invalid stores must not block the indexing of others
        (app.directory / name).mkdir()
    (app.directory / "broken" / STORE_NAME).write_text("no store")
    with closing(PageStore.open_path(run.out)) as store:
        store.copy_to(
            app.directory / "newer" / STORE_NAME, replace(store.load_header(), options={"by": 1})
        )
    run_cli("analyse", run.out, "--title", "Second analysis")
    wait_until(lambda: "Second analysis" in client.get_text("/archive/?q=second analysis"))
    shutil.rmtree(run.out / "analyses")
    wait_until(lambda: "Second analysis" not in client.get_text("/crawls/"))
    (run.out / "notes.txt").write_text("mine")
    ((key,),) = app.execute_sql("SELECT key FROM web_crawl WHERE title = 'Typed'")
    client.post_fields(f"/crawls/{key}/delete/")
    assert [path.name for path in run.out.iterdir()] == ["notes.txt"]
    assert client.get(f"/crawls/{key}/").status_code == 404


@pytest.mark.parametrize("source", ["seeds", "network"])
def test_a_series_repeats_when_due_and_is_compared(app, client, source):
    first = client.run_crawl(by="site", exclude="s7.org")
    path = client.submit_form(f"/crawls/{first}/repeat/", source=source).url.removeprefix(app.url)
    app.execute_sql("UPDATE web_series SET due = '2020-01-01' WHERE key = ?", path.split("/")[2])
    wait_until(lambda: app.get_newest_key() != first)
    second = app.get_newest_key()
    assert app.wait_for_end(second) == "finished"
    seeds = [row["url"].split("/")[2] for row in load_result(app, second).read_table("seeds")]
    original_seeds = [
        row["url"].split("/")[2] for row in load_result(app, first).read_table("seeds")
    ]
    assert seeds == (original_seeds if source == "seeds" else load_result(app, first).core)
    assert "s7.org" not in load_result(app, second).core
    assert "Next:" in client.get_text(path)
    assert load_result(app, first).core[0] in client.get(f"{path}compared/ranks.csv").text
    assert app.get_newest_key() == second


def test_news_is_posted_as_text_and_removed(app, client):
    assert "<i>Down on Friday</i>" in extract_text(
        client.post_fields("/lobby/news/", text="<i>Down on Friday</i>")
    )
    assert "No news" in extract_text(client.post_fields("/lobby/news/", remove=1))


def test_uploaded_site_rules_are_inherited(app, client):
    rules = {"site_rules": ("rules.toml", b'[hosts]\nshorteners = ["go.example"]')}
    first_key = client.run_crawl(files=rules, iterations=1, preset="own")
    form_path = f"/new/colink/?like={first_key}"
    assert "method_version" not in client.get(form_path).text
    client.submit_form(form_path)
    second_key = app.get_newest_key()
    assert second_key != first_key
    assert app.wait_for_end(second_key) == "finished"
    assert "site_rules: custom" in client.get_text(f"/crawls/{second_key}/")
    response = client.submit_form(form_path, {"site_rules": ("bad.toml", b"[host]")})
    assert "bad.toml: unknown key 'host'" in extract_text(response)


def test_settings_from_method_version_1_use_the_current_defaults(app, client):
    old_key = client.run_crawl(iterations=1, preset="own", tie_break="name", max_redirect_checks=0)
    form_path = f"/new/colink/?like={old_key}"
    assert '<option value="name" selected>' in client.get(form_path).text
    update = "UPDATE web_crawl SET options = json_set(options, '$.method_version', 1) WHERE key = ?"
    app.execute_sql(update, old_key)
    form = client.get(form_path).text
    assert '<option value="hash" selected>' in form
    assert 'name="max_redirect_checks" value="2000"' in form

"""Stores that release 0.1.0 wrote open, resume and are analysed by that release's method."""

import shutil
from pathlib import Path

import pytest

from issuespider import open_crawl
from tests.integration.release.sample_web import OPTIONS, PAGES, SEEDS
from tests.support.process_runner import CommandResult, run_cli, run_crawl

DATA_DIRECTORY = Path(__file__).parent / "data"


def assert_tables_match(run, mode):
    """Compare the columns that the release wrote, since later ones are added at the end."""
    for name in ("actors", "ties", "links", "pages"):
        expected = CommandResult(0, "", "", DATA_DIRECTORY / mode).read_table(name)
        assert [{key: row[key] for key in expected[0]} for row in run.read_table(name)] == expected


@pytest.mark.parametrize("mode", OPTIONS)
def test_a_finished_crawl_opens_unchanged_and_is_complete(mode, tmp_path):
    directory = shutil.copytree(DATA_DIRECTORY / mode, tmp_path / mode)
    with open_crawl(directory) as result:
        expected_sites = [
            row["site"] for row in CommandResult(0, "", "", directory).read_table("actors")
        ]
        assert list(result.actors["site"]) == expected_sites
        assert (result.options.method_version, result.options.tie_break) == (1, "name")
    run = run_cli("analyse", directory, out=directory / "analyses/1")
    assert "--fetch to get" not in run.stderr
    assert_tables_match(run, mode)
    store_name = f"{mode}/crawl.sqlite"
    assert (tmp_path / store_name).read_bytes() == (DATA_DIRECTORY / store_name).read_bytes()


def test_unfinished_crawl_resumes_with_its_original_command(web, out):
    web.pages = PAGES
    shutil.copytree(DATA_DIRECTORY / "unfinished", out)
    run = run_crawl("colink", out, proxy=web.proxy, seeds=SEEDS, **OPTIONS["colink"])
    assert "Resuming" in run.stderr
    assert_tables_match(run, "colink")


def test_an_analysis_can_apply_the_current_method(web, out, tmp_path):
    web.pages = PAGES
    shutil.copytree(DATA_DIRECTORY / "colink", out)
    flags = "--method-version=2", "--tie-break=hash", "--max-redirect-checks=2000", "--fetch"
    run = run_cli("analyse", out, *flags, proxy=web.proxy, out=out / "analyses/1")
    expected = run_crawl(
        "colink", tmp_path / "new", proxy=web.proxy, seeds=SEEDS, **OPTIONS["colink"]
    )
    assert (run.core, run.ties) == (expected.core, expected.ties)
    assert "web.archive.org" not in run.core


def test_result_tables_of_schema_version_1_open_without_a_rebuild(tmp_path):
    directory = shutil.copytree(DATA_DIRECTORY / "census", tmp_path / "census")
    shutil.copytree(DATA_DIRECTORY / "schema_1", directory, dirs_exist_ok=True)
    metadata_path = directory / "result/metadata.json"
    modification_time = metadata_path.stat().st_mtime_ns
    with open_crawl(directory) as result:
        for name in ("actors", "ties", "links"):
            expected = CommandResult(0, "", "", directory).read_table(name)
            table = getattr(result, name)[list(expected[0])].astype(str)
            assert table.replace({"True": "true", "False": "false"}).to_dict("records") == expected
        assert "max_sites left" in result.completeness
    assert metadata_path.stat().st_mtime_ns == modification_time

"""`issuespider export` and `issuespider.open_crawl` on a real crawl."""

import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from functools import partial

import networkx as nx
import pandas as pd
import pytest

import issuespider
from analysis.errors import UserError
from exports.output_registry import OUTPUTS
from exports.tables import actor_tables
from exports.tables.registry import TABLE_BUILDERS
from issuespider.cli import main
from tests.support import process_runner
from tests.support.http_server import MockWebServer, make_page
from tests.support.sample_sites import ISSUE_WEB, SEEDS

MANUAL = (process_runner.ROOT / "docs" / "data.md").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def crawls(tmp_path_factory):
    directory = tmp_path_factory.mktemp("crawls")
    with MockWebServer(ISSUE_WEB | {"f.org/": make_page("http://e.gov/", title="=NA")}) as web:
        start_crawl = partial(
            process_runner.start_crawl, seeds=SEEDS, proxy=web.proxy, title="An issue"
        )
        processes = [start_crawl(mode, directory / mode) for mode in ("colink", "interactor")]
        assert [process.wait_for_result().exit_code for process in processes] == [0, 0]
    return directory


@pytest.fixture
def directory(crawls, tmp_path):
    return shutil.copytree(crawls / "colink", tmp_path / "crawls" / "demo")


def run_export(capsys, *arguments, exit_code=0):
    with pytest.raises(SystemExit) as raised:
        main(["export", *map(str, arguments)])
    captured = capsys.readouterr()
    assert (raised.value.code or 0) == exit_code, captured.err
    return captured.out + captured.err


def read_files(directory):
    return {path.name: path.read_bytes() for path in directory.glob("[!.]*") if path.is_file()}


def test_all_outputs_are_written_to_the_exports_directory(directory):
    run = process_runner.run_cli("export", directory)
    paths = [directory / "exports" / output.file_name for output in OUTPUTS.values()]
    assert (run.stdout.splitlines(), run.stderr) == (list(map(str, paths)), "")
    assert sorted((directory / "exports").glob("[!.]*")) == sorted(paths)
    assert (directory / "exports/core_ties.csv").read_bytes() == (
        directory / "ties.csv"
    ).read_bytes()
    assert sorted(nx.read_gexf(directory / "exports/core.gexf")) == ["e.gov", "f.org"]
    assert len(nx.read_gexf(directory / "exports/core_pages.gexf")) == 2


def test_selected_outputs_are_written_to_the_output_directory(directory, tmp_path, capsys):
    output_directory = tmp_path / "new" / "directory"
    run_export(
        capsys,
        directory / "crawl.sqlite",
        "--output",
        output_directory,
        "Pajek",
        "all-ties",
        "core.dl",
    )
    assert sorted(read_files(output_directory)) == ["all_ties.csv", "core.dl", "core.net"]


def test_default_outputs_are_not_modified(directory, capsys):
    original_files = read_files(directory)
    run_export(capsys, directory, "--output", directory)
    assert original_files.items() < read_files(directory).items()


def test_page_graph_requires_by_page(crawls, tmp_path, capsys):
    command = capsys, crawls / "interactor", "--output", tmp_path
    assert "by=page" in run_export(*command, "xml", "pages_gexf", exit_code=2)
    assert not read_files(tmp_path)
    run_export(*command)
    assert len(read_files(tmp_path)) == len(OUTPUTS) - 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([".", "grapml"], "There is no output 'grapml'. Did you mean graphml?"),
        (["nowhere"], "nowhere is not a crawl's directory: it has no crawl.sqlite."),
        ([".", "--output", "ties.csv"], "--output must be a directory, but ties.csv is a file."),
        ([".", "--output", "ties.csv/a"], "ties.csv/a: Not a directory."),
    ],
)
def test_invalid_arguments_print_one_error(arguments, message, directory, capsys, monkeypatch):
    monkeypatch.chdir(directory)
    original_files = sorted(directory.iterdir())
    assert run_export(capsys, *arguments, exit_code=2) == f"Error: {message}\n"
    assert sorted(directory.iterdir()) == original_files


def test_import_and_help_load_no_slow_module():
    script = """if True:
        import atexit, sys, issuespider
        assert not {"analysis", "exports"} & set(sys.modules)
        slow_modules = {"numpy", "pandas", "scipy", "networkx", "xlsxwriter", "scrapy"}
        atexit.register(lambda: print(slow_modules & set(sys.modules)))
        from issuespider.cli import main
        main(["export", "--help"])
    """
    help_text = subprocess.check_output(
        [sys.executable, "-c", script], text=True, cwd=process_runner.ROOT
    )
    assert help_text.endswith("set()\n")
    assert all(f"  {name} " in help_text for name in OUTPUTS)


def test_open_crawl_returns_typed_tables_and_a_graph(directory):
    crawl = issuespider.open_crawl(str(directory))
    assert repr(crawl) == "<Crawl 'An issue': colink, 2 core sites, 2 ties>"
    assert all(isinstance(getattr(crawl, name), pd.DataFrame) for name in TABLE_BUILDERS)
    assert crawl.links is crawl.links
    assert crawl.actors.set_index("site").title["f.org"] == "=NA"
    assert ",'=NA," in (directory / "actors.csv").read_text()
    assert (crawl.actors.is_seed.dtype, crawl.pages.status.dtype) == (bool, "Int64")
    assert len(crawl.links) == len(pd.read_csv(directory / "links.csv"))
    assert crawl.core_matrix.loc["e.gov", "f.org"] == 2
    assert list(crawl.graph.edges(data="weight")) == [("f.org", "e.gov", 1), ("e.gov", "f.org", 2)]
    assert crawl.graph.nodes["e.gov"]["pagerank"] == 0.5


def test_truncation_warning_points_to_the_caller(directory, monkeypatch):
    monkeypatch.setitem(
        TABLE_BUILDERS, "all_matrix", partial(actor_tables.build_full_matrix, limit=1)
    )
    with pytest.warns(UserWarning, match="all_matrix: Cut to the top 1 of") as caught:
        assert issuespider.open_crawl(directory).all_matrix.shape == (1, 1)
    assert caught[0].filename == __file__


def test_incomplete_result_warns(directory, capsys):
    with closing(sqlite3.connect(directory / "crawl.sqlite")) as store, store:
        store.execute("DELETE FROM pages WHERE url = 'http://e.gov/more'")
    warning = "This result is incomplete. Pages not fetched: 1."
    assert warning in run_export(capsys, directory, "xml")
    assert 'outcome="not fetched"' in (directory / "exports/source.xml").read_text()
    with pytest.warns(UserWarning, match=warning):
        issuespider.open_crawl(directory)


def test_closed_crawl_retains_built_tables(directory):
    with issuespider.open_crawl(directory) as crawl:
        actors = crawl.actors
    assert crawl.actors is actors
    with pytest.raises(UserError, match="is closed"):
        _ = crawl.links
    with pytest.raises(UserError, match="not a crawl's directory"):
        issuespider.open_crawl(directory.parent)


def test_the_manuals_example_runs(directory, monkeypatch, capsys):
    monkeypatch.chdir(directory.parent.parent)
    exec(re.search(r"```python\n(.*?)```", MANUAL, re.DOTALL)[1], {})
    assert "to http://f.org/" in capsys.readouterr().out


def test_the_manual_names_every_output_and_column(directory):
    crawl = issuespider.open_crawl(directory)
    tables = (name for name in OUTPUTS.keys() & TABLE_BUILDERS.keys() if "matrix" not in name)
    columns = {column for name in tables for column in getattr(crawl, name)}
    assert OUTPUTS.keys() | columns <= set(re.findall(r"[`,](\w+)(?=[`,])", MANUAL))


def test_seed_sensitivity_is_keyed_by_display_name(web, out):
    web.pages = {f"{seed}.org/": make_page("http://xn--bcher-kva.de/") for seed in "ab"}
    process_runner.run_crawl("colink", out, proxy=web.proxy, seeds="a.org b.org", iterations=1)
    with issuespider.open_crawl(out) as result:
        assert result.firmness.dropped_without == {"bücher.de": ["http://a.org/", "http://b.org/"]}

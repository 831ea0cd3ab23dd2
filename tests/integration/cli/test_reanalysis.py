"""`analyse`, `actors` and seeds from a crawl, as users run them."""

import shutil
import signal
import threading

import pytest

from analysis.errors import UserError
from issuespider.cli import main
from issuespider.inputs.seeds import read_seeds
from issuespider.storage.result_loader import open_result
from tests.support.http_server import MockWebServer, make_page, make_redirect
from tests.support.process_runner import CommandResult, Process, run_cli, run_crawl
from tests.support.sample_sites import ISSUE_WEB, SEEDS

PAGES = ISSUE_WEB | {
    "a.org/deep": make_page("http://h.org/", "http://bit.ly/1"),
    "b.org/": make_page("http://c.org/", "http://d.com/report", "http://h.org/", "http://g.org/x"),
    "h.org/": make_page("http://e.gov/"),
    "bit.ly/1": make_redirect("http://h.org/"),
}


@pytest.fixture(scope="module")
def server():
    with MockWebServer(PAGES) as web:
        yield web


@pytest.fixture(scope="module")
def source_crawl(server, tmp_path_factory):
    out = tmp_path_factory.mktemp("first") / "crawl"
    return run_crawl("colink", out, proxy=server.proxy, seeds=SEEDS, iterations=1, title="Wind")


@pytest.fixture
def crawl_directory(source_crawl, server, out):
    shutil.copytree(source_crawl.out, out)
    server.requests.clear()
    return out


@pytest.fixture
def run_command(capsys, monkeypatch):
    """Run a command that needs no crawl in this process, which is quicker."""
    monkeypatch.setattr(
        "issuespider.runtime.garbage_collection.configure_garbage_collector", lambda: None
    )

    def run_command(*arguments, out=None, expect=0):
        with pytest.raises(SystemExit) as exit_info:
            main(list(map(str, arguments)))
        run = CommandResult(exit_info.value.code or 0, *capsys.readouterr(), out)
        assert run.exit_code == expect, run.stderr
        return run

    return run_command


def read_files(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir() if path.is_file()}


def list_requested_pages(server):
    return sorted(
        request.host + request.path for request in server.requests if request.path != "/robots.txt"
    )


def test_analysis_is_a_separate_crawl_and_keeps_its_source(
    run_command, source_crawl, crawl_directory, server
):
    original_files = read_files(crawl_directory)
    strict = run_command(
        "analyse", crawl_directory, "--exclude", "c.org", out=crawl_directory / "analyses/1"
    )
    assert (source_crawl.core, strict.core) == (["d.com", "c.org"], ["d.com"])
    assert "http://c.org/" not in strict.pages
    assert "Incomplete" not in strict.stderr
    with open_result(crawl_directory) as original, open_result(strict.out) as result:
        assert (result.started, result.finished) == (original.started, original.finished)
        assert (result.title, bool(result.analysed)) == ("Wind (changed: exclude)", True)
        assert result.network.options.iterations == 1
    reverted = run_command("analyse", strict.out, "--exclude", "", out=strict.out / "analyses/1")
    assert reverted.tables == source_crawl.tables
    assert (read_files(crawl_directory), server.requests) == (original_files, [])


def test_only_missing_pages_are_reported_and_fetched(
    run_command, crawl_directory, server, tmp_path
):
    options = "--depth", 3, "--title", "Deep"
    run = run_command("analyse", crawl_directory, *options, out=crawl_directory / "analyses/Deep")
    assert "Incomplete" in run.stderr
    assert run.pages["http://a.org/deep"]["outcome"] == "not fetched"
    run = run_cli("analyse", crawl_directory, *options, "--fetch", proxy=server.proxy, out=run.out)
    assert "Resuming" not in run.stderr
    assert list_requested_pages(server) == [
        "a.org/deep",
        "bit.ly/1",
    ]  # a redirect check stored h.org
    fresh = run_crawl(
        "colink", tmp_path / "new", proxy=server.proxy, seeds=SEEDS, iterations=1, depth=3
    )
    assert run.tables == fresh.tables


def test_unfetched_seeds_and_short_links_are_missing_and_not_dead(run_command, crawl_directory):
    seeds = "--seeds", "new.org", "bit.ly/2"
    run = run_command("analyse", crawl_directory, *seeds, out=crawl_directory / "analyses/1")
    assert [row["outcome"] for row in run.read_table("seeds")] == ["not crawled"] * 2
    assert "--fetch" in run.stdout
    with open_result(run.out) as result:
        assert result.network.missing_page_count == 2


def test_analysis_with_overrides_resumes_after_an_interrupt(
    run_command, crawl_directory, server, monkeypatch
):
    run_command("actors", crawl_directory)
    table = crawl_directory / "actors-table.csv"
    edited = table.read_text().replace("c.org,,,,,", "c.org,The C,NGO,Kenya,in,", 1)
    table.write_text(edited + "f.org,,,,out\nh.org,,,,in\ngone.org,,Press\n")
    arguments = "analyse", crawl_directory, "--actors", table, "--iterations", 2, "--fetch"
    is_requested, can_respond = threading.Event(), threading.Event()

    def delay_response(_):
        is_requested.set()
        can_respond.wait(60)
        return PAGES["e.gov/more"]

    monkeypatch.setitem(server.pages, "e.gov/more", delay_response)
    process = Process(["issuespider", *arguments], proxy=server.proxy)
    assert is_requested.wait(60)
    process.send_signal(signal.SIGINT)
    assert process.wait_for_result().exit_code == 130
    can_respond.set()
    run = run_cli(*arguments, proxy=server.proxy, out=crawl_directory / "analyses/1")
    assert sorted(run.core) == ["c.org", "e.gov", "h.org"]
    assert list_requested_pages(server) == [
        "e.gov/more",
        "e.gov/more",
    ]  # redirect checks stored the rest
    (actor,) = [row for row in run.read_table("actors") if row["site"] == "c.org"]
    assert (actor["name"], actor["tag"], actor["country"]) == ("The C", "NGO", "Kenya")
    assert "no page of this crawl is on gone.org" in run.stderr
    assert [path.name for path in (crawl_directory / "analyses").iterdir()] == ["1"]


def test_a_crawl_takes_the_table_and_keeps_it_without_the_file(server, out, tmp_path):
    table = tmp_path / "table.csv"
    table.write_text("site,tag,split\na.org/links,List,yes\nc.orgg,Slip,\n")
    seeds = ["a.org", "a.org/links"]
    run = run_crawl("interactor", out, proxy=server.proxy, seeds=seeds, actors=table, workers=2)
    assert run.ties == {("a.org", "a.org/links"): 1, ("a.org/links", "a.org"): 1}
    assert "line 3: no page of this crawl is on c.orgg or links to it. Did you mean c.org?" in (
        run.stderr
    )
    table.unlink()
    with open_result(out) as result:
        assert [actor.tag for actor in result.network.core] == ["", "List"]


def test_an_unedited_table_changes_nothing_and_is_never_overwritten(
    run_command, source_crawl, crawl_directory
):
    table = crawl_directory / "edit.csv"
    run_command("actors", crawl_directory, "--output", table)
    run = run_command(
        "analyse", crawl_directory, "--actors", table, out=crawl_directory / "analyses/1"
    )
    assert (run.tables, run.stderr) == (source_crawl.tables, "")
    assert (
        "may hold your edits"
        in run_command("actors", crawl_directory, "--output", table, expect=2).stderr
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--degrees", "1"], "A colink crawl has no option 'degrees'"),
        (["--threshold", "0"], "threshold must be a whole number"),
        (["--fetch", "--speed", "warp"], "speed must be"),
        (["--actors", "none.csv"], "There is no file none.csv"),
        (["--exclude", "a.org"], "needs seeds on at least 2 sites"),
        (["--out", "."], "holds a crawl"),
        (["--out", ".", "--fetch"], "holds a crawl"),
        (["--seeds", "x.com/a", "x.com/b"], "No seed could be read"),
    ],
)
def test_a_refused_analysis_leaves_nothing(
    run_command, crawl_directory, monkeypatch, arguments, message
):
    monkeypatch.chdir(crawl_directory)
    original_files = read_files(crawl_directory)
    assert message in run_command("analyse", crawl_directory, *arguments, expect=2).stderr
    assert (read_files(crawl_directory), (crawl_directory / "analyses").exists()) == (
        original_files,
        False,
    )


def test_an_earlier_crawl_gives_seeds(source_crawl):
    out, core = source_crawl.out, ("http://d.com/report", "http://c.org/")
    assert read_seeds(str(out)).urls == read_seeds(f"{out}/:core").urls == core
    assert read_seeds(f"{out}:seeds").urls == ("http://a.org/", "http://b.org/")
    assert read_seeds(f"{out}:top1\nz.org").urls == (core[0], "http://z.org/")
    with pytest.raises(UserError, match="write seeds, core, top20"):
        read_seeds(f"{out}:top0")
    with pytest.raises(UserError, match="is not a crawl's directory"):
        read_seeds("crawls/typo:core")


def test_dropped_splits_and_absent_sites_are_summarised(server, out, tmp_path):
    table = tmp_path / "table.csv"
    rows = [f"n{index}.org,Tag,," for index in range(366)]
    table.write_text("\n".join(["site,tag,force,split", *rows, "c.orgg,,out,", "e.gov/more,,,yes"]))
    seeds = "a.org, juancole.con, b.org"
    run = run_crawl("colink", out, proxy=server.proxy, seeds=seeds, actors=table)
    assert "Not a seed: line 1: an unknown domain ending: juancole.con\n" in run.stderr
    assert "Split off, but not in the core: e.gov/more." in run.stdout
    assert run.stderr.count("no page of this crawl") == 5
    assert "Did you mean c.org?" in run.stderr
    assert "367 sites in all are absent from this crawl." in run.stderr

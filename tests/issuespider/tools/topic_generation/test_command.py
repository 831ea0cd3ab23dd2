import pytest

from issuespider.cli import main
from issuespider.tools.topic_generation.formats import read_topics
from tests.support.foreign_archives import (
    build_http_response,
    build_record,
    build_response_record,
    compress_per_record,
)
from tests.support.http_server import make_page, make_redirect
from tests.support.process_runner import run_cli, run_crawl

SAMPLE_ARGUMENTS = ["directory.tsv", "--topic-level", "2", "--min-targets", "1"]


@pytest.fixture(autouse=True)
def directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(
        "issuespider.runtime.garbage_collection.configure_garbage_collector", lambda: None
    )
    (tmp_path / "directory.tsv").write_text(
        "category\turl\ttitle\tdescription\nTop/Science/Owls\thttp://owls.org/\tOwls\tAt night.\n"
    )
    links = [f"s{n}.org/,hub.org/" for n in range(30)] + ["hub.org/,owls.org/"]
    (tmp_path / "edges.csv").write_text("\n".join(links))
    return tmp_path


def run_topics(*arguments):
    with pytest.raises(SystemExit) as exit_info:
        main(["topics", *arguments])
    return exit_info.value.code or 0


def generate_seeds(directory, *backlinks):
    assert run_topics(*SAMPLE_ARGUMENTS, "--backlinks", *backlinks) == 0
    files = directory / "targets.txt", directory / "seeds.txt"
    (topic,) = read_topics(*files)
    for file in files:
        file.unlink()
    return topic.seeds


def test_seeds_made_later_are_the_same_and_nothing_is_overwritten(directory):
    run = run_cli("topics", *SAMPLE_ARGUMENTS, "--backlinks", "edges.csv", cwd=directory)
    assert "Wrote 1 topic to targets.txt and seeds.txt" in run.stdout
    assert run_topics(*SAMPLE_ARGUMENTS, "--targets", "later/t.txt") == 0
    assert run_topics("targets=later/t.txt", "seeds=later/s.txt", "backlinks=edges.csv") == 0
    files = {path.name: path.read_text() for path in directory.rglob("*.txt")}
    assert (files["t.txt"], files["s.txt"]) == (files["targets.txt"], files["seeds.txt"])
    assert "DESCRIPTION(0): Owls At night.\n" in files["seeds.txt"]

    assert run_topics(*SAMPLE_ARGUMENTS) == 2
    assert run_topics(*SAMPLE_ARGUMENTS, "--backlinks", "edges.csv", "--random-seed", "1") == 2
    assert run_topics(*SAMPLE_ARGUMENTS, "--backlinks", "edges.csv", "--targets", "new.txt") == 2
    assert {path.name: path.read_text() for path in directory.rglob("*.txt")} == files


def test_a_failure_writes_nothing(directory, capsys):
    assert run_topics(*SAMPLE_ARGUMENTS, "--backlinks", "edges.csv", "--exclude", "hub.org") == 2
    assert "gets seeds" in capsys.readouterr().err
    assert sorted(path.name for path in directory.iterdir()) == ["directory.tsv", "edges.csv"]


def test_a_crawl_and_its_recording_give_inner_links_and_redirects(directory, web):
    web.pages = {
        "hub.org/": make_page("/links"),
        "hub.org/links": make_page("http://old.org/"),
        "old.org/": make_redirect("http://owls.org/"),
        "owls.org/": make_page(),
    }
    seeds = ["http://hub.org/", "http://old.org/"]
    run_crawl("interactor", directory / "crawl", seeds=seeds, record=True, proxy=web.proxy)
    expected = ("http://hub.org/", "http://hub.org/links")
    assert (
        generate_seeds(directory, "crawl")
        == generate_seeds(directory, "crawl/crawl.warc.gz")
        == expected
    )
    assert generate_seeds(directory, "crawl/links.csv") == expected[1:]


def test_another_tools_archive_joins_an_edge_list(directory):
    records = [
        build_response_record("http://a.org/", make_page("http://old.org/")),
        build_record(
            "response", "http://old.org/", build_http_response(status=301, Location="http://b.org/")
        ),
        build_record(
            "response",
            "http://gone.org/",
            build_http_response(make_page("http://b.org/"), status=404),
        ),
    ]
    (directory / "other.warc.gz").write_bytes(compress_per_record(records))
    (directory / "more.txt").write_text("b.org/ owls.org/\nhttps://curlie.org/Science owls.org/\n")
    assert generate_seeds(directory, "*.warc.gz", "more.txt") == ("http://a.org/", "http://b.org/")

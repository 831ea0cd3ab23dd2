import gzip
import json
from datetime import datetime

import msgspec
import pytest

from analysis.errors import UserError
from analysis.postprocessing.term_frequencies import count_terms
from analysis.text.classifier import Model
from issuespider.storage.result_loader import open_result
from issuespider.tools.training.examples import ExampleCollector
from tests.support.http_server import MockWebServer, make_page
from tests.support.process_runner import run_crawl


def write_model(path, word):
    model = Model(name=word, intercept=-3, features=word, idf=(1,), weights=(6,))
    path.write_bytes(msgspec.json.encode(model))
    return path


def read_entries(path):
    lines = gzip.decompress(path.read_bytes()).splitlines()
    return {entry["site"].partition(".")[0]: entry for entry in map(json.loads, lines)}


@pytest.fixture(scope="module")
def census(tmp_path_factory):
    directory = tmp_path_factory.mktemp("census")
    with MockWebServer() as web:
        links = "".join(f"<a href={web.get_url(f'{name}.localhost/')}></a>" for name in "bcd")
        web.pages = {
            "a.localhost/": f"<title>A</title><p>Heron, heron and finch{links}",
            "b.localhost/": "<p>A heron",
            "c.localhost/": "<p>Steam",
            "d.localhost/": "<p>Heron casino",
        }
        return run_crawl(
            "census",
            directory / "crawl",
            seeds=web.get_url("a.localhost/"),
            keep_text=True,
            model=write_model(directory / "m.json", "heron"),
            reject_model=write_model(directory / "r.json", "casino"),
        ).out


def test_a_corpus_has_scores_and_no_rejected_page(run_command, census):
    assert "reject_model: 1" in run_command("corpus", census)
    entries = read_entries(census / "corpus.jsonl.gz")
    assert {site: entry["core"] for site, entry in entries.items()} == {
        "a": True,
        "b": True,
        "c": False,
    }
    assert (entries["a"]["title"], entries["a"]["text"]) == ("A", "Heron, heron and finch")
    assert entries["a"]["probability"] == pytest.approx(0.9526, abs=1e-4)
    assert datetime.fromisoformat(entries["a"]["date"]).tzinfo
    assert "Wrote 3 pages" in run_command("corpus", census)


@pytest.mark.parametrize("name", ["c.jsonl", "c.jsonl.gz", "c.jsonl.xz"])
def test_corpus_and_crawl_give_the_same_examples(run_command, census, tmp_path, name):
    run_command("corpus", census, "--output", name)
    from_corpus, from_crawl = ExampleCollector(), ExampleCollector()
    from_corpus.add_source(tmp_path / name, True)
    from_crawl.add_source(census, True)
    assert from_corpus.examples == from_crawl.examples
    assert [e.words for e in from_crawl.examples] == ["a heron", "a heron heron and finch"]


def test_other_files_are_neither_replaced_nor_misread(run_command, census, tmp_path):
    (tmp_path / "mine.jsonl").write_text('{"text": "Mine"}\n{"text": 1}')
    assert "not overwritten" in run_command("corpus", census, "--output", "mine.jsonl", fails=True)
    assert "Line 2" in run_command("train", "--yes", "mine.jsonl", fails=True)
    (tmp_path / "cut.jsonl.gz").write_bytes(gzip.compress(b'{"text": "Mine"}')[:-9])
    assert "cannot be read" in run_command("train", "--yes", "cut.jsonl.gz", fails=True)


def test_term_counts(census):
    with open_result(census) as result:
        usages = count_terms(result.network, result.read_page, ["heron", "egret"])
    usage = next(usage for site, usage in usages.items() if site.startswith("a."))
    assert (usage.counts, usage.per_thousand) == ({"heron": 2, "egret": 0}, 500)


def test_an_audit_keeps_text(run_command, web, out):
    web.pages["a.localhost/"] = "<p>Audited words"
    run_crawl("audit", out, seeds=web.get_url("a.localhost/"), keep_text=True)
    run_command("corpus", out)
    assert read_entries(out / "corpus.jsonl.gz")["a"]["text"] == "Audited words"


def test_a_crawl_with_no_text(run_command, web, out):
    web.pages["a.localhost/"] = make_page()
    run_crawl("snowball", out, seeds=web.get_url("a.localhost/"))
    assert "kept no text" in run_command("corpus", out, fails=True)
    with open_result(out) as result, pytest.raises(UserError, match="kept no text"):
        count_terms(result.network, result.read_page, ["heron"])

"""Result tables hold the network that was in memory, and are rebuilt unless they are valid."""

import errno
import json
import os
import re
import shutil
from collections import Counter
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from random import Random

import duckdb
import pytest

from analysis.errors import NoSeedReachedError, UserError
from analysis.modes.registry import INTERACTOR, MODES
from analysis.options.actor_overrides import ActorOverride, ActorsTable
from analysis.postprocessing.seed_sensitivity import compute_seed_sensitivity
from analysis.records import Outcome, Page
from analysis.urls.hosts import format_site_name
from exports.tables.network_tables import build_links_table
from issuespider import open_crawl
from issuespider.storage import result_loader
from issuespider.storage.crawl_directory import DirectoryLock
from issuespider.storage.page_store import PageStore
from issuespider.storage.result_loader import open_result, store_result
from issuespider.storage.result_schema import TABLE_COLUMNS, ResultMetadata
from tests.support.in_memory_site import make_html_response, make_link, run_in_memory_crawl
from tests.support.process_runner import ROOT, Process
from tests.support.random_webs import SITES, RandomWeb, generate_settings
from tests.support.stored_crawls import create_store

ANCHOR_TEXT = "'); DROP TABLE links; -- \"\0\n😀"
WEB = {
    "a.org": make_html_response(make_link("b.org", ANCHOR_TEXT), "other.org"),
    "b.org": make_html_response("a.org", "other.org"),
}


def store_crawl(directory, crawl=None, mode=INTERACTOR):
    crawl = crawl or run_in_memory_crawl(WEB, ["a.org", "b.org"])
    with create_store(directory, crawl, mode) as (header, store):
        store_result(crawl.network, header, store).tables.close()
    return directory


def assert_opens(directory):
    with open_crawl(directory) as crawl:
        assert list(crawl.actors.site) == ["a.org", "b.org"]
        assert list(crawl.links.text) == [ANCHOR_TEXT, "", "", ""]


@pytest.fixture
def directory(tmp_path):
    return store_crawl(tmp_path / "crawl")


@pytest.fixture
def replays(monkeypatch):
    """The arguments of each replay of a store."""
    calls, replay_network = [], result_loader.replay_network

    def record_replay(*arguments):
        calls.append(arguments)
        return replay_network(*arguments)

    monkeypatch.setattr(result_loader, "replay_network", record_replay)
    return calls


def run_random_crawl(mode, seed):
    web = RandomWeb(seed).add_redirects_and_errors()
    settings = generate_settings(Random(seed), mode)
    if seed % 2:
        settings["actors"] = ActorsTable((ActorOverride("g.de", merge_into="a.org", tag="t"),))
    try:
        return web, run_in_memory_crawl(web, web.seed_urls, mode, **settings)
    except NoSeedReachedError:
        return run_random_crawl(mode, seed + 100)


def list_pages(network):
    """Return every field of each page, except the indexes of its links in the store."""
    pages = [asdict(page) | {"site": site} for site, page in network.iter_pages()]
    for page in pages:
        del page["anchor_indexes"]
        page |= {name: list(page[name]) for name in ("hidden_indexes", "footer_indexes")}
    return pages


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("mode", MODES.values(), ids=MODES)
def test_stored_result_equals_the_network_in_memory(mode, seed, tmp_path, replays):
    web, crawl = run_random_crawl(mode, seed)
    expected = crawl.network
    with open_result(store_crawl(tmp_path, crawl, mode)) as result:
        network = result.network
        for name in (
            *("options", "rounds", "drop_counts", "missing_page_count", "failed_check_count"),
            *("actors", "seeds", "seed_addresses", "core_pages", "selection_log"),
        ):
            assert getattr(network, name) == getattr(expected, name), name
        assert list(network.ties.items()) == list(expected.ties.items())
        assert result.seed_sensitivity == compute_seed_sensitivity(expected)
        assert result.unresolved_link_count == len(expected.unresolved_links)
        if population := expected.population:
            population.unvisited_inlinks = list(population.unvisited_inlinks)
        assert network.population == population

        assert network.collect_sites() == expected.collect_sites()
        assert Counter(
            (target, site, page.address)
            for target, site, page in network.iter_inlinking_pages(set(SITES))
        ) == Counter(
            (target, site, page.address)
            for target, site, page in expected.iter_inlinking_pages(set(SITES))
        )
        assert list(network.pages) == list(expected.pages)
        assert list_pages(network) == list_pages(expected)
        assert list(build_links_table(result.tables).rows) == [
            (
                *(source.url, target.url, format_site_name(site), format_site_name(target.site)),
                *(link.text, link.region, link.hidden, link.rel),
            )
            for source, site, target, link in crawl.links
        ]
        for address in map(expected.scope.get_address, web.responses):
            assert network.resolve_link(address) == expected.resolve_link(address)
            assert network.get_actor(address.site) == expected.get_actor(address.site)
    assert not replays


def test_other_sites_have_inlink_counts(directory):
    query = "SELECT site, rank, role, inlinks_by_site, inlinks_by_page, inlinks_crawled FROM sites"
    with open_result(directory) as result:
        assert list(result.tables.iter_rows(query)) == [
            ("a.org", 1, "core", 1, 1, 1),
            ("b.org", 2, "core", 1, 1, 1),
            ("other.org", None, "other", 2, 2, 2),
        ]


def test_files_and_manual_have_the_declared_columns(directory):
    manual = (ROOT / "docs/tables.md").read_text()
    for name, columns in TABLE_COLUMNS.items():
        (cell,) = re.findall(rf"^\| `{name}` \|[^|]+\|([^|]+)\|$", manual, re.MULTILINE)
        assert re.findall(r"`(\w+)`", cell) == list(columns)
    for path in (directory / "result").glob("*.parquet"):
        table = duckdb.read_parquet(str(path))
        assert [*zip(table.columns, map(str, table.types), strict=True)] == [
            *TABLE_COLUMNS[path.stem].items()
        ]
    assert [key for key in ResultMetadata.__struct_fields__ if f"`{key}`" not in manual] == []


def flip_byte(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


def change_store(directory, **header_fields):
    with closing(PageStore.open_path(directory, writable=True)) as store:
        header = store.load_header()
        for name, value in header_fields.items():
            setattr(header, name, value)
        if not header_fields:
            store.build_index(result_loader.build_scope(result_loader.load_options(header), ()))
            store.add_page(Page("http://new.org/", Outcome.READ))
        store.save_header(header)


INVALIDATIONS = {
    "no directory": lambda path: shutil.rmtree(path / "result"),
    "no table": lambda path: (path / "result/ties.parquet").unlink(),
    "empty table": lambda path: (path / "result/sites.parquet").write_bytes(b""),
    "flipped byte": lambda path: flip_byte(path / "result/links.parquet"),
    "swapped table": lambda path: shutil.copy(
        path / "result/seeds.parquet", path / "result/pages.parquet"
    ),
    "no metadata": lambda path: (path / "result/metadata.json").unlink(),
    "binary metadata": lambda path: (path / "result/metadata.json").write_bytes(b'{"\xff":'),
    "empty metadata": lambda path: (path / "result/metadata.json").write_text("{}"),
    "retried": lambda path: change_store(path, retried="2026-02-01T00:00:00+00:00"),
    "resumed": lambda path: change_store(path, finished="2026-02-01T00:00:00+00:00"),
    "new page": change_store,
}


@pytest.mark.parametrize("invalidate", INVALIDATIONS.values(), ids=INVALIDATIONS)
def test_invalid_tables_are_rebuilt_once(directory, invalidate, replays):
    invalidate(directory)
    assert_opens(directory)
    assert_opens(directory)
    assert len(replays) == 1
    assert {path.name for path in directory.iterdir()} == {"crawl.sqlite", "result"}


def test_a_new_title_needs_no_rebuild(directory, replays):
    change_store(directory, title="Renamed")
    assert open_crawl(directory).title == "Renamed"
    assert not replays


def test_a_rebuild_keeps_other_files(directory):
    (notes_path := directory / "result/notes.txt").write_text("mine")
    (directory / "result/metadata.json").unlink()
    assert_opens(directory)
    assert notes_path.read_text() == "mine"


def test_a_new_crawl_does_not_overwrite_a_result_directory(directory):
    (directory / "crawl.sqlite").unlink()
    with pytest.raises(UserError, match=r"holds a result/metadata\.json"):
        DirectoryLock(directory)


def test_a_newer_schema_version_is_refused_and_kept(directory):
    (path := directory / "result/metadata.json").write_text(json.dumps({"schema_version": 2}))
    with pytest.raises(UserError, match=r"newer issuespider \(schema version 2\)"):
        open_crawl(directory)
    assert json.loads(path.read_text()) == {"schema_version": 2}


@pytest.mark.parametrize("function_name", ["open", "mkdir"], ids=["lock", "staging directory"])
def test_a_read_only_directory_opens(directory, function_name, monkeypatch):
    shutil.rmtree(directory / "result")
    function = getattr(os, function_name)

    def refuse_write(path, *arguments, **options):  # root ignores file permissions
        if Path(path).parent == directory:
            raise OSError(errno.EROFS, os.strerror(errno.EROFS), path)
        return function(path, *arguments, **options)

    monkeypatch.setattr(os, function_name, refuse_write)
    assert_opens(directory)
    assert [path.name for path in directory.iterdir()] == ["crawl.sqlite"]


def test_concurrent_first_uses_succeed(directory, replays):
    shutil.rmtree(directory / "result")
    processes = [
        Process(["issuespider", "export", directory, "page_links", "--output", directory / name])
        for name in "abc"
    ]
    assert [process.wait_for_result().exit_code for process in processes] == [0, 0, 0]
    assert len({path.read_bytes() for path in directory.glob("*/page_links.csv")}) == 1
    assert_opens(directory)
    assert not replays


def test_an_open_crawl_does_not_mix_two_results(directory):
    with open_crawl(directory) as crawl:
        assert len(crawl.actors) == 2
        change_store(directory)
        assert_opens(directory)
        with pytest.raises(UserError, match="has changed since the crawl was opened"):
            _ = crawl.links


@pytest.mark.parametrize("name", ["it's", "*", "[c]rawl", "rel=x", "a\\[b]", "ü", "caf\udce9"])
def test_special_characters_in_a_path_are_literal(name, directory, replays):
    assert_opens(store_crawl(directory.with_name(name)))
    assert not replays


def test_a_query_that_cannot_spill_exceeds_the_memory_limit(directory):
    with open_result(directory) as result:
        result.tables.execute_statement("SET memory_limit = '2MB'")
        query = "SELECT len(list(range)) FROM range(1000000)"
        assert list(result.tables.iter_rows(query)) == [(1_000_000,)]


def test_queries_cannot_read_other_files_or_change_settings(directory):
    with open_result(directory) as result:
        with pytest.raises(duckdb.PermissionException):
            result.tables.execute_statement(f"FROM read_blob('{directory / 'crawl.sqlite'}')")
        with pytest.raises(duckdb.InvalidInputException, match="locked"):
            result.tables.execute_statement("SET autoinstall_known_extensions = true")

import random
import re
import zipfile

import pytest
from openpyxl import Workbook

from analysis.errors import UserError
from analysis.modes.registry import COLINK, SNOWBALL
from analysis.options.actor_overrides import ActorOverride, ActorsTable
from exports.formats.actor_overrides_csv import build_overrides_table
from exports.output.atomic_write import write_csv
from issuespider.inputs.readers.actors import read_actors
from issuespider.inputs.table_reader import read_file
from tests.support.in_memory_site import make_html_response, run_in_memory_crawl

HEADER = "site,name,tag,country,force,merge_into,split\n"


@pytest.fixture
def read_table(tmp_path):
    def read_table(text, encoding="utf-8", sites="host"):
        (tmp_path / "t.csv").write_bytes(text.encode(encoding))
        return read_actors(tmp_path / "t.csv", sites)

    return read_table


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("site,name,force\nxn--bcher-kva.de,Bücher für alle,in\nb.org,,\n", "utf-8"),
        ("Force;NAME ; Site\r\nIN;Bücher für alle;www.Bücher.de/\r\n;;\r\n", "utf-8-sig"),
        ("Our actors\n\nsite\tnotes\tname\tforce\nbücher.de\ta, b\tBücher für alle\tin", "utf-16"),
        ('site,name,force\nbücher.de,"Bücher\nfür alle"\nsite,name,force\nbücher.de,,in', "utf-8"),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(read_table, text, encoding):
    actors_file = read_table(text, encoding)
    assert actors_file.table.rows == (
        ActorOverride("xn--bcher-kva.de", "Bücher für alle", force="in"),
    )
    assert actors_file.warnings == []


def test_a_workbook_gives_text_and_not_link_targets(tmp_path):
    workbook = Workbook()
    for row in [["Actors"], [], ["Site", "Name", "Tag", "Split"], ["a.org/x/*", "X", 2024, True]]:
        workbook.active.append(row)
    workbook.active.merge_cells("A1:D1")
    workbook.active["B4"].hyperlink = "http://a.org/about"
    workbook.create_sheet().append(["Some notes"])
    workbook.save(tmp_path / "t.xlsx")
    rows = read_actors(tmp_path / "t.xlsx", "host").table.rows
    assert rows == (ActorOverride("a.org/x", "X", "2024", split=True),)


@pytest.mark.parametrize("element", ["mergeCell", "hyperlink"])
def test_a_workbook_with_a_huge_range_is_refused(tmp_path, element):
    Workbook().save(tmp_path / "small.xlsx")
    huge_range = f'<{element}s><{element} ref="A1:XFD1048576"/></{element}s><pageMargins'.encode()
    with (
        zipfile.ZipFile(tmp_path / "small.xlsx") as original,
        zipfile.ZipFile(tmp_path / "t.xlsx", "w") as edited,
    ):
        for name in original.namelist():
            edited.writestr(name, original.read(name).replace(b"<pageMargins", huge_range))
    with pytest.raises(UserError, match="merged or linked ranges, such as A1:XFD1048576"):
        read_file(tmp_path / "t.xlsx")


def test_merge_chains_resolve_by_site_or_name(read_table):
    actors_file = read_table(HEADER + "a.org,,,,,b.org\nb.org,,,,,the c\nc.org,The C,,,,c.org\n")
    assert actors_file.table.merges == dict.fromkeys(["a.org", "b.org", "c.org"], "c.org")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a.org,,,,maybe", "line 2: force must be in, out or empty, not 'maybe'"),
        ("a.org,,,,,,/blog", "line 2: split must be yes or empty"),
        ("a.org,,,,,,yes", "line 2: a.org is a whole site"),
        ("a.org/?p=1,,,,,,yes", "line 2: a prefix to split by cannot have a query"),
        ("a.org/blog,,NGO", "line 2: a.org/blog is a part of a.org"),
        ("\nGreenpeace,,NGO", "line 3: 'Greenpeace' is not a site"),
        ("me@a.org,,NGO", "line 2: 'me@a.org' is not a site"),
        (",,NGO", "line 2: it has no site"),
        ("a.org,A, Inc,,,,,x", "line 2: it has more cells than the header"),
        (
            "a.org,,,,in\nwww.a.org,,,,out",
            "line 3: a.org has 'out' under force, but 'in' on line 2",
        ),
        ("a.org,,,,,b.org\nb.org,,,,,a.org", "line 2: the merges form a cycle"),
        ("a.org,,,,out,b.org", "line 2: a.org is both merged and forced out"),
        ("a.org,,,,in,b.org\nb.org,,,,out", "line 3: b.org is forced out, but is one actor with"),
        ("a.org,,,,,Nobody", "line 2: merge_into takes a site, or one row's name"),
        ("a.org,,,,,b.org/x", "line 2: b.org/x is a part of b.org, and no row splits it off"),
    ],
)
def test_row_error_names_the_line(read_table, rows, message):
    with pytest.raises(UserError, match=re.escape(f"t.csv, {message}")):
        read_table(HEADER + rows)


def test_header_is_validated(read_table):
    with pytest.raises(UserError, match="has no header row"):
        read_table("a.org,A\n")
    with pytest.raises(UserError, match="line 1: there are two tag columns"):
        read_table("site,tag,Tag\n")
    assert (
        "'contry' is ignored. Did you mean country?" in read_table("site,tag,contry\n").warnings[0]
    )


def test_prefix_without_split_gives_a_warning(read_table):
    (warning,) = read_table(HEADER + "a.org/blog\n").warnings
    assert "line 2: a.org/blog is a part of a.org" in warning


UNUSUAL_SITES = [
    "medium.com/@a", "youtube.com/channel/UCxY", "facebook.com/profile.php?id=1", "a.org:81",
    "www.gov.uk", "xn--bcher-kva.de", "news.a.org", "10.0.0.1", "[::1]:81", "intranet",
]  # fmt: skip


@pytest.mark.parametrize("sites", ["host", "domain"])
def test_unedited_table_has_no_overrides(tmp_path, sites):
    crawl = run_in_memory_crawl(
        {"a.org": make_html_response(*UNUSUAL_SITES, title='=1, "a";\tb')}, ["a.org"], SNOWBALL
    )
    write_csv(tmp_path / "t.csv", build_overrides_table(crawl.network))
    actors_file = read_actors(tmp_path / "t.csv", sites)
    assert (actors_file.table, actors_file.warnings) == (ActorsTable(), [])


@pytest.mark.parametrize("seed", range(10))
def test_overrides_survive_a_round_trip(tmp_path, seed):
    rng = random.Random(seed)
    texts = ["", "=SUM(1)", "@home", "-", "'quoted'", 'a, "b"; c', "NA", "007", "Ünï"]
    choices = [{}, {"force": "in"}, {"force": "out"}, {"merge_into": "c.org"}]
    rows = [
        ActorOverride(site, *rng.choices(texts, k=2), "UK", **rng.choice(choices))
        for site in UNUSUAL_SITES
    ]
    rows += [
        ActorOverride("a.org/p", split=True),
        ActorOverride("d.org", force="in", url="https://d.org/x"),
    ]
    table = ActorsTable(tuple(sorted(rows, key=lambda row: row.site)))
    page = make_html_response(*UNUSUAL_SITES, "c.org", "d.org/y")
    crawl = run_in_memory_crawl(
        {"a.org": page, "b.org": page}, ["a.org", "b.org"], COLINK, actors=table, iterations=1
    )
    write_csv(tmp_path / "t.csv", build_overrides_table(crawl.network))
    assert read_actors(tmp_path / "t.csv", "host").table == table


def test_an_unknown_country_is_refused_with_its_line(read_table):
    with pytest.raises(UserError, match="line 3: 'Germny' is not a known country"):
        read_table("site,country\na.org,DE\nb.org,Germny\n")


def test_tags_that_differ_in_case_or_spacing_are_one(read_table):
    rows = read_table("site,tag\na.org,Think tank\nb.org,think  TANK\nc.org,thinktank\n").table.rows
    assert [row.tag for row in rows] == ["Think tank"] * 3

import csv
import gzip
import tarfile
import tracemalloc

import openpyxl
import pytest

from analysis.errors import UserError
from analysis.evaluation.topic_generation.categories import Listing
from issuespider.tools.topic_generation import odp
from issuespider.tools.topic_generation.directories import DirectoryFiles

LISTINGS = [
    Listing(("Arts", "Café"), "http://a.org/?x=1&copy=2", "Q&A", 'Say "hi", 1 < 2; or not.'),
    Listing(("Arts", "Café", "FAQs,_Help"), "http://b.org/", "B", ""),
]
ROWS = [("Top/" + "/".join(category), *rest) for category, *rest in LISTINGS]
HEADER = ("category", "url", "title", "description")
RDF = """<?xml version="1.0" encoding="UTF-8"?>
<RDF xmlns:r="http://www.w3.org/TR/RDF/" xmlns:d="http://purl.org/dc/elements/1.0/">
<Topic r:id="Top/Arts/Café"><catid>1</catid><link r:resource="http://a.org/"></link></Topic>
<ExternalPage about="http://a.org/?x=1&copy=2">
  <d:Title>Q&A</d:Title>
  <d:Description>Say &quot;hi&#34;, 1 < 2; or not.</d:Description>
</ExternalPage>
<ExternalPage about="http://b.org/">
  <d:Title>B</d:Title><d:Description/>
  <topic>Top/Arts/Caf&#xe9;/FAQs,_Help</topic>
</ExternalPage>
</RDF>
""".encode()


def read_listings(*paths, category_filter=lambda _: True):
    return list(DirectoryFiles(paths).iter_listings(category_filter))


def write_file(path, content):
    path.write_bytes(content)
    return path


@pytest.fixture
def curlie(tmp_path):
    directory = tmp_path / "curlie-rdf"
    directory.mkdir()
    sites = "".join("\t".join([*listing[1:], f"{key}\n"]) for key, listing in enumerate(LISTINGS))
    write_file(directory / "rdf-Arts-c.tsv", sites.encode() + b"http://lost.org/\t\xff\t\t99\n")
    paths = "0\tArts/Café\t2\tAbout\t\t\n1\tArts/Café/FAQs,_Help\t1\t\t\t\n"
    write_file(directory / "rdf-Arts-s.tsv", paths.encode())
    write_file(directory / "LICENSE.txt", b"Not a table")
    return directory


@pytest.mark.parametrize("compress", [bytes, gzip.compress])
@pytest.mark.parametrize("chunk_size", [1, 7, 1 << 20])
def test_a_dump_that_is_not_well_formed_is_read_whole(tmp_path, monkeypatch, compress, chunk_size):
    monkeypatch.setattr(odp, "_CHUNK_CHARACTERS", chunk_size)
    assert read_listings(write_file(tmp_path / "dump", compress(RDF))) == LISTINGS


def test_invalid_bytes_and_entities_lose_no_listing(tmp_path):
    doctype = b'<!DOCTYPE RDF [<!ENTITY big "expanded">]><RDF '
    dump = RDF.replace(b"<RDF ", doctype).replace(b"Q&A", b"\xff\x01&big;")
    assert read_listings(write_file(tmp_path / "dump", dump)) == [
        LISTINGS[0]._replace(title="\ufffd\x01&big;"),
        LISTINGS[1],
    ]


def test_a_dump_is_not_held_in_memory(tmp_path):
    dump = RDF.replace(b"</ExternalPage>", b"</ExternalPage>" + b"x" * 20_000_000, 1)
    path = write_file(tmp_path / "dump", gzip.compress(dump, 1))
    tracemalloc.start()
    try:
        assert read_listings(path) == LISTINGS
        assert tracemalloc.get_traced_memory()[1] < 10_000_000
    finally:
        tracemalloc.stop()


def test_truncated_dump_is_reported(tmp_path):
    directory = DirectoryFiles([write_file(tmp_path / "dump", RDF[: RDF.rindex(b"<ExternalPage")])])
    assert list(directory.iter_listings(lambda _: True)) == LISTINGS[:1]
    assert "truncated" in directory.warnings.pop()
    with pytest.raises(UserError, match="corrupt or truncated"):
        read_listings(write_file(tmp_path / "dump.gz", gzip.compress(RDF)[:-20]))


def test_curlie_is_read_from_a_directory_files_or_an_archive(curlie, tmp_path):
    with tarfile.open(archive := tmp_path / "curlie-rdf-all.tar.gz", "w:gz") as tar:
        tar.add(curlie, curlie.name)
    assert (
        read_listings(curlie)
        == read_listings(*curlie.glob("*.tsv"))
        == read_listings(archive)
        == LISTINGS
    )
    directory = DirectoryFiles([archive])
    assert list(directory.iter_listings(lambda category: len(category) == 3)) == LISTINGS[1:]
    assert directory.warnings.pop().endswith("in no file given: 1")


@pytest.mark.parametrize(("name", "missing_suffix"), [("c", "s"), ("s", "c")])
def test_missing_curlie_file_is_named(curlie, name, missing_suffix):
    with pytest.raises(UserError, match=f"Add the -{missing_suffix}.tsv"):
        read_listings(curlie / f"rdf-Arts-{name}.tsv")


@pytest.mark.parametrize("delimiter", "\t,;|")
@pytest.mark.parametrize(
    "rows",
    [[HEADER, *ROWS], ROWS, [["Sites"], [], *(row[::-1] for row in [HEADER, *ROWS])]],
)
def test_table_delimiter_and_header_are_detected(tmp_path, delimiter, rows):
    with (tmp_path / "table").open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)
    assert read_listings(tmp_path / "table") == LISTINGS


def test_an_accent_in_an_unended_last_line_is_read(tmp_path):
    table = write_file(tmp_path / "table", "category,url\nArts/Café,a.org".encode())
    assert read_listings(table) == [(("Arts", "Café"), "a.org", "", "")]


def test_a_workbook_is_read(tmp_path):
    workbook = openpyxl.Workbook()
    for row in HEADER, *ROWS:
        workbook.active.append(row)
    workbook.save(tmp_path / "table.xlsx")
    assert read_listings(tmp_path / "table.xlsx") == LISTINGS


def test_a_cell_of_several_lines_may_span_the_end_of_the_head(tmp_path):
    rows = "".join(f'A/B,http://a.org/{n},T,"one\ntwo\nthree"\n' for n in range(100))
    listings = read_listings(write_file(tmp_path / "table", f"{','.join(HEADER)}\n{rows}".encode()))
    assert listings == [(("A", "B"), f"http://a.org/{n}", "T", "one two three") for n in range(100)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'<RDF><Topic r:id="Top/Arts"></Topic></RDF>', "content.rdf.u8, not structure"),
        (b"http://a.org/\nhttp://b.org/\n", "not a supported web directory"),
        (b"\0\1\2" * 50, "not text"),
    ],
)
def test_other_files_are_refused(tmp_path, content, message):
    with pytest.raises(UserError, match=message):
        read_listings(write_file(tmp_path / "file", content))

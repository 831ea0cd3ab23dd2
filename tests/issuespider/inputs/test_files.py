import io
import zipfile
from pathlib import Path

import openpyxl
import pytest

from analysis.errors import UserError
from issuespider.inputs import table_reader
from issuespider.inputs.files import decompress_stream, resolve_file_option
from issuespider.inputs.table_reader import (
    TableFormat,
    read_bytes,
    read_file,
    read_text,
    stream_rows,
)


def serialize_workbook(workbook):
    content = io.BytesIO()
    workbook.save(content)
    return content.getvalue()


def replace_xml(workbook, old, new):
    content = io.BytesIO()
    source = zipfile.ZipFile(io.BytesIO(serialize_workbook(workbook)))
    assert old in source.read("xl/worksheets/sheet1.xml")
    with zipfile.ZipFile(content, "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(old, new))
    return content.getvalue()


def build_zip(name, content):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return buffer.getvalue()


@pytest.mark.parametrize(
    "value",
    [
        "a.org",
        "a.org/list.txt",
        "http://a.org/s.csv",
        "a.org b.org/x.html",
        "",
        ["s.txt"],
        "//a.org",
    ],
)
def test_content_is_not_a_file_name(value):
    assert resolve_file_option(value) is None


@pytest.mark.parametrize(
    "value",
    ["seeds.txt", "my seeds.CSV", "data/seeds.v2.xlsx", "seeds.v2.csv", "./seeds", Path("seeds")],
)
def test_a_missing_file_is_not_taken_for_a_domain(value, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UserError, match="There is no file"):
        resolve_file_option(value)


def test_directory_is_rejected(tmp_path):
    with pytest.raises(UserError, match="is a directory"):
        resolve_file_option(str(tmp_path))
    with pytest.raises(UserError, match="cannot be read"):
        read_file(tmp_path)


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("", []),
        ("a\r\rb\r\nc\n", [(1, ["a"]), (3, ["b"]), (4, ["c"])]),
        ("a;1,5\nb;2,5", [(1, ["a", "1,5"]), (2, ["b", "2,5"])]),
        ("a,b\nc,d,e\nf,g,h,i", [(1, ["a", "b"]), (2, ["c", "d", "e"]), (3, list("fghi"))]),
        ('a,"b\n\nc,d",e\nf,g,h', [(1, ["a", "b  c,d", "e"]), (4, ["f", "g", "h"])]),
        ('a,"b\nc,"d\ne,f', [(1, ["a", "b"]), (2, ["c", "d"]), (3, ["e", "f"])]),
        ('"a,b\nc, "d,e"', [(1, ["a,b"]), (2, ["c", "d,e"])]),
        ("http://a.org/1,2\nhttp://b.org", [(1, ["http://a.org/1,2"]), (2, ["http://b.org"])]),
    ],
)
def test_csv_is_split_into_numbered_rows(text, rows):
    assert read_bytes(text.encode(), "x.csv").rows == rows


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Société française des économistes, café.fr", "cp1252"),
        ("Список сайтов для проверки, пример.рф", "cp1251"),
        ("調査するサイトの一覧です a.jp", "cp932"),
        ("Bücher", "utf-16"),
    ],
)
def test_encoding_is_detected(text, encoding):
    assert read_bytes(text.encode(encoding), "x.txt").text == text


def test_workbook_gives_stored_cells_and_link_targets():
    workbook = openpyxl.Workbook()
    sheet = workbook.active
    sheet["B2"], sheet["XFD2"] = " a.org ", 12
    sheet["B3"], sheet["B3"].hyperlink = "Home page", "http://b.org/"
    sheet["B4"], sheet["B4"].hyperlink = "http://new.org/", "http://old.org/"
    sheet["B5"] = '=HYPERLINK("http://c.org/", "C")'
    sheet["B900000"] = "=B2"  # never calculated, so it has no result
    workbook.create_sheet()["A1"] = "d.org"
    assert read_bytes(serialize_workbook(workbook), "x.xlsx").rows == [
        (2, ["a.org", "12"]),
        (3, ["http://b.org/"]),
        (4, ["http://new.org/"]),
        (5, ["http://c.org/"]),
        (900000, ["=B2"]),
        (1, ["d.org"]),
    ]


def test_a_formula_gives_its_result():
    workbook = openpyxl.Workbook()
    workbook.active["A1"] = "=LOWER(B1)"
    content = replace_xml(workbook, b'<c r="A1">', b'<c r="A1" t="str"><v>a.org</v>')
    assert read_bytes(content, "x.xlsx").rows == [(1, ["a.org"])]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"%PDF-1.7 a.org", "not text"),
        (bytes.fromhex("d0cf11e0a1b11ae1"), "not text"),
        (b"\x89PNG\0\0", "not text"),
        (b"PK\x03\x04 truncated", "not an xlsx workbook"),
        (build_zip("content.xml", "<office/>"), "not an xlsx workbook"),
        (build_zip("sheet.xml", " " * 2000), "decompresses to more than"),
        (b" " * 2000, "larger than the limit"),
    ],
    ids=range(7),
)
def test_unreadable_content_is_rejected(content, message, monkeypatch):
    monkeypatch.setattr(table_reader, "MAX_FILE_BYTES", 1000)
    with pytest.raises(UserError, match=message):
        read_bytes(content, "x")


def test_wrong_declared_dimensions_lose_no_cell():
    workbook = openpyxl.Workbook()
    workbook.active["A1"], workbook.active["C5"] = "a.org", "b.org"
    content = replace_xml(workbook, b'<dimension ref="A1:C5"', b'<dimension ref="A1:A1"')
    assert read_bytes(content, "x.xlsx").rows == [(1, ["a.org"]), (5, ["", "b.org"])]


def test_stream_and_memory_give_the_same_rows():
    content = b'a;b\n"1\n2";"3\n4"\n;\n5;"6\n7;8\n' * 60
    rows = list(stream_rows(decompress_stream(io.BytesIO(content)), "x", TableFormat()))
    assert rows[:4] == [(1, ["a", "b"]), (2, ["1 2", "3 4"]), (6, ["5", "6"]), (7, ["7", "8"])]
    assert rows == read_bytes(content, "x", TableFormat()).rows


def test_prose_keeps_line_breaks_and_rejects_an_unclosed_quote():
    table_format, text = TableFormat(",", len, has_prose=True), "x\n" * 99 + "x"
    assert read_text(f'a,"{text}"', "x", table_format).rows == [(1, ["a", text])]
    with pytest.raises(UserError, match="x, line 2: a quotation mark is not closed"):
        read_text('a,b\n"c\nd" e,"f\ng"', "x", table_format)


def test_line_limit():
    with pytest.raises(UserError, match="1,000,000 lines"):
        read_text("\n" * 1_000_001)

from datetime import UTC, datetime

import openpyxl
import pandas as pd
import pytest
from openpyxl.utils.escape import unescape
from xlsxwriter import Workbook

from exports.formats import xlsx
from exports.formats.xlsx import Sheet, write_workbook
from exports.named_outputs import write_output
from exports.tables.network_tables import Table
from exports.tables.registry import TABLE_BUILDERS
from tests.support.sample_results import (
    build_empty_dataset,
    build_escaping_dataset,
    build_wide_dataset,
    export_output,
)


def read_workbook(path):
    workbook = openpyxl.load_workbook(path)
    cells = [cell for sheet in workbook for row in sheet.iter_rows() for cell in row]
    assert not [cell for cell in cells if cell.data_type == "f" or cell.hyperlink]
    return {sheet.title: list(sheet.values) for sheet in workbook}


def write_and_read_table(path, columns, rows):
    sheets = [Sheet("t", "A table", Table(columns, rows))]
    return write_workbook(path, sheets, datetime(2026, 1, 1, tzinfo=UTC)), read_workbook(path)


@pytest.mark.parametrize("data", [build_escaping_dataset, build_empty_dataset])
def test_every_sheet_matches_its_typed_table(data, tmp_path):
    sheets = read_workbook(export_output(data(), "xlsx", tmp_path))
    contents = sheets.pop("contents")[1:]
    assert [row[:2] for row in contents] == [(name, len(sheets[name]) - 1) for name in sheets]
    assert set(sheets) ^ set(TABLE_BUILDERS) == {"settings", "ties", "links"}
    for name in sheets.keys() - {"settings", "summary"}:
        table = TABLE_BUILDERS[name](data())
        rows = [tuple(None if value == "" else value for value in row) for row in table.rows]
        assert sheets[name] == [tuple(table.columns), *rows]
    assert sheets["summary"][1][1] == len(data().network.core)


def test_workbook_is_reproducible(tmp_path):
    first_bytes = export_output(build_escaping_dataset(), "xlsx", tmp_path).read_bytes()
    assert export_output(build_escaping_dataset(), "xlsx", tmp_path).read_bytes() == first_bytes
    created = openpyxl.load_workbook(tmp_path / "workbook.xlsx").properties.created
    assert created.isoformat() == "2026-01-02T03:05:05"


@pytest.mark.parametrize(("count", "sizes"), [(3, [3]), (4, [3, 1]), (9, [3, 3, 3])])
def test_rows_above_the_limit_continue_on_more_sheets(count, sizes, tmp_path, monkeypatch):
    monkeypatch.setattr(xlsx, "MAX_ROWS", 4)
    notes, sheets = write_and_read_table(
        tmp_path / "b.xlsx", {"n": int}, ((n,) for n in range(count))
    )
    contents = sheets.pop("contents")[1:]
    assert [row[1] for row in contents] == sizes
    assert [n for rows in sheets.values() for (n,) in rows[1:]] == list(range(count))
    assert {rows[0] for rows in sheets.values()} == {("n",)}
    assert [row[3] for row in contents[:-1]] == [
        f"Continued on the sheet “{name}”." for name in list(sheets)[1:]
    ]
    assert len(notes) == len(sizes) - 1


def test_columns_above_the_limit_are_truncated_with_a_note(tmp_path, monkeypatch):
    monkeypatch.setattr(xlsx, "MAX_COLUMNS", 2)
    notes, sheets = write_and_read_table(
        tmp_path / "b.xlsx", dict.fromkeys("abc", int), [(1, 2, 3)]
    )
    assert (notes, sheets["t"]) == (["t: Cut to Excel's 2 columns."], [("a", "b"), (1, 2)])


def test_special_text_round_trips(tmp_path):
    texts = [" padded ", "two\r\nlines", "_x0041_x0042_", "{=1+1}", "#N/A", "2026-01-02", "a\x00"]
    _, sheets = write_and_read_table(
        tmp_path / "b.xlsx", {"text": str}, [(text,) for text in texts]
    )
    assert [unescape(text) for (text,) in sheets["t"][1:]] == [*texts[:-1], "a\ufffd"]


def test_a_streaming_reader_finds_every_row(tmp_path):
    path = export_output(build_escaping_dataset(), "xlsx", tmp_path)
    workbook = openpyxl.load_workbook(path, read_only=True)  # relies on the dimension element
    assert workbook["all_matrix"].calculate_dimension() == "A1:H8"
    workbook.close()
    assert pd.read_excel(path, "actors").is_seed.tolist() == [False] * 5 + [True] * 2


def test_text_above_the_limit_is_truncated_with_a_note(tmp_path):
    texts = ["a" * 32_767, "a" * 32_768, "a" + "😀" * 20_000]
    notes, sheets = write_and_read_table(
        tmp_path / "b.xlsx", {"text": str}, [(text,) for text in texts]
    )
    unchanged, *truncated = (text for (text,) in sheets["t"][1:])
    assert unchanged == texts[0]
    assert all(
        text.endswith("[cut]") and len(text.encode("utf-16-le")) <= 65_534 for text in truncated
    )
    assert notes == ["t: Cells too long for Excel end in “… [cut]”: 2."]


def test_a_workbook_has_smaller_matrices(tmp_path, monkeypatch):
    monkeypatch.setattr("exports.named_outputs.MAX_WORKBOOK_MATRIX_SITES", 3)
    notes = write_output(build_wide_dataset(5), "xlsx", tmp_path / "b.xlsx")
    sheets = read_workbook(tmp_path / "b.xlsx")
    note = "Cut to the top 3 of 5 sites. all_ties has every tie."
    assert f"all_matrix: {note}" in notes
    assert note in [row[3] for row in sheets["contents"]]
    assert len(sheets["all_matrix"]) == len(sheets["all_matrix"][0]) == 4


def test_xlsxwriter_has_the_internals_that_sheet_writer_uses(tmp_path):
    path = tmp_path / "b.xlsx"
    with Workbook(path, {"constant_memory": True, "tmpdir": tmp_path}) as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_string(0, 0, "header")
        assert sheet.dim_rowmax == 0  # an assignment would not detect a renamed attribute
        sheet._write_single_row(1)
        sheet.fh.write('<row r="2"><c r="A2"><v>7</v></c></row>')
    assert read_workbook(path) == {"Sheet1": [("header",), (7,)]}

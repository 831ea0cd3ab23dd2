"""Tables as the sheets of one Excel workbook, after a sheet that lists them."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import chain, count, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from exports.formats.xlsx_sheet import TRUNCATION_SUFFIX, SheetWriter
from exports.output.atomic_write import replace_atomically
from exports.tables.network_tables import Table

# Excel's limits.
MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384

_CONTENTS_COLUMNS = {"sheet": str, "rows": int, "content": str, "note": str}


class Sheet(NamedTuple):
    name: str
    summary: str
    table: Table


def write_workbook(path: Path, sheets: Iterable[Sheet], creation_time: datetime) -> list[str]:
    """Write `sheets` to `path`, and return notes on truncated or split tables."""
    notes = []
    with (
        replace_atomically(path) as temporary_path,
        temporary_path.open("wb") as file,
        TemporaryDirectory() as temporary_directory,  # XlsxWriter leaks files if interrupted
    ):
        workbook = Workbook(
            file, {"constant_memory": True, "use_zip64": True, "tmpdir": temporary_directory}
        )
        workbook.set_properties({"created": creation_time})  # makes the file reproducible
        contents = SheetWriter(workbook, "contents", _CONTENTS_COLUMNS)
        contents_rows = []
        for sheet in sheets:
            for name, row_count, note in _write_sheet_parts(workbook, sheet):
                contents_rows.append((name, row_count, sheet.summary, note))
                notes += [f"{name}: {note}"] if note else []
        contents.write_rows(contents_rows)
        try:
            workbook.close()
        except FileCreateError as error:
            raise error.args[0] from None  # the OSError, such as a full disk
    return notes


def _write_sheet_parts(workbook: Any, sheet: Sheet) -> Iterator[tuple[str, int, str]]:
    """Write `sheet` on as many worksheets as needed. Yield each one's name, row count and note."""
    columns, rows = dict(islice(sheet.table.columns.items(), MAX_COLUMNS)), iter(sheet.table.rows)
    pending_rows = list(islice(rows, 1))
    name = sheet.name
    for next_part_number in count(2):
        writer = SheetWriter(workbook, name, columns)
        row_count = writer.write_rows(islice(chain(pending_rows, rows), MAX_ROWS - 1))
        pending_rows = list(islice(rows, 1))
        notes = [sheet.table.note]
        if len(columns) < len(sheet.table.columns):
            notes.append(f"Cut to Excel's {MAX_COLUMNS:,} columns.")
        if cell_count := writer.truncated_cell_count:
            notes.append(f"Cells too long for Excel end in “{TRUNCATION_SUFFIX}”: {cell_count:,}.")
        if pending_rows:
            notes.append(f"Continued on the sheet “{sheet.name} {next_part_number}”.")
        yield name, row_count, " ".join(filter(None, notes))
        if not pending_rows:
            return
        name = f"{sheet.name} {next_part_number}"

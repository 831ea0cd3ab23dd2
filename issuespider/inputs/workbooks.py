"""Read the cells of an xlsx workbook. Used only through `table_reader`."""

import io
import re
import warnings
import zipfile
from bisect import bisect_right
from collections.abc import Iterator
from typing import Any

import openpyxl
from openpyxl.cell.read_only import EMPTY_CELL
from openpyxl.utils import range_boundaries

from analysis.errors import UserError
from issuespider.inputs.files import INVISIBLE_CHARACTERS

_MAX_RANGE_CELLS = 200_000
_MAX_ROWS, _MAX_COLUMNS = 1 << 20, 1 << 14  # of a worksheet
_HYPERLINK_FORMULA = re.compile(r'=HYPERLINK\("([^"]+)"\s*[,;)]', re.IGNORECASE)
_RANGE = re.compile(rb"""[<:](?:mergeCell|hyperlink)\s[^<>]*?\bref\s*=\s*["']([\w$]+:[\w$]+)""")


def read_workbook(
    content: bytes, name: str, max_bytes: int, *, use_link_targets: bool
) -> list[tuple[int, list[str]]]:
    """Return the number and cells of each row of each worksheet in `content`, the file `name`.

    It may decompress to `max_bytes`. With `use_link_targets`, a hyperlink gives its target.
    """
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > max_bytes:
                raise UserError(f"{name} decompresses to more than {max_bytes >> 20} MB.")
            _require_small_ranges(archive, name)
        with warnings.catch_warnings(action="ignore"):  # about unsupported styles
            return list(_iter_rows(content, use_link_targets))
    except UserError:
        raise
    except Exception as error:  # openpyxl has no common exception for a corrupt workbook
        raise UserError(f"{name} is not an xlsx workbook. Save it as xlsx or CSV.") from error


def _iter_rows(content: bytes, use_link_targets: bool) -> Iterator[tuple[int, list[str]]]:
    # Only the normal mode has hyperlinks, but iterating it creates every empty cell of the grid.
    # The read-only mode supplies the coordinates of stored cells, and the results of formulas.
    workbook = openpyxl.load_workbook(io.BytesIO(content))
    values_workbook: Any = openpyxl.load_workbook(
        io.BytesIO(content), read_only=True, data_only=True
    )
    for sheet in workbook.worksheets:
        values_sheet = values_workbook[sheet.title]
        values_sheet.reset_dimensions()  # the declared ones may be wrong
        rows: dict[int, dict[int, str]] = {}
        for row in values_sheet.iter_rows(max_row=_MAX_ROWS):
            for value_cell in (cell for cell in row if cell is not EMPTY_CELL):
                cell = sheet.cell(value_cell.row, value_cell.column)
                if text := _format_cell(cell, value_cell.value, use_link_targets):
                    rows.setdefault(value_cell.row, {})[value_cell.column] = text
        columns = sorted({column for cells in rows.values() for column in cells})
        for line_number, cells in sorted(rows.items()):
            used_columns = columns[: bisect_right(columns, max(cells))]
            yield line_number, [cells.get(column, "") for column in used_columns]


def _format_cell(cell: Any, cached_value: object, use_link_targets: bool) -> str:
    value = cell.value
    if cell.data_type == "f":
        if formula := _HYPERLINK_FORMULA.match(str(value)):
            value = formula[1]
        elif cached_value is not None:
            value = cached_value
    text = "" if value is None else INVISIBLE_CHARACTERS.sub("", str(value)).strip()
    # An edited or copied cell keeps its old hyperlink, so a complete visible URL takes precedence.
    if use_link_targets and ("://" not in text or "…" in text or "..." in text):
        return getattr(cell.hyperlink, "target", None) or text
    return text


def _require_small_ranges(archive: zipfile.ZipFile, name: str) -> None:
    """openpyxl creates an object for every cell of a merged or linked range, however large."""
    cell_count = 0
    for member in archive.infolist():
        for match in _RANGE.finditer(archive.read(member)):
            left, top, right, bottom = range_boundaries(range_text := match[1].decode())
            width, height = (
                (right or _MAX_COLUMNS) - (left or 1),
                (bottom or _MAX_ROWS) - (top or 1),
            )
            cell_count += (abs(width) + 1) * (abs(height) + 1)
            if cell_count > _MAX_RANGE_CELLS:
                raise UserError(
                    f"{name} has more than {_MAX_RANGE_CELLS:,} cells in merged or linked ranges, "
                    f"such as {range_text}. Unmerge them, or save it as CSV."
                )

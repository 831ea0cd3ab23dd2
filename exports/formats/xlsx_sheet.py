"""One worksheet. Cells are written by their column's type, so text never becomes a formula."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from xlsxwriter.utility import xl_col_to_name

from exports.output.xml_escaping import format_xml_values
from exports.tables.network_tables import Columns, iter_column_batches

MAX_CHARACTERS = 32_767  # in an Excel cell, counted in UTF-16
TRUNCATION_SUFFIX = "… [cut]"

_WIDE_COLUMN_SUFFIXES = ("url", "title", "text", "detail", "content", "note", "value")
# Excel reads _x0041_ as "A", unless the first underscore is itself written that way.
_ESCAPE_PATTERN = re.compile("_(?=x[0-9A-Fa-f]{4}_)")


class SheetWriter:
    """XlsxWriter writes the package, and the worksheet's header and layout.

    Rows are appended to its temporary file, since its per-cell API takes 5 times as long. This uses
    the undocumented `_write_single_row`, `fh` and `dim_rowmax`, so its version is bounded.
    """

    def __init__(self, workbook: Any, name: str, columns: Columns) -> None:
        self.truncated_cell_count = 0
        self._sheet = sheet = workbook.add_worksheet(name)
        self._columns = [
            (xl_col_to_name(index), column_type)
            for index, column_type in enumerate(columns.values())
        ]
        sheet.freeze_panes(1, 0)
        bold = workbook.add_format({"bold": True})
        bold_right = workbook.add_format({"bold": True, "align": "right"})  # as numbers are aligned
        for index, (header, column_type) in enumerate(columns.items()):
            text_width = 48 if header.endswith(_WIDE_COLUMN_SUFFIXES) else 24
            min_width = text_width if column_type is str else 8
            sheet.set_column(index, index, max(min_width, len(header) + 2))
            sheet.write_string(0, index, header, bold if column_type is str else bold_right)
        sheet._write_single_row(1)  # flushes the header

    def write_rows(self, rows: Iterable[Sequence[Any]]) -> int:
        """Write `rows` below the header, and return their count."""
        row_count = 0
        for batch in iter_column_batches(rows):
            row_numbers = list(map(str, range(row_count + 2, row_count + 2 + len(batch[0]))))
            columns = [
                self._format_cells(column_name, row_numbers, column_type, values)
                for (column_name, column_type), values in zip(self._columns, batch, strict=False)
            ]
            lines = zip(row_numbers, map("".join, zip(*columns, strict=True)), strict=True)
            self._sheet.fh.write("".join([f'<row r="{n}">{cells}</row>' for n, cells in lines]))
            row_count += len(row_numbers)
        self._sheet.dim_rowmax = row_count
        return row_count

    def _format_cells(
        self, column_name: str, row_numbers: list[str], column_type: Any, values: Sequence[Any]
    ) -> list[str]:
        prefix, suffix = "><v>", "</v></c>"
        if column_type is str:
            prefix, suffix = ' t="inlineStr"><is><t xml:space="preserve">', "</t></is></c>"
            if max(map(len, values)) > MAX_CHARACTERS // 2 or "_x" in "".join(values):
                values = list(map(self._sanitize_text, values))
        elif column_type is bool:
            prefix, values, column_type = ' t="b"><v>', list(map(int, values)), int
        return [
            f'<c r="{column_name}{row_number}"{prefix}{text}{suffix}' if text else ""
            for row_number, text in zip(
                row_numbers, format_xml_values(values, column_type), strict=True
            )
        ]

    def _sanitize_text(self, text: str) -> str:
        if len(text) > MAX_CHARACTERS // 2:
            utf16_bytes = text.encode("utf-16-le", "replace")
            if len(utf16_bytes) > 2 * MAX_CHARACTERS:
                byte_count = 2 * (MAX_CHARACTERS - len(TRUNCATION_SUFFIX))
                text = utf16_bytes[:byte_count].decode("utf-16-le", "ignore") + TRUNCATION_SUFFIX
                self.truncated_cell_count += 1
        return _ESCAPE_PATTERN.sub("_x005F_", text)

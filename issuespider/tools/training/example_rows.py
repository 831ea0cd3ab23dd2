"""The rows of a training table: a label, and a text, a file or a URL."""

from pathlib import Path
from typing import NamedTuple

from analysis.errors import UserError
from issuespider.inputs.table_reader import Row, TableFormat, find_columns, read_file

_COLUMNS = {
    "label": ("label", "class", "relevant", "keep", "category"),
    "text": ("text", "content", "body"),
    "file": ("file", "path", "filename"),
    "url": ("url", "link", "address"),
    "site": ("site", "website", "host", "domain"),
    "title": ("title",),
}
_PAGE_COLUMNS = {"text", "file", "url", "site"}
_HEADER_ROWS = 20


class ExampleRow(NamedTuple):
    line_number: int
    label: str | None = None  # None if the table has no such column
    text: str = ""
    file: str = ""
    url: str = ""
    site: str = ""
    title: str = ""


def read_example_rows(path: Path) -> list[ExampleRow]:
    """Return the rows below the header of the table `path`."""
    table_format = TableFormat(",;\t|", _score_rows, has_prose=True)
    rows = read_file(path, table_format).rows
    header = max(rows[:_HEADER_ROWS], key=lambda row: _score_rows([row.cells]), default=Row(0, []))
    if not _score_rows([header.cells]):
        raise UserError(f"{path} needs a header row with `label`, and `text`, `file` or `url`.")
    columns = find_columns(header.cells, _COLUMNS)
    data_rows = (row for row in rows[rows.index(header) :] if row.cells != header.cells)
    return [_build_example_row(row, columns, len(header.cells), path) for row in data_rows]


def _score_rows(rows: list[list[str]]) -> int:
    """Return the number of known columns in the best header among `rows`, or 0."""
    headers = (find_columns(cells, _COLUMNS) for cells in rows[:_HEADER_ROWS])
    return max((len(columns) for columns in headers if _PAGE_COLUMNS & columns.keys()), default=0)


def _build_example_row(
    row: Row, columns: dict[str, int], column_count: int, path: Path
) -> ExampleRow:
    if any(row.cells[column_count:]):
        raise UserError(
            f"Line {row.line_number} of {path} has more cells than the header. "
            "Put its text in quotation marks."
        )
    cells = row.cells + [""] * column_count
    return ExampleRow(
        row.line_number, **{column: cells[index] for column, index in columns.items()}
    )

"""A directory in one table, with a category, a URL, a title and a description in each row."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, islice

from analysis.errors import UserError
from analysis.evaluation.topic_generation.categories import (
    Category,
    Listing,
    parse_category,
    parse_listed_url,
)
from analysis.evaluation.topic_generation.selection import CategoryFilter
from issuespider.inputs.files import ByteStream
from issuespider.inputs.table_reader import HEAD_ROWS, Row, TableFormat, find_columns, stream_rows

BASE_URL = "Top/"  # its categories have no URL

_COLUMNS = {
    "category": ("category", "categorypath", "topic", "path", "subject"),
    "url": ("url", "link", "address", "website", "site"),
    "title": ("title", "name"),
    "description": ("description", "desc", "summary"),
}
_FORMAT = TableFormat("\t,;| ", lambda rows: sum(map(_score_row, rows)))


def read_table_listings(
    file: ByteStream, name: str, category_filter: CategoryFilter, warnings: set[str]
) -> Iterator[Listing]:
    """Yield the listings in `file` that `category_filter` accepts, and add to `warnings`."""

    @lru_cache(1024)
    def select_category(path: str) -> Category | None:
        return category if category_filter(category := parse_category(path)) else None

    rows = stream_rows(file, name, _FORMAT)
    head = list(islice(rows, HEAD_ROWS))
    header, columns = _detect_layout(head, name)
    column_indexes = [columns.get(column) for column in _COLUMNS]
    column_count = len(header.cells) or len(_COLUMNS)
    invalid_row_count, first_line = 0, 0
    for line_number, cells in chain(head, rows):
        if line_number <= header.line_number or cells == header.cells:
            continue
        # An unquoted description in the last column may contain the delimiter.
        if columns.get("description") == column_count - 1:
            cells[column_count - 1 :] = [" ".join(cells[column_count - 1 :]).strip()]
        cells += [""] * (column_count - len(cells))
        path, url, title, description = [
            "" if index is None else cells[index] for index in column_indexes
        ]
        if not (path and url):
            invalid_row_count, first_line = invalid_row_count + 1, first_line or line_number
        elif (category := select_category(path)) is not None:
            yield Listing(category, url, title, description)
    if invalid_row_count:
        warnings.add(
            f"Left out, rows of {name} with no category or URL, "
            f"from line {first_line}: {invalid_row_count:,}"
        )


def _detect_layout(head: list[Row], name: str) -> tuple[Row, dict[str, int]]:
    """Return the header row, which is empty if there is none, and the column indexes."""
    for row in head:
        if {"category", "url"} <= (columns := find_columns(row.cells, _COLUMNS)).keys():
            return row, columns
    if any(_is_listing(row.cells) for row in head):
        return Row(0, []), {column: index for index, column in enumerate(_COLUMNS)}
    raise UserError(
        f"{name} is not a supported web directory. Give an ODP content.rdf.u8, Curlie's TSV "
        "files, or a table headed category, url, title and description."
    )


def _is_listing(cells: list[str]) -> bool:
    return (
        len(cells) > 1
        and "/" in cells[0]
        and not parse_listed_url(cells[0])
        and bool(parse_listed_url(cells[1]))
    )


def _score_row(cells: list[str]) -> int:
    columns = find_columns(cells, _COLUMNS)
    is_header = {"category", "url"} <= columns.keys() and not any("://" in cell for cell in cells)
    return HEAD_ROWS * len(columns) if is_header else _is_listing(cells)

"""Read an edge list: a table with the source URL and the target URL of each link."""

from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from analysis.errors import UserError
from analysis.evaluation.topic_generation.categories import parse_listed_url
from issuespider.inputs.files import open_bytes
from issuespider.inputs.table_reader import HEAD_ROWS, Row, TableFormat, find_columns, stream_rows
from issuespider.runtime.terminal import print_message


def _build_header_aliases(*endpoints: str) -> tuple[str, ...]:
    prefixed_aliases = (
        f"{endpoint}{affix}" for affix in ("url", "page", "") for endpoint in endpoints
    )
    return (
        *prefixed_aliases,
        *(f"{affix}{endpoint}" for affix in ("url", "link") for endpoint in endpoints),
    )


_COLUMNS = {
    "source": _build_header_aliases(
        "source", "from", "src", "origin", "referring", "referrer", "parent"
    ),
    "target": _build_header_aliases("target", "to", "destination", "dest", "dst", "child"),
}
_FORMAT = TableFormat("\t,;| ", lambda rows: sum(map(_score_row, rows)))


def read_edges(path: Path) -> Iterator[tuple[str, str]]:
    """Yield the unparsed source and target of each link in `path`."""
    with open_bytes(path) as file:
        rows = stream_rows(file, str(path), _FORMAT)
        head = list(islice(rows, HEAD_ROWS))
        start, source, target = _detect_layout(head, path)
        last_column = max(source, target)
        endpoints = [
            cells[index]
            for _, cells in head[start:]
            if len(cells) > last_column
            for index in (source, target)
        ]
        if endpoints and not any(map(_is_url, endpoints)):
            raise UserError(
                f"{path}, line {head[start].line_number}: source and target must be URLs, "
                "not names or numbers."
            )
        if endpoints and not any("/" in endpoint for endpoint in endpoints):
            print_message(f"{path} names sites, not pages. Each is taken as its home page.")
        short_row_count, first_line = 0, 0
        for line_number, cells in chain(head[start:], rows):
            if len(cells) > last_column:
                yield cells[source], cells[target]
            elif not cells[0].startswith("#"):
                short_row_count, first_line = short_row_count + 1, first_line or line_number
        if short_row_count:
            print_message(
                f"Left out, rows of {path} with no target, "
                f"from line {first_line}: {short_row_count:,}"
            )


def _detect_layout(head: list[Row], path: Path) -> tuple[int, int, int]:
    """Return the indexes of the first link's row, the source column and the target column."""
    for index, (_, cells) in enumerate(head):
        if columns := _parse_header(cells):
            return index + 1, columns["source"], columns["target"]
        if len(url_columns := _find_url_columns(cells)) > 1:
            previous_cells = head[index - 1].cells if index else [""]
            if len(previous_cells) == len(cells) and not (
                previous_cells[0].startswith("#") or _find_url_columns(previous_cells)
            ):
                # A guess could reverse every link: tables of backlinks put the target first.
                raise UserError(
                    f"{path}, line {head[index - 1].line_number}: the link direction is ambiguous. "
                    "Name the columns source and target."
                )
            return index, url_columns[0], url_columns[1]
    raise UserError(
        f"{path} is not a crawl, a WARC file or an edge list. "
        "An edge list has two URLs in each row: source and target."
    )


def _parse_header(cells: list[str]) -> dict[str, int] | None:
    columns = find_columns(cells, _COLUMNS)
    is_comment = cells[0].startswith("#") and len(cells[0]) == 1  # a separate # shifts the columns
    return columns if len(columns) == len(_COLUMNS) and not is_comment else None


def _is_url(cell: str) -> bool:
    return len(cell.split()) == 1 and parse_listed_url(cell) is not None


def _find_url_columns(cells: list[str]) -> list[int]:
    is_comment = cells[0].startswith("#")
    return [] if is_comment else [index for index, cell in enumerate(cells) if _is_url(cell)]


def _score_row(cells: list[str]) -> int:
    return len(_find_url_columns(cells)) > 1 or _parse_header(cells) is not None

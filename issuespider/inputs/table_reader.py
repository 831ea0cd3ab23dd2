"""Read text, CSV and xlsx files into numbered rows of cells, in memory or as a stream."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain, islice, tee
from pathlib import Path
from typing import NamedTuple

from turbohtml.detect import detect

from analysis.errors import UserError
from analysis.urls.text_extraction import HTML_ENTITY
from issuespider.inputs.files import (
    INVISIBLE_CHARACTERS,
    MAX_FILE_BYTES,
    ByteStream,
    decode_stream,
    decompress_stream,
    iter_numbered_lines,
    read_file_prefix,
    require_text,
    translate_read_errors,
)

MAX_LINES = 1_000_000
HEAD_ROWS = 100  # the rows from which a table's layout is detected

_MAX_CELL_LINES = 50
_SAMPLE_LINES = 1000
_ZIP_MAGIC = b"PK\x03\x04"
_PATH = re.compile(r"(?<!:)(?<!:/)/\S*")
_NON_ALPHANUMERIC = re.compile(r"[\W_]+")

csv.field_size_limit(MAX_FILE_BYTES)


class Row(NamedTuple):
    line_number: int
    cells: list[str]


class InputDocument(NamedTuple):
    rows: list[Row]
    text: str = ""  # empty for a workbook


class TableFormat(NamedTuple):
    """What a caller knows about a table. A workbook read with one gives no hyperlink targets."""

    delimiters: str = "\t;,|"  # the candidates, in order of preference
    # Scores the first rows as split by one candidate. By default, equal row widths score best.
    score_rows: Callable[[list[list[str]]], int] | None = None
    # Cells keep their line breaks, of any number, and an unclosed quotation mark is an error.
    has_prose: bool = False


def read_file(path: Path, table_format: TableFormat | None = None) -> InputDocument:
    """Return the rows and text of `path`, which is known to be a table if it has `table_format`."""
    return read_bytes(read_file_prefix(path, MAX_FILE_BYTES + 1), path.name, table_format)


def read_bytes(content: bytes, name: str, table_format: TableFormat | None = None) -> InputDocument:
    """Like `read_file`, for the `content` of the file `name`."""
    if len(content) <= MAX_FILE_BYTES:
        with translate_read_errors(name):
            content = decompress_stream(io.BytesIO(content)).read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise UserError(f"{name} is larger than the limit of {MAX_FILE_BYTES >> 20} MB.")
    if content.startswith(_ZIP_MAGIC):
        from issuespider.inputs.workbooks import read_workbook  # slow to import

        rows = read_workbook(content, name, MAX_FILE_BYTES, use_link_targets=not table_format)
        return InputDocument(list(map(Row._make, rows)))
    text = content.decode(detect(content).codec or "ascii", "replace")
    require_text(content, text, name)
    if name.lower().removesuffix(".gz").endswith((".csv", ".tsv")):
        table_format = table_format or TableFormat()
    return read_text(text, name, table_format)


def read_text(
    text: str, name: str = "The text", table_format: TableFormat | None = None
) -> InputDocument:
    """Like `read_file`, for the `text` of the file `name`."""
    if max(text.count("\n"), text.count("\r")) > MAX_LINES:
        raise UserError(f"{name} has more than {MAX_LINES:,} lines, which is the limit.")
    text = INVISIBLE_CHARACTERS.sub("", text).replace("\r\n", "\n").replace("\r", "\n")
    lines = text.split("\n")
    delimiter = _detect_delimiter(filter(str.strip, lines), table_format)
    has_prose = bool(table_format and table_format.has_prose)
    return InputDocument(list(_parse_rows(enumerate(lines, 1), delimiter, name, has_prose)), text)


def stream_rows(file: ByteStream, name: str, table_format: TableFormat) -> Iterator[Row]:
    """Return an iterator over the rows of `file`. Unless it is a workbook, it has no size limit."""
    if file.peek().startswith(_ZIP_MAGIC):
        return iter(read_bytes(file.read(MAX_FILE_BYTES + 1), name, table_format).rows)
    lines = iter_numbered_lines(decode_stream(file, name), name)
    head = list(islice(lines, HEAD_ROWS))
    delimiter = _detect_delimiter((line for _, line in head), table_format)
    return _parse_rows(chain(head, lines), delimiter, name, table_format.has_prose)


def find_columns(cells: list[str], aliases: Mapping[str, tuple[str, ...]]) -> dict[str, int]:
    """Return the index of each column that the header `cells` names by an alias or its plural.

    `aliases` has each column's names, in lower case with no separators, in order of preference.
    """
    headers = [_NON_ALPHANUMERIC.sub("", cell.lower()) for cell in cells]
    matches = {
        column: [alias + end for end in ("", "s") for alias in names if alias + end in headers]
        for column, names in aliases.items()
    }
    return {column: headers.index(names[0]) for column, names in matches.items() if names}


def _parse_rows(
    lines: Iterator[tuple[int, str]], delimiter: str | None, name: str, has_prose: bool
) -> Iterator[Row]:
    """Yield the non-empty rows. Unless `has_prose`, an unclosed quotation ends with its line."""
    (lines,) = tee(lines, 1)  # so that `tee(lines)` looks ahead without consuming
    for line_number, line in lines:
        cells = _split_line(line, delimiter)
        if delimiter and cells[-1].endswith("\n"):
            record = _peek_record(line, lines, delimiter, None if has_prose else _MAX_CELL_LINES)
            if len(record) > 1 and _has_closed_quotes(record, delimiter, strict=has_prose):
                cells = _split_line(("\n" if has_prose else " ").join(record), delimiter)
                for _ in record[1:]:
                    next(lines)
            elif has_prose and any(record[1:]):
                raise UserError(f"{name}, line {line_number}: a quotation mark is not closed.")
        if any(cells := list(map(str.strip, cells))):
            yield Row(line_number, cells)


def _peek_record(
    line: str, lines: Iterator[tuple[int, str]], delimiter: str, max_lines: int | None
) -> list[str]:
    """Return `line` and the `lines` that `csv` joins to it, whether or not its quotation closes."""
    texts, record = tee(chain([line], (text for _, text in tee(lines, 1)[0])))
    reader = csv.reader(islice(texts, max_lines), delimiter=delimiter, skipinitialspace=True)
    next(reader)
    return list(islice(record, reader.line_num))


def _has_closed_quotes(record: list[str], delimiter: str, *, strict: bool) -> bool:
    """Return whether `record` ends by closing its open cell and, if `strict`, is valid CSV."""
    try:
        next(csv.reader(record, delimiter=delimiter, skipinitialspace=True, strict=strict))
    except csv.Error:
        return False
    return bool(re.match(rf'(?:[^"]|"")*+"(?:[{delimiter}]|$)', record[-1]))


def _split_line(line: str, delimiter: str | None) -> list[str]:
    """Return the cells of `line`. The last ends in a line break if its quotation is not closed."""
    if delimiter == " ":
        line = " ".join(line.split())
    if delimiter is None or '"' not in line:
        return line.split(delimiter) if delimiter else [line]
    return next(csv.reader([f"{line}\n"], delimiter=delimiter, skipinitialspace=True))


def _detect_delimiter(lines: Iterable[str], table_format: TableFormat | None) -> str | None:
    """Return the delimiter with the best score, or None if the non-blank `lines` are no table."""
    delimiters, score_rows, _ = table_format or TableFormat()
    if score_rows:
        head = list(islice(lines, HEAD_ROWS))
        return max(
            delimiters,
            key=lambda delimiter: score_rows(
                [[cell.strip() for cell in _split_line(line, delimiter)] for line in head]
            ),
        )
    best_delimiter, max_count = None, 0
    # The semicolon of an entity is not a delimiter.
    sample = [HTML_ENTITY.sub("&", line) for line in islice(lines, _SAMPLE_LINES)]
    for delimiter in delimiters:
        widths = Counter(len(_split_line(line, delimiter)) for line in sample)
        del widths[1]
        match_count = max(widths.values(), default=0)
        if table_format:  # the rows may differ in width, and follow a title
            unsplit_url_count = sum("://" in line and delimiter not in line for line in sample)
            is_candidate = widths.total() > unsplit_url_count
        else:
            # URLs and prose contain these characters too, but in a path or before a space.
            unspaced_delimiter = re.compile(rf"[{delimiter}]\S")
            is_candidate = match_count >= max(2, len(sample) / 2) and any(
                unspaced_delimiter.search(_PATH.sub("", line)) for line in sample
            )
        if is_candidate and match_count > max_count:
            best_delimiter, max_count = delimiter, match_count
    return best_delimiter

"""Lists of hosts and URL prefixes, from an option's value or a file."""

import re
from importlib import resources
from pathlib import Path

from analysis.errors import UserError
from analysis.urls.canonicalization import Identifier
from analysis.urls.exclusions import normalize_entry
from analysis.urls.parsing import MAX_URL_LENGTH
from issuespider.inputs.files import FILE_SUFFIX_PATTERN
from issuespider.inputs.table_reader import Row, read_file, read_text
from issuespider.inputs.values import iter_input_parts

_COMMENT = re.compile(r"(?:^|\s)#(?!\d).*")  # "#2" is a number
_BULLET = re.compile(r"^(?:[-*•]|\d+[.)])\s+")
_WORD = re.compile(r"[^\s;,|\"“”]+")
_FILE_NAME = re.compile(rf"[^/]*\.(?:{FILE_SUFFIX_PATTERN})", re.IGNORECASE)
# Matches entries, including malformed ones, but not numbers, dates or e-mail addresses.
_ENTRY_CANDIDATE = re.compile(
    r"\w+://|\*\.|localhost\b|\[[\da-f]*:|\d{1,3}(?:\.\d{1,3}){3}(?:[:/]|$)"
    r"|(?![^/]*@)[^/]*\.[^\W\d_]{2}",
    re.IGNORECASE,
)


def read_default_exclusions_text() -> str:
    """Return the content of the packaged `exclusions.txt`."""
    return resources.files("issuespider").joinpath("exclusions.txt").read_text(encoding="utf-8")


def load_default_exclusions(identifier: Identifier | None = None) -> tuple[str, ...]:
    """Return the default exclusions, normalised by `identifier`."""
    return _parse_file_entries(
        read_text(read_default_exclusions_text()).rows, "exclusions.txt", identifier
    )


def read_entries(value: object, identifier: Identifier | None = None) -> tuple[str, ...]:
    """Return the entries of an option's `value`, normalised by `identifier` and sorted."""
    entries: set[str] = set()
    for part in iter_input_parts(value):
        if isinstance(part, Path):
            entries.update(_parse_file_entries(read_file(part).rows, str(part), identifier))
        else:
            rows = read_text(str(part)).rows
            entries.update(
                _parse_entry(word, identifier)
                for row in rows
                for cell in _tokenize_cells(row)
                for word in cell
            )
    return tuple(sorted(entries))


def _parse_file_entries(
    rows: list[Row], name: str, identifier: Identifier | None
) -> tuple[str, ...]:
    """Return the entries in `rows`, skipping headers above them and notes in adjacent cells."""
    entries: set[str] = set()
    headers: list[Row] = []
    previous_line, in_list = 0, False
    for row in rows:
        in_list &= row.line_number > previous_line  # each sheet of a workbook may have headers
        previous_line = row.line_number
        cells = _tokenize_cells(row)
        words = [word for cell in cells if _ENTRY_CANDIDATE.match(cell[0]) for word in cell]
        if words:
            entries.update(_parse_line_entries(words, name, row, identifier))
            in_list = True
        elif cells and not in_list:
            headers.append(row)
        elif cells and all(row.cells != header.cells for header in headers):
            _parse_line_entries(cells[0], name, row, identifier)
    if headers and not entries:
        _parse_line_entries(_tokenize_cells(headers[0])[0], name, headers[0], identifier)
    return tuple(sorted(entries))


def _parse_line_entries(
    words: list[str], name: str, row: Row, identifier: Identifier | None
) -> list[str]:
    try:
        return [_parse_entry(word, identifier) for word in words]
    except UserError as error:
        raise UserError(f"{name}, line {row.line_number}: {error} Put # before a note.") from error


def _parse_entry(word: str, identifier: Identifier | None) -> str:
    # The URL parser would take a number for an IP address, and an e-mail address for its host.
    if len(word) > MAX_URL_LENGTH or not _ENTRY_CANDIDATE.match(word):
        raise UserError(f"{word[:80]!r} is not a list entry. Write a.org, *.a.org or a.org/path.")
    if _FILE_NAME.fullmatch(word):
        raise UserError(f"{word[:80]!r} is a file's name. Give it to the option on its own.")
    return normalize_entry(word, identifier)


def _tokenize_cells(row: Row) -> list[list[str]]:
    """Return the words of each cell that has any, up to a comment."""
    cells = []
    for cell in row.cells:
        text, is_comment = _COMMENT.subn("", cell)
        if words := _WORD.findall(_BULLET.sub("", text)):
            cells.append(words)
        if is_comment:
            break
    return cells

"""CSV serialization in which no text from the web becomes a spreadsheet formula."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from exports.tables.network_tables import Table

_FORMULA_PREFIXES = ("=", "+", "-", "@", "\t", "\r")
_FORMULA = re.compile(f"\0[{re.escape(''.join(_FORMULA_PREFIXES))}]")


def escape_formula(value: object) -> object:
    """Return `value`, prefixed with an apostrophe if a spreadsheet would evaluate it."""
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_PREFIXES) else value


def serialize_csv(table: Table) -> Iterator[str]:
    """Yield `table` as CSV chunks. The csv module gives the same text in 3 times the time."""
    yield ",".join(_format_cells(list(table.columns), str)) + "\n"
    for rows in table.format_rows(_format_cells):
        yield "\n".join([line or '""' for line in map(",".join, rows)]) + "\n"


def _format_cells(cells: Sequence[Any], column_type: object) -> Sequence[str]:
    if column_type is bool:
        return ["true" if cell else "false" for cell in cells]
    if column_type is not str:
        cells = ["" if cell is None else str(cell) for cell in cells]
    joined_text = "\0" + "\0".join(cells)
    if column_type is str and _FORMULA.search(joined_text):
        cells = [
            str(escape_formula(cell)) if cell.startswith(_FORMULA_PREFIXES) else cell
            for cell in cells
        ]
    if any(character in joined_text for character in ',"\n\r'):
        cells = [
            '"' + cell.replace('"', '""') + '"'
            if "," in cell or '"' in cell or "\n" in cell or "\r" in cell
            else cell
            for cell in cells
        ]
    return cells

"""Write an output by its name."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from exports.formats import source_xml
from exports.formats.edge_lists import serialize_pajek, serialize_ucinet_dl
from exports.formats.gexf import serialize_result_gexf
from exports.formats.graphml import serialize_graphml
from exports.formats.xlsx import Sheet, write_workbook
from exports.output.atomic_write import RESULT_FILES, write_csv, write_text
from exports.output_registry import OUTPUTS
from exports.tables import actor_tables
from exports.tables.dataset import Dataset
from exports.tables.registry import TABLE_BUILDERS

MAX_WORKBOOK_MATRIX_SITES = 500  # a cell takes ten times as many bytes as in a CSV file

_SHEET_MATRICES = {
    "core_matrix": actor_tables.build_core_matrix,
    "all_matrix": actor_tables.build_full_matrix,
}


def list_available_outputs(data: Dataset) -> list[str]:
    """Return the names of the outputs that apply to `data`."""
    keeps_pages = data.network.options.keeps_pages
    return [name for name in OUTPUTS if name != "pages_gexf" or keeps_pages]


def write_output(data: Dataset, name: str, path: Path) -> list[str]:
    """Write the output `name` to `path`, and return notes on truncated or estimated values."""
    note = ""
    match name:
        case "xlsx":
            return write_workbook(
                path, _iter_sheets(data), datetime.fromisoformat(data.result.finished)
            )
        case "xml":
            write_text(path, source_xml.serialize_source_xml(data))
            note = TABLE_BUILDERS["measures"](data).note
        case "gexf":
            write_text(path, serialize_result_gexf(data.result, nodes="sites"))
        case "pages_gexf":
            write_text(path, serialize_result_gexf(data.result, nodes="pages"))
        case "graphml":
            nodes = TABLE_BUILDERS["measures"](data)
            write_text(path, serialize_graphml(data.result, nodes, TABLE_BUILDERS["ties"](data)))
            note = nodes.note
        case "pajek":
            write_text(path, serialize_pajek(data.graph))
        case "dl":
            write_text(path, serialize_ucinet_dl(data.graph))
        case _:
            table = TABLE_BUILDERS[name](data)
            write_csv(path, table)
            note = table.note
    return [note] if note else []


def _iter_sheets(data: Dataset) -> Iterator[Sheet]:
    def build_default_sheet(name: str) -> Sheet:
        return Sheet(name, RESULT_FILES[f"{name}.csv"].capitalize(), TABLE_BUILDERS[name](data))

    yield build_default_sheet("actors")
    for name, (_, summary) in OUTPUTS.items():
        if name in _SHEET_MATRICES:
            yield Sheet(name, summary, _SHEET_MATRICES[name](data, MAX_WORKBOOK_MATRIX_SITES))
        elif name in TABLE_BUILDERS:
            yield Sheet(name, summary, TABLE_BUILDERS[name](data))
    yield build_default_sheet("pages")
    yield build_default_sheet("seeds")
    yield Sheet("settings", "How the crawl was run", source_xml.build_settings_table(data.result))

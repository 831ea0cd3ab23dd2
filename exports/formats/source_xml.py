"""source.xml: a whole result in one file, with the crawl's errors first and its seeds last."""

from collections.abc import Iterator

import msgspec

from analysis.records import Outcome
from analysis.urls.hosts import format_site_name
from exports.output.method_description import get_later_dates
from exports.output.xml_escaping import XML_DECLARATION, format_xml_value, format_xml_values
from exports.tables.crawl_result import Result
from exports.tables.dataset import Dataset
from exports.tables.network_tables import Table, make_text_columns
from exports.tables.registry import TABLE_BUILDERS

FORMAT_VERSION = 1

# A section, the element for each of its rows, and the table.
_SECTIONS = (
    ("network", "summary", "summary"),
    ("actors", "actor", "actors"),
    ("measures", "measure", "measures"),
    ("ties", "tie", "all_ties"),
    ("pages", "page", "page_list"),
    ("links", "link", "page_links"),
    ("seeds", "seed", "seeds"),
)
_SUCCESS_OUTCOMES = Outcome.READ, Outcome.REDIRECT, Outcome.FILE


def serialize_source_xml(data: Dataset) -> Iterator[str]:
    """Yield the text of source.xml for `data`."""
    yield f'{XML_DECLARATION}<crawl format="{FORMAT_VERSION}">\n'
    yield from _serialize_section("errors", "error", build_errors_table(data.result))
    yield from _serialize_section("settings", "setting", build_settings_table(data.result))
    for section, element, table in _SECTIONS:
        yield from _serialize_section(section, element, TABLE_BUILDERS[table](data))
    yield "</crawl>\n"


def build_errors_table(result: Result) -> Table:
    """Return the unusable seed lines, failed pages and aborted sites of `result`."""
    rows: list[tuple[str, str, str, int | None, str, str]] = [
        ("seed line", "", "", None, reason, f"line {line_number}: {line}")
        for line_number, line, reason in result.unusable_seed_lines
    ]
    for site, page in result.network.iter_pages():
        if page.outcome not in _SUCCESS_OUTCOMES:
            response = page.status or None, page.outcome, page.detail
            rows.append(("page", page.address.url, format_site_name(site), *response))
    aborted_sites = result.network.drop_counts.aborted_sites
    rows += (
        ("site", "", format_site_name(site), None, "left early", abort_reason)
        for site, abort_reason in aborted_sites.items()
    )
    columns = make_text_columns("kind", "url", "site") | {"status": int | None}
    return Table(columns | make_text_columns("outcome", "detail"), rows)


def build_settings_table(result: Result) -> Table:
    """Return the settings of `result`. A list value has one row for each entry."""
    values = {"title": result.title, "mode": result.mode.name}
    values |= {"started": result.started, "finished": result.finished, "version": result.version}
    options = msgspec.structs.asdict(result.network.options)
    del options["seeds"]  # they have a table of their own
    options |= {"delay": result.delay, "robots_obeyed": result.robots_obeyed}
    options |= {"user_agent": result.user_agent, "replay": result.archives}
    options |= get_later_dates(result)
    if result.legend:
        options["legend"] = result.legend
    rows = [
        (name, entry if isinstance(entry, str) else msgspec.json.encode(entry).decode())
        for name, value in (values | options).items()
        for entry in (value if isinstance(value, tuple) else [value])
    ]
    return Table(make_text_columns("name", "value"), rows)


def _serialize_section(name: str, element: str, table: Table) -> Iterator[str]:
    note = f' note="{format_xml_value(table.note)}"' if table.note else ""
    yield f"<{name}{note}>\n"
    line = f"  <{element} {' '.join(f'{column}="%s"' for column in table.columns)}/>\n"
    for rows in table.format_rows(format_xml_values):
        yield "".join([line % row for row in rows])
    yield f"</{name}>\n"

"""Read an actors table that was edited in a spreadsheet."""

import difflib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from msgspec.structs import asdict, replace

from analysis.errors import UserError
from analysis.options.actor_overrides import ActorOverride, ActorsTable, Force
from analysis.rules.site_rules import METHOD_VERSION, SiteRules
from analysis.text.sanitization import sanitize_line
from analysis.urls.canonicalization import AddressKind, Grouping
from analysis.urls.hosts import format_site_name
from analysis.urls.parsing import parse_url
from analysis.urls.scope import Scope
from exports.formats.actor_overrides_csv import DECISION_COLUMNS
from exports.maps.layouts.countries import find_country_code
from exports.output.csv_escaping import escape_formula
from issuespider.inputs.files import resolve_file_option
from issuespider.inputs.option_parser import BOOLEAN_VALUES
from issuespider.inputs.table_reader import InputDocument, Row, TableFormat, read_file

_ALIASES = {
    "actor": "site", "website": "site", "tags": "tag", "forced": "force",
    "merge": "merge_into", "mergeinto": "merge_into", "merge_with": "merge_into",
}  # fmt: skip
_COLUMNS = ("site", *DECISION_COLUMNS, "url", "role")
_FORCE_VALUES: dict[str, Force] = {
    "": "",
    "in": "in",
    "include": "in",
    "out": "out",
    "exclude": "out",
}
_BOOLEAN_VALUES = BOOLEAN_VALUES | {"": False, "x": True, "y": True, "n": False, "split": True}
# A single word is a name, unless it has a scheme.
_SITE_PATTERN = re.compile(
    r"(?:(?:https?://|(?=[^/]*[.\[]|localhost))[^\s/@*,;|]+)(?:/\S*)?", re.IGNORECASE
)


class TableError(UserError):
    """An invalid row of an actors table. `reason` is the message without the location."""

    def __init__(
        self, reason: str, column: str, line_number: int | None = None, message: str = ""
    ) -> None:
        super().__init__(message or reason, option="actors")
        self.reason, self.column, self.line = reason, column, line_number


@dataclass
class ActorsFile:
    """An actors table, with its file name and line numbers for error messages."""

    table: ActorsTable = field(default_factory=ActorsTable)
    name: str = ""
    line_numbers: dict[str, int] = field(default_factory=dict)  # where each site is first named
    warnings: list[str] = field(default_factory=list)

    def format_message(self, line_number: int | None, message: str) -> str:
        """Return `message` prefixed with the file name and `line_number`."""
        name = self.name or "The actors table"
        return f"{name}, line {line_number}: {message}" if line_number else f"{name}: {message}"

    def build_error(
        self, line_number: int | None, cause: UserError | str, column: str
    ) -> TableError:
        """Return an error for `cause` at `line_number`, in `column` unless `cause` has one."""
        column = cause.column if isinstance(cause, TableError) else column
        return TableError(
            str(cause), column, line_number, self.format_message(line_number, str(cause))
        )


def read_actors(
    value: object,
    sites: Grouping,
    rules: SiteRules | None = None,
    method_version: int = METHOD_VERSION,
) -> ActorsFile:
    """Return the table in the file `value`, grouped by `sites`. `none` or no text is an empty one.

    Sites are identified by `rules`, which defaults to the default rules of `method_version`.
    """
    if str(value).strip().lower() in ("", "none"):
        return ActorsFile()
    path = resolve_file_option(value)
    if path is None:
        raise UserError(f"actors takes a CSV or xlsx file, and there is no file {value}.")
    scope = Scope(sites, rules=rules, method_version=method_version)
    actors_file = ActorsFile(name=str(path))
    rows: dict[str, ActorOverride] = {}
    tags: dict[str, str] = {}  # the first variant of each tag
    for line_number, cells in _iter_records(read_file(path, TableFormat()), actors_file):
        cells["tag"] = tags.setdefault("".join(cells["tag"].casefold().split()), cells["tag"])
        try:
            if row := _parse_override(cells, scope):
                rows[row.site] = _merge_overrides(rows.get(row.site, row), row, actors_file)
                actors_file.line_numbers.setdefault(row.site, line_number)
        except UserError as error:
            if any(cells[column] for column in DECISION_COLUMNS):
                raise actors_file.build_error(line_number, error, "site") from error
            if not cells["role"]:  # the user added this row, so report it
                actors_file.warnings.append(
                    actors_file.format_message(line_number, f"{error} The row is ignored.")
                )
    actors_file.table = _resolve_merges(rows, scope, actors_file)
    return actors_file


def _iter_records(
    source: InputDocument, actors_file: ActorsFile
) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield the line number and cells of each row below a header. Each sheet has its own."""
    header: list[str] = []
    previous_line, has_header = 0, False
    for row in source.rows:
        if row.line_number <= previous_line:
            header = []
        previous_line = row.line_number
        names = [_normalize_column(cell) for cell in row.cells]
        if "site" in names and not set(DECISION_COLUMNS).isdisjoint(names):
            if names != header:
                _check_header(names, row, actors_file)
            header, has_header = names, True
        elif header and not row.cells[0].startswith("# "):
            if source.text and any(row.cells[len(header) :]):
                hint = "Put quotation marks around a cell that contains the delimiter."
                message = f"it has more cells than the header. {hint}"
                raise UserError(actors_file.format_message(row.line_number, message))
            cells = dict(zip(header, map(_strip_formula_escape, row.cells), strict=False))
            yield row.line_number, {column: cells.get(column, "") for column in _COLUMNS}
    if not has_header:
        raise UserError(
            f"{actors_file.name} has no header row with site and any of "
            f"{', '.join(DECISION_COLUMNS)}. "
            "`issuespider actors CRAWL` writes a table to start from."
        )


def _normalize_column(cell: str) -> str:
    name = "_".join(re.findall(r"[^\W_]+", cell[:100].lower()))
    return _ALIASES.get(name, name)


def _check_header(names: list[str], row: Row, actors_file: ActorsFile) -> None:
    missing_columns = [column for column in DECISION_COLUMNS if column not in names]
    for name, cell in zip(names, row.cells, strict=True):
        if name in _COLUMNS and names.count(name) > 1:
            message = f"there are two {name} columns. Keep one."
            raise UserError(actors_file.format_message(row.line_number, message))
        if name not in _COLUMNS and (
            close_matches := difflib.get_close_matches(name, missing_columns, 1, 0.75)
        ):
            message = (
                f"the column {sanitize_line(cell)!r} is ignored. Did you mean {close_matches[0]}?"
            )
            actors_file.warnings.append(actors_file.format_message(row.line_number, message))


def _strip_formula_escape(cell: str) -> str:
    """Return `cell` without the apostrophe that `escape_formula` adds."""
    return sanitize_line(cell[1:] if cell and escape_formula(cell[1:]) == cell else cell, 8192)


def _parse_override(cells: dict[str, str], scope: Scope) -> ActorOverride | None:
    force = _FORCE_VALUES.get(cells["force"].lower())
    split = _BOOLEAN_VALUES.get(cells["split"].lower())
    if force is None:
        raise UserError(f"force must be in, out or empty, not {cells['force'][:80]!r}.")
    if split is None:
        raise UserError(
            f"split must be yes or empty, not {cells['split'][:80]!r}. "
            "To split a site, add a row with the URL prefix as its site."
        )
    if cells["country"] and not find_country_code(cells["country"]):
        raise TableError(
            f"{cells['country'][:80]!r} is not a known country. "
            "Give an ISO code or an English name.",
            "country",
        )
    has_override = (
        force or split or any(cells[key] for key in ("name", "tag", "country", "merge_into"))
    )
    if not has_override and (cells["role"] or not cells["site"]):
        return None
    site, parent_site = _parse_site(cells["site"], scope)
    if site != parent_site and not split:
        raise UserError(
            f"{format_site_name(site)} is a part of {format_site_name(parent_site)}. "
            f"Write {format_site_name(parent_site)}, or put yes under split to make it an actor."
        )
    if (
        split
        and site == parent_site
        and ("/" in site or site == scope.identifier.hosts.get_domain(site))
    ):
        raise UserError(
            f"{format_site_name(site)} is a whole site. To split it, write a prefix: {site}/blog."
        )
    if split and "?" in site:
        raise UserError("a prefix to split by cannot have a query, from ? on.")
    if not has_override:
        return None
    url = parse_url(cells["url"]) or parse_url(cells["site"].removesuffix("*")) or ""
    labels = cells["name"], cells["tag"], cells["country"]
    needs_entry_url = force == "in" or cells["merge_into"]
    return ActorOverride(
        site, *labels, force, cells["merge_into"], split, url if needs_entry_url else ""
    )


def _parse_site(text: str, scope: Scope) -> tuple[str, str]:
    """Return the key of the site or prefix in `text`, and the site that contains it."""
    if not text:
        raise UserError("it has no site.")
    url = _SITE_PATTERN.fullmatch(text) and parse_url(
        (text if "://" in text else f"http://{text}").removesuffix("*")
    )
    if not url:
        raise UserError(f"{text[:80]!r} is not a site. Write one, such as a.org.")
    address = scope.get_address(url)
    return address.page, address.site


def _merge_overrides(
    first: ActorOverride, second: ActorOverride, actors_file: ActorsFile
) -> ActorOverride:
    first_values, second_values = asdict(first), asdict(second)
    for column in DECISION_COLUMNS:
        if (
            first_values[column]
            and second_values[column]
            and first_values[column] != second_values[column]
        ):
            raise TableError(
                f"{format_site_name(second.site)} has {second_values[column]!r} under {column}, "
                f"but {first_values[column]!r} on line {actors_file.line_numbers[second.site]}.",
                column,
            )
    return ActorOverride(
        **{column: first_values[column] or second_values[column] for column in first_values}
    )


def _resolve_merges(
    rows: dict[str, ActorOverride], scope: Scope, actors_file: ActorsFile
) -> ActorsTable:
    """Return a table with merge chains resolved. Raise `TableError` if `rows` conflict."""
    splits = [row.site for row in rows.values() if row.split]
    split_scope = Scope(
        scope.sites, splits=splits, rules=scope.rules, method_version=scope.method_version
    )
    resolved_rows = []
    try:
        merges = {}
        for site, row in rows.items():
            if (
                row.merge_into
                and (target := _find_merge_target(row.merge_into, rows, scope)) != site
            ):
                merges[site] = target
                actors_file.line_numbers.setdefault(target, actors_file.line_numbers[site])
        forces: dict[str, ActorOverride] = {}
        for site, row in rows.items():
            actor = _find_merge_root(site, merges)
            if row.force == "out" and actor != site:
                raise UserError(
                    f"{format_site_name(site)} is both merged and forced out. Choose one."
                )
            if row.force and (conflict := forces.setdefault(actor, row)).force != row.force:
                raise TableError(
                    f"{format_site_name(site)} is forced {row.force}, but is one actor with "
                    f"{format_site_name(conflict.site)}, forced {conflict.force} "
                    f"on line {actors_file.line_numbers[conflict.site]}.",
                    "force",
                )
            target = "" if actor == site else actor
            resolved_rows.append(
                replace(row, merge_into=target, url=_get_entry_url(row, split_scope))
            )
    except UserError as error:
        raise actors_file.build_error(
            actors_file.line_numbers[site], error, "merge_into"
        ) from error
    return ActorsTable(tuple(sorted(resolved_rows, key=lambda row: row.site)))


def _find_merge_target(text: str, rows: dict[str, ActorOverride], scope: Scope) -> str:
    """Return the site that `text` identifies, by URL or by its name in `rows`."""
    if not _SITE_PATTERN.fullmatch(text):
        matches = [row for row in rows.values() if row.name.casefold() == text.casefold()]
        if len(matches := [row for row in matches if not row.merge_into] or matches) == 1:
            return matches[0].site
        raise UserError(f"merge_into takes a site, or one row's name. {text[:80]!r} is neither.")
    site, parent_site = _parse_site(text, scope)
    if site != parent_site and site not in rows:
        raise UserError(
            f"{format_site_name(site)} is a part of {format_site_name(parent_site)}, "
            "and no row splits it off."
        )
    return site


def _find_merge_root(site: str, merges: dict[str, str]) -> str:
    visited = {site: None}
    while site in merges:
        site = merges[site]
        if site in visited:
            cycle = " into ".join(map(format_site_name, [*visited, site]))
            raise UserError(f"the merges form a cycle: {cycle}. Leave one of them empty.")
        visited[site] = None
    return site


def _get_entry_url(row: ActorOverride, scope: Scope) -> str:
    """Return the URL at which to start visiting `row`, or an empty string for the default."""
    address = scope.get_address(row.url) if row.url else None
    if address is None or address.site != row.site or row.url == ActorOverride(row.site).address:
        return ""
    return address.home_url if address.kind is AddressKind.FILE else address.url

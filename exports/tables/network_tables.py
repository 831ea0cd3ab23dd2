"""The tables that every crawl writes. A table holds typed values, which each format serializes."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import batched
from typing import Any

from analysis.results.network import Actor, Network
from analysis.urls.hosts import format_site_name
from exports.tables.engine import QueryEngine

type Columns = Mapping[str, Any]  # str, int, float or bool; a number may be `int | None`

_BATCH_SIZE = 500


@dataclass(frozen=True)
class Query:
    """Rows that `engine` computes from `sql` when they are iterated."""

    engine: QueryEngine
    sql: str

    def __iter__(self) -> Iterator[Sequence[Any]]:
        return self.engine.iter_rows(self.sql)


@dataclass(frozen=True)
class Table:
    columns: Columns
    rows: Iterable[Sequence[Any]]  # may be a one-shot iterator
    note: str = ""  # what was truncated or estimated; must be shown to the user

    def format_rows(
        self, format_cells: Callable[[Sequence[Any], Any], Iterable[str]]
    ) -> Iterator[Iterator[tuple[str, ...]]]:
        """Yield batches of rows as text. `format_cells` receives a column's cells and type.

        One search can then show that hundreds of cells need no escaping.
        """
        for columns in iter_column_batches(self.rows):
            yield zip(*map(format_cells, columns, self.columns.values(), strict=True), strict=True)


def iter_column_batches(rows: Iterable[Sequence[Any]]) -> Iterator[list[Sequence[Any]]]:
    """Yield `rows` in batches of `_BATCH_SIZE`, each transposed into columns."""
    for batch in batched(rows, _BATCH_SIZE, strict=False):
        yield list(zip(*batch, strict=True))


def infer_columns(record_type: type) -> Columns:
    """Return the fields of the named tuple `record_type` as columns. Other types become text."""
    field_types = record_type.__annotations__
    return {
        name: field_type if field_type in (int, float, bool) else str
        for name, field_type in field_types.items()
    }


def make_text_columns(*names: str) -> dict[str, Any]:
    """Return a text column for each of `names`."""
    return dict.fromkeys(names, str)


def build_actors_table(network: Network) -> Table:
    """Return actors.csv: the actors of `network` in rank order."""
    rows = (
        (rank, format_site_name(actor.site), *actor[1:])
        for rank, actor in enumerate(network.actors, 1)
    )
    return Table({"rank": int, **infer_columns(Actor)}, rows)


def build_ties_table(network: Network) -> Table:
    """Return ties.csv: the ties within the core of `network`."""
    rows = (
        (format_site_name(source), format_site_name(target), weight)
        for (source, target), weight in network.core_ties.items()
    )
    return Table({"source": str, "target": str, "weight": int}, rows)


def build_links_table(tables: QueryEngine) -> Table:
    """Return links.csv: each counted link in the result `tables`."""
    columns = make_text_columns("source_url", "target_url", "source_site", "target_site", "text")
    columns |= {"region": str, "hidden": bool, "rel": str}
    return Table(columns, Query(tables, f"SELECT {', '.join(columns)} FROM links"))


def build_pages_table(network: Network) -> Table:
    """Return pages.csv: each page of `network` with its outcome."""
    columns = {"url": str, "site": str, "status": int | None, "depth": int}
    columns |= {"content_type": str, "title": str, "round": int, "outcome": str, "detail": str}
    rows = (
        (
            *(page.address.url, format_site_name(site), page.status or None, page.depth),
            *(page.content_type, page.title, page.round, page.outcome, page.detail),
        )
        for site, page in network.iter_pages()
    )
    return Table(columns, rows)


def build_seeds_table(network: Network) -> Table:
    """Return seeds.csv: each seed of `network` with its outcome."""
    return Table(make_text_columns("url", "outcome", "detail"), network.seeds)


def build_unresolved_table(tables: QueryEngine) -> Table:
    """Return a row for each unresolved short link in `tables` and each page that holds it."""
    columns = make_text_columns("url", "source_url", "source_site", "text", "reason")
    return Table(columns, Query(tables, f"SELECT {', '.join(columns)} FROM unresolved"))

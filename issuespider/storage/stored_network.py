"""A `Network` that loads each field from the result tables on first access."""

from collections import Counter
from collections.abc import Callable, Iterator, Set
from dataclasses import fields
from functools import cache, cached_property
from itertools import groupby, starmap
from operator import itemgetter
from typing import Any

from msgspec.structs import asdict, astuple

from analysis.links.crawl_statistics import DropCounts, FetchedPage, RoundStatistics, pack_indexes
from analysis.links.redirect_resolver import RedirectResolver, SiteRedirect
from analysis.links.resolved_redirects import ResolvedRedirects
from analysis.links.traversal_log import TraversalLog
from analysis.options.network import NetworkOptions
from analysis.postprocessing.seed_sensitivity import SeedSensitivity
from analysis.records import Outcome, Region
from analysis.results.network import Actor, FetchStatus, Network
from analysis.results.population import (
    PENDING,
    BatchTotals,
    Coverage,
    LinkBlock,
    Population,
    SiteRow,
)
from analysis.results.topical import SelectedPage, SelectionLog
from analysis.seed_status import SeedOutcome, SeedStatus
from analysis.urls.canonicalization import Address, AddressKind
from analysis.urls.scope import Scope
from exports.tables.engine import QueryEngine, quote_literal, transpose_rows
from issuespider.storage.result_schema import TABLE_COLUMNS, ResultMetadata

_ADDRESS_COLUMNS = "url, page_key, site, kind, capture_prefix"
_LINK_FIELDS = "targets", "anchor_indexes", "hidden_indexes", "footer_indexes"
# A dictionary lookup is several times faster than a call of the enumeration.
_KINDS = {kind.value: kind for kind in AddressKind}
_OUTCOMES = {outcome.value: outcome for outcome in Outcome}


def _build_address(url: str, key: str, site: str, kind: str, capture_prefix: str) -> Address:
    return Address(url, key, site, _KINDS[kind], capture_prefix)


class _StoredPage(FetchedPage):
    """Its `_LINK_FIELDS` are unset until the first access to one loads the links of all pages."""

    __slots__ = ("load_links",)
    load_links: Callable[[], None]

    def __getattr__(self, name: str) -> Any:
        if name in _LINK_FIELDS:
            self.load_links()
        return object.__getattribute__(self, name)


class StoredNetwork(Network):
    """The targets of its `pages` have redirects applied, like those of `resolved_pages`.

    It lacks the fields that serve only to write the tables, such as `traversal_log`.
    """

    def __init__(
        self, tables: QueryEngine, metadata: ResultMetadata, options: NetworkOptions, scope: Scope
    ) -> None:
        self._tables, self._metadata = tables, metadata
        self.options, self.scope, self.site_mapping = options, scope, {}
        self.rounds = [RoundStatistics(**asdict(record)) for record in metadata.rounds]
        self.missing_page_count = metadata.missing_page_count
        self.failed_check_count = metadata.failed_check_count
        record = metadata.drop_counts
        self.drop_counts = DropCounts(
            links=Counter(record.links),
            pages=Counter(record.pages),
            sites=Counter(record.sites),
            notes=Counter(record.notes),
            aborted_sites=record.aborted_sites,
            truncated_sites=record.truncated_sites,
            traps=record.traps,
        )

    def __replace__(self, /, **changes: Any) -> Network:
        """Return an in-memory network with `changes` applied."""
        values: dict[str, Any] = {"bare_outbound_links": {}, "lookup_errors": {}}
        values |= {"unresolved_links": [], "traversal_log": TraversalLog(), **changes}
        names = {field.name for field in fields(Network)} - values.keys()
        return Network(**values, **{name: getattr(self, name) for name in names})

    def __repr__(self) -> str:
        return f"<StoredNetwork {self._tables.directory}>"

    @cached_property
    def actors(self) -> list[Actor]:  # type: ignore[override]
        rows = self._tables.iter_rows(
            f"SELECT {', '.join(Actor._fields)} FROM sites WHERE rank IS NOT NULL ORDER BY rank"
        )
        return [Actor._make((*row[:-1], FetchStatus(row[-1]))) for row in rows]

    @cached_property
    def ties(self) -> dict[tuple[str, str], int]:  # type: ignore[override]
        sites = {rank: actor.site for rank, actor in enumerate(self.actors, 1)}
        rows = self._iter_table("ties")
        return {(sites[source], sites[target]): weight for source, target, weight in rows}

    @cached_property
    def seeds(self) -> list[SeedOutcome]:  # type: ignore[override]
        rows = self._tables.iter_rows("SELECT url, outcome, detail FROM seeds")
        return [SeedOutcome(url, SeedStatus(outcome), detail) for url, outcome, detail in rows]

    @cached_property
    def seed_addresses(self) -> list[Address]:  # type: ignore[override]
        return self._load_addresses("seeds")

    @cached_property
    def core_pages(self) -> list[Address]:  # type: ignore[override]
        return self._load_addresses("core_pages")

    @cached_property
    def pages(self) -> dict[str, FetchedPage]:  # type: ignore[override]
        return {page.address.page: page for _, page in self._pages_by_id.values()}

    @cached_property
    def resolved_pages(self) -> list[tuple[str, FetchedPage]]:  # type: ignore[override]
        return [(site, page) for site, page in self._pages_by_id.values() if site is not None]

    @cached_property
    def redirects(self) -> RedirectResolver:  # type: ignore[override]
        return ResolvedRedirects(
            self.scope,
            {row[0]: _build_address(*row[1:]) for row in self._iter_table("redirects")},
            list(starmap(SiteRedirect, self._iter_table("site_redirects"))),
            self._metadata.shortener_hosts,
        )

    @cached_property
    def population(self) -> Population | None:  # type: ignore[override]
        if (census := self._metadata.census) is None:
            return None
        rows = map(SiteRow._make, self._iter_table("census_sites"))
        visited_rows = [next(rows) for _ in range(census.visited_count)]
        sites, inlinks, is_pending = [], [], bytearray()
        for row in rows:
            sites.append(row.site)
            inlinks.append(row.inlinks)
            is_pending.append(row.outcome == PENDING)
        return Population(
            visited=visited_rows,
            unvisited=sites,
            unvisited_inlinks=inlinks,
            is_pending=bytes(is_pending),
            batches=list(map(BatchTotals._make, self._iter_table("waves"))),
            blocks=[LinkBlock(**asdict(block)) for block in census.blocks],
            coverage=Coverage(**asdict(census.coverage)) if census.coverage else None,
            has_reached_max_sites=census.has_reached_max_sites,
        )

    @cached_property
    def selection_log(self) -> SelectionLog | None:  # type: ignore[override]
        if (topical := self._metadata.topical) is None:
            return None
        selected_pages = list(starmap(SelectedPage, self._iter_table("selected_pages")))
        return SelectionLog(selected_pages, *astuple(topical))

    def load_seed_sensitivity(self) -> SeedSensitivity | None:
        """Return the stored seed sensitivity, or None if the crawl has none."""
        if (record := self._metadata.seed_sensitivity) is None:
            return None
        groups = groupby(self._iter_table("seed_dependencies"), itemgetter(0))
        seeds_by_site = {site: [url for _, url in rows] for site, rows in groups}
        return SeedSensitivity(
            record.tested_seed_count, record.seed_count, seeds_by_site, record.is_exact
        )

    def collect_sites(self) -> set[str]:
        return {site for (site,) in self._tables.iter_rows("SELECT site FROM sites")}

    def iter_inlinking_pages(self, sites: Set[str]) -> Iterator[tuple[str, str, FetchedPage]]:
        if not sites:
            return
        batches = transpose_rows((site,) for site in sites)
        with self._tables.stage_batches({"site": "VARCHAR"}, batches) as site_query:
            for target_site, page_id in self._tables.iter_rows(f"""
                SELECT DISTINCT site, page_id FROM links JOIN sites ON site_id = target_site_id
                WHERE site IN ({site_query}) ORDER BY page_id
            """):
                yield target_site, *self._pages_by_id[page_id]

    @cached_property
    def _pages_by_id(self) -> dict[int, tuple[Any, FetchedPage]]:
        """Each page's actor, which is None if its site moved to an excluded one, and the page."""
        pages: dict[int, tuple[Any, FetchedPage]] = {}
        load_links = self._load_links
        for row in self._tables.iter_rows("""
            SELECT page_id, site, pages.url, page_key, url_site, kind, capture_prefix, outcome,
                stored_url, coalesce(status, 0), detail, content_type, pages.title, depth, round,
                coalesce(time, 0), needs_rendering, is_truncated
            FROM pages LEFT JOIN sites USING (site_id) ORDER BY page_id
        """):
            page = _StoredPage.__new__(_StoredPage)  # `__init__` would set `_LINK_FIELDS`
            page.address, page.outcome = _build_address(*row[2:7]), _OUTCOMES[row[7]]
            page.stored_url, page.status, page.detail, page.content_type, page.title = row[8:13]
            page.depth, page.round, page.time, page.needs_rendering, page.is_truncated = row[13:]
            page.load_links = load_links
            pages[row[0]] = row[1], page
        return pages

    def _load_links(self) -> None:
        """Set the `_LINK_FIELDS` of every page."""
        sites = dict(self._tables.iter_rows("SELECT site_id, site FROM sites"))

        @cache  # equal targets share one object
        def build_target(url: str, key: str, site_id: int, kind: str, prefix: str) -> Address:
            return _build_address(url, key, sites[site_id], kind, prefix)

        rows = self._tables.iter_rows(f"""
            SELECT page_id, hidden, region = {quote_literal(Region.FOOTER)},
                target_url, target_key, target_site_id, target_kind, target_capture_prefix
            FROM links
        """)
        for _, page in self._pages_by_id.values():
            page.targets = page.anchor_indexes = page.hidden_indexes = page.footer_indexes = ()
        for page_id, page_rows in groupby(rows, itemgetter(0)):
            page, links = self._pages_by_id[page_id][1], list(page_rows)
            page.targets = tuple([build_target(*link[3:]) for link in links])
            page.anchor_indexes = range(len(links))
            page.hidden_indexes = pack_indexes([n for n, link in enumerate(links) if link[1]])
            page.footer_indexes = pack_indexes([n for n, link in enumerate(links) if link[2]])

    def _load_addresses(self, table_name: str) -> list[Address]:
        rows = self._tables.iter_rows(f"SELECT {_ADDRESS_COLUMNS} FROM {table_name}")
        return list(starmap(_build_address, rows))

    def _iter_table(self, name: str) -> Iterator[tuple[Any, ...]]:
        """Yield the rows of the table `name` in file order, without columns of later releases."""
        return self._tables.iter_rows(f"SELECT {', '.join(TABLE_COLUMNS[name])} FROM {name}")

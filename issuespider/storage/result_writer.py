"""Writes a network as the Parquet files of `result_schema`, and builds their metadata."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import count, groupby
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import astuple

from analysis.postprocessing.seed_sensitivity import SeedSensitivity
from analysis.records import Link
from analysis.results.network import AnchorReader, LinkingPage, Network
from analysis.urls.canonicalization import Address
from analysis.urls.hosts import format_site_name
from exports.tables.engine import BATCH_SIZE, ColumnBatch, QueryEngine, transpose_rows
from exports.tables.page_counts import build_inlink_query
from issuespider import __version__
from issuespider.storage import result_schema as schema
from issuespider.storage.page_store import CrawlHeader

type _Rows = Iterable[Sequence[Any]]


def write_tables(
    network: Network,
    read_anchors: AnchorReader,
    sensitivity: SeedSensitivity | None,
    output_directory: Path,
) -> None:
    """Write `network` and `sensitivity` to `output_directory`. `read_anchors` loads link texts."""
    # A new site gets the next id, so an actor's id equals its rank.
    site_ids: dict[str, int] = defaultdict(count(1).__next__)
    for actor in network.actors:
        site_ids[actor.site]
    with closing(QueryEngine(output_directory)) as engine:

        def write_batches(name: str, batches: Iterable[ColumnBatch]) -> None:
            with engine.stage_batches(schema.TABLE_COLUMNS[name], batches) as query:
                engine.write_parquet(name, query)

        write_batches("links", _iter_link_batches(network, read_anchors, site_ids))
        for name, rows in _list_tables(network, read_anchors, sensitivity, site_ids):
            write_batches(name, transpose_rows(rows))
        _write_sites(engine, network, site_ids)


def _iter_link_batches(
    network: Network,
    read_anchors: AnchorReader,
    site_ids: dict[str, int],
) -> Iterator[ColumnBatch]:
    page_ids = {key: page_id for page_id, key in enumerate(network.pages, 1)}
    link_count = 0
    linking_pages = network.iter_linking_pages(read_anchors)
    while True:
        source_rows: list[tuple[str, str, int, int]] = []
        targets: list[Address] = []
        anchors: list[Link] = []
        for linking_page in linking_pages:
            page, site = linking_page.page, linking_page.site
            source_row = page.address.url, format_site_name(site), page_ids[page.address.page]
            source_rows += [(*source_row, site_ids[site])] * len(page.targets)
            targets += page.targets
            anchors += linking_page.anchors
            if len(targets) >= BATCH_SIZE:
                break
        if not targets:
            return
        source_urls, source_names, *source_ids = zip(*source_rows, strict=True)
        yield (
            source_urls,
            [target.url for target in targets],
            source_names,
            [format_site_name(target.site) for target in targets],
            [anchor.text for anchor in anchors],
            [anchor.region for anchor in anchors],
            [anchor.hidden for anchor in anchors],
            [anchor.rel for anchor in anchors],
            list(range(link_count + 1, link_count + len(targets) + 1)),
            *source_ids,
            [site_ids[target.site] for target in targets],
            [target.page for target in targets],
            [target.kind for target in targets],
            [target.capture_prefix for target in targets],
        )
        link_count += len(targets)


def _list_tables(
    network: Network,
    read_anchors: AnchorReader,
    sensitivity: SeedSensitivity | None,
    site_ids: dict[str, int],
) -> list[tuple[str, _Rows]]:
    """Return the name and the rows of each table except `links` and `sites`."""
    dependencies = sensitivity.dropped_without if sensitivity else {}
    tables: dict[str, _Rows] = {
        "pages": _iter_page_rows(network, site_ids),
        "ties": (
            (site_ids[source], site_ids[target], weight)
            for (source, target), weight in network.ties.items()
        ),
        "core_pages": (
            (position, *_get_address_cells(address))
            for position, address in enumerate(network.core_pages, 1)
        ),
        "seeds": (
            (*_get_address_cells(address), seed.outcome, seed.detail)
            for address, seed in zip(network.seed_addresses, network.seeds, strict=True)
        ),
        "seed_dependencies": ((site, url) for site, urls in dependencies.items() for url in urls),
        "unresolved": _iter_unresolved_rows(network, read_anchors),
        "redirects": (
            (key, *_get_address_cells(end)) for key, end in network.redirects.iter_page_redirects()
        ),
        "site_redirects": network.redirects.list_site_redirects(),
    }
    if population := network.population:
        tables |= {"census_sites": population.iter_rows(), "waves": population.batches}
    if network.selection_log:
        tables["selected_pages"] = map(astuple, network.selection_log.stops)
    return list(tables.items())


def _get_address_cells(address: Address) -> tuple[str, ...]:
    return address.url, address.page, address.site, address.kind, address.capture_prefix


def _iter_page_rows(network: Network, site_ids: dict[str, int]) -> _Rows:
    page_site_ids = {page.address.page: site_ids[site] for site, page in network.iter_pages()}
    for page_id, (key, page) in enumerate(network.pages.items(), 1):
        yield (
            *(page_id, page_site_ids.get(key), *_get_address_cells(page.address), page.stored_url),
            *(page.outcome, page.status or None, page.detail, page.content_type, page.title),
            *(page.depth, page.round, page.time or None, page.needs_rendering, page.is_truncated),
        )


def _iter_unresolved_rows(network: Network, read_anchors: AnchorReader) -> _Rows:
    for (site, page), page_links in groupby(network.unresolved_links, lambda link: link[:2]):
        anchors = LinkingPage(site, page, network, read_anchors).anchors
        for _, _, index, reason in page_links:
            url = page.targets[index].url
            yield url, page.address.url, format_site_name(site), anchors[index].text, reason


def _write_sites(engine: QueryEngine, network: Network, site_ids: dict[str, int]) -> None:
    """Write the actors, then the other sites, whose inlinks are counted from the `links` table."""
    columns = schema.TABLE_COLUMNS["sites"]
    actor_rows = (
        (rank, actor.site, format_site_name(actor.site), rank, *actor[1:])
        for rank, actor in enumerate(network.actors, 1)
    )
    other_rows = (
        (site_id, site, format_site_name(site))
        for site, site_id in site_ids.items()
        if site_id > len(network.actors)
    )
    other_links = """(
        SELECT target_site_id AS site_id, source_site_id, role
        FROM links LEFT JOIN actors ON actors.site_id = source_site_id
        WHERE target_site_id NOT IN (SELECT site_id FROM actors)
    )"""
    other_columns = {name: columns[name] for name in ("site_id", "site", "display_name")}
    with (
        engine.stage_batches(columns, transpose_rows(actor_rows)) as actors,
        engine.stage_batches(other_columns, transpose_rows(other_rows)) as other_sites,
    ):
        query = f"""
            WITH actors AS ({actors})
            FROM actors UNION ALL BY NAME
            SELECT site_id, site, display_name, 'other' AS role, coalesce(COLUMNS('^inlinks'), 0)
            FROM ({other_sites})
            LEFT JOIN ({build_inlink_query("site_id", other_links)}) USING (site_id)
            ORDER BY site_id
        """
        engine.write_parquet("sites", query)


def build_metadata(
    network: Network,
    sensitivity: SeedSensitivity | None,
    header: CrawlHeader,
    store_state: schema.StoreState,
    capture_period: tuple[str, str] | None,
) -> schema.ResultMetadata:
    """Return the parts of `network`, `sensitivity` and `header` that no table holds."""
    population, selection_log = network.population, network.selection_log
    return schema.ResultMetadata(
        schema_version=schema.SCHEMA_VERSION,
        written_by=__version__,
        store=store_state,
        mode=header.mode,
        options=header.options,
        started=header.started,
        finished=header.finished,
        capture_period=capture_period,
        rounds=msgspec.convert(network.rounds, list[schema.RoundRecord], from_attributes=True),
        drop_counts=msgspec.convert(network.drop_counts, schema.DropRecord, from_attributes=True),
        missing_page_count=network.missing_page_count,
        failed_check_count=network.failed_check_count,
        shortener_hosts=network.redirects.list_redirectors(),
        seed_sensitivity=schema.SensitivityRecord(
            sensitivity.seeds_tried, sensitivity.seeds_in_all, sensitivity.is_exact
        )
        if sensitivity
        else None,
        census=schema.CensusRecord(
            len(population.visited),
            population.has_reached_max_sites,
            [schema.BlockRecord(*block) for block in population.blocks],
            schema.CoverageRecord(*population.coverage) if population.coverage else None,
        )
        if population
        else None,
        topical=schema.TopicalRecord(
            selection_log.terms, selection_log.passed_over, selection_log.traps
        )
        if selection_log
        else None,
    )

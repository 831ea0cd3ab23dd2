"""The stored format of `result/`. Every version must stay readable.

A table or a trailing column may be added within a version. Any other change needs a new one.
"""

from typing import Any

from msgspec import Struct

from exports.tables.engine import SqlColumns

SCHEMA_VERSION = 1
RESULT_DIRECTORY_NAME = "result"
METADATA_NAME = "metadata.json"


def _parse_columns(declaration: str) -> SqlColumns:
    """Return the columns of `declaration`: `name` for text, or else `name:TYPE`."""
    parts = (column.partition(":") for column in declaration.split())
    return {name: sql_type or "VARCHAR" for name, _, sql_type in parts}


_DECLARATIONS = {
    "sites": """site_id:INTEGER site display_name rank:INTEGER role url title
        inlinks_by_site:BIGINT inlinks_by_page:BIGINT inlinks_crawled:BIGINT
        outlinks_by_site:BIGINT inlinks_hidden:BIGINT inlinks_in_footers:BIGINT is_seed:BOOLEAN
        name tag country fetch_status""",
    "ties": "source_site_id:INTEGER target_site_id:INTEGER weight:BIGINT",
    "pages": """page_id:INTEGER site_id:INTEGER url page_key url_site kind capture_prefix stored_url
        outcome status:INTEGER detail content_type title depth:INTEGER round:INTEGER time:DOUBLE
        needs_rendering:BOOLEAN is_truncated:BOOLEAN""",
    "links": """source_url target_url source_site target_site text region hidden:BOOLEAN rel
        link_id:BIGINT page_id:INTEGER source_site_id:INTEGER target_site_id:INTEGER
        target_key target_kind target_capture_prefix""",
    "core_pages": "position:INTEGER url page_key site kind capture_prefix",
    "seeds": "url page_key site kind capture_prefix outcome detail",
    "seed_dependencies": "site seed_url",
    "unresolved": "url source_url source_site text reason",
    "redirects": "source_key url page_key site kind capture_prefix",
    "site_redirects": "site actor is_suspended:BOOLEAN has_short_links:BOOLEAN",
    "census_sites": """site kept:BOOLEAN language probability:DOUBLE inlinks:BIGINT wave:INTEGER
        outcome url""",
    "waves": "wave:INTEGER found:BIGINT visited:BIGINT kept:BIGINT waiting:BIGINT",
    "selected_pages": """url wave:INTEGER level:INTEGER is_budgeted:BOOLEAN stored_url
        relevance:DOUBLE similarity:DOUBLE""",
}
TABLE_COLUMNS = {name: _parse_columns(declaration) for name, declaration in _DECLARATIONS.items()}
_MODE_TABLES = {"census_sites": "census", "waves": "census", "selected_pages": "topical"}


def list_table_names(mode_name: str) -> list[str]:
    """Return the names of the tables in a result of the mode `mode_name`."""
    return [name for name in TABLE_COLUMNS if _MODE_TABLES.get(name, mode_name) == mode_name]


class StoreState(Struct):
    """Identifies the state of the page store that a result was computed from."""

    crawl_id: str
    finished: str
    retried: str
    page_count: int


class FileChecksum(Struct):
    size: int
    crc32: int


class RoundRecord(Struct):
    site_count: int
    page_count: int
    discovered_site_count: int | None


class DropRecord(Struct):
    links: dict[str, int]
    pages: dict[str, int]
    sites: dict[str, int]
    notes: dict[str, int]
    aborted_sites: dict[str, str]
    truncated_sites: dict[str, str]
    traps: dict[str, str]


class SensitivityRecord(Struct):
    tested_seed_count: int
    seed_count: int
    is_exact: bool


class BlockRecord(Struct):
    platform: str
    blog_count: int
    sites: tuple[str, ...]


class CoverageRecord(Struct):
    accepted_count: int
    reference_count: int
    overlap_count: int
    rejected_count: int
    population: tuple[float, float, float] | None


class CensusRecord(Struct):
    visited_count: int  # the leading rows of `census_sites`
    has_reached_max_sites: bool
    blocks: list[BlockRecord]
    coverage: CoverageRecord | None


class TopicalRecord(Struct):
    terms: tuple[str, ...]
    skipped_counts: dict[str, int]
    traps: dict[str, str]


class VersionRecord(Struct):
    """The part of metadata.json that all versions share."""

    schema_version: int


class ResultMetadata(VersionRecord, kw_only=True):
    """The content of metadata.json."""

    written_by: str  # the issuespider version
    store: StoreState
    mode: str
    options: dict[str, Any]
    started: str
    finished: str
    capture_period: tuple[str, str] | None  # of a replay of archives
    rounds: list[RoundRecord]
    drop_counts: DropRecord
    missing_page_count: int
    failed_check_count: int
    shortener_hosts: list[str]
    seed_sensitivity: SensitivityRecord | None
    census: CensusRecord | None
    topical: TopicalRecord | None
    tables: dict[str, FileChecksum] = {}

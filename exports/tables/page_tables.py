"""Page-level tables. All use the same URL variant of a page, so they can be joined."""

from exports.tables.dataset import Dataset
from exports.tables.network_tables import Query, Table, make_text_columns
from exports.tables.page_counts import create_actor_pages

MAX_TOP_PAGES = 10

_INLINK_COLUMNS = {"inlinks_by_site": int, "inlinks_by_page": int, "inlinks_crawled": int}
_PAGE_ORDER = "inlinks_crawled DESC, url"  # within an actor


def build_page_list_table(data: Dataset) -> Table:
    """Return the actors' pages in `data`, with their link counts."""
    columns = make_text_columns("url", "site", "role", "title", "outcome") | {"is_kept": bool}
    columns |= _INLINK_COLUMNS | {"outlinks": int}
    sql = f"SELECT {', '.join(columns)} FROM actor_pages ORDER BY rank, {_PAGE_ORDER}"
    return Table(columns, _query_actor_pages(data, sql))


def build_page_links_table(data: Dataset) -> Table:
    """Return the links between the actors' pages in `data`, with anchor texts."""
    columns = make_text_columns("source_url", "target_url", "source_site", "target_site", "text")
    sql = """
        WITH actors AS (SELECT site_id FROM sites WHERE rank IS NOT NULL)
        SELECT source.url, target.url, source_site, target_site, text
        FROM links JOIN pages USING (page_id)
        JOIN actor_pages AS source ON source.page_key = pages.page_key
        JOIN actor_pages AS target ON target.page_key = target_key
        WHERE source_site_id IN (FROM actors) AND target_site_id IN (FROM actors)
        ORDER BY link_id
    """
    return Table(columns, _query_actor_pages(data, sql))


def build_top_pages_table(data: Dataset) -> Table:
    """Return the `MAX_TOP_PAGES` most linked pages of each actor in `data`."""
    sql = f"""
        SELECT site, row_number() OVER (PARTITION BY rank ORDER BY {_PAGE_ORDER}) AS page_rank,
            url, title, {", ".join(_INLINK_COLUMNS)}
        FROM actor_pages WHERE inlinks_crawled > 0
        QUALIFY page_rank <= {MAX_TOP_PAGES} ORDER BY rank, page_rank
    """
    columns = {"site": str, "rank": int, "url": str, "title": str} | _INLINK_COLUMNS
    return Table(columns, _query_actor_pages(data, sql))


def _query_actor_pages(data: Dataset, sql: str) -> Query:
    create_actor_pages(data.result.tables)
    return Query(data.result.tables, sql)

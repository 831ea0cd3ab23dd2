"""Link counts by page and by site, as SQL on the result tables."""

from analysis.records import Outcome
from exports.tables.engine import QueryEngine, quote_literal


def build_inlink_query(key: str, links: str) -> str:
    """Return SQL for the three inlink counts of each value of the column `key`.

    `links` is a relation with `key`, `source_site_id` and the source site's `role`.
    """
    return f"""
        SELECT {key},
            count(DISTINCT source_site_id) FILTER (role = 'core') AS inlinks_by_site,
            count(*) FILTER (role = 'core') AS inlinks_by_page,
            count(*) AS inlinks_crawled
        FROM {links} GROUP BY {key}
    """


_CREATE_ACTOR_PAGES = f"""
    CREATE TABLE IF NOT EXISTS actor_pages AS
    WITH actors AS (FROM sites WHERE rank IS NOT NULL),
    actor_links AS NOT MATERIALIZED (
        SELECT page_id, source_site_id, target_site_id, target_url, target_key AS page_key, role
        FROM links JOIN sites ON site_id = source_site_id
        WHERE target_site_id IN (SELECT site_id FROM actors)
    ),
    inlinks AS ({build_inlink_query("page_key", "actor_links")}),
    outlinks AS (SELECT page_id, count(*) AS outlinks FROM actor_links GROUP BY page_id),
    fetched_pages AS (FROM pages WHERE site_id IN (SELECT site_id FROM actors)),
    -- A page takes its most linked URL variant, or else its first in the core, or else its own.
    variants AS (
        SELECT page_key, target_url AS url, target_site_id AS site_id, -count(*) AS priority
        FROM actor_links GROUP BY ALL
        UNION ALL
        SELECT page_key, core_pages.url, site_id, position FROM core_pages JOIN actors USING (site)
        UNION ALL
        SELECT page_key, url, site_id, NULL FROM fetched_pages
        WHERE outcome = {quote_literal(Outcome.READ)}
    ),
    best_variants AS (
        FROM variants  -- rank() can spill to disk, unlike DISTINCT ON and row_number() = 1
        QUALIFY rank() OVER (PARTITION BY page_key ORDER BY priority NULLS LAST, url, site_id) = 1
    )
    SELECT page_key, best_variants.url, actors.display_name AS site, actors.rank, actors.role,
        coalesce(fetched_pages.title, '') AS title, coalesce(outcome, '') AS outcome,
        page_key IN (SELECT page_key FROM core_pages) AS is_kept,
        coalesce(inlinks.inlinks_by_site, 0) AS inlinks_by_site,
        coalesce(inlinks.inlinks_by_page, 0) AS inlinks_by_page,
        coalesce(inlinks.inlinks_crawled, 0) AS inlinks_crawled,
        coalesce(outlinks, 0) AS outlinks
    FROM best_variants JOIN actors USING (site_id)
    LEFT JOIN inlinks USING (page_key)
    LEFT JOIN fetched_pages USING (page_key)
    LEFT JOIN outlinks USING (page_id)
"""


def create_actor_pages(tables: QueryEngine) -> None:
    """Create the table `actor_pages` in `tables`: the actors' linked, read and core pages."""
    tables.execute_statement(_CREATE_ACTOR_PAGES)

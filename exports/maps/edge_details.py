"""A sample of the links (pages and anchor texts) that make up each tie of a map."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from analysis.graphs.graph import Pair
from exports.maps.scene import Scene
from exports.tables.engine import QueryEngine, transpose_rows

_MAX_TOTAL_LINKS = 30_000  # bounds the HTML file's size; links.csv has all links
_MAX_LINKS_PER_TIE = 50

_ENDPOINT_COLUMNS = {"source_key": "VARCHAR", "target_key": "VARCHAR", "tie_index": "INTEGER"}
_SITE_LINKS = """
    SELECT link_id, tie_index FROM endpoints
    JOIN sites AS source ON source.site = source_key
    JOIN sites AS target ON target.site = target_key
    JOIN links ON source_site_id = source.site_id AND target_site_id = target.site_id
"""
_PAGE_LINKS = """
    SELECT link_id, tie_index FROM endpoints
    JOIN pages ON pages.page_key = source_key
    JOIN links ON links.page_id = pages.page_id AND links.target_key = endpoints.target_key
"""


class SampledLink(NamedTuple):
    source_url: str
    target_url: str
    text: str
    region: str
    hidden: bool


class EdgeDetails:
    def __init__(self, scenes: Sequence[Scene]) -> None:
        self._scenes = scenes
        self._link_quotas: dict[Pair, int] = {}
        for scene in scenes:
            quota = min(max(_MAX_TOTAL_LINKS // (len(scene.graph.ties) + 1), 1), _MAX_LINKS_PER_TIE)
            self._link_quotas |= {
                tie: max(quota, self._link_quotas.get(tie, 0)) for tie in scene.graph.ties
            }
        self.links: dict[Pair, list[SampledLink]] = defaultdict(list)

    def load_links(self, tables: QueryEngine, site_mapping: Mapping[str, str] = {}) -> None:
        """Query `tables` for each tie's first links, and store them in `links`.

        `site_mapping` gives the scenes' name of each site that has another name in `tables`.
        """
        ties = list(self._link_quotas)
        is_page_level = any(scene.is_page_level for scene in self._scenes)
        with (
            tables.stage_batches(
                _ENDPOINT_COLUMNS, transpose_rows(self._iter_endpoints(site_mapping))
            ) as endpoints,
            tables.stage_batches(
                {"tie_index": "INTEGER", "quota": "INTEGER"},
                transpose_rows(enumerate(self._link_quotas.values())),
            ) as quotas,
        ):
            query = f"""
                WITH endpoints AS (SELECT DISTINCT * FROM ({endpoints})),
                first_links AS (
                    SELECT tie_index, min(link_id, {_MAX_LINKS_PER_TIE}) AS link_ids
                    FROM ({_PAGE_LINKS if is_page_level else _SITE_LINKS}) GROUP BY tie_index
                ),
                sampled_links AS (
                    SELECT tie_index, unnest(link_ids[:quota]) AS link_id
                    FROM first_links JOIN ({quotas}) USING (tie_index)
                )
                SELECT tie_index, source_url, target_url, text, region, hidden
                FROM sampled_links JOIN links USING (link_id)
                ORDER BY link_id, tie_index
            """
            for row in tables.iter_rows(query):
                self.links[ties[row[0]]].append(SampledLink._make(row[1:]))

    def _iter_endpoints(self, site_mapping: Mapping[str, str]) -> Iterator[tuple[str, str, int]]:
        """Yield each source and target that contribute to a tie, with the index of that tie."""
        tie_indexes = {tie: index for index, tie in enumerate(self._link_quotas)}
        stored_names = {
            name: [] if name in site_mapping else [name]
            for name in (*site_mapping, *site_mapping.values())
        }
        for site, name in site_mapping.items():
            stored_names[name].append(site)
        for scene in self._scenes:
            for (source, target), tie in scene.tie_mapping.items():
                if tie in tie_indexes:
                    yield from product(
                        stored_names.get(source, (source,)),
                        stored_names.get(target, (target,)),
                        (tie_indexes[tie],),
                    )

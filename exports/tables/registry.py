"""Every table by its name, which is the same for its CSV file, its sheet and its DataFrame."""

from collections.abc import Callable

from exports.tables import actor_tables, measure_tables, network_tables, page_tables
from exports.tables.dataset import Dataset

TABLE_BUILDERS: dict[str, Callable[[Dataset], network_tables.Table]] = {
    "actors": lambda data: network_tables.build_actors_table(data.network),
    "ties": lambda data: network_tables.build_ties_table(data.network),
    "links": lambda data: network_tables.build_links_table(data.result.tables),
    "pages": lambda data: network_tables.build_pages_table(data.network),
    "seeds": lambda data: network_tables.build_seeds_table(data.network),
    "actors_by_site": lambda data: actor_tables.build_ranking_table(data, "inlinks_by_site"),
    "actors_by_page": lambda data: actor_tables.build_ranking_table(data, "inlinks_by_page"),
    "actors_by_crawled": lambda data: actor_tables.build_ranking_table(data, "inlinks_crawled"),
    "core_ties": lambda data: network_tables.build_ties_table(data.network),
    "core_matrix": actor_tables.build_core_matrix,
    "all_ties": actor_tables.build_all_ties_table,
    "all_matrix": actor_tables.build_full_matrix,
    "page_list": page_tables.build_page_list_table,
    "page_links": page_tables.build_page_links_table,
    "top_pages": page_tables.build_top_pages_table,
    "measures": measure_tables.build_measures_table,
    "summary": measure_tables.build_summary_table,
    "domain_type_links": measure_tables.build_domain_type_links_table,
    "tag_links": measure_tables.build_tag_links_table,
}

"""The outputs by name. It imports no project module, so that `--help` lists them quickly."""

from typing import NamedTuple


class OutputSpec(NamedTuple):
    file_name: str
    summary: str


_TABLE_SUMMARIES = {
    "actors_by_site": "Actors, ranked by the core sites that link to them",
    "actors_by_page": "Actors, ranked by their links from the core",
    "actors_by_crawled": "Actors, ranked by their links from all pages fetched",
    "core_ties": "The ties within the core, as a list",
    "core_matrix": "The ties within the core, as a matrix",
    "all_ties": "The ties of core and periphery, as a list",
    "all_matrix": "The ties of core and periphery, as a matrix",
    "page_list": "The actors' pages, with their links in and out",
    "page_links": "The links between those pages, with anchor texts",
    "top_pages": "Each actor's most linked pages",
    "measures": "Each core site's PageRank, betweenness and cluster",
    "summary": "The core's size, density and reciprocity",
    "domain_type_links": "The core's ties between domain types",
    "tag_links": "The core's ties between your tags",
}

# No file name equals that of a default output, so a crawl's own directory is a safe target.
OUTPUTS = {
    name: OutputSpec(f"{name}.csv", summary) for name, summary in _TABLE_SUMMARIES.items()
} | {
    "xml": OutputSpec("source.xml", "The whole result, from errors to seeds"),
    "gexf": OutputSpec("core.gexf", "The core with the map's positions, for Gephi"),
    "pages_gexf": OutputSpec("core_pages.gexf", "The kept pages of a by=page crawl, for Gephi"),
    "graphml": OutputSpec("core.graphml", "The core with its measures, for igraph or Cytoscape"),
    "pajek": OutputSpec("core.net", "The core, for Pajek"),
    "dl": OutputSpec("core.dl", "The core, for UCINET or Gephi"),
    "xlsx": OutputSpec("workbook.xlsx", "The tables in one Excel workbook"),
}

"""The files that every finished crawl writes to its directory."""

from pathlib import Path

from analysis.results.summary import Overview
from exports.formats.gexf import serialize_gexf
from exports.maps.edge_details import EdgeDetails
from exports.maps.map_graph import MapGraph
from exports.maps.options import MapOptions
from exports.maps.renderers.map_files import build_scenes
from exports.output.atomic_write import write_csv, write_text
from exports.reports.network import render_report
from exports.reports.population.tables import write_population
from exports.reports.summary import build_overview
from exports.reports.topical import build_relevance_table, rank_pages
from exports.tables import network_tables
from exports.tables.crawl_result import Result


def write_results(result: Result, output_directory: Path) -> Overview:
    """Write the default files of `result` to `output_directory`, and return its overview."""
    network = result.network
    map_graph = MapGraph.build_from_network(network)
    scenes = build_scenes(result, map_graph, MapOptions(), {})
    edge_details = EdgeDetails(scenes)
    edge_details.load_links(result.tables)
    write_csv(output_directory / "actors.csv", network_tables.build_actors_table(network))
    write_csv(output_directory / "ties.csv", network_tables.build_ties_table(network))
    write_csv(output_directory / "links.csv", network_tables.build_links_table(result.tables))
    write_csv(output_directory / "pages.csv", network_tables.build_pages_table(network))
    write_csv(output_directory / "seeds.csv", network_tables.build_seeds_table(network))
    unresolved_table = network_tables.build_unresolved_table(result.tables)
    write_csv(output_directory / "unresolved.csv", unresolved_table)
    if network.population:
        write_population(network.population, output_directory)
    if network.selection_log:
        write_csv(output_directory / "relevance.csv", build_relevance_table(rank_pages(network)))
    write_text(output_directory / "network.gexf", serialize_gexf(result, map_graph, scenes[0]))
    write_text(output_directory / "report.html", [render_report(result, scenes, edge_details)])
    return build_overview(result, scenes[0])

"""Write a crawl's maps as an HTML page or as an image."""

from pathlib import Path

from analysis.errors import UserError
from analysis.postprocessing.term_frequencies import count_terms
from analysis.text.sanitization import sanitize_line
from exports.maps.edge_details import EdgeDetails
from exports.maps.heading import build_result_heading
from exports.maps.layouts.circle import build_circle_map
from exports.maps.layouts.cluster import build_cluster_map
from exports.maps.layouts.geographic import build_geographic_map
from exports.maps.layouts.geolocation import CountryLookups, resolve_locations
from exports.maps.map_graph import MapGraph
from exports.maps.options import MapOptions
from exports.maps.renderers.plotly_renderer import build_map_data
from exports.maps.scene import Scene
from exports.output.atomic_write import write_text
from exports.output.html_templates import render_template
from exports.tables.crawl_result import Result


def build_scenes(
    result: Result, map_graph: MapGraph, options: MapOptions, country_lookups: CountryLookups
) -> list[Scene]:
    """Return the scene of `options.kind` for `map_graph`, or of every kind if it is None."""
    kinds = [options.kind] if options.kind else ["cluster", "circle", "geo"]
    scenes = [
        build_map(map_graph, options)
        for kind, build_map in (("cluster", build_cluster_map), ("circle", build_circle_map))
        if kind in kinds
    ]
    if "geo" in kinds and map_graph.node_type == "sites":
        locations = resolve_locations(result.network.core, country_lookups)
        scenes.append(build_geographic_map(map_graph.full_graph, locations, options))
    return scenes


def write_map(
    result: Result, options: MapOptions, country_lookups: CountryLookups, path: Path
) -> set[str]:
    """Write the map of `result` to `path`. Return the characters that no font has a glyph for."""
    if not result.network.core:
        raise UserError("The network is empty, so there is no map. Its report says what to try.")
    if options.kind == "geo" and options.nodes == "pages":
        raise UserError("A geographic map shows sites, not pages.")
    if options.colour == "tag" and not any(actor.tag for actor in result.network.core):
        raise UserError("No actor has a tag. Give tags in the table of actors.")
    is_image = path.suffix.lower() != ".html"
    options = options if is_image else options.to_screen_options()
    map_graph = MapGraph.build_from_network(result.network, options.nodes)
    if terms := [term for part in options.terms.split(",") if (term := sanitize_line(part))]:
        map_graph.usage = count_terms(result.network, result.read_page, terms)
    scenes = build_scenes(result, map_graph, options, country_lookups)
    if not scenes[0].dots and not scenes[0].land:
        raise UserError(f"No node has {options.size} of {options.min_inlinks} or more.")
    heading = build_result_heading(result, options)
    if is_image:
        from exports.maps.renderers.static_renderer import render_map_image  # slow to import

        return render_map_image(scenes[0], heading, options, path)
    edge_details = EdgeDetails(scenes)
    edge_details.load_links(result.tables)
    maps = build_map_data([(scene, edge_details) for scene in scenes])
    write_text(path, [render_template("map.html", title=heading.title, heading=heading, maps=maps)])
    return set()

"""report.html of a network: the map, the ranking, the seeds' outcomes and the method."""

from collections import Counter
from itertools import islice

from analysis.records import Outcome
from analysis.results.completeness import CRAWL_DELAY
from analysis.results.network import Actor, FetchStatus, Network
from analysis.results.population import BatchTotals
from exports.maps.edge_details import EdgeDetails
from exports.maps.heading import build_result_heading
from exports.maps.options import MapOptions
from exports.maps.renderers.plotly_renderer import build_map_data
from exports.maps.scene import Scene
from exports.maps.sizes import SIZE_DESCRIPTIONS
from exports.output.atomic_write import RESULT_FILES
from exports.output.completeness_text import describe_completeness
from exports.output.html_templates import render_template
from exports.output.method_description import build_methods_paragraph, list_settings
from exports.reports.empty_network import explain_empty_network
from exports.reports.population.charts import build_population_charts
from exports.reports.population.summaries import summarize_census
from exports.reports.population.tables import CENSUS_FILES
from exports.reports.topical import (
    TOPICAL_FILES,
    build_relevance_charts,
    rank_pages,
    summarize_topical_crawl,
)
from exports.tables.crawl_result import Result
from exports.tables.network_tables import build_unresolved_table

_MAX_ACTOR_ROWS = 500
_MAX_SEED_ROWS = 1000
_MAX_UNRESOLVED_ROWS = 200


def render_report(result: Result, scenes: list[Scene], edge_details: EdgeDetails) -> str:
    """Return the HTML report of `result`, with the maps `scenes` and their `edge_details`."""
    network = result.network
    core = network.core
    outcomes = Counter(page.outcome for _, page in network.iter_pages())
    periphery = network.actors[len(core) :]
    return render_template(
        "report.html",
        result=result,
        title=result.title,
        heading=build_result_heading(result, MapOptions()),
        missing_page_count=network.missing_page_count,
        completeness=describe_completeness(result),
        is_complete=all(actor.fetch_status is FetchStatus.COMPLETE for actor in core),
        unresolved=list(islice(build_unresolved_table(result.tables).rows, _MAX_UNRESOLVED_ROWS)),
        traps=list(network.drop_counts.traps.items()),
        delayed_sites=[
            site
            for site, reason in network.drop_counts.truncated_sites.items()
            if reason == CRAWL_DELAY
        ],
        methods=build_methods_paragraph(result),
        seed_sensitivity=result.seed_sensitivity,
        figures=[
            ("sites in the core", len(core)),
            ("ties", len(network.core_ties)),
            ("in the periphery", len(periphery)),
            ("pages read", outcomes[Outcome.READ]),
        ],
        diagnosis=explain_empty_network(result),
        maps=build_map_data([(scene, edge_details) for scene in scenes]) if core else None,
        low_quality_actors=list(filter(_has_low_quality_inlinks, core)),
        core=core,
        periphery=periphery,
        counts=["inlinks_by_site", "inlinks_by_page", "inlinks_crawled"],
        count_descriptions=SIZE_DESCRIPTIONS,
        max_inlinks=max([1, *(actor.inlinks_by_site for actor in network.actors)]),
        rows=_MAX_ACTOR_ROWS,
        seeds=network.seeds,
        max_seed_rows=_MAX_SEED_ROWS,
        seed_status_counts=Counter(seed.outcome for seed in network.seeds).most_common(),
        drop_counts=_group_drop_counts(result, outcomes),
        aborted_sites=list(network.drop_counts.aborted_sites.items()),
        settings=list_settings(result),
        rounds=network.rounds,
        population=network.population,
        selection_log=network.selection_log,
        **{"files": RESULT_FILES, "charts": []} | _build_mode_context(network),
    )


def _build_mode_context(network: Network) -> dict[str, object]:
    if population := network.population:
        return {
            "files": RESULT_FILES | CENSUS_FILES,
            "census": summarize_census(population),
            "charts": build_population_charts(population, BatchTotals._fields[1:]),
        }
    if network.selection_log:
        ranked_pages = rank_pages(network)
        return {
            "files": RESULT_FILES | TOPICAL_FILES,
            "ranked": ranked_pages,
            "topical_summary": summarize_topical_crawl(network, ranked_pages),
            "charts": build_relevance_charts(network, ranked_pages),
        }
    return {}


def _has_low_quality_inlinks(actor: Actor) -> bool:
    return 2 * max(actor.inlinks_hidden, actor.inlinks_in_footers) > actor.inlinks_crawled


def _group_drop_counts(
    result: Result, outcomes: Counter[Outcome]
) -> list[tuple[str, list[tuple[str, int]]]]:
    drop_counts = result.network.drop_counts
    ok_outcomes = Outcome.READ, Outcome.REDIRECT
    abort_counts = Counter(f"left early: {reason}" for reason in drop_counts.aborted_sites.values())
    statuses = Counter(str(actor.fetch_status) for actor in result.network.core)
    del statuses[FetchStatus.COMPLETE]
    groups = {
        "Core sites that were not read in full": statuses,
        "Pages that were not read": Counter(
            {str(o): outcomes[o] for o in outcomes if o not in ok_outcomes}
        ),
        "Pages that were passed over": drop_counts.pages,
        "Pages that need rendering": Counter(
            "scripts write their content"
            for _, page in result.network.iter_pages()
            if page.needs_rendering
        ),
        "Sites": drop_counts.sites + abort_counts,
        "Links that were not counted": drop_counts.links,
        "Cut or doubtful": drop_counts.notes,
    }
    return [(heading, (+counts).most_common()) for heading, counts in groups.items() if +counts]

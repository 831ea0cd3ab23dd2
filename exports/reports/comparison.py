"""The comparison of a series of crawls: tables, a chart, and maps with fixed node positions."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from analysis.postprocessing.comparison import (
    UNFETCHED,
    Change,
    Snapshot,
    compare_crawls,
    list_differing_settings,
)
from analysis.urls.hosts import format_site_name
from exports.maps.edge_details import EdgeDetails
from exports.maps.heading import build_heading, build_result_heading
from exports.maps.layouts.series import CHANGE_COLOURS, build_series_maps, format_remapping_note
from exports.maps.options import DrawingOptions
from exports.maps.renderers.plotly_renderer import build_map_data
from exports.output.atomic_write import Rows, write_csv, write_text
from exports.output.html_templates import render_template
from exports.output.method_description import format_crawl_dates, format_settings_line
from exports.output.output_manifest import stage_outputs
from exports.tables.crawl_result import Result

PAGE_NAME = "comparison.html"

_MAX_CHART_RANK = 20
_MAX_ROWS = 300


class ComparisonSummary(NamedTuple):
    change_counts: list[Counter[str]]  # how many actors came, left, rose and fell at each step
    notes: list[str]
    missing_glyphs: set[str]  # characters in the images that no font has


def write_comparison(
    results: Sequence[Result],
    options: DrawingOptions,
    output_directory: Path,
    image_format: str | None,
) -> ComparisonSummary:
    """Write the comparison of `results`, oldest first, to `output_directory`; return a summary."""
    snapshots, steps = compare_crawls([(result.network, result.read_page) for result in results])
    names = [
        f"{crawl_number}: {format_crawl_dates(result)}"
        for crawl_number, result in enumerate(results, 1)
    ]
    scenes = build_series_maps(snapshots, steps, names, options.to_screen_options())
    edge_details = [EdgeDetails([scene]) for scene in scenes]
    for result, snapshot, details in zip(results, snapshots, edge_details, strict=True):
        details.load_links(result.tables, snapshot.network.site_mapping)
    notes = list(_iter_notes(snapshots))
    title = " · ".join(dict.fromkeys([results[0].title, results[-1].title]))
    settings = list(map(format_settings_line, results))
    heading = build_heading(options, title, f"{len(results)} crawls compared", settings[-1])
    heading = heading._replace(legend=heading.legend or results[-1].legend)
    change_counts = [Counter(change.change for change in step) for step in steps]
    page = render_template(
        "comparison.html",
        title=heading.title,
        heading=heading,
        maps=build_map_data(list(zip(scenes, edge_details, strict=True))),
        crawls=list(zip(names, results, settings, strict=True)),
        steps=list(zip(map(_rank_changes, steps), change_counts, strict=True)),
        rows=_MAX_ROWS,
        notes=notes,
        names=_get_actor_names(snapshots),
        colours=CHANGE_COLOURS,
        chart={"names": names, "top": _MAX_CHART_RANK, "lines": list(_iter_chart_lines(snapshots))},
    )
    image_names = (
        [f"map-{n}.{image_format}" for n in range(1, len(results) + 1)] if image_format else []
    )
    missing_glyphs: set[str] = set()
    with stage_outputs(
        output_directory, ["ranks.csv", "changes.csv", PAGE_NAME, *image_names]
    ) as staging:
        write_csv(staging / "ranks.csv", _iter_rank_rows(snapshots))
        write_csv(staging / "changes.csv", _iter_change_rows(steps))
        write_text(staging / PAGE_NAME, [page])
        if image_names:
            from exports.maps.renderers.static_renderer import render_map_image  # slow to import

            if options.font_scale > 1:
                scenes = build_series_maps(snapshots, steps, names, options)
            for name, result, scene in zip(image_names, results, scenes, strict=True):
                missing_glyphs |= render_map_image(
                    scene, build_result_heading(result, options), options, staging / name
                )
    return ComparisonSummary(change_counts, notes, missing_glyphs)


def _iter_notes(snapshots: list[Snapshot]) -> Iterator[str]:
    if names := list_differing_settings([snapshot.network for snapshot in snapshots]):
        yield (
            f"These crawls have different settings ({', '.join(names)}), "
            "which may explain some of the changes."
        )
    for crawl_number, snapshot in enumerate(snapshots, 1):
        if note := format_remapping_note(snapshot):
            yield f"Crawl {crawl_number}: {note}"


def _get_actor_names(snapshots: list[Snapshot]) -> dict[str, str]:
    """Return the latest name that an actors table gives each site."""
    actors = (actor for snapshot in snapshots for actor in snapshot.network.actors)
    return {actor.site: actor.name for actor in actors if actor.name}


def _list_sites(snapshots: list[Snapshot]) -> list[str]:
    return list(dict.fromkeys(site for snapshot in reversed(snapshots) for site in snapshot.core))


def _iter_rank_rows(snapshots: list[Snapshot]) -> Rows:
    crawl_numbers = range(1, len(snapshots) + 1)
    yield (
        "site",
        *(f"{name}_{n}" for n in crawl_numbers for name in ("rank", "inlinks_by_site", "fetched")),
    )
    for site in _list_sites(snapshots):
        row: list[object] = [format_site_name(site)]
        for snapshot in snapshots:
            rank, actor = snapshot.core.get(site, (None, None))
            row += rank, actor and actor.inlinks_by_site, snapshot.get_fetch_state(site)
        yield row


def _iter_change_rows(steps: list[list[Change]]) -> Rows:
    yield "before", "after", *Change._fields
    for crawl_number, step in enumerate(steps, 1):
        for change in step:
            yield crawl_number, crawl_number + 1, format_site_name(change.site), *change[1:]


def _rank_changes(step: list[Change]) -> list[Change]:
    """Return the changes in `step`, the largest first, and the newly unfetchable sites."""

    def get_magnitude(change: Change) -> int:
        return abs((change.inlinks_after or 0) - (change.inlinks_before or 0))

    def is_notable(change: Change) -> bool:
        return change.change != "same" or change.fetched_before != change.fetched_after == UNFETCHED

    change_types = list(CHANGE_COLOURS)
    return sorted(
        filter(is_notable, step),
        key=lambda change: (change_types.index(change.change), -get_magnitude(change)),
    )


def _iter_chart_lines(snapshots: list[Snapshot]) -> Iterator[dict[str, object]]:
    names = _get_actor_names(snapshots)
    for site in _list_sites(snapshots):
        rankings = [snapshot.core.get(site) for snapshot in snapshots]
        known_rankings = list(filter(None, rankings))
        if min(rank for rank, _ in known_rankings) <= _MAX_CHART_RANK:
            yield {
                "name": names.get(site) or format_site_name(site),
                "ranks": [ranking and ranking[0] for ranking in rankings],
                "counts": [ranking and ranking[1].inlinks_by_site for ranking in rankings],
                "unfetched": [
                    snapshot.get_fetch_state(site) == UNFETCHED for snapshot in snapshots
                ],
            }

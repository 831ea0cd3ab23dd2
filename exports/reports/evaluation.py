"""An evaluation's files: its tables, and its page of curves."""

from itertools import cycle, product
from pathlib import Path
from typing import NamedTuple

import msgspec

from analysis.evaluation.findings import Evaluation
from analysis.evaluation.options import EvaluationOptions
from analysis.options.network import NetworkOptions
from exports.maps.colours import PALETTE
from exports.output.atomic_write import write_csv, write_text
from exports.output.html_templates import render_template
from exports.output.method_description import format_date_range, format_setting_value
from exports.reports import evaluation_tables as tables
from exports.reports.population.charts import Chart

_TABLE_BUILDERS = {
    "means.csv": tables.iter_mean_rows,
    "curves.csv": tables.iter_curve_rows,
    "crawls.csv": tables.iter_crawl_rows,
}
# Each measure's title and axis.
_CHARTS = {
    "target_recall": ("Target recall", "share of the targets found"),
    "target_precision": ("Target precision", "share of the pages that are targets"),
    "target_recall_per_cost": ("Target recall per cost", "recall ÷ relative CPU time"),
    "description_recall": ("Description recall", "sum of cosines"),
    "description_precision": ("Description precision", "mean cosine"),
    "description_recall_per_cost": ("Description recall per cost", "recall ÷ relative CPU time"),
    "cpu_seconds": ("Each strategy's own CPU time", "seconds"),
    "relative_cost": ("Relative CPU time", "times the mean of the strategies"),
}
_COST_MEASURES = "cpu_seconds", "relative_cost"  # the same at every depth
_HIDDEN_SETTINGS = "depth", "keep_text", "actors", "title", "out"


class EvaluationMetadata(NamedTuple):
    title: str
    started: str
    finished: str
    cache_started: str
    version: str


def write_evaluation(
    evaluation: Evaluation,
    options: EvaluationOptions,
    network_options: NetworkOptions,
    metadata: EvaluationMetadata,
    output_directory: Path,
) -> None:
    """Write the tables and the report of `evaluation` to `output_directory`."""
    for name, build_table in _TABLE_BUILDERS.items():
        write_csv(output_directory / name, build_table(evaluation))
    settings = msgspec.structs.asdict(options) | msgspec.structs.asdict(network_options)
    settings["seeds"] = options.seeds
    settings["strategies"] = ", ".join(evaluation.strategies)
    settings["topics"] = " ".join(options.topics) or "all"
    page = render_template(
        "evaluation.html",
        title=metadata.title,
        maps=None,
        byline=f"Run {format_date_range(metadata.started, metadata.finished)} with issuespider "
        f"{metadata.version}, on pages fetched "
        f"{format_date_range(metadata.cache_started, metadata.finished)}",
        evaluation=evaluation,
        summaries=[tables.build_summary_rows(evaluation, depth) for depth in evaluation.depths],
        recalls=[
            list(map(tables.normalize_value, curves.target_recall[:, -1, -1]))
            for curves in evaluation.curves
        ],
        files=list(_TABLE_BUILDERS),
        charts=[
            _build_chart(evaluation, measure, depth)
            for depth, measure in product(evaluation.depths, _CHARTS)
            if depth == 0 or measure not in _COST_MEASURES
        ],
        settings=[
            (name, format_setting_value(value))
            for name, value in settings.items()
            if name not in _HIDDEN_SETTINGS
        ],
    )
    write_text(output_directory / "report.html", [page])


def _build_chart(evaluation: Evaluation, measure: str, depth: int) -> Chart:
    title, axis = _CHARTS[measure]
    means, errors = (
        [list(map(tables.normalize_value, line)) for line in getattr(curves, measure)[:, depth]]
        for curves in (evaluation.means, evaluation.errors)
    )
    styles = cycle(product(("solid", "dash", "dot"), PALETTE))
    series = [
        (name, evaluation.points, mean, colour, {"errors": error, "dash": dash})
        for name, mean, error, (dash, colour) in zip(
            evaluation.strategies, means, errors, styles, strict=False
        )
    ]
    return {
        "title": title,
        "x": "pages crawled",
        "y": axis,
        "log": "",
        "powerAxes": "y" if measure in _COST_MEASURES or measure.endswith("per_cost") else "",
        "series": series,
        "containerId": "cost-charts" if measure in _COST_MEASURES else f"charts-{depth}",
    }

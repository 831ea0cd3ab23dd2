"""An evaluation's tables."""

import math
from collections.abc import Iterator
from itertools import chain, product

import numpy as np

from analysis.evaluation.findings import Evaluation
from analysis.evaluation.measures import Curves, Values
from exports.output.wording import format_count

type Row = tuple[object, ...]

# The summary's measures, each with its header and format.
_SUMMARY_COLUMNS = {
    "target_recall": ("target recall", ".1%"),
    "target_precision": ("target precision", ".1%"),
    "description_precision": ("description precision", ".3f"),
    "cpu_seconds": ("CPU seconds", ".3f"),
}


def normalize_value(value: float) -> float | None:
    """Return `value` rounded to 6 significant digits, or None for NaN."""
    return None if math.isnan(value) else float(f"{value:.6g}")


def iter_mean_rows(evaluation: Evaluation) -> Iterator[Row]:
    """Yield means.csv: the means and standard errors of `evaluation` over its topics."""
    names = chain.from_iterable((name, f"{name}_se") for name in Curves._fields)
    yield "strategy", "depth", "pages", *names
    pairs = zip(evaluation.means, evaluation.errors, strict=True)
    yield from _iter_point_rows(evaluation, list(chain.from_iterable(pairs)))


def iter_curve_rows(evaluation: Evaluation) -> Iterator[Row]:
    """Yield curves.csv: the measures of each topic of `evaluation`."""
    yield "topic", "strategy", "depth", "pages", *Curves._fields
    for topic_run, topic_curves in zip(evaluation.topic_runs, evaluation.curves, strict=True):
        for row in _iter_point_rows(evaluation, list(topic_curves)):
            yield topic_run.topic.topic_id, *row


def iter_crawl_rows(evaluation: Evaluation) -> Iterator[Row]:
    """Yield crawls.csv: the pages that each strategy of `evaluation` fetched, in order."""
    yield "topic", "strategy", "order", "url", "led_to", "target_depth"
    for topic_run, strategy in product(evaluation.topic_runs, evaluation.strategies):
        for position, page in enumerate(topic_run.traces[strategy], 1):
            depth = topic_run.targets.depths.get(topic_run.targets.find_target(page) or "")
            yield topic_run.topic.topic_id, strategy, position, page.url, page.final_url, depth


def format_summary_heading(evaluation: Evaluation) -> str:
    """Return the caption of the summary table of `evaluation`."""
    pages, topic_count = format_count(evaluation.points[-1], "page"), len(evaluation.topic_runs)
    prefix = (
        f"Means ± standard errors over {topic_count:,} topics" if topic_count > 1 else "One topic"
    )
    return f"{prefix}, at {pages} and depth {evaluation.depths[-1]}."


def build_summary_rows(evaluation: Evaluation, depth: int) -> list[Row]:
    """Return a header and each strategy's final measures at `depth`, the highest recall first."""
    rows: list[Row] = [
        ("strategy", *(header for header, _ in _SUMMARY_COLUMNS.values()), "ended early")
    ]
    for index in np.argsort(-evaluation.means.target_recall[:, depth, -1], kind="stable"):
        cells = []
        for name, (_, format_spec) in _SUMMARY_COLUMNS.items():
            statistics = (getattr(array, name) for array in (evaluation.means, evaluation.errors))
            values = (array[index, depth, -1] for array in statistics)
            cells.append(
                " ± ".join(f"{value:{format_spec}}" for value in values if not np.isnan(value))
            )
        strategy = evaluation.strategies[index]
        rows.append((strategy, *cells, evaluation.count_early_stops(strategy)))
    return rows


def _iter_point_rows(evaluation: Evaluation, columns: list[Values]) -> Iterator[Row]:
    keys = product(evaluation.strategies, evaluation.depths, evaluation.points)
    rows = np.reshape(columns, (len(columns), -1)).T.tolist()
    for key, values in zip(keys, rows, strict=True):
        yield *key, *map(normalize_value, values)

"""Charts of batches and inlinks, as Plotly data that charts.js draws."""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from analysis.results.population import Population
from analysis.results.sample import Sample
from exports.maps.colours import GREY, PALETTE

type Chart = dict[str, Any]


def build_population_charts(population: Population, names: Sequence[str]) -> list[Chart]:
    """Return charts of the batch totals `names` and the inlink distribution of `population`."""
    numbers = [batch.wave for batch in population.batches]
    totals = {name: [getattr(batch, name) for batch in population.batches] for name in names}
    inlinks = Counter(row.inlinks for row in population.visited) + Counter(
        population.unvisited_inlinks
    )
    groups = {"all sites found": inlinks}
    if "kept" in names:
        groups["kept"] = Counter(row.inlinks for row in population.visited if row.kept)
    tail_series = []
    for name, counts in groups.items():
        values = sorted(counts.keys() - {0}, reverse=True)
        tail_series.append((name, values, list(accumulate(counts[value] for value in values))))
    return [
        build_line_chart(
            "Sites by wave", "wave", "sites", [(n, numbers, y) for n, y in totals.items()], log="y"
        ),
        build_line_chart(
            "Inlinks",
            "inlinks, from distinct sites",
            "sites with at least so many",
            tail_series,
            log="xy",
        ),
    ]


def build_mixing_charts(sample: Sample) -> list[Chart]:
    """Return charts of how the domain types of `sample` converge over its batches."""
    numbers = [batch.wave for batch in sample.mixing]
    distances = [
        ("this wave", numbers, [batch.distance for batch in sample.mixing]),
        ("expected by chance", numbers, [batch.chance for batch in sample.mixing]),
    ]
    shares = [
        (name, numbers, values) for name, values in sample.type_shares.items() if name != "other"
    ]
    top_domain_series = [("", numbers, [batch.its_share for batch in sample.mixing])]
    return [
        build_line_chart(
            "Distance from the later waves", "wave", "total variation of domain types", distances
        ),
        build_line_chart("Domain types", "wave", "share of the wave", shares[: len(PALETTE)]),
        build_line_chart(
            "The largest domain in each wave", "wave", "share of the wave", top_domain_series
        ),
    ]


def build_line_chart(
    title: str,
    x: str,
    y: str,
    lines: Sequence[tuple[str, Sequence[float], Sequence[float]]],
    log: str = "",
) -> Chart:
    """Return a chart of `lines` with axis titles `x` and `y`. `log` names the logarithmic axes."""
    colours = [*PALETTE, GREY]
    series = [(*line, colour) for line, colour in zip(lines, colours, strict=False)]
    return {"title": title, "x": x, "y": y, "log": log, "series": series}

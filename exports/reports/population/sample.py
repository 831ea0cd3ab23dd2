"""A sample's tables and report."""

from pathlib import Path

import msgspec

from analysis.options.network import CrawlOptions
from analysis.records import Outcome
from analysis.results.sample import Mixing, Sample, SampledSite
from analysis.urls.hosts import format_site_name
from exports.output.atomic_write import write_csv, write_text
from exports.output.html_templates import render_template
from exports.output.method_description import format_date_range, format_setting_value
from exports.reports.population.charts import build_mixing_charts, build_population_charts
from exports.reports.population.summaries import summarize_sample
from exports.reports.population.tables import write_population

_MAX_ROWS = 500


def write_sample(
    sample: Sample,
    options: CrawlOptions,
    title: str,
    started: str,
    finished: str,
    version: str,
    output_directory: Path,
) -> None:
    """Write the tables and the report of `sample` to `output_directory`."""
    population = sample.population
    write_csv(
        output_directory / "sample.csv",
        [
            SampledSite._fields,
            *((format_site_name(row.site), *row[1:]) for row in sample.sampled_sites),
        ],
    )
    write_csv(output_directory / "mixing.csv", [Mixing._fields, *sample.mixing])
    write_csv(output_directory / "seeds.csv", [("url", "outcome", "detail"), *sample.seeds])
    write_population(population, output_directory)
    page = render_template(
        "sample.html",
        title=title,
        maps=None,
        byline=f"Crawled {format_date_range(started, finished)} with issuespider {version}",
        figures=[
            ("in the sample", len(sample.sampled_sites)),
            ("on the master list", len(population.visited) + len(population.unvisited)),
            ("fetched", sum(row.outcome != Outcome.MISSING for row in population.visited)),
            ("waves", len(sample.mixing)),
        ],
        mixing_summary=summarize_sample(sample)[1],
        sampled_sites=sample.sampled_sites,
        rows=_MAX_ROWS,
        population=population,
        charts=build_mixing_charts(sample)
        + build_population_charts(population, ["found", "visited", "waiting"]),
        settings=[
            (name, format_setting_value(value))
            for name, value in msgspec.structs.asdict(options).items()
        ],
    )
    write_text(output_directory / "report.html", [page])

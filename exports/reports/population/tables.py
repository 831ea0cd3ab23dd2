"""The tables that a census and a sample share."""

from pathlib import Path

from analysis.results.population import BatchTotals, Population, SiteRow
from analysis.urls.hosts import format_site_name
from exports.output.atomic_write import OTHER_MODES_FILES, write_csv
from exports.tables.network_tables import Table

CENSUS_FILES = {name: OTHER_MODES_FILES[name] for name in ("sites.csv", "waves.csv")}

_SITE_COLUMNS = dict(
    zip(SiteRow._fields, (str, bool, str, float | None, int, int | None, str, str), strict=True)
)


def build_sites_table(population: Population) -> Table:
    """Return sites.csv for `population`."""
    return Table(
        _SITE_COLUMNS, ((format_site_name(row.site), *row[1:]) for row in population.iter_rows())
    )


def write_population(population: Population, output_directory: Path) -> None:
    """Write sites.csv and waves.csv for `population` to `output_directory`."""
    write_csv(output_directory / "sites.csv", build_sites_table(population))
    write_csv(output_directory / "waves.csv", [BatchTotals._fields, *population.batches])

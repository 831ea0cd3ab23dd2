"""The user's table of sites and their countries."""

from pathlib import Path

from analysis.errors import UserError
from analysis.results.network import Network
from analysis.urls.text_extraction import find_urls
from exports.maps.layouts.countries import find_country_code
from issuespider.inputs.table_reader import read_file


def read_country_table(path: Path, network: Network) -> dict[str, str]:
    """Return country codes by actor of `network`, from the `country` or any column of `path`."""
    countries: dict[str, str] = {}
    country_column = None
    for line_number, cells in read_file(path).rows:
        if len(cells) == 1:  # too few rows to detect a delimiter, or delimited by spaces
            cells = cells[0].replace(",", " ", 1).replace(";", " ", 1).split(maxsplit=1)
        headers = [cell.casefold() for cell in cells]
        urls = [(index, url) for index, cell in enumerate(cells) for url in find_urls(cell, [])]
        if not urls:
            country_column = next(
                (index for index, header in enumerate(headers) if "country" in header),
                country_column,
            )
            continue
        index, url = urls[0]
        candidate_cells = (
            cells[country_column : country_column + 1]
            if country_column is not None
            else cells[:index] + cells[index + 1 :]
        )
        values = [cell for cell in candidate_cells if cell]
        codes = {code for cell in values if (code := find_country_code(cell))}
        if values and len(codes) != 1:
            reason = "more than one country" if codes else "no known country"
            raise UserError(
                f"{path}, line {line_number}: {' '.join(values)!r} holds {reason}. "
                "Give an ISO code or an English name, in a column headed country."
            )
        site = network.get_actor(network.scope.get_address(url).site) or ""
        for code in codes:
            if countries.setdefault(site, code) != code:
                raise UserError(f"{path}, line {line_number}: {site} already has another country.")
    if not any(actor.site in countries for actor in network.core):
        raise UserError(f"{path} gives a country for no site of the core.")
    return countries

"""An earlier crawl as seeds: `crawls/wind`, or with `:seeds`, `:top20` or `:p0.8` after it."""

import os
import re
from pathlib import Path

from analysis.errors import UserError
from analysis.results.network import Network
from analysis.results.population import FILTERED_OUT
from analysis.urls.canonicalization import AddressKind
from issuespider.storage.page_store import STORE_NAME, PageStore
from issuespider.storage.result_loader import open_result

_SELECTOR = re.compile(r"seeds|core|top[ -]?([1-9]\d{0,8})|p(0?\.\d+|[01])", re.IGNORECASE)


def read_crawl_seeds(text: str) -> list[str] | None:
    """Return the URLs that `text` selects from a crawl, or None if it names no crawl."""
    text = text.strip()
    if "://" in text or "\n" in text or not text:
        return None
    name, colon, selector = text.rpartition(":")
    if directory := _find_crawl_directory(text):
        selector = "core"
    elif (
        colon
        and not (directory := _find_crawl_directory(name))
        and _SELECTOR.fullmatch(selector)
        and " " not in name
    ):
        raise UserError(f"{name} is not a crawl's directory: it has no {STORE_NAME}.")
    if directory is None:
        return None
    match = _SELECTOR.fullmatch(selector.strip())
    if match is None:
        raise UserError(
            f"After {name}: write seeds, core, top20, p0.8 or the like, not {selector!r}."
        )
    if match[0].lower() == "seeds":
        return list(PageStore.load_finished_header(directory).options["seeds"])
    with open_result(directory) as result:
        if match[2]:
            return _select_home_urls(result.network, float(match[2]), directory)
        urls = _list_core_urls(result.network)
    if not urls:
        raise UserError(
            f"The crawl in {directory} has an empty core. Its seeds are {directory}:seeds."
        )
    return urls[: int(match[1])] if match[1] else urls


def _find_crawl_directory(name: str) -> Path | None:
    # Unlike the methods of Path, these never raise for an invalid file name.
    path = Path(os.path.expanduser(name))  # noqa: PTH111
    store_path = path if path.name == STORE_NAME else path / STORE_NAME
    return store_path.parent if name and os.path.isfile(store_path) else None  # noqa: PTH113


def _list_core_urls(network: Network) -> list[str]:
    """Return the entry page of each core actor of `network`, in rank order."""
    pages = {
        page.site: page.url
        for page in reversed(network.core_pages)
        if page.kind is not AddressKind.FILE
    }
    get_address = network.scope.get_address
    return [pages.get(actor.site) or get_address(actor.url).home_url for actor in network.core]


def _select_home_urls(network: Network, min_probability: float, directory: Path) -> list[str]:
    """Return the home pages of the census sites with at least `min_probability`."""
    rows = network.population.visited if network.population else []
    scored_rows = [
        row for row in rows if row.probability is not None and row.outcome != FILTERED_OUT
    ]
    if not scored_rows:
        raise UserError(f"The crawl in {directory} is not a census with a model.")
    accepted_rows = [row for row in scored_rows if (row.probability or 0) >= min_probability]
    if not accepted_rows:
        raise UserError(f"No site in {directory} has a probability of {min_probability:g} or more.")
    return [network.scope.get_address(row.url).home_url for row in accepted_rows]

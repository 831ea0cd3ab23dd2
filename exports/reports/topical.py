"""The page ranking and the charts of a topical crawl."""

from typing import NamedTuple

import numpy as np

from analysis.options.topical import TopicalOptions
from analysis.results.network import Network
from analysis.urls.hosts import format_site_name
from exports.output.atomic_write import OTHER_MODES_FILES
from exports.output.wording import format_count
from exports.reports.population.charts import Chart, build_line_chart
from exports.tables.network_tables import Table, infer_columns

TOPICAL_FILES = {"relevance.csv": OTHER_MODES_FILES["relevance.csv"]}

_CHART_POINTS = 500


class RankedPage(NamedTuple):
    url: str
    site: str
    title: str
    relevance: float
    similarity: float
    order: int  # in the crawl
    depth: int


def rank_pages(network: Network) -> list[RankedPage]:
    """Return the read pages of the topical `network`, the most relevant first."""
    assert network.selection_log
    ranked_pages = []
    budgeted_pages = (
        selection for selection in network.selection_log.stops if selection.is_budgeted
    )
    for position, selection in enumerate(budgeted_pages, 1):
        page = selection.read and network.pages.get(network.scope.get_address(selection.read).page)
        if page and (site := network.get_actor(page.address.site)):
            scores = selection.relevance, selection.similarity, position, selection.level
            ranked_pages.append(
                RankedPage(page.address.url, format_site_name(site), page.title, *scores)
            )
    return sorted(ranked_pages, key=lambda page: (-page.relevance, -page.similarity, page.url))


def build_relevance_table(ranked_pages: list[RankedPage]) -> Table:
    """Return relevance.csv for `ranked_pages`."""
    rows = ((rank, *page) for rank, page in enumerate(ranked_pages, 1))
    return Table({"rank": int, **infer_columns(RankedPage)}, rows)


def summarize_topical_crawl(network: Network, ranked_pages: list[RankedPage]) -> str:
    """Return a sentence on how many of `ranked_pages` reach the `min_relevance` of `network`."""
    min_relevance = _get_options(network).min_relevance
    relevant_pages = [page for page in ranked_pages if page.relevance >= min_relevance]
    sites = format_count(len({page.site for page in relevant_pages}), "site")
    return (
        f"Of {format_count(len(ranked_pages), 'page')} read, {len(relevant_pages):,} had a "
        f"relevance of at least {min_relevance:g}, on {sites}."
    )


def build_relevance_charts(network: Network, ranked_pages: list[RankedPage]) -> list[Chart]:
    """Return charts of `ranked_pages` in crawl order. An unread page has a relevance of 0."""
    relevance = np.zeros(max((page.order for page in ranked_pages), default=1))
    relevance[[page.order - 1 for page in ranked_pages]] = [page.relevance for page in ranked_pages]
    window = max(len(relevance) // 20, 5)
    pages = np.unique(np.linspace(1, len(relevance), _CHART_POINTS).round().astype(int))
    totals = np.concatenate([[0], relevance.cumsum()])
    window_starts = np.maximum(pages - window, 0)
    means = {
        f"the last {window:,} pages": (totals[pages] - totals[window_starts])
        / (pages - window_starts),
        "all so far": totals[pages] / pages,
    }
    relevant_counts = (relevance >= _get_options(network).min_relevance).cumsum()[pages - 1]
    x = pages.tolist()
    lines = [(name, x, values.round(3).tolist()) for name, values in means.items()]
    return [
        build_line_chart("Relevance over the crawl", "pages crawled", "mean relevance", lines),
        build_line_chart(
            "Relevant pages found", "pages crawled", "pages", [("", x, relevant_counts.tolist())]
        ),
    ]


def _get_options(network: Network) -> TopicalOptions:
    options = network.options
    assert isinstance(options, TopicalOptions)
    return options

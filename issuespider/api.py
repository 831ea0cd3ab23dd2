"""A finished crawl in Python: pandas tables and a networkx graph, each built on first use."""

import warnings
import weakref
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Self

import networkx as nx
from pandas import DataFrame

from analysis.errors import UserError
from analysis.postprocessing.seed_sensitivity import SeedSensitivity
from analysis.urls.hosts import format_site_name
from exports.formats.dataframes import build_dataframe
from exports.output.completeness_text import describe_completeness
from exports.tables.dataset import Dataset
from exports.tables.network_tables import Table, build_unresolved_table
from exports.tables.registry import TABLE_BUILDERS
from issuespider.storage.result_loader import open_result


def _create_lazy_table(table_name: str, *, indexed: bool = False) -> cached_property[DataFrame]:
    def build_frame(crawl: CrawlResult) -> DataFrame:
        data_frame = build_dataframe(crawl._build_table(table_name))
        return data_frame.set_index(data_frame.columns[0]) if indexed else data_frame

    build_frame.__doc__ = f"The rows of {table_name}.csv, as a DataFrame."
    return cached_property(build_frame)


class CrawlResult:
    """Each table has the name and the columns of its CSV file.

    The store stays open until `close`, the end of a `with` block, or garbage collection.
    """

    actors = _create_lazy_table("actors")
    ties = _create_lazy_table("ties")
    links = _create_lazy_table("links")
    pages = _create_lazy_table("pages")
    seeds = _create_lazy_table("seeds")
    unresolved = _create_lazy_table("unresolved")
    actors_by_site = _create_lazy_table("actors_by_site")
    actors_by_page = _create_lazy_table("actors_by_page")
    actors_by_crawled = _create_lazy_table("actors_by_crawled")
    core_ties = _create_lazy_table("core_ties")
    core_matrix = _create_lazy_table("core_matrix", indexed=True)
    all_ties = _create_lazy_table("all_ties")
    all_matrix = _create_lazy_table("all_matrix", indexed=True)
    page_list = _create_lazy_table("page_list")
    page_links = _create_lazy_table("page_links")
    top_pages = _create_lazy_table("top_pages")
    measures = _create_lazy_table("measures")
    summary = _create_lazy_table("summary")
    domain_type_links = _create_lazy_table("domain_type_links")
    tag_links = _create_lazy_table("tag_links")

    def __init__(self, path: str | PathLike[str]) -> None:
        self.path = Path(path).expanduser()
        exit_stack = ExitStack()
        self._dataset = Dataset(exit_stack.enter_context(open_result(self.path)))
        self._finalizer = weakref.finalize(self, exit_stack.close)
        self.title = self._dataset.result.title
        self.legend = self._dataset.result.legend
        self.mode = self._dataset.result.mode.name
        self.options = self._dataset.network.options
        self.started, self.finished = self._dataset.result.started, self._dataset.result.finished
        if self._dataset.incompleteness_warning:
            warnings.warn(self._dataset.incompleteness_warning, stacklevel=3)

    @cached_property
    def graph(self) -> nx.DiGraph[str]:
        """The core, keyed by site. Nodes have the columns of `measures`, and ties a `weight`."""
        graph: nx.DiGraph[str] = nx.DiGraph(name=self.title)
        nodes = self._build_table("measures")
        graph.add_nodes_from(
            (row[0], dict(zip(nodes.columns, row, strict=True))) for row in nodes.rows
        )
        graph.add_weighted_edges_from(tuple(row) for row in self._build_table("ties").rows)
        return graph

    @cached_property
    def completeness(self) -> str:
        """How many core sites were read, what was truncated, and the most useful command."""
        return describe_completeness(self._dataset.result, self.path)

    @cached_property
    def firmness(self) -> SeedSensitivity | None:
        """The seeds that each core site depends on, keyed by the site names of `actors`.

        None unless this is a co-link or snowball crawl with a core and at least two seeds.
        """
        if (sensitivity := self._dataset.result.seed_sensitivity) is None:
            return None
        seeds_by_site = {
            format_site_name(site): seeds for site, seeds in sensitivity.dropped_without.items()
        }
        return replace(sensitivity, dropped_without=seeds_by_site)

    def close(self) -> None:
        """Close the store. Tables that were already built remain available."""
        self._finalizer()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        if not self._finalizer.alive:
            return f"<Crawl {self.title!r}: {self.mode}, closed>"
        network = self._dataset.network
        size = f"{len(network.core):,} core sites, {len(network.core_ties):,} ties"
        return f"<Crawl {self.title!r}: {self.mode}, {size}>"

    def _build_table(self, name: str) -> Table:
        if not self._finalizer.alive:
            raise UserError(f"The crawl in {self.path} is closed. Open it again.")
        if name == "unresolved":  # not a named output
            return build_unresolved_table(self._dataset.result.tables)
        table = TABLE_BUILDERS[name](self._dataset)
        if table.note:
            warnings.warn(f"{name}: {table.note}", stacklevel=4)  # the caller's line
        return table

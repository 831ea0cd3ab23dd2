"""A network with the metadata of its crawl."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from analysis.modes.registry import Mode
from analysis.postprocessing.seed_sensitivity import SeedSensitivity
from analysis.records import Outcome
from analysis.results.network import Network, PageReader
from exports.tables.engine import QueryEngine


@dataclass
class Result:
    network: Network
    mode: Mode
    title: str
    started: str  # ISO 8601, in UTC. For a replay, these are its first and last capture
    finished: str
    version: str
    user_agent: str
    delay: float
    robots_obeyed: bool
    unusable_seed_lines: tuple[tuple[int, str, str], ...]
    read_page: PageReader
    tables: QueryEngine  # the result tables, for queries on links
    load_seed_sensitivity: Callable[[], SeedSensitivity | None]
    archives: tuple[str, ...] = ()
    analysed: str = ""  # when `issuespider analyse` made this from another crawl's pages
    replayed: str = ""  # when the replay ran, if `started` and `finished` are capture times
    retried: str = ""
    renders_shells: bool = False
    legend: str = ""
    is_provisional: bool = False  # the crawl is unfinished, and `finished` is its last fetch

    @property
    def page_count(self) -> int:
        """The fetched rows of pages.csv. The store may hold more, such as redirect checks."""
        return sum(page.outcome is not Outcome.MISSING for _, page in self.network.iter_pages())

    @cached_property
    def unresolved_link_count(self) -> int:
        """The rows of unresolved.csv."""
        return self.tables.count_rows("unresolved")

    @cached_property
    def seed_sensitivity(self) -> SeedSensitivity | None:
        return None if self.is_provisional else self.load_seed_sensitivity()

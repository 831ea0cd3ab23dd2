"""The sites of a census or a sample."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

ACCEPTED, MOVED, FILTERED_OUT = "kept", "moved", "screened out"
PENDING, NEVER_VISITED = "waiting", "not to be visited"


class SiteRow(NamedTuple):
    site: str
    kept: bool
    language: str
    probability: float | None
    inlinks: int  # from accepted sites
    wave: int | None
    outcome: str
    url: str


class BatchTotals(NamedTuple):
    """Cumulative totals after a batch. The fields are the columns of waves.csv."""

    wave: int
    found: int
    visited: int
    kept: int
    waiting: int


class LinkBlock(NamedTuple):
    platform: str
    blog_count: int  # on which it was not counted
    sites: tuple[str, ...]


class Coverage(NamedTuple):
    accepted_count: int
    reference_count: int  # the known sites, less those that the census visited and rejected
    overlap_count: int
    rejected_count: int
    population: tuple[float, float, float] | None  # the estimate, and its 95% interval


@dataclass
class Population:
    visited: list[SiteRow]  # in plan order
    # Unvisited sites, the most linked first. Stored as columns to save memory.
    unvisited: Sequence[str]
    unvisited_inlinks: Sequence[int]
    is_pending: bytes
    batches: list[BatchTotals]
    blocks: list[LinkBlock]
    coverage: Coverage | None = None
    is_provisional: bool = False  # the crawl is unfinished
    has_reached_max_sites: bool = False

    def iter_rows(self) -> Iterator[SiteRow]:
        """Yield the rows of sites.csv: visited sites, then unvisited sites."""
        yield from self.visited
        columns = self.unvisited, self.unvisited_inlinks, self.is_pending
        for site, inlinks, is_pending in zip(*columns, strict=True):
            yield SiteRow(
                site, False, "", None, inlinks, None, PENDING if is_pending else NEVER_VISITED, ""
            )

    def count_outcomes(self) -> list[tuple[str, int]]:
        """Return each outcome with its count of visited sites, the most frequent first."""
        return Counter(row.outcome for row in self.visited).most_common()

"""A mode is a generator: it yields batches of visits, and receives their traversals in order."""

from collections.abc import Generator, Iterable, Sequence
from typing import NamedTuple

from analysis.traversal.site_traversal import TraversalResult, Visit


class Batch(NamedTuple):
    """Visits that can run at the same time."""

    visits: list[Visit]
    round: int
    round_count: int  # 0 if that is not known
    expected_page_count: int = 0  # the pages that the whole crawl is known to need
    prefetch_visits: Sequence[Visit] = ()  # those of the next batch, which may start now
    is_stored: bool = False  # all visits were completed by earlier batches


type Plan[Result] = Generator[Batch, Iterable[TraversalResult], Result]

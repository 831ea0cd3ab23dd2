"""The breadth-first and best-first strategies."""

from itertools import islice, repeat

from analysis.modes.topical.fetched_page import TokenizedPage
from analysis.modes.topical.strategies.interface import StrategyContext
from analysis.modes.topical.strategies.queue import ScoreQueue

_BREADTH_BATCH_SIZE = 1000  # does not affect the order


class BreadthFirst:
    """Selects pages in discovery order."""

    def __init__(self, context: StrategyContext) -> None:
        self._frontier = context.frontier
        self._next_id = 0

    def process_page(self, page: TokenizedPage) -> None:
        """Do nothing: `PageFrontier` assigns IDs in discovery order."""

    def select_pages(self, max_count: int) -> list[int]:
        page_ids = range(self._next_id, len(self._frontier))
        batch_size = min(max_count, _BREADTH_BATCH_SIZE)
        selected_ids = list(islice(filter(self._frontier.claim_page, page_ids), batch_size))
        self._next_id = selected_ids[-1] + 1 if selected_ids else self._next_id
        return selected_ids


class BestFirst:
    """Scores a link by the cosine similarity between its source page and the topic."""

    def __init__(self, context: StrategyContext) -> None:
        self.context = context
        self.queue = ScoreQueue(context.frontier)

    def process_page(self, page: TokenizedPage) -> None:
        similarity = self.context.topic.compute_similarity(page.bag)
        self.queue.push_pages(zip(page.targets.tolist(), repeat(similarity)))

    def select_pages(self, max_count: int) -> list[int]:
        return self.queue.pop_pages(min(max_count, self.context.options.batch))

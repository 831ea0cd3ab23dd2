"""A priority queue of open pages by their highest link score. Ties are in discovery order."""

import heapq
import math
from collections.abc import Iterable

from analysis.modes.topical.frontier import PageFrontier


class ScoreQueue:
    def __init__(self, frontier: PageFrontier) -> None:
        self._frontier = frontier
        self._heap: list[tuple[float, int]] = []
        self._best_scores: dict[int, float] = {}

    def __len__(self) -> int:
        return len(self._best_scores)

    def push_pages(self, scored_pages: Iterable[tuple[int, float]]) -> None:
        best_scores = self._best_scores
        for page_id, score in scored_pages:
            if score > best_scores.get(page_id, -math.inf):
                best_scores[page_id] = score
                heapq.heappush(self._heap, (-score, page_id))

    def pop_pages(self, max_count: int) -> list[int]:
        page_ids: list[int] = []
        while self._heap and len(page_ids) < max_count:
            page_id = heapq.heappop(self._heap)[1]
            self._best_scores.pop(page_id, None)
            if self._frontier.claim_page(page_id):
                page_ids.append(page_id)
        return page_ids

    def drain_pages(self) -> list[tuple[int, float]]:
        """Empty the queue, and return its pages with their scores."""
        scored_pages = list(self._best_scores.items())
        self._heap, self._best_scores = [], {}
        return scored_pages

"""The protocol of a strategy, and the context that it receives."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from analysis.modes.topical.corpus import Corpus
from analysis.modes.topical.fetched_page import TokenizedPage
from analysis.modes.topical.frontier import PageFrontier
from analysis.modes.topical.relevance import RelevanceModel
from analysis.modes.topical.topic import Topic
from analysis.options.topical import TopicalOptions


class StrategyContext(NamedTuple):
    options: TopicalOptions
    topic: Topic
    corpus: Corpus
    relevance: RelevanceModel
    frontier: PageFrontier


class Strategy(Protocol):
    def process_page(self, page: TokenizedPage, /) -> None:
        """Update the strategy's state with the fetched `page`."""

    def select_pages(self, max_count: int, /) -> list[int]:
        """Claim and return up to `max_count` page IDs. An empty list ends the crawl."""


type StrategyFactory = Callable[[StrategyContext], Strategy]

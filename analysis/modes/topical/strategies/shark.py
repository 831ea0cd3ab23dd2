"""Shark-search: a score inherited with decay, and the words in and around the link."""

import numpy as np

from analysis.modes.topical.fetched_page import TokenizedPage
from analysis.modes.topical.spans import compute_span_cosines
from analysis.modes.topical.strategies.classic import BestFirst
from analysis.modes.topical.strategies.interface import StrategyContext

DECAY = 0.5
ANCHOR_SHARE = 0.8  # of the neighbourhood's score; the rest is the context's
INHERITED_SHARE = 0.5  # of the whole; the rest is the neighbourhood's
CONTEXT_WORDS = 10  # on each side


class Shark(BestFirst):
    def __init__(self, context: StrategyContext) -> None:
        super().__init__(context)
        self._inherited_scores: dict[int, float] = {}

    def process_page(self, page: TokenizedPage) -> None:
        topic, corpus = self.context.topic, self.context.corpus
        page_score = self._inherited_scores.pop(page.page_id, 0)
        inherited_score = DECAY * max(topic.compute_similarity(page.bag), page_score)
        idf, topic_weights = corpus.compute_idf(page.terms), topic.compute_weights(page.terms)
        anchors = compute_span_cosines(idf, topic_weights, page.starts, page.ends)
        contexts = compute_span_cosines(idf, topic_weights, *page.get_context_spans(CONTEXT_WORDS))
        neighbourhood_scores = ANCHOR_SHARE * anchors + (1 - ANCHOR_SHARE) * contexts
        scores = INHERITED_SHARE * inherited_score + (1 - INHERITED_SHARE) * neighbourhood_scores
        targets = page.targets.tolist()
        for target in targets:
            previous_score = self._inherited_scores.get(target, 0)
            self._inherited_scores[target] = max(previous_score, inherited_score)
        self.queue.push_pages(zip(targets, np.round(scores, 6).tolist(), strict=True))

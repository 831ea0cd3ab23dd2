"""Estimates the relevance of pages to the topic, by Rocchio's pseudo-relevance feedback.

The profile starts as the topic's term vector. It moves towards the highest-scoring pages and away
from the lowest-scoring ones.
"""

from collections.abc import Sequence
from itertools import batched

import numpy as np
from scipy.sparse import csr_array

from analysis.modes.topical.corpus import NO_TERM, Corpus, TermBag, Terms, Weights
from analysis.modes.topical.fetched_page import TokenizedPage
from analysis.modes.topical.spans import sum_spans
from analysis.modes.topical.topic import Topic

BOOSTED_WORD_COUNT = 40  # the title and the first words, which are the most informative
KEYWORD_WEIGHT = 0.4  # against 1 for the description
# The feedback weight falls as the number of topic terms rises.
TOPIC_TERM_RANGE, FEEDBACK_WEIGHT_RANGE = (0, 150), (4.0, 1.5)
FEEDBACK_ROUNDS = 3
BACKGROUND_WEIGHT = 1.1  # of the background, against 1 for the relevant pages
SMOOTHING = 3  # a pseudo-count of pages, which limits the feedback from a small sample
TOP_PAGE_SHARE, TOP_PAGE_RANGE = 0.1, (2, 10)  # the pages whose mean score is a relevance of 1
MIN_TOP_SCORE = 0.05  # prevents a high relevance when all scores are low
BACKGROUND_THRESHOLD = 0.5  # the relevance at which a page's background weight reaches 0
BASELINE_SHARE = 0.25  # the quantile of scores that is subtracted before feedback

_MAX_SAMPLE_SIZE = 2000  # above this, the fit uses the top pages and an evenly spaced sample


class RelevanceModel:
    """After `fit_profile`, its arrays have an entry for each added page, or for each term."""

    def __init__(self, topic: Topic, corpus: Corpus) -> None:
        self._topic, self._corpus = topic, corpus
        self._bags: list[TermBag] = []
        empty_array = np.empty(0, np.float32)
        self.page_scores = self.similarities = empty_array
        self.profile = self._idf = empty_array
        self.log_odds = empty_array  # log ratio of a term's frequency in relevant and other pages

    def add_page(self, page: TokenizedPage) -> None:
        terms, weights = page.bag.apply_boost(page.terms[: min(BOOSTED_WORD_COUNT, page.length)])
        self._bags.append(TermBag(terms, weights.astype(np.float16)))  # kept for the whole crawl

    def fit_profile(self) -> None:
        # A term that occurs on one page adds no similarity between pages.
        term_weights = np.where(self._corpus.get_shared_mask(), 1, np.float32(0.5))
        term_weights[NO_TERM] = 0
        self._idf = term_weights * self._corpus.compute_idf()
        self.similarities = self._score_pages(self._build_topic_vector())
        sample = self._sample_pages()
        counts = _build_matrix([self._bags[index] for index in sample], len(term_weights))
        occurrences = counts.sign()
        topic_size = len(self._topic.bag.terms)
        feedback = float(np.interp(topic_size, TOPIC_TERM_RANGE, FEEDBACK_WEIGHT_RANGE))
        scores = self.similarities[sample]
        # A long description shares common words with every page, which would all seem relevant.
        scores = scores - np.quantile(scores, BASELINE_SHARE)
        for _ in range(FEEDBACK_ROUNDS):
            relevance = _scale_scores(scores)
            background = (1 - relevance / BACKGROUND_THRESHOLD).clip(0)
            # Over all pages of a well-focused crawl, the topic's terms would have a low IDF.
            document_frequencies = np.asarray(background @ occurrences, np.float32)
            self._idf = term_weights * np.log((background.sum() + 2) / (document_frequencies + 1))
            pages = self._normalize_rows(counts)
            page_weights = feedback * relevance / (relevance.sum() + SMOOTHING)
            page_weights -= (
                BACKGROUND_WEIGHT * page_weights.sum() * background / (background.sum() + SMOOTHING)
            )
            profile = self._build_topic_vector() + page_weights @ pages
            # Remove the profile's projection on the background, which consists of common words.
            background_vector = background @ pages
            projection = max(profile @ background_vector, 0) / (
                background_vector @ background_vector + SMOOTHING
            )
            profile -= projection * background_vector
            page_weights -= projection * background
            scores = pages @ profile - page_weights  # excludes each page's own contribution
        self.log_odds = _compute_log_odds(counts, _scale_scores(scores) ** 2)
        self.profile = profile / (np.linalg.norm(profile) or 1)

        if len(sample) < len(self._bags):
            scores = self._score_pages(profile)
            scores[sample] -= page_weights
        self.page_scores = _scale_scores(scores)

    def list_top_terms(self, max_count: int) -> tuple[str, ...]:
        term_scores = self.profile * (self.log_odds > 0)
        top_indexes = np.argsort(-term_scores, kind="stable")[:max_count]
        return tuple(self._corpus.names[term] for term in top_indexes if term_scores[term] > 0)

    def _build_topic_vector(self) -> Weights:
        topic_vector = KEYWORD_WEIGHT * self._build_unit_vector(self._topic.keywords)
        topic_vector += self._build_unit_vector(self._topic.description)
        return topic_vector / (np.linalg.norm(topic_vector) or 1)

    def _sample_pages(self) -> Terms:
        page_count = len(self._bags)
        if page_count <= _MAX_SAMPLE_SIZE:
            return np.arange(page_count, dtype=np.int32)
        top_indexes = np.argsort(-self.similarities, kind="stable")[: _MAX_SAMPLE_SIZE // 4]
        return np.union1d(
            top_indexes, np.linspace(0, page_count - 1, _MAX_SAMPLE_SIZE * 3 // 4, dtype=np.int32)
        )

    def _score_pages(self, profile: Weights) -> Weights:
        batches = batched(self._bags, _MAX_SAMPLE_SIZE, strict=False)
        parts = (self._normalize_rows(_build_matrix(bags, len(profile))) for bags in batches)
        return np.concatenate([part @ profile for part in parts])

    def _build_unit_vector(self, terms: Terms) -> Weights:
        counts = _build_matrix([TermBag.build_from_terms(terms)], len(self._idf))
        weights: Weights = self._normalize_rows(counts).toarray()[0]
        return weights

    def _normalize_rows(self, counts: csr_array) -> csr_array:
        weights = counts.data * self._idf[counts.indices]
        lengths = np.sqrt(sum_spans(weights * weights, counts.indptr[:-1], counts.indptr[1:]))
        weights /= np.repeat(np.maximum(lengths, 1e-9), np.diff(counts.indptr))
        return csr_array((weights, counts.indices, counts.indptr), shape=counts.shape)


def _build_matrix(bags: Sequence[TermBag], term_count: int) -> csr_array:
    terms, weights = map(np.concatenate, zip(*bags, strict=True))
    bounds = np.cumsum([0, *(len(bag.terms) for bag in bags)], dtype=np.int32)
    return csr_array((weights.astype(np.float32), terms, bounds), shape=(len(bags), term_count))


def _scale_scores(scores: Weights) -> Weights:
    top_scores = np.sort(scores)[-int(np.clip(len(scores) * TOP_PAGE_SHARE, *TOP_PAGE_RANGE)) :]
    return (scores / max(float(top_scores.mean()), MIN_TOP_SCORE)).clip(0, 1)


def _compute_log_odds(counts: csr_array, is_relevant: Weights) -> Weights:
    def compute_log_frequency(pages: Weights) -> Weights:
        return np.asarray(np.log(pages @ counts / (pages.sum() + 1) + 0.02), np.float32)

    odds = compute_log_frequency(is_relevant) - compute_log_frequency(1 - is_relevant)
    odds[NO_TERM] = 0
    return odds

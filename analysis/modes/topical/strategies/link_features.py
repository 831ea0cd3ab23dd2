"""Aggregates the features of all links to each open page, with the latest relevance profile."""

from collections.abc import Sequence
from itertools import batched
from typing import NamedTuple

import numpy as np

from analysis.modes.topical.corpus import Terms, Weights
from analysis.modes.topical.fetched_page import TokenizedPage
from analysis.modes.topical.spans import compute_span_cosines, sum_spans
from analysis.modes.topical.strategies.interface import StrategyContext
from analysis.records import Region

CONTEXT_WORDS = 12  # on each side

_MAX_RESCORED_PAGES = 2000  # the features from older pages are frozen, to bound time and memory
_PAGES_PER_CHUNK = 400  # as the working arrays take 50 bytes for each word


class FeatureSums[Column](NamedTuple):
    """Sums over the links to a page. A parent is a page that links to it."""

    link_count: Column
    support: Column  # the parents' relevance
    similarity: Column  # the parents' similarity to the topic
    log_outdegree: Column  # the log of each parent's number of links
    visited_share: Column  # the share of each parent's links that point to closed pages
    siblings: Column  # the mean residual of each parent's fetched targets
    context: Column
    anchor_odds: Column
    in_content: Column


class FeatureMaxima[Column](NamedTuple):
    """Maxima over the links to a page."""

    anchor: Column
    description_overlap: Column  # how much of the anchor is in the description


class _ParentLinks(NamedTuple):
    """The retained link data of one parent page."""

    terms: Terms
    targets: Terms
    starts: Terms
    ends: Terms
    context_starts: Terms
    context_ends: Terms
    in_content: Terms
    closed_targets: Terms


class FeatureAggregator:
    def __init__(self, context: StrategyContext) -> None:
        self._context = context
        self._parents: list[_ParentLinks] = []
        self._frozen_page_count = 0
        self._frozen_totals = np.zeros(
            (len(FeatureSums._fields) + len(FeatureMaxima._fields), 0), np.float32
        )

    def add_page(self, page: TokenizedPage) -> None:
        in_content = np.array([link.region is Region.CONTENT for link in page.links], np.int32)
        spans = page.starts, page.ends, *page.get_context_spans(CONTEXT_WORDS)
        self._parents.append(
            _ParentLinks(page.terms, page.targets, *spans, in_content, page.closed_targets)
        )

    def aggregate_features(
        self, residuals: Weights, is_fetched: Weights
    ) -> tuple[FeatureSums[Weights], FeatureMaxima[Weights]]:
        """Return each page's features. `residuals` is a fetched page's reward minus the mean."""
        totals = np.pad(
            self._frozen_totals, ((0, 0), (0, len(residuals) - self._frozen_totals.shape[1]))
        )
        if (expired_count := len(self._parents) - _MAX_RESCORED_PAGES) > 0:
            self._add_parents(totals, self._parents[:expired_count], residuals, is_fetched)
            del self._parents[:expired_count]
            self._frozen_totals = totals.copy()
            self._frozen_page_count += expired_count
        self._add_parents(totals, self._parents, residuals, is_fetched)
        sum_count = len(FeatureSums._fields)
        return FeatureSums(*totals[:sum_count]), FeatureMaxima(*totals[sum_count:])

    def _add_parents(
        self,
        totals: Weights,
        parents: Sequence[_ParentLinks],
        residuals: Weights,
        is_fetched: Weights,
    ) -> None:
        for index, chunk in enumerate(batched(parents, _PAGES_PER_CHUNK, strict=False)):
            first_index = self._frozen_page_count + index * _PAGES_PER_CHUNK
            self._add_chunk(totals, chunk, first_index, residuals, is_fetched)

    def _add_chunk(
        self,
        totals: Weights,
        parents: Sequence[_ParentLinks],
        first_index: int,
        residuals: Weights,
        is_fetched: Weights,
    ) -> None:
        relevance = self._context.relevance
        terms, targets, *spans, in_content, closed_targets = map(
            np.concatenate, zip(*parents, strict=True)
        )
        counts = np.array([len(parent.targets) for parent in parents])
        closed_counts = np.array([len(parent.closed_targets) for parent in parents])
        source, closed_source = (
            np.repeat(np.arange(len(parents)), column) for column in (counts, closed_counts)
        )
        offsets = np.cumsum([0, *(len(parent.terms) for parent in parents)])[source]
        starts, ends, context_starts, context_ends = (span + offsets for span in spans)
        pages = source + first_index

        idf, profile = self._context.corpus.compute_idf()[terms], relevance.profile[terms]
        anchors, contexts = compute_span_cosines(
            idf, profile, np.stack([starts, context_starts]), np.stack([ends, context_ends])
        )
        is_described = np.zeros(len(relevance.profile), bool)
        is_described[self._context.topic.description] = True
        residual_sums, fetched_counts = (
            np.bincount(np.r_[source, closed_source], column[np.r_[targets, closed_targets]])
            for column in (residuals, is_fetched)
        )
        odds = sum_spans(relevance.log_odds[terms], starts, ends)
        sums = FeatureSums(
            link_count=np.ones(len(targets)),
            support=relevance.page_scores[pages] ** 2,
            similarity=relevance.similarities[pages],
            log_outdegree=np.log(counts[source]),
            visited_share=closed_counts[source] / (closed_counts + counts)[source],
            siblings=(residual_sums / (fetched_counts + 2))[source],
            context=contexts,
            anchor_odds=odds / np.maximum(ends - starts, 1),
            in_content=in_content,
        )
        overlap = sum_spans(idf * is_described[terms], starts, ends)
        maxima = FeatureMaxima(anchors, overlap / (sum_spans(idf, starts, ends) + 0.5))
        for row, values in zip(totals, sums, strict=False):
            np.add.at(row, targets, np.asarray(values, np.float32))
        for row, values in zip(totals[len(sums) :], maxima, strict=True):
            np.maximum.at(row, targets, np.asarray(values, np.float32))

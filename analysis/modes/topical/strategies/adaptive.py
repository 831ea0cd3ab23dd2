"""The adaptive strategy: it learns which pages are on the topic, and which links lead to them.

An open page's score is a weighted sum of features. The weights start at `PRIOR`, and are refitted
after each batch to the relevance of the selected pages.
"""

from array import array
from itertools import islice
from typing import NamedTuple
from unicodedata import category
from zlib import crc32

import numpy as np
from scipy.special import expit

from analysis.modes.topical.corpus import Terms, Weights
from analysis.modes.topical.fetched_page import TokenizedPage
from analysis.modes.topical.spans import compute_span_cosines
from analysis.modes.topical.strategies.interface import StrategyContext
from analysis.modes.topical.strategies.link_features import FeatureAggregator


class LinkFeatures[Column](NamedTuple):
    """`FeatureSums` and `FeatureMaxima` describe most of these fields."""

    anchor: Column
    description_overlap: Column
    anchor_odds: Column
    context: Column
    support: Column
    similarity: Column
    log_outdegree: Column
    visited_share: Column
    in_content: Column
    address: Column  # the cosine of the words in its URL
    # Mean residuals of the pages with the same parent, anchor shape or suffix, site or directory.
    siblings: Column
    shape: Column
    suffix: Column
    site: Column
    directory: Column


# Rounded from a fit on encyclopaedia articles, which could not determine the weights of
# `in_content`, `address`, `site` and `directory`.
PRIOR = LinkFeatures(
    anchor=3.5, description_overlap=1.7, anchor_odds=0.2, context=1.4, support=0.15, similarity=4,
    log_outdegree=-0.25, visited_share=2.4, in_content=1, address=2, siblings=4, shape=3,
    suffix=2.7, site=3, directory=3,
)  # fmt: skip
PRIOR_PRECISION = 2.0  # the strength of the regularization towards `PRIOR`
MIN_BATCH_SIZE, BATCH_SHARE, MAX_BATCH_SIZE = 5, 0.1, 2000

_BUCKET_COUNT = 1 << 20  # hash buckets for shapes, suffixes, sites and directories
_NO_BUCKET = 0  # the hash of the empty string


class Adaptive:
    def __init__(self, context: StrategyContext) -> None:
        self._context = context
        self._aggregator = FeatureAggregator(context)
        self._read_ids: list[int] = []  # page IDs in `PageFrontier`
        self._selected_ids: list[int] = []
        self._selected_features: list[Weights] = []
        self._shapes, self._suffixes = array("I"), array("I")
        self._sites, self._directories = array("I"), array("I")
        self._address_terms, self._address_ends = array("i"), array("i", [0])

    def process_page(self, page: TokenizedPage) -> None:
        self._read_ids.append(page.page_id)
        self._aggregator.add_page(page)
        for link, page_id in zip(page.links, page.targets.tolist(), strict=True):
            if page_id >= len(self._suffixes):
                self._extend_page_features(page_id + 1)
                self._shapes[page_id] = _hash_to_bucket(_get_anchor_shape(link.text))
                self._suffixes[page_id] = _hash_to_bucket(link.text[-3:].lower())

    def select_pages(self, max_count: int) -> list[int]:
        frontier, relevance = self._context.frontier, self._context.relevance
        self._extend_page_features(len(frontier))
        relevance.fit_profile()
        rewards = np.zeros(len(frontier), np.float32)  # 0 for a page that failed
        rewards[self._read_ids] = relevance.page_scores**2
        page_ids = np.flatnonzero(np.array(frontier.is_open)).astype(np.int32)
        features = self._compute_features(rewards, page_ids)
        scores = np.round(self._fit_weights(rewards) @ features, 4)
        ranked_ids = (int(page_ids[index]) for index in np.argsort(-scores, kind="stable"))
        size = min(MAX_BATCH_SIZE, max(MIN_BATCH_SIZE, int(len(self._read_ids) * BATCH_SHARE)))
        selected_ids = list(islice(filter(frontier.claim_page, ranked_ids), min(size, max_count)))
        self._selected_ids += selected_ids
        self._selected_features.append(features[:, np.searchsorted(page_ids, selected_ids)])
        return selected_ids

    def _extend_page_features(self, page_count: int) -> None:
        for address in self._context.frontier.addresses[len(self._suffixes) : page_count]:
            self._shapes.append(_NO_BUCKET)
            self._suffixes.append(_NO_BUCKET)
            self._sites.append(_hash_to_bucket(address.site))
            directory = address.page.partition("?")[0].rpartition("/")[0]
            self._directories.append(_hash_to_bucket(directory))
            self._address_terms.extend(self._context.corpus.iter_known_terms(address.page))
            self._address_ends.append(len(self._address_terms))

    def _compute_features(self, rewards: Weights, page_ids: Terms) -> Weights:
        """Return a matrix with a row for each feature and a column for each of `page_ids`."""
        corpus, relevance = self._context.corpus, self._context.relevance
        fetched_ids = np.union1d(self._selected_ids, self._read_ids).astype(np.intp)
        is_fetched = np.zeros(len(rewards), np.float32)
        is_fetched[fetched_ids] = 1
        residuals = (rewards - rewards[fetched_ids].mean()) * is_fetched
        sums, maxima = self._aggregator.aggregate_features(residuals, is_fetched)
        link_counts = np.maximum(sums.link_count, 1)

        def compute_bucket_residuals(buckets: array[int]) -> Weights:
            page_buckets = np.array(buckets)
            # Count only the buckets of fetched pages, which are far fewer.
            used_buckets, bucket_indexes = np.unique(page_buckets[fetched_ids], return_inverse=True)
            mean_residuals = np.zeros(_BUCKET_COUNT, np.float32)
            mean_residuals[used_buckets] = np.bincount(bucket_indexes, residuals[fetched_ids]) / (
                np.bincount(bucket_indexes) + 2
            )
            mean_residuals[_NO_BUCKET] = 0
            return mean_residuals[page_buckets]

        terms, ends = np.array(self._address_terms), np.array(self._address_ends)
        url_cosines = compute_span_cosines(
            corpus.compute_idf()[terms], relevance.profile[terms], ends[:-1], ends[1:]
        )
        features = LinkFeatures(
            anchor=np.sqrt(maxima.anchor),
            description_overlap=maxima.description_overlap**2,
            anchor_odds=sums.anchor_odds / link_counts,
            context=sums.context.clip(0) ** 0.25,
            support=np.log1p(sums.support),
            similarity=np.sqrt(sums.similarity / link_counts),
            log_outdegree=sums.log_outdegree / link_counts,
            visited_share=sums.visited_share / link_counts,
            in_content=sums.in_content / link_counts,
            address=np.sqrt(url_cosines.clip(0)),
            siblings=sums.siblings / (link_counts + 1),
            shape=compute_bucket_residuals(self._shapes),
            suffix=compute_bucket_residuals(self._suffixes),
            site=compute_bucket_residuals(self._sites),
            directory=compute_bucket_residuals(self._directories),
        )
        rows = np.empty((len(features), len(page_ids)), np.float32)
        for row, feature in zip(rows, features, strict=True):
            row[:] = feature[page_ids]  # row by row, since a million pages may be open
        return rows

    def _fit_weights(self, rewards: Weights) -> Weights:
        """Fit a logistic regression by Newton's method, with the prior as the weights' mean."""
        prior = np.array([*PRIOR, 0], float)
        weights = prior.copy()
        if self._selected_ids:
            features = np.vstack(
                [np.hstack(self._selected_features), np.ones(len(self._selected_ids))]
            )
            weights[-1] = -(weights @ features).mean()
            precision = np.diag([PRIOR_PRECISION] * len(PRIOR) + [0.01])
            for _ in range(5):
                expected = expit(weights @ features)
                errors = rewards[self._selected_ids] - expected
                gradient = features @ errors - precision @ (weights - prior)
                # With the upper bound 1/4 for each variance, no step can overshoot.
                weights += np.linalg.solve(features @ features.T / 4 + precision, gradient)
        return weights[:-1].astype(np.float32)


def _get_anchor_shape(anchor: str) -> str:
    """Return the Unicode categories of the initials of the first four words of `anchor`."""
    return "".join(category(word[0]) for word in anchor.split()[:4])


def _hash_to_bucket(text: str) -> int:
    return crc32(text.encode(errors="replace")) % _BUCKET_COUNT

"""The terms of the fetched pages, and TF-IDF cosine similarity between texts."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from Stemmer import Stemmer

from analysis.text.tokenization import fold_text, split_words

type Terms = NDArray[np.int32]
type Weights = NDArray[np.float32]

MAX_TERMS = 1 << 20  # further new words are ignored
NO_TERM = 0  # the ID of ignored words; its weight is always 0

_BOOST_FACTOR = 1.5
_MAX_WORD_LENGTH = 40
_MAX_STEM_LENGTH = 7  # truncation merges word forms in languages that the stemmer lacks


class TermBag(NamedTuple):
    """A text's distinct terms, each with 1 + log of its count."""

    terms: Terms
    weights: Weights

    def apply_boost(self, boosted_terms: Terms) -> TermBag:
        """Return a copy in which the weights of `boosted_terms` are increased."""
        boost, weights = TermBag.build_from_terms(boosted_terms), self.weights.copy()
        weights[np.searchsorted(self.terms, boost.terms)] += _BOOST_FACTOR * boost.weights
        return TermBag(self.terms, weights)

    @classmethod
    def build_from_terms(cls, terms: Terms) -> TermBag:
        distinct_terms, counts = np.unique(terms, return_counts=True)
        return cls(distinct_terms, 1 + np.log(counts, dtype=np.float32))


class _Vocabulary(dict[str, int]):
    def __init__(self) -> None:
        self.names = [""]  # the first word form of each term
        self._stems: dict[str, int] = {}
        self._stem = Stemmer("english", 0).stemWord

    def __missing__(self, word: str) -> int:
        is_letter = len(word) == 1 and word.isascii()
        if is_letter or word.isdigit() or len(word) > _MAX_WORD_LENGTH:
            return NO_TERM
        stem = self._stem(word)[:_MAX_STEM_LENGTH]
        if len(self) + 1 >= MAX_TERMS:
            return self._stems.get(stem, NO_TERM)
        term = self[word] = self._stems.setdefault(stem, len(self.names))
        if term == len(self.names):
            self.names.append(word)
        return term


class Corpus:
    def __init__(self) -> None:
        self._vocabulary = _Vocabulary()
        self._frequencies = np.zeros(MAX_TERMS, np.int32)  # the OS allocates it on first write
        self.page_count = 0

    @property
    def names(self) -> list[str]:
        return self._vocabulary.names

    def iter_terms(self, text: str) -> Iterable[int]:
        return map(self._vocabulary.__getitem__, split_words(fold_text(text)))

    def iter_known_terms(self, text: str) -> Iterable[int]:
        """Yield the terms of `text` that are in the vocabulary. URLs have many that are not."""
        return filter(None, map(self._vocabulary.get, split_words(fold_text(text))))

    def encode_text(self, text: str) -> Terms:
        return np.fromiter(self.iter_terms(text), np.int32)

    def add_page(self, page: TermBag) -> None:
        self._frequencies[page.terms] += 1
        self.page_count += 1

    def compute_idf(self, terms: Terms | None = None) -> Weights:
        """Return log((page count + 2) / (document frequency + 1)) for `terms`, by default all."""
        if terms is None:
            terms = np.arange(len(self.names), dtype=np.int32)
        idf = np.log((self.page_count + 2) / (self._frequencies[terms] + 1), dtype=np.float32)
        idf[terms == NO_TERM] = 0
        return idf

    def get_shared_mask(self) -> NDArray[np.bool]:
        return self._frequencies[: len(self.names)] > 1

    def compute_unit_weights(self, bag: TermBag) -> Weights:
        """Return the TF-IDF weights of `bag`, normalized to length 1."""
        weights = bag.weights * self.compute_idf(bag.terms)
        return weights / (np.linalg.norm(weights) or 1)

    def compute_cosine(self, left: TermBag, right: TermBag) -> float:
        _, left_indexes, right_indexes = np.intersect1d(
            left.terms, right.terms, True, return_indices=True
        )
        if not len(left_indexes):
            return 0.0
        left_weights, right_weights = map(self.compute_unit_weights, (left, right))
        return float(left_weights[left_indexes] @ right_weights[right_indexes])

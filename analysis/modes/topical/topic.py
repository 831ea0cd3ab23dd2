"""The terms of the topic's keywords, description and examples."""

import numpy as np

from analysis.modes.topical.corpus import Corpus, TermBag, Terms, Weights
from analysis.options.topical import TopicalOptions


class Topic:
    def __init__(self, options: TopicalOptions, corpus: Corpus) -> None:
        self._corpus = corpus
        self.keywords = corpus.encode_text(" ".join(options.keywords))
        self.description = np.empty(0, np.int32)
        self.extend_description(" ".join([options.description, *options.examples.texts]))

    def extend_description(self, text: str) -> None:
        self.description = np.concatenate([self.description, self._corpus.encode_text(text)])
        self.bag = TermBag.build_from_terms(np.concatenate([self.keywords, self.description]))

    def compute_similarity(self, bag: TermBag) -> float:
        """Return the TF-IDF cosine between `bag` and the topic, with the current IDF."""
        return self._corpus.compute_cosine(self.bag, bag)

    def compute_weights(self, terms: Terms) -> Weights:
        """Return the weight of each of `terms` in the topic's unit vector."""
        indexes = np.searchsorted(self.bag.terms, terms).clip(max=len(self.bag.terms) - 1)
        is_in_topic = self.bag.terms[indexes] == terms
        return self._corpus.compute_unit_weights(self.bag)[indexes] * is_in_topic

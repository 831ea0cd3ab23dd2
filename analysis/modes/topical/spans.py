"""Vectorized cosine similarity for many short spans of one term sequence."""

import numpy as np

from analysis.modes.topical.corpus import Terms, Weights


def sum_spans(values: Weights, starts: Terms, ends: Terms) -> Weights:
    totals = np.concatenate([[0], np.cumsum(values, dtype=np.float64)])
    return np.asarray(totals[ends] - totals[starts], np.float32)


def compute_span_cosines(idf: Weights, topic: Weights, starts: Terms, ends: Terms) -> Weights:
    """Return each span's cosine, from `idf` and `topic` weights by offset. Repeats add up."""
    lengths = np.sqrt(sum_spans(idf * idf, starts, ends))
    return sum_spans(idf * topic, starts, ends) / np.maximum(lengths, np.float32(1e-3))

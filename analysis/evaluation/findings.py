"""An evaluation's result: each topic's curves, and their means."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analysis.evaluation.benchmark import TopicRun
from analysis.evaluation.measures import Curves, Values, compute_ratio


@dataclass
class Evaluation:
    strategies: Sequence[str]
    points: Sequence[int]
    topic_runs: Sequence[TopicRun]
    curves: Sequence[Curves]  # one for each topic run
    skipped_topics: dict[int, str]

    @property
    def depths(self) -> range:
        return range(self.curves[0].target_recall.shape[1])

    @property
    def means(self) -> Curves:
        return Curves(*self._means_and_errors[0])

    @property
    def errors(self) -> Curves:
        return Curves(*self._means_and_errors[1])

    def count_early_stops(self, strategy: str) -> int:
        """Return the number of crawls by `strategy` that ended below the page budget."""
        return sum(len(run.traces[strategy]) < self.points[-1] for run in self.topic_runs)

    @cached_property
    def _means_and_errors(self) -> tuple[Values, Values]:
        return compute_mean_and_error(np.array(self.curves))


def compute_mean_and_error(values: Values) -> tuple[Values, Values]:
    """Return the mean of `values` along the first axis and its standard error, ignoring NaN.

    >>> compute_mean_and_error(np.array([[1.0, 5.0], [3.0, np.nan]]))
    (array([2., 5.]), array([ 1., nan]))
    """
    sample_count = np.sum(~np.isnan(values), axis=0)
    mean = compute_ratio(np.nansum(values, axis=0), sample_count)
    sum_of_squares = np.nansum((values - mean) ** 2, axis=0)
    return mean, np.sqrt(compute_ratio(sum_of_squares, sample_count * (sample_count - 1)))

"""A text classifier, as plain data: a calibrated linear model of TF-IDF weights."""

import math
import re
from collections import Counter
from functools import cached_property
from itertools import pairwise
from typing import Annotated, Literal

from msgspec import Meta, Struct

from analysis.text.tokenization import UNSPACED

MODEL_FORMAT = "issuespider model"
MODEL_VERSION = 1  # also versions the rules of `tokenization.py` and `extract_features`
MAX_FEATURES = 30_000
MAX_FEATURE_LENGTH = 40

_is_unspaced = re.compile(f"[{UNSPACED}]").match

Weight = Annotated[float, Meta(ge=-1e6, le=1e6)]


class Model(Struct, frozen=True, dict=True, kw_only=True):
    format: Literal["issuespider model"] = "issuespider model"
    version: Literal[1] = 1
    name: Annotated[str, Meta(pattern=r"^[^\x00-\x1f\x7f-\x9f]{1,100}\Z")]
    intercept: Weight
    features: str  # space-separated
    idf: Annotated[tuple[Annotated[float, Meta(ge=1, le=100)], ...], Meta(max_length=MAX_FEATURES)]
    weights: tuple[Weight, ...]

    def __post_init__(self) -> None:
        features = self.features.split()
        lengths = len(features), len(self.idf), len(self.weights)
        if not features or len(set(lengths)) > 1:
            raise ValueError(f"features, idf and weights need one non-zero length; got {lengths}")
        if duplicate_count := len(features) - len(set(features)):
            raise ValueError(f"features must be unique; got {duplicate_count} duplicate(s)")

    def __str__(self) -> str:
        return self.name

    @cached_property
    def _feature_table(self) -> dict[str, tuple[float, float]]:
        pairs = zip(self.idf, self.weights, strict=True)
        return dict(zip(self.features.split(), pairs, strict=True))

    def predict_probability(self, words: list[str]) -> float:
        """Return the probability that a page with `words` belongs to the positive class."""
        table = self._feature_table
        total = sum_of_squares = 0.0
        for feature, count in Counter(extract_features(words)).items():
            if entry := table.get(feature):
                value = entry[0] if count == 1 else entry[0] * (1 + math.log(count))
                total += value * entry[1]
                sum_of_squares += value * value
        score = self.intercept + (total / math.sqrt(sum_of_squares) if sum_of_squares else 0)
        return (1 + math.tanh(score / 2)) / 2  # the logistic function, without overflow


def extract_features(words: list[str]) -> list[str]:
    """Return `words`, and the character bigrams in scripts without spaces.

    >>> extract_features(["in", "2004", "风", "能"])
    ['in', '2004', '风', '能', '风能']
    """
    features = [word for word in words if len(word) <= MAX_FEATURE_LENGTH]
    if max(words, default="") >= UNSPACED[0]:
        features += [a + b for a, b in pairwise(words) if _is_unspaced(a) and _is_unspaced(b)]
    return features

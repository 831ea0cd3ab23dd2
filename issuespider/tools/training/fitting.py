"""Fit a model with scikit-learn, and cross-validate it on held-out sites."""

import zlib
from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit
from sklearn.calibration import CalibratedClassifierCV
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import PredefinedSplit
from sklearn.svm import LinearSVC

from analysis.errors import UserError
from analysis.text.classifier import MAX_FEATURES, Model, extract_features
from issuespider.tools.training.examples import Example

FOLD_COUNT = 5
MIN_SITES = 10  # per class

type FloatArray = NDArray[np.float64]


class FittedClassifier(NamedTuple):
    vectorizer: TfidfVectorizer
    classifier: CalibratedClassifierCV


class ThresholdScore(NamedTuple):
    threshold: float
    precision: float | None  # None if nothing was accepted
    recall: float


def require_min_sites(examples: list[Example]) -> None:
    """Raise `UserError` unless `examples` has `MIN_SITES` sites of each class."""
    labelled_sites = {(example.site, example.is_positive) for example in examples}
    site_counts = Counter(is_positive for _, is_positive in labelled_sites)
    if min(site_counts[True], site_counts[False]) < MIN_SITES:
        raise UserError(
            f"Training needs pages from at least {MIN_SITES} sites of each kind. There are "
            f"{site_counts[True]:,} for yes and {site_counts[False]:,} for no."
        )


def assign_folds(examples: list[Example]) -> dict[str, int]:
    """Return the fold index of each site in `examples`, stratified by class."""
    site_labels = defaultdict(set)
    for example in examples:
        site_labels[example.site].add(example.is_positive)
    sorted_sites = sorted(
        site_labels,
        key=lambda site: (
            sum(site_labels[site]) / len(site_labels[site]),
            zlib.crc32(site.encode()),
        ),
    )
    return {site: index % FOLD_COUNT for index, site in enumerate(sorted_sites)}


def fit_classifier(examples: list[Example], positive_share: float) -> FittedClassifier:
    """Return a linear SVM fitted to `examples`, Platt-scaled for the prior `positive_share`."""
    vectorizer = TfidfVectorizer(
        analyzer=_extract_text_features, sublinear_tf=True, min_df=2, max_features=MAX_FEATURES
    )
    try:
        matrix = vectorizer.fit_transform(example.words for example in examples)
    except ValueError as error:
        raise UserError("The examples have too few words in common to learn from.") from error
    folds = assign_folds(examples)
    classifier = CalibratedClassifierCV(
        LinearSVC(random_state=0),
        method="sigmoid",
        cv=PredefinedSplit([folds[example.site] for example in examples]),
        ensemble=False,
    )
    labels = [example.is_positive for example in examples]
    weights = _compute_weights(examples)
    classifier.fit(matrix, labels, sample_weight=weights)
    # Prior shift by Bayes' rule, from the examples' positive share to `positive_share`.
    shift = logit(positive_share) - logit(np.average(labels, weights=weights))
    classifier.calibrated_classifiers_[0].calibrators[0].b_ -= shift
    return FittedClassifier(vectorizer, classifier)


def predict_probabilities(fit_result: FittedClassifier, examples: list[Example]) -> FloatArray:
    """Return the positive-class probability that `fit_result` gives each of `examples`."""
    matrix = fit_result.vectorizer.transform(example.words for example in examples)
    return np.asarray(fit_result.classifier.predict_proba(matrix)[:, 1])


def export_model(fit_result: FittedClassifier, name: str) -> Model:
    """Return `fit_result` as the model `name`, with the Platt scaling merged into its weights."""
    (calibrated_model,) = fit_result.classifier.calibrated_classifiers_
    svm, (sigmoid,) = calibrated_model.estimator, calibrated_model.calibrators
    if sigmoid.a_ >= 0:
        raise UserError(
            "The words of these examples do not tell yes from no. Check the labels, or add more."
        )
    return Model(
        name=name,
        intercept=float(-sigmoid.a_ * svm.intercept_[0] - sigmoid.b_),
        features=" ".join(fit_result.vectorizer.get_feature_names_out()),
        idf=tuple(fit_result.vectorizer.idf_.round(5).tolist()),
        weights=tuple((-sigmoid.a_ * svm.coef_[0]).round(5).tolist()),
    )


def run_cross_validation(
    examples: list[Example], positive_share: float, thresholds: list[float]
) -> list[ThresholdScore]:
    """Return the held-out precision at `positive_share`, and recall, for each of `thresholds`."""
    fold_by_site = assign_folds(examples)
    folds = np.array([fold_by_site[example.site] for example in examples])
    predictions = np.zeros(len(examples))
    for fold in range(FOLD_COUNT):
        training_set = [example for example in examples if fold_by_site[example.site] != fold]
        test_set = [example for example in examples if fold_by_site[example.site] == fold]
        predictions[folds == fold] = predict_probabilities(
            fit_classifier(training_set, positive_share), test_set
        )
    is_positive = np.array([example.is_positive for example in examples])
    weights = _compute_weights(examples)
    scores = []
    for threshold in thresholds:
        recall, false_positive_rate = (
            float(np.average(predictions[mask] >= threshold, weights=weights[mask]))
            for mask in (is_positive, ~is_positive)
        )
        acceptance_rate = positive_share * recall + (1 - positive_share) * false_positive_rate
        precision = positive_share * recall / acceptance_rate if acceptance_rate else None
        scores.append(ThresholdScore(threshold, precision, recall))
    return scores


def _extract_text_features(words: str) -> list[str]:
    return extract_features(words.split())


def _compute_weights(examples: list[Example]) -> FloatArray:
    """Return sample weights for `examples` that sum to 1 for each site and class."""
    page_counts = Counter((example.site, example.is_positive) for example in examples)
    return np.array([1 / page_counts[example.site, example.is_positive] for example in examples])

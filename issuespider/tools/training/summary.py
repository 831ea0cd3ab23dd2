"""The summary that `issuespider train` prints."""

from collections.abc import Iterator

from analysis.text.classifier import Model
from issuespider.tools.training.examples import Example
from issuespider.tools.training.fitting import FOLD_COUNT, ThresholdScore

_MIN_RELIABLE_SITES = 50
_TOP_WORD_COUNT = 10


def describe_model(
    model: Model, examples: list[Example], scores: list[ThresholdScore], positive_share: float
) -> Iterator[str]:
    """Yield lines with the counts of `examples`, the top words of `model`, and `scores`."""
    ranked_words = [
        word for _, word in sorted(zip(model.weights, model.features.split(), strict=True))
    ]
    site_counts = []
    for name, is_positive, top_words in (
        ("Yes", True, ranked_words[::-1]),
        ("No", False, ranked_words),
    ):
        sites = [example.site for example in examples if example.is_positive == is_positive]
        site_counts.append(len(set(sites)))
        yield f"{name}: {len(sites):,} pages of {site_counts[-1]:,} sites"
        yield f"  Telling words: {', '.join(top_words[:_TOP_WORD_COUNT])}"
    yield f"Cross-validated in {FOLD_COUNT} folds of whole sites, at --share {positive_share:g}:"
    yield "  min_probability  precision  recall"
    for threshold, precision, recall in scores:
        precision_text = "-" if precision is None else f"{precision:.1%}"
        yield f"  {threshold:>15.2f}  {precision_text:>9}  {recall:>6.1%}"
    if min(site_counts) < _MIN_RELIABLE_SITES:
        yield f"With fewer than {_MIN_RELIABLE_SITES} sites of a kind, these figures are rough."

"""A model that release 0.1.0 trained predicts the same probabilities as in that release."""

from pathlib import Path

import pytest

from analysis.text.tokenization import tokenize_page_text
from issuespider.inputs.readers.models import read_model


@pytest.mark.parametrize(
    ("text", "expected_probability"),
    [("heron nest feather wing", 0.93967562), ("steam engine rail station", 0.00598893)],
)
def test_released_model_predicts_unchanged_probabilities(text, expected_probability):
    model = read_model(Path(__file__).parent / "data/birds.json")
    probability = model.predict_probability(tokenize_page_text("", text))
    assert probability == pytest.approx(expected_probability)

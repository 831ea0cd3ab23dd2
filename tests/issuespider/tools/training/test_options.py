import json

import pytest

from analysis.errors import UserError
from analysis.modes.registry import CENSUS
from issuespider.inputs.option_reader import read_options
from issuespider.inputs.readers.models import MAX_MODEL_BYTES, read_model
from issuespider.inputs.readers.screening import read_keywords, read_languages

MODEL = {
    "format": "issuespider model", "version": 1, "name": "m", "intercept": 0,
    "features": "a b", "idf": [1, 2], "weights": [1e5, -1e5],
}  # fmt: skip


@pytest.mark.parametrize("value", ["fa,de", "Persian German", ["farsi", "de-AT"], "DE\x1efa_IR"])
def test_languages_are_read_by_code_or_name(value):
    assert read_languages(value) == ("de", "fa")


def test_known_option_is_read_as_urls():
    options = read_options(CENSUS.options, {"known": "a.org b.org"}, seeds=())
    assert options.known == ("http://a.org/", "http://b.org/")


def test_an_unknown_language_gets_a_suggestion():
    with pytest.raises(UserError, match=r"Did you mean Persian \(fa\)"):
        read_languages("persain")


def test_keywords_from_text_a_list_or_a_file(tmp_path):
    file = tmp_path / "words.csv"
    file.write_text('Keyword\r\n"wind power"\r\n\r\ncoal\r\n', encoding="utf-16")
    for value in "wind power, coal,COAL", "coal\nwind  power", ["coal", "wind power"], file:
        assert read_keywords(value) == ("coal", "wind power")


@pytest.mark.parametrize(
    ("value", "message"),
    [("missing.txt", "no file"), ("a,??", "no letter"), ("wind*", "whole"), ("a " * 200, "longer")],
)
def test_invalid_keyword_is_rejected(value, message):
    with pytest.raises(UserError, match=message):
        read_keywords(value)


def test_a_model_scores_extremes_and_unknown_words(tmp_path):
    (tmp_path / "m.json").write_text(json.dumps(MODEL))
    model = read_model(tmp_path / "m.json")
    assert [model.predict_probability([word]) for word in "abc"] == [1, 0, 0.5]
    assert str(model) == "m"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": "other"}, "not a model"),
        ({"version": 2}, "newer"),
        ({"weights": [1]}, "damaged"),
        ({"features": "a a"}, "damaged"),
        ({"idf": [0, 1]}, "damaged"),
        ({"name": "x" * MAX_MODEL_BYTES}, "limit"),
    ],
)
def test_invalid_model_is_rejected(tmp_path, change, message):
    (tmp_path / "m.json").write_text(json.dumps(MODEL | change))
    with pytest.raises(UserError, match=message):
        read_model(tmp_path / "m.json")

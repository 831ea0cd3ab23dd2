import pytest

from analysis.text.sanitization import sanitize_line


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (" a\n\tb\u00a0c ", "a b c"),
        ("\x1b[2Ja\x00", "[2Ja"),
        ("a\u202eb\ud800\uffff", "ab"),
        ("می\u200cشود", "می\u200cشود"),  # a joiner is part of the spelling
        pytest.param("a" * 400, "a" * 300, id="long"),
    ],
    ids=ascii,
)
def test_sanitize_line(text, expected):
    assert sanitize_line(text) == expected

import pytest

from analysis.urls.parsing import MAX_URL_LENGTH, parse_url


@pytest.mark.parametrize(
    ("text", "url"),
    [
        ("../c#top", "http://a.org/c"),
        ("", "http://a.org/a/b"),
        ("?p=1", "http://a.org/a/b?p=1"),
        ("//B.org", "http://b.org/"),
        (" ht\ntps://b.org/a b ", "https://b.org/a%20b"),
        ("\\\\b.org\\x", "http://b.org/x"),
        ("mailto:a@b.org", None),
        ("javascript:void(0)", None),
        ("ftp://b.org/", None),
        ("http://[bad/", None),
        ("http://b.org:99999/", None),
        ("http://b.org/\ud800", None),
        pytest.param("x" * MAX_URL_LENGTH, None, id="overlong"),
    ],
    ids=ascii,
)
def test_parse_url(text, url):
    assert parse_url(text, "http://a.org/a/b") == url

from collections import Counter

import pytest
from hypothesis import given, seed
from hypothesis import strategies as st

from analysis.urls.parsing import parse_url
from issuespider.parsing import link_extraction
from issuespider.parsing.link_extraction import parse_refresh, read_page

A, B = "http://a.org/", "http://b.org/"
PAGE = A + "d/p"
ANCHOR = "<a href=//b.org>B</a>"


def read_markup(markup, charset=None, *, describe_internal=True):
    body = markup.encode() if isinstance(markup, str) else markup
    return read_page(body, PAGE, charset, describe_internal=describe_internal)


@pytest.mark.parametrize(
    ("markup", "expected_urls"),
    [
        ("", []),
        ("<A HREF=x><a href='../y'><a href=/z#f><a href=x>", [A + "d/x", A + "y", A + "z"]),
        ("<a name=x><a href><a href=#f>", [PAGE]),
        ('<a href=" \n//b.\torg/ ">', [B]),
        ("<a href=HTTP://u:p@B.ORG:80>", [B]),
        ("<a href=//bücher.de/ä>", ["http://xn--bcher-kva.de/%C3%A4"]),
        ("<a href=/a:b%5Cc.pdf>", [A + "a:b%5Cc.pdf"]),
        ("<a href='&#47;x?a=1&amp;b=2&copy=3'>", [A + "x?a=1&b=2&copy=3"]),
        ("<a href=x></a><base href=//b.org/><base href=//c.org/>", [B + "x"]),
        ("<base target=_top><base href=../e/><a href=x>", [A + "e/x"]),
        ("<base href=//b.org/d/><a href=/x>", [B + "x"]),
        ("<base href='http://['><a href=x>", [A + "d/x"]),
        ("<base href=javascript:x><a href=x>", [A + "d/x"]),
        ("<svg><base href=//b.org/></svg><a href=x>", [A + "d/x"]),
        ("<a href=/1></a><map><area href=/2></map><a href=/3>", [A + "1", A + "2", A + "3"]),
        ("<svg><a href=/1></a><a xlink:href=/2></a></svg>", [A + "1", A + "2"]),
        ("<frameset><frame src=//b.org><frame></frameset>", [B]),
        (f"<noscript>{ANCHOR}</noscript>", [B]),
        (f"<div><template shadowrootmode=open>{ANCHOR}</template></div>", [B]),
        (f"<!-- {ANCHOR} --><script>'{ANCHOR}'</script><style>{ANCHOR}</style>", []),
        (f"<textarea>{ANCHOR}</textarea><iframe src=//b.org>{ANCHOR}</iframe>", []),
        (f"<template><base href=//b.org><template>{ANCHOR}</template>{ANCHOR}</template>", []),
        ("<img src=//b.org><link href=//b.org><script src=//b.org></script>", []),
        ("<a href=mailto:a@b.org><a href=javascript:x><a href=ftp://b.org><a href=file:///x>", []),
    ],
)
def test_extracted_urls(markup, expected_urls):
    result = read_markup(markup)
    assert list(result.addresses) == expected_urls
    assert list(dict.fromkeys(link.url for link in result.links)) == expected_urls
    assert not result.notes


@given(st.text("/.a-_%2e?#\\ :é", max_size=8))
def test_fast_path_agrees_with_the_url_parser(href):
    expected = parse_url(href, PAGE)
    assert list(read_markup(f'<a href="{href}">', "utf-8").addresses) == (
        [expected] if expected else []
    )


@pytest.mark.parametrize(
    ("href", "note"),
    [
        ("http://[", "links with a malformed address"),
        ("http://a b.org", "links with a malformed address"),
        ("//c.org:99999", "links with a malformed address"),
        pytest.param("/" + "x" * 9000, "links with an overlong address", id="long path"),
        pytest.param("//" + "é" * 9000, "links with an overlong address", id="long host"),
        pytest.param("data:," + "x" * 9000, None, id="long data"),
        pytest.param("//b.org#" + "x" * 9000, None, id="long fragment"),
    ],
)
def test_invalid_href_does_not_affect_other_links(href, note):
    result = read_markup(f'<a href="{href}"></a>{ANCHOR}')
    assert list(result.addresses) == [B]
    assert result.notes == ({note: 1} if note else {})


@pytest.mark.parametrize(
    ("encoding", "charset", "head", "word", "expected_path"),
    [
        ("utf-8", None, "", "é", "%C3%A9?%C3%A9"),
        ("utf-8", "no-such", "", "é", "%C3%A9?%C3%A9"),
        ("utf-8-sig", "latin1", "", "é", "%C3%A9?%C3%A9"),
        ("utf-16", None, "", "é", "%C3%A9?%C3%A9"),
        ("cp1252", "iso-8859-1", "<meta charset=utf-8>", "€", "%E2%82%AC?%80"),
        ("cp1251", None, "<meta charset=windows-1251>", "я", "%D1%8F?%FF"),
        ("koi8-r", None, f"<!--{' ' * 2000}--><meta charset=koi8-r>", "я", "%D1%8F?%D1"),
        ("cp1251", None, "<p>Это страница без объявленной кодировки", "я", "%D1%8F?%FF"),
        ("shift_jis", "Shift_JIS", "", "日", "%E6%97%A5?%93%FA"),
    ],
    ids=range(9),
)
def test_encodings(encoding, charset, head, word, expected_path):
    [link] = read_markup(
        f"{head}<a href='/{word}?{word}'>{word}</a>".encode(encoding), charset
    ).links
    assert (link.url, link.text) == (A + expected_path, word)


def test_unencodable_query_character_is_escaped():
    assert list(read_markup("<a href='/?&#1103;\n1 '>", "latin1").addresses) == [
        A + "?%26%231103%3B1"
    ]


@pytest.mark.parametrize(
    ("content", "text"),
    [
        (" One\n <b>two</b> &amp; \x1b3 ", "One two & 3"),
        ("<style>a{b:c}</style>{One}", "{One}"),
        (" <img alt=Logo> ", "Logo"),
        ("<img>", "Tip"),
        pytest.param("x" * 500, "x" * 300, id="long"),
    ],
)
def test_anchor_text(content, text):
    assert [link.text for link in read_markup(f"<a href=x title=Tip>{content}</a>").links] == [text]


def test_title():
    assert read_markup("<svg><title>Icon</title></svg><title> A\n&amp; B</title>").title == "A & B"


@pytest.mark.parametrize(
    ("robots", "raw_rel", "rel"),
    [
        ("", "", ""),
        ("", "NoFollow,  ugc", "nofollow ugc"),
        ("noindex, NOFOLLOW", "", "nofollow"),
        ("none", "me", "me nofollow"),
        ("nofollow", "nofollow", "nofollow"),
        ("follow, max-image-preview:none", "", ""),
    ],
)
def test_rel(robots, raw_rel, rel):
    [link] = read_markup(f"<meta name=Robots content='{robots}'><a href=x rel='{raw_rel}'>").links
    assert link.rel == rel


def test_internal_links_have_no_link_record_unless_requested():
    result = read_markup(f"<a href=/x></a>{ANCHOR}<a href=//a.org.uk>", describe_internal=False)
    assert list(result.addresses) == [A + "x", B, "http://a.org.uk/"]
    assert [link.url for link in result.links] == [B, "http://a.org.uk/"]


def test_another_account_on_the_platform_is_external():
    result = read_page(b"<a href=/@b>", "https://medium.com/@a", None, describe_internal=False)
    assert [link.url for link in result.links] == ["https://medium.com/@b"]


def test_iframe_is_a_frame_but_not_a_link():
    result = read_markup(
        "<iframe src=/x></iframe><iframe src=about:blank></iframe><iframe src=' '>"
    )
    assert (list(result.frames), result.links) == ([A + "x"], {})


@pytest.mark.parametrize(
    ("content", "target"),
    [
        ("0;url=http://b.org", B),
        (" 5 , URL = '/x' y", A + "x"),
        ('0.5; url="/x', A + "x"),
        (".5 /x", A + "x"),
        ("30;x", A + "d/x"),
        ("31;url=/x", None),
        ("99999999999;url=/x", None),
        ("0", None),
        ("0; url=", None),
        ("url=/x", None),
        ("0;url=javascript:x", None),
    ],
)
def test_refresh_target(content, target):
    refresh = parse_refresh(content, PAGE)
    assert (refresh and refresh.url) == target


@seed(0)
@given(
    st.lists(
        st.sampled_from([*"/.?%@:~-a1A&=", "..", "%2e", "xn--", ".org", "0x", "//"]), max_size=8
    ).map("".join),
    st.sampled_from(["", "/", "http://", "https://b.org/"]),
)
def test_resolver_agrees_with_the_url_parser(suffix, prefix):
    href = prefix + suffix
    assert link_extraction.HrefResolver(PAGE, None, Counter())[href] == parse_url(href, PAGE)


def test_meta_refresh():
    meta = "<meta http-equiv=Refresh content='0;url=x'>"
    assert read_markup(f"{meta}<base href=//b.org>").refresh == (B + "x", 0)
    assert read_markup(f"<noscript>{meta}</noscript><!--{meta}-->").refresh is None


@pytest.mark.parametrize(
    "markup",
    [
        "<div>" * 20_000,
        "<b><table><td>" * 5000,
        "<p>x" * 60_000,
        "\0\ufffd<\0a",
        f"<p style='left:-{'9' * 100_000} x' class='{'a ' * 100_000}'>",
        f"<style>{'{' * 10_000}:none{'/*' * 4000}</style>",
    ],
    ids=range(6),
)
def test_link_after_pathological_markup_is_extracted(markup):
    result = read_markup(markup + ANCHOR)
    assert (list(result.addresses), result.notes) == ([B], {})


def test_link_limit():
    result = read_markup("<a name=x>" + "".join(f"<a href=/{n}>" for n in range(50_007)))
    assert len(result.addresses) == 50_000
    assert result.notes == {"links past the limit for a page": 7}


def test_frame_limit():
    result = read_markup("<frameset>" + "".join(f"<frame src=/{n}>" for n in range(207)))
    assert len(result.frames) == 200
    assert result.notes == {"frames past the limit for a page": 7}


def test_tag_limit():
    result = read_markup(ANCHOR + "<br>" * 310_000 + "<a href=/late>")
    assert (list(result.addresses), result.notes) == ([B], {"pages cut as too complex": 1})


def test_total_url_length_limit():
    result = read_markup(
        f"<base href=/{'x' * 8000}/>" + "".join(f"<a href={n}>" for n in range(5000))
    )
    assert 2000 < len(result.addresses) < 2200
    assert result.notes == {"pages cut as too complex": 1}


@pytest.mark.parametrize("filler", ["", "<br>" * 60_000], ids=["links", "parse"])
def test_cpu_time_limit(monkeypatch, filler):
    monkeypatch.setattr(link_extraction, "MAX_CPU_SECONDS", -1)
    result = read_markup(filler + ANCHOR)
    assert (result.addresses, result.notes) == ({}, {"pages cut as too complex": 1})

from functools import partial

import pytest

from analysis.text.keyword_matching import KeywordMatcher
from analysis.text.language_detection import _LANGUAGE_ALIASES, _load_identifier
from analysis.text.language_names import LANGUAGE_NAMES
from analysis.text.tokenization import fold_text
from issuespider.parsing.link_extraction import read_page
from issuespider.parsing.main_text import MAX_TEXT_CHARACTERS
from issuespider.parsing.page_features import analyze_page_text
from issuespider.protocol.messages import SiteFilterConfig, WorkerConfig
from tests.support.sample_texts import SENTENCES

FEED = '<link rel="alternate" type="application/rss+xml" href="/feed">'
WORDPRESS = '<meta name="Generator" content="WordPress 6.4">'
MENU = "".join(
    f"<div><a href=/{n}>{entry}</a></div>"
    for n, entry in enumerate(["Home", "About me", "Contact us", "Older posts", "January 2020"] * 4)
)


def read_markup(markup, url="http://a.org/", keep_text=True, keywords=()):
    config = WorkerConfig(
        "1", "test", 0, keep_text=keep_text, site_filter=SiteFilterConfig(keywords)
    )
    analyzer = partial(analyze_page_text, config)
    return read_page(markup.encode(), url, "utf-8", describe_internal=False, analyze_text=analyzer)


def test_main_text_has_every_post_and_no_boilerplate():
    posts = "".join(
        f"<div class=post><h2>Post {n}</h2><p>A <b>wo</b>rd\nor two</div>" for n in "12"
    )
    result = read_markup(
        f"<title>T</title><nav>Menu</nav>{posts}<div id=sidebar>Roll</div><footer>Foot</footer>"
        "<p style='display:none'>Spam</p><script>code()</script><table><td>a<td>b\x1b</table>"
    )
    assert result.text == "Post 1\nA word or two\nPost 2\nA word or two\na\nb"
    assert result.features.words == 15


def test_page_with_only_a_sidebar_keeps_its_text():
    assert read_markup("<div class=sidebar>All that there is</div>").text == "All that there is"


def test_text_is_bounded_and_kept_only_on_request():
    assert len(read_markup("<p>" + "word " * 100_000).text) == MAX_TEXT_CHARACTERS
    assert read_markup("<p>Some words", keep_text=False).text == ""


@pytest.mark.parametrize("code", SENTENCES)
def test_language_despite_english_menus_and_a_wrong_lang(code):
    assert read_markup(f"<html lang=fr>{MENU}<p>{SENTENCES[code]}</p>").features.language == code


def test_persian_typed_on_an_arabic_keyboard_is_persian():
    assert (
        read_markup(SENTENCES["fa"].replace("ی", "ي").replace("ک", "ك")).features.language == "fa"
    )


@pytest.mark.parametrize("markup", ["", "Home", "404 12:30 2020-01-01"])
def test_no_language_without_words(markup):
    assert read_markup(markup).features.language == ""


def test_every_detectable_language_has_a_name():
    codes = {_LANGUAGE_ALIASES.get(code, code) for code in _load_identifier().labels}
    assert codes == {"", *LANGUAGE_NAMES}


@pytest.mark.parametrize(
    ("markup", "url", "expected"),
    [
        ("", "http://a.org/", False),
        ("", "http://a.blogfa.com/", True),
        ("", "http://a.blogspot.de/", True),
        ("", "http://wordpress.com/", False),
        ("", "http://a.squarespace.com/", False),
        (FEED, "http://a.org/", True),
        (WORDPRESS, "http://a.org/", True),
        ('<meta name=generator content="Movable Type 3">', "http://a.org/", True),
        (f'{WORDPRESS}{FEED}<body class="home page">', "http://a.org/", False),
        (f"{FEED}<a href=/cart>Cart</a>", "http://a.org/", False),
        (f'{FEED}<script type=application/ld+json>{{"@type":"NewsMediaOrganization"}}</script>',
         "http://a.org/", False),
        (FEED + "".join(f"<a href=/{s}/>x</a>" for s in ("world", "sport", "opinion", "business")),
         "http://a.org/", False),
    ],
)  # fmt: skip
def test_blog_detection(markup, url, expected):
    assert read_markup(markup, url).features.is_blog is expected


def test_long_run_of_combining_marks_is_truncated():
    assert len(fold_text("x" + "\u0301\u0316" * 1000)) == 31


def test_keywords_count_in_the_title_and_not_in_the_menu():
    markup = f"<title>Wind</title><nav>coal</nav><p>{SENTENCES['en']}"
    assert read_markup(markup, keywords=("coal", "weather", "wind")).features.keywords == (
        "weather",
        "wind",
    )


@pytest.mark.parametrize(
    ("keyword", "text", "count"),
    [
        ("art", "Art, start, arts, (ART)", 2),
        ("wind power", "wind\xa0power; wind-power; wind. Power; wind\npower", 2),
        ("C++", "C and c++", 1),
        ("café", "CAFE\u0301 cafe", 1),
        ("straße", "STRASSE", 1),
        ("istanbul", "İSTANBUL", 1),
        ("کتابی", "كتابي کِتـابی", 2),
        ("می\u200cروم", "می\u200cروم، میروم، می روم", 3),
        ("میروم", "می\u200cروم", 1),
        ("می", "می\u200cروم", 0),
        ("۱۳۸۸", "1388 ١٣٨٨", 2),
        ("भारत", "भारती भारत", 1),
        ("风能", "发展风能。", 1),
        ("iphone", "新しいｉＰｈｏｎｅを", 1),
        ("การเมือง", "ข่าวการเมืองไทย", 1),
        ("정치", "정치는", 1),
    ],
)
def test_keyword_matching(keyword, text, count):
    assert KeywordMatcher([keyword]).count_matches(text).get(keyword, 0) == count

import pytest

from analysis.urls.text_extraction import AMBIGUOUS, find_urls

A, B = "http://a.org/", "http://b.org/"


@pytest.mark.parametrize(
    ("text", "urls"),
    [
        ("See http://a.org/x, and then https://b.org.", [A + "x", "https://b.org/"]),
        ("HTTP://A.ORG/X", [A + "X"]),
        ("http://a.org/x#part", [A + "x"]),
        ("http://user:secret@a.org/", [A]),
        (r"http:\\a.org\x", [A + "x"]),
        ("http://a.org/?p=1&amp;q=2&copy=3", [A + "?p=1&q=2&copy=3"]),
        ("http://a.org/?ids=1|2&x=3", [A + "?ids=1|2&x=3"]),
        ("http://[::1]:8000/x 127.0.0.1:81", ["http://[::1]:8000/x", "http://127.0.0.1:81/"]),
        ("localhost:8000/x", ["http://localhost:8000/x"]),
        ("https://web.archive.org/web/1/http://a.org/", ["https://web.archive.org/web/1/" + A]),
        # Punctuation and brackets
        ("Is it http://a.org/x?!", [A + "x"]),
        ("(see http://a.org/x).", [A + "x"]),
        ("(http://a.org/Mercury_(planet))", [A + "Mercury_(planet)"]),
        ("http://a.org/a_(b_(c))", [A + "a_(b_(c))"]),
        ("(a.org/x)(b.org/y)", [A + "x", B + "y"]),
        ("http://a.org/?f[]=1", [A + "?f[]=1"]),
        ("http://a.org/x.[12] b.org[3]", [A + "x", B]),
        ("<http://a.org/x> “b.org/y”", [A + "x", B + "y"]),
        ("['http://a.org/x','http://b.org/y']", [A + "x", B + "y"]),
        ('{"url":"http://a.org/x"}', [A + "x"]),
        ("http://a.org/l'eau and b.org's page", [A + "l'eau", B]),
        ("http://a.org/x—a good one", [A + "x"]),
        ("and so on to http://a.org...", [A]),
        ("见http://a.org/x。请访问www.b.org的网站", [A + "x", "http://www.b.org/"]),
        # Separators
        ("a.org,b.org", [A, B]),
        ("a.org/x;b.org/y", [A + "x", B + "y"]),
        ("a.org/x,b.org is next", [A + "x", B]),
        ("http://a.org/x,http://b.org/y", [A + "x", B + "y"]),
        ("http://a.org,Name", [A]),
        ("http://a.org/0,1518,5.html", [A + "0,1518,5.html"]),
        ("http://a.org/x,story.html", [A + "x,story.html"]),
        # Markdown and forum markup
        ("[b.org](http://a.org/x)", [A + "x"]),
        ('[A](http://a.org/x "Title"),[B](<http://b.org>)', [A + "x", B]),
        ("[![badge](http://img.org/b.svg)](http://a.org)", [A]),
        ("[1]: http://a.org/x", [A + "x"]),
        ("**http://a.org/x** _http://b.org/y_", [A + "x", B + "y"]),
        ("`a.org`", [A]),
        ("|http://a.org/x|Name|b.org|", [A + "x", B]),
        ("[url=http://a.org/x]A[/url] [url]http://b.org/y[/url]", [A + "x", B + "y"]),
        ('<urlset xmlns="http://c.org/ns"><loc>http://a.org/x</loc>', [A + "x"]),
        # Bare domains
        ("a.org", [A]),
        ("1. a.org", [A]),
        ("Website:a.org.", [A]),
        ("//a.org/x", [A + "x"]),
        ("Amazon.com and bbc.co.uk", ["http://amazon.com/", "http://bbc.co.uk/"]),
        ("bücher.de пример.рф", ["http://xn--bcher-kva.de/", "http://xn--e1afmkfd.xn--p1ai/"]),
        ("Read Lemonde.Fr or Bbc.Co.Uk", ["http://lemonde.fr/", "http://bbc.co.uk/"]),
        ("gov.uk", ["http://gov.uk/"]),
        ("medium.com/@name", ["http://medium.com/@name"]),
        ("site.test", ["http://site.test/"]),
        ("https://a.org › news › 2024", ["https://a.org/"]),
        # Not URLs
        ("e.g. the U.S. in fig.3", []),
        ("Read report.pdf and Node.js", []),
        ("It ended.Then it began", []),
        ("M.Sc", []),
        (r"C:\files\a.org", []),
    ],
)
def test_urls_are_extracted(text, urls):
    rejections = []
    assert list(find_urls(text, rejections)) == urls
    assert rejections == []


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("ann@a.org", "an e-mail address"),
        ("ann.de+x@mail.a.org.", "an e-mail address"),
        ("mailto:ann@a.org?subject=b.org", "an e-mail address"),
        ("ftp://a.org/x", "not http or https"),
        ("file:///notes/a.org", "not http or https"),
        ("htp://a.org", "not http or https"),
        ("http://", "a malformed address"),
        ("http://a..org", "a malformed address"),
        ("http://a.org:99999/", "a malformed address"),
        ("http://*.a.org", "a malformed address"),
        ("see juancole.con today", "an unknown domain ending"),
        ("see Juancole.Con today", "an unknown domain ending"),
        ("see http//a.org today", "a malformed address"),
        ("see juancole,com today", "a malformed address"),
        ("see juancole..com today", "a malformed address"),
        ("see juancole.c0m today", "a malformed address"),
        ("see gov.md today", AMBIGUOUS),
        ("It ended.It began", AMBIGUOUS),
        ("In Paris.It began", AMBIGUOUS),
        ("version 1.2.3.4", AMBIGUOUS),
        ("www.a.ogr", "an unknown domain ending"),
        ("http://a.org/long-na…", "a shortened display of an address"),
        ("a.org/long-na...", "a shortened display of an address"),
        ("www.a.org/.../x.html", "a shortened display of an address"),
        pytest.param("http://a.org/" + "x" * 9000, "an overlong address", id="overlong"),
    ],
)
def test_rejection_has_a_reason(text, reason):
    rejections = []
    assert list(find_urls(text, rejections)) == []
    assert [rejection.reason for rejection in rejections] == [reason]

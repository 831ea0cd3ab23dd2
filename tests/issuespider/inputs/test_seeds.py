import pytest

from analysis.errors import UserError
from issuespider.inputs import seeds
from issuespider.inputs.seeds import read_seeds

A, B = "http://a.org/", "http://b.org/"


def list_skip_reasons(result):
    return [(line.line_number, line.reason) for line in result.skipped_lines]


@pytest.mark.parametrize(
    "value", ["a.org b.org", "a.org,b.org", "a.org ; b.org", "a.org\r\nb.org", ["a.org", B]]
)
def test_seeds_are_read_from_text(value):
    result = read_seeds(value)
    assert (result.urls, result.skipped_lines) == ((A, B), [])


def test_duplicates_keep_the_first_variant():
    result = read_seeds("https://www.a.org/x/?utm_source=n\nb.org\na.org/x#top\nB.ORG/index.html")
    assert (result.urls, result.duplicate_count) == (("https://www.a.org/x/", B), 2)


def test_every_unusable_line_is_named():
    result = read_seeds("Our \x1bseeds\n\na.org ann@a.org\nbob@b.org\nb.org ftp://c.org\nhttp://")
    assert result.urls == (A, B)
    assert list(map(str, result.skipped_lines)) == [
        "line 1: no web address: Our seeds",
        "line 4: an e-mail address: bob@b.org",
        "line 5: not http or https: ftp://c.org",
        "line 6: a malformed address: http://",
    ]


def test_page_source_gives_its_links_only():
    result = read_seeds("""<!DOCTYPE html PUBLIC "x" "http://w3.org/dtd">
        <script src="http://c.org/s.js">go("<a href='http://c.org'>")</script>
        <!-- <a href="http://c.org"> --><template><a href="http://c.org"></a></template>
        <a
          href="http://a.org/?x=1&amp;y=2">c.org</a><img src="http://c.org/i.png">
        <area href=//b.org><a href="#top"></a><a href="javascript:go()"></a>
        <a href="/about"></a><a href="mailto:ann@a.org"></a><a href="tel:1"></a>""")
    assert result.urls == (A + "?x=1&y=2", B)
    reasons = ["a relative link", "an e-mail address", "not http or https"]
    assert list_skip_reasons(result) == [(7, reason) for reason in reasons]


@pytest.mark.parametrize(
    ("text", "urls"),
    [
        ('<base href="http://a.org/d/"><a href="x">x</a>', [A + "d/x"]),
        ('<html><link href="http://a.org/s.css"></html>', []),
        ('<a href="/url?q=http://a.org/x&amp;sa=U"><cite>a.org › x</cite></a>', [A + "x"]),
        ("https://duckduckgo.com/l/?uddg=http%3A%2F%2Fa.org%2Fx", [A + "x"]),
        ("https://bing.com/search?q=http://a.org", ["https://bing.com/search?q=http://a.org"]),
        ('<p><a href="http://a.org">c.org</a></p>\n\n- [B](http://b.org)', [A, B]),
        ('See <a href="http://a.org">c.org</a> and <http://b.org>', [A, B]),
        ('a.org <img src="http://c.org/i.png">', [A]),
        ('name,link\nA,"<a href=""http://a.org"">A</a>"\nB,b.org', [A, B]),
        ("a.org/x,1.html\nb.org/y,2.html", [A + "x,1.html", B + "y,2.html"]),
        ("First, a.org\nb.org/y,2.html", [A, B + "y,2.html"]),
        ("url,name\na.org/x,Ann\nb.org/y,Bob", [A + "x", B + "y"]),
        ("\ufeffa.o\u200brg\u200e", [A]),
    ],
)
def test_seeds_are_read_from_pasted_markup(text, urls):
    assert list(read_seeds(text).urls) == urls


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["seeds.csv", "seeds.txt"])
def test_seeds_are_read_from_tables(tmp_path, delimiter, encoding, name):
    lines = [
        "Sites für die Prüfung",
        "",
        "Name+URL+Größe",
        "Bücher+bücher.de/x+12",
        '"Müller, Söhne; Co"+"http://a.org/1,2;3"+3',
        "++",
        "Ohne Adresse++5",
        "B+http://b.org/y+7",
    ]
    path = tmp_path / name
    path.write_bytes("\r\n".join(lines).replace("+", delimiter).encode(encoding))
    result = read_seeds(str(path))
    assert result.urls == ("http://xn--bcher-kva.de/x", A + "1,2;3", B + "y")
    assert list_skip_reasons(result) == [
        (line_number, "no web address") for line_number in (1, 3, 7)
    ]


def test_seed_limit(monkeypatch):
    monkeypatch.setattr(seeds, "MAX_SEEDS", 2)
    assert read_seeds("a.org b.org a.org").urls == (A, B)
    with pytest.raises(UserError, match="more than 2 seeds"):
        read_seeds("a.org b.org c.org")


@pytest.mark.parametrize(
    "unit", ["a", "a.", "a-", "a@", ",", "[", "[]", "![](", "(", "<a ", "<b", " ", "/", '"', "1."]
)
@pytest.mark.parametrize("start", ["", "![x](", "http://a.org/x ", "http://a.org/"])
def test_long_line_does_not_affect_the_next(start, unit):
    assert read_seeds(f"{start}{unit * 30_000}=\nb.org").urls[-1] == B

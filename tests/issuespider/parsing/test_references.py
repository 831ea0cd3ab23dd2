import random
from itertools import combinations

import pytest

from analysis.modes.audit.balloon_layout import compute_balloon_layout
from issuespider.parsing.references import read_references, read_sitemap, read_style_sheet

BASE = "http://a.org/"


def list_references(result):
    return [(url.removeprefix(BASE), use) for url, use, _, _ in result.references]


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ('<img srcset="a.png, b,c.png 2x,d.png 100w">', ["a.png", "b,c.png", "d.png"]),
        ('<img srcset="data:image/png;base64,AA== 1x, b.png 2x" src="">', ["b.png"]),
        ("<picture><source srcset=a.webp><img src=a.png></picture>", ["a.webp", "a.png"]),
        ("<audio><source src=a.ogg><track src=a.vtt></audio>", ["a.ogg", "a.vtt"]),
        ("<object data=a.pdf></object><embed src=b.swf>", ["a.pdf", "b.swf"]),
        ('<svg><use xlink:href="s.svg#i"/><a xlink:href="p"></a></svg>', ["s.svg", "p"]),
        ("<base href=/x/><noscript><img src=a.png></noscript>", ["x/a.png"]),
        ("<link rel=pingback href=rpc><link rel='shortcut icon' href=f.ico>", ["f.ico"]),
        ("<style>p{background:url(a.png)}</style><!-- <img src=no> -->", ["a.png"]),
        ("<template><img src=no></template><form action=no></form><a href=tel:1></a>", []),
    ],
)
def test_html_references(html, expected):
    assert [
        url for url, _ in list_references(read_references(html.encode(), BASE, None))
    ] == expected


@pytest.mark.parametrize(
    ("css", "expected"),
    [
        ("@import 'a.css' print; @import url(b.css);", [("a.css", "style"), ("b.css", "style")]),
        ('p{content:"url(no.png)";background:URL( "a b.png" )}', [("a%20b.png", "image")]),
        (
            r"p{background:url(a\(1\).png),url(\62 .png)}",
            [("a(1).png", "image"), ("b.png", "image")],
        ),
        ("@font-face{src:url(f.woff2?v=1) format('woff2')}", [("f.woff2?v=1", "other")]),
        (
            "p{background:image-set('a.png' 1x,'b.png' 2x)}",
            [("a.png", "image"), ("b.png", "image")],
        ),
        ("@namespace url(http://w3.org/svg); p{fill:url(#g);x:url();y:url(data:,a)}/* url(n)", []),
    ],
)
def test_css_references(css, expected):
    assert list_references(read_style_sheet(css.encode(), BASE, None)) == expected


@pytest.mark.parametrize(
    "body",
    [
        f"\ufeff<urlset><url><loc>{BASE}?a&amp;b</loc></url><url><loc>cut",
        f'<urlset xmlns="s" xmlns:i="i"><url><i:loc>{BASE}no</i:loc>'
        f"<loc>{BASE}?a&amp;b</loc></url></urlset>",
        f"{BASE}?a&b\r\nnot an address\r\n",
    ],
)
def test_sitemap_references(body):
    assert list_references(read_sitemap(body.encode(), BASE, None)) == [
        ("?a&b", "listed in a sitemap")
    ]


@pytest.mark.parametrize("exponent", [1, 3, 8])
def test_balloons_do_not_overlap_and_grow_outwards(exponent):
    rng = random.Random(exponent)
    parents = [None, *(int(node * rng.random() ** exponent) for node in range(1, 500))]
    positions = compute_balloon_layout(parents)
    assert min(abs(a - b) for a, b in combinations(positions, 2)) > 2
    is_farther = [
        abs(positions[node]) > abs(positions[parent]) for node, parent in enumerate(parents[1:], 1)
    ]
    assert sum(is_farther) > 0.75 * len(is_farther)


def test_redirect_target_of_the_root_is_at_the_origin():
    positions = compute_balloon_layout([None, 0, *[1] * 20, *range(2, 22)])
    assert positions[1] == 0
    assert abs(positions[0]) < min(map(abs, positions[2:]))


def test_layout_size_is_linear_in_chain_length():
    assert abs(compute_balloon_layout([None, *range(2000)])[-1]) < 2000 * 6

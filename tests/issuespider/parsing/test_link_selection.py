import pytest

from issuespider.parsing.link_extraction import read_page
from issuespider.parsing.references import read_references

URL, OTHER = "http://a.org/page", "http://b.org/"
ANCHOR = f"<a href={OTHER}>More</a>"


def read_markup(markup, *, describe_internal=False):
    return read_page(markup.encode(), URL, "utf-8", describe_internal=describe_internal)


@pytest.mark.parametrize(
    ("markup", "note"),
    [
        (f"<div id=onetrust-banner-sdk><p>{ANCHOR}", "links in cookie banners"),
        (f"<div class=cookie_notice>{ANCHOR}", "links in cookie banners"),
        (f"<div class=cookies>This site uses cookies. {ANCHOR}", "links in cookie banners"),
        (f"<div role=dialog>Cookies? {ANCHOR}<button>Tout accepter", "links in cookie banners"),
        (f"<a href={OTHER}><img alt=AdChoices></a>", "ad-choice links"),
        (f"<a href={OTHER}>Subscribe to our newsletter</a>", "subscribe links"),
        (f"<a href={OTHER}>Jetzt abonnieren!</a>", "subscribe links"),
        (f"<footer><a href={OTHER}>Subscribe to The Post</a>", "subscribe or log-in links"),
        (f"<nav><a href={OTHER}>Iniciar sesión</a>", "log-in links"),
        (f"<nav><a href={OTHER}>Anmelden</a>", "log-in links"),
        (f"<p><a href={OTHER}login>Anmelden</a>", "log-in links"),
        (f"<p><a href={OTHER}>Sign up for our newsletter</a>", "subscribe links"),
    ],
)
def test_dropped_link_is_counted(markup, note):
    result = read_markup(markup)
    assert (result.links, result.addresses, result.notes) == ({}, {}, {f"{note} left out": 1})


@pytest.mark.parametrize(
    "markup",
    [
        f"<div class=cookies>Bake the cookies for ten minutes. {ANCHOR}",
        f"<div class=cookie-bar>Cookies in a tray. {ANCHOR}<button>Print</button>",
        f"<main><div class=cookie-notice>We use cookies from these firms: {ANCHOR}",
        f"<body class=cookie-consent>{ANCHOR}",
        f"<div class=has-cookie-banner><main>{ANCHOR}</main><button>Accept cookies</button>",
        f"<p><a href={OTHER}>Subscribe to Ann's newsletter</a>",
        f"<p>Ann writes weekly, and you can <a href={OTHER}>subscribe</a> for free.",
        f"<p><a href={OTHER}>Sign up</a>",
        f"<p><a href={OTHER}>Jetzt anmelden</a>",
        f"<nav><a href={OTHER}>Login Alliance</a>",
        f"<div data-href={OTHER}>B</div>",
        f"<tr><button data-url={OTHER}>B</button>",
        f"<a href=# onclick=\"window.open('{OTHER}', '_blank'); return false\">B</a>",
        f"<div onclick='location.href=\"{OTHER}\"'>B</div>",
    ],
)
def test_link_is_kept(markup):
    result = read_markup(markup)
    assert ([link.url for link in result.links], result.notes) == ([OTHER], {})


@pytest.mark.parametrize(
    "markup",
    [
        f"<div class=fb-like data-href={OTHER}></div>",
        f"<style data-href={OTHER}></style>",
        f"<div data-url={OTHER}></div>",
        "<div data-href=tab-2></div>",
        f"<div onclick=\"track('{OTHER}')\"></div>",
        f"<div onclick=\"location.href='{OTHER}' + id\"></div>",
        f"<div onclick=\"window.open('{OTHER}post?u={URL}')\"></div>",
        f"<link rel=next href={OTHER}><link rel=alternate hreflang=fr href={OTHER}>",
    ],
)
def test_attribute_is_not_a_link(markup):
    assert read_markup(markup).addresses == {}


@pytest.mark.parametrize("describe_internal", [False, True])
@pytest.mark.parametrize(
    ("markup", "expected_paths"),
    [
        ("<link rel=Next href=/2><a href=/1>", ["1", "2"]),
        ("<link rel=alternate hreflang=fr href=/fr><a href=#top>", ["page", "fr"]),
        ("<link rel=alternate hreflang=fr href=/fr><a href=/1>", ["1"]),
        ("<a href=/login>Log in</a>", ["login"]),
    ],
)
def test_internal_urls(markup, expected_paths, describe_internal):
    result = read_markup(markup, describe_internal=describe_internal)
    assert list(result.addresses) == [f"http://a.org/{path}" for path in expected_paths]


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [
        (f"data-expanded-url={OTHER} title=http://c.org/", OTHER),
        (f"data-full-url={OTHER}", OTHER),
        (f"title={OTHER}", OTHER),
        (f"title='{OTHER} is good'", ""),
        (f"title={OTHER}lon…", ""),
        ("title=http://t.co/x", ""),
    ],
)
def test_expanded_url(attributes, expected):
    (link,) = read_markup(f"<a href=http://t.co/x {attributes}>").links
    assert link.expanded_url == expected


@pytest.mark.parametrize("label", ["Sign up", "Anmelden", "Sign up for River Day"])
def test_event_registration_in_navigation_is_kept(label):
    target = f"{OTHER}events/river-day/signup"
    assert list(read_markup(f"<nav><a href={target}>{label}</a>").addresses) == [target]


def test_audit_reads_scripted_links():
    markup = f"""<p data-href=/card>Card</p><button onclick="location='{OTHER}'">Go</button>
        <div class=fb-like data-href=/widget></div>"""
    references = read_references(markup.encode(), URL, "utf-8").references
    assert [(reference.url, reference.text) for reference in references] == [
        ("http://a.org/card", "Card"),
        (OTHER, "Go"),
    ]

import pytest

from analysis.errors import UserError
from analysis.modes.registry import MODES
from analysis.urls.canonicalization import AddressKind
from analysis.urls.exclusions import normalize_entry
from analysis.urls.parsing import parse_url
from analysis.urls.scope import Scope
from tests.support.in_memory_site import (
    make_html_response,
    make_redirect_response,
    run_in_memory_crawl,
)


@pytest.mark.parametrize(
    ("entry", "matched", "unmatched"),
    [
        ("a.org", "a.org/x www.a.org m.a.org a.org. a.org:81", "x.a.org aa.org b.org/a.org"),
        ("https://WWW.A.org/", "a.org a.org?p=1", "x.a.org"),
        ("*.a.org", "a.org www.a.org x.a.org/p y.x.a.org:81", "aa.org a.org.uk"),
        ("*.www.a.org", "a.org x.a.org", "aa.org"),
        ("*.gov", "a.gov x.a.gov", "a.gov.uk"),
        ("*.gov.uk", "www.gov.uk a.gov.uk", "a.uk"),
        ("a.org:81", "a.org:81/x", "a.org a.org:82"),
        ("*.a.org:81", "a.org:81 x.a.org:81", "x.a.org"),
        ("a.org/p", "a.org/p a.org/p/ a.org/p/q a.org/p?q=1", "a.org a.org/pq a.org/P a.org/q/p"),
        ("a.org/p/*", "a.org/p a.org/p/q", "a.org/pq"),
        ("*.a.org/p", "a.org/p x.a.org/p/q", "x.a.org"),
        ("a.org/p?id=1", "a.org/p?id=1 a.org/p?id=1&q=2", "a.org/p a.org/p?id=12"),
        ("bücher.de", "xn--bcher-kva.de Bücher.de", "bucher.de"),
        ("a.blogspot.de", "a.blogspot.com a.blogspot.fr", "b.blogspot.de"),
        ("twitter.com", "x.com/name twitter.com", "platform.twitter.com"),
        ("*.twitter.com", "x.com/name twitter.com platform.twitter.com", "twitter.org"),
        ("medium.com/@Name", "medium.com/@name/x", "medium.com/@names medium.com"),
        ("a.org", "google.com/url?q=http://a.org/x", "google.com/search?q=http://a.org/x"),
        ("localhost", "localhost:8000", "a.localhost"),
        ("[::1]", "[::1]:81/x", "[::2]"),
    ],
)  # fmt: skip
def test_entry_matches_the_expected_urls(entry, matched, unmatched):
    normalized = normalize_entry(entry)
    scope = Scope(exclusions=[normalized])
    urls = f"{matched} {unmatched}".split()
    kinds = {url: scope.get_address(parse_url(f"http://{url}")).kind for url in urls}
    assert [url for url in urls if kinds[url] is AddressKind.EXCLUDED] == matched.split()
    assert normalize_entry(normalized) == normalized  # entries are stored, and read again


@pytest.mark.parametrize(
    "entry", ["", "word", "*", "*.", "a.*.org", "*a.org", ".a.org", "a b.org", "/p", "a.org/*/p"]
)
def test_error_names_the_invalid_entry(entry):
    with pytest.raises(UserError) as error:
        normalize_entry(entry)
    assert repr(entry) in str(error.value)


@pytest.mark.parametrize("mode", MODES.values(), ids=MODES)
def test_excluded_url_is_never_requested_or_reported(mode):
    links = "no.org/x", "bit.ly/1", "a.org/go", "a.org/no/x", "gone.org", "b.org/out"
    web = {
        "a.org": make_html_response(*links, "b.org", frames=["a.org/no/frame"]),
        "b.org": make_html_response(*links, "a.org"),
        "bit.ly/1": make_redirect_response("no.org/1"),
        "a.org/go": make_redirect_response("a.org/no/go"),
        "b.org/out": make_redirect_response("no.org/2"),
        "gone.org": make_redirect_response("no.org"),
    }
    seeds = ["no.org", "b.org/out", "a.org", "b.org", "gone.org"]
    topic_options = {"keywords": ("wind",), "min_relevance": 0} if mode.name == "topical" else {}
    crawl = run_in_memory_crawl(web, seeds, mode, exclude=["no.org", "a.org/no"], **topic_options)
    assert not [url for url in crawl.requests if "/no" in url]
    outputs = [
        crawl.network.actors,
        crawl.links,
        [page.detail for _, page in crawl.network.iter_pages()],
    ]
    assert "/no" not in repr(outputs)
    assert set(crawl.core) <= {"a.org", "b.org"}


def test_domain_with_an_excluded_home_page_is_visited_at_the_linked_url():
    web = dict.fromkeys(["a.org", "b.org"], make_html_response("news.c.org/x"))
    options = {"by": "site", "sites": "domain", "iterations": 1, "exclude": ["c.org"]}
    crawl = run_in_memory_crawl(web, list(web), MODES["colink"], **options)
    assert (crawl.core, crawl.requests[2:]) == (["c.org"], ["http://news.c.org/x"])


def test_stored_link_with_a_non_http_scheme_is_not_in_the_result():
    invalid_url = "javascript://b.org/%0aalert(1)"
    crawl = run_in_memory_crawl(
        {"a.org": make_html_response(invalid_url, "b.org/x")}, ["a.org", "b.org"]
    )
    assert [link.target.url for link in crawl.links] == ["http://b.org/x"]
    assert "javascript" not in repr(crawl.get_result())

from itertools import count

import pytest

from analysis.records import Outcome, Page
from analysis.traversal.site_traversal import (
    MAX_CONSECUTIVE_ERRORS,
    MAX_ERRORS,
    MAX_REDIRECTS,
    KnownPages,
    Visit,
    traverse_site,
)
from analysis.urls.scope import Scope
from tests.support.in_memory_site import (
    expand_url,
    make_error_response,
    make_html_response,
    make_redirect_response,
    make_responder,
)


def run_traversal(
    web, starts=("a.org",), *, depth=9, ceiling=500, new_page_quota=500, visited_pages=()
):
    """Return the requested URLs without the site's origin, and the traversal result."""
    get_response = web if callable(web) else make_responder(web)
    scope = Scope()
    known_pages = KnownPages(scope)
    visit = Visit(
        "a.org",
        tuple(map(expand_url, starts)),
        depth,
        ceiling,
        new_page_quota,
        frozenset(visited_pages),
    )
    traversal = traverse_site(visit, scope, known_pages)
    requests = []
    while True:
        try:
            url = next(traversal).url
        except StopIteration as end:
            return requests, end.value
        requests.append(url.removeprefix("http://a.org"))
        known_pages.add_page(Page(url, **get_response(url)))


def make_page(*paths, frames=()):
    return make_html_response(
        *(f"a.org{path}" for path in paths), frames=[f"a.org{path}" for path in frames]
    )


TREE = {
    "a.org": make_page("/z", "/b"),
    "a.org/z": make_page("/y", "/"),
    "a.org/b": make_page("/a", "/y"),
}


@pytest.mark.parametrize(
    ("limits", "requests", "skipped_count"),
    [
        ({"depth": 1}, "/", 0),
        ({"depth": 2}, "/ /z /b", 0),
        ({"depth": 3}, "/ /z /b /y /a", 0),
        ({"ceiling": 4}, "/ /z /b /y", 1),
        ({"new_page_quota": 2}, "/ /z", 2),
        ({"new_page_quota": 1, "visited_pages": ["a.org", "a.org/b"]}, "/ /z /b", 2),
        ({"ceiling": 2, "visited_pages": ["a.org", "a.org/z"]}, "/ /z", 2),
        ({"starts": ["a.org/b", "a.org/z", "a.org/b/"], "depth": 2}, "/b /z /a /y /", 0),
    ],
)
def test_breadth_first_in_document_order(limits, requests, skipped_count):
    requested_urls, result = run_traversal(TREE, **limits)
    assert (requested_urls, result.skipped_counts["page ceiling"]) == (
        requests.split(),
        skipped_count,
    )


def test_only_internal_pages_are_requested():
    web = {
        "a.org": make_html_response(
            "b.org", "x.a.org", "a.org:81", "a.org/f.pdf", "a.org/go", "m.a.org/p"
        )
    }
    web["a.org/go"] = make_redirect_response("b.org/p")
    assert run_traversal(web)[0] == ["/", "/go", "http://m.a.org/p"]


@pytest.mark.parametrize(
    ("variants", "requested"),
    [(["/p", "/p/", "/p/"], "/p/"), (["/p/index.html", "/p/", "/p"], "/p")],
)
def test_page_is_requested_by_its_majority_url_variant(variants, requested):
    web = {f"a.org/{n}": make_page(variant) for n, variant in enumerate(variants)}
    assert run_traversal(web, list(web))[0][3:] == [requested]


@pytest.mark.parametrize(
    ("outcome", "requests"), [(Outcome.HTTP_ERROR, "/ /1"), (Outcome.DISALLOWED, "/ /1 /2")]
)
def test_failed_page_counts_towards_the_ceiling_and_disallowed_page_does_not(outcome, requests):
    web = {"a.org": make_page("/1", "/2", "/3"), "a.org/1": make_error_response(outcome)}
    assert run_traversal(web, ceiling=2)[0] == requests.split()


def test_redirects_and_frames_add_no_level():
    web = {
        "a.org": make_redirect_response("a.org/set"),
        "a.org/set": make_html_response(
            "a.org/later", frames=["a.org/menu", "b.org/frame", "a.org/main"]
        ),
        "a.org/menu": make_page("/p", frames=["/inner", "/set"]),
        "a.org/p": make_page("/too-deep"),
    }
    requests, result = run_traversal(web, depth=2)
    assert requests == ["/", "/set", "/menu", "/inner", "/main", "/later", "/p"]
    assert [step.level for step in result.steps] == [0, 0, 0, 0, 1, 1]


def test_a_redirect_chain_is_one_page():
    web = {
        "a.org": make_redirect_response("a.org/1"),
        "a.org/1": make_redirect_response("a.org/2"),
        "a.org/2": make_page("/3", "/4"),
    }
    assert run_traversal(web, ceiling=2)[0] == ["/", "/1", "/2", "/3"]


def test_chain_through_a_url_variant_of_its_start_is_not_a_loop():
    web = {
        "a.org/p/": make_redirect_response("a.org/q"),
        "a.org/q": make_redirect_response("a.org/p"),
        "a.org/r": make_redirect_response("a.org/q"),
    }
    requests, result = run_traversal(web, ["a.org/p/", "a.org/r"])
    assert requests == ["/p/", "/q", "/p", "/r"]
    assert [step.page.outcome for step in result.steps] == [Outcome.READ] * 2


@pytest.mark.parametrize(
    ("make_response", "depth", "requests"),
    [
        pytest.param(lambda url, n: make_html_response(f"{url}x/"), 3, 3, id="growing path"),
        pytest.param(
            lambda url, n: make_html_response(f"{url}x/", f"{url}y/"), 100, 5, id="branching path"
        ),
        pytest.param(lambda url, n: make_page(f"/?day={n}", f"/?day=-{n}"), 100, 50, id="calendar"),
        pytest.param(lambda url, n: make_page(f"/?PHPSESSID={n}"), 100, 1, id="sessions"),
        pytest.param(lambda url, n: make_page(frames=[f"/{n}"]), 1, 50, id="frames in frames"),
        pytest.param(
            lambda url, n: make_redirect_response(f"{url}x/"), 3, MAX_REDIRECTS + 1, id="redirects"
        ),
        pytest.param(
            lambda url, n: make_redirect_response(f"a.org/?_ga={n}"),
            3,
            MAX_REDIRECTS + 1,
            id="URL variants",
        ),
    ],
)
def test_infinite_site_causes_a_bounded_number_of_requests(make_response, depth, requests):
    request_numbers = count(1)
    requested_urls, _ = run_traversal(
        lambda url: make_response(url, next(request_numbers)), depth=depth, ceiling=50
    )
    assert len(requested_urls) == requests


@pytest.mark.parametrize(
    ("start", "outcome", "expected_url"),
    [
        ("http://a.org/p", Outcome.NO_SUCH_HOST, "http://www.a.org/p"),
        ("https://www.a.org/p", Outcome.NO_SUCH_HOST, "https://a.org/p"),
        ("http://a.org/p", Outcome.NO_CONNECTION, "https://a.org/p"),
        ("https://www.a.org/p", Outcome.NO_CONNECTION, "http://www.a.org/p"),
        ("http://a.org/p", Outcome.TIMEOUT, "http://a.org/p"),
        ("http://a.org/p", Outcome.HTTP_ERROR, "http://a.org/p"),
    ],
)
def test_fallback_url_is_tried_after_a_dns_or_connection_error(start, outcome, expected_url):
    _, result = run_traversal({start: make_error_response(outcome)}, [start])
    assert [step.end.url for step in result.steps] == [expected_url]


def test_first_error_is_retained_if_every_url_variant_fails():
    requests, result = run_traversal(lambda url: make_error_response(Outcome.NO_SUCH_HOST))
    assert requests == ["/", "http://www.a.org/"]
    assert [step.page.url for step in result.steps] == ["http://a.org/"]


@pytest.mark.parametrize(
    ("outcome", "error_interval", "requests", "abort_reason"),
    [
        (Outcome.TIMEOUT, 1, MAX_CONSECUTIVE_ERRORS, "too many faults"),
        (Outcome.TIMEOUT, 2, MAX_ERRORS * 2, "too many faults"),
        (Outcome.RETRY_AFTER, 3, 3, Outcome.RETRY_AFTER),
        (Outcome.CRAWL_DELAY, 1, 1, Outcome.CRAWL_DELAY),
        (Outcome.HTTP_ERROR, 1, 40, ""),
    ],
)
def test_visit_is_aborted_after_errors(outcome, error_interval, requests, abort_reason):
    web = {
        f"a.org/{n}": make_html_response() if n % error_interval else make_error_response(outcome)
        for n in range(1, 41)
    }
    requested_urls, result = run_traversal(web, list(web))
    assert (len(requested_urls), result.abort_reason, result.skipped_counts["site left"]) == (
        requests,
        abort_reason,
        40 - requests,
    )

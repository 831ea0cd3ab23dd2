"""Each actor's fetch status, and the short links that gave no target."""

import pytest

from analysis.modes.registry import CENSUS, COLINK, SNOWBALL
from analysis.options.actor_overrides import ActorOverride, ActorsTable
from analysis.records import Outcome
from analysis.results.completeness import find_shrinkage
from tests.support.in_memory_site import (
    make_error_response,
    make_html_response,
    make_redirect_response,
    run_in_memory_crawl,
)


def build_http_error(status):
    return {"outcome": Outcome.HTTP_ERROR, "status": status}


def get_statuses(result):
    return {actor.site: actor.fetch_status for actor in result.network.actors}


@pytest.mark.parametrize(
    ("response", "expected_as_start_page", "expected_as_inner_page"),
    [
        (make_html_response(), "complete", "complete"),
        (build_http_error(404), "failed", "complete"),
        (build_http_error(200), "failed", "complete"),  # a soft 404
        (build_http_error(408), "failed", "partial"),
        (build_http_error(503), "failed", "partial"),
        (make_error_response(Outcome.FILE), "not visited", "complete"),
        (make_error_response(Outcome.PARKED), "failed", "complete"),
        (make_error_response(Outcome.TIMEOUT), "failed", "partial"),
        (make_error_response(Outcome.ROBOTS_UNREADABLE), "failed", "partial"),
        (make_error_response(Outcome.DISALLOWED), "blocked", "partial"),
        (make_error_response(Outcome.BLOCKED), "blocked", "partial"),
        (make_error_response(Outcome.MISSING), "not visited", "partial"),
        (make_html_response(needs_rendering=True), "needs rendering", "partial"),
        (make_html_response(notes=(("pages cut at the size limit", 1),)), "partial", "partial"),
    ],
)
def test_status_by_response(response, expected_as_start_page, expected_as_inner_page):
    web = {"a.org": response, "b.org": make_html_response("b.org/inner"), "b.org/inner": response}
    statuses = get_statuses(run_in_memory_crawl(web, ["a.org", "b.org"]))
    assert statuses == {"a.org": expected_as_start_page, "b.org": expected_as_inner_page}


def test_page_ceiling_of_a_moved_site():
    web = {
        "old.org": make_redirect_response("new.org"),
        "new.org": make_html_response("new.org/1", "new.org/2"),
    }
    assert get_statuses(run_in_memory_crawl(web, ["old.org", "b.org"]))["new.org"] == "complete"
    assert get_statuses(run_in_memory_crawl(web, ["old.org", "b.org"], max_pages_per_site=2)) == {
        "new.org": "partial",
        "b.org": "complete",
    }


def test_merged_sites_combine_their_statuses():
    actors = ActorsTable((ActorOverride("b.org", merge_into="a.org"),))
    result = run_in_memory_crawl(
        {"b.org": make_error_response(Outcome.TIMEOUT)}, ["a.org", "b.org", "c.org"], actors=actors
    )
    assert get_statuses(result) == {"a.org": "partial", "c.org": "complete"}


def test_last_snowball_degree_is_not_visited():
    result = run_in_memory_crawl(
        {"a.org": make_html_response("b.org")}, ["a.org"], SNOWBALL, degrees=1
    )
    assert get_statuses(result) == {"a.org": "complete", "b.org": "not visited"}


@pytest.mark.parametrize("mode", [SNOWBALL, CENSUS])
def test_unresolved_short_links(mode):
    web = {
        "a.org": make_html_response("bit.ly/x", "bit.ly/y"),
        "bit.ly/x": make_error_response(Outcome.DISALLOWED),
    }
    network = run_in_memory_crawl(
        web | {"bit.ly/y": make_redirect_response("b.org")}, ["a.org"], mode
    ).network
    ((site, page, index, _),) = network.unresolved_links
    assert (site, page.targets[index].url) == ("a.org", "http://bit.ly/x")


def test_shrinkage_names_the_iteration():
    sites = [f"s{index}.org" for index in range(8)]
    web = dict.fromkeys(["a.org", "b.org"], make_html_response(*sites))
    seeds = list(web)
    web |= dict.fromkeys(sites, make_html_response("x.org", "y.org"))
    assert find_shrinkage(run_in_memory_crawl(web, seeds, COLINK).network) == (2, 8, 2)
    assert find_shrinkage(run_in_memory_crawl(web, seeds, COLINK, iterations=1).network) is None

"""The actors table is applied during the crawl, not only to its result."""

import pytest

from analysis.modes.registry import COLINK, INTERACTOR, SNOWBALL
from analysis.options.actor_overrides import ActorOverride, ActorsTable
from analysis.records import Region
from analysis.seed_status import SeedStatus
from tests.support.in_memory_site import (
    make_html_response,
    make_link,
    make_redirect_response,
    run_in_memory_crawl,
)


def make_actors_table(*rows):
    return ActorsTable(rows)


MERGED_ACTORS = make_actors_table(
    ActorOverride("a.de", tag="NGO", name="Branch", merge_into="a.org"), ActorOverride("a.org", "A")
)


def test_merged_sites_are_one_linking_site():
    web = {
        "a.org": make_html_response("x.org", "y.org"),
        "a.de": make_html_response("x.org"),
        "b.org": make_html_response("y.org"),
    }
    seeds = ["a.org", "a.de", "b.org"]
    assert run_in_memory_crawl(web, seeds, COLINK, iterations=1).core == ["x.org", "y.org"]
    assert run_in_memory_crawl(web, seeds, COLINK, iterations=1, actors=MERGED_ACTORS).core == [
        "y.org"
    ]


def test_merged_sites_have_no_mutual_ties_and_sum_their_other_ties():
    web = {
        "a.org": make_html_response("a.de", "b.org"),
        "a.de": make_html_response("a.org", "b.org"),
        "b.org": make_html_response("a.de"),
    }
    crawl = run_in_memory_crawl(web, ["a.org", "a.de", "b.org"], actors=MERGED_ACTORS)
    assert crawl.ties == {"a.org > b.org": 2, "b.org > a.org": 1}
    assert (crawl.get_actor("a.org").name, crawl.get_actor("a.org").tag) == ("A", "NGO")


def test_links_to_merged_sites_are_summed_and_all_home_pages_are_visited():
    web = {"s.org": make_html_response("a.org/x"), "t.org": make_html_response("a.de/y")}
    options = {"iterations": 1, "by": "site", "actors": MERGED_ACTORS, "max_redirect_checks": 0}
    crawl = run_in_memory_crawl(web, ["s.org", "t.org"], COLINK, **options)
    assert crawl.core == ["a.org"]
    assert crawl.requests[2:] == ["http://a.org/", "http://a.de/"]


@pytest.mark.parametrize("moved_site", ["a.org", "a.de"])
def test_merge_applies_after_a_member_site_has_moved(moved_site):
    web = {moved_site: make_redirect_response("new.org"), "b.org": make_html_response("new.org/x")}
    crawl = run_in_memory_crawl(web, ["a.org", "a.de", "b.org"], actors=MERGED_ACTORS)
    assert (crawl.core, crawl.ties) == (["a.org", "b.org"], {"b.org > a.org": 1})


def test_labels_follow_a_site_that_has_moved():
    actors = make_actors_table(ActorOverride("a.org", country="Côte d'Ivoire"))
    crawl = run_in_memory_crawl(
        {"a.org": make_redirect_response("new.org")}, ["a.org", "b.org"], actors=actors
    )
    assert crawl.get_actor("new.org").country == "Côte d'Ivoire"


@pytest.mark.parametrize("mode", [COLINK, SNOWBALL, INTERACTOR], ids=lambda mode: mode.name)
def test_forced_in_site_is_visited_and_forced_out_site_is_excluded(mode):
    response = make_html_response("c.org", "d.org", "out.org", "out.de")
    web = dict.fromkeys(["a.org", "b.org", "c.org", "d.org", "in.org/links"], response)
    actors = make_actors_table(
        ActorOverride("in.org", force="in", url="http://in.org/links"),
        ActorOverride("out.de", merge_into="out.org"),
        ActorOverride("out.org", force="out"),
    )
    crawl = run_in_memory_crawl(web, ["a.org", "b.org", "out.org"], mode, actors=actors)
    assert "in.org" in crawl.core
    assert "http://in.org/links" in crawl.requests
    output_strings = crawl.requests + crawl.core + [link.target.url for link in crawl.links]
    assert [text for text in output_strings if "out." in text] == []
    assert crawl.network.seeds[2].outcome is SeedStatus.EXCLUDED


def test_forced_in_site_links_count_from_the_second_iteration():
    web = {
        "a.org": make_html_response("c.org", "x.org"),
        "b.org": make_html_response("c.org"),
        "c.org": make_html_response("y.org"),
    }
    web["in.org"] = make_html_response("x.org", "y.org")
    actors = make_actors_table(ActorOverride("in.org", force="in"))
    crawl = run_in_memory_crawl(
        web, ["a.org", "b.org"], COLINK, actors=actors, max_colinked_sites=1
    )
    assert sorted(crawl.core) == ["in.org", "y.org"]


SPLIT_ACTORS = make_actors_table(ActorOverride("u.edu/lab", split=True))


def test_a_split_prefix_is_a_site_with_ties_to_the_rest():
    web = {
        "u.edu": make_html_response("u.edu/lab/", "u.edu/labour"),
        "u.edu/labour": make_html_response("b.org", "u.edu/lab/people"),
        "u.edu/lab/": make_html_response(
            make_link("u.edu", "Home", region=Region.FOOTER), "u.edu/lab/people"
        ),
        "u.edu/lab/people": make_html_response("u.edu", "b.org"),
    }
    crawl = run_in_memory_crawl(web, ["u.edu", "u.edu/lab/", "b.org"], actors=SPLIT_ACTORS)
    assert crawl.ties == {
        "u.edu > b.org": 1,
        "u.edu > u.edu/lab": 2,
        "u.edu/lab > b.org": 1,
        "u.edu/lab > u.edu": 2,
    }
    # The link on the last level takes its region from the same link on the first.
    assert crawl.get_actor("u.edu").inlinks_in_footers == 2


def test_the_parts_of_a_split_site_are_two_linking_sites():
    web = {"u.edu": make_html_response("x.org"), "u.edu/lab": make_html_response("x.org")}
    assert run_in_memory_crawl(
        web, ["u.edu", "u.edu/lab"], COLINK, iterations=1, actors=SPLIT_ACTORS
    ).core == ["x.org"]


def test_home_page_redirect_to_the_prefix_does_not_undo_the_split():
    web = {
        "u.edu": make_redirect_response("u.edu/lab"),
        "u.edu/shop": make_html_response("u.edu/lab"),
    }
    assert run_in_memory_crawl(web, ["u.edu", "u.edu/shop"], actors=SPLIT_ACTORS).ties == {
        "u.edu > u.edu/lab": 1
    }


def test_a_host_can_be_split_from_its_domain():
    web = {"u.edu": make_html_response("lab.u.edu", "shop.u.edu")}
    actors = make_actors_table(ActorOverride("lab.u.edu", split=True))
    crawl = run_in_memory_crawl(web, ["u.edu", "lab.u.edu"], actors=actors, sites="domain")
    assert crawl.ties == {"u.edu > lab.u.edu": 1}

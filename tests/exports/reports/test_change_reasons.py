"""Comparing crawls of one web that differ only in their settings."""

import pytest

from analysis.graphs.graph import build_site_graph
from analysis.modes.registry import COLINK
from analysis.options.actor_overrides import ActorOverride, ActorsTable
from analysis.postprocessing.comparison import compare_crawls, list_differing_settings
from analysis.records import Region
from exports.maps.layouts.series import build_series_maps
from exports.maps.options import DrawingOptions
from tests.support.in_memory_site import make_html_response, make_link, run_in_memory_crawl

SHARED = "x.org", "y.org", "z.org", "blog.z.org"
WEB = {
    "a.org": make_html_response(*SHARED, make_link("t.org", region=Region.FOOTER, rel="nofollow")),
    "b.org": make_html_response(*SHARED, "t.org"),
    "c.org": make_html_response(*SHARED),
    "x.org": make_html_response("y.org", "z.org"),
    "y.org": make_html_response("x.org", "z.org"),
}
MERGED = ActorsTable((ActorOverride("y.org", merge_into="x.org"),))


def compare_settings(*settings):
    runs = [
        run_in_memory_crawl(
            WEB, ["a.org", "b.org", "c.org"], COLINK, iterations=1, by="site", **options
        )
        for options in settings
    ]
    return compare_crawls([(run.network, run.stored_pages.__getitem__) for run in runs])


@pytest.mark.parametrize(
    ("settings", "site", "reason"),
    [
        ({"ignore_links_from": ["a.org"]}, "t.org", "not counted (ignore_links_from)"),
        ({"links": "content"}, "t.org", "not counted (links)"),
        ({"count_nofollow": False}, "t.org", "not counted (count_nofollow)"),
        ({"exclude": ["a.org"]}, "t.org", "not counted (exclusions)"),
        ({"sites": "domain"}, "blog.z.org", "grouped differently (sites)"),
        ({"threshold": 3}, "t.org", "other settings (threshold)"),
    ],
)
def test_a_setting_is_named_as_the_cause(settings, site, reason):
    snapshots, steps = compare_settings({}, settings, {})
    assert list_differing_settings([crawl.network for crawl in snapshots]) == list(settings)
    for step in steps:
        assert next(change for change in step if change.site == site).reason.endswith(reason)
        assert not any(change.linkers_changed for change in step)


def test_reverted_merge_is_not_a_new_link():
    _, [step] = compare_settings({"actors": MERGED}, {})
    reasons = {change.reason for change in step if change.change != "same"}
    assert reasons == {"linked before too, but grouped differently (actors table)"}


def test_later_merge_is_applied_to_the_earlier_crawl():
    (before, after), steps = compare_settings({}, {"actors": MERGED})
    assert before.core == after.core
    assert {change.change for change in steps[0]} == {"same"}
    first, second = build_series_maps([before, after], steps, ["1", "2"], DrawingOptions())
    assert first.graph.ties == second.graph.ties
    assert first.caption == (
        f"{second.caption} A later merge or move was applied, which counts y.org as x.org."
    )
    nodes = {node.key: node for node in build_site_graph(after.network).nodes}
    assert "y.org" in nodes["x.org"].sites

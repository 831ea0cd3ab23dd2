"""The completeness sentence, the status marks and unresolved.csv."""

import re
import shlex
from dataclasses import replace
from pathlib import Path

import networkx as nx
import pytest

from analysis.modes.registry import COLINK, INTERACTOR
from analysis.records import Outcome
from exports.default_outputs import write_results
from exports.maps.options import MapOptions
from exports.maps.renderers.map_files import write_map
from exports.output.completeness_text import describe_completeness
from exports.output.method_description import build_methods_paragraph
from issuespider import open_crawl
from tests.support.browser import click_node, launch_chromium, open_page
from tests.support.http_server import make_page
from tests.support.in_memory_site import make_error_response, make_html_response, make_link
from tests.support.process_runner import CommandResult, run_cli
from tests.support.sample_results import build_dataset, read_csv

EXPECTED_STATUSES = {
    "a.org": "complete",
    "b.nl": "partial",
    "c.de": "failed",
    "d.fr": "blocked",
    "e.org": "needs rendering",
    "x.com/ann": "not visited",
}
SITES = list(EXPECTED_STATUSES)
WEB = {
    "a.org": make_html_response(*SITES, make_link("bit.ly/x", "=a short link")),
    "b.nl": make_html_response("b.nl/slow", "a.org", "c.de"),
    "b.nl/slow": make_error_response(Outcome.TIMEOUT),
    "c.de": make_error_response(Outcome.TIMEOUT),
    "d.fr": make_error_response(Outcome.BLOCKED),
    "e.org": make_html_response(needs_rendering=True),
    "bit.ly/x": make_error_response(Outcome.DISALLOWED),
}


@pytest.fixture(scope="module")
def result():
    return build_dataset(WEB, SITES, INTERACTOR).result


@pytest.fixture(scope="module")
def output_directory(result, tmp_path_factory):
    directory = tmp_path_factory.mktemp("completeness")
    result.network.drop_counts.traps["http://a.org/x/x/x/"] = "repeated path"
    result.network.drop_counts.truncated_sites["b.nl"] = "Crawl-delay"
    write_results(result, directory)
    return directory


def parse_command(text):
    return shlex.split(re.search(r"`(.+)`", text)[1])


def test_sentence_counts_sites_and_quotes_the_command(result):
    text = describe_completeness(result, Path("-my crawl's"))
    assert text.startswith("1 of 6 core sites was read in full (1 read in part, 1 failed, 1 block")
    assert "2 of 6 seeds could not be read" in text
    assert parse_command(text) == ["issuespider", "retry", "./-my crawl's"]
    assert "retry" not in describe_completeness(replace(result, archives=("a.warc",)))


def test_script_shells_suggest_rendering():
    result = build_dataset(
        {"a.org": make_html_response(needs_rendering=True)}, ["a.org", "b.org"], INTERACTOR
    ).result
    assert parse_command(describe_completeness(result))[1:] == ["retry", ".", "--render"]
    retried = replace(result, renders_shells=True, retried="2026-03-04T00:00:00+00:00")
    assert "--render" not in (text := build_methods_paragraph(retried))
    assert "again on 4 March 2026" in text
    assert "were read in a browser" in text


def test_retry_is_offered_for_a_missing_host_but_not_for_robots_rules():
    for outcome, is_offered in (Outcome.NO_SUCH_HOST, True), (Outcome.DISALLOWED, False):
        web = dict.fromkeys(["a.org", "www.a.org"], make_error_response(outcome))
        text = describe_completeness(build_dataset(web, ["a.org", "b.org"], INTERACTOR).result)
        assert "1 of 2 seeds could not be read" in text
        assert ("issuespider retry" in text) is is_offered


def test_ceiling_and_shrinkage():
    web = dict.fromkeys(["a.org", "b.org", "c.org"], make_html_response("x.org", "y.org", "z.org"))
    text = build_methods_paragraph(
        build_dataset(web, web, COLINK, iterations=1, max_colinked_sites=2).result
    )
    assert "max_colinked_sites dropped 1 site" in text
    assert "ordered by the SHA-256 hash" in text
    assert "checked up to 2,000 linked hosts" in text
    assert "from 3 sites to 2 in iteration 1: try by=site" in text


def test_fetch_statuses_and_unresolved_links_are_exported(output_directory):
    header, *rows = read_csv(output_directory / "actors.csv")
    assert header[-1] == "fetch_status"
    assert {row[1]: row[-1] for row in rows} == EXPECTED_STATUSES
    graph = nx.read_gexf(output_directory / "network.gexf")
    assert dict(graph.nodes(data="fetch_status")) == EXPECTED_STATUSES
    assert read_csv(output_directory / "unresolved.csv") == [
        ["url", "source_url", "source_site", "text", "reason"],
        ["http://bit.ly/x", "http://a.org/", "a.org", "'=a short link", "barred by robots.txt"],
    ]


def test_report_shows_completeness(output_directory):
    with (
        launch_chromium() as browser,
        open_page(browser, output_directory / "report.html") as report,
    ):
        sentence = report.inner_text("#completeness")
        assert "`issuespider retry .`" in sentence
        assert sentence in report.inner_text("#paragraph")
        assert report.locator("#status-key span").count() == 5
        assert "http://bit.ly/x" in report.text_content("#unresolved")
        assert "/x/x/x/: repeated path" in report.text_content("#traps")
        assert "b.nl" in report.text_content("#delayed")
        click_node(report, "c.de")
        assert "fetch status: failed" in report.inner_text("#actor-about")


@pytest.mark.parametrize("kind", ["cluster", "circle", "geo"])
def test_printed_maps_have_a_status_legend(result, tmp_path, kind):
    write_map(result, MapOptions(kind=kind), {}, tmp_path / "map.svg")
    assert "blocked: outlinks unknown" in (tmp_path / "map.svg").read_text(encoding="utf-8")


def test_printed_command_completes_the_crawl(web, tmp_path):
    web.pages |= {
        "a.org/": make_page("/1", "/2"),
        "a.org/*": make_page("http://b.org/"),
        "b.org/": make_page(),
    }
    options = "--seeds=a.org,b.org", "--max-pages-per-site=1", "--delay=0", "--allow-private"
    first_run = run_cli("interactor", *options, "--out", tmp_path / "it's here", proxy=web.proxy)
    assert "max_pages_per_site cut 1 site short" in first_run.stdout
    assert str(tmp_path) not in (tmp_path / "it's here/report.html").read_text(encoding="utf-8")
    with open_crawl(tmp_path / "it's here") as stored:
        assert stored.completeness in first_run.stdout
        assert stored.graph.nodes["a.org"]["fetch_status"] == "partial"
        assert stored.unresolved.shape == (0, 5)
    second_run = run_cli(*parse_command(first_run.stdout)[1:], proxy=web.proxy)
    assert "2 of 2 core sites were read in full." in second_run.stdout
    assert CommandResult(0, "", "", tmp_path / "it's here/analyses/1").ties == {
        ("a.org", "b.org"): 2
    }

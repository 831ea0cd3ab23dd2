"""Each mode from the command line, over HTTP."""

import networkx as nx
import pytest

from tests.support.http_server import MockWebServer, make_page
from tests.support.process_runner import run_crawl
from tests.support.sample_sites import ISSUE_WEB, SEEDS

COLUMNS = {
    "actors": "rank,site,role,url,title,inlinks_by_site,inlinks_by_page,inlinks_crawled",
    "ties": "source,target,weight",
    "links": "source_url,target_url,source_site,target_site,text",
    "pages": "url,site,status,depth,content_type,title",
    "seeds": "url,outcome",
    "unresolved": "url,source_url,source_site,text,reason",
}
OUTPUT_FILES = {"crawl.sqlite", "result", "report.html", "network.gexf"}
OUTPUT_FILES |= {f"{name}.csv" for name in COLUMNS}


@pytest.fixture(scope="module")
def colink(tmp_path_factory):
    with MockWebServer(ISSUE_WEB | {"www.d.com/report": ISSUE_WEB["d.com/report"]}) as web:
        out = tmp_path_factory.mktemp("colink")
        yield run_crawl("colink", out, seeds=SEEDS, proxy=web.proxy, contact="me@uni.edu"), web


def test_colink_ranks_the_core_then_the_periphery(colink):
    run, _ = colink
    columns = "site", "role", "inlinks_by_site", "inlinks_by_page", "inlinks_crawled"
    assert [tuple(row[name] for name in columns) for row in run.read_table("actors")] == [
        ("f.org", "core", "1", "2", "4"),
        ("e.gov", "core", "0", "0", "2"),
        ("c.org", "periphery", "1", "1", "3"),
        ("d.com", "periphery", "0", "0", "3"),
    ]
    assert run.ties == {("e.gov", "f.org"): 2}


@pytest.mark.parametrize("name", COLUMNS)
def test_tables_start_with_the_documented_columns(colink, name):
    assert (colink[0].out / f"{name}.csv").read_text().startswith(COLUMNS[name])


def test_output_directory_contains_only_the_result_files(colink):
    assert {path.name for path in colink[0].out.iterdir()} == OUTPUT_FILES


def test_networkx_reads_the_gexf(colink):
    graph = nx.read_gexf(colink[0].out / "network.gexf", version="1.3")
    assert list(graph.edges(data="weight")) == [("e.gov", "f.org", 2)]
    node = graph.nodes["e.gov"]
    assert (node["title"], node["cluster"], node["domain_type"]) == ("Site E", 1, ".gov")
    assert node["viz"]["position"] != graph.nodes["f.org"]["viz"]["position"]


def test_no_duplicate_too_deep_or_excluded_url_is_requested(colink):
    request_counts = colink[1].count_requests()
    assert set(request_counts.values()) == {1}
    assert not [url for url in request_counts if "deep" in url or "google" in url]


def test_user_agent_contains_the_project_name_and_contact(colink):
    (user_agent,) = {request.headers["User-Agent"] for request in colink[1].requests}
    assert user_agent.startswith("issuespider/")
    assert "me@uni.edu" in user_agent


def test_terminal_shows_progress_actors_and_report_path(colink):
    run, _ = colink
    assert "Round 1 of 3" in run.stderr
    assert len(run.stderr.splitlines()) < 12
    assert run.stdout.index("f.org") < run.stdout.index("e.gov")
    assert run.stdout.endswith(f"Report: {run.out / 'report.html'}\n")


@pytest.mark.parametrize(
    ("mode", "options", "expected_core"),
    [
        ("colink", {"iterations": 1, "privilege": "true"}, "a.org b.org c.org d.com"),
        ("colink", {"iterations": 1, "depth": 3, "by": "site", "exclude": "c.org"}, "d.com h.org"),
        ("colink", {"iterations": 1, "max_colinked_sites": 1, "default_exclusions": "no"}, "c.org"),
        ("snowball", {"degrees": 1}, "a.org b.org c.org d.com g.org h.org"),
        ("interactor", {"seeds": "a.org c.org h.org"}, "a.org c.org h.org"),
    ],
)
def test_mode_options_determine_the_core(web, out, mode, options, expected_core):
    web.pages |= ISSUE_WEB
    run = run_crawl(mode, out, proxy=web.proxy, **{"seeds": SEEDS} | options)
    assert sorted(run.core) == expected_core.split()


def test_empty_network_writes_all_files_and_suggests_an_option(web, out):
    web.pages |= {"a.org/": make_page("http://c.org/1"), "b.org/": make_page("http://c.org/2")}
    run = run_crawl("colink", out, seeds=SEEDS, proxy=web.proxy)
    assert {path.name for path in out.iterdir()} == OUTPUT_FILES
    assert run.core == []
    assert len(nx.read_gexf(out / "network.gexf", version="1.3")) == 0
    for text in (run.stdout, (out / "report.html").read_text()):
        assert "in iteration 1, no page was linked to by 2 or more" in text
        assert "by=site" in text

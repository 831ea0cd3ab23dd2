"""The topical crawl from the command line."""

import signal

import pytest

from tests.support.browser import launch_chromium, open_page
from tests.support.http_server import MockWebServer
from tests.support.process_runner import ROOT, CommandResult, run_cli, run_crawl, start_crawl
from tests.support.redis_server import RedisServer
from tests.support.subject_web import TopicWeb

WEB = TopicWeb(sites=40)
OPTIONS = WEB.get_topic_options(0) | {"max_pages": 90}


def list_on_topic_flags(rows):
    return [WEB.topic_by_address[row["url"].removeprefix("http://")] == 0 for row in rows]


@pytest.fixture(scope="module")
def topical(tmp_path_factory):
    with MockWebServer(WEB.pages) as web:
        run = run_crawl("topical", tmp_path_factory.mktemp("topical"), proxy=web.proxy, **OPTIONS)
    run.request_counts = web.count_requests()
    return run


def test_crawl_uses_the_page_budget_and_ranks_pages_by_relevance(topical):
    assert set(topical.request_counts.values()) == {1}
    assert sum("robots.txt" not in url for url in topical.request_counts) == 90
    ranked_rows = topical.read_table("relevance")
    assert list(ranked_rows[0])[:6] == ["rank", "url", "site", "title", "relevance", "similarity"]
    assert all(list_on_topic_flags(ranked_rows[:20]))
    assert not any(list_on_topic_flags(ranked_rows[-20:]))
    assert set(topical.core) == {
        row["site"] for row in ranked_rows if float(row["relevance"]) >= 0.4
    }
    assert topical.ties


def test_report_has_a_map_ranked_pages_and_charts(topical):
    with launch_chromium() as browser, open_page(browser, topical.out / "report.html") as report:
        report.locator("#line-charts [data-ready]").nth(1).wait_for()
        assert topical.read_table("relevance")[0]["title"] in report.inner_text("#topic")
        assert "topical crawl with the strategy “adaptive”" in report.inner_text("#paragraph")
        assert report.locator("#map").is_visible()


def test_killed_crawl_resumes_over_redis_with_identical_tables(topical, web, out, tmp_path):
    web.pages |= WEB.pages
    web.latency = 0.05
    with start_crawl("topical", out, proxy=web.proxy, **OPTIONS) as process:
        web.wait_for_requests(60)
        process.send_signal(signal.SIGKILL)
    web.latency = 0
    with RedisServer(tmp_path) as redis:
        settings = {"REDIS_URL": redis.url}
        run = run_crawl("topical", out, proxy=web.proxy, workers=2, settings=settings)
    assert run.tables == topical.tables


def test_reanalysis_accepts_a_new_threshold_and_rejects_a_new_topic(topical, tmp_path):
    run_cli("analyse", topical.out, "--out", tmp_path / "same")
    assert CommandResult(0, "", "", tmp_path / "same").tables == topical.tables
    run_cli("analyse", topical.out, "--min-relevance", 0.95, "--out", tmp_path / "strict")
    assert set() < set(CommandResult(0, "", "", tmp_path / "strict").core) < set(topical.core)
    rejected_run = run_cli("analyse", topical.out, "--description", "coal", expect=2)
    assert "needs a new crawl" in rejected_run.stderr


def test_saved_pages_serve_as_examples(web, out, tmp_path):
    web.pages |= WEB.pages
    (directory := tmp_path / "saved").mkdir()
    for index, url in enumerate(WEB.list_topic_pages(0)[:3]):
        (directory / f"{index}.html").write_text(WEB.pages[url])
    options = {"seeds": OPTIONS["seeds"], "examples": directory, "max_pages": 50}
    assert all(
        list_on_topic_flags(
            run_crawl("topical", out, proxy=web.proxy, **options).read_table("relevance")[:10]
        )
    )


def run_custom_strategy(source, directory, web, *extra_arguments, expect=0):
    web.pages |= WEB.pages
    (directory / "mine.py").write_text(source)
    options = [f"{name}={OPTIONS[name]}" for name in ("keywords", "description")]
    options += ["--seeds", *OPTIONS["seeds"], "max_pages=40", "delay=0", "allow_private=true"]
    command = "topical", *options, "out=own", "strategy=mine.Mine", *extra_arguments
    return run_cli(*command, cwd=directory, proxy=web.proxy, expect=expect)


def test_documented_strategy_runs_and_reanalysis_does_not_import_it(web, tmp_path):
    source = (ROOT / "docs/topical.md").read_text().split("```python\n")[1].split("```")[0]
    run_custom_strategy(source, tmp_path, web)
    assert all(
        list_on_topic_flags(CommandResult(0, "", "", tmp_path / "own").read_table("relevance")[:5])
    )
    (tmp_path / "mine.py").write_text("raise SystemExit('imported')")
    run_cli("analyse", "own", "--min-relevance", "0.8", cwd=tmp_path)
    run_cli("map", "own", "--output", "map.svg", cwd=tmp_path)


def test_failing_strategy_reports_its_line_and_is_not_imported_on_resume(web, tmp_path):
    source = "class Mine:\n    def score(self, page, link):\n        return 1 / 0\n"
    failed = run_custom_strategy(source, tmp_path, web, expect=1)
    assert 'mine.py", line 3' in failed.stderr
    (tmp_path / "mine.py").write_text("raise SystemExit('imported')")
    resumed = run_cli("topical", "out=own", cwd=tmp_path, proxy=web.proxy, expect=2)
    assert "Name it again" in resumed.stderr


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("strategy=bestfirst", "Did you mean best-first?"),
        ("strategy=nowhere.Mine", "cannot be imported"),
        ("strategy=os.system", "must be a class"),
        ("description=topic.txt", "There is no file topic.txt"),
        ("examples=just some words", "examples has no URL"),
    ],
)
def test_invalid_option_is_reported_and_nothing_is_written(option, message, tmp_path):
    name, value = option.split("=")
    command = "topical", "seeds=a.org", "keywords=wind", f"--{name}", value
    assert message in run_cli(*command, cwd=tmp_path, expect=2).stderr
    assert not list(tmp_path.iterdir())

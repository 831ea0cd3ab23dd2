"""`issuespider evaluate` against a small web of birds and trains."""

import signal
from threading import Event

import pytest

from analysis.evaluation.options import DEFAULT_STRATEGIES
from tests.support.browser import launch_chromium, open_page
from tests.support.http_server import MockResponse, MockWebServer, make_page, make_redirect
from tests.support.process_runner import Process

BIRDS, TRAINS = "owl hawk wren nest feather", "tram rail coal engine station"
SPY = """
from pathlib import Path

class Spy:
    def score(self, page, link):
        Path("inputs.txt").write_text(f"{page.keywords} {page.description!r}")
        return None if "train" in link.url else page.similarity
"""


def make_article(words, *sites):
    return make_page(*(f"http://{site}.org/" for site in sites), title=words) + f"<p>{words}</p>"


def create_web_server():
    pages = {
        "hub.org/": make_article("all sorts", "train0", "bird0", "disallowed", "old-train"),
        "disallowed.org/robots.txt": MockResponse("User-agent: *\nDisallow: /"),
        "old-bird.org/": make_redirect("http://bird2.org/"),  # listed, and never linked to
        "old-train.org/": make_redirect("http://train3.org/"),  # linked to, and never listed
        "island.org/": make_article(TRAINS),
    }
    for prefix, words in ("bird", BIRDS), ("train", TRAINS):
        for n in range(8):
            pages[f"{prefix}{n}.org/"] = make_article(words, f"{prefix}{(n + 1) % 8}")
    return MockWebServer(pages)


def write_topics(directory, deep_birds=("old-bird", "bird4", "nowhere"), deep_words="feather"):
    topics = [
        ("owl <b>hawk</script>", "nest", "hub", [["bird1"], deep_birds]),
        ("tram rail", "coal", "hub", [["train3"]]),
        ("tram", "coal", "island", [["island"], ["train1"]]),
        ("owl", "nest", "dead", [["bird1"]]),
    ]
    targets, seeds = [], []
    for n, (keywords, description, seed, depths) in enumerate(topics):
        header = [f"START({n}): http://directory.example/{n}/", f"KEYWORDS({n}): {keywords}"]
        seeds += [*header, f"DESCRIPTION({n}): {description}", f"URLs({n}):", f"http://{seed}.org/"]
        targets += header
        for depth, sites in enumerate(depths):
            targets += [f"DESCRIPTION({n}_{depth}): {deep_words if depth else description}"]
            targets += [f"URLs({n}_{depth}):", *(f"http://{site}.org/" for site in sites)]
    (directory / "targets.txt").write_text("\n".join(targets))
    (directory / "seeds.txt").write_text("\n".join(seeds))


def start_evaluation(web, directory, *arguments, results=1):
    command = ["issuespider", "evaluate", "--max-pages", "8", "--delay", "0", "--allow-private"]
    command += ["--out", "bench"]
    out = directory / "bench" / f"results-{results}"
    return Process([*command, *arguments], cwd=directory, proxy=web.proxy, out=out)


def run_evaluation(*arguments, expect=0, **options):
    run = start_evaluation(*arguments, **options).wait_for_result()
    assert run.exit_code == expect, run.stderr
    return run


def find_row(run, table, **keys):
    (match,) = (r for r in run.read_table(table) if all(r[k] == str(v) for k, v in keys.items()))
    return match


def list_selected_pages(run):
    return [(r["topic"], r["strategy"], r["url"]) for r in run.read_table("crawls")]


@pytest.fixture(scope="module")
def first_evaluation(tmp_path_factory):
    directory = tmp_path_factory.mktemp("evaluation")
    write_topics(directory)
    with create_web_server() as web:
        yield run_evaluation(web, directory), web, directory


def test_all_crawls_share_their_pages_and_obey_robots(first_evaluation):
    run, web, _ = first_evaluation
    assert set(web.count_requests().values()) == {1}
    assert "disallowed.org/" not in web.count_requests()
    assert {strategy for _, strategy, _ in list_selected_pages(run)} == set(DEFAULT_STRATEGIES)
    assert all(strategy in run.stdout for strategy in DEFAULT_STRATEGIES)
    assert "Left out, topic 3: No seed could be read" in run.stderr


def test_targets_add_up_by_depth_and_match_through_redirects(first_evaluation):
    run, *_ = first_evaluation
    birds = {"topic": 0, "strategy": "best-first"}
    sites = ["hub", "train0", "bird0", "bird1", "bird2", "bird3", "bird4", "bird5"]
    assert [
        url for topic, name, url in list_selected_pages(run) if (topic, name) == ("0", "best-first")
    ] == [f"http://{site}.org/" for site in sites]
    depth_0, depth_1 = (find_row(run, "curves", **birds, depth=depth, pages=8) for depth in (0, 1))
    assert (depth_0["target_recall"], depth_0["target_precision"]) == ("1.0", "0.125")
    assert (depth_1["target_recall"], depth_1["target_precision"]) == ("0.75", "0.375")
    assert float(depth_1["description_recall"]) > float(depth_0["description_recall"]) > 0
    assert float(depth_1["cpu_seconds"]) > 0
    moved = find_row(run, "crawls", topic=1, strategy="breadth-first", url="http://old-train.org/")
    assert (moved["led_to"], moved["target_depth"]) == ("http://train3.org/", "0")


def test_a_crawl_that_ends_early_stays_in_the_means(first_evaluation):
    run, *_ = first_evaluation
    keys = {"strategy": "best-first", "depth": 1, "pages": 8}
    assert find_row(run, "curves", topic=2, **keys)["target_precision"] == "0.125"
    precisions = [
        float(find_row(run, "curves", topic=n, **keys)["target_precision"]) for n in range(3)
    ]
    assert float(find_row(run, "means", **keys)["target_precision"]) == pytest.approx(
        sum(precisions) / 3, 1e-5
    )


def test_other_targets_and_an_interruption_change_no_crawl(first_evaluation, tmp_path):
    write_topics(tmp_path, deep_birds=("train5", "train6"), deep_words=TRAINS)
    with create_web_server() as web:
        is_requested, is_stopped, response = Event(), Event(), web.pages["bird3.org/"]

        def delay_response(_):
            is_requested.set()
            is_stopped.wait(60)
            return response

        web.pages["bird3.org/"] = delay_response
        process = start_evaluation(web, tmp_path)
        assert is_requested.wait(60)
        process.send_signal(signal.SIGINT)
        run = process.wait_for_result()
        is_stopped.set()
        assert run.exit_code == 130, run.stderr
        assert "run the same command" in run.stderr
        run = run_evaluation(web, tmp_path, "--crawls-at-once", "1", "--workers", "2")
    assert list_selected_pages(run) == list_selected_pages(first_evaluation[0])
    assert web.count_requests()["hub.org/"] == web.count_requests()["bird2.org/"] == 1


def test_a_later_run_uses_the_cache_and_keeps_earlier_results(first_evaluation):
    first_run, web, directory = first_evaluation
    tables, request_count = first_run.tables, len(web.requests)
    (directory / "mine.py").write_text(SPY)
    arguments = ["--strategies", "mine.Spy", "--topics", "0", "--keywords-only", "--max-pages", "5"]
    run = run_evaluation(web, directory, *arguments, results=2)
    assert [url for *_, url in list_selected_pages(run)][1:] == [
        f"http://bird{n}.org/" for n in range(4)
    ]
    assert (directory / "inputs.txt").read_text() == "('owl <b>hawk</script>',) ''"
    assert (first_run.tables, len(web.requests)) == (tables, request_count)
    assert b"mine.Spy" not in (directory / "bench" / "crawl.sqlite").read_bytes()

    assert "sites was host" in run_evaluation(web, directory, "--sites", "domain", expect=2).stderr
    assert (
        "No topic could be crawled"
        in run_evaluation(web, directory, "--topics", "3", expect=1).stderr
    )
    assert (directory / "bench" / "crawl.sqlite").exists()


def test_the_report_draws_curves_with_bands_offline(first_evaluation):
    with (
        launch_chromium() as browser,
        open_page(browser, first_evaluation[0].out / "report.html") as report,
    ):
        assert report.locator("#charts-0 figure").count() == 6
        traces = report.evaluate("document.querySelector('#charts-1 .js-plotly-plot').data")
        assert [trace["name"] for trace in traces if "name" in trace] == list(DEFAULT_STRATEGIES)
        assert [len(trace["y"]) for trace in traces if "fill" in trace] == [16] * 6
        assert "owl <b>hawk</script>" in report.inner_text("#topics")
        assert "Topic 3" in report.inner_text(".notice")

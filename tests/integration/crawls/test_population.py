"""The census and the sample from the command line."""

import signal
import threading

import pytest

from tests.issuespider.tools.training.test_corpora import write_model
from tests.support.browser import launch_chromium, open_page
from tests.support.http_server import MockWebServer, make_page, wait_until
from tests.support.process_runner import CommandResult, run_cli, run_crawl, start_crawl
from tests.support.redis_server import RedisServer
from tests.support.sample_sites import generate_random_web

PAGES, SEEDS = generate_random_web(sites=150, pages=1)
KNOWN_SITES = " ".join(f"s{n}.org" for n in range(0, 150, 3))
OPTIONS = {"seeds": SEEDS, "max_sites": 70, "known": KNOWN_SITES}


@pytest.fixture(scope="module")
def census(tmp_path_factory):
    with MockWebServer(PAGES) as web:
        return run_crawl("census", tmp_path_factory.mktemp("census"), proxy=web.proxy, **OPTIONS)


def test_census_tables_match_the_core_and_ties(census):
    sites = census.read_table("sites")
    assert list(sites[0])[:6] == ["site", "kept", "language", "probability", "inlinks", "wave"]
    assert sorted(row["site"] for row in sites if row["kept"] == "true") == sorted(census.core)
    assert len(census.core) == int(census.read_table("waves")[-1]["visited"]) == 70
    assert len(census.read_table("links")) == sum(census.ties.values())
    assert "95% interval" in census.stdout


def test_census_report_has_charts_and_a_coverage_estimate(census):
    with launch_chromium() as browser, open_page(browser, census.out / "report.html") as report:
        report.locator("#line-charts [data-ready]").nth(1).wait_for()
        assert report.locator("#line-charts .legendtext").all_text_contents()[:4] == [
            "found",
            "visited",
            "kept",
            "waiting",
        ]
        assert "capture and recapture" in report.inner_text("#census")
        assert "census of up to 70 sites" in report.inner_text("#paragraph")


def test_killed_census_resumes_over_redis_with_identical_tables(census, web, out, tmp_path):
    web.pages |= PAGES
    web.latency = 0.15
    with start_crawl("census", out, proxy=web.proxy, **OPTIONS) as process:
        web.wait_for_requests(50)
        process.send_signal(signal.SIGKILL)
    web.latency = 0.01
    with RedisServer(tmp_path) as redis:
        settings = {"REDIS_URL": redis.url}
        run = run_crawl("census", out, proxy=web.proxy, workers=2, settings=settings, **OPTIONS)
    assert run.tables == census.tables


def test_slow_host_does_not_block_the_next_batch(web, out):
    sites = [f"s{n:02}.org" for n in range(40)]
    may_respond = threading.Event()
    web.pages |= {f"{site}/": make_page() for site in sites}
    web.pages["hub.org/"] = make_page(*(f"http://{site}/" for site in sites))
    web.pages["s00.org/"] = lambda _: may_respond.wait(60) and make_page()
    options = {"seeds": "hub.org", "wave_share": 0.5, "tie_break": "name"}
    with start_crawl("census", out, proxy=web.proxy, **options) as process:
        wait_until(lambda: "s29.org/" in web.count_requests())
        may_respond.set()
        waves = {row["site"]: row["wave"] for row in process.wait_for_result().read_table("sites")}
    assert (waves["s00.org"], waves["s29.org"]) == ("2", "3")


def test_reanalysis_accepts_a_lower_ceiling_and_rejects_new_keywords(census, out):
    run_cli("analyse", census.out, "--max-sites", "30", "--out", out)
    assert set(CommandResult(0, "", "", out).core) < set(census.core)
    assert "needs a new crawl" in run_cli("analyse", census.out, "--keywords", "x", expect=2).stderr


def test_rejected_seeds_are_reported_with_the_reason(web, out):
    web.pages |= PAGES
    run = run_crawl("census", out, seeds=SEEDS, keywords="unicorn", proxy=web.proxy)
    assert "no seed passed the tests (no keyword: 4)" in run.stdout


def test_sample_writes_its_tables_and_report(web, out):
    web.pages |= PAGES
    run = run_crawl(
        "sample", out, seeds=SEEDS, waves=6, wave_size=8, sample_size=20, proxy=web.proxy
    )
    assert len({row["site"] for row in run.read_table("sample")}) == 20
    assert len(run.read_table("mixing")) == 6
    with launch_chromium() as browser, open_page(browser, out / "report.html") as report:
        report.locator("#line-charts [data-ready]").nth(4).wait_for()
        assert report.locator("#sample tbody tr").count() == 20


def test_map_is_coloured_by_term_frequency(web, out, tmp_path):
    texts = {"a.org": "wind " * 30, "b.org": "wind and sun " * 3, "c.org": "coal " * 30}
    web.pages |= {f"{site}/": f"<p>{text}{'other words ' * 40}" for site, text in texts.items()}
    run_crawl("interactor", out, seeds=[*texts, "dead.org"], keep_text="true", proxy=web.proxy)
    run_cli("map", out, "--terms", "Wind, sun", "--output", tmp_path / "m.html")
    with launch_chromium() as browser, open_page(browser, tmp_path / "m.html") as map_page:
        categories = map_page.evaluate(
            "view.categories.map(([name, , index]) => [name, view.scene.nodes[index].key])"
        )
        assert [site for _, site in categories] == ["a.org", "b.org", "c.org", "dead.org"]
        assert [name for name, _ in categories[2:]] == ["not used", "no text"]
        map_page.select_option("#colouring", "Use of sun")
        assert map_page.evaluate("view.scene.nodes[view.categories[0][2]].key") == "b.org"


def test_census_with_a_model_resumes_and_exports_without_the_model_file(web, out, tmp_path):
    sites = [f"s{n:02}.org" for n in range(30)]
    links = make_page(*(f"http://{site}/" for site in sites))
    web.pages |= {
        f"{site}/": f"{links}<p>{'wind' if n % 2 else 'coal'}" for n, site in enumerate(sites)
    }
    web.latency = 0.2
    model = write_model(tmp_path / "m.json", "wind")
    options = {"seeds": "s01.org", "model": model, "proxy": web.proxy}
    with start_crawl("census", out, **options) as process:
        web.wait_for_requests(12)
        process.send_signal(signal.SIGINT)
        assert process.wait_for_result().exit_code == 130
    web.latency = 0
    assert sorted(run_crawl("census", out, **options).core) == sites[1::2]
    model.unlink()
    run_cli("export", out)
    assert sorted(run_cli("harvest", f"{out}:p0.9").stdout.split()) == [
        f"http://{s}/" for s in sites[1::2]
    ]
    assert len(run_cli("harvest", f"{out}:p0").stdout.split()) == 30

"""Provisional reports of stopped crawls and of a running audit."""

import csv
import os
import signal
from contextlib import closing
from itertools import count

import pytest

import issuespider
from analysis.errors import UserError
from exports.output.atomic_write import write_csv
from issuespider.provisional.files import open_staging_directory, publish_files
from issuespider.storage.page_store import PageStore
from tests.integration.audit.test_audit_runs import read_audit_tables
from tests.support.audit_site import OPTIONS, SITE
from tests.support.browser import launch_chromium, open_page
from tests.support.http_server import wait_until
from tests.support.process_runner import ROOT, CommandResult, run_cli, run_crawl, start_crawl
from tests.support.request_blocking import block_requests
from tests.support.sample_sites import ISSUE_WEB, SEEDS, generate_random_web
from tests.support.subject_web import TopicWeb

RANDOM_PAGES, RANDOM_SEEDS = generate_random_web(sites=60, pages=2)
TOPIC_WEB = TopicWeb(sites=20)
# By mode: the pages, the options, and the number of pages that are served before the stop.
CASES = {
    "snowball": (RANDOM_PAGES, {"seeds": RANDOM_SEEDS, "degrees": 2}, 12),
    "interactor": (RANDOM_PAGES, {"seeds": RANDOM_SEEDS}, 5),
    "census": (RANDOM_PAGES, {"seeds": RANDOM_SEEDS}, 12),
    "sample": (RANDOM_PAGES, {"seeds": RANDOM_SEEDS, "waves": 8, "wave_size": 5}, 6),
    "topical": (TOPIC_WEB.pages, TOPIC_WEB.get_topic_options(0) | {"max_pages": 40}, 15),
}


def run_stopped_crawl(web, mode, out, should_block, **options):
    """Interrupt a crawl once it is blocked and has stored every page that was served."""
    served_addresses = []

    def record_request(address):
        if not (is_blocked := should_block(address)):
            served_addresses.append(address)
        return is_blocked

    with (
        block_requests(web, record_request) as blocked_addresses,
        start_crawl(mode, out, proxy=web.proxy, **options) as process,
    ):
        try:
            wait_until(lambda: blocked_addresses)
            wait_until(lambda: count_stored_pages(out) >= len(served_addresses))
        finally:
            process.send_signal(signal.SIGINT)
        return process.wait_for_result()


def count_stored_pages(out):
    with closing(PageStore.open_path(out)) as store:
        return store.count_pages()


def read_provisional_files(out):
    """Assert that every file is marked, and return them as a `CommandResult`."""
    files = CommandResult(0, "", "", out / "provisional")
    assert [path.name for path in out.iterdir() if path.suffix in (".csv", ".html")] == []
    assert files.tables
    for name in files.tables:
        with (files.out / name).open(encoding="utf-8", newline="") as file:
            header, *rows = csv.reader(file)
        assert header[-1] == "provisional"
        assert all(row[len(header) - 1 :] == ["true"] for row in rows)
    report = (files.out / "report.html").read_text()
    assert "<title>Provisional: " in report
    assert "The crawl had not finished by" in report
    for text in ("--fetch", "issuespider retry", "was reached: ", "ran out of sites"):
        assert text not in report
    return files


@pytest.mark.parametrize("mode", CASES)
def test_stopped_crawl_reports_offline_and_resumes_to_the_same_files(web, out, tmp_path, mode):
    pages, options, served_count = CASES[mode]
    web.pages |= pages
    baseline = run_crawl(mode, tmp_path / "baseline", proxy=web.proxy, **options)
    request_indexes = count()
    run_stopped_crawl(web, mode, out, lambda _: next(request_indexes) >= served_count, **options)
    store_bytes = (out / "crawl.sqlite").read_bytes()
    web.requests.clear()

    run_cli("report", out, proxy=web.proxy)
    files = read_provisional_files(out)
    assert files.tables.keys() == baseline.tables.keys()
    assert not web.requests
    assert (out / "crawl.sqlite").read_bytes() == store_bytes
    if mode in ("census", "sample"):
        assert 1 < len(files.read_table("waves")) < len(baseline.read_table("waves"))
    if mode != "sample":
        assert sum(row["outcome"] == "read" for row in files.pages.values()) == served_count

    assert run_crawl(mode, out, proxy=web.proxy, **options).tables == baseline.tables
    assert not files.out.exists()


def test_stopped_colink_crawl_reports_its_last_started_iteration(web, out):
    web.pages |= ISSUE_WEB
    stopped = run_stopped_crawl(
        web, "colink", out, lambda address: address == "d.com/report", seeds=SEEDS, iterations=3
    )
    assert f"run this:\n  issuespider report {out}\nTo go on" in stopped.stderr
    report_path = issuespider.write_report(out)
    files = read_provisional_files(out)
    assert report_path == files.out / "report.html"
    assert sorted(files.core) == ["c.org", "d.com"]
    with launch_chromium() as browser, open_page(browser, report_path) as page:
        assert "the core of iteration 1 of 3" in page.inner_text("#provisional")
    with pytest.raises(UserError, match=r"has not finished.*issuespider report"):
        issuespider.open_crawl(out)

    (files.out / "notes.txt").write_text("mine")
    run_crawl("colink", out, proxy=web.proxy)
    assert [path.name for path in files.out.iterdir()] == ["notes.txt"]
    assert f"Report: {out / 'report.html'}" in run_cli("report", out).stdout


def test_running_audit_reports_before_external_checks_and_replaces_the_report(web, out, tmp_path):
    web.pages |= SITE
    options = OPTIONS | {"proxy": web.proxy}
    baseline = run_crawl("audit", tmp_path / "baseline", **options)
    with start_crawl("audit", out, fail_on="broken", **options) as process:
        with block_requests(web, lambda address: address == "other.org/x"):
            notice = next(line for line in process.stderr if "had not finished" in line)
            assert f"Provisional report: {out}/provisional/report.html" in next(process.stderr)
            files = read_provisional_files(out)
            health, baseline_health = (
                {row["url"]: row["health"] for row in run.read_table("resources")}
                for run in (files, baseline)
            )
            broken_urls = {row["url"] for row in files.read_table("broken")}
        finished = process.wait_for_result()
    unchecked_urls = {"http://other.org/x", "http://other.org/gone"}
    assert "The site has been read. Not checked yet: 2 URLs on other sites." in notice
    assert health == baseline_health | dict.fromkeys(unchecked_urls, "not checked")
    assert broken_urls == {row["url"] for row in baseline.read_table("broken")} - unchecked_urls
    assert finished.exit_code == 3
    assert read_audit_tables(finished) == read_audit_tables(baseline)
    assert not files.out.exists()


def test_audit_stopped_inside_the_site_reports_no_sitemap_orphans(web, out):
    web.pages |= SITE
    run_stopped_crawl(web, "audit", out, lambda address: address == "site.org/deep", **OPTIONS)
    assert "on the site, any that they link to, and 5 URLs on" in run_cli("report", out).stdout
    files = read_provisional_files(out)
    health = {row["url"]: row["health"] for row in files.read_table("resources")}
    assert (health["http://site.org/"], health["http://site.org/deep"]) == ("fine", "not checked")
    assert "in the sitemap only" not in {row["problem"] for row in files.read_table("problems")}


def test_custom_strategy_is_imported_only_when_named_again(web, out, tmp_path):
    (tmp_path / "mine.py").write_text(
        "class Mine:\n    def score(self, page, link):\n        return 1.0\n"
    )
    pages, options, served_count = CASES["topical"]
    web.pages |= pages
    env, request_indexes = {"PYTHONPATH": f"{tmp_path}{os.pathsep}{ROOT}"}, count()
    options = options | {"strategy": "mine.Mine", "env": env}
    stopped = run_stopped_crawl(
        web, "topical", out, lambda _: next(request_indexes) >= served_count, **options
    )
    assert f"issuespider report {out} --strategy mine.Mine" in stopped.stderr
    assert "Name it again" in run_cli("report", out, env=env, expect=2).stderr
    run_cli("report", out, "--strategy", "mine.Mine", env=env)
    assert len(read_provisional_files(out).read_table("relevance")) == served_count


def test_crawl_without_pages_or_store_is_refused(web, out):
    web.pages |= ISSUE_WEB
    run_stopped_crawl(web, "colink", out, lambda _: True, seeds=SEEDS)
    assert "has not stored a page yet" in run_cli("report", out, expect=2).stderr
    assert [path.name for path in out.iterdir()] == ["crawl.sqlite"]
    with pytest.raises(UserError, match="is not a crawl's directory"):
        issuespider.write_report(out.parent)


def test_provisional_column_follows_fields_with_newlines_and_quotes(tmp_path):
    rows = [["url", "text"], ["a", 'one\n"two"\n\nthree'], ["b", '"']]
    with open_staging_directory(tmp_path) as staging_directory:
        write_csv(staging_directory / "links.csv", rows)
        path = publish_files(staging_directory, "").with_name("links.csv")
    with path.open(newline="") as file:
        assert list(csv.reader(file)) == [
            [*rows[0], "provisional"],
            *([*row, "true"] for row in rows[1:]),
        ]

"""A replayed crawl has the dates of its captures."""

import pytest

from tests.support.foreign_archives import build_response_record
from tests.support.http_server import make_page, wait_until
from tests.support.process_runner import run_cli, run_crawl
from tests.support.web_app import AppClient, AppServer


def replay_archive(directory, year, links, mode="interactor", seeds="a.org,b.org"):
    archive = directory / f"{year}.warc"
    archive.write_bytes(
        build_response_record("http://a.org/", make_page(*links), date=f"{year}-05-03T10:00:00Z")
        + build_response_record(
            "http://b.org/", make_page("http://a.org/"), date=f"{year}-06-04T10:00:00Z"
        )
    )
    return run_crawl(mode, directory / "crawls" / str(year), replay=archive, seeds=seeds).out


@pytest.fixture(scope="module")
def replays(tmp_path_factory):
    directory = tmp_path_factory.mktemp("dates")
    later_directory = replay_archive(directory, 2016, [])
    return replay_archive(directory, 2012, ["http://b.org/"]), later_directory


def test_analysis_has_the_capture_dates(replays, tmp_path):
    run_cli("analyse", replays[0], "--links=content", "--out", tmp_path)
    for directory in (replays[0], tmp_path):
        report = (directory / "report.html").read_text()
        assert "Captured 3 May 2012 to 4 June 2012" in report
        assert "(captured 3 May 2012 to 4 June 2012)" in report


def test_compare_orders_by_capture_date(replays, tmp_path):
    run_cli("compare", *reversed(replays), "--output", tmp_path)
    assert "1,2,b.org,fell," in (tmp_path / "changes.csv").read_text()
    assert "1: 3 May 2012 to 4 June 2012" in (tmp_path / "comparison.html").read_text()


@pytest.mark.parametrize("mode", ["audit", "sample"])
def test_audit_and_sample_have_the_capture_date(tmp_path, mode):
    directory = replay_archive(tmp_path, 2008, ["http://b.org/"], mode, "a.org")
    assert "ed 3 May 2008" in (directory / "report.html").read_text()


def test_app_shows_capture_dates_and_no_retry(replays):
    with AppServer(replays[0].parent) as app:
        app_client = AppClient(app)
        wait_until(lambda: "captured 3 May 2012 to 4 June 2012" in app_client.get_text("/crawls/"))
        assert "Retry what failed" not in app_client.get_text(f"/crawls/{app.get_newest_key()}/")
        assert (
            "can be retried"
            in app_client.post_fields(f"/crawls/{app.get_newest_key()}/retry/").text
        )

"""A complete crawl from other tools' archives."""

import pytest

from tests.support.foreign_archives import (
    COMPRESSORS,
    build_http_response,
    build_record,
    build_response_record,
    compress_per_record,
)
from tests.support.http_server import make_page
from tests.support.process_runner import run_crawl
from tests.support.sample_sites import generate_random_web

FIRST_RECORDS = [
    build_response_record(
        "https://www.a.org/robots.txt", "User-agent: *\nCrawl-delay: 999\nDisallow: /no"
    ),
    build_response_record(
        "https://www.a.org/", make_page("/no", "/busy", "/absent", "docs", "http://b.org/")
    ),
    build_response_record("https://www.a.org/no", make_page("http://hidden.org/")),
    build_record(
        "response", "https://www.a.org/busy", build_http_response("", 503, Retry_After=9999)
    ),
    build_response_record("https://www.a.org/docs/", make_page("more"), Payload_Digest="sha1:A"),
    build_response_record("https://www.a.org/docs/more", make_page("http://c.org/")),
]
SECOND_RECORDS = [
    build_response_record("<http://b.org/>", make_page("http://a.org/", "/copy/")),
    build_record("revisit", "http://b.org/copy/", build_http_response(), Payload_Digest="sha1:A"),
    build_response_record("http://b.org/copy/more", make_page("http://d.org/")),
    build_response_record("http://lost.org/", make_page("http://a.org/")),
]
# Otherwise the coordinator's own worker would finish before the child process started.
IDLE_COORDINATOR = """
import asyncio
from issuespider.frontier import subprocess_parent

class IdleWorker:
    def __init__(self, *_, **__):
        subprocess_parent.Worker = type(self)

    async def serve_tasks(self, source):
        await asyncio.Event().wait()
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    directory = tmp_path_factory.mktemp("foreign")
    (directory / "1.warc.gz").write_bytes(COMPRESSORS["whole"](FIRST_RECORDS))
    (directory / "2.warc.gz").write_bytes(compress_per_record(SECOND_RECORDS)[:-20])
    options = {"seeds": "a.org,b.org,lost.org", "degrees": 1, "depth": 3}
    return run_crawl("snowball", directory / "out", replay=directory / "*.gz", **options)


def test_links_are_followed_across_url_variants_and_files(run):
    assert set(run.ties) == {
        *(("a.org", "b.org"), ("a.org", "c.org"), ("b.org", "a.org"), ("b.org", "d.org"))
    }


def test_errors_and_missing_pages_have_outcomes(run):
    assert run.pages["https://www.a.org/busy"]["detail"] == "HTTP 503"
    for url in ("https://www.a.org/absent", "http://lost.org/"):
        row = run.pages[url]
        assert (row["outcome"], row["detail"]) == ("not fetched", "it is not in the archive")


def test_damage_is_reported_once(run):
    assert run.stderr.count("is damaged") == 1
    assert "2.warc.gz is damaged" in run.stderr


def test_replay_cannot_be_recorded(run, out):
    archive = run.out.parent / "1.warc.gz"
    rejected_run = run_crawl("snowball", out, seeds="a.org", replay=archive, record=True, expect=2)
    assert "record or replay, not both" in rejected_run.stderr
    assert not out.exists()


def test_child_processes_replay_the_archive(web, out, tmp_path):
    pages, seeds = generate_random_web()
    records = [build_response_record(f"http://{address}", html) for address, html in pages.items()]
    (tmp_path / "a.warc.gz").write_bytes(COMPRESSORS["whole"](records))
    (tmp_path / "idle.py").write_text(IDLE_COORDINATOR)
    options = {"seeds": seeds, "replay": tmp_path / "a.warc.gz", "proxy": web.proxy}
    parallel_run = run_crawl(
        "colink",
        out,
        workers=2,
        settings={"EXTENSIONS": '{"idle.IdleWorker": 1}'},
        env={"PYTHONPATH": str(tmp_path)},
        **options,
    )
    assert not web.requests
    assert {row["outcome"] for row in parallel_run.read_table("pages")} == {"read"}
    assert parallel_run.tables == run_crawl("colink", tmp_path / "alone", **options).tables

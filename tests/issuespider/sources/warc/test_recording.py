"""Recordings that are interrupted, shared between processes, or written to a full disk."""

import asyncio
import gzip
import signal
from collections import Counter

import pytest
from redis.asyncio import Redis

from analysis.errors import UserError
from analysis.records import Outcome, Page
from issuespider.frontier.redis.protocol import MAX_BACKLOG_BYTES, CrawlKeys
from issuespider.frontier.redis.report_buffer import ReportBuffer
from issuespider.protocol.messages import PageReport, encode_message
from issuespider.sources.warc.recorder import WarcRecorder
from issuespider.sources.warc.writing import Purpose, encode_failure
from tests.support.foreign_archives import (
    assert_valid_warc,
    build_response_record,
    compress_per_record,
    read_records,
)
from tests.support.http_server import make_page
from tests.support.process_runner import run_crawl, start_crawl
from tests.support.redis_server import RedisServer
from tests.support.sample_sites import generate_random_web

PAGES, SEEDS = generate_random_web()
CRASHING_MIDDLEWARE = """
import os

class Poison:
    def process_request(self, request):
        if request.url.endswith("/poison"):
            os._exit(9)
"""


def assert_replay_matches(live, tmp_path, mode="colink", seeds=SEEDS):
    path = live.out / "crawl.warc.gz"
    assert_valid_warc(path)
    captures = Counter(
        record.url for record in read_records(path) if record.record_type != "request"
    )
    assert set(captures.values()) == {1}
    assert run_crawl(mode, tmp_path / "again", seeds=seeds, replay=path).tables == live.tables


def test_recording_survives_kills_and_interruptions(web, out, tmp_path):
    web.pages |= PAGES
    web.latency = 0.02
    options = {"seeds": SEEDS, "proxy": web.proxy, "record": True}
    path = out / "crawl.warc.gz"
    for stop_signal, workers in ((signal.SIGINT, 2), (signal.SIGKILL, 1)):
        process = start_crawl("colink", out, workers=workers, **options)
        web.wait_for_requests(len(web.requests) + 40)
        process.send_signal(stop_signal)
        assert process.wait_for_result().exit_code != 0
        if stop_signal == signal.SIGINT:
            assert_valid_warc(path)

    recorded_data = path.read_bytes()
    foreign_data = compress_per_record([build_response_record("http://a.org/", "")])
    path.write_bytes(foreign_data)
    assert "not this crawl's" in run_crawl("colink", out, expect=2, **options).stderr
    assert path.read_bytes() == foreign_data

    # A capture that was never stored, and then half a record.
    unstored = encode_failure("http://s9.org/x", Purpose.PAGE, 0, Outcome.TIMEOUT, "")
    path.write_bytes(recorded_data + unstored + unstored[:90])
    web.latency = 0
    live = run_crawl("colink", out, **options)
    assert "has lost" not in live.stderr
    assert b"s9.org/x" not in gzip.decompress(path.read_bytes())
    assert_replay_matches(live, tmp_path)


def test_coordinator_records_what_redis_workers_fetch(web, out, tmp_path):
    web.pages |= PAGES
    with RedisServer(tmp_path) as redis:
        options = {"proxy": web.proxy, "settings": {"REDIS_URL": redis.url}}
        with start_crawl("worker", None, delay=None, **options) as worker:
            try:
                live = run_crawl("colink", out, seeds=SEEDS, record=True, workers=0, **options)
            finally:
                worker.kill()
    assert_replay_matches(live, tmp_path)


def test_quarantined_page_replays_as_quarantined(web, out, tmp_path):
    web.pages |= {"a.org/": make_page("/poison", "/after", "http://b.org/"), "b.org/": make_page()}
    (tmp_path / "poison.py").write_text(CRASHING_MIDDLEWARE)
    options = {
        "seeds": "a.org,b.org",
        "proxy": web.proxy,
        "settings": {"DOWNLOADER_MIDDLEWARES": '{"poison.Poison": 1}'},
        "env": {"PYTHONPATH": str(tmp_path)},
    }
    for _ in range(8):
        live = start_crawl("interactor", out, record=True, **options).wait_for_result()
        if live.exit_code == 0:
            break
    assert live.pages["http://a.org/poison"]["outcome"] == "set aside"
    assert_replay_matches(live, tmp_path, "interactor", "a.org,b.org")


def test_foreign_file_with_the_warc_name_is_preserved(web, out):
    out.mkdir()
    (out / "crawl.warc.gz").write_bytes(b"")
    run = run_crawl("colink", out, seeds=SEEDS, record=True, proxy=web.proxy, expect=2)
    assert "not this crawl's" in run.stderr
    assert [(path.name, path.read_bytes()) for path in out.iterdir()] == [("crawl.warc.gz", b"")]


def test_crawl_that_reads_no_seed_keeps_no_recording(web, out):
    run_crawl("colink", out, seeds=SEEDS, record=True, proxy=web.proxy, expect=1)
    assert not out.exists()


def test_full_disk_leaves_only_complete_records(tmp_path, monkeypatch):
    def write_partially(data):
        write_bytes(data[:9])
        raise OSError(28, "No space left on device")

    recorder = WarcRecorder(tmp_path)
    write_bytes = recorder._file.write
    recorder.add_records(Purpose.PAGE, "http://a.org/", b"the first")
    recorder.add_records(Purpose.PAGE, "http://a.org/", b"from a second worker")
    monkeypatch.setattr(recorder._file, "write", write_partially)
    with pytest.raises(UserError, match="cannot be written: No space"):
        recorder.add_records(Purpose.PAGE, "http://b.org/", b"one too many")
    recorder.close()
    assert recorder.path.read_bytes() == b"the first"


def test_large_captures_wait_in_the_worker_while_redis_is_full(tmp_path):
    report = PageReport("", Page("http://a.org/", Outcome.READ), warc=bytes(3 << 20))
    keys = CrawlKeys.build_for_crawl("crawl")

    async def push_reports(redis):
        async with Redis.from_url(redis.url, protocol=2) as server:
            buffer = ReportBuffer(server, keys, "token", "worker")
            for _ in range(20):
                buffer.add_payload(encode_message(report))
            for _ in range(8):
                await buffer.flush_reports(b"")
            return buffer.is_full

    with RedisServer(tmp_path) as redis:
        redis.client.hset(keys.coordinator, "token", "token")
        assert asyncio.run(push_reports(redis))
        assert MAX_BACKLOG_BYTES <= int(redis.client.get(keys.backlog)) < 45 << 20

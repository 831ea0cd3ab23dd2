"""Reads other tools' archives, one URL at a time."""

import asyncio
import gzip
import pickle
import random
import tracemalloc
import zlib
from compression import zstd
from contextlib import ExitStack, closing

import brotli
import pytest

from analysis.records import Outcome
from issuespider.protocol.page_source import FetchError
from issuespider.protocol.request_kind import RequestKind
from issuespider.sources.warc.client import ArchiveClient
from issuespider.sources.warc.index import ArchiveIndex
from issuespider.sources.warc.reading import are_gzipped_records
from tests.support.foreign_archives import (
    COMPRESSORS,
    build_http_response,
    build_record,
    build_response_record,
    compress_per_record,
    encode_chunked,
)

URL = "http://a.org/"
BODY = b"<title>A</title><a href=/b>b</a>" * 9
LATER_DATE = "2021-01-01T00:00:00Z"
MAX_BYTES = 1000


class Archive:
    def __init__(self, index, path):
        self.damaged_count = asyncio.run(index.add_file(str(path)))
        self.client = ArchiveClient(index)

    def fetch_url(self, url=URL, **options):
        try:
            return asyncio.run(self.client.fetch_response(url, MAX_BYTES, **options))
        except FetchError as error:
            return error


@pytest.fixture
def open_archive(tmp_path):
    with ExitStack() as indexes:

        def create_archive(*records, compress=compress_per_record):
            (tmp_path / "a.warc").write_bytes(compress(records))
            index = indexes.enter_context(closing(ArchiveIndex(MAX_BYTES, tmp_path)))
            return Archive(index, tmp_path / "a.warc")

        yield create_archive


@pytest.mark.parametrize("compression", COMPRESSORS)
def test_every_file_compression_is_read(open_archive, compression):
    records = [build_response_record(f"{URL}{index}", BODY + b"%d" % index) for index in range(30)]
    archive = open_archive(*records, compress=COMPRESSORS[compression])
    assert archive.damaged_count == 0
    for index in reversed(range(30)):
        response = archive.fetch_url(f"{URL}{index}")
        assert (response.body, response.flags) == (BODY + b"%d" % index, [])


@pytest.mark.parametrize(
    "block",
    [
        build_http_response(encode_chunked(BODY), Transfer_Encoding="chunked"),
        build_http_response(gzip.compress(BODY), Content_Encoding="X-GZIP"),
        build_http_response(compress_per_record([BODY[:9], BODY[9:]]), Content_Encoding="gzip"),
        build_http_response(
            encode_chunked(gzip.compress(BODY)),
            Transfer_Encoding="chunked",
            Content_Encoding="gzip",
        ),
        build_http_response(zlib.compress(BODY), Content_Encoding="deflate"),
        build_http_response(zlib.compress(BODY, wbits=-15), Content_Encoding="deflate"),
        build_http_response(brotli.compress(BODY), Content_Encoding="br"),
        build_http_response(zstd.compress(BODY), Content_Encoding="zstd"),
        # Stored decoded, under the headers as they were sent.
        build_http_response(BODY, Transfer_Encoding="chunked", Content_Length=-1),
        *(
            build_http_response(BODY, Content_Encoding=coding)
            for coding in ("gzip", "deflate", "br", "zstd")
        ),
        b"HTTP/1.1 100 Continue\r\n\r\n" + build_http_response(BODY),
        b"HTTP/2 200\nnonsense\ncontent-type:\n text/html\n\n" + BODY,
    ],
    ids=lambda block: block[9:80].decode("ascii", "ignore").encode("unicode_escape").decode(),
)
def test_bodies_are_decoded(open_archive, block):
    assert open_archive(build_record("response", URL, block)).fetch_url().body == BODY


def test_corrupt_body_is_a_broken_response(open_archive):
    block = build_http_response(b"\x1f\x8b\x08\0" + BODY, Content_Encoding="gzip")
    assert (
        open_archive(build_record("response", URL, block)).fetch_url().outcome
        is Outcome.BROKEN_RESPONSE
    )


@pytest.mark.parametrize("compression", ["per record", "whole"])
def test_memory_does_not_grow_with_bodies(open_archive, compression):
    large_body = b"x" * (20 << 20)
    compressors = {"gzip": gzip.compress, "zstd": zstd.compress}
    compressors["br"] = lambda body: brotli.compress(body, quality=1)
    bombs = [
        build_record(
            "response",
            URL + coding,
            build_http_response(compress(large_body), Content_Encoding=coding),
        )
        for coding, compress in compressors.items()
    ]
    data = COMPRESSORS[compression]([*bombs, build_response_record(URL + "long", large_body)])
    tracemalloc.start()
    try:
        archive = open_archive(compress=lambda _: data)
        responses = [archive.fetch_url(URL + name) for name in [*compressors, "long"]]
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert [(response.body, response.flags) for response in responses] == [
        (large_body[:MAX_BYTES], ["cut"])
    ] * 4
    assert peak < 8 << 20


def test_resource_records_bracketed_uris_and_truncation_are_read(open_archive):
    archive = open_archive(
        build_record("resource", "metadata://gnu.org/log", b"log"),
        build_record("resource", "<HTTP://A.org:80>", BODY, content_type="text/html"),
        build_record("metadata", URL, b"outcome: timed out", LATER_DATE),
        build_response_record(URL + "a b#top", BODY, Truncated="time"),
        build_record("response", URL + "p", build_http_response(b"PNG", Content_Type="image/png")),
    )
    assert (archive.fetch_url().status, archive.fetch_url().body) == (200, BODY)
    assert archive.fetch_url(URL + "a%20b").flags == ["cut"]
    assert archive.fetch_url(URL + "p").body == b""


def test_latest_response_to_an_unconditional_get_is_used(open_archive):
    latest_date = "2022-01-01T00:00:00Z"
    archive = open_archive(
        build_response_record(URL, BODY, date=LATER_DATE),
        build_response_record(URL, "older"),
        build_record("response", URL, build_http_response("part", 206), latest_date),
        build_record("response", URL, build_http_response("", 304), latest_date),
        build_record("response", URL, b"no HTTP", latest_date),
        build_record("request", URL, b"POST / HTTP/1.1\r\n\r\n", Record_ID="<urn:1>"),
        build_response_record(URL, "posted", date=latest_date, Concurrent_To="<urn:1>"),
        build_response_record(URL, "", date=latest_date, Record_ID="<urn:2>"),
        build_record("request", URL, b"HEAD / HTTP/1.1\r\n\r\n", Concurrent_To="<urn:2>"),
    )
    assert archive.fetch_url().body == BODY
    assert archive.client.get_fetch_time(URL) == 1609459200


@pytest.mark.parametrize(
    ("url", "block", "fields"),
    [
        (URL + "b", build_http_response(), {"Payload_Digest": "sha1:abc", "Truncated": "length"}),
        (URL + "b", b"", {"Refers_To": "<urn:1>"}),
        (
            URL + "b",
            build_http_response(),
            {"Refers_To_Target_URI": URL, "Refers_To_Date": "2020-01-01T00:00Z"},
        ),
        (
            URL,
            build_http_response(status=304),
            {"Profile": "http://netpreserve.org/revisit/server-not-modified"},
        ),
    ],
)
def test_revisit_has_its_own_time_and_the_original_body(open_archive, url, block, fields):
    revisit = build_record("revisit", url, block, LATER_DATE, **fields)
    compressed = build_http_response(gzip.compress(BODY), Content_Encoding="gzip")
    original = build_record(
        "response", URL, compressed, Record_ID="<urn:1>", Payload_Digest="sha1:ABC"
    )
    archive = open_archive(revisit, original)
    response = archive.fetch_url(url)
    assert (response.status, response.body, response.flags) == (200, BODY, [])
    assert archive.client.get_fetch_time(url) == 1609459200
    assert "add the WARC that holds it" in open_archive(revisit).fetch_url(url).detail


def test_url_variant_replaces_a_page_but_not_robots_txt(open_archive):
    archive = open_archive(
        build_record(
            "response",
            "http://www.a.org/",
            build_http_response("", 301, Location="https://a.org/"),
            LATER_DATE,
        ),
        build_response_record("https://www.a.org/index.html", BODY),
        build_record(
            "response", URL + "moved", build_http_response("", 301, Location="https://a.org/moved")
        ),
        build_response_record(URL + "%7Eme", BODY),
        build_response_record("https://a.org/robots.txt", "User-agent: *\nDisallow: /"),
    )
    assert archive.fetch_url("https://a.org/").redirect == "https://www.a.org/index.html"
    assert archive.fetch_url(URL + "~me").redirect == URL + "%7Eme"
    assert archive.fetch_url("https://a.org/moved").outcome is Outcome.MISSING
    assert (
        archive.fetch_url(URL + "robots.txt", request_kind=RequestKind.ROBOTS).outcome
        is Outcome.MISSING
    )


def build_three_records():
    return [
        build_response_record(URL + name, BODY + random.Random(name).randbytes(500))
        for name in "abc"
    ]


def list_readable_names(archive):
    return "".join(
        name for name in "abc" if not isinstance(archive.fetch_url(URL + name), FetchError)
    )


@pytest.mark.parametrize("compression", COMPRESSORS)
def test_truncated_archive_keeps_its_complete_records(open_archive, compression):
    archive = open_archive(
        *build_three_records(), compress=lambda records: COMPRESSORS[compression](records)[:-200]
    )
    assert (list_readable_names(archive), archive.damaged_count) == ("ab", 1)


@pytest.mark.parametrize(
    "corrupt_record",
    [
        lambda record: gzip.compress(record)[:300],
        lambda record: gzip.compress(record)[:-8] + bytes(8),
        lambda record: gzip.compress(record.replace(b"Content-Length: ", b"Content-Length: 9")),
        lambda record: gzip.compress(record.replace(b"Content-Length: ", b"Content-Length: x")),
        lambda record: b"rubbish \x1f\x8b\x08 rubbish",
    ],
)
def test_records_after_damage_are_found(open_archive, corrupt_record):
    first, second, third = build_three_records()
    archive = open_archive(
        gzip.compress(first), corrupt_record(second), gzip.compress(third), compress=b"".join
    )
    assert (list_readable_names(archive), archive.damaged_count) == ("ac", 1)


def test_wrong_length_in_a_plain_file_loses_one_record(open_archive):
    first, second, third = build_three_records()
    archive = open_archive(first, second[:-200] + b"\r\n", third, compress=b"".join)
    assert (list_readable_names(archive), archive.damaged_count) == ("ac", 1)


def test_random_corruption_gives_a_response_or_an_outcome(open_archive):
    generator = random.Random(1)
    for compress in [*COMPRESSORS.values()] * 25:
        data = bytearray(compress(build_three_records()))
        for _ in range(3):
            offset = generator.randrange(len(data))
            data[offset : offset + generator.randrange(3)] = generator.randbytes(
                generator.randrange(3)
            )
        response = open_archive(data, compress=b"".join).fetch_url(URL + "b")
        assert (
            response.outcome is Outcome.MISSING
            if isinstance(response, FetchError)
            else response.status
        )


def test_only_complete_records_are_accepted_from_a_worker():
    complete_data = compress_per_record(
        [build_response_record(URL, BODY * 5000), *build_three_records()]
    )
    assert are_gzipped_records(complete_data)
    for data in (
        complete_data[:-1],
        complete_data + b"x",
        gzip.compress(b"text"),
        build_three_records()[0],
    ):
        assert not are_gzipped_records(data)


def test_pickled_index_reads_the_spool_file_until_it_is_closed(tmp_path):
    path = tmp_path / "a.warc.gz"
    path.write_bytes(COMPRESSORS["whole"](build_three_records()))
    Archive(ArchiveIndex(MAX_BYTES, tmp_path), path)  # never closed, as after a kill
    (spool_path,) = set(tmp_path.iterdir()) - {path}
    spool_size = spool_path.stat().st_size
    with closing(ArchiveIndex(MAX_BYTES, tmp_path)) as index:
        archive = Archive(index, path)
        archive.client = ArchiveClient(pickle.loads(pickle.dumps(index)))
        assert list_readable_names(archive) == "abc"
        assert spool_path.stat().st_size == spool_size
    assert list(tmp_path.iterdir()) == [path]

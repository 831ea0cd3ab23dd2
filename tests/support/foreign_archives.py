"""WARC records as other tools write them, and warcio as an independent reader."""

import gzip
from typing import NamedTuple

from warcio.archiveiterator import ArchiveIterator

from tests.support.process_runner import Process


def build_record(record_type, url, block, date="2020-01-01T00:00:00Z", **fields):
    warc_fields = {"Type": record_type, "Target_URI": url, "Date": date} | fields
    content_type = warc_fields.pop("content_type", "application/http")
    lines = [f"WARC-{name.replace('_', '-')}: {value}" for name, value in warc_fields.items()]
    lines += [f"Content-Type: {content_type}", f"Content-Length: {len(block)}"]
    return "\r\n".join(["WARC/1.0", *lines, "", ""]).encode() + block + b"\r\n\r\n"


def build_http_response(body=b"", status=200, **headers):
    headers = {"Content_Type": "text/html"} | headers
    lines = "".join(f"{name.replace('_', '-')}: {value}\r\n" for name, value in headers.items())
    body = body.encode() if isinstance(body, str) else body
    return f"HTTP/1.1 {status} X\r\n{lines}\r\n".encode() + body


def build_response_record(url, body, **fields):
    return build_record("response", url, build_http_response(body), **fields)


def encode_chunked(body, size=7):
    parts = [body[offset : offset + size] for offset in range(0, len(body), size)]
    return b"".join(b"%x;x=y\r\n%b\r\n" % (len(part), part) for part in parts) + b"0\r\n\r\n"


def compress_per_record(records):
    return b"".join(map(gzip.compress, records))


def compress_in_blocks(records):
    """Compress `records` in fixed-size blocks that ignore record boundaries, as bgzip does."""
    data = b"".join(records)
    return compress_per_record(data[offset : offset + 97] for offset in range(0, len(data), 97))


COMPRESSORS = {
    "plain": b"".join,
    "per record": compress_per_record,
    "whole": lambda records: gzip.compress(b"".join(records)),
    "blocks": compress_in_blocks,
}


class ParsedRecord(NamedTuple):
    record_type: str
    url: str
    fields: object
    headers: object
    body: bytes


def read_records(path):
    with path.open("rb") as file:
        return [
            ParsedRecord(
                record.rec_type,
                record.rec_headers["WARC-Target-URI"],
                record.rec_headers,
                record.http_headers,
                record.content_stream().read(),
            )
            for record in ArchiveIterator(file)
        ]


def assert_valid_warc(path):
    gzip.decompress(path.read_bytes())  # warcio does not detect a truncated last member
    run = Process(["warcio", "check", "-v", path]).wait_for_result()
    assert (run.exit_code, run.stderr) == (0, ""), run.stdout
    assert run.stdout.count("digest pass") == len(read_records(path))

"""Parses an archived HTTP response, whose body is as sent, or decoded under stale headers."""

import re
from typing import NamedTuple

from scrapy.http import Headers

from issuespider.sources.http.decoding import BodyDecoder, list_codings
from issuespider.sources.http.framing import HEAD_END, parse_head

_STATUS_LINE = re.compile(rb"\s*HTTP/[\d.]+ +(\d{3})")
_CHUNK_HEADER = re.compile(rb"(?:\r?\n)?([0-9a-fA-F]{1,15})[ \t]*(?:;[^\r\n]*)?\r?\n")


class HttpMessage(NamedTuple):
    status: int
    headers: Headers
    body: bytes


def parse_response(block: bytes) -> HttpMessage | None:
    """Return the final HTTP response in a record's `block`, or None if it has none."""
    offset = 0
    while status := _STATUS_LINE.match(block, offset):
        end = HEAD_END.search(block, status.end())
        head_end, offset = end.span() if end else (len(block), len(block))
        if status[1].startswith(b"1") and _STATUS_LINE.match(block, offset):
            continue  # an interim response
        head = parse_head(block[status.start() : head_end])
        return HttpMessage(head.status, Headers(head.headers), block[offset:])
    return None


def decode_body(message: HttpMessage, max_bytes: int) -> BodyDecoder:
    """Decode the body of `message` until it exceeds `max_bytes`. Raise DecodingError if corrupt."""
    values = [
        *message.headers.getlist("Content-Encoding"),
        *message.headers.getlist("Transfer-Encoding"),
    ]
    is_chunked = any(b"chunked" in value.lower() for value in values)
    decoder = BodyDecoder(list_codings(values), max_bytes)
    decoder.feed_data(_decode_chunks(message.body) if is_chunked else message.body, is_last=True)
    return decoder


def _decode_chunks(body: bytes) -> bytes:
    if not _CHUNK_HEADER.match(body):
        return body
    decoded_body, offset = bytearray(), 0
    while (line := _CHUNK_HEADER.match(body, offset)) and (size := int(line[1], 16)):
        offset = line.end() + size
        decoded_body += body[line.end() : offset]
    return bytes(decoded_body)

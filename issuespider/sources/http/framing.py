"""Parse HTTP/1 responses as tolerantly as browsers do.

aiohttp's parser rejects many responses that browsers read. `ResponseNormalizer` sits between the
transport and aiohttp, parses the head itself, and passes on only a well-framed body. So a
malformed response needs no second request and no second client.
"""

import asyncio
import re
from typing import NamedTuple, Self

from aiohttp.connector import Connection

MAX_HEAD_BYTES = 256 << 10  # Chromium's limit
HEAD_END = re.compile(rb"\n\r?\n")

_MAX_CHUNK_LINE_BYTES = 16 << 10
_RESPONSE_START = re.compile(rb"\s*+.{0,4}?(?=HTTP)", re.IGNORECASE | re.DOTALL)
_START_AFTER_SURPLUS = re.compile(rb"(?=HTTP/1\.[01] \d{3})")
_STATUS_LINE = re.compile(rb"\s*HTTP(?:/(\d(?:\.\d)?))?\S*[ \t]*(\d{3})?(.*)", re.IGNORECASE)
_FOLD = re.compile(rb"\n[ \t]+")
_HEADER = re.compile(rb"[\r\n]([\w!#$%&'*+.^`|~-]++)[ \t]*+:[ \t]*+([^\r\n]*+)")
_CHUNK_SIZE = re.compile(rb"([0-9a-fA-F]++)[ \t]*+(?:;.*|\r)?")
_BODILESS_STATUSES = frozenset({101, 204, 205, 304})


class ResponseHead(NamedTuple):
    version: str
    status: int
    reason: str
    headers: dict[bytes, list[bytes]]  # by lower-case name

    def list_tokens(self, name: bytes) -> list[bytes]:
        """Return the comma-separated, lower-case values of all headers called `name`."""
        if name not in self.headers:
            return []
        return [token.strip() for token in b",".join(self.headers[name]).lower().split(b",")]


class FramingError(Exception):
    """The bytes received do not delimit one response."""


def parse_head(data: bytes) -> ResponseHead:
    """Parse `data`, a status line and header lines. Lines that are not headers are skipped."""
    data = data.replace(b"\0", b" ").replace(b"\r\n", b"\n")
    status_line = _STATUS_LINE.match(data)
    if not status_line:
        raise FramingError(f"expected a status line; got {data[:20]!r}")
    headers: dict[bytes, list[bytes]] = {}
    for name, value in _HEADER.findall(_FOLD.sub(b" ", data[status_line.end() :])):
        headers.setdefault(name.lower(), []).append(value.strip())
    version, status, reason = status_line.groups()
    return ResponseHead(
        (version or b"1.0").decode(),
        int(status or 200),
        reason.strip().decode(errors="replace"),
        headers,
    )


class ResponseNormalizer(asyncio.Protocol):
    """The protocol of one connection. `head` is that of its current response, once received."""

    def __init__(self, connection: Connection) -> None:
        assert connection.transport and connection.protocol is not None
        self._transport, self._aiohttp = connection.transport, connection.protocol
        self._buffer = bytearray()  # an incomplete head or chunk-size line
        self._request_count = 0
        self._is_head_request = self._is_chunked = self._is_complete = False
        self._remaining_bytes = 0  # of the body, or of the current chunk
        self.head: ResponseHead | None = None
        self.is_close_delimited = False

    @classmethod
    def attach_to_connection(cls, connection: Connection, method: str) -> Self:
        """Return the normalizer of `connection`, ready for the response to a `method` request."""
        assert connection.transport
        normalizer = connection.transport.get_protocol()
        if not isinstance(normalizer, cls):
            normalizer = cls(connection)
            connection.transport.set_protocol(normalizer)
        normalizer._request_count += 1
        normalizer._is_head_request = method == "HEAD"
        normalizer.head, normalizer._is_complete = None, False
        return normalizer

    def data_received(self, data: bytes) -> None:
        if self._is_complete:
            if data.strip():  # unsolicited, so the connection must not be reused
                self._transport.close()
            return
        try:
            output = self._process_body(data) if self.head else self._process_head(data)
        except FramingError:
            self._transport.abort()  # aiohttp reports an incomplete response
        else:
            if output:
                self._aiohttp.data_received(output)

    def eof_received(self) -> None:
        # A redirect is complete without the blank line after its headers.
        if not self.head and self._buffer.endswith(b"\n") and _RESPONSE_START.match(self._buffer):
            head = parse_head(bytes(self._buffer[self._find_response_start() :]))
            if head.status // 100 == 3 and b"location" in head.headers:
                self.data_received(b"\n")
        self._aiohttp.eof_received()

    def connection_lost(self, exc: Exception | None) -> None:
        self._aiohttp.connection_lost(exc)

    def pause_writing(self) -> None:
        self._aiohttp.pause_writing()

    def resume_writing(self) -> None:
        self._aiohttp.resume_writing()

    def _find_response_start(self) -> int | None:
        if start := _RESPONSE_START.match(self._buffer):
            return start.end()
        if self._request_count > 1:  # the previous response's surplus bytes may arrive late
            start = _START_AFTER_SURPLUS.search(self._buffer)
        elif len(self._buffer.lstrip()) >= 8:
            raise FramingError("the response is not HTTP")
        return start.end() if start else None

    def _process_head(self, data: bytes) -> bytes:
        buffer = self._buffer
        buffer += data
        while (start := self._find_response_start()) is not None and (
            end := HEAD_END.search(buffer, start, MAX_HEAD_BYTES)
        ):
            head = parse_head(bytes(buffer[start : end.start()]))
            del buffer[: end.end()]
            if head.status // 100 != 1 or head.status == 101:  # not an interim response
                data = bytes(buffer)
                buffer.clear()
                return self._start_body(head) + self._process_body(data)
        if len(buffer) > MAX_HEAD_BYTES:
            raise FramingError(f"the head exceeds {MAX_HEAD_BYTES} bytes")
        return b""

    def _start_body(self, head: ResponseHead) -> bytes:
        """Choose the framing by RFC 9112, section 6.3, and return a head that says only that."""
        self.head = head
        self._is_chunked = self.is_close_delimited = False
        self._remaining_bytes = 0
        is_persistent = head.version >= "1.1"
        lengths = set(head.list_tokens(b"content-length"))
        if self._is_head_request or head.status in _BODILESS_STATUSES:
            framing = b"Content-Length: 0"
        elif is_persistent and b"chunked" in head.list_tokens(b"transfer-encoding"):
            framing, self._is_chunked = b"Transfer-Encoding: chunked", True
        elif len(lengths) > 1:
            raise FramingError("the Content-Length values differ")
        elif lengths and (length := lengths.pop()).isdigit() and len(length) <= 18:
            self._remaining_bytes = int(length)
            framing = b"Content-Length: %d" % self._remaining_bytes
        else:
            framing, self.is_close_delimited = b"Connection: close", True
        options = head.list_tokens(b"connection")
        is_persistent = (is_persistent or b"keep-alive" in options) and b"close" not in options
        if not is_persistent or head.status == 101:
            self._aiohttp.force_close()
        return b"HTTP/1.1 200 OK\r\n%b\r\n\r\n" % framing

    def _process_body(self, data: bytes) -> bytes:
        if self.is_close_delimited:
            return data
        if self._is_chunked:
            return self._process_chunks(data)
        body = data[: self._remaining_bytes]
        self._remaining_bytes -= len(body)
        if not self._remaining_bytes:
            self._finish_response(data[len(body) :])
        return body

    def _process_chunks(self, data: bytes) -> bytes:
        """Return the chunk data in `data` as one chunk, and the last chunk if it was reached."""
        if self._buffer:
            data = bytes(self._buffer) + data
            self._buffer.clear()
        body, index = bytearray(), 0
        while index < len(data) and not self._is_complete:
            if self._remaining_bytes:
                fragment = data[index : index + self._remaining_bytes]
                body += fragment
                index += len(fragment)
                self._remaining_bytes -= len(fragment)
            elif (line_end := data.find(b"\n", index)) < 0:
                if len(data) - index > _MAX_CHUNK_LINE_BYTES:
                    raise FramingError(f"a chunk-size line exceeds {_MAX_CHUNK_LINE_BYTES} bytes")
                self._buffer += data[index:]
                break
            else:
                line, index = data[index:line_end], line_end + 1
                if size := _CHUNK_SIZE.fullmatch(line):
                    self._remaining_bytes = int(size[1], 16)
                    if not self._remaining_bytes:
                        self._finish_response(data[index:])
                elif line.strip():
                    raise FramingError(f"expected a chunk size; got {line[:20]!r}")
        chunk = b"%x\r\n%b\r\n" % (len(body), bytes(body)) if body else b""
        return chunk + b"0\r\n\r\n" if self._is_complete else chunk

    def _finish_response(self, surplus: bytes) -> None:
        self._is_complete = True
        if surplus.strip():
            self._aiohttp.force_close()

"""Raw HTTP responses that break the standard. Each has the body `HTML`, in some encoding."""

import gzip
import zlib
from compression import zstd

import brotli

HTML = b'<!doctype html><title>Whole</title><a href="http://target.org/">link</a><p id="end">'
GZIP = gzip.compress(HTML)
TRAILING_BYTES = b"\r\n<!-- served in 0.1 s -->\0"
LENGTH = b"Content-Length: %d" % len(HTML)
CHUNKED = b"Transfer-Encoding: chunked"


def build_response(*headers, body=HTML, status=b"HTTP/1.1 200 OK", line_end=b"\r\n"):
    return line_end.join([status, *headers, b"Content-Type: text/html", b"", body])


def build_encoded(body, *codings):
    headers = (b"Content-Encoding: " + coding for coding in codings)
    return build_response(*headers, b"Content-Length: %d" % len(body), body=body)


def encode_chunks(body=HTML, size_line=b"%x\r\n", data_end=b"\r\n", end=b"0\r\n\r\n"):
    chunks = body[:20], body[20:]
    return b"".join(size_line % len(chunk) + chunk + data_end for chunk in chunks) + end


def build_chunked(*headers, **options):
    return build_response(CHUNKED, *headers, body=encode_chunks(**options))


# Chromium shows the whole page.
READABLE = {
    "duplicate-length": build_response(LENGTH, LENGTH),
    "length-list": build_response(LENGTH + b", %d" % len(HTML)),
    "invalid-length": build_response(b"Content-Length: many"),
    "negative-length": build_response(b"Content-Length: -1"),
    "empty-length": build_response(b"Content-Length:"),
    "overflowing-length": build_response(b"Content-Length: " + b"9" * 30),
    "space-in-name": build_response(b"X Powered By: PHP", LENGTH),
    "non-ascii-name": build_response(b"X-\xe9: 1", LENGTH),
    "empty-name": build_response(b": value", LENGTH),
    "no-colon": build_response(b"nonsense", LENGTH),
    "second-status-line": build_response(b"HTTP/1.1 200 OK", LENGTH),
    "space-before-colon": build_response(LENGTH.replace(b":", b" :"), body=HTML + TRAILING_BYTES),
    "folded": build_response(b"X-A: 1\r\n\t2", LENGTH.replace(b" ", b"\r\n ")),
    "folded-first-line": build_response(b" X-A: 1", LENGTH),
    "control-bytes": build_response(b"X-A: \x01\x0b\x7f", LENGTH),
    "non-ascii-value": build_response(b"X-A: \xe9\xff", LENGTH),
    "bare-cr": build_response(b"X-A: 1\r" + LENGTH),
    "duplicate-singletons": build_response(b"Server: a", b"Server: b", b"ETag: 1", b"ETag: 2"),
    "long-header": build_response(b"X-A: " + b"a" * 100_000, LENGTH),
    "many-headers": build_response(*[b"X-A: 1"] * 2000, LENGTH),
    "upgrade-offer": build_response(b"Upgrade: h2,h2c", b"Connection: Upgrade", LENGTH),
    "lf-only": build_response(LENGTH, line_end=b"\n"),
    "leading-blank-lines": b"\r\n\r\n" + build_response(LENGTH),
    "leading-bom": b"\xef\xbb\xbf" + build_response(LENGTH),
    "no-reason": build_response(LENGTH, status=b"HTTP/1.1 200"),
    "joined-reason": build_response(LENGTH, status=b"HTTP/1.1 200OK"),
    "non-ascii-reason": build_response(LENGTH, status=b"HTTP/1.1  200  Tr\xe8s \x01bien"),
    "lower-case-protocol": build_response(LENGTH, status=b"http/1.1 200 ok"),
    "version-2": build_response(LENGTH, status=b"HTTP/2 200"),
    "no-version": build_response(LENGTH, status=b"HTTP 200 OK"),
    "no-status-code": build_response(LENGTH, status=b"HTTP/1.1 OK"),
    "interim": b"HTTP/1.1 103 Early Hints\nbad line\n\n" + build_response(LENGTH),
    "bytes-after-body": build_response(LENGTH, body=HTML + TRAILING_BYTES),
    "response-after-body": build_response(LENGTH) + build_response(b"Content-Length: 1", body=b"x"),
    "length-and-chunked": build_chunked(b"Content-Length: 5"),
    "two-lengths-and-chunked": build_chunked(b"Content-Length: 5", b"Content-Length: 6"),
    "duplicate-chunked": build_chunked(CHUNKED),
    "chunked-lf-only": build_chunked(size_line=b"%x\n", data_end=b"\n", end=b"0\n\n"),
    "chunk-padding": build_chunked(size_line=b"%04X  \r\n"),
    "chunk-extension": build_chunked(size_line=b"%x;a b\r\n"),
    "invalid-trailer": build_chunked(end=b"0\r\nnonsense\r\n\r\n"),
    "bytes-after-chunks": build_chunked() + TRAILING_BYTES,
    "chunked-in-http-1.0": build_response(CHUNKED, status=b"HTTP/1.0 200 OK"),
    "transfer-identity": build_response(b"Transfer-Encoding: identity", LENGTH),
    "x-gzip": build_encoded(GZIP, b"x-gzip"),
    "upper-case-gzip": build_encoded(GZIP, b"GZIP"),
    "bytes-after-gzip": build_encoded(GZIP + TRAILING_BYTES, b"gzip"),
    "gzip-without-trailer": build_encoded(GZIP[:-8], b"gzip"),
    "gzip-wrong-checksum": build_encoded(GZIP[:-8] + bytes(8), b"gzip"),
    "gzip-twice": build_encoded(gzip.compress(GZIP), b"gzip", b"gzip"),
    "stacked-codings": build_encoded(brotli.compress(GZIP), b"gzip, br"),
    "chunked-gzip": build_chunked(b"Content-Encoding: gzip", body=GZIP + TRAILING_BYTES),
    "zlib-deflate": build_encoded(zlib.compress(HTML) + TRAILING_BYTES, b"deflate"),
    "raw-deflate": build_encoded(zlib.compress(HTML, wbits=-15), b"deflate"),
    "bytes-after-brotli": build_encoded(brotli.compress(HTML) + TRAILING_BYTES, b"br"),
    "zstd-frames": build_encoded(zstd.compress(HTML[:20]) + zstd.compress(HTML[20:]), b"zstd"),
    **{
        f"coding-{coding}": build_encoded(HTML, coding.encode())
        for coding in ("", "identity", "none", "UTF-8")
    },
}
# Chromium does not show the page, but the body is unambiguous.
RECOVERABLE = {
    "nul-in-value": build_response(b"X-A: \0", LENGTH),
    "gzip-declared-twice": build_encoded(GZIP, b"gzip", b"gzip"),
    "gzip-and-identity": build_encoded(GZIP, b"gzip, identity"),
    "gzip-members": build_encoded(gzip.compress(HTML[:20]) + gzip.compress(HTML[20:]), b"gzip"),
}
# Incomplete, corrupt or ambiguous.
BROKEN = {
    "short-body": build_response(LENGTH, body=HTML[:-20]),
    "short-chunk": build_response(CHUNKED, body=encode_chunks()[:-20]),
    "no-last-chunk": build_chunked(end=b""),
    "invalid-chunk-size": build_chunked(size_line=b"z%x\r\n"),
    "corrupt-brotli": build_encoded(b"\x01\xff" * 50, b"br"),
    "short-head": b"HTTP/1.1 200 OK\r\nContent-Ty",
    "conflicting-lengths": build_response(LENGTH, b"Content-Length: 5"),
    "gzip-declared-only": build_encoded(HTML, b"gzip"),
    "corrupt-gzip": build_encoded(GZIP[:10] + b"\xff" * 50, b"gzip"),
    "short-gzip-until-close": build_response(b"Content-Encoding: gzip", body=GZIP[:-30]),
    "endless-head": build_response(*[b"X-A: " + b"a" * 1000] * 300),
    "not-http": b"SSH-2.0-OpenSSH_9.6\r\n",
}

"""Encodes WARC 1.1 records. Each is a gzip member, so they can be concatenated."""

import hashlib
import uuid
from base64 import b32encode
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from enum import StrEnum

from scrapy.http import Response
from zlib_ng import zlib_ng

from analysis.records import Outcome
from analysis.urls.parsing import get_origin
from issuespider.protocol.bodies import PDF_START
from issuespider.sources.http.decoding import list_codings
from issuespider.sources.http.download_handler import Exchange

# Extension fields, which the standard requires other readers to ignore.
PURPOSE_FIELD = "Issuespider-Purpose"
CERTIFICATE_ERROR_FIELD = "Issuespider-Certificate-Fault"
RENDERING_FIELD = "Issuespider-Rendering"

_COMPRESSION_LEVEL = 2
_WARC_FIELDS = "application/warc-fields"
# They describe the body as it was sent, not as it is stored.
_TRANSFER_HEADERS = {
    b"content-length",
    b"transfer-encoding",
    b"content-md5",
    b"content-digest",
    b"repr-digest",
    b"digest",
}
# Any other request header comes from the user's settings or middlewares, and may be a secret.
_PUBLIC_HEADERS = {"host", "user-agent", "accept", "accept-encoding", "accept-language", "from"}
_REDACTED = "(withheld)"
_NEWLINES_TO_SPACES = bytes.maketrans(b"\r\n", b"  ")


class Purpose(StrEnum):
    """Why a URL was requested. One URL can be both a page and a robots.txt."""

    PAGE = "page"
    ROBOTS = "robots"
    RENDERING = "rendering"


def encode_warcinfo(filename: str, time: float, metadata: Mapping[str, str]) -> bytes:
    """Return the warcinfo record of `filename`, with `metadata` as its block."""
    fields = {
        "WARC-Date": _format_date(time),
        "WARC-Filename": filename,
        "Content-Type": _WARC_FIELDS,
    }
    return _encode_record("warcinfo", fields, _encode_fields(metadata.items()))


def encode_failure(url: str, purpose: Purpose, time: float, outcome: Outcome, detail: str) -> bytes:
    """Return a metadata record for a request to `url` that got no usable response."""
    fields = _build_capture_fields(url, purpose, time) | {"Content-Type": _WARC_FIELDS}
    return _encode_record(
        "metadata", fields, _encode_fields([("outcome", outcome), ("detail", detail)])
    )


def encode_exchange(url: str, purpose: Purpose, time: float, response: Response) -> bytes:
    """Return the request record and the response record of `response`."""
    # There is none if a middleware created the response.
    exchange: Exchange | None = response.meta.get("exchange")
    body = response.body or (PDF_START if "pdf" in response.flags else b"")
    response_id = _generate_record_id()
    fields = _build_capture_fields(url, purpose, time) | {
        "WARC-Record-ID": response_id,
        "Content-Type": "application/http; msgtype=response",
        "WARC-Payload-Digest": _compute_digest(body),
    }
    if "cut" in response.flags:
        fields["WARC-Truncated"] = "length"
    elif exchange and exchange.has_unread_body:
        fields["WARC-Truncated"] = "unspecified"
    if certificate_error := response.meta.get("certificate_error"):
        fields[CERTIFICATE_ERROR_FIELD] = certificate_error
    response_record = _encode_record(
        "response", fields, _encode_response_head(response, exchange, len(body)), body
    )
    if exchange is None:
        return response_record
    fields = _build_capture_fields(url, purpose, time) | {
        "WARC-Concurrent-To": response_id,
        "Content-Type": "application/http; msgtype=request",
    }
    return _encode_record("request", fields, _encode_request_head(url, exchange)) + response_record


def encode_conversion(url: str, time: float, dom: bytes, metadata: str) -> bytes:
    """Return a conversion record with `dom`, the rendered HTML of `url`."""
    fields = _build_capture_fields(url, Purpose.RENDERING, time)
    fields |= {"Content-Type": "text/html; charset=utf-8", RENDERING_FIELD: metadata}
    return _encode_record("conversion", fields, dom)


def encode_record_head(fields: Mapping[str, str]) -> bytes:
    """Return the version line and header `fields` of a record."""
    return b"WARC/1.1\r\n" + _encode_fields(fields.items()) + b"\r\n"


def _encode_request_head(url: str, exchange: Exchange) -> bytes:
    headers = (
        (name, value if name.lower() in _PUBLIC_HEADERS else _REDACTED)
        for name, value in exchange.headers
        if not name.lower().startswith("proxy-")
    )
    target = url[len(get_origin(url)) - 1 :]
    return f"{exchange.method} {target} HTTP/1.1\r\n".encode() + _encode_fields(headers) + b"\r\n"


def _encode_response_head(response: Response, exchange: Exchange | None, length: int) -> bytes:
    version, reason = (exchange.version, exchange.reason) if exchange else ("1.1", "")
    lines = [f"HTTP/{version} {response.status:03} {reason}".encode(errors="replace")]
    for name, values in response.headers.items():
        lower_name = name.lower()
        for value in values:
            was_decoded = lower_name == b"content-encoding" and list_codings([value])
            prefix = b"X-Crawler-" if was_decoded or lower_name in _TRANSFER_HEADERS else b""
            stored_value = _REDACTED.encode() if lower_name == b"set-cookie" else value
            lines.append(prefix + name + b": " + stored_value)
    lines.append(b"Content-Length: %d" % length)
    return b"".join(line.translate(_NEWLINES_TO_SPACES) + b"\r\n" for line in lines) + b"\r\n"


def _build_capture_fields(url: str, purpose: Purpose, time: float) -> dict[str, str]:
    return {"WARC-Date": _format_date(time), "WARC-Target-URI": url, PURPOSE_FIELD: purpose}


def _encode_record(record_type: str, fields: Mapping[str, str], *block: bytes) -> bytes:
    head = {"WARC-Type": record_type, "WARC-Record-ID": _generate_record_id(), **fields}
    head |= {
        "WARC-Block-Digest": _compute_digest(*block),
        "Content-Length": str(sum(map(len, block))),
    }
    return zlib_ng.compress(
        b"".join([encode_record_head(head), *block, b"\r\n\r\n"]), _COMPRESSION_LEVEL, wbits=31
    )


def _encode_fields(fields: Iterable[tuple[str, str]]) -> bytes:
    lines = (f"{name}: {value}".encode(errors="replace") for name, value in fields)
    return b"".join(line.translate(_NEWLINES_TO_SPACES) + b"\r\n" for line in lines)


def _compute_digest(*parts: bytes) -> str:
    """Return the base-32 SHA-1 of `parts`, the form that indexes and revisit records use."""
    digest = hashlib.sha1(usedforsecurity=False)
    for part in parts:
        digest.update(part)
    return f"sha1:{b32encode(digest.digest()).decode()}"


def _format_date(time: float) -> str:
    return f"{datetime.fromtimestamp(time, UTC):%Y-%m-%dT%H:%M:%S.%f}"[:-3] + "Z"


def _generate_record_id() -> str:
    return f"<{uuid.uuid4().urn}>"

"""Which response bodies are read, and how much of them. Live and archived responses share it."""

from codecs import BOM_UTF8
from typing import NamedTuple

HTML_TYPES = frozenset({"text/html", "application/xhtml+xml", ""})
# Servers use these for any download, so only the first bytes tell what the body is.
BINARY_TYPES = frozenset(
    {
        "application/octet-stream",
        "binary/octet-stream",
        "application/download",
        "application/x-download",
        "application/force-download",
    }
)
PDF_TYPE = "application/pdf"
PDF_TYPES = BINARY_TYPES | {PDF_TYPE, "application/x-pdf"}
XML_TYPE = "application/xml"
SITEMAP_TYPES = BINARY_TYPES | {XML_TYPE, "text/xml", "application/gzip", "application/x-gzip"}
PDF_START = b"%PDF-"
GZIP_START = b"\x1f\x8b"
MAX_ERROR_BODY_BYTES = 64 << 10

_BOT_CHECK_STATUSES = frozenset({403, 429, 503})
_SITEMAP_STARTS = GZIP_START, b"<", BOM_UTF8, b"\n", b"\r", b" "


class BodyPolicy(NamedTuple):
    """How one response's body is read."""

    max_bytes: int
    is_error_page: bool  # read only to recognise a bot check; it may be incomplete or corrupt
    is_binary: bool
    body_types: frozenset[str]

    def is_rejected(self, body_start: bytes) -> bool:
        """Return whether `body_start`, the first 5 bytes or more, shows an unrequested format."""
        if body_start.startswith(PDF_START):  # download scripts often send text/html
            return PDF_TYPE not in self.body_types
        return self.is_binary and not (
            XML_TYPE in self.body_types and body_start.startswith(_SITEMAP_STARTS)
        )

    def truncate_body(self, body: bytes, *, is_truncated: bool = False) -> tuple[bytes, list[str]]:
        """Return the part of `body` that a response retains, and the response's flags."""
        if self.is_error_page:
            return body[: self.max_bytes], []
        flags = ["pdf"] if body.startswith(PDF_START) else []
        if self.is_rejected(body):
            return b"", flags
        if is_truncated or len(body) > self.max_bytes:
            flags.append("cut")
        return body[: self.max_bytes], flags


def parse_media_type(content_type: str) -> str:
    """Return the lower-case media type in the header value `content_type`."""
    return content_type.partition(";")[0].partition(",")[0].strip().lower()


def choose_body_policy(
    status: int, content_type: str, body_types: frozenset[str] | None, max_bytes: int
) -> BodyPolicy | None:
    """Return how to read a body with this `status` and `content_type`, or None to skip it.

    `body_types` holds the requested media types (None is any), and `max_bytes` is the size limit.
    """
    declared_type = parse_media_type(content_type)
    if body_types is not None and declared_type not in body_types:
        return None
    if 200 <= status < 300:
        is_binary = body_types is not None and declared_type in BINARY_TYPES
        return BodyPolicy(max_bytes, False, is_binary, body_types or frozenset())
    if status in _BOT_CHECK_STATUSES and declared_type in HTML_TYPES:
        return BodyPolicy(min(max_bytes, MAX_ERROR_BODY_BYTES), True, False, frozenset())
    return None

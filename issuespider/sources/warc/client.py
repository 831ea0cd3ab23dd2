"""The page source that replays WARC files, with no network access and no delay."""

import asyncio
from collections.abc import Iterator
from typing import NamedTuple

from scrapy import Request
from scrapy.http import Headers, Response

from analysis.records import Outcome
from analysis.text.sanitization import sanitize_line
from issuespider.parsing.page_records import get_redirect_target
from issuespider.protocol.bodies import choose_body_policy
from issuespider.protocol.frontier import Lease
from issuespider.protocol.page_source import FetchError, PageSource, SourceClient
from issuespider.protocol.renderer import Rendering, RenderRequest, build_failed_rendering
from issuespider.protocol.request_kind import RequestKind
from issuespider.sources.http.decoding import DecodingError
from issuespider.sources.warc.index import ArchiveIndex, Capture, build_page_key
from issuespider.sources.warc.messages import HttpMessage, decode_body, parse_response
from issuespider.sources.warc.reading import WarcRecord, parse_fields
from issuespider.sources.warc.renderings import decode_rendering
from issuespider.sources.warc.writing import CERTIFICATE_ERROR_FIELD, Purpose

_PARTIAL, _NOT_MODIFIED = 206, 304  # responses to range and conditional requests
_OUTCOMES = {outcome.value: outcome for outcome in Outcome}


class _ArchivedResponse(NamedTuple):
    message: HttpMessage
    record: WarcRecord  # the one that holds the body
    source: HttpMessage  # whose headers say how that body is encoded


class ArchiveSource(PageSource):
    def __init__(self, index: ArchiveIndex) -> None:
        self._index = index

    def create_client(self, lease: Lease) -> SourceClient:
        return ArchiveClient(self._index)

    async def render_page(
        self, request: RenderRequest, lease: Lease, client: SourceClient
    ) -> Rendering:
        if record := self._index.load_rendering(request.url, client.get_fetch_time(request.url)):
            return decode_rendering(record)
        return build_failed_rendering("the archive has no rendering")


class ArchiveClient(SourceClient):
    def __init__(self, index: ArchiveIndex) -> None:
        self._index = index
        self._capture_times: dict[str, float] = {}

    async def fetch_response(
        self, url: str, max_bytes: int, request_kind: RequestKind = RequestKind.PAGE
    ) -> Response:
        await asyncio.sleep(0)  # lets the store commit, and Ctrl-C be handled
        purpose = Purpose.ROBOTS if request_kind is RequestKind.ROBOTS else Purpose.PAGE
        for capture, result in self._iter_responses(url, purpose):
            self._capture_times[url] = capture.time
            if isinstance(result, FetchError):
                raise result
            is_native = bool(capture.purpose)
            return _build_response(url, result, max_bytes, request_kind, is_native=is_native)
        self._capture_times[url] = 0
        # Each origin has its own robots.txt, so no URL variant can replace it.
        if purpose is Purpose.PAGE and (variant := self._find_url_variant(url)):
            raise FetchError(Outcome.REDIRECT, "the archive has another spelling", variant)
        raise FetchError(Outcome.MISSING, self._describe_missing(url, purpose))

    def get_fetch_time(self, url: str) -> float:
        if url not in self._capture_times:
            captures = self._index.list_captures(url, Purpose.PAGE)
            return captures[0].time if captures else 0
        return self._capture_times[url]

    def should_apply_crawl_delay(self, url: str) -> bool:
        """Apply it only to issuespider's recordings, to skip the sites that they skipped."""
        return any(
            capture.purpose for capture in self._index.list_captures(url, Purpose.ROBOTS)[:1]
        )

    def _iter_responses(
        self, url: str, purpose: Purpose
    ) -> Iterator[tuple[Capture, _ArchivedResponse | FetchError]]:
        for capture in self._index.list_captures(url, purpose):
            record = self._index.load_record(capture)
            if record and record.record_type == "metadata":
                fields = parse_fields(record.block)
                if outcome := _OUTCOMES.get(fields.get("outcome", "")):
                    yield capture, FetchError(outcome, sanitize_line(fields.get("detail", "")))
            elif record and (archived := self._resolve_response(record, url)):
                is_conditional = archived.message.status in (_PARTIAL, _NOT_MODIFIED)
                if capture.purpose or not is_conditional:
                    yield capture, archived

    def _resolve_response(self, record: WarcRecord, url: str) -> _ArchivedResponse | None:
        message = _parse_message(record)
        if record.record_type != "revisit":
            return _ArchivedResponse(message, record, message) if message else None
        if message and message.status == _NOT_MODIFIED:
            message = None
        if message and not 200 <= message.status < 300:  # its headers are all that is read
            return _ArchivedResponse(message, record, message)
        for original in filter(
            None, map(self._index.load_record, self._index.iter_originals(record, url))
        ):
            if (source := _parse_message(original)) and source.status != _NOT_MODIFIED:
                return _ArchivedResponse(message or source, original, source)
        return None

    def _find_url_variant(self, url: str) -> str | None:
        """Return the archived variant of `url` with the lowest status class, then the latest."""
        candidates = []
        for variant in self._index.list_url_variants(url):
            capture, result = next(self._iter_responses(variant, Purpose.PAGE), (None, None))
            if capture and isinstance(result, _ArchivedResponse):
                status, headers, _ = result.message
                target = get_redirect_target(Response(variant, status, headers), variant)
                is_loop = target and build_page_key(target) == build_page_key(url)
                if not is_loop:
                    candidates.append((status // 100, -capture.time, variant))
        return min(candidates)[2] if candidates else None

    def _describe_missing(self, url: str, purpose: Purpose) -> str:
        record_types = {capture.record_type for capture in self._index.list_captures(url, purpose)}
        if "revisit" in record_types:
            return "the archive refers to an earlier capture; add the WARC that holds it"
        return "the archive has no usable reply" if record_types else "it is not in the archive"


def _parse_message(record: WarcRecord) -> HttpMessage | None:
    if record.record_type == "resource":
        content_type = record.fields.get("content-type", "")
        return HttpMessage(200, Headers({"Content-Type": content_type}), record.block)
    return parse_response(record.block)


def _build_response(
    url: str,
    archived: _ArchivedResponse,
    max_bytes: int,
    request_kind: RequestKind,
    *,
    is_native: bool,
) -> Response:
    status, headers, _ = archived.message
    content_type = (headers.get("Content-Type") or b"").decode("latin-1")
    body, flags = b"", list[str]()
    if policy := choose_body_policy(status, content_type, request_kind.body_types, max_bytes):
        body, is_truncated = archived.source.body, archived.record.is_truncated
        try:
            if not is_native:
                decoder = decode_body(archived.source, policy.max_bytes)
                body = bytes(decoder.body)
                is_truncated = is_truncated or decoder.is_full or decoder.is_incomplete
        except DecodingError as error:
            body = b""
            if not policy.is_error_page:
                raise FetchError(Outcome.BROKEN_RESPONSE, "its archived body is corrupt") from error
        body, flags = policy.truncate_body(body, is_truncated=is_truncated)
    certificate_error = sanitize_line(
        archived.record.fields.get(CERTIFICATE_ERROR_FIELD.lower(), "")
    )
    request = Request(url, meta={"verbatim_url": True, "certificate_error": certificate_error})
    return Response(url, status, headers, body, flags, request)

"""Chooses the kind of request for a URL, and the parser for its response."""

from functools import partial

from scrapy.http import Response

from analysis.records import Outcome
from analysis.traversal.site_traversal import Check
from analysis.urls.canonicalization import Identifier
from issuespider.parsing.documents import is_pdf, read_pdf
from issuespider.parsing.link_extraction import TextAnalyzer, read_page
from issuespider.parsing.page_records import Reader, get_media_type
from issuespider.parsing.references import (
    is_xml_sitemap,
    read_references,
    read_sitemap,
    read_start_sitemap,
    read_style_sheet,
)
from issuespider.protocol.bodies import HTML_TYPES, XML_TYPE
from issuespider.protocol.messages import WorkerConfig
from issuespider.protocol.page_source import FetchError
from issuespider.protocol.request_kind import RequestKind

_GET_REQUESTS = {
    Check.PAGE: RequestKind.PAGE_OR_STYLE,
    Check.FILE: RequestKind.PAGE_OR_STYLE,
    Check.SITEMAP: RequestKind.SITEMAP,
    Check.LISTED: RequestKind.HEADERS,
    Check.EXTERNAL: RequestKind.HEADERS,
}
_PAGE_REQUESTS = {  # by whether a sitemap is accepted, and whether a PDF is
    (False, False): RequestKind.PAGE,
    (False, True): RequestKind.PAGE_OR_PDF,
    (True, False): RequestKind.PAGE_OR_SITEMAP,
    (True, True): RequestKind.PAGE_PDF_OR_SITEMAP,
}
_HEAD_FIRST_CHECKS = Check.FILE, Check.LISTED, Check.EXTERNAL
_HEAD_FALLBACK_OUTCOMES = Outcome.BROKEN_RESPONSE, Outcome.TIMEOUT, Outcome.NO_CONNECTION


def choose_request_kinds(
    check: Check | None,
    *,
    is_recorded: bool,
    is_start_page: bool = False,
    read_documents: bool = False,
) -> tuple[RequestKind, RequestKind | None]:
    """Return the first request, and the GET that may follow a HEAD. A recording needs GET.

    Outside an audit, a sitemap is read if `is_start_page`, and a PDF if `read_documents`.
    """
    if check is None:
        return _PAGE_REQUESTS[is_start_page, read_documents], None
    get_request = _GET_REQUESTS[check]
    if check in _HEAD_FIRST_CHECKS and not is_recorded:
        return RequestKind.HEAD, get_request
    return get_request, None


def needs_get(head_result: Response | FetchError, get_request: RequestKind) -> bool:
    """Return whether `get_request` must follow `head_result`. Many servers mishandle HEAD."""
    if isinstance(head_result, FetchError):
        return head_result.outcome in _HEAD_FALLBACK_OUTCOMES
    return head_result.status >= 400 or (
        head_result.status < 300 and get_media_type(head_result) in (get_request.body_types or ())
    )


def choose_reader(
    request_kind: RequestKind,
    response: Response,
    config: WorkerConfig,
    identifier: Identifier,
    *,
    describe_internal: bool,
) -> Reader | None:
    """Return the parser for `response` to a `request_kind` request, or None to skip the body."""
    media_type = get_media_type(response)
    if request_kind.body_types is not None and media_type not in request_kind.body_types:
        return None
    if request_kind in _PAGE_REQUESTS.values():
        read_html = partial(
            read_page,
            describe_internal=describe_internal,
            analyze_text=_choose_text_analyzer(config),
            rules=config.site_rules.pages,
            identifier=identifier,
        )
        if is_pdf(response):
            return partial(read_pdf, read_html=read_html)
        if XML_TYPE in (request_kind.body_types or ()) and is_xml_sitemap(response.body):
            return read_start_sitemap
        return read_html if media_type in HTML_TYPES else None
    if request_kind is RequestKind.SITEMAP and (
        media_type not in HTML_TYPES or b"<loc>" in response.body
    ):
        return read_sitemap
    if media_type == "text/css":
        return read_style_sheet
    return partial(
        read_references,
        analyze_text=_choose_text_analyzer(config),
        rules=config.site_rules.pages,
        identifier=identifier,
    )


def _choose_text_analyzer(config: WorkerConfig) -> TextAnalyzer | None:
    if not (config.keep_text or config.site_filter):
        return None
    from issuespider.parsing.page_features import analyze_page_text  # slow to import

    return partial(analyze_page_text, config)

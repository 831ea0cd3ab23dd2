"""Turn a response into the record that is stored."""

import re
import time
from collections.abc import Callable
from datetime import UTC
from email.utils import parsedate_to_datetime
from urllib.parse import quote

from msgspec.structs import replace
from scrapy.http import Response
from turbohtml import Element

from analysis.records import BAD_CERTIFICATE, Link, Outcome, Page, Reference, ReferenceType, Robots
from analysis.rules.page_rules import PageRules
from analysis.text.sanitization import sanitize_line
from analysis.urls.parsing import parse_url
from issuespider.parsing.classification.page_kinds import (
    BOT_CHECK,
    PageKind,
    classify_error_page,
    classify_page,
)
from issuespider.parsing.content.signatures import DEFAULT_PAGE_RULES, compile_rules
from issuespider.parsing.link_extraction import ExtractionResult, parse_page, parse_refresh
from issuespider.protocol.bodies import HTML_TYPES, parse_media_type

type Reader = Callable[[bytes, str, str | None], ExtractionResult]  # takes body, URL and charset

RENDERED_FLAG = "rendered"  # in `Response.flags`, if the body is a DOM after its scripts ran

_CHALLENGE_STATUSES = {403, 429, 503}
_CHALLENGE_HEADERS = "cf-mitigated", "x-amzn-waf-action", "x-vercel-mitigated", "sg-captcha"
_MAX_CHALLENGE_BYTES = 1 << 20
_REDIRECT_STATUSES = {301, 302, 303, 307, 308}
_BLOCKED_STATUSES = {401, 403, 406, 418, 451, 999}
_CHARSET = re.compile(r"charset\s*=\s*[\"']?([\w.:-]+)", re.IGNORECASE)
_SECONDS = re.compile(r"[0-9]+(?:\.[0-9]+)?")
_NOT_UTF8 = re.compile("[\udc80-\udcff]+")


def build_page_record(
    response: Response,
    url: str,
    fetch_time: float,
    read_body: Reader | None,
    rules: PageRules = DEFAULT_PAGE_RULES,
) -> Page:
    """Return the record of the `response` to `url`, received at `fetch_time`.

    If `read_body` is None, the response is recorded as a file. `rules` identify
    pages that are not the site's own, which are recorded without links.
    """
    content_type = get_media_type(response)
    outcome, detail, redirect = _classify_response(response, url)
    extraction, needs_rendering = ExtractionResult(), False
    if outcome is Outcome.READ and read_body is None:
        outcome = Outcome.FILE
    elif outcome is Outcome.READ and read_body:
        extraction = read_body(response.body, url, _get_charset(response))
        if extraction.is_file:
            outcome = Outcome.FILE
        else:
            outcome, detail, redirect, needs_rendering = _classify_content(
                response, url, extraction, rules
            )
            if outcome is not Outcome.READ:
                extraction = ExtractionResult(title="" if redirect else extraction.title)
    elif response.status in _CHALLENGE_STATUSES:
        page_kind = _classify_error_body(response, url, rules)
        # A placeholder with status 429 or 503 may be a transient error.
        if page_kind and (page_kind is BOT_CHECK or response.status == 403):
            outcome, detail = page_kind.outcome, f"{detail}, {page_kind.detail}"
    if "cut" in response.flags:
        extraction.notes["pages cut at the size limit"] = 1
    if certificate_error := response.meta.get("certificate_error"):
        extraction.notes["pages read despite a bad certificate"] = 1
        detail = "; ".join(filter(None, [detail, BAD_CERTIFICATE + certificate_error]))
    return Page(
        url=url,
        outcome=outcome,
        status=response.status,
        detail=detail,
        time=fetch_time,
        content_type=content_type,
        title=extraction.title,
        redirect=redirect,
        addresses="\n".join(extraction.addresses),
        links=tuple(extraction.links),
        frames=tuple(extraction.frames),
        notes=tuple(extraction.notes.items()),
        text=extraction.text,
        traits=extraction.features,
        references=tuple(extraction.references),
        ids="\n".join(sorted(extraction.ids)),
        needs_rendering=needs_rendering,
        sitemap_urls=extraction.sitemap_urls,
    )


def get_media_type(response: Response) -> str:
    """Return the media type of `response`, without parameters."""
    declared_type = sanitize_line(parse_media_type(_get_header(response, "Content-Type")), 100)
    return "application/pdf" if "pdf" in response.flags else declared_type


def add_response_metrics(page: Page, response: Response) -> Page:
    """Return `page` with the body size of `response` and its time to first byte."""
    meta = response.meta
    # A WARC record stores the length of an unread body under another header name.
    length = _get_header(response, "X-Crawler-Content-Length")
    length = length or _get_header(response, "Content-Length")
    size = len(response.body) or (int(length) if re.fullmatch("[0-9]{1,15}", length) else None)
    seconds = round(meta["responded_at"] - meta["sent_at"], 3) if "responded_at" in meta else None
    is_served = page.outcome in (Outcome.READ, Outcome.FILE)
    return replace(page, size=size if is_served else None, seconds=seconds)


def build_robots_record(response: Response, url: str) -> Robots:
    """Return the record of the `response` to the robots.txt request for `url`."""
    outcome, detail, redirect = _classify_response(response, url)
    text = response.body.decode(errors="backslashreplace") if outcome is Outcome.READ else ""
    if "cut" in response.flags:  # a truncated rule could match far more paths than the whole one
        text = text[: max(text.rfind("\n"), text.rfind("\r"), 0)]
    return Robots(url, outcome, response.status, detail, redirect, text)


def get_redirect_target(response: Response, url: str) -> str | None:
    """Return the absolute URL that the `response` to `url` redirects to, or None."""
    return _classify_response(response, url)[2]


def parse_retry_after(response: Response) -> float:
    """Return the delay in seconds from the Retry-After header of `response`, or 0."""
    value = _get_header(response, "Retry-After").strip()
    if _SECONDS.fullmatch(value):
        return float(value)
    if retry_time := _parse_http_date(value):  # by the server's clock, which may be skewed
        return max(retry_time - (_parse_http_date(_get_header(response, "Date")) or time.time()), 0)
    return 0


def is_challenge(response: Response, rules: PageRules = DEFAULT_PAGE_RULES) -> bool:
    """Return whether `response` is a bot check, by its headers or by `rules` for its body."""
    if _has_challenge_header(response):
        return True
    may_be_challenge = response.status < 300 or response.status in _CHALLENGE_STATUSES
    return may_be_challenge and _classify_error_body(response, response.url, rules) is BOT_CHECK


def _has_challenge_header(response: Response) -> bool:
    return any(name in response.headers for name in _CHALLENGE_HEADERS)


def _get_charset(response: Response) -> str | None:
    match = _CHARSET.search(_get_header(response, "Content-Type"))
    return match[1] if match else None


def _classify_content(
    response: Response, url: str, extraction: ExtractionResult, rules: PageRules
) -> PageKind:
    """Return the kind of a page. If it is a full page, add its refresh target to `extraction`."""
    refresh = parse_refresh(_get_header(response, "Refresh"), url) or extraction.refresh
    if refresh and refresh.url == url:
        refresh = None
    compiled_rules, is_rendered = compile_rules(rules), RENDERED_FLAG in response.flags
    page_kind = classify_page(url, extraction, refresh, compiled_rules, is_rendered=is_rendered)
    if refresh and extraction.references:  # an audit records these instead of links
        extraction.references[Reference(refresh.url, ReferenceType.LINK)] = None
    elif refresh and refresh.url not in extraction.addresses:
        extraction.addresses[refresh.url] = None
        extraction.links[Link(refresh.url, rel=extraction.rel)] = Element("meta")
    return page_kind


def _classify_error_body(response: Response, url: str, rules: PageRules) -> PageKind | None:
    is_small = 0 < len(response.body) <= _MAX_CHALLENGE_BYTES
    if not (is_small and get_media_type(response) in HTML_TYPES and (page_url := parse_url(url))):
        return None
    _, _, extraction = parse_page(response.body, page_url, _get_charset(response))
    return classify_error_page(page_url, extraction, compile_rules(rules))


def _classify_response(response: Response, url: str) -> tuple[Outcome, str, str | None]:
    status = response.status
    if status in _REDIRECT_STATUSES and (location := _get_header(response, "Location")):
        if target := parse_url(location, url):
            return Outcome.REDIRECT, "", target
        return Outcome.HTTP_ERROR, "it redirects to something that is not a web address", None
    if status in _BLOCKED_STATUSES or (status != 200 and _has_challenge_header(response)):
        return Outcome.BLOCKED, f"HTTP {status}", None
    if 200 <= status < 300:
        return Outcome.READ, "", None
    return Outcome.RATE_LIMITED if status == 429 else Outcome.HTTP_ERROR, f"HTTP {status}", None


def _parse_http_date(text: str) -> float | None:
    try:
        date = parsedate_to_datetime(text)
    except ValueError, OverflowError:
        return None
    return date.replace(tzinfo=date.tzinfo or UTC).timestamp()


def _get_header(response: Response, name: str) -> str:
    """Return the header `name` as UTF-8. Other bytes are percent-encoded, so they round-trip."""
    text = (response.headers.get(name) or b"").decode(errors="surrogateescape")
    if text.isascii():
        return text
    return _NOT_UTF8.sub(lambda match: quote(match[0], errors="surrogateescape"), text)

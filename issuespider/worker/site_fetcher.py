"""Executes one task: traverses a site through a page source and reports each response."""

import asyncio
import time

from msgspec.structs import replace
from scrapy.http import Response

from analysis.records import Outcome, Page, Robots, has_transient_error
from analysis.traversal.site_traversal import Check, KnownPages, MissingPage, traverse_site
from analysis.urls.canonicalization import AddressKind
from analysis.urls.parsing import get_origin
from issuespider.parsing.documents import run_reader
from issuespider.parsing.page_records import (
    add_response_metrics,
    build_page_record,
    build_robots_record,
)
from issuespider.parsing.parser_selection import choose_reader, choose_request_kinds, needs_get
from issuespider.parsing.references import extract_sitemap_references
from issuespider.protocol.frontier import Lease
from issuespider.protocol.messages import PageReport, RobotsReport, TaskResult
from issuespider.protocol.page_source import FetchError, OfflineError, PageSource
from issuespider.protocol.renderer import RenderRequest
from issuespider.protocol.request_kind import RequestKind
from issuespider.protocol.robots import (
    MAX_ROBOTS_BYTES,
    RobotsPolicy,
    build_robots_policy,
    follow_robots_chain,
)
from issuespider.sources.browser.pages import build_rendered_page, detect_scripted_encoding
from issuespider.sources.warc.renderings import encode_rendering
from issuespider.sources.warc.writing import Purpose, encode_exchange, encode_failure
from issuespider.worker.redirect_chain import RedirectChain

_MAX_COOKIE_TESTS = 5  # in one task


class _CrossHostRobotsError(Exception):
    """robots.txt redirects to a host that the task has no lease for."""


async def _yield_to_event_loop() -> None:
    """Let the other tasks run the same stage, which keeps its code in the CPU caches."""
    await asyncio.sleep(0)


def _is_transient(result: Response | FetchError, record: Page | Robots) -> bool:
    if isinstance(result, FetchError):
        return result.is_transient
    return has_transient_error(record.outcome, record.status)


class SiteFetcher:
    def __init__(self, lease: Lease, page_source: PageSource) -> None:
        self._lease = lease
        self._task = lease.task
        self._config, self._scope = lease.job.config, lease.job.scope
        self._page_source = page_source
        self._client = page_source.create_client(lease)
        self._robots = {record.url: record for record in self._task.robots}
        self._robots_policies: dict[str, RobotsPolicy] = {}
        self._reported_pages = list(self._task.pages)
        self._chain = RedirectChain()
        self._cookie_test_count = 0

    async def execute_task(self) -> TaskResult:
        """Fetch and report the task's pages or robots.txt, and return its result."""
        task = self._task
        required_robots_url, outage_reason = None, ""
        try:
            if task.robots_url:
                await self._read_robots(task.robots_url)
            else:
                await self._traverse_site()
        except _CrossHostRobotsError as redirect_error:
            required_robots_url = redirect_error.args[0]
        except OfflineError as error:
            outage_reason = str(error)
        await self._flush_chain()
        return TaskResult(task.id, self._client.rate_limit, required_robots_url, outage_reason)

    async def _traverse_site(self) -> None:
        # A Crawl-delay applies to the host, whichever of its origins the visit starts at.
        for origin in {get_origin(url) for url in self._robots}:
            if self._scope.get_address(origin).host == self._task.visit.host:
                self._apply_robots_policy(origin)
        while not await self._try_traversal():
            await self._flush_chain()

    async def _try_traversal(self) -> bool:
        """Fetch the missing pages. Return False if a cookie test requires a restart."""
        task = self._task
        known_pages = KnownPages(self._scope, self._reported_pages)
        redirect_url = None
        for missing_page in traverse_site(
            task.visit, self._scope, known_pages, stop_at_page_limit=True
        ):
            url: str | None = missing_page.url
            while url:
                if url != redirect_url:
                    await self._flush_chain()
                cookie_header = self._client.format_cookie_header(url)
                report = await self._fetch_page(missing_page._replace(url=url))
                known_pages.add_page(report.page)
                self._chain.add_hop(report, cookie_header)
                redirect_url = report.page.redirect
                if redirect_url is None:
                    await self._flush_chain()
                elif self._discard_cookie_test(redirect_url):
                    return False
                url = self._get_prefetch_url(report.page, cookie_header, known_pages)
            if task.is_single_page:
                break
            await _yield_to_event_loop()
        return True

    def _discard_cookie_test(self, redirect_url: str) -> bool:
        cookie_header = self._client.format_cookie_header(redirect_url)
        is_discarded = self._cookie_test_count < _MAX_COOKIE_TESTS and (
            self._chain.discard_cookie_test(redirect_url, cookie_header)
        )
        self._cookie_test_count += is_discarded
        return is_discarded

    def _get_prefetch_url(
        self, page: Page, cookie_header: str, known_pages: KnownPages
    ) -> str | None:
        """Return the target of an audited redirect that may be part of a cookie test.

        An audit follows redirects in later visits, which do not have this visit's cookies.
        """
        visit, url = self._task.visit, page.redirect
        if not (visit.check and url) or url in known_pages.by_url or self._chain.is_full:
            return None
        target = self._scope.get_address(url)
        if target.host != visit.host or target.kind is AddressKind.EXCLUDED or url in visit.starts:
            return None
        sets_cookie = self._client.format_cookie_header(url) != cookie_header
        return url if sets_cookie or "?" in url or page.url == get_origin(page.url) else None

    async def _flush_chain(self) -> None:
        for report in self._chain.pop_reports():
            self._reported_pages.append(report.page)
            await self._lease.send_report(report)

    async def _fetch_page(self, missing_page: MissingPage) -> PageReport:
        """Request a page if robots.txt allows it, and return its report."""
        url, config, visit = missing_page.url, self._config, self._task.visit
        origin = get_origin(url)
        robots_policy = await self._fetch_robots_policy(origin) if config.robots else RobotsPolicy()

        def build_report(page: Page, **fields: object) -> PageReport:
            if robots_policy.delay:
                page = replace(page, crawl_delay=robots_policy.delay)
            report = PageReport(self._task.id, page, missing_page.level, missing_page.pending_count)
            return replace(report, is_lookup=visit.is_lookup, **fields)

        if visit.check is Check.SITEMAP and url == origin + "robots.txt":
            page = await self._build_robots_page(url)
            return build_report(page, disallowed_by=self._get_last_robots(origin).url)
        if denial := robots_policy.get_denial(url):  # a replay derives it from robots.txt again
            fetch_time = self._client.get_fetch_time(origin + "robots.txt")
            page = Page(url, denial[0], detail=denial[1], time=fetch_time)
            return build_report(page, disallowed_by=self._get_last_robots(origin).url)
        start_time = time.monotonic()
        request_kind, fallback_kind = choose_request_kinds(
            visit.check,
            is_recorded=config.record,
            is_start_page=missing_page.level == 0 and self._scope.method_version > 1,
            read_documents=config.read_documents,
        )
        result, fetch_time, warc = await self._fetch_url(url, request_kind, config.max_bytes)
        if fallback_kind and needs_get(result, fallback_kind):
            request_kind = fallback_kind
            result, fetch_time, warc = await self._fetch_url(url, request_kind, config.max_bytes)
        if isinstance(result, FetchError):
            outcome, detail = result.outcome, result.detail
            page = Page(url, outcome, detail=detail, time=fetch_time, redirect=result.redirect)
        else:
            page, rendering_warc = await self._parse_response(
                result, missing_page, request_kind, fetch_time
            )
            warc += rendering_warc
        seconds = time.monotonic() - start_time
        is_transient = _is_transient(result, page)
        return build_report(page, warc=warc, is_transient=is_transient, seconds=seconds)

    async def _parse_response(
        self,
        response: Response,
        missing_page: MissingPage,
        request_kind: RequestKind,
        fetch_time: float,
    ) -> tuple[Page, bytes]:
        """Return the page, and the WARC record of its rendering if there is one."""
        url, config, visit = missing_page.url, self._config, self._task.visit
        describe_internal = config.link_context or missing_page.level + 1 < visit.depth

        def read_response(response: Response) -> Page:
            identifier = self._scope.identifier
            read_body = choose_reader(
                request_kind, response, config, identifier, describe_internal=describe_internal
            )
            return build_page_record(response, url, fetch_time, read_body, config.site_rules.pages)

        await _yield_to_event_loop()
        page, warc = await run_reader(read_response, response), b""
        await _yield_to_event_loop()
        should_render = config.render or (config.render_shells and page.needs_rendering)
        may_render = should_render and request_kind.accepts_html
        if may_render and (encoding := detect_scripted_encoding(page, response)):
            robots_policy = self._robots_policies.get(get_origin(url), RobotsPolicy())
            request = RenderRequest(url, response, encoding, robots_policy)
            rendering = await self._page_source.render_page(request, self._lease, self._client)
            page = build_rendered_page(page, response, rendering, read_response)
            if config.record:
                warc = await asyncio.to_thread(encode_rendering, url, fetch_time, rendering)
        return add_response_metrics(page, response) if visit.check else page, warc

    def _get_last_robots(self, origin: str) -> Robots:
        return follow_robots_chain(origin, self._robots, self._scope)[0][-1]

    async def _build_robots_page(self, url: str) -> Page:
        """Return robots.txt as a page that refers to its sitemaps, with no second request."""
        await self._fetch_robots_policy(get_origin(url))
        robots = self._get_last_robots(get_origin(url))
        references = extract_sitemap_references(robots.text, url)
        outcome = Outcome.FILE if robots.outcome is Outcome.READ else robots.outcome
        fetch_time = self._client.get_fetch_time(url)
        return Page(url, outcome, robots.status, robots.detail, fetch_time, references=references)

    async def _fetch_url(
        self, url: str, request_kind: RequestKind, max_bytes: int
    ) -> tuple[Response | FetchError, float, bytes]:
        """Return the response or error for `url`, its time, and any WARC records of it."""
        purpose = Purpose.ROBOTS if request_kind is RequestKind.ROBOTS else Purpose.PAGE
        warc = b""
        try:
            response = await self._client.fetch_response(url, max_bytes, request_kind)
        except FetchError as error:
            fetch_time = self._client.get_fetch_time(url)
            if self._config.record:
                warc = encode_failure(url, purpose, fetch_time, error.outcome, error.detail)
            return error, fetch_time, warc
        fetch_time = self._client.get_fetch_time(url)
        if self._config.record:  # hashing and compression release the GIL
            warc = await asyncio.to_thread(encode_exchange, url, purpose, fetch_time, response)
        return response, fetch_time, warc

    async def _fetch_robots_policy(self, origin: str) -> RobotsPolicy:
        resolve_address = self._scope.get_address
        while required_url := self._apply_robots_policy(origin):
            if resolve_address(required_url).host != resolve_address(origin).host:
                raise _CrossHostRobotsError(required_url)
            await self._read_robots(required_url)
        return self._robots_policies[origin]

    def _apply_robots_policy(self, origin: str) -> str | None:
        """Apply the robots.txt of `origin`, or return the URL that must be fetched first."""
        if origin not in self._robots_policies:
            chain, required_url = follow_robots_chain(origin, self._robots, self._scope)
            if required_url:
                return required_url
            apply_delay = self._client.should_apply_crawl_delay(chain[-1].url)
            self._robots_policies[origin] = build_robots_policy(chain, apply_delay=apply_delay)
            if self._config.robots:
                crawl_delay = self._robots_policies[origin].delay * self._task.slot_count
                self._client.delay = max(self._client.delay, crawl_delay)
        return None

    async def _read_robots(self, url: str) -> None:
        cookie_header = self._client.format_cookie_header(url)
        report = await self._fetch_robots(url)
        if (
            report.robots.redirect == url
            and self._client.format_cookie_header(url) != cookie_header
        ):
            report = await self._fetch_robots(url)
        self._robots[url] = report.robots
        await self._lease.send_report(report)

    async def _fetch_robots(self, url: str) -> RobotsReport:
        start_time = time.monotonic()
        result, _, warc = await self._fetch_url(url, RequestKind.ROBOTS, MAX_ROBOTS_BYTES)
        if isinstance(result, FetchError):
            record = Robots(url, result.outcome, detail=result.detail)
        else:
            record = build_robots_record(result, url)
        seconds = time.monotonic() - start_time
        return RobotsReport(self._task.id, record, warc, _is_transient(result, record), seconds)

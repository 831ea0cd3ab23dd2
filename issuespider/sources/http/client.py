"""The HTTP page source: rate limiting, retries and cookies on top of Scrapy's downloader."""

import asyncio
import time
from weakref import WeakKeyDictionary

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from analysis.records import Outcome, is_transient_status
from analysis.urls.parsing import get_origin
from issuespider.parsing.page_records import is_challenge, parse_retry_after
from issuespider.protocol.frontier import Job, Lease
from issuespider.protocol.messages import RateLimitState
from issuespider.protocol.page_source import FetchError, PageSource, SourceClient
from issuespider.protocol.request_kind import RequestKind
from issuespider.sources.http.adaptive_timeout import AdaptiveTimeout
from issuespider.sources.http.connectivity_check import ConnectivityChecker, Route
from issuespider.sources.http.cookies import VisitCookies
from issuespider.sources.http.download_handler import GATEWAY_ERROR_STATUSES, PROXY_AUTH_STATUS
from issuespider.sources.http.downloader import create_download_function

MAX_RETRY_AFTER = 120
MAX_WAIT_PER_VISIT = 600  # or a Retry-After on every page could delay a round for days

_FIRST_BACKOFF = 0.5
_MAX_JITTER = 0.05  # of the delay


class HttpSource(PageSource):
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._checkers = WeakKeyDictionary[Job, ConnectivityChecker]()

    def create_client(
        self, lease: Lease, rate_limit: RateLimitState | None = None, origin: str = ""
    ) -> SourceClient:
        """For a host other than that of `lease`, pass its `rate_limit` and any CORS `origin`."""
        job, rate_limit = lease.job, rate_limit or lease.task.rate_limit
        if job not in self._checkers:
            self._checkers[job] = ConnectivityChecker(job.config, job.scope)
        return RateLimitedClient(self._crawler, lease, self._checkers[job], rate_limit, origin)


class RateLimitedClient(SourceClient):
    def __init__(
        self,
        crawler: Crawler,
        lease: Lease,
        connectivity_checker: ConnectivityChecker,
        rate_limit: RateLimitState,
        origin: str = "",
    ) -> None:
        self._download = create_download_function(crawler)
        self._lease = lease
        self._config = lease.job.config
        self._connectivity_checker = connectivity_checker
        self._headers = crawler.settings.getdict("DEFAULT_REQUEST_HEADERS")
        self._headers["User-Agent"] = self._config.user_agent
        if origin:
            self._headers["Origin"] = origin
        now = time.monotonic()
        self._last_request_time = now - rate_limit.idle_seconds
        self._earliest_request_time = now + rate_limit.wait_seconds
        self._adaptive_timeout = AdaptiveTimeout(self._config.timeout)
        self._cookies = VisitCookies()
        self._total_wait_seconds = 0.0
        self._has_response = False
        self._route = Route(tuple(crawler.settings.getlist("NAME_SERVERS")))
        self.delay = self._config.delay if lease.task.delay is None else lease.task.delay

    @property
    def rate_limit(self) -> RateLimitState:
        now = time.monotonic()
        # The wait includes the delay: a task for another site's robots.txt does not know it.
        return RateLimitState(
            idle_seconds=now - self._last_request_time,
            wait_seconds=max(self._next_request_time - now, 0),
        )

    @property
    def _next_request_time(self) -> float:
        return max(self._last_request_time + self.delay, self._earliest_request_time)

    async def fetch_response(
        self, url: str, max_bytes: int, request_kind: RequestKind = RequestKind.PAGE
    ) -> Response:
        """Request `url`, retrying transient errors. Raise FetchError if no response is usable."""
        retry_count = 0
        while True:
            # A failed HEAD is followed by a GET instead.
            may_retry = retry_count < self._config.retries and request_kind is not RequestKind.HEAD
            start_time = max(self._next_request_time, time.monotonic())
            timeout = self._adaptive_timeout.get_timeout(may_retry=may_retry)
            may_retry &= url not in self._lease.task.failed_urls  # the coordinator schedules those
            try:
                response = await self._send_request(url, max_bytes, request_kind, timeout)
            except FetchError as error:
                if not await self._should_retry(error, url, may_retry):
                    raise
            else:
                is_page = request_kind.accepts_html and response.status == 200
                self._adaptive_timeout.record_response(
                    time.monotonic() - start_time, is_page=is_page
                )
                if response.status >= 300 and is_challenge(response, self._config.site_rules.pages):
                    return response
                if response.status >= 300:
                    self._apply_retry_after(parse_retry_after(response))
                if not (may_retry and is_transient_status(response.status)):
                    return response
            self._earliest_request_time = max(
                self._earliest_request_time, time.monotonic() + _FIRST_BACKOFF * 2**retry_count
            )
            retry_count += 1

    def get_fetch_time(self, url: str) -> float:
        return round(time.time(), 3)

    def format_cookie_header(self, url: str) -> str:
        return self._cookies.format_header(url)

    def _apply_retry_after(self, wait_seconds: float) -> None:
        self._total_wait_seconds += wait_seconds
        if wait_seconds > MAX_RETRY_AFTER:
            raise FetchError(Outcome.RETRY_AFTER, f"it asks us to wait {wait_seconds:,.0f} s")
        if self._total_wait_seconds > MAX_WAIT_PER_VISIT:
            raise FetchError(
                Outcome.RETRY_AFTER, f"it asks us to wait {self._total_wait_seconds:,.0f} s in all"
            )
        self._earliest_request_time = time.monotonic() + wait_seconds

    async def _should_retry(self, error: FetchError, url: str, may_retry: bool) -> bool:
        if error.outcome in (Outcome.PRIVATE, Outcome.BLOCKED):
            return False
        await self._require_network(url, error.__cause__)
        if error.outcome is Outcome.TIMEOUT:
            may_retry = self._adaptive_timeout.record_timeout() and may_retry
        return may_retry and error.is_transient

    async def _require_network(self, url: str, cause: BaseException | int | None) -> None:
        probe_origins = self._lease.task.probe_origins
        await self._connectivity_checker.require_connectivity(
            self._route, probe_origins, failed_url=url, cause=cause
        )

    async def _send_request(
        self, url: str, max_bytes: int, request_kind: RequestKind, timeout: float
    ) -> Response:
        while (remaining_seconds := self._next_request_time - time.monotonic()) > 0:
            await asyncio.sleep(max(remaining_seconds, 0.001))  # timers may fire early
        await self._lease.confirm_lease()
        meta = {
            "verbatim_url": True,
            "allow_private": self._config.allow_private,
            "body_types": request_kind.body_types,
            "record": self._config.record,
            "download_timeout": timeout,
            "download_maxsize": max_bytes,
        }
        request = Request(url, method=request_kind.method, headers=self._headers, meta=meta)
        if cookie_header := self._cookies.format_header(url):
            request.headers.setdefault("Cookie", cookie_header)
        has_reached_host = True
        try:
            response = await self._download(request)
        except IgnoreRequest as error:
            raise FetchError(Outcome.BLOCKED, "a downloader middleware dropped it") from error
        except FetchError as error:
            has_reached_host = error.outcome is not Outcome.NO_SUCH_HOST
            raise
        finally:
            if has_reached_host:
                self._last_request_time = time.monotonic()
            proxy_authorization = (request.headers.get("Proxy-Authorization") or b"").decode()
            self._route = Route(
                self._route.name_servers, request.meta.get("proxy"), proxy_authorization
            )
        self._cookies.record_response(url, response)
        if "responded_at" in request.meta:
            self._last_request_time = self._estimate_arrival_time(
                request.meta["sent_at"], request.meta["responded_at"]
            )
        # Outside a tunnel, such a status may be the proxy's own.
        may_be_proxy = self._route.proxy and url.startswith("http:")
        if may_be_proxy and response.status in {*GATEWAY_ERROR_STATUSES, PROXY_AUTH_STATUS}:
            await self._require_network(url, response.status)
        else:
            self._connectivity_checker.record_response(get_origin(url), self._route)
        return response

    def _estimate_arrival_time(self, sent_time: float, response_time: float) -> float:
        """Return the latest plausible time at which a request arrived, where the delay starts.

        The first request may have waited for a proxy to connect, so it uses `response_time`. Using
        that for every request would lengthen a visit to a slow server unnecessarily.
        """
        is_first, self._has_response = not self._has_response, True
        return (
            response_time if is_first else min(response_time, sent_time + self.delay * _MAX_JITTER)
        )

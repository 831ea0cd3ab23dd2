"""Fetches one page's scripts and data, subject to the crawl's robots.txt, delay and limits."""

import asyncio
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from scrapy.http import Response

from analysis.records import Outcome, Robots
from analysis.urls.canonicalization import AddressKind
from analysis.urls.parsing import get_origin, parse_url
from issuespider.parsing.page_records import build_robots_record, get_redirect_target
from issuespider.protocol.frontier import Lease
from issuespider.protocol.messages import RateLimitState
from issuespider.protocol.page_source import FetchError, SourceClient
from issuespider.protocol.request_kind import RequestKind
from issuespider.protocol.robots import (
    MAX_ROBOTS_BYTES,
    RobotsPolicy,
    build_robots_policy,
    follow_robots_chain,
)
from issuespider.sources.browser.cache import Resource, ResourceCache
from issuespider.sources.browser.hosts import HostRegistry, HostState

MAX_REQUESTS = 100
MAX_PAGE_BYTES = 32 << 20
MAX_REDIRECTS = 5
AUDIT_DELAY = 1.0  # an audit's delay option applies only to the audited site

_LIMIT_EXCEEDED = "past the limits for a page"
_REASONS_BY_OUTCOME = {
    Outcome.DISALLOWED: "barred by robots.txt",
    Outcome.PRIVATE: "private address",
}


@dataclass
class SharedRenderState:
    """The state that all the pages of one crawl share in a process."""

    cache: ResourceCache = field(default_factory=ResourceCache)
    hosts: HostRegistry = field(default_factory=HostRegistry)


class _RefusedError(Exception):
    pass


class ResourceLoader:
    def __init__(
        self,
        url: str,
        robots_policy: RobotsPolicy,
        lease: Lease,
        site_client: SourceClient,
        client_factory: Callable[[RateLimitState, str], SourceClient],
        shared_state: SharedRenderState,
    ) -> None:
        self._origin = get_origin(url)
        self._robots_policy = robots_policy
        self._visit = lease.task.visit
        self._config, self._scope = lease.job.config, lease.job.scope
        self._site_client, self._client_factory = site_client, client_factory
        self._shared_state = shared_state
        self._site_lock = asyncio.Lock()
        self._remaining_requests, self._remaining_bytes = MAX_REQUESTS, MAX_PAGE_BYTES
        self._is_closed = False
        self.notes = Counter[str]()

    def close(self) -> None:
        """Start no more requests."""
        self._is_closed = True

    def record_failure(self, reason: str, count: int = 1) -> None:
        """Add `count` to the page's note for `reason`."""
        self.notes[f"scripts and data not loaded: {reason}"] += count

    async def load_resource(self, raw_url: str, *, is_data: bool) -> Resource | None:
        """Return the resource at `raw_url`, or None. CORS applies if `is_data`."""
        try:
            return await self._follow_redirects(raw_url, is_data)
        except _RefusedError as refusal:
            if not self._is_closed:
                self.record_failure(str(refusal))
            return None

    async def _follow_redirects(self, raw_url: str, is_data: bool) -> Resource:
        # The browser would follow a redirect without these checks.
        url = parse_url(raw_url)
        if url is None:
            raise _RefusedError("not a web address")
        for _ in range(MAX_REDIRECTS + 1):
            self._remaining_requests -= 1
            if self._remaining_requests < 0:
                raise _RefusedError(_LIMIT_EXCEEDED)
            cors_origin = self._origin[:-1] if is_data and get_origin(url) != self._origin else ""
            resource = await self._get_resource(url, cors_origin)
            if resource.redirect:
                url = resource.redirect
                continue
            # Otherwise a page could read and exfiltrate what only this machine can access.
            if cors_origin and resource.allowed_origin not in ("*", cors_origin):
                raise _RefusedError("not shared with the page (CORS)")
            self._remaining_bytes -= len(resource.body)
            if self._remaining_bytes < 0:
                raise _RefusedError(_LIMIT_EXCEEDED)
            if resource.status >= 400:
                self.record_failure("HTTP error")
            return resource
        raise _RefusedError("redirect loop")

    async def _get_resource(self, url: str, cors_origin: str) -> Resource:
        if self._scope.get_address(url).kind in (AddressKind.EXCLUDED, AddressKind.SOCIAL):
            raise _RefusedError("excluded")
        cache, key = self._shared_state.cache, (url, cors_origin)
        if (resource := cache.get_entry(key)) is None:
            if self._config.robots and (
                refusal := (await self._fetch_robots_policy(url)).get_denial(url)
            ):
                raise _RefusedError(_REASONS_BY_OUTCOME.get(refusal[0], "no usable reply"))
            async with self._get_lock(url):
                if (resource := cache.get_entry(key)) is None:  # another page may have fetched it
                    resource = await self._fetch_resource(url, cors_origin)
                    cache.add_entry(key, resource)
        if isinstance(resource, str):
            raise _RefusedError(resource)
        return resource

    async def _fetch_resource(self, url: str, cors_origin: str) -> Resource | str:
        try:
            response = await self._send_request(
                url, self._config.max_bytes, RequestKind.RESOURCE, cors_origin
            )
        except FetchError as error:
            return _REASONS_BY_OUTCOME.get(error.outcome, "no usable reply")
        if "cut" in response.flags:
            return "larger than the size limit"
        content_type = _get_header(response, "Content-Type")
        allowed_origin = _get_header(response, "Access-Control-Allow-Origin")
        redirect = get_redirect_target(response, url)
        return Resource(response.status, content_type, response.body, redirect, allowed_origin)

    async def _fetch_robots_policy(self, url: str) -> RobotsPolicy:
        origin, host = get_origin(url), self._get_host(url)
        if origin == self._origin:
            return self._robots_policy
        robots_records: dict[str, Robots] = {}
        while origin not in host.robots_policies:
            chain, required_url = follow_robots_chain(origin, robots_records, self._scope)
            if required_url is None:
                host.robots_policies[origin] = build_robots_policy(chain)
                break
            async with self._get_lock(required_url):
                if origin not in host.robots_policies:
                    robots_records[required_url] = await self._read_robots(required_url)
        return host.robots_policies[origin]

    async def _read_robots(self, url: str) -> Robots:
        try:
            return build_robots_record(
                await self._send_request(url, MAX_ROBOTS_BYTES, RequestKind.ROBOTS), url
            )
        except FetchError as error:
            return Robots(url, error.outcome, detail=error.detail)

    async def _send_request(
        self, url: str, max_bytes: int, request_kind: RequestKind, cors_origin: str = ""
    ) -> Response:
        """Request `url` under the rate limit of its host. The caller holds that host's lock."""
        if self._is_closed or self._remaining_bytes <= 0:
            raise _RefusedError(_LIMIT_EXCEEDED)
        host = self._get_host(url)
        if self._is_visit_host(url):
            self._site_client.delay = max(self._site_client.delay, host.crawl_delay)
            return await self._site_client.fetch_response(url, max_bytes, request_kind)
        client = self._client_factory(host.rate_limit_state, cors_origin)
        min_delay = AUDIT_DELAY if self._visit.check else 0
        client.delay = max(self._config.delay, host.crawl_delay, min_delay)
        try:
            return await client.fetch_response(url, max_bytes, request_kind)
        finally:
            host.rate_limit_state = client.rate_limit

    def _is_visit_host(self, url: str) -> bool:
        return self._scope.get_address(url).host == self._visit.host

    def _get_host(self, url: str) -> HostState:
        return self._shared_state.hosts[self._scope.get_address(url).host]

    def _get_lock(self, url: str) -> asyncio.Lock:
        return self._site_lock if self._is_visit_host(url) else self._get_host(url).request_lock


def _get_header(response: Response, name: str) -> str:
    text = (response.headers.get(name) or b"").decode("ascii", "ignore")[:300]
    return "".join(filter(str.isprintable, text)).strip()

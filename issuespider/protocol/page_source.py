"""The interface between a worker and the origin of its pages: HTTP, Chromium or WARC files."""

from abc import ABC, abstractmethod

from scrapy.http import Response

from analysis.records import Outcome, has_transient_error
from issuespider.protocol.frontier import Lease
from issuespider.protocol.messages import RateLimitState
from issuespider.protocol.renderer import Rendering, RenderRequest, build_failed_rendering
from issuespider.protocol.request_kind import RequestKind


class DnsUnavailableError(OSError):
    """A DNS lookup failed without an answer that the name does not exist."""


class OfflineError(Exception):
    """The local network or the proxy failed, so nothing may be stored about the site."""


class FetchError(Exception):
    """A request got no usable response. `redirect` is a URL variant that the source does have."""

    def __init__(self, outcome: Outcome, detail: str, redirect: str | None = None) -> None:
        super().__init__(detail)
        self.outcome, self.detail, self.redirect = outcome, detail, redirect

    @property
    def is_transient(self) -> bool:
        """Whether to retry at once. A DNS failure is transient, but a missing name is not."""
        if self.outcome is Outcome.RETRY_AFTER:  # the host requested a longer wait
            return False
        return has_transient_error(self.outcome) or isinstance(self.__cause__, DnsUnavailableError)


class SourceClient(ABC):
    """Makes the requests of one task, one at a time.

    `delay` and `rate_limit` apply to the host that receives the requests, if there is one.
    """

    delay = 0.0  # the minimum seconds between requests

    @property
    def rate_limit(self) -> RateLimitState:
        return RateLimitState()

    @abstractmethod
    async def fetch_response(
        self, url: str, max_bytes: int, request_kind: RequestKind = RequestKind.PAGE
    ) -> Response:
        """Return the response for `url`, truncated at `max_bytes`, or raise FetchError."""

    @abstractmethod
    def get_fetch_time(self, url: str) -> float:
        """Return the Unix time of the response just returned for `url`, or 0 if it has none."""

    def should_apply_crawl_delay(self, url: str) -> bool:
        """Return whether the Crawl-delay of the robots.txt at `url` applies."""
        return True

    def format_cookie_header(self, url: str) -> str:
        """Return the Cookie header that a request for `url` would have, or an empty string."""
        return ""


class PageSource(ABC):
    """Holds the state that the tasks of one worker share."""

    @property
    def is_saturated(self) -> bool:
        """Whether the worker should acquire no more tasks for now."""
        return False

    @abstractmethod
    def create_client(self, lease: Lease) -> SourceClient:
        """Return a client for the task of `lease`."""

    async def render_page(
        self, request: RenderRequest, lease: Lease, client: SourceClient
    ) -> Rendering:
        """Return the page of `request` after its scripts ran. `client` fetched it for `lease`."""
        return build_failed_rendering("the page source cannot render")

    async def close(self) -> None:  # noqa: B027
        """Release the source's resources."""

"""Detects the redirect loops that only test whether the client accepts cookies."""

from typing import NamedTuple

from analysis.traversal.site_traversal import MAX_REDIRECTS
from issuespider.protocol.messages import PageReport


class _Hop(NamedTuple):
    report: PageReport
    cookie_header: str  # as sent with the request


class RedirectChain:
    """Buffers the redirects of one page, since the store keeps only a URL's first response."""

    def __init__(self) -> None:
        self._hops: list[_Hop] = []

    @property
    def is_full(self) -> bool:
        return len(self._hops) > MAX_REDIRECTS

    def add_hop(self, report: PageReport, cookie_header: str) -> None:
        """Buffer `report`, whose request had `cookie_header`."""
        self._hops.append(_Hop(report, cookie_header))

    def discard_cookie_test(self, url: str, cookie_header: str) -> bool:
        """Discard the hops from `url` on, if it was requested with another `cookie_header`.

        Return whether any hop was discarded, in which case `url` must be requested again.
        """
        for index, hop in enumerate(self._hops):
            if hop.report.page.url == url and hop.cookie_header != cookie_header:
                del self._hops[index:]
                return True
        return False

    def pop_reports(self) -> list[PageReport]:
        """Remove and return the buffered reports."""
        hops, self._hops = self._hops, []
        return [hop.report for hop in hops]

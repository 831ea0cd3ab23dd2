"""The cookies of one visit. They stay in memory and end with the visit."""

from aiohttp import CookieJar
from scrapy.http import Response
from yarl import URL


class VisitCookies:
    def __init__(self) -> None:
        self._jar: CookieJar | None = None  # created by the first Set-Cookie header

    def format_header(self, url: str) -> str:
        """Return the value of the Cookie header for `url`, or an empty string."""
        if self._jar is None:
            return ""
        cookies = self._jar.filter_cookies(URL(url, encoded=True))
        return "; ".join(f"{name}={cookie.coded_value}" for name, cookie in cookies.items())

    def record_response(self, url: str, response: Response) -> None:
        """Add the cookies that `response` sets for `url`."""
        if headers := response.headers.getlist("Set-Cookie"):
            if self._jar is None:
                self._jar = CookieJar(unsafe=True, quote_cookie=False)  # unsafe: also IP addresses
            values = [header.decode(errors="replace") for header in headers]
            self._jar.update_cookies_from_headers(values, URL(url, encoded=True))

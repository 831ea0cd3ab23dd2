"""Scrapy's download handler for http and https, on aiohttp.

Unlike the stock handlers, it rejects private addresses, skips bodies of unrequested types,
truncates an oversized body instead of failing, and sends the path exactly as written.
"""

import asyncio
import errno
import socket
import ssl
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any, NamedTuple, Self
from urllib.request import getproxies

import aiodns
import aiohttp
from aiohttp.abc import ResolveResult
from aiohttp.connector import Connection
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from yarl import URL

from analysis.errors import UserError
from analysis.records import Outcome
from analysis.text.sanitization import sanitize_line
from analysis.urls.hosts import is_ip_address
from issuespider.protocol.bodies import HTML_TYPES, PDF_START, BodyPolicy, choose_body_policy
from issuespider.protocol.page_source import DnsUnavailableError, FetchError, OfflineError
from issuespider.sources.http.address_filter import (
    PRIVATE_ADDRESS_MESSAGE,
    PrivateAddressError,
    create_public_socket,
    require_public_address,
    require_public_name,
)
from issuespider.sources.http.decoding import BodyDecoder, DecodingError, list_codings
from issuespider.sources.http.framing import ResponseHead, ResponseNormalizer

CONNECT_TIMEOUT_SECONDS = 10
DNS_TIMEOUT_SECONDS = 10
PROXY_AUTH_STATUS = 407
PROXY_AUTH_MESSAGE = "the proxy requires authentication"
GATEWAY_ERROR_STATUSES = frozenset({500, 502, 503, 504})  # a proxy cannot reach the host
ERROR_BODY_SECONDS = 3

# Just above the usual delay, since each idle TLS connection holds 256 KiB or more.
_KEEPALIVE_SECONDS = 3
_LOCAL_ERRNOS = {errno.EMFILE, errno.ENFILE, errno.ENOBUFS}
_PROXIED_LOOKUP_SECONDS = 3
_TRANSFER_ERRORS = aiohttp.ClientError, aiohttp.http.HttpProcessingError, DecodingError, OSError
_NAME_NOT_FOUND_CODES = {
    aiodns.error.ARES_ENOTFOUND,
    aiodns.error.ARES_ENODATA,
    aiodns.error.ARES_EBADNAME,
}


class Exchange(NamedTuple):
    """The data for a WARC record that Scrapy's request and response lack."""

    method: str
    headers: list[tuple[str, str]]  # of the request, as sent
    version: str
    reason: str
    has_unread_body: bool  # the response had a body that was skipped


class DnsResolver(aiohttp.AsyncResolver):
    """Resolves with a timeout, and raises DnsUnavailableError unless the name servers respond."""

    def __init__(self, name_servers: Sequence[str]) -> None:
        super().__init__(nameservers=name_servers, timeout=2)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_UNSPEC
    ) -> list[ResolveResult]:
        try:
            async with asyncio.timeout(DNS_TIMEOUT_SECONDS):
                return await super().resolve(host, port, family)
        except TimeoutError as error:
            raise DnsUnavailableError(None, "no answer from the name servers") from error
        except OSError as error:
            if error.__cause__ and error.__cause__.args[0] not in _NAME_NOT_FOUND_CODES:
                raise DnsUnavailableError(*error.args) from error
            raise


class _NormalizedResponse(aiohttp.ClientResponse):
    """aiohttp sees only the framing of a response. Its real status and headers are in `head`."""

    sent_at = 0.0
    head: ResponseHead
    is_close_delimited = False

    async def start(self, connection: Connection) -> aiohttp.ClientResponse:
        self.sent_at = time.monotonic()  # after DNS and handshakes, which the delay excludes
        if not connection.transport:
            raise aiohttp.ServerDisconnectedError
        # The event loop has not run since the request was written, so no byte is missed.
        normalizer = ResponseNormalizer.attach_to_connection(connection, self.method)
        await super().start(connection)
        if not normalizer.head:
            raise aiohttp.ServerDisconnectedError
        self.head, self.is_close_delimited = normalizer.head, normalizer.is_close_delimited
        return self


class WebHandler:
    """Reads the meta keys `allow_private`, `body_types`, `download_timeout` and `download_maxsize`.

    It sets `sent_at` and `responded_at`, and `certificate_error` if the page was read despite one.
    With `record`, it also sets `exchange`.
    A response has the flag `cut` if its body was truncated, and `pdf` if its body is a PDF.
    """

    lazy = True

    def __init__(self, crawler: Crawler) -> None:
        self._stats = crawler.stats
        self._settings = crawler.settings
        self._resolver = DnsResolver(crawler.settings.getlist("NAME_SERVERS"))
        self._dns_cache: dict[str, list[ResolveResult]] = {}
        # Scrapy takes `https_proxy=host:port` for a proxy that speaks TLS. curl and users do not.
        self._schemeless_proxies = {
            f"https://{proxy.rpartition('@')[2].rstrip('/')}"
            for proxy in getproxies().values()
            if "://" not in proxy
        }
        # Two pools, so that a public-only request never reuses an unrestricted connection.
        self._public_session = self._create_session(socket_factory=create_public_socket)
        self._unrestricted_session = self._create_session()
        self._certificate_errors: dict[URL, str] = {}

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def close(self) -> None:
        await self._public_session.close()
        await self._unrestricted_session.close()
        await self._resolver.close()

    async def download_request(self, request: Request) -> Response:
        """Return the response to `request`, or raise FetchError or OfflineError."""
        self._stats.inc_value("downloader/request_count")
        meta = request.meta
        # A request may come from a user's middleware or from `scrapy fetch`.
        meta.setdefault("download_timeout", self._settings.getfloat("DOWNLOAD_TIMEOUT"))
        meta.setdefault("download_maxsize", self._settings.getint("DOWNLOAD_MAXSIZE"))
        if meta.get("proxy") in self._schemeless_proxies:
            meta["proxy"] = meta["proxy"].replace("https", "http", 1)
        if meta.get("proxy") and not meta["proxy"].startswith(("http://", "https://")):
            # The message omits the URL, which may hold a password.
            raise UserError("The proxy URL must begin with http:// or https://.")
        with _translate_fetch_errors(meta.get("proxy")):
            url = URL(request.url, encoded=True)
            if meta.get("proxy") and not meta.get("allow_private"):
                await self._check_proxied_target(url.raw_host or "")
            async with asyncio.timeout(meta["download_timeout"]) as timeout:
                if url.scheme == "http":
                    return await self._send_request(request, url, True, timeout)
                if url.origin() not in self._certificate_errors:
                    try:
                        return await self._send_request(request, url, True, timeout)
                    except aiohttp.ClientSSLError as error:
                        self._certificate_errors[url.origin()] = _describe_tls_error(error)
                meta["certificate_error"] = self._certificate_errors[url.origin()]
                return await self._send_request(
                    request, url, _create_lenient_tls_context(), timeout
                )

    def _create_session(self, **options: Any) -> aiohttp.ClientSession:
        connector = aiohttp.TCPConnector(
            resolver=self._resolver,
            limit=0,
            keepalive_timeout=_KEEPALIVE_SECONDS,
            ttl_dns_cache=300,
            **options,
        )
        return aiohttp.ClientSession(
            connector=connector,
            cookie_jar=aiohttp.DummyCookieJar(),
            response_class=_NormalizedResponse,
            timeout=aiohttp.ClientTimeout(sock_connect=CONNECT_TIMEOUT_SECONDS),
            auto_decompress=False,
            middlewares=[_prevent_resend],
        )

    async def _send_request(
        self, request: Request, url: URL, tls: ssl.SSLContext | bool, timeout: asyncio.Timeout
    ) -> Response:
        meta = request.meta
        proxy = meta.get("proxy")
        headers = {
            name.decode(): values[-1].decode() for name, values in request.headers.items() if values
        }
        tunnel_headers = None
        if url.scheme == "https" and (credentials := headers.pop("Proxy-Authorization", None)):
            tunnel_headers = {"Proxy-Authorization": credentials}  # hidden from the site
        is_unrestricted = proxy or meta.get("allow_private")
        session = self._unrestricted_session if is_unrestricted else self._public_session
        async with session.request(
            request.method,
            url,
            headers=headers,
            data=request.body or None,
            allow_redirects=False,
            ssl=tls,
            proxy=proxy,
            proxy_headers=tunnel_headers,
        ) as response:
            assert isinstance(response, _NormalizedResponse)
            meta["sent_at"], meta["responded_at"] = response.sent_at, time.monotonic()
            head = response.head
            policy = choose_body_policy(
                head.status,
                head.headers.get(b"content-type", [b""])[-1].decode("latin-1"),
                meta.get("body_types", HTML_TYPES),
                meta["download_maxsize"],
            )
            body, flags, is_partial = b"", list[str](), False
            if policy:
                if policy.is_error_page:  # it has its own timeout, which is not an error
                    timeout.reschedule(None)
                decoder = await _read_body(response, policy, meta["download_timeout"])
                is_truncated = decoder.is_full or decoder.is_incomplete
                body, flags = policy.truncate_body(bytes(decoder.body), is_truncated=is_truncated)
                is_partial = len(body) < len(decoder.body)
            if meta.get("record"):
                meta["exchange"] = Exchange(
                    response.method,
                    list(response.request_info.headers.items()),
                    head.version,
                    head.reason,
                    has_unread_body=is_partial or not response.content.at_eof(),
                )
        return Response(request.url, head.status, head.headers, body, flags)

    async def _check_proxied_target(self, host: str) -> None:
        """Reject `host` if it is known to be private. Only the proxy may be able to resolve it."""
        if ":" in host or is_ip_address(host):
            require_public_address(host)
            return
        require_public_name(host)
        if host not in self._dns_cache:  # once, since the name servers may be unreachable
            addresses = []
            with suppress(OSError):
                async with asyncio.timeout(_PROXIED_LOOKUP_SECONDS):
                    addresses = await self._resolver.resolve(host)
            self._dns_cache[host] = addresses
        for address in self._dns_cache[host]:
            require_public_address(address["host"])


async def _prevent_resend(
    request: aiohttp.ClientRequest, send_request: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    """Replace the errors after which aiohttp resends a request at once, ignoring the delay."""
    try:
        return await send_request(request)
    except aiohttp.ClientConnectorError:  # a ClientOSError that aiohttp does not retry
        raise
    except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError) as error:
        raise aiohttp.ClientConnectionError from error


async def _read_body(
    response: _NormalizedResponse, policy: BodyPolicy, timeout_seconds: float
) -> BodyDecoder:
    """Return the decoded body. An error in the body of an error page is ignored."""
    headers = response.head.headers
    values = (*headers.get(b"content-encoding", ()), *headers.get(b"transfer-encoding", ()))
    decoder = BodyDecoder(list_codings(values), policy.max_bytes)
    if policy.is_error_page:
        with suppress(*_TRANSFER_ERRORS):
            async with asyncio.timeout(min(ERROR_BODY_SECONDS, timeout_seconds)):
                await _decode_content(response, policy, decoder)
    else:
        await _decode_content(response, policy, decoder)
    return decoder


async def _decode_content(
    response: _NormalizedResponse, policy: BodyPolicy, decoder: BodyDecoder
) -> None:
    content = response.content
    while not content.at_eof():
        data = await content.readany()
        decoder.feed_data(data, is_last=content.at_eof())
        if decoder.is_mislabelled:
            raise DecodingError("the body is not in its declared Content-Encoding")
        start = bytes(decoder.body[: len(PDF_START)])
        if decoder.is_full or (len(start) == len(PDF_START) and policy.is_rejected(start)):
            return
    if decoder.is_incomplete and response.is_close_delimited:
        raise DecodingError("the connection closed inside the compressed stream")


@cache
def _create_lenient_tls_context() -> ssl.SSLContext:
    """Return a context that accepts bad certificates and old TLS. No credentials are sent."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    context.minimum_version = ssl.TLSVersion.MINIMUM_SUPPORTED
    context.options |= ssl.OP_LEGACY_SERVER_CONNECT
    context.set_ciphers("DEFAULT:@SECLEVEL=0")
    return context


def _describe_tls_error(error: aiohttp.ClientSSLError) -> str:
    return sanitize_line(getattr(error.__cause__, "verify_message", "") or "outdated TLS")


@contextmanager
def _translate_fetch_errors(proxy: str | None) -> Iterator[None]:
    try:
        yield
    except aiohttp.ClientProxyConnectionError as error:
        raise OfflineError("the proxy cannot be reached") from error
    except aiohttp.ClientHttpProxyError as error:
        if error.status == PROXY_AUTH_STATUS:
            raise OfflineError(PROXY_AUTH_MESSAGE) from error
        raise FetchError(Outcome.NO_CONNECTION, f"the proxy answered {error.status}") from error
    except PrivateAddressError as error:
        raise FetchError(Outcome.PRIVATE, PRIVATE_ADDRESS_MESSAGE) from error
    except TimeoutError as error:
        raise FetchError(Outcome.TIMEOUT, "timed out") from error
    except aiohttp.ClientConnectorDNSError as error:
        if proxy:  # the only name looked up was the proxy's
            raise OfflineError("the proxy's name cannot be looked up") from error
        reason = sanitize_line(str(error.strerror))
        raise FetchError(Outcome.NO_SUCH_HOST, f"host not found ({reason})") from error.os_error
    except aiohttp.ClientSSLError as error:
        raise FetchError(Outcome.NO_CONNECTION, "no TLS connection") from error
    except aiohttp.ClientConnectorError as error:
        if isinstance(error.os_error, PrivateAddressError):
            raise FetchError(Outcome.PRIVATE, PRIVATE_ADDRESS_MESSAGE) from error
        if error.errno in _LOCAL_ERRNOS:
            raise OfflineError("this machine is out of sockets") from error
        raise FetchError(Outcome.NO_CONNECTION, "no connection") from error
    except (aiohttp.InvalidURL, ValueError) as error:
        raise FetchError(Outcome.NO_SUCH_HOST, "not a usable address") from error
    except _TRANSFER_ERRORS as error:
        raise FetchError(Outcome.BROKEN_RESPONSE, "the reply broke off or was malformed") from error

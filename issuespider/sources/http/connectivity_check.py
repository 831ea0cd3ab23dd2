"""Distinguishes a site's failure from an outage of the local network or the proxy."""

import asyncio
import secrets
import socket
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable
from contextlib import closing
from dataclasses import dataclass
from urllib.request import getproxies

import aiohappyeyeballs
from yarl import URL

from analysis.urls.parsing import get_origin
from analysis.urls.scope import Scope
from issuespider.protocol.messages import WorkerConfig
from issuespider.protocol.page_source import DnsUnavailableError, OfflineError
from issuespider.sources.http.address_filter import create_public_socket
from issuespider.sources.http.download_handler import (
    CONNECT_TIMEOUT_SECONDS,
    GATEWAY_ERROR_STATUSES,
    PROXY_AUTH_MESSAGE,
    PROXY_AUTH_STATUS,
    DnsResolver,
)

MAX_PROBE_ORIGINS = 4
_SECONDS_BETWEEN_CHECKS = 0.5


@dataclass(frozen=True)
class Route:
    """The name servers and proxy of a request. A probe uses the same, so it bypasses no proxy."""

    name_servers: tuple[str, ...] = ()
    proxy: str | None = None
    proxy_authorization: str = ""


class _SharedCheck:
    """Shares one probe's result among all the errors that preceded the probe."""

    def __init__(self) -> None:
        self._lock = asyncio.Lock()
        self._valid_until = 0.0
        self._error_message = ""

    async def require_success(self, run_probe: Callable[[], Awaitable[str]]) -> None:
        request_time = time.monotonic()
        async with self._lock:
            if self._valid_until < request_time:
                await asyncio.sleep(self._valid_until + _SECONDS_BETWEEN_CHECKS - time.monotonic())
                start_time = time.monotonic()
                self._error_message = await run_probe()
                # A failing check is slow, so its result also covers the errors during it.
                self._valid_until = time.monotonic() if self._error_message else start_time
            if self._error_message:
                raise OfflineError(self._error_message)


class ConnectivityChecker:
    """Connects to origins that responded earlier (probe origins), and requests no page."""

    def __init__(self, config: WorkerConfig, scope: Scope) -> None:
        self._config = config
        self._scope = scope
        self._has_proxy = bool({"http", "https"} & getproxies().keys())
        self._recent_origins: dict[str | None, dict[str, None]] = defaultdict(dict)  # by proxy
        self._checks: dict[tuple[str, Route], _SharedCheck] = defaultdict(_SharedCheck)

    def record_response(self, origin: str, route: Route) -> None:
        """Record that `origin` responded through `route`."""
        self._has_proxy |= bool(route.proxy)
        recent_origins = self._recent_origins[route.proxy]
        recent_origins.pop(origin, None)
        recent_origins[origin] = None
        if len(recent_origins) > MAX_PROBE_ORIGINS:
            del recent_origins[next(iter(recent_origins))]

    async def require_connectivity(
        self,
        route: Route,
        stored_origins: Iterable[str],
        *,
        failed_url: str,
        cause: BaseException | int | None,
    ) -> None:
        """Raise OfflineError if `cause`, the error or status of `failed_url`, is local."""
        if not self._config.check_network:
            return
        other_origins = self._select_probe_origins(route, stored_origins, failed_url)
        if route.proxy and other_origins:
            await self._checks["hosts", route].require_success(
                lambda: _probe_proxy(route, other_origins)
            )
        elif route.proxy and cause == PROXY_AUTH_STATUS:
            raise OfflineError(PROXY_AUTH_MESSAGE)
        elif route.proxy:
            await self._checks["proxy", route].require_success(lambda: _probe_proxy(route, []))
        else:
            # Without probe origins, the name servers are the only known remote hosts.
            if isinstance(cause, DnsUnavailableError) or not (
                other_origins or self._config.allow_private
            ):
                await self._checks["names", route].require_success(lambda: _probe_dns(route))
            if other_origins:
                await self._checks["hosts", route].require_success(
                    lambda: self._probe_hosts(route, other_origins)
                )

    def _select_probe_origins(
        self, route: Route, stored_origins: Iterable[str], failed_url: str
    ) -> list[str]:
        if self._has_proxy and not route.proxy:
            stored_origins = ()  # they may be reachable only through the proxy
        resolve_address = self._scope.get_address
        known_origins = dict.fromkeys(
            [*reversed(self._recent_origins[route.proxy]), *stored_origins]
        )
        other_origins = [
            origin
            for origin in known_origins
            if resolve_address(origin).host != resolve_address(failed_url).host
        ]
        # The failed host alone cannot show that the network is down, but it can show that it is up.
        return [*other_origins, get_origin(failed_url)] if other_origins else []

    async def _probe_hosts(self, route: Route, probe_origins: list[str]) -> str:
        is_public_only = not self._config.allow_private
        for origin in probe_origins:
            url = URL(origin, encoded=True)
            try:
                async with asyncio.timeout(CONNECT_TIMEOUT_SECONDS):
                    (await _open_socket(url, route, is_public_only=is_public_only)).close()
            except OSError:
                continue
            return ""
        return "hosts that responded earlier cannot be reached"


async def _probe_dns(route: Route) -> str:
    """Look up a random, uncached name. Return an error message, or "" if DNS responds."""
    async with DnsResolver(route.name_servers) as resolver:
        try:
            await resolver.resolve(f"{secrets.token_hex(8)}.example.com.")
        except DnsUnavailableError:
            return "host names cannot be looked up"
        except OSError:
            pass
    return ""


async def _probe_proxy(route: Route, probe_origins: list[str]) -> str:
    """Request tunnels to `probe_origins`. Return an error message, or "" if the proxy works.

    A proxy that forbids tunnels counts as working.
    """
    proxy = URL(route.proxy or "")
    for origin in probe_origins or [""]:
        try:
            async with asyncio.timeout(CONNECT_TIMEOUT_SECONDS):
                connection = await _open_socket(proxy, route, is_public_only=False)
        except OSError:
            return "the proxy cannot be reached"
        with closing(connection):
            status = await _request_tunnel(connection, route, origin) if origin else 200
        if status == PROXY_AUTH_STATUS:
            return PROXY_AUTH_MESSAGE
        if status and status not in GATEWAY_ERROR_STATUSES:
            return ""
    return "the proxy cannot reach hosts that responded earlier"


async def _request_tunnel(connection: socket.socket, route: Route, origin: str) -> int:
    """Return the status of the proxy's response to CONNECT, or 0 if there was none."""
    proxy, url = URL(route.proxy or ""), URL(origin, encoded=True)
    target = f"{url.host_subcomponent}:{url.port}"
    head = f"CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n"
    if route.proxy_authorization:
        head += f"Proxy-Authorization: {route.proxy_authorization}\r\n"
    tls_name = proxy.raw_host if proxy.scheme == "https" else None
    try:
        async with asyncio.timeout(CONNECT_TIMEOUT_SECONDS):
            reader, writer = await asyncio.open_connection(
                sock=connection.dup(), ssl=bool(tls_name) or None, server_hostname=tls_name
            )
            with closing(writer):
                writer.write(f"{head}\r\n".encode())
                return int((await reader.readline()).split()[1])
    except OSError, ValueError, IndexError:
        return 0


async def _open_socket(url: URL, route: Route, *, is_public_only: bool) -> socket.socket:
    # A new resolver, since a used one would answer from its cache.
    async with DnsResolver(route.name_servers) as resolver:
        dns_records = await resolver.resolve(url.raw_host or "")
    return await aiohappyeyeballs.start_connection(
        [
            (dns_record["family"], socket.SOCK_STREAM, 0, "", (dns_record["host"], url.port))
            for dns_record in dns_records
        ],
        happy_eyeballs_delay=0.25,
        socket_factory=create_public_socket if is_public_only else None,
    )

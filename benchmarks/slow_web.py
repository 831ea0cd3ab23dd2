"""A synthetic web over HTTPS, with slow responses and bad hosts, on loopback addresses (Linux)."""

import asyncio
import random
import resource
import socket
import ssl
import time
from collections import Counter
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial
from ipaddress import IPv4Address
from typing import NamedTuple
from urllib.parse import urlsplit

import trustme

_FIRST_ADDRESS = IPv4Address("127.1.0.0")
_FAILING_SHARE = 0.1
_LATENCY_RANGE = 0.05, 0.5
_SITES_PER_CERTIFICATE = 32
_RESPONSE_HEADER = b"HTTP/1.1 200 OK\r\nContent-Type: %s\r\nContent-Length: %d\r\n\r\n"
_BODY_TEXT = "<p>" + "The council heard both sides on the wind farm, and put off its vote. " * 150


class FailureMode(Enum):
    REFUSES = auto()
    NEVER_ACCEPTS = auto()
    NEVER_ANSWERS = auto()
    STALLS_LATER = auto()  # after robots.txt, or after some pages


class SiteConfig(NamedTuple):
    page_count: int
    failure_mode: FailureMode | None
    max_responses: float  # how many it gives before it stalls


class RequestRecord(NamedTuple):
    site: int
    url: str
    start: float
    end: float
    is_answered: bool


@dataclass(frozen=True)
class WebConfig:
    site_count: int
    max_pages: int
    seed: int

    def get_site(self, site_id: int) -> SiteConfig:
        rng = random.Random(f"{self.seed} {site_id}")
        page_count = min(1 + int(self.max_pages / 6 * rng.lognormvariate(0, 1)), self.max_pages)
        failure_mode = rng.choice(list(FailureMode)) if rng.random() < _FAILING_SHARE else None
        if failure_mode is FailureMode.STALLS_LATER:
            return SiteConfig(
                page_count, failure_mode, 1 + rng.choice([0, rng.randrange(page_count)])
            )
        return SiteConfig(page_count, failure_mode, 0 if failure_mode else float("inf"))


class SlowWeb(ExitStack):
    """A site's failure mode decides its port, so three sockets serve any number of sites."""

    def __init__(self, config: WebConfig) -> None:
        super().__init__()
        _, max_sockets = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max_sockets, max_sockets))
        self.config = config
        self.authority = trustme.CA()
        self.requests: list[RequestRecord] = []
        self._request_counts: Counter[int] = Counter()
        self._contexts: dict[int, ssl.SSLContext] = {}
        self._listener, refusing_socket, saturated_socket = (
            self._create_socket(),
            self._create_socket(),
            self._create_socket(),
        )
        self._listener.listen(4096)
        saturated_socket.listen(0)  # once one connection waits, the kernel ignores the rest
        self.enter_context(
            socket.create_connection(("127.0.0.1", saturated_socket.getsockname()[1]))
        )
        self._sockets: dict[FailureMode | None, socket.socket] = {
            FailureMode.REFUSES: refusing_socket,
            FailureMode.NEVER_ACCEPTS: saturated_socket,
        }

    def get_url(self, site: int, page: int = 0) -> str:
        port = self._sockets.get(
            self.config.get_site(site).failure_mode, self._listener
        ).getsockname()[1]
        return f"https://{_FIRST_ADDRESS + site}:{port}/{page or ''}"

    def find_site(self, url: str) -> SiteConfig:
        return self.config.get_site(_get_site_id(urlsplit(url).hostname or ""))

    async def serve_forever(self) -> None:
        loop = asyncio.get_running_loop()
        async with asyncio.TaskGroup() as tasks:
            while True:
                tasks.create_task(
                    self._handle_connection((await loop.sock_accept(self._listener))[0])
                )

    def _create_socket(self) -> socket.socket:
        new_socket = self.enter_context(socket.socket())
        new_socket.setsockopt(
            socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"lo"
        )  # all of 127/8, no more
        new_socket.bind(("", 0))
        new_socket.setblocking(False)
        return new_socket

    def _get_tls_context(self, site: int) -> ssl.SSLContext:
        first = site - site % _SITES_PER_CERTIFICATE
        if first not in self._contexts:
            names = (str(_FIRST_ADDRESS + first + index) for index in range(_SITES_PER_CERTIFICATE))
            self._contexts[first] = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            self.authority.issue_cert(*names).configure_cert(self._contexts[first])
        return self._contexts[first]

    async def _handle_connection(self, connection: socket.socket) -> None:
        site = _get_site_id(connection.getsockname()[0])
        reader = asyncio.StreamReader()
        with suppress(EOFError, OSError):
            transport, _ = await asyncio.get_running_loop().connect_accepted_socket(
                partial(asyncio.StreamReaderProtocol, reader),
                connection,
                ssl=self._get_tls_context(site),
            )
            try:
                while not transport.is_closing():
                    path = (await reader.readuntil(b"\r\n\r\n")).split()[1].decode()
                    response = await self._handle_request(site, path[1:], reader)
                    if not transport.is_closing():
                        transport.write(response)
            finally:
                transport.close()

    async def _handle_request(self, site: int, name: str, reader: asyncio.StreamReader) -> bytes:
        start = time.monotonic()
        self._request_counts[site] += 1
        is_answered = self._request_counts[site] <= self.config.get_site(site).max_responses
        rng = random.Random(f"{self.config.seed} {site} {name}")
        with suppress(OSError):  # a stall lasts until the crawler disconnects
            await (asyncio.sleep(rng.uniform(*_LATENCY_RANGE)) if is_answered else reader.read())
        self.requests.append(
            RequestRecord(site, self.get_url(site) + name, start, time.monotonic(), is_answered)
        )
        if not is_answered:
            raise EOFError
        if name == "robots.txt":
            content_type, body = b"text/plain", b"User-agent: *\nDisallow: /admin/\n"
        else:
            content_type, body = (
                b"text/html",
                self._build_page(site, rng, outlink_count=3 if name else 20),
            )
        return _RESPONSE_HEADER % (content_type, len(body)) + body

    def _build_page(self, site: int, rng: random.Random, outlink_count: int) -> bytes:
        """It links to half of its own site, and mostly to the home pages of a few popular sites."""
        page_count = self.config.get_site(site).page_count
        links = [f"/{page or ''}" for page in rng.sample(range(page_count), (page_count + 1) // 2)]
        for _ in range(outlink_count):
            target = int(self.config.site_count * rng.random() ** 3)
            is_deep = rng.random() < 0.3
            links.append(
                self.get_url(
                    target, is_deep * rng.randrange(self.config.get_site(target).page_count)
                )
            )
        anchors = "".join(f'<li><a href="{link}">More on this</a>' for link in links)
        return f"<!doctype html><title>Site {site}</title>{_BODY_TEXT}<ul>{anchors}".encode()


def _get_site_id(address: str) -> int:
    return int(IPv4Address(address)) - int(_FIRST_ADDRESS)

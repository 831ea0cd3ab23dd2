"""A mock web on loopback. It serves any host name as a proxy, and `*.localhost` directly."""

import socket
import threading
import time
from collections import Counter
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise
from socketserver import TCPServer
from typing import NamedTuple


@dataclass
class MockResponse:
    body: str | bytes = ""
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0


class RequestRecord(NamedTuple):
    time: float
    host: str  # without the server's port
    path: str
    headers: dict
    method: str = "GET"


def make_page(*links, title="A page"):
    anchors = "".join(f'<a href="{link}">to {link}</a>' for link in links)
    return f"<!doctype html><title>{title}</title><body>{anchors}"


def make_redirect(location, status=301):
    return MockResponse(status=status, headers={"Location": location})


class MockWebServer(ThreadingHTTPServer):
    """`pages` maps `host/path` to HTML, a `MockResponse`, or a function of the request handler.

    A function returns either of the first two, or None if it wrote to the socket itself.
    `host/*` matches the other paths of a host.
    """

    request_queue_size = 1024
    tunnel_tls = None

    def __init__(self, pages=(), *, address="127.0.0.1", tls=None):
        self.address_family = socket.AF_INET6 if ":" in address else socket.AF_INET
        super().__init__((address, 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(
                self.socket, server_side=True, do_handshake_on_connect=False
            )
        self.scheme = "https" if tls else "http"
        self.port = self.server_address[1]
        self.pages = dict(pages)
        self.requests = []
        self.latency = 0
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def server_bind(self):
        TCPServer.server_bind(self)  # without HTTPServer's reverse lookup

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Ignore errors, since crawls close connections early on purpose."""

    @property
    def proxy(self):
        return f"http://127.0.0.1:{self.port}"

    def get_url(self, address):
        """Return the direct URL of `address`, such as `a.localhost/path`."""
        host, _, path = address.partition("/")
        return f"{self.scheme}://{host}:{self.port}/{path}"

    def count_requests(self):
        return Counter(request.host + request.path for request in self.requests)

    def get_request_intervals(self, host):
        times = [request.time for request in self.requests if request.host == host]
        return [after - before for before, after in pairwise(times)]

    @contextmanager
    def withhold_response(self, address):
        """Respond to `address`, with an empty page, only after the block ends."""
        is_released = threading.Event()
        self.pages[address] = lambda _: is_released.wait(90) and make_page()
        try:
            yield
        finally:
            is_released.set()

    def wait_for_requests(self, request_count):
        wait_until(lambda: len(self.requests) >= request_count)


def wait_until(condition, timeout=90):
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"{condition} is still false after {timeout} s"
        time.sleep(0.02)
    return value


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        web = self.server
        target = self.requestline.split()[1]
        path = target if target.startswith("/") else "/" + target.split("/", 3)[3]
        host = self.headers["Host"].removesuffix(f":{web.port}")
        web.requests.append(
            RequestRecord(time.monotonic(), host, path, dict(self.headers), self.command)
        )
        response = web.pages.get(host + path, MockResponse("Not found", 404))
        if host + path not in web.pages and path != "/robots.txt":
            response = web.pages.get(f"{host}/*", response)
        if callable(response):
            response = response(self)
        if response is None:
            self.close_connection = True
            return
        response = response if isinstance(response, MockResponse) else MockResponse(response)
        time.sleep(response.delay + web.latency)
        body = response.body.encode() if isinstance(response.body, str) else response.body
        headers = {"Content-Type": "text/html; charset=utf-8", "Content-Length": len(body)}
        with suppress(ConnectionError):
            self.send_response(response.status)
            for name, value in (headers | response.headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body if self.command == "GET" else b"")

    do_HEAD = do_GET

    def do_CONNECT(self):
        """Serve https through a proxy tunnel, if `tunnel_tls` is set."""
        if not self.server.tunnel_tls:
            self.send_error(501)
            return
        self.send_response(200)
        self.end_headers()
        tls_socket = self.server.tunnel_tls.wrap_socket(self.connection, server_side=True)
        self.close_connection = True
        _Handler(tls_socket, self.client_address, self.server)

    def log_message(self, *_):
        pass

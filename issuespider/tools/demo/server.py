"""Serve a synthetic web as an HTTP proxy on loopback, so that its hosts need no DNS."""

import os
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class DemoResponse(NamedTuple):
    body: str = ""
    status: int = 200
    location: str = ""


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


@contextmanager
def serve_as_proxy(responses: Mapping[str, DemoResponse]) -> Iterator[None]:
    """Answer every request of this process from `responses`, which is keyed by URL."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            response = responses.get(self.path, DemoResponse("Not found", 404))
            self.send_response(response.status)
            self.send_header("Content-Type", "text/html; charset=utf-8")
            if response.location:
                self.send_header("Location", response.location)
            self.end_headers()
            self.wfile.write(response.body.encode())

        def log_message(self, format: str, *args: object) -> None:
            """Suppress the access log."""

    with _Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        proxy_url = f"http://127.0.0.1:{server.server_port}"
        os.environ.update(http_proxy=proxy_url, https_proxy=proxy_url, no_proxy="")
        try:
            yield
        finally:
            server.shutdown()

"""A reverse proxy on loopback that terminates TLS and passes on the Host header."""

from contextlib import closing, contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from threading import Thread


class _ProxyHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        forwarded = {"X-Forwarded-For": self.client_address[0], "X-Forwarded-Proto": "https"}
        with closing(HTTPConnection("127.0.0.1", self.server.upstream_port)) as upstream:
            upstream.request(self.command, self.path, body, dict(self.headers) | forwarded)
            response = upstream.getresponse()
            self.send_response_only(response.status)
            for name, value in response.getheaders():
                if name != "Transfer-Encoding":
                    self.send_header(name, value)
            self.end_headers()
            self.wfile.write(response.read())

    do_POST = do_GET


@contextmanager
def run_tls_proxy(port, upstream_port, context):
    """Forward HTTPS on `port` to HTTP on `upstream_port`, with the SSL `context`."""
    with ThreadingTCPServer(("127.0.0.1", port), _ProxyHandler) as server:
        server.upstream_port = upstream_port
        server.socket = context.wrap_socket(server.socket, server_side=True)
        Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()

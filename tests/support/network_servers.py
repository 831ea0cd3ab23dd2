"""Loopback network services: a name server, a tunnelling proxy and unusual responses."""

import select
import socket
import socketserver
import ssl
import struct
import threading

from tests.support.http_server import MockResponse, MockWebServer, _Handler

NO_SUCH_NAME, SERVER_FAILURE = 3, 2


def make_text_response(body, status=200):
    return MockResponse(body, status, {"Content-Type": "text/plain"})


def make_sequence_handler(*responses):
    """Return a handler that sends `responses` in order and repeats the last. None disconnects."""
    remaining = list(responses)
    return lambda _: remaining.pop(0) if len(remaining) > 1 else remaining[0]


def make_raw_handler(data):
    def write_response(request):
        request.wfile.write(data)

    return write_response


def list_requested_paths(web, host):
    return [request.path for request in web.requests if request.host == host]


def read_seed_rows(run):
    return {row["url"]: row for row in run.read_table("seeds")}


def create_tls_context(certificate):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    certificate.configure_cert(context)
    return context


def reserve_closed_port():
    """Return a socket whose port refuses connections, and that keeps the port reserved."""
    bound_socket = socket.socket()
    bound_socket.bind(("127.0.0.1", 0))
    return bound_socket


class NameServer(socketserver.UDPServer):
    """Resolves `names` to `address`. Fails for `failing_names`, and for all if `is_down`."""

    def __init__(self, names=(), failing_names=()):
        super().__init__(("127.0.0.1", 0), None)
        self.names, self.failing_names = set(names), set(failing_names)
        self.address = "127.0.0.1"
        self.is_down = False
        self.queried_names = []
        self.settings = {"NAME_SERVERS": f"127.0.0.1:{self.server_address[1]}"}
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def finish_request(self, request, client):
        query, server_socket = request
        labels, offset = [], 12
        while length := query[offset]:
            labels.append(query[offset + 1 : offset + 1 + length].decode().lower())
            offset += length + 1
        name, is_ipv4_query = ".".join(labels), query[offset + 2] == 1
        self.queried_names.append(name)
        code, answer = 0, b""
        if self.is_down or name in self.failing_names:
            code = SERVER_FAILURE
        elif name not in self.names:
            code = NO_SUCH_NAME
        elif is_ipv4_query:
            answer = struct.pack("!HHHIH", 0xC00C, 1, 1, 0, 4) + socket.inet_aton(self.address)
        header = struct.pack("!5H", 0x8180 | code, 1, bool(answer), 0, 0)
        server_socket.sendto(query[:2] + header + query[12 : offset + 5] + answer, client)


class Proxy(MockWebServer):
    """A A `MockWebServer` that also tunnels to the loopback ports in `tunnels`, by `host:port`.

    While `error_status` is set, every request gets that status.
    """

    def __init__(self, pages=(), tunnels=(), login=None):
        self.tunnels, self.login = dict(tunnels), login
        self.error_status = None
        self.connect_targets = []
        super().__init__(pages)
        self.RequestHandlerClass = _ProxyHandler


class _ProxyHandler(_Handler):
    def reject_request(self):
        proxy = self.server
        status = proxy.error_status if self.headers["Proxy-Authorization"] == proxy.login else 407
        if status:
            self.send_error(status)
        return status

    def do_GET(self):
        if not self.reject_request():
            super().do_GET()

    def do_CONNECT(self):
        self.server.connect_targets.append(self.path)
        self.close_connection = True
        if self.reject_request():
            return
        if self.path not in self.server.tunnels:
            self.send_error(503)
            return
        with socket.create_connection(("127.0.0.1", self.server.tunnels[self.path])) as upstream:
            self.send_response(200)
            self.end_headers()
            peers = {upstream: self.connection, self.connection: upstream}
            while data := (readable := select.select(list(peers), [], [])[0][0]).recv(1 << 16):
                peers[readable].sendall(data)

"""A real redis-server for one test."""

import os
import shutil
import socket
import subprocess
from contextlib import suppress
from itertools import cycle

import pytest
from redis import Redis

from tests.support.http_server import wait_until

# Each pytest worker has its own range, below the ephemeral ports that any connection may take.
_WORKER_INDEX = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
_FIRST_PORT = 12_000 + _WORKER_INDEX % 100 * 200
_PORTS = cycle(range(_FIRST_PORT, _FIRST_PORT + 200))


def find_free_port():
    """Return a port that stays free until the caller's server binds it."""
    for _ in range(200):
        with suppress(OSError), socket.create_server(("127.0.0.1", next(_PORTS))) as probe:
            return probe.getsockname()[1]
    raise OSError(f"No port from {_FIRST_PORT} to {_FIRST_PORT + 199} is free.")


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class RedisServer:
    def __init__(self, directory, *arguments):
        if not shutil.which("redis-server"):
            pytest.skip("redis-server is not installed")
        self.port = find_free_port()
        self.url = f"redis://127.0.0.1:{self.port}"
        self.client = Redis(host="127.0.0.1", port=self.port, protocol=2)
        options = "--bind", "127.0.0.1", "--port", self.port, "--dir", directory, "--save", ""
        self._command = ["redis-server", *map(str, options + arguments)]

    def start(self):
        self._process = subprocess.Popen(self._command, stdout=subprocess.DEVNULL)
        wait_until(lambda: is_listening(self.port))
        return self

    def stop(self, *_):
        self._process.kill()
        self._process.wait()

    __enter__, __exit__ = start, stop

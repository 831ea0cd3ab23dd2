import json

import pytest

from tests.support.http_server import MockWebServer, wait_until
from tests.support.process_runner import run_crawl, start_crawl
from tests.support.redis_server import RedisServer
from tests.support.sample_sites import generate_random_web

PAGES, SEEDS = generate_random_web()
OPTIONS = {"seeds": SEEDS, "max_pages": 200, "max_colinked_sites": 15}  # both are reached


@pytest.fixture(scope="session")
def baseline_tables(tmp_path_factory):
    """Return the tables of an uninterrupted single-process crawl."""
    with MockWebServer(PAGES) as web:
        return run_crawl(
            "colink", tmp_path_factory.mktemp("alone"), proxy=web.proxy, **OPTIONS
        ).tables


@pytest.fixture
def redis(tmp_path):
    with RedisServer(tmp_path) as server:
        yield server


class Cluster:
    """Processes that share Redis and a mock server. Each sends its name in `X-Process`."""

    def __init__(self, web, redis, out):
        self.web, self.redis, self.out = web, redis, out
        self.processes = []
        web.pages |= PAGES

    def _start_process(self, mode, out, name, settings, **options):
        header_settings = {"DEFAULT_REQUEST_HEADERS": json.dumps({"X-Process": name})}
        settings = {"REDIS_URL": self.redis.url} | header_settings | settings
        process = start_crawl(mode, out, proxy=self.web.proxy, settings=settings, **options)
        self.processes.append(process)
        return process

    def start_coordinator(self, mode="colink", out=None, settings=(), **options):
        """Start a coordinator with `CONCURRENT_REQUESTS=1`, so that workers run most tasks."""
        settings = {"CONCURRENT_REQUESTS": 1} | dict(settings)
        return self._start_process(
            mode, out or self.out, "coordinator", settings, **OPTIONS | options
        )

    def start_worker(self, name="worker", settings=(), **options):
        process = self._start_process("worker", None, name, dict(settings), delay=None, **options)
        assert "waits for crawls" in next(line for line in process.stderr if "Worker" in line)
        return process

    def list_requests(self, name):
        return [request for request in self.web.requests if request.headers["X-Process"] == name]

    def wait_until_busy(self, name="worker"):
        wait_until(lambda: len(self.list_requests(name)) >= 30)


@pytest.fixture
def cluster(web, redis, out):
    instance = Cluster(web, redis, out)
    yield instance
    for process in instance.processes:
        with process:
            process.kill()

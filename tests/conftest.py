import os

import pytest

from tests.support.http_server import MockWebServer


@pytest.fixture
def web():
    with MockWebServer() as server:
        yield server


@pytest.fixture
def out(tmp_path):
    return tmp_path / "crawl"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("ISSUESPIDER_NO_SKIPS"):
        report.outcome = "failed"
    return report

import pytest

from tests.integration.webapp.smtp_server import run_smtp_server
from tests.support.http_server import MockWebServer
from tests.support.web_app import PAGES, AppClient, AppServer


@pytest.fixture(scope="module")
def web_server():
    with MockWebServer(PAGES) as web:
        yield web


@pytest.fixture(scope="module")
def app(tmp_path_factory, web_server):
    directory = tmp_path_factory.mktemp("app") / "crawls"
    with AppServer(directory, "--allow-private", proxy=web_server.proxy) as app:
        yield app


@pytest.fixture(scope="module")
def inbox():
    with run_smtp_server() as inbox:
        yield inbox


@pytest.fixture
def client(app):
    return AppClient(app)

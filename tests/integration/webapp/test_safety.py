"""Access control in the default configuration: no accounts, and no private addresses."""

import subprocess
import sys

import pytest

from tests.support.process_runner import ROOT
from tests.support.web_app import AppServer, extract_text


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    with AppServer(tmp_path_factory.mktemp("app") / "crawls") as app:
        yield app


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:1"}, 200),
        ({"Host": "rebound.example"}, 400),
        ({"X-Forwarded-For": "192.0.2.1"}, 403),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"}, 403),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, 200),
    ],
)
def test_foreign_hosts_proxies_and_cross_site_loads_are_rejected(client, headers, status):
    assert client.get("/crawls/", headers=headers).status_code == status


def test_another_site_cannot_start_a_crawl(app, client):
    fields = {"seeds": "a.localhost", "preset": "issue"}
    assert client.post("/new/snowball/", data=fields).status_code == 403
    client.get("/")
    client.headers["Origin"] = "http://127.0.0.1:1"
    assert client.post_fields("/new/snowball/", **fields).status_code == 403
    assert not app.execute_sql("SELECT 1 FROM web_crawl")


def test_forms_ignore_operator_options(app, client, web, tmp_path):
    forged = {"allow_private": "on", "out": tmp_path / "x", "replay": tmp_path, "workers": 9}
    key = client.launch_crawl(
        "snowball", seeds=web.get_url("a.localhost/"), ROBOTSTXT_OBEY=0, **forged
    )
    assert app.wait_for_end(key) == "failed"
    assert "private address" in client.get_text(f"/crawls/{key}/")
    assert not web.requests
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("mode", "name"),
    [
        *(("topical", name) for name in ("seeds", "keywords", "description", "examples")),
        *(("topical", name) for name in ("exclude", "ignore_links_from", "actors", "strategy")),
        *(("census", name) for name in ("known", "model", "reject_model", "language")),
    ],
)
def test_text_is_never_interpreted_as_a_path(app, client, tmp_path, mode, name):
    (secret := tmp_path / "list.txt").write_text("classified.localhost")
    fields = {"seeds": "a.localhost", "keywords": "wind", name: str(secret)}
    response = client.submit_form(f"/new/{mode}/", **fields)
    assert response.status_code == 200
    assert "classified" not in response.text
    assert not any(b"classified" in path.read_bytes() for path in app.directory.glob("*/*.sqlite"))


def test_strategy_rejects_a_class_path(client):
    fields = {"seeds": "a.localhost", "keywords": "wind", "strategy": "this.s"}
    assert "Select a valid choice" in extract_text(client.submit_form("/new/topical/", **fields))


@pytest.mark.parametrize(
    "path", ["/account/login/", "/account/request/", "/static/..%2Fsettings.py"]
)
def test_disabled_and_unknown_paths_return_404(client, path):
    assert client.get(path).status_code == 404


def test_the_migrations_match_the_models():
    command = [sys.executable, "-m", "issuespider.web.manage", "makemigrations", "--check"]
    assert "No changes" in subprocess.check_output(command, cwd=ROOT, text=True)

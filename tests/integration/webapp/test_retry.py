"""The completeness sentence and the retry buttons on a crawl's overview."""

import sqlite3
from contextlib import closing
from threading import Event

import pytest

from tests.support.browser import launch_chromium
from tests.support.http_server import MockResponse, make_page, wait_until
from tests.support.process_runner import CommandResult, run_crawl
from tests.support.web_app import AppClient, AppServer, run_django_script

SEEDS = "http://a.org/\nhttp://b.org/"
NO_RETRY_WAIT = {"ISSUESPIDER_RETRY_WINDOW": "0"}
SHELL = """<!doctype html><title>App</title><body><div id="root"></div>
<noscript>Enable JavaScript to run this app.</noscript><script src="/app.js"></script>"""
SCRIPT = """root.innerHTML = '<a href="http://a.org/">A</a>'"""


@pytest.fixture
def app(tmp_path, web):
    web.pages |= {"a.org/": make_page("http://b.org/"), "b.org/": MockResponse(status=500)}
    with AppServer(
        tmp_path / "crawls", "--allow-private", proxy=web.proxy, env=NO_RETRY_WAIT
    ) as app:
        yield app


def read_ties(app, key):
    return set(CommandResult(0, "", "", app.get_crawl_directory(key)).ties)


def test_retry_can_be_stopped_and_resumed_and_refreshes_outputs(app, client, web):
    key = client.run_crawl("interactor", seeds=SEEDS)
    url = f"/crawls/{key}/"
    assert "1 of 2 core sites was read in full (1 failed)" in client.get_text(url)
    report = client.get(url + "files/report.html").text
    assert "press “Retry what failed”" in report
    assert "issuespider retry" not in report
    assert "b.org,a.org" not in client.get(url + "exports/core_ties").text
    assert "unresolved.csv" in client.get_text(url + "downloads/")

    requested, released = Event(), Event()

    def respond_when_released(_):
        requested.set()
        released.wait(60)
        return make_page("http://a.org/")

    web.pages["b.org/"] = respond_when_released
    client.post_fields(url + "retry/")
    wait_until(requested.is_set)
    client.post_fields(url + "stop/")
    assert app.wait_for_end(key) == "stopped"
    released.set()
    client.post_fields(url + "resume/")
    assert app.wait_for_end(key) == "finished"
    assert "2 of 2 core sites were read in full." in client.get_text(url)
    assert "b.org,a.org" in client.get(url + "exports/core_ties").text

    client.post_fields(url + "retry/")
    assert app.wait_for_end(key) == "finished"
    assert "nothing to retry" in client.get_text(url)


def test_retry_of_an_analysis_keeps_its_store(app, client, web):
    client.submit_form(f"/crawls/{client.run_crawl('interactor', seeds=SEEDS)}/curate/")
    key = app.get_newest_key()
    assert app.wait_for_end(key) == "finished"
    web.pages["b.org/"] = make_page("http://a.org/")
    client.post_fields(f"/crawls/{key}/retry/")
    assert app.wait_for_end(key) == "finished"
    assert ("b.org", "a.org") in read_ties(app, key)


def test_render_button(app, client, web):
    script = MockResponse(SCRIPT, headers={"Content-Type": "text/javascript"})
    web.pages |= {"b.org/": SHELL, "b.org/app.js": script}
    key = client.run_crawl("interactor", seeds=SEEDS)
    with launch_chromium() as browser:
        overview = browser.new_page()
        overview.goto(f"{app.url}/crawls/{key}/")
        overview.get_by_role("button", name="Render the sites that need scripts").click()
        overview.get_by_text("2 of 2 core sites were read in full").wait_for(timeout=90_000)
    assert ("b.org", "a.org") in read_ties(app, key)


def test_migration_keeps_a_cli_crawl_without_completeness_text(app, web):
    directory = app.directory / "old"
    run_crawl("interactor", directory, proxy=web.proxy, seeds=SEEDS, env=NO_RETRY_WAIT)
    wait_until(lambda: app.execute_sql("SELECT 1 FROM web_crawl WHERE state = 'finished'"))
    key = app.get_newest_key()
    app.stop()
    with closing(sqlite3.connect(directory / "crawl.sqlite")) as store, store:
        store.execute("UPDATE crawl SET header = json_remove(header, '$.overview.completeness')")
    run_django_script(app.directory, 'call_command("migrate", "web", "0001")')
    assert app.execute_sql("SELECT name FROM django_migrations WHERE app = 'web'") == [
        ("0001_initial",)
    ]
    app.start()
    assert "1 of 2 core sites was read in full" in AppClient(app).get_text(f"/crawls/{key}/")

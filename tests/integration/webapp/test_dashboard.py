"""The dashboard's news, estimates and lists, live pages, and the archive's search."""

import re

import pytest

from tests.integration.webapp.series import create_series
from tests.support.browser import launch_chromium
from tests.support.http_server import make_page, wait_until
from tests.support.web_app import SEEDS, AppClient, extract_text


@pytest.fixture(scope="module")
def crawl_key(app):
    return AppClient(app).run_crawl("interactor", title="Climate policy in Europe")


def test_line_break_counts_once_and_rejected_text_is_retained(app, client, crawl_key):
    for path, name, limit, query in (
        ("/lobby/news/", "text", 2000, "SELECT text FROM web_news"),
        (f"/crawls/{crawl_key}/edit/", "legend", 5000, "SELECT legend FROM web_crawl"),
    ):
        text = ("x" * 39 + "\n") * 49
        text += "y" * (limit - 10 - len(text))
        client.submit_form(path, **{name: text.replace("\n", "\r\n")})
        assert (text,) in app.execute_sql(query)
        response = client.submit_form(path, **{name: text + "z" * 11})
        assert f"at most {limit} characters (it has {limit + 1})" in extract_text(response)
        assert text + "z" * 11 in response.text
        assert f'maxlength="{limit}"' not in response.text


def test_the_archive_matches_words_in_any_order(client, crawl_key):
    for query in ("europe CLIMATE", "policy,  climate", f"{SEEDS[1]} europe www.{SEEDS[0]}"):
        assert "Climate policy in Europe" in client.get_text(f"/archive/?q={query}")
    assert "No title or actor" in client.get_text("/archive/?q=climate asia")


def test_the_first_estimate_counts_the_delay_for_each_linked_page(app, client, web_server):
    web_server.pages["large.org/"] = make_page(*(f"/{index}" for index in range(20)))
    key = client.launch_crawl("snowball", seeds="large.org", delay=3, depth=2)
    estimate = wait_until(lambda: re.search(r"about (\d+) s left", client.get_text("/lobby/")))
    client.post_fields(f"/crawls/{key}/stop/")
    assert int(estimate[1]) >= 17 * 3
    assert app.wait_for_end(key) == "stopped"


def test_dashboard_links_to_stopped_crawls_past_the_third(app, client):
    for index in range(4):
        key = client.launch_crawl(title=f"Stopped {index}", delay=5)
        client.post_fields(f"/crawls/{key}/stop/")
        assert app.wait_for_end(key) == "stopped"
    assert "Stopped 0" not in client.get_text("/lobby/")
    link = re.search(r'href="([^"]+)">Show \d more stopped', client.get("/lobby/").text)[1]
    assert "Stopped 0" in client.get_text(link)


def test_live_pages_update_and_report_a_lost_server(app, client, crawl_key):
    with launch_chromium() as browser:
        tab = browser.new_page()
        tab.goto(app.url + create_series(client, crawl_key))
        tab.get_by_role("button", name="Run now").click()
        tab.get_by_text("The latest 2 crawls").wait_for(timeout=90_000)
        tab.locator(".card").nth(1).wait_for()

        tab.goto(f"{app.url}/lobby/")
        warning = tab.get_by_text("The connection to the server is lost")
        app.stop()
        try:
            warning.wait_for()
        finally:
            app.start()
        warning.wait_for(state="detached")

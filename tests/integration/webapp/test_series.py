"""The sharing, schedule and page limit of series, and the page limit of resumed crawls."""

import json

import pytest

from tests.integration.webapp.series import create_series, run_series
from tests.support.http_server import MockResponse, wait_until
from tests.support.process_runner import CommandResult
from tests.support.web_app import (
    PAGES,
    SEEDS,
    AppServer,
    create_admin_client,
    create_member_client,
    extract_text,
)


@pytest.fixture(scope="module")
def app(tmp_path_factory, web_server):
    directory = tmp_path_factory.mktemp("series") / "crawls"
    with AppServer(directory, "--allow-private", "--url={url}", proxy=web_server.proxy) as app:
        app.admin = create_admin_client(app)
        yield app


def set_page_limit(client, limit):
    client.app.admin.submit_form(f"/people/{client.user_id}/", action="save", max_pages=limit)


def load_options(app, key):
    return json.loads(app.execute_sql("SELECT options FROM web_crawl WHERE key = ?", key)[0][0])


def test_a_series_is_shared_only_by_its_own_setting(app):
    owner = create_member_client(app, app.admin, "Owner")
    keys = [owner.run_crawl("interactor", depth=1, is_shared="on")]

    def list_visibility():
        return [app.admin.get(f"/crawls/{key}/").ok for key in keys]

    path = create_series(owner, keys[0])
    assert "new crawls are private" in owner.get_text(path)
    keys.append(run_series(owner, path))
    owner.submit_form(path, action="save", is_shared="on")
    keys.append(run_series(owner, path))
    assert list_visibility() == [True, False, True]

    response = owner.submit_form(f"/crawls/{keys[0]}/edit/", is_shared=[])
    assert "has 1 shared crawl, and its new crawls will be shared" in extract_text(response)
    assert list_visibility() == [False, False, True]
    assert "new crawls are private" in extract_text(
        owner.submit_form(response.url.removeprefix(app.url))
    )
    assert list_visibility() == [False, False, False]

    owner.submit_form(path, action="save", is_shared="on")
    owner.submit_form(f"/crawls/{keys[1]}/edit/", is_shared="on")
    owner.submit_form(path, action="save", is_shared=[])
    assert list_visibility() == [False, False, False]


def test_run_now_keeps_the_pause_and_a_failed_run_is_flagged(app, web_server):
    owner = create_member_client(app, app.admin, "Pausing")
    web_server.pages |= {"one.org/": PAGES[f"{SEEDS[0]}/"], "two.org/": PAGES[f"{SEEDS[1]}/"]}
    path = create_series(owner, owner.run_crawl("interactor", seeds="one.org two.org", depth=1))
    owner.post_fields(path, action="pause")
    due_dates = app.execute_sql("SELECT due FROM web_series")
    web_server.pages |= dict.fromkeys(["one.org/", "two.org/"], MockResponse(status=404))
    run_series(owner, path, "failed")
    assert "It is paused" in owner.get_text(path)
    assert app.execute_sql("SELECT due FROM web_series") == due_dates
    assert "The latest run failed. No seed could be read" in owner.get_text(path)
    assert "latest run failed" in owner.get_text("/series/")

    assert "Renamed" in owner.submit_form(path, action="save", title="Renamed", days=2).text
    assert "Renamed" not in owner.get_text(path)
    owner.submit_form(path, action="save", days=14)
    shift_query = "SELECT round(julianday(due) - julianday(?)) FROM web_series ORDER BY id DESC"
    assert app.execute_sql(shift_query, due_dates[-1][0])[0] == (7,)


def test_a_series_follows_the_page_limit_down_and_up(app):
    owner = create_member_client(app, app.admin, "Limited")
    path = create_series(owner, owner.run_crawl("interactor", depth=1, max_pages=500))
    set_page_limit(owner, 3)
    key = run_series(owner, path)
    assert len(CommandResult(0, "", "", app.get_crawl_directory(key)).pages) == 3
    for page in (path, f"/crawls/{key}/"):
        assert "your limit of 3 pages in a crawl, from its first 3 seeds" in owner.get_text(page)
    set_page_limit(owner, 1000)
    options = load_options(app, run_series(owner, path))
    assert (options["max_pages"], len(options["seeds"])) == (500, len(SEEDS))
    assert "your limit" not in owner.get_text(path)


def test_a_stopped_sample_resumes_with_waves_that_fit_the_limit(app):
    owner = create_member_client(app, app.admin, "Sampling")
    key = owner.launch_crawl("sample", waves=2, wave_size=10, sample_size=3)
    owner.post_fields(f"/crawls/{key}/stop/")
    assert app.wait_for_end(key) == "stopped"
    set_page_limit(owner, 12)
    owner.post_fields(f"/crawls/{key}/resume/")
    wait_until(lambda: "2 waves of size 3 instead of 2 of size 10" in owner.get_text("/lobby/"))
    assert app.wait_for_end(key) == "finished"
    assert load_options(app, key)["max_pages"] == 12


def test_retries_and_fetching_analyses_run_within_a_lowered_limit(app, web_server):
    owner = create_member_client(app, app.admin, "Retrying")
    web_server.pages["down.org/"] = MockResponse(status=500)
    key = owner.run_crawl(
        "interactor", seeds=" ".join([*SEEDS, "down.org"]), depth=1, max_redirect_checks=0
    )
    owner.submit_form(f"/crawls/{key}/curate/", depth=2, fetch="on")
    analysis_key = app.get_newest_key()
    owner.post_fields(f"/crawls/{analysis_key}/stop/")
    assert app.wait_for_end(analysis_key) == "stopped"
    set_page_limit(owner, 2)
    assert "would shrink its results" in extract_text(owner.post_fields(f"/crawls/{key}/retry/"))

    set_page_limit(owner, 10)
    web_server.pages["down.org/"] = PAGES[f"{SEEDS[0]}/"]
    for crawl_key, action in ((analysis_key, "resume"), (key, "retry")):
        owner.post_fields(f"/crawls/{crawl_key}/{action}/")
        assert app.wait_for_end(crawl_key) == "finished", owner.get_text(f"/crawls/{crawl_key}/")
        assert load_options(app, crawl_key)["max_pages"] == 10
    assert (
        CommandResult(0, "", "", app.get_crawl_directory(key)).pages["http://down.org/"]["status"]
        == "200"
    )

"""Accounts, privacy and limits."""

import re
import socket

import pytest

from issuespider.web.configuration import build_site_config
from issuespider.web.options import ServeOptions
from tests.integration.webapp.series import create_series, run_series
from tests.support.browser import launch_chromium
from tests.support.http_server import make_page, wait_until
from tests.support.web_app import (
    PASSWORD,
    SEEDS,
    AppClient,
    AppServer,
    create_admin_client,
    create_member_client,
    extract_text,
    run_django_script,
)

SHALLOW_OPTIONS = {"seeds": " ".join(SEEDS), "depth": 1}
LIST_ROUTES = """
from issuespider.web.urls import urlpatterns
print(*(route.pattern for route in urlpatterns))
"""


@pytest.fixture(scope="module")
def app(tmp_path_factory, web_server, inbox):
    directory, env = tmp_path_factory.mktemp("lab") / "crawls", {"ISSUESPIDER_SMTP_URL": inbox.url}
    with AppServer(
        directory, "--allow-private", "--url={url}", proxy=web_server.proxy, env=env
    ) as app:
        app.admin = create_admin_client(app)
        yield app


def iter_route_paths(app, keys):
    """Yield a path for every route, with `keys` indexed by the route's first segment."""
    routes = run_django_script(app.directory, LIST_ROUTES).split()
    names = {
        "provisional": "report.html",
        "files": "report.html",
        "exports": "xlsx",
        "compared": "ranks.csv",
        "new": "colink",
    }
    for route in routes:
        route = route.replace("<slug:key>", keys.get(route.split("/")[0], ""))
        route = re.sub(
            r"(\w+)/<\w+:name>", lambda match: f"{match[1]}/{names.get(match[1], 'x')}", route
        )
        yield "/" + route.replace("<slug:suffix>", "svg").replace("<int:user_id>", "1")


def test_only_the_owner_sees_the_preview_of_a_private_crawl(app, web_server):
    owner, other = (create_member_client(app, app.admin, name) for name in ("Author", "Reader"))
    web_server.pages["source.org/"] = make_page("/withheld", "http://target.org/")
    with web_server.withhold_response("source.org/withheld"):
        key = owner.launch_crawl("interactor", seeds="source.org gone.org/?a=1&b=2")
        wait_until(lambda: all(map(owner.get_text("/lobby/").count, ("target.org", "HTTP 404"))))
        for path in "/lobby/", f"/crawls/{key}/":
            assert "<bdi>target.org</bdi>" in owner.get(path).text
            assert "<bdi>http://gone.org/?a=1&amp;b=2</bdi>" in owner.get(path).text
            assert "http://gone.org/?a=1&b=2 dead: HTTP 404" in owner.get_text(path)
        for client in other, app.admin:
            assert "A private crawl" in client.get_text("/lobby/")
            assert not re.search(r"(source|target|gone)\.org", client.get("/lobby/").text)
            assert client.get(f"/crawls/{key}/").status_code == 404
    assert app.wait_for_end(key) == "finished"


def test_no_route_exposes_another_users_crawl(app):
    owner, other = (create_member_client(app, app.admin, name) for name in ("Owner", "Other"))
    key = owner.run_crawl("interactor", title="Confidential", **SHALLOW_OPTIONS)
    series = owner.submit_form(f"/crawls/{key}/repeat/").url.split("/")[-2]
    owner.post_fields(f"/series/{series}/", action="now")
    wait_until(lambda: app.get_newest_key() != key)
    assert "A private crawl" in other.get_text("/lobby/")
    assert "Confidential" not in other.get_text("/lobby/")
    app.wait_for_end(app.get_newest_key())
    seeds = owner.submit_form("/seeds/", text="confidential.org").url.split("/")[-2]
    keys = {"crawls": key, "series": series, "seeds": seeds}
    all_paths = [
        *iter_route_paths(app, keys),
        f"/new/colink/?like={key}",
        f"/new/colink/?seeds={seeds}",
    ]
    private_paths = [path for path in all_paths if any(item in path for item in keys.values())]
    assert all(owner.get(path).status_code in (200, 405) for path in private_paths)
    assert len(private_paths) > 15
    actor = SEEDS[0]
    all_paths += [f"/archive/?q={actor}", "/archive/?q=fidenti", f"/archive/actor/?site={actor}"]

    with launch_chromium() as browser:
        page = browser.new_page()
        page.goto(f"{app.url}/crawls/{key}/")
        page.get_by_label("E-mail").fill("other@lab.example")
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Log in").click()
        page.get_by_text("There is no such page").wait_for()
        for path in all_paths:
            response = page.request.get(app.url + path)
            assert "confidential" not in response.text().lower(), path
            assert response.status in (404, 405) or path not in private_paths, path
    for path in private_paths:
        assert other.post_fields(path, action="delete", title="x").status_code == 404, path
        assert app.admin.get(path).status_code in (404, 405), path
        assert "/account/login/" in AppClient(app).get(path).url
    assert other.get("/people/").status_code == other.post_fields("/lobby/news/").status_code == 403

    owner.submit_form(f"/crawls/{key}/edit/", is_shared="on")
    assert "Confidential" in other.get_text(f"/archive/?q={actor}")
    assert "Confidential" not in other.get_text("/archive/?q=Owner")
    report = other.get(f"/crawls/{key}/files/report.html")
    assert "sandbox allow-scripts" in report.headers["Content-Security-Policy"]
    for page in ("edit/", "delete/", "stop/", "curate/", "repeat/", "files/crawl.sqlite"):
        assert other.post_fields(f"/crawls/{key}/{page}").status_code == 404


def test_an_account_waits_for_approval_and_the_first_link_works_once(app, client, inbox):
    client.register_user("Late", "/account/request/?first=" + "0" * 32)
    inbox.wait_for_message("admin", "/people/")
    assert "approved account" in extract_text(client.log_in("late"))
    assert "Thank you" in extract_text(AppClient(app).register_user("Admin"))
    ((user_id,),) = app.execute_sql("SELECT id FROM web_user WHERE name = 'Late' AND NOT is_admin")
    app.admin.post_fields(f"/people/{user_id}/", action="approve")
    inbox.wait_for_message("late", "log in")
    assert "Who links to whom" in extract_text(client.log_in("LATE"))
    app.admin.submit_form(f"/people/{user_id}/", action="save", is_active=[])
    assert "/account/login/" in client.get("/crawls/").url


def test_remember_me_sets_a_persistent_cookie(app):
    for fields, is_persistent in (({}, False), ({"remember": "on"}, True)):
        client = AppClient(app)
        client.log_in("admin", **fields)
        (cookie,) = (item for item in client.cookies if item.name == "issuespider_session")
        assert bool(cookie.expires) == is_persistent


def test_a_password_is_reset_once_by_an_emailed_link(app, client, inbox):
    old_client = create_member_client(app, app.admin, "Forgetful")
    client.submit_form("/account/reset/", email="forgetful@lab.example")
    link = re.search(r"/account/reset/\S+", inbox.wait_for_message("forgetful", "new password"))[0]
    form = client.get(link).url.removeprefix(app.url)
    client.submit_form(form, new_password1="another long one", new_password2="another long one")
    assert "Who links" in extract_text(client.log_in("forgetful", "another long one"))
    assert "used already" in AppClient(app).get_text(link)
    assert "/account/login/" in old_client.get("/crawls/").url


def test_name_email_and_password_change(app):
    client = create_member_client(app, app.admin, "Moving")
    assert "Saved" in extract_text(client.submit_form("/account/", name="Moved"))
    assert "not your password" in extract_text(
        client.submit_form("/account/", email="moved@lab.example")
    )
    client.submit_form("/account/", email="Moved@lab.example", password=PASSWORD)
    passwords = dict.fromkeys(["new_password1", "new_password2"], "another long one")
    client.submit_form("/account/password/", old_password=PASSWORD, **passwords)
    assert "Who links" in extract_text(AppClient(app).log_in("moved", "another long one"))


def test_login_attempts_are_rate_limited(app, client):
    responses = [extract_text(client.log_in("nobody", f"guess {index}")) for index in range(11)]
    assert ["too many tries" in response for response in responses] == [False] * 10 + [True]


def test_quotas_are_enforced(app):
    client = create_member_client(app, app.admin, "Limited")
    limits = {"max_active": 1, "max_kept": 1, "max_pages": 50}
    app.admin.submit_form(f"/people/{client.user_id}/", action="save", **limits)

    def submit_census(**fields):
        return extract_text(client.submit_form("/new/census/", **SHALLOW_OPTIONS | fields))

    assert "pages in a crawl is 50" in submit_census(max_pages=51)
    response = client.submit_form("/new/sample/", waves=10, wave_size=6, **SHALLOW_OPTIONS)
    assert "need more than 50 pages" in extract_text(response)
    key = client.launch_crawl("census", max_pages="", max_sites=3, **SHALLOW_OPTIONS)
    assert "at once is 1" in submit_census()
    app.wait_for_end(key)
    assert "max_pages: 50" in client.get_text(f"/crawls/{key}/")
    assert "crawls kept is 1" in submit_census()
    assert "delay" not in app.execute_sql("SELECT pace FROM web_crawl WHERE key = ?", key)[0][0]

    app.execute_sql("UPDATE web_user SET max_pages = 1, max_kept = 2 WHERE id = ?", client.user_id)
    client.submit_form(f"/crawls/{key}/curate/")  # fetches no page
    assert app.get_newest_key() != key


def test_moved_crawl_directory_keeps_its_owner(app):
    client = create_member_client(app, app.admin, "Unlucky")
    key = client.run_crawl("census", max_sites=2, **SHALLOW_OPTIONS)
    moved_directory = app.get_crawl_directory(key).rename(app.directory.parent / "away")
    wait_until(lambda: "folder is missing" in client.get_text(f"/crawls/{key}/"))
    moved_directory.rename(app.directory / "renamed")
    wait_until(lambda: app.get_state(key) == "finished")
    assert client.get(f"/crawls/{key}/files/report.html").ok
    assert app.get_newest_key() == key


def test_open_archive_is_announced_and_accounts_stay_enabled(tmp_path, web_server):
    options = "--allow-private", "--open-archive", "--url={url}"
    with AppServer(tmp_path / "crawls", *options, proxy=web_server.proxy) as app:
        admin = create_admin_client(app)
        assert "open archive" in admin.get_text("/new/interactor/")
        key = admin.run_crawl("interactor", title="For all", **SHALLOW_OPTIONS)
        admin.submit_form(f"/crawls/{key}/edit/", is_shared=[])
        reader = create_member_client(app, admin, "Reader")
        assert "For all" in reader.get_text("/archive/")
        assert "is_shared" not in admin.get(f"/crawls/{key}/repeat/").text
        series_path = create_series(admin, key)
        run_key = run_series(admin, series_path)
        admin.post_fields(f"{series_path}private/")
        assert "new crawls are shared" in admin.get_text(series_path)
        assert reader.get(f"/crawls/{run_key}/files/report.html").ok
        app.stop()
        app.options = []
        app.start()
        assert "/account/login/" in AppClient(app).get("/archive/").url


@pytest.mark.parametrize(("host", "expected"), [("0.0.0.0", True), ("127.0.0.2", False)])
def test_non_loopback_address_enables_accounts(tmp_path, host, expected):
    with socket.socket() as server_socket:  # bound, but not listening
        server_socket.bind((host, 0))
        assert build_site_config(ServeOptions(), tmp_path, server_socket).has_accounts == expected

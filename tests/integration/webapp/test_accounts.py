"""Requests, declines and password resets, with and without a mail server or a TLS proxy."""

import re
import ssl

import pytest
import trustme
from aiosmtpd.smtp import AuthResult

from tests.integration.webapp.smtp_server import run_smtp_server
from tests.integration.webapp.tls_proxy import run_tls_proxy
from tests.support.browser import launch_chromium
from tests.support.redis_server import find_free_port
from tests.support.web_app import (
    PASSWORD,
    AppClient,
    AppServer,
    create_admin_client,
    create_member_client,
    extract_text,
)

NEW_PASSWORD = "another long one"


def start_app(directory, smtp_url, **env):
    return AppServer(
        directory / "crawls", "--url={url}", env={"ISSUESPIDER_SMTP_URL": smtp_url, **env}
    )


def get_user_path(app, name):
    ((user_id,),) = app.execute_sql("SELECT id FROM web_user WHERE name = ?", name)
    return f"/people/{user_id}/"


@pytest.fixture(scope="module")
def app(tmp_path_factory, inbox):
    with start_app(tmp_path_factory.mktemp("accounts"), inbox.url) as app:
        app.admin = create_admin_client(app)
        yield app


@pytest.fixture
def tls(tmp_path):
    """A server context for 127.0.0.1, and the path of its authority's certificate."""
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    return context, str(tmp_path / "authority.pem")


def test_the_reset_link_works_as_printed_and_ends_a_lockout(tmp_path):
    with start_app(tmp_path, "") as app:
        create_admin_client(app)
        client = AppClient(app)
        for _ in range(10):
            client.log_in("admin", "wrong")
        assert "too many tries" in extract_text(client.log_in("admin"))
        client.submit_form("/account/reset/", email="admin@lab.example")
        link = next(
            line for line in iter(app.read_output_line, "") if "/account/reset/" in line
        ).strip()
        response = client.get(link.removeprefix(app.url))
        assert response.ok
        passwords = dict.fromkeys(["new_password1", "new_password2"], NEW_PASSWORD)
        client.submit_form(response.url.removeprefix(app.url), **passwords)
        assert "Who links" in extract_text(client.log_in("admin", NEW_PASSWORD))


def test_a_repeated_request_is_answered_and_a_closed_account_stays_closed(app, client, inbox):
    first_response = extract_text(client.register_user("Twice"))
    assert "already has an account or a request, nothing has changed" in first_response
    assert extract_text(client.register_user("Twice")) == first_response
    inbox.wait_for_message("twice", "still waits for approval")
    path = get_user_path(app, "Twice")
    app.admin.post_fields(path, action="approve")
    client.register_user("Twice")
    inbox.wait_for_message("twice", "already has one")
    app.admin.submit_form(path, action="save", is_active=[])
    assert "twice@lab.example closed" in app.admin.get_text("/people/")
    assert "already been approved" in extract_text(
        app.admin.post_fields(path, action="confirm-decline")
    )
    client.register_user("Twice")
    inbox.wait_for_message("twice", "has been closed")


def test_long_name_leaves_buttons_visible_and_decline_needs_confirmation(app, client, inbox):
    details = {"name": "W" * 100, "email": "long@lab.example", "purpose": "W" * 500}
    client.submit_form("/account/request/", password1=PASSWORD, password2=PASSWORD, **details)
    with launch_chromium() as browser:
        page = browser.new_page()
        cookies = app.admin.cookies.items()
        page.context.add_cookies([{"name": n, "value": v, "url": app.url} for n, v in cookies])
        page.goto(f"{app.url}/people/")
        for width in (375, 1280):
            page.set_viewport_size({"width": width, "height": 800})
            box = page.get_by_role("button", name="Approve").bounding_box()
            assert box["x"] + box["width"] <= width
        page.get_by_role("button", name="Decline").click()
        page.get_by_text("Decline this request?").wait_for()
        assert "long@lab.example" in app.admin.get_text("/people/")
        page.get_by_role("button", name="Decline it").click()
        inbox.wait_for_message("long", "declined your request")
    assert "long@lab.example" not in app.admin.get_text("/people/")


def test_refused_and_stalled_messages_are_logged_and_block_nothing(tmp_path, inbox):
    app = start_app(tmp_path, inbox.url)
    try:
        admin = create_admin_client(app)
        for name in ("Stalled", "Refused", "Delivered"):
            assert "Your account" in create_member_client(app, admin, name).get_text("/account/")
        inbox.wait_for_message("delivered", "log in")
    finally:
        errors = app.stop().stderr
    assert re.search(r"refused@lab.example could not be sent: .*No such mailbox", errors)
    assert re.search(r"stalled@lab.example could not be sent: .*timed out", errors)
    assert "Traceback" not in errors


def test_smtp_credentials_are_sent_after_starttls(tmp_path, tls):
    context, authority_path = tls

    def check_credentials(server, session, envelope, mechanism, credentials):
        return AuthResult(success=tuple(credentials) == (b"lab", b"p@ss"))

    options = {"tls_context": context, "require_starttls": True, "auth_required": True}
    with run_smtp_server(authenticator=check_credentials, **options) as inbox:
        url = inbox.url.replace("//", "//lab:p%40ss@")
        with start_app(tmp_path, url, SSL_CERT_FILE=authority_path) as app:
            create_member_client(app, create_admin_client(app), "Secure")
            assert app.url in inbox.wait_for_message("secure", "log in")


def test_behind_a_tls_proxy(tmp_path, tls, web_server, inbox):
    context, authority_path = tls
    proxy_port = find_free_port()
    public_url = f"https://127.0.0.1:{proxy_port}"
    options = "--allow-private", f"--url={public_url}"
    env = {"ISSUESPIDER_SMTP_URL": inbox.url}
    with (
        AppServer(tmp_path / "crawls", *options, proxy=web_server.proxy, env=env) as app,
        run_tls_proxy(proxy_port, app.port, context),
    ):
        app.url = public_url
        client = AppClient(app)
        client.verify, client.headers["Origin"] = authority_path, public_url
        response = client.register_user(
            "Proxied", app.read_output_line().split(public_url)[1].strip()
        )
        assert response.url == f"{public_url}/"
        assert {cookie.secure for cookie in client.cookies} == {True}
        key = client.run_crawl("interactor", depth=1)
        assert client.get(f"/crawls/{key}/files/report.html").ok
        client.submit_form("/account/reset/", email="proxied@lab.example")
        assert f"{public_url}/account/reset/" in inbox.wait_for_message("proxied", "new password")
        client.headers["Origin"] = public_url.replace("https", "http")
        assert client.post_fields("/lobby/news/", text="From another origin").status_code == 403

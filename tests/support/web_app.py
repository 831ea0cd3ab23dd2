"""A real `issuespider serve` process, and an HTTP client that submits its forms."""

import re
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import requests
import turbohtml

from tests.support.http_server import wait_until
from tests.support.process_runner import ROOT, Process
from tests.support.redis_server import find_free_port
from tests.support.sample_sites import generate_random_web

PAGES, SEEDS = generate_random_web(sites=20, pages=3)
PASSWORD = "correct horse battery"
_DJANGO_SETUP = """
import sys
from pathlib import Path
from django.core.management import call_command
from issuespider.web.configuration import SiteConfig, configure_django
from issuespider.web.options import ServeOptions

configure_django(SiteConfig(ServeOptions(), Path(sys.argv[1]), "http://localhost", False))
"""


class AppServer:
    def __init__(self, directory, *options, proxy=None, env=()):
        self.directory, self.port = directory, find_free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.options = [option.format(url=self.url) for option in options]
        self._process_options = {"proxy": proxy, "env": env, "cwd": directory.parent}
        self.start()

    def start(self):
        command = ["issuespider", "serve", "--port", self.port, "--folder", self.directory]
        self.process = Process(
            [*command, "--browser=false", *self.options], **self._process_options
        )
        assert "issuespider is at" in self.read_output_line(), self.process.stderr.read()

    def read_output_line(self):
        return self.process.stdout.readline()

    def stop(self, signal_number=signal.SIGTERM):
        self.process.send_signal(signal_number)
        return self.process.wait_for_result()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        assert "Traceback" not in (errors := self.stop().stderr), errors

    def execute_sql(self, query, *values):
        with closing(sqlite3.connect(self.directory / ".app/app.sqlite", timeout=30)) as db, db:
            return db.execute(query, values).fetchall()

    def get_newest_key(self):
        return self.execute_sql("SELECT key FROM web_crawl ORDER BY id DESC")[0][0]

    def get_state(self, key):
        return self.execute_sql("SELECT state FROM web_crawl WHERE key = ?", key)[0][0]

    def wait_for_end(self, key):
        wait_until(lambda: self.get_state(key) not in ("queued", "running", "stopping"))
        return self.get_state(key)

    def get_crawl_directory(self, key):
        return (
            self.directory
            / self.execute_sql("SELECT place FROM web_crawl WHERE key = ?", key)[0][0]
        )


class AppClient(requests.Session):
    def __init__(self, app):
        super().__init__()
        self.app, self.trust_env = app, False

    def request(self, method, url, **options):
        return super().request(method, self.app.url + url, **options)

    def get_text(self, path):
        response = self.get(path)
        assert response.status_code == 200, response.text
        return extract_text(response)

    def post_fields(self, path, files=None, **fields):
        """POST only `fields` and `files` to `path`, with a valid CSRF token."""
        token = self.cookies.get("issuespider_csrf") or self.get("/").cookies["issuespider_csrf"]
        return self.post(path, data=fields | {"csrfmiddlewaretoken": token}, files=files)

    def submit_form(self, path, files=None, **overrides):
        """Submit the form at `path` with its initial values, updated with `overrides`."""
        fields = {}
        for field in turbohtml.parse(self.get(path).text).select(
            "main form :is(input, select, textarea)"
        ):
            if (value := _get_field_value(field)) is not None:
                fields.setdefault(field.attr("name"), []).append(value)
        return self.post(path, data=fields | overrides, files=files)

    def launch_crawl(self, mode="colink", files=None, **fields):
        defaults = {"seeds": "\n".join(SEEDS), "delay": 0, "speed": "high"}
        response = self.submit_form(f"/new/{mode}/", files, **defaults | fields)
        assert response.url.endswith("/lobby/"), extract_text(response)
        return self.app.get_newest_key()

    def run_crawl(self, mode="colink", **fields):
        key = self.launch_crawl(mode, **fields)
        assert self.app.wait_for_end(key) == "finished", self.get_text(f"/crawls/{key}/")
        return key

    def register_user(self, name, path="/account/request/"):
        details = {"name": name, "email": f"{name.lower()}@lab.example"}
        return self.submit_form(path, password1=PASSWORD, password2=PASSWORD, **details)

    def log_in(self, name, password=PASSWORD, **fields):
        email = f"{name}@lab.example"
        return self.submit_form("/account/login/", username=email, password=password, **fields)


def _get_field_value(field):
    if field.tag == "textarea":
        return field.text
    if field.tag == "select":
        option = next(iter(field.select("[selected]")), field.find("option"))
        return option.text if option.attr("value") is None else option.attr("value")
    if field.attr("type") in ("checkbox", "radio"):
        return None if field.attr("checked") is None else field.attr("value") or "on"
    return None if field.attr("type") == "file" else field.attr("value") or ""


def run_django_script(directory, script):
    """Run `script` with Django configured for the crawls in `directory`, and return its output."""
    command = [sys.executable, "-c", _DJANGO_SETUP + script, directory]
    return subprocess.check_output(command, cwd=ROOT, text=True)


def extract_text(response):
    return " ".join(turbohtml.parse(response.text).find("body").text.split())


def create_admin_client(app):
    client = AppClient(app)
    client.register_user("Admin", re.search(r"/account/request/\S+", app.read_output_line())[0])
    return client


def create_member_client(app, admin, name):
    client = AppClient(app)
    client.register_user(name)
    ((client.user_id,),) = app.execute_sql("SELECT id FROM web_user WHERE name = ?", name)
    admin.post_fields(f"/people/{client.user_id}/", action="approve")
    client.log_in(name)
    return client

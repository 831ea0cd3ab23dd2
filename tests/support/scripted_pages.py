"""Synthetic pages with scripts, and readers of the stored results."""

import shutil
from contextlib import closing

import pytest

from issuespider.storage.page_store import PageStore
from tests.support.http_server import MockResponse

needs_chromium = pytest.mark.skipif(
    not (shutil.which("chromium") or shutil.which("google-chrome")),
    reason="Chromium is not installed",
)

ADD_LINK_SCRIPT = """function add(host) {
    document.body.insertAdjacentHTML('beforeend', `<a href="http://${host}/">${host}</a>`)}"""


def make_scripted_page(code="", markup=""):
    """Return a page with one plain link, whose code can `add` more."""
    start = '<!doctype html><title>T</title><body><a href="http://plain.org/">plain</a>'
    return f"{start}<script>{ADD_LINK_SCRIPT}</script>{markup}<script>{code}</script>"


def make_script_response(code, **headers):
    return MockResponse(code, headers={"Content-Type": "text/javascript"} | headers)


def load_stored_pages(crawl_directory):
    with closing(PageStore.open_path(crawl_directory)) as store:
        return {page.url: page for page in store.iter_pages()}


def get_linked_hosts(page):
    return {link.url.split("/")[2] for link in page.links} - {"plain.org"}

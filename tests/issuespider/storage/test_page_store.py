from contextlib import closing

import pytest

from analysis.records import Page
from analysis.traversal.site_traversal import KnownPages
from analysis.urls.scope import Scope
from issuespider.storage import page_store
from tests.support.in_memory_site import make_html_response


@pytest.mark.parametrize("cache_bytes", [0, 2000, 1 << 20])
def test_pages_in_memory_are_those_of_the_file(tmp_path, monkeypatch, cache_bytes):
    monkeypatch.setattr(page_store, "_MAX_CACHE_BYTES", cache_bytes)
    header = dict.fromkeys(["id", "mode", "title", "version", "user_agent", "started"], "")
    pages = [Page(f"http://a.org/{n % 5}", **make_html_response(f"b.org/{n}")) for n in range(7)]
    with closing(page_store.PageStore.open_path(tmp_path, writable=True)) as store:
        store.save_header(
            page_store.CrawlHeader(
                **header, options={}, shipped_exclusions=(), delay=0, robots_obeyed=True
            )
        )
        for page in pages:
            store.add_page(page)
        # Of two reports for one URL, the first wins.
        assert (
            list(KnownPages(Scope(), store.load_site_pages("a.org")).by_url.values()) == pages[:5]
        )
        store.clear_page_cache()
        assert store.load_site_pages("a.org") == pages[:5]

"""Finished crawl directories, made from in-memory crawls."""

from contextlib import closing, contextmanager

import msgspec

from issuespider.storage.page_store import CrawlHeader, PageStore


@contextmanager
def create_store(directory, crawl, mode):
    """Yield the header and the open store of the in-memory `crawl` of `mode`, in `directory`."""
    network = crawl.network
    header = CrawlHeader(
        id="0" * 16,
        mode=mode.name,
        title="Stored",
        options=msgspec.to_builtins(network.options),
        shipped_exclusions=(),
        version="0.1.0",
        user_agent="issuespider",
        delay=0,
        robots_obeyed=True,
        started="2026-01-02T03:04:05+00:00",
        finished="2026-01-02T03:05:05+00:00",
        itinerary=network.selection_log,
    )
    directory.mkdir(parents=True, exist_ok=True)
    with closing(PageStore.open_path(directory, writable=True)) as store:
        store.save_header(header)
        store.build_index(network.scope)
        for page in crawl.stored_pages.values():
            store.add_page(page)
        store.commit_writes()
        yield header, store

"""Reopens a finished crawl without its failed responses, so that a resume requests them again."""

from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from analysis.errors import UserError
from analysis.modes.registry import ALL_MODES
from analysis.records import PERSISTENT_ERROR_OUTCOMES, Page, has_transient_error
from analysis.urls.parsing import get_origin
from issuespider.coordinator.crawl_session import require_named_strategy
from issuespider.sources.browser.program import require_browser
from issuespider.storage.crawl_directory import DirectoryLock
from issuespider.storage.page_store import CrawlHeader, PageStore, get_timestamp


class RetryPlan(NamedTuple):
    """The pages to fetch again. `header.finished` is empty if there are any."""

    header: CrawlHeader
    failed_count: int
    shell_count: int  # pages that will be rendered


def reopen_crawl(directory: Path, *, render: bool, strategy: str | None = None) -> RetryPlan:
    """Delete the failed responses of the crawl in `directory`, and mark it as unfinished.

    With `render`, the pages that need rendering are deleted too. `strategy` confirms a topical
    crawl's custom strategy. An interrupted retry keeps what it has fetched.
    """
    PageStore.open_path(directory).close()  # before the lock creates a directory
    with (
        closing(DirectoryLock(directory)),
        closing(PageStore.open_path(directory, writable=True)) as store,
    ):
        header = _load_retriable_header(store, directory)
        require_named_strategy(header, strategy)
        is_interrupted = bool(header.retried and not header.finished)
        failed_urls, shell_urls = [], []
        for page in store.iter_pages():
            if _has_failed(page) and not is_interrupted:
                failed_urls.append(page.url)
            elif page.needs_rendering and render and not (is_interrupted and header.renders_shells):
                shell_urls.append(page.url)
        header.renders_shells |= bool(shell_urls)
        if header.renders_shells:
            require_browser()
        if failed_urls or shell_urls or (header.overview and header.overview.missing_pages):
            urls = [*failed_urls, *shell_urls]
            store.delete_pages(urls)
            store.delete_robots({get_origin(url) + "robots.txt" for url in urls})
            header.finished, header.retried = "", get_timestamp()
            store.save_header(header)  # one transaction with the deletions
        return RetryPlan(header, len(failed_urls), len(shell_urls))


def _load_retriable_header(store: PageStore, directory: Path) -> CrawlHeader:
    header = store.load_header()
    if header is None or header.mode not in ALL_MODES:
        raise UserError(f"{directory} holds no crawl that can be retried.")
    if header.archives:
        raise UserError(f"Cannot retry {directory}: it replayed web archives.")
    return header


def _has_failed(page: Page) -> bool:
    """Return whether `page` is an error. A 404 or a robots.txt disallow is a valid result."""
    return page.outcome in PERSISTENT_ERROR_OUTCOMES or has_transient_error(
        page.outcome, page.status
    )

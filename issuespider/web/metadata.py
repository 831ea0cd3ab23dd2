"""Copy a crawl's title and legend from the app's database to its store and result files."""

from contextlib import closing
from sqlite3 import Error as StoreError
from threading import Lock

from analysis.errors import UserError
from analysis.text.sanitization import normalize_legend, sanitize_line
from exports.metadata_update import update_result_files
from issuespider.storage.crawl_directory import DirectoryLock
from issuespider.storage.page_store import PageStore
from issuespider.web.models import Crawl

# Held while this process locks a crawl's directory, so the indexer does not mark it as running.
metadata_lock = Lock()


def sync_metadata(crawl: Crawl) -> bool:
    """Write the saved title and legend of `crawl` to its directory, if it is finished.

    Return False if the directory is locked or read-only. A later call retries.
    """
    try:
        with metadata_lock:
            if saved_crawl := Crawl.objects.filter(pk=crawl.pk).defer("options").first():
                _write_metadata(saved_crawl)
    except UserError, StoreError, OSError, UnicodeError:
        return False
    return True


def _write_metadata(crawl: Crawl) -> None:
    if not (crawl.is_edited or crawl.legend):
        return
    with closing(PageStore.open_path(crawl.directory)) as store:
        header = store.load_header()
    # An analysis starts as a copy of a finished store, and has no overview until it ends.
    if not (header and header.finished and (header.overview or not header.source)):
        return
    title = sanitize_line(crawl.title) if crawl.is_edited else header.title
    legend = normalize_legend(crawl.legend)
    if (header.title, header.legend) == (title, legend):
        return
    with (
        closing(DirectoryLock(crawl.directory)),
        closing(PageStore.open_path(crawl.directory, writable=True)) as store,
    ):
        if header := store.load_header():  # read again, now that no other process can write it
            update_result_files(crawl.directory, title, legend)
            header.title, header.legend = title, legend
            store.save_header(header)  # last, so that an interrupted update is repeated

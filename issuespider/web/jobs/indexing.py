"""Synchronize the database with the crawl stores, including those of the command line."""

import os
from collections.abc import Iterator
from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path
from sqlite3 import Error as StoreError

import msgspec
from django.db import transaction

from analysis.errors import UserError
from analysis.modes.registry import ALL_MODES
from analysis.options.network import CrawlOptions
from exports.output.method_description import format_date_range, list_significant_settings
from issuespider.storage.crawl_directory import is_directory_locked
from issuespider.storage.page_store import STORE_NAME, CrawlHeader, PageStore
from issuespider.storage.result_loader import read_capture_period
from issuespider.web.configuration import get_site_config
from issuespider.web.metadata import metadata_lock, sync_metadata
from issuespider.web.models import ACTIVE_STATES, Actor, Crawl, State

_TOP_ACTOR_COUNT = 5
_STORE_FIELDS = (
    *("store_id", "stamp", "settings", "options", "finished", "pages"),
    *("core", "ties", "missing_pages", "top", "sketch"),
    *("completeness", "is_replay", "capture_period"),
)
_MISSING_MESSAGE = "Its folder is missing from the server. If it comes back, so does the crawl."
_LARGE_OPTIONS = "model", "reject_model", "known", "site_rules"

launching_paths: set[str] = set()  # directories that have a store but no database row yet
_skipped_stores: dict[str, str] = {}  # the fingerprints of unreadable stores, by path


def read_header(directory: Path) -> CrawlHeader | None:
    """Return the header of the store in `directory`, or None if it is unreadable."""
    return _read_store_summary(directory)[0]


def _read_store_summary(directory: Path) -> tuple[CrawlHeader | None, int]:
    try:
        with closing(PageStore.open_path(directory)) as store:
            header = store.load_header()
            if not (header and header.mode in ALL_MODES):
                return None, 0
            msgspec.convert(header.options, ALL_MODES[header.mode].options)  # validates them
            page_count = header.overview.page_count if header.overview else None
            return header, store.count_pages() if page_count is None else page_count
    except UserError, StoreError, msgspec.DecodeError:
        return None, 0


def copy_options(crawl: Crawl, options: CrawlOptions) -> None:
    """Set the `options` and `settings` fields of `crawl` from `options`."""
    crawl.settings = " · ".join(list_significant_settings(options))
    values = msgspec.to_builtins(options).items()
    crawl.options = {name: value for name, value in values if name not in _LARGE_OPTIONS}


def copy_header(crawl: Crawl, header: CrawlHeader) -> None:
    """Set the fields of `crawl` that derive from `header`, without saving it."""
    crawl.store_id = header.id
    copy_options(crawl, msgspec.convert(header.options, ALL_MODES[header.mode].options))
    # An analysis starts as a copy of a finished store.
    is_done = header.finished and (header.overview or not header.source)
    crawl.finished = datetime.fromisoformat(header.finished) if is_done else None
    crawl.is_replay = bool(header.archives)
    if summary := header.overview:
        crawl.completeness = msgspec.to_builtins(summary.completeness) or {}
        crawl.core, crawl.ties = summary.core, summary.ties
        crawl.missing_pages = summary.missing_pages
        crawl.top = [actor._asdict() for actor in summary.actors[:_TOP_ACTOR_COUNT]]
        dots = summary.dots
        path = "".join("M{} {}L{} {}".format(*dots[a][:2], *dots[b][:2]) for a, b in summary.lines)
        crawl.sketch = {"path": path, "dots": [(x, y, r + 5, colour) for x, y, r, colour in dots]}


def sync_crawl(crawl: Crawl) -> bool:
    """Update `crawl` from its store, and return whether it has finished."""
    sync_metadata(crawl)  # it may have been renamed while running, or have inherited a legend
    fingerprint = _get_fingerprint(crawl.directory)
    header, page_count = _read_store_summary(crawl.directory)
    if header:
        _save_store_fields(crawl, header, page_count, fingerprint)
    return bool(header and crawl.finished)


def scan_stores() -> None:
    """Index new and changed stores, and mark the crawls whose stores are missing."""
    columns = "place", "stamp", "state", "is_launched_here"
    indexed_crawls = {row[0]: row[1:] for row in Crawl.objects.values_list(*columns)}
    for relative_path, fingerprint in _iter_stores():
        old_fingerprint, state, is_managed = indexed_crawls.pop(
            relative_path, (_skipped_stores.get(relative_path), None, False)
        )
        is_stale = not is_managed if state in ACTIVE_STATES else fingerprint != old_fingerprint
        if is_stale:
            _index_store(relative_path, fingerprint)
    for relative_path, (_, state, is_managed) in indexed_crawls.items():
        directory = get_site_config().crawls_directory / relative_path
        if (state == State.FINISHED or not is_managed) and not _get_fingerprint(directory):
            _mark_missing(relative_path)


def _mark_missing(relative_path: str) -> None:
    """Keep rows with app-only data, or a private crawl would be re-indexed with no owner."""
    missing_crawls = Crawl.objects.filter(place=relative_path)
    missing_crawls.filter(is_launched_here=False, is_edited=False, owner=None, series=None).delete()
    missing_crawls.update(
        state=State.FAILED, problem=_MISSING_MESSAGE, stamp="", is_launched_here=True
    )


def _index_store(relative_path: str, fingerprint: str) -> None:
    directory = get_site_config().crawls_directory / relative_path
    with metadata_lock:
        is_running = is_directory_locked(directory)
    header, page_count = _read_store_summary(directory)
    if header is None:
        _skipped_stores[relative_path] = fingerprint
        return
    with transaction.atomic():
        crawl = Crawl.objects.filter(place=relative_path).first()
        if crawl and crawl.is_launched_here and crawl.is_active:
            return
        if crawl and crawl.store_id not in ("", header.id):  # the directory was reused
            crawl.delete()
            crawl = None
        if not _get_fingerprint(directory):  # deleted since it was read
            return
        if (crawl := crawl or _find_moved_crawl(header, relative_path)) is None:
            start_time = datetime.fromisoformat(header.analysed or header.started)
            crawl = Crawl.objects.create(
                place=relative_path,
                mode=header.mode,
                title=header.title,
                legend=header.legend,
                created=start_time,
            )
        _save_store_fields(crawl, header, page_count, fingerprint)
        had_failed = crawl.state == State.FAILED
        if is_running:
            crawl.is_launched_here = False
            crawl.state = crawl.state if crawl.state == State.STOPPING else State.RUNNING
        elif crawl.finished or not had_failed or crawl.problem == _MISSING_MESSAGE:
            crawl.state = State.FINISHED if crawl.finished else State.STOPPED
        if had_failed and crawl.state != State.FAILED:
            crawl.problem = ""
        if crawl.state == State.FINISHED:  # a stopped retry may have been finished in a terminal
            crawl.retry_arguments = []
        crawl.save(
            update_fields=["place", "state", "problem", "is_launched_here", "retry_arguments"]
        )


def _find_moved_crawl(header: CrawlHeader, relative_path: str) -> Crawl | None:
    for crawl in Crawl.objects.filter(store_id=header.id).exclude(state__in=ACTIVE_STATES):
        if not _get_fingerprint(crawl.directory):
            crawl.place = relative_path
            return crawl
    return None


def _save_store_fields(
    crawl: Crawl, header: CrawlHeader, page_count: int, fingerprint: str
) -> None:
    copy_header(crawl, header)
    crawl.pages, crawl.stamp = page_count, fingerprint
    if crawl.is_replay and crawl.finished:
        with (
            suppress(UserError, StoreError),
            closing(PageStore.open_path(crawl.directory)) as store,
        ):
            period = read_capture_period(header, store)
            crawl.capture_period = format_date_range(*period) if period else ""
    actors = header.overview.actors if header.overview else []
    with transaction.atomic():
        crawl.save(update_fields=_STORE_FIELDS)
        crawl.actors.all().delete()
        Actor.objects.bulk_create(
            Actor(crawl=crawl, rank=rank, folded_name=actor.name.casefold(), **actor._asdict())
            for rank, actor in enumerate(actors, 1)
        )


def _iter_stores() -> Iterator[tuple[str, str]]:
    relative_paths = _list_subdirectories("")
    for relative_path in relative_paths:  # analyses are appended during iteration
        directory = get_site_config().crawls_directory / relative_path
        if relative_path not in launching_paths and (fingerprint := _get_fingerprint(directory)):
            yield relative_path, fingerprint
            relative_paths += _list_subdirectories(f"{relative_path}/analyses/")


def _list_subdirectories(relative_path: str) -> list[str]:
    try:
        with os.scandir(get_site_config().crawls_directory / relative_path) as entries:
            names = [
                entry.name for entry in entries if entry.is_dir(follow_symlinks=not relative_path)
            ]
    except OSError:
        return []
    return sorted(relative_path + name for name in names if name[0] != "." and name.isprintable())


def _get_fingerprint(directory: Path) -> str:
    try:
        file_stat = (directory / STORE_NAME).stat()
    except OSError:
        return ""
    return f"{file_stat.st_mtime_ns} {file_stat.st_size}"

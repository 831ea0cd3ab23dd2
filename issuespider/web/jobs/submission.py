"""Enqueue, stop and delete crawls."""

import shutil
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from django.db import transaction

from analysis.errors import UserError
from analysis.modes.registry import Mode
from exports.output.atomic_write import OTHER_MODES_FILES, RESULT_FILES
from issuespider.coordinator.crawl_session import CrawlSession
from issuespider.inputs.seeds import ExtractedSeeds
from issuespider.provisional.files import delete_provisional_files
from issuespider.runtime.progress_file import PROGRESS_NAME, STOP_NAME
from issuespider.runtime.spider_runner import build_project_settings
from issuespider.sources.warc.recorder import WARC_NAME
from issuespider.storage.crawl_directory import LOCK_NAME, build_directory_name, is_directory_locked
from issuespider.storage.page_store import STORE_NAME, CrawlHeader
from issuespider.storage.result_directory import delete_tables
from issuespider.web.configuration import get_site_config
from issuespider.web.jobs.indexing import copy_header, launching_paths
from issuespider.web.jobs.tasks import submit_crawl_task
from issuespider.web.models import ACTIVE_STATES, Crawl, Series, State, User

RATE_LIMIT_OPTIONS = "speed", "delay", "contact", "concurrency"

_GENERATED_FILES = (
    *(STORE_NAME, f"{STORE_NAME}-wal", f"{STORE_NAME}-shm", WARC_NAME, "error.log"),
    *(LOCK_NAME, PROGRESS_NAME, STOP_NAME, *RESULT_FILES, *OTHER_MODES_FILES),
)


def create_crawl(owner: User | None, title: str, mode: str, *, is_shared: bool = False) -> Crawl:
    """Return an unsaved crawl of `owner` in `mode`, with a directory name based on `title`."""
    crawl = Crawl(owner=owner, title=title, mode=mode, is_launched_here=True)
    crawl.is_shared = is_shared or get_site_config().options.open_archive
    crawl.place = f"{build_directory_name(title[:50])}-{crawl.key}"  # at most 255 bytes
    return crawl


def launch_crawl(
    crawl: Crawl, mode: Mode, raw_options: Mapping[str, Any], base_header: CrawlHeader | None = None
) -> ExtractedSeeds:
    """Store `raw_options` (over `base_header`), enqueue `crawl`, and return the parsed seeds."""
    crawl.pace = {
        name: raw_options[name] for name in RATE_LIMIT_OPTIONS if name in raw_options
    } or crawl.pace
    server_options = {
        "out": crawl.directory,
        "title": crawl.title,
        "allow_private": get_site_config().options.allow_private,
    }
    launching_paths.add(crawl.place)
    try:
        settings = build_project_settings({"REDIS_URL": None})
        session = CrawlSession(mode, {**raw_options, **server_options}, settings, base_header)
        session.close()
        copy_header(crawl, session.header)
        enqueue_crawl(crawl)
    except BaseException:
        delete_files(crawl)
        raise
    finally:
        launching_paths.discard(crawl.place)
    return session.seeds


def enqueue_crawl(crawl: Crawl) -> None:
    """Save and enqueue `crawl` unless it is active. Raise `UserError` if it exceeds a quota."""
    with transaction.atomic():  # takes the write lock, so quota checks cannot race
        if crawl.pk and Crawl.objects.filter(pk=crawl.pk, state__in=ACTIVE_STATES).exists():
            return
        if crawl.owner:
            _check_quota(crawl.owner, crawl)
        crawl.state, crawl.problem, crawl.is_launched_here = State.QUEUED, "", True
        crawl.save()
        submit_crawl_task(crawl)


def enqueue_retry(crawl: Crawl, *, render: bool) -> None:
    """Queue `issuespider retry` for a finished `crawl`, with `--render` if `render`."""
    if not crawl.can_retry:
        raise UserError("Only a finished crawl of the live web can be retried.")
    if crawl.options.get("allow_private") and not get_site_config().options.allow_private:
        raise UserError(
            "This crawl may reach private addresses, which this server does not permit."
        )
    limit = crawl.owner.max_pages if crawl.owner else None
    if limit is not None and min(crawl.pages, crawl.options.get("max_pages", 0)) > limit:
        raise UserError(
            f"This crawl has {crawl.pages:,} pages, and your limit is now {limit:,}, so a retry "
            "would shrink its results. Ask an administrator to raise the limit."
        )
    crawl.retry_arguments = ["retry", *["--render"] * render]
    crawl.analysis = []  # otherwise the task would delete the directory and analyse again
    enqueue_crawl(crawl)


def stop_crawl(crawl: Crawl) -> None:
    """Cancel `crawl` if it is queued, or signal its process if it is running."""
    queryset = Crawl.objects.filter(pk=crawl.pk)
    unstarted_retry = queryset.filter(state=State.QUEUED, finished__isnull=False)
    unstarted_retry.update(state=State.FINISHED, retry_arguments=[])
    queryset.filter(state=State.QUEUED).update(state=State.STOPPED)
    if queryset.filter(state=State.RUNNING).update(state=State.STOPPING):
        with suppress(OSError):
            (crawl.directory / STOP_NAME).touch()


def delete_crawl(crawl: Crawl) -> None:
    """Delete `crawl` and its files. Raise `UserError` if it runs or an analysis needs it."""
    with transaction.atomic():
        crawl.refresh_from_db()
        if crawl.state in (State.RUNNING, State.STOPPING) or is_directory_locked(crawl.directory):
            raise UserError("This crawl is running. Stop it first.")
        pending = Crawl.objects.filter(finished=None)
        if analysis := pending.filter(analysis__1=str(crawl.directory)).first():
            raise UserError(
                f"Cannot delete “{crawl.title}”: the unfinished analysis “{analysis.title}” "
                "depends on it. Wait for that analysis, or delete it."
            )
        delete_files(crawl)
        crawl.delete()
        Series.objects.filter(crawls=None).delete()


def delete_files(crawl: Crawl) -> None:
    """Delete the generated files of `crawl`, and keep any other file in its directory."""
    delete_provisional_files(crawl.directory)
    for name in _GENERATED_FILES:
        (crawl.directory / name).unlink(missing_ok=True)
    delete_tables(crawl.directory)
    with suppress(OSError):
        crawl.directory.rmdir()
    shutil.rmtree(crawl.work_directory, ignore_errors=True)


def _check_quota(owner: User, crawl: Crawl) -> None:
    other_crawls = Crawl.objects.filter(owner=owner).exclude(pk=crawl.pk)
    if other_crawls.filter(state__in=ACTIVE_STATES).count() >= owner.max_active:
        raise UserError(
            f"Your limit of crawls that run or wait at once is {owner.max_active}. "
            "Let one end, or stop one."
        )
    if not crawl.pk and other_crawls.count() >= owner.max_kept:
        raise UserError(f"Your limit of crawls kept is {owner.max_kept:,}. Delete one first.")
    is_from_form = not (crawl.pk or crawl.series)  # `apply_page_limit` lowers the others
    exceeds_limit = crawl.options.get("max_pages", 0) > owner.max_pages
    if is_from_form and exceeds_limit and not crawl.is_analysis_only:
        message = f"Your limit of pages in a crawl is {owner.max_pages:,}. Lower max_pages."
        raise UserError(message, option="max_pages")

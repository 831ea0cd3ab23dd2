"""Apply an owner's current page limit to a crawl that was configured earlier."""

from collections.abc import Mapping
from contextlib import closing
from typing import Any

from analysis.modes.registry import MODES
from issuespider.coordinator.crawl_retry import reopen_crawl
from issuespider.storage.crawl_directory import DirectoryLock
from issuespider.storage.page_store import STORE_NAME, PageStore
from issuespider.web.jobs.commands import format_flags
from issuespider.web.jobs.indexing import sync_crawl
from issuespider.web.models import Crawl


def apply_page_limit(crawl: Crawl) -> None:
    """Lower the options of `crawl`, which is about to run, to its owner's `max_pages`.

    Stored pages are kept. `crawl.limit_notice` reports the change.
    """
    if not crawl.owner or crawl.is_analysis_only:
        return
    limit = crawl.owner.max_pages
    if crawl.options.get("max_pages", 0) <= limit:
        return
    if crawl.retry_arguments:
        plan = reopen_crawl(crawl.directory, render="--render" in crawl.retry_arguments)
        if plan.header.finished:  # nothing to fetch, so its results and options are unchanged
            return
    changes = _compute_changes(crawl.mode, crawl.options, limit)
    previous = {name: crawl.options[name] for name in changes if name != "seeds"}
    crawl.requested_options = previous | crawl.requested_options
    crawl.limit_notice = _format_notice(changes, crawl.requested_options)
    if crawl.analysis:
        crawl.analysis += format_flags(changes)  # the last occurrence of a flag wins
    crawl.save(update_fields=["requested_options", "limit_notice", "analysis"])
    if (crawl.directory / STORE_NAME).exists():
        _update_stored_options(crawl, changes)


def _compute_changes(mode: str, options: Mapping[str, Any], limit: int) -> dict[str, Any]:
    changes: dict[str, Any] = {"max_pages": limit}
    if mode in MODES and len(options["seeds"]) > limit:  # each seed needs a page
        changes["seeds"] = list(options["seeds"][:limit])
    if options.get("waves", 0) * options.get("wave_size", 0) > limit:
        # A truncated walk skews the sample. Half of the pages are reserved for redirects.
        changes["waves"] = min(options["waves"], limit)
        changes["wave_size"] = max(limit // changes["waves"] // 2, 1)
    return changes


def _format_notice(changes: Mapping[str, Any], requested_options: Mapping[str, Any]) -> str:
    notice = f"Reduced to your limit of {changes['max_pages']:,} pages in a crawl"
    if "seeds" in changes:
        notice += f", from its first {len(changes['seeds']):,} seeds"
    if "waves" in changes:
        notice += (
            f", with {changes['waves']:,} waves of size {changes['wave_size']:,} instead of "
            f"{requested_options['waves']:,} of size {requested_options['wave_size']:,}"
        )
    return f"{notice}."


def _update_stored_options(crawl: Crawl, changes: Mapping[str, Any]) -> None:
    with (
        closing(DirectoryLock(crawl.directory)),
        closing(PageStore.open_path(crawl.directory, writable=True)) as store,
    ):
        if header := store.load_header():
            header.options |= changes
            store.save_header(header)
    sync_crawl(crawl)

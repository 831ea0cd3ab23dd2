"""Opens and closes the WARC files that a crawl records or replays."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing

from analysis.errors import UserError
from exports.output.wording import format_count
from issuespider.coordinator.crawl_session import CrawlSession
from issuespider.runtime.terminal import print_message
from issuespider.sources.warc.index import ArchiveIndex
from issuespider.sources.warc.recorder import WARC_NAME, WarcRecorder, require_writable_warc


def check_recording(crawl: CrawlSession) -> None:
    """Raise UserError if `crawl` records but also replays, or cannot write its WARC file."""
    if crawl.worker_config.record and crawl.run_options.replay:
        raise UserError("Give record or replay, not both: a replay fetches nothing to record.")
    if crawl.worker_config.record:
        require_writable_warc(crawl.directory, crawl.header, resumed=crawl.is_resumed)


def discard_recording(crawl: CrawlSession) -> None:
    if crawl.worker_config.record:
        (crawl.directory / WARC_NAME).unlink(missing_ok=True)


@asynccontextmanager
async def open_recorder(crawl: CrawlSession) -> AsyncIterator[WarcRecorder | None]:
    """Yield the recorder of `crawl`, synchronized with its store, or None if not recording."""
    if not crawl.worker_config.record:
        yield None
        return
    check_recording(crawl)
    with closing(WarcRecorder(crawl.directory)) as recorder:
        lost_count = await recorder.sync_with_store(crawl.header, crawl.worker_config, crawl.store)
        if lost_count:
            print_message(
                f"{recorder.path} has lost {lost_count:,} stored pages, which a replay will miss."
            )
        yield recorder


@asynccontextmanager
async def open_replay_index(crawl: CrawlSession) -> AsyncIterator[ArchiveIndex | None]:
    """Yield the index of the archives that `crawl` replays, or None if it has none."""
    if not crawl.run_options.replay:
        yield None
        return
    with closing(ArchiveIndex(crawl.worker_config.max_bytes, crawl.directory)) as index:
        for path in crawl.run_options.replay:
            if damaged_count := await index.add_file(path):
                offsets = format_count(damaged_count, "offset")
                print_message(f"{path} is damaged or truncated at {offsets}. Using intact records.")
        print_message(f"Replaying with no network. URLs in the archive: {len(index):,}.")
        yield index

"""The files in a crawl directory through which another process monitors and stops the crawl."""

import asyncio
import signal
from contextlib import suppress
from pathlib import Path

import msgspec

from exports.output.atomic_write import replace_atomically
from issuespider.runtime.crawl_preview import Preview
from issuespider.runtime.progress import Progress

PROGRESS_NAME, STOP_NAME = ".progress.json", ".stop"

_PUBLISH_INTERVAL_SECONDS = 0.5


class ProgressSnapshot(msgspec.Struct):
    line: str
    completed_fraction: float  # of the round, or of all batches
    recent_pages: list[tuple[str, str]]  # each page's URL and outcome, the newest first
    preview: Preview = Preview()


def read_progress(directory: Path) -> ProgressSnapshot | None:
    """Return the snapshot in `directory`, or None if it is missing or invalid."""
    try:
        return msgspec.json.decode((directory / PROGRESS_NAME).read_bytes(), type=ProgressSnapshot)
    except OSError, msgspec.DecodeError:
        return None


async def publish_progress(progress: Progress, directory: Path) -> None:
    """Write `progress` to `directory` periodically. Raise SIGTERM when a stop file appears."""
    progress_path = directory / PROGRESS_NAME
    try:
        while not (directory / STOP_NAME).exists():
            completed_fraction = progress.completed_site_count / max(progress.site_count, 1)
            snapshot = ProgressSnapshot(
                progress.format_line(),
                min(completed_fraction, 1),
                list(progress.recent_pages),
                progress.preview,
            )
            # The store reports a disk error, and on Windows a reader makes the rename fail.
            with suppress(OSError), replace_atomically(progress_path) as temporary_path:
                temporary_path.write_bytes(msgspec.json.encode(snapshot))
            await asyncio.sleep(_PUBLISH_INTERVAL_SECONDS)
        (directory / STOP_NAME).unlink(missing_ok=True)
        signal.raise_signal(signal.SIGTERM)
    finally:
        with suppress(OSError):
            progress_path.unlink()

"""Generate maps, exports and comparisons on first request, and cache them."""

import hashlib
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import mkdtemp
from threading import Semaphore

from analysis.errors import UserError
from exports.maps.options import MISSING_GLYPHS_PREFIX
from issuespider import __version__
from issuespider.web.forms.wording import find_map_error_option
from issuespider.web.jobs import commands
from issuespider.web.metadata import sync_metadata
from issuespider.web.models import Crawl

_LOG_NAME = "log.txt"
_MAX_CACHED_OUTPUTS = 12  # per crawl

_command_semaphore = Semaphore(3)


def get_cached_output(
    crawls: Sequence[Crawl], command: str, *arguments: str, file: str = ""
) -> Path:
    """Return the directory of the output (`file`, if given) of `command` on `crawls`."""
    # The stamp is indexed in the background, so it lags behind a new title or legend.
    versions = [
        (sync_metadata(crawl), crawl.key, crawl.stamp, crawl.title, crawl.legend)
        for crawl in crawls
    ]
    cache_key = __version__, command, arguments, file, versions
    cache_directory = crawls[-1].work_directory / "made"
    output_directory = cache_directory / hashlib.sha256(repr(cache_key).encode()).hexdigest()[:20]
    if output_directory.exists():
        return output_directory
    with _acquire_command_slot():
        cache_directory.mkdir(parents=True, exist_ok=True)
        newest_first = sorted(cache_directory.iterdir(), key=lambda path: -path.stat().st_mtime)
        for stale_directory in newest_first[_MAX_CACHED_OUTPUTS:]:
            shutil.rmtree(stale_directory, ignore_errors=True)
        staging_path = Path(mkdtemp(dir=cache_directory))
        directories = [crawl.directory for crawl in crawls]
        command_line = command, *directories, *arguments, f"--output={staging_path / file}"
        if commands.start_command(command_line, staging_path / _LOG_NAME).wait():
            log_text = commands.read_log(staging_path / _LOG_NAME)
            message = commands.extract_error_message(log_text, staging_path)
            raise UserError(message, option=find_map_error_option(log_text))
        with suppress(OSError):  # a concurrent request has cached the same output
            staging_path.rename(output_directory)
    return output_directory


def write_provisional_report(crawl: Crawl) -> None:
    """Run `issuespider report` on `crawl`. Raise `UserError` with its message if it fails."""
    log_path = crawl.work_directory / "report-log.txt"
    with _acquire_command_slot():
        if commands.start_command(["report", crawl.directory], log_path).wait():
            raise UserError(commands.extract_error_message(commands.read_log(log_path)))


@contextmanager
def _acquire_command_slot() -> Iterator[None]:
    if not _command_semaphore.acquire(timeout=60):
        raise UserError("The server is busy with other users' maps. Try again in a minute.")
    try:
        yield
    finally:
        _command_semaphore.release()


def read_glyph_warning(output_directory: Path) -> str:
    """Return the missing-glyph warning of the command that wrote `output_directory`, or ""."""
    lines = commands.read_log(output_directory / _LOG_NAME).splitlines()
    return next((line for line in lines if line.startswith(MISSING_GLYPHS_PREFIX)), "")

"""The directory of a crawl's provisional files, and the marks that they carry."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from analysis.errors import UserError
from exports.output.atomic_write import OTHER_MODES_FILES, RESULT_FILES, list_result_files
from issuespider.storage.page_store import STORE_NAME

REPORT_NAME = "report.html"

_DIRECTORY_NAME = "provisional"
_STAGING_PREFIX = ".issuespider-staging-"


def get_provisional_directory(crawl_directory: Path) -> Path:
    """Return the directory of the provisional files of the crawl in `crawl_directory`."""
    return crawl_directory / _DIRECTORY_NAME


def read_provisional_time(crawl_directory: Path) -> datetime | None:
    """Return when the provisional report in `crawl_directory` was written, or None."""
    with suppress(OSError):
        path = get_provisional_directory(crawl_directory) / REPORT_NAME
        return datetime.fromtimestamp(path.stat().st_mtime, UTC)
    return None


@contextmanager
def open_staging_directory(crawl_directory: Path) -> Iterator[Path]:
    """Yield a temporary directory in `crawl_directory`, for files that are not marked yet."""
    directory = get_provisional_directory(crawl_directory)
    if (directory / STORE_NAME).exists():
        raise UserError(f"{directory} holds another crawl. Move it to get a provisional report.")
    directory.mkdir(exist_ok=True)
    with TemporaryDirectory(prefix=_STAGING_PREFIX, dir=directory) as staging_directory:
        yield Path(staging_directory)


def publish_files(staging_directory: Path, notice: str) -> Path:
    """Mark the result files in `staging_directory` and move them to its parent.

    Each CSV file gets the column `provisional`, and the report gets `notice` as a banner.
    Return the path of the report, which moves last since it links to the other files.
    """
    from exports.output.html_templates import render_template  # slow to import

    directory = staging_directory.parent
    for name in sorted(list_result_files(staging_directory), key=REPORT_NAME.__eq__):
        path = staging_directory / name
        if path.suffix == ".csv":
            path = _append_provisional_column(path)
        elif name == REPORT_NAME:
            banner = render_template("provisional_notice.html", notice=notice).encode()
            path.write_bytes(path.read_bytes().replace(b"<body>", b"<body>" + banner, 1))
        path.replace(directory / name)
    return directory / REPORT_NAME


def delete_provisional_files(crawl_directory: Path) -> None:
    """Delete the provisional files in `crawl_directory`, but no file with another name."""
    directory = get_provisional_directory(crawl_directory)
    for staging_directory in directory.glob(f"{_STAGING_PREFIX}*"):  # of a killed process
        shutil.rmtree(staging_directory, ignore_errors=True)
    if (directory / STORE_NAME).exists():  # another crawl, whose `out` has the same name
        return
    for name in RESULT_FILES | OTHER_MODES_FILES:
        with suppress(OSError):  # Windows cannot delete an open file
            (directory / name).unlink()
    with suppress(OSError):
        directory.rmdir()


def _append_provisional_column(path: Path) -> Path:
    """Return a copy of the CSV file `path` with a last column `provisional` that is `true`."""
    marked_path = path.with_suffix(".marked")
    with path.open("rb") as source, marked_path.open("wb") as destination:
        field, is_quoted = b",provisional\n", False
        for line in source:
            is_quoted ^= line.count(b'"') % 2 == 1  # a quoted field may contain a newline
            if is_quoted:
                destination.write(line)
            else:
                destination.write(line.rstrip(b"\r\n") + field)
                field = b",true\n"
    return marked_path

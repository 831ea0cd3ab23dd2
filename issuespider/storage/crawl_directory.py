"""The name and the lock of a crawl directory."""

import hashlib
import ntpath
import os
import re
from contextlib import closing, suppress
from pathlib import Path
from unicodedata import category

from filelock import FileLock, Timeout

from analysis.errors import UserError
from analysis.text.sanitization import sanitize_line
from exports.output.atomic_write import list_result_files
from issuespider.storage.page_store import STORE_NAME, PageStore
from issuespider.storage.result_directory import list_table_files

LOCK_NAME = "crawl.lock"

_MAX_TITLE_LENGTH = 300
_MAX_NAME_LENGTH = 60  # with a digest, within 255 bytes in any script


def build_directory_name(title: str) -> str:
    """Return a directory name for `title` that is valid on this platform."""
    # Combining marks, such as the vowel signs of Indic scripts, are not word characters to `re`.
    characters = (
        character if re.match(r"[\w.-]", character) or category(character)[0] == "M" else " "
        for character in title[:_MAX_TITLE_LENGTH]
    )
    name = "-".join("".join(characters).split())[:_MAX_NAME_LENGTH].strip(".-") or "crawl"
    return f"_{name}" if os.name == "nt" and ntpath.isreserved(name) else name  # such as CON


def find_titled_directory(parent: Path, title: str) -> Path:
    """Return the directory in `parent` for the crawl named `title`.

    Different titles can give one name. A later one then has its digest added to that name.
    """
    title = sanitize_line(title)
    name = build_directory_name(title)
    digest = hashlib.sha256(title.encode()).hexdigest()[:8]
    plain_path, unique_path = parent / name, parent / f"{name}-{digest}"
    if unique_path.exists():
        return unique_path
    with suppress(UserError), closing(PageStore.open_path(plain_path)) as store:
        header = store.load_header()
        if (
            header
            and header.title != title
            and build_directory_name(header.title).lower() == name.lower()
        ):
            return unique_path
    return plain_path


def get_crawl_directory(crawl_path: Path) -> Path:
    """Return the crawl directory for `crawl_path`, which is that directory or its store."""
    return crawl_path.parent if crawl_path.is_file() else crawl_path


def is_directory_locked(directory: Path) -> bool:
    """Tell whether a process is running the crawl in `directory`."""
    if not (directory / LOCK_NAME).exists():
        return False
    try:
        with FileLock(directory / LOCK_NAME, blocking=False):
            return False
    except OSError:  # includes filelock's Timeout
        return True


class DirectoryLock:
    """Creates the directory, and excludes other processes from it until `close`."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory
        # `is_directory_locked` may hold the lock briefly.
        self._lock = FileLock(directory / LOCK_NAME, timeout=0.2)
        try:
            directory.mkdir(parents=True, exist_ok=True)
            self._lock.acquire()
        except Timeout as error:
            raise UserError(f"Another process is running the crawl in {directory}.") from error
        except OSError as error:
            raise UserError(f"{directory} cannot be written to: {error.strerror}.") from error
        conflicting_files = list_result_files(directory) + list_table_files(directory)
        if conflicting_files and not (directory / STORE_NAME).exists():
            self.close()
            raise UserError(
                f"{directory} holds a {conflicting_files[0]} that the crawl would overwrite. "
                "Choose another out."
            )

    def close(self) -> None:
        with suppress(OSError):  # Windows cannot delete an open file, and does so on release
            (self._directory / LOCK_NAME).unlink()
        self._lock.release()

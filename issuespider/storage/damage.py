"""The error for a store whose file is corrupt or truncated."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
from zlib_ng import zlib_ng

from analysis.errors import UserError
from exports.output.atomic_write import list_result_files

_CORRUPTION_CODES = sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB
_PRIMARY_CODE_MASK = 0xFF


class CorruptStoreError(UserError):
    def __init__(self, path: Path, cause: object) -> None:
        self.cause = cause
        names = list_result_files(path.parent)
        results = (
            f"These results were written earlier and still stand: {', '.join(names)}."
            if names
            else "No results had been written."
        )
        super().__init__(
            f"{path} is damaged ({cause}). {results} For anything else, restore the file from a "
            "backup, or crawl again into another directory."
        )


@contextmanager
def translate_corruption(path: Path) -> Iterator[None]:
    """Raise DamagedStoreError if the block fails on the content of the store at `path`."""
    try:
        yield
    except sqlite3.DatabaseError as error:
        code = getattr(error, "sqlite_errorcode", None)  # absent if a text is not UTF-8
        is_corruption = code and code & _PRIMARY_CODE_MASK in _CORRUPTION_CODES
        if is_corruption or code == sqlite3.SQLITE_IOERR_SHORT_READ or "UTF-8" in str(error):
            raise CorruptStoreError(path, error) from error
        raise
    except (zlib_ng.error, msgspec.DecodeError) as error:  # type: ignore[misc]
        raise CorruptStoreError(path, "a record cannot be decoded") from error

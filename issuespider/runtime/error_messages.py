"""Converts the exception that stopped a command into a message."""

import sqlite3
import traceback
from contextlib import suppress
from pathlib import Path

from analysis.errors import UserError
from analysis.text.sanitization import sanitize_line

EXIT_USAGE_ERROR = 2
EXIT_INTERRUPTED = 130


def unwrap_exception_group(error: BaseException) -> BaseException:
    """Return the first leaf exception of `error`, or `error` if it is not a group."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error


def format_error(error: BaseException, directory: Path | None = None) -> str:
    """Return a message for `error`. An internal error's traceback is saved in `directory`."""
    error = unwrap_exception_group(error)
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, sqlite3.OperationalError):
        return f"The store cannot be written: {error}. Is the disk full?"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename or 'A file cannot be written'}: {error.strerror}."
    trace = "".join(traceback.format_exception(error))
    message = f"Internal error in issuespider: {sanitize_line(trace.strip().splitlines()[-1])}"
    if directory:
        with suppress(OSError):
            (directory / "error.log").write_text(trace, encoding="utf-8")
            return f"{message}\nThe traceback is in {directory / 'error.log'}."
    return f"{trace}\n{message}"

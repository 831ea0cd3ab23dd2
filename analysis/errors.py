"""Exceptions whose messages are shown to the user."""

from collections.abc import Iterator
from contextlib import contextmanager


class UserError(Exception):
    """An error that the user can correct. Its message is printed without a traceback."""

    def __init__(self, *args: object, option: str = "") -> None:
        """`option` names the option whose value is invalid, so that a form can mark its field."""
        super().__init__(*args)
        self.option = option


class NoSeedReachedError(UserError):
    """No seed URL returned a page, so the crawl cannot start."""


@contextmanager
def attribute_errors(option: str) -> Iterator[None]:
    """Set `option` on any `UserError` that the block raises without one."""
    try:
        yield
    except UserError as error:
        error.option = error.option or option
        raise

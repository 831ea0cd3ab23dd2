"""Formatting of counts and commands in generated text."""

import re
import shlex
import sys
from collections.abc import Iterable


def format_count(count: int, noun: str) -> str:
    """Return `count` followed by `noun`, in the plural unless `count` is 1."""
    plural = noun + ("es" if noun.endswith("s") else "s")
    return f"{count:,} {noun if count == 1 else plural}"


def format_command(arguments: Iterable[str], platform: str = sys.platform) -> str:
    """Return `arguments` as a command line for the shell of `platform`."""
    if platform != "win32":
        return shlex.join(arguments)
    return " ".join(map(_quote_windows_argument, arguments))


def _quote_windows_argument(argument: str) -> str:
    """Use double quotes, since cmd.exe treats single quotes as ordinary characters."""
    if re.fullmatch(r"[\w.:/\\=-]+", argument):
        return argument
    # Backslashes are literal, except before a double quote.
    escaped = re.sub(r'(\\+)(?="|\Z)', r"\1\1", argument).replace('"', '""')
    return f'"{escaped}"'

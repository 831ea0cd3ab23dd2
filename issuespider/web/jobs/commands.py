"""Run `issuespider` commands in subprocesses, and read their errors."""

import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from subprocess import DEVNULL, Popen
from typing import Any

from issuespider.inputs.option_parser import VALUE_SEPARATOR
from issuespider.web.configuration import get_site_config
from issuespider.web.forms.fields import strip_paths
from issuespider.web.forms.wording import RESUME_ADVICE_PREFIX, translate_message

_ERROR_PREFIX = "\nError: "  # at the start of a line, as a failed seed's reason may contain it
_TRACEBACK_HEADER = "Traceback (most"

# Ctrl-C in the server's terminal must not reach a crawl, which would be recorded as failed.
if sys.platform == "win32":
    _NEW_PROCESS_GROUP: dict[str, Any] = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
else:
    _NEW_PROCESS_GROUP: dict[str, Any] = {"process_group": 0}


def format_flags(options: Mapping[str, Any]) -> list[str]:
    """Return one `--name=value` argument for each of `options`, so no value parses as a flag."""
    return [
        f"--{name}={VALUE_SEPARATOR.join(map(str, value)) if isinstance(value, list) else value}"
        for name, value in options.items()
    ]


def start_command(arguments: Sequence[object], log_path: Path) -> Popen[bytes]:
    """Start `issuespider` with `arguments` and stderr in `log_path`, and return the process."""
    log_path.parent.mkdir(parents=True, exist_ok=True)
    command = [sys.executable, "-P", "-Xutf8", "-m", "issuespider", *map(str, arguments)]
    with log_path.open("wb") as log_file:
        return Popen(command, stdin=DEVNULL, stdout=DEVNULL, stderr=log_file, **_NEW_PROCESS_GROUP)


def read_log(log_path: Path) -> str:
    """Return the text that a command has written to `log_path`."""
    return log_path.read_text("utf-8", errors="replace")


def has_error(log_text: str) -> bool:
    """Return whether `log_text` has an error message or a traceback."""
    return _ERROR_PREFIX in f"\n{log_text}" or _TRACEBACK_HEADER in log_text


def extract_error_message(log_text: str, *directories: Path) -> str:
    """Return the last error in `log_text`, translated for the app and without `directories`."""
    _, separator, message = f"\n{log_text}".rpartition(_ERROR_PREFIX)
    if not separator or _TRACEBACK_HEADER in log_text:
        return "The command failed unexpectedly. See its log in the server's directory."
    message = message.partition(f"\n{RESUME_ADVICE_PREFIX}")[0].strip()[:3000]
    return translate_message(strip_paths(message, *directories, get_site_config().crawls_directory))

"""Resolves the `replay` option to WARC files."""

import glob
import os
from pathlib import Path

from analysis.errors import UserError
from issuespider.sources.warc.reading import has_warc_signature
from issuespider.storage.page_store import STORE_NAME

_WARC_SUFFIXES = (".warc", ".warc.gz")
_HINTS_BY_SUFFIX = {
    ".wacz": " Unzip it, and pass its archive directory.",
    ".arc": " Convert it with `warcio recompress`.",
    ".zst": " Decompress it first.",
}


def resolve_archive_paths(value: object) -> tuple[str, ...]:
    """Return the WARC files in `value`: paths, globs or directories, in lines or with commas."""
    if value is None or value in ("", (), []):
        return ()
    parts = value if isinstance(value, list | tuple) else [value]
    names = [
        name for part in parts for line in str(part).splitlines() for name in _split_names(line)
    ]
    if not names:
        raise UserError("replay needs WARC files, or a directory that contains them.")
    try:
        paths = dict.fromkeys(path.resolve() for name in names for path in _find_files(name))
        for path in paths:
            _require_warc(path)
    except OSError as error:
        raise UserError(f"replay: {error.filename} cannot be read: {error.strerror}.") from error
    return tuple(map(str, paths))


def _split_names(line: str) -> list[str]:
    names = [line] if os.path.lexists(_expand_user(line.strip())) else line.split(",")
    return [_expand_user(name.strip()) for name in names if name.strip()]


def _expand_user(name: str) -> str:
    return os.path.expanduser(name)  # noqa: PTH111  # Path's raises for an unknown user


def _find_files(name: str) -> list[Path]:
    if os.path.lexists(name):
        return _list_directory(Path(name)) if Path(name).is_dir() else [Path(name)]
    matches = sorted(map(Path, glob.glob(name, recursive=True)))  # noqa: PTH207
    if not matches:
        raise UserError(f"replay: there is no file {name}.")
    # A wide pattern also matches indexes and logs.
    warc_files = [file for match in matches for file in _find_by_suffix(match)]
    return (
        warc_files
        or [match for match in matches if not match.is_dir()]
        or _list_directory(matches[0])
    )


def _list_directory(directory: Path) -> list[Path]:
    if warc_files := _find_by_suffix(directory):
        return warc_files
    if (directory / STORE_NAME).exists():
        raise UserError(f"replay: the crawl in {directory} has no WARC. It needed record=true.")
    raise UserError(f"replay: {directory} holds no .warc or .warc.gz file.")


def _find_by_suffix(path: Path) -> list[Path]:
    paths = sorted(path.rglob("*")) if path.is_dir() else [path]
    return [path for path in paths if path.name.lower().endswith(_WARC_SUFFIXES) and path.is_file()]


def _require_warc(path: Path) -> None:
    path.stat()
    if path.is_file():  # a pipe cannot be read twice
        with path.open("rb") as file:
            if has_warc_signature(file):
                return
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    raise UserError(f"replay: {path} is not a WARC file.{_HINTS_BY_SUFFIX.get(suffix, '')}")

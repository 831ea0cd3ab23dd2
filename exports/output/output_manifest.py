"""Replaces earlier outputs in a directory, but never a user's file or an edited output."""

import hashlib
import json
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from analysis.errors import UserError
from exports.output.atomic_write import write_text

MANIFEST_NAME = ".issuespider-files.json"  # by file name, the digests of what was written

_STAGING_NAME = ".issuespider-staging"


@contextmanager
def stage_outputs(directory: Path, names: Collection[str]) -> Iterator[Path]:
    """Yield a staging directory, from which the files `names` then move into `directory`.

    Raise UserError if one of them exists with an unknown digest. The manifest is written before
    the files move, so that a command that is killed at any point can be run again.
    """
    if directory.exists() and not directory.is_dir():
        raise UserError(f"--output must be a directory, but {directory} is a file.")
    directory.mkdir(parents=True, exist_ok=True)
    with _open_staging_directory(directory) as staging_directory:
        manifest = _load_manifest(directory)
        old_digests = _compute_digests(directory, names)
        foreign_names = [
            name
            for name, digest in old_digests.items()
            if digest not in manifest.get(name, "").split()
        ]
        if foreign_names:
            raise UserError(
                f"{directory} holds {', '.join(foreign_names)}, which issuespider did not write or "
                "which you have edited. Nothing was written. Move those files, or choose "
                "another --output."
            )
        yield staging_directory
        new_digests = _compute_digests(staging_directory, names)
        for name, digest in new_digests.items():
            manifest[name] = f"{digest} {old_digests.get(name, '')}".strip()
        write_text(directory / MANIFEST_NAME, [json.dumps(manifest, indent=1, sort_keys=True)])
        for name in new_digests:
            (staging_directory / name).replace(directory / name)


@contextmanager
def _open_staging_directory(directory: Path) -> Iterator[Path]:
    staging_directory = directory / _STAGING_NAME
    lock_path = directory / f"{_STAGING_NAME}.lock"
    try:
        with FileLock(lock_path, blocking=False):
            try:
                shutil.rmtree(staging_directory, ignore_errors=True)  # from a killed command
                staging_directory.mkdir()
                yield staging_directory
            finally:
                shutil.rmtree(staging_directory, ignore_errors=True)
                with suppress(OSError):  # Windows cannot delete an open file
                    lock_path.unlink()
    except Timeout as error:
        raise UserError(f"Another process is writing to {directory}.") from error
    except OSError as error:
        if _STAGING_NAME in str(error.filename):
            path = Path(error.filename)
            public_path = directory / path.name if path.parent == staging_directory else directory
            raise OSError(error.errno, error.strerror, str(public_path)) from error
        raise


def _load_manifest(directory: Path) -> dict[str, str]:
    try:
        return msgspec.json.decode((directory / MANIFEST_NAME).read_bytes(), type=dict[str, str])
    except OSError, msgspec.DecodeError:
        return {}


def _compute_digests(directory: Path, names: Collection[str]) -> dict[str, str]:
    digests = {}
    for name in names:
        if (path := directory / name).is_file():
            with path.open("rb") as file:
                digests[name] = hashlib.file_digest(file, "sha256").hexdigest()
        elif path.exists():
            digests[name] = ""
    return digests

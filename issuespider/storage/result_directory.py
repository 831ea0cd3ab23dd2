"""The directory of result tables: its validation, its lock, and the replacement of its files."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
from filelock import FileLock
from zlib_ng import zlib_ng

from analysis.errors import UserError
from exports.tables.engine import QueryEngine
from issuespider.storage.result_schema import (
    METADATA_NAME,
    RESULT_DIRECTORY_NAME,
    SCHEMA_VERSION,
    TABLE_COLUMNS,
    FileChecksum,
    ResultMetadata,
    StoreState,
    VersionRecord,
    list_table_names,
)

_LOCK_NAME = ".result.lock"
_STAGING_NAME = ".draft-result"
_CHUNK_SIZE = 1 << 20


def load_valid_metadata(crawl_directory: Path, store_state: StoreState) -> ResultMetadata | None:
    """Return the metadata of the tables in `crawl_directory`, or None if they need a rebuild.

    They do if a file is missing or damaged, or if they were not computed from `store_state`.
    Raise UserError if their schema version is newer than `SCHEMA_VERSION`.
    """
    directory = crawl_directory / RESULT_DIRECTORY_NAME
    try:
        content = (directory / METADATA_NAME).read_bytes()
        version = msgspec.json.decode(content, type=VersionRecord).schema_version
        if version > SCHEMA_VERSION:
            raise UserError(
                f"{directory} was written by a newer issuespider (schema version {version}). "
                "Upgrade to open it."
            )
        metadata = msgspec.json.decode(content, type=ResultMetadata)
        is_valid = metadata.store == store_state and all(
            metadata.tables.get(name) == _compute_checksum(directory / f"{name}.parquet")
            for name in list_table_names(metadata.mode)
        )
    except OSError, msgspec.DecodeError, UnicodeDecodeError:
        return None
    return metadata if is_valid else None


@contextmanager
def lock_tables(crawl_directory: Path) -> Iterator[None]:
    """Wait until no other process writes tables in `crawl_directory`, and exclude them."""
    with FileLock(crawl_directory / _LOCK_NAME):
        try:
            yield
        finally:
            with suppress(OSError):  # Windows cannot delete an open file, and does so on release
                (crawl_directory / _LOCK_NAME).unlink()


@contextmanager
def stage_tables(crawl_directory: Path, metadata: ResultMetadata) -> Iterator[Path]:
    """Yield a staging directory, whose tables then replace those in `crawl_directory`.

    Their checksums are added to `metadata`, which is moved last. So an interrupted replacement is
    never valid. Other files in the result directory are kept. The caller holds `lock_tables`.
    """
    directory = crawl_directory / RESULT_DIRECTORY_NAME
    staging_directory = crawl_directory / _STAGING_NAME
    shutil.rmtree(staging_directory, ignore_errors=True)  # from a killed process
    staging_directory.mkdir()
    try:
        yield staging_directory
        paths = sorted(staging_directory.iterdir())
        metadata.tables = {path.stem: _compute_checksum(path) for path in paths}
        metadata_path = staging_directory / METADATA_NAME
        metadata_path.write_bytes(msgspec.json.format(msgspec.json.encode(metadata)) + b"\n")
        directory.mkdir(exist_ok=True)
        (directory / METADATA_NAME).unlink(missing_ok=True)
        for path in (*paths, metadata_path):
            path.replace(directory / path.name)
    finally:
        shutil.rmtree(staging_directory, ignore_errors=True)


def open_tables(crawl_directory: Path, metadata: ResultMetadata) -> QueryEngine:
    """Return an engine with a view of each table in `crawl_directory` that `metadata` describes."""
    directory = (crawl_directory / RESULT_DIRECTORY_NAME).resolve()

    def get_file_version() -> tuple[int, int] | None:
        with suppress(OSError):
            file_stat = (directory / METADATA_NAME).stat()
            return file_stat.st_ino, file_stat.st_mtime_ns
        return None

    def check_files() -> None:
        if get_file_version() != opened_version:
            raise UserError(f"{directory} has changed since the crawl was opened. Open it again.")

    opened_version = get_file_version()
    engine = QueryEngine(directory, check_files)
    for name in list_table_names(metadata.mode):
        engine.attach_parquet(name)
    return engine


def list_table_files(crawl_directory: Path) -> list[str]:
    """Return the paths, relative to `crawl_directory`, of the files that its tables replace."""
    file_names = METADATA_NAME, *(f"{name}.parquet" for name in TABLE_COLUMNS)
    paths = [f"{RESULT_DIRECTORY_NAME}/{file_name}" for file_name in file_names]
    if (crawl_directory / RESULT_DIRECTORY_NAME).is_file():
        return [RESULT_DIRECTORY_NAME]
    return [path for path in paths if (crawl_directory / path).exists()]


def delete_tables(crawl_directory: Path) -> None:
    """Delete the tables in `crawl_directory`, and their directory if it is then empty."""
    if (directory := crawl_directory / RESULT_DIRECTORY_NAME).is_dir():
        for path in list_table_files(crawl_directory):
            (crawl_directory / path).unlink()
        with suppress(OSError):
            directory.rmdir()


def _compute_checksum(path: Path) -> FileChecksum:
    size = crc32 = 0
    with path.open("rb") as file:
        while chunk := file.read(_CHUNK_SIZE):
            size, crc32 = size + len(chunk), zlib_ng.crc32(chunk, crc32)
    return FileChecksum(size, crc32)

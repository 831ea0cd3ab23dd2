"""Atomic file writes, and the names of the files that a crawl writes."""

import csv
import errno
import os
import secrets
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from analysis.errors import UserError
from exports.output.csv_escaping import escape_formula, serialize_csv
from exports.tables.network_tables import Table

# The files that a finished crawl writes next to its store.
RESULT_FILES = {
    "report.html": "the page to open",
    "actors.csv": "every actor, ranked",
    "ties.csv": "the ties within the core",
    "links.csv": "every link counted, with its page and anchor text",
    "pages.csv": "every page asked for, and what came of it",
    "seeds.csv": "each seed's outcome",
    "unresolved.csv": "the short links that could not be resolved, with their source pages",
    "network.gexf": "the core with the cluster map's positions, for Gephi",
}
# The files that only some modes write.
OTHER_MODES_FILES = {
    "resources.csv": "every address of the site, and what came of it",
    "broken.csv": "each broken address, with the pages that point to it",
    "problems.csv": "redirect chains, missing anchors and other faults",
    "sites.csv": "every site found, and whether it was kept",
    "waves.csv": "the totals after each wave",
    "sample.csv": "the sites that were drawn",
    "mixing.csv": "how far each wave is from the later ones",
    "relevance.csv": "the pages that were read, the most relevant first",
}

type Rows = Iterable[Sequence[object]]  # the first row is the header


def list_result_files(directory: Path) -> list[str]:
    """Return the names of the files in `directory` that a crawl of any mode would write."""
    return [name for name in RESULT_FILES | OTHER_MODES_FILES if (directory / name).exists()]


@contextmanager
def replace_atomically(path: Path, *, overwrite: bool = True) -> Iterator[Path]:
    """Yield a temporary path, which is moved to `path` if the block raises no exception.

    If `overwrite` is false and `path` exists by then, keep it and raise `FileExistsError`.
    An `OSError` about the temporary file names `path`.
    """
    # A fixed name reclaims the file of a killed process. Competing creators must not share one.
    prefix = ".draft" if overwrite else f".draft-{secrets.token_hex(4)}"
    temporary_path = path.with_name(f"{prefix}-{path.name}")
    try:
        # Some writers would wrap the directory's OSError in an exception of their own.
        temporary_path.touch()
        temporary_path.unlink()
        yield temporary_path
        if overwrite:
            temporary_path.replace(path)
        else:
            _create_exclusive_link(temporary_path, path)
    except OSError as error:
        if str(error.filename) == str(temporary_path):
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    finally:
        with suppress(OSError):
            temporary_path.unlink()


def _create_exclusive_link(temporary_path: Path, path: Path) -> None:
    try:
        path.hardlink_to(temporary_path)  # unlike a POSIX rename, fails if `path` exists
    except OSError:
        if os.path.lexists(path):
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), str(path)) from None
        temporary_path.rename(path)  # FAT and some network drives have no hard links


def write_text(path: Path, chunks: Iterable[str]) -> None:
    """Replace `path` with `chunks` as UTF-8, with no newline translation."""
    with replace_atomically(path) as temporary_path:
        _write_chunks(temporary_path, chunks)


def write_new_files(chunks_by_path: Mapping[Path, Iterable[str]]) -> None:
    """Create each path of `chunks_by_path`, and its directory, once all the text is written.

    Raise `UserError` if a path exists or cannot be written.
    """
    try:
        with ExitStack() as stack:
            # The stack unwinds in reverse, so the files appear in the order of `chunks_by_path`.
            for path, chunks in reversed(list(chunks_by_path.items())):
                path.parent.mkdir(parents=True, exist_ok=True)
                _write_chunks(
                    stack.enter_context(replace_atomically(path, overwrite=False)), chunks
                )
    except OSError as error:
        failed_path = Path(error.filename or path)
        if isinstance(error, FileExistsError) and failed_path in chunks_by_path:
            raise UserError(f"{failed_path} exists, and is never overwritten.") from None
        raise UserError(f"{failed_path} cannot be written: {error.strerror}.") from error


def _write_chunks(path: Path, chunks: Iterable[str]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        file.writelines(chunks)


def write_csv(path: Path, table: Table | Rows) -> None:
    """Replace `path` with `table` as CSV, with spreadsheet formulas escaped."""
    if isinstance(table, Table):
        write_text(path, serialize_csv(table))
        return
    with (
        replace_atomically(path) as temporary_path,
        temporary_path.open("w", encoding="utf-8", newline="") as file,
    ):
        csv.writer(file, lineterminator="\n").writerows(map(escape_formula, row) for row in table)

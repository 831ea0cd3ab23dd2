"""SQL queries on a result's Parquet files, in an embedded DuckDB database."""

import errno
import glob
import re
import shutil
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from itertools import batched
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import msgspec

from analysis.errors import UserError

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection
    from pandas import DataFrame

type SqlColumns = Mapping[str, str]  # the SQL type of each column, by name
type ColumnBatch = Sequence[Sequence[Any]]  # one sequence of values for each column

BATCH_SIZE = 2048

# DuckDB cannot read a path that is not UTF-8, or has a backslash in a name and a wildcard.
_UNSUPPORTED_PATH = re.compile(r"[\ud800-\udfff\\]")
_ROW_GROUP_SIZE = 32_768
_CONFIGURATION: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "allow_community_extensions": False,
    "python_enable_replacements": False,
    "enable_external_file_cache": False,
    "memory_limit": "500MB",  # larger intermediate results spill to `temp_directory`
    "threads": 1,  # a second one needs buffers of its own, and Python consumes the rows serially
}


def quote_literal(text: object) -> str:
    """Return `text` as an SQL string literal, for statements that accept no parameters."""
    return "'" + str(text).replace("'", "''") + "'"


def transpose_rows(rows: Iterable[Sequence[Any]]) -> Iterator[ColumnBatch]:
    """Yield `rows` as column batches of at most `BATCH_SIZE` rows."""
    for batch in batched(rows, BATCH_SIZE, strict=False):
        yield list(zip(*batch, strict=True))


class QueryEngine:
    """A database that can access only `directory` and a temporary directory of its own."""

    def __init__(self, directory: Path, check_files: Callable[[], None] = lambda: None) -> None:
        """`check_files` runs before each query, and raises if the files have been replaced."""
        import duckdb  # slow to import

        self.directory = directory.resolve()
        self._check_files = check_files
        self.resources = ExitStack()  # released by `close`, or when the engine is collected
        self.close = weakref.finalize(self, self.resources.close)
        temporary_name = self.resources.enter_context(TemporaryDirectory(prefix="issuespider-"))
        self._temporary_path = Path(temporary_name).resolve()
        configuration = _CONFIGURATION | {"temp_directory": str(self._temporary_path / "spill")}
        self._connection = self.resources.enter_context(duckdb.connect(config=configuration))
        self._uses_copies = bool(_UNSUPPORTED_PATH.search(self.directory.as_posix()))
        self._parquet_directory = self._temporary_path if self._uses_copies else self.directory
        paths = [str(self._parquet_directory), str(self._temporary_path)]
        literals = ", ".join(map(quote_literal, paths + list(map(glob.escape, paths))))
        self._connection.execute(
            f"SET allowed_directories = [{literals}]; SET enable_external_access = false;"
            "SET allowed_configs = ['memory_limit']; SET lock_configuration = true"
        )

    def attach_parquet(self, name: str) -> None:
        """Create the view `name` on the file `name`.parquet in `directory`."""
        if self._uses_copies:
            shutil.copy(self.directory / f"{name}.parquet", self._parquet_directory)
        path = _quote_path(self._parquet_directory / f"{name}.parquet")
        self.execute_statement(
            f"CREATE OR REPLACE VIEW {name} AS FROM read_parquet({path}, hive_partitioning = false)"
        )

    def write_parquet(self, name: str, query: str) -> None:
        """Write the rows of `query` to `name`.parquet in `directory`, and attach that file."""
        path = self._parquet_directory / f"{name}.parquet"
        options = f"FORMAT parquet, COMPRESSION snappy, ROW_GROUP_SIZE {_ROW_GROUP_SIZE}"
        self.execute_statement(f"COPY ({query}) TO {quote_literal(path)} ({options})")
        if self._uses_copies:
            shutil.move(path, self.directory / path.name)
        self.attach_parquet(name)

    @contextmanager
    def stage_batches(self, columns: SqlColumns, batches: Iterable[ColumnBatch]) -> Iterator[str]:
        """Yield a query that returns the rows of `batches` in order, until the block ends."""
        # DuckDB parses a JSON file far faster than it converts Python objects.
        with TemporaryDirectory(dir=self._temporary_path) as directory_name:
            path, max_line_size = Path(directory_name, "batches.json"), 1 << 20
            with path.open("wb") as file:
                for batch in batches:
                    line = msgspec.json.encode(dict(zip(columns, batch, strict=True)))
                    max_line_size = max(max_line_size, file.write(line + b"\n"))
            types = ", ".join(f"'{name}': '{sql_type}[]'" for name, sql_type in columns.items())
            values = ", ".join(f'unnest("{name}") AS "{name}"' for name in columns)
            yield (
                f"SELECT {values} FROM read_json({_quote_path(path)}, columns = {{{types}}}, "
                f"format = 'newline_delimited', maximum_object_size = {max_line_size}, "
                "hive_partitioning = false)"
            )

    def execute_statement(self, statement: str) -> None:
        """Execute the SQL `statement`, and discard its result."""
        with self._open_cursor() as cursor:
            _retry_without_limit(cursor, lambda: cursor.execute(statement).fetchall())

    def iter_rows(self, query: str) -> Iterator[tuple[Any, ...]]:
        """Yield the rows of the SQL `query`. It runs when the first row is requested."""
        with self._open_cursor() as cursor:
            # A sort or an aggregate is complete before its first row is returned.
            rows = _retry_without_limit(cursor, lambda: cursor.execute(query).fetchmany(BATCH_SIZE))
            while rows:
                yield from rows
                rows = cursor.fetchmany(BATCH_SIZE)

    def count_rows(self, name: str) -> int:
        """Return the row count of the table `name`."""
        ((row_count,),) = self.iter_rows(f"SELECT count(*) FROM {name}")
        return int(row_count)

    def fetch_dataframe(self, query: str) -> DataFrame:
        """Return the rows of the SQL `query` as a DataFrame."""
        with self._open_cursor() as cursor:
            return _retry_without_limit(cursor, lambda: cursor.execute(query).df())

    @contextmanager
    def _open_cursor(self) -> Iterator[DuckDBPyConnection]:
        import duckdb

        if not self.close.alive:
            raise UserError("The crawl is closed. Open it again.")
        self._check_files()
        try:
            with self._connection.cursor() as cursor:
                yield cursor
        except duckdb.IOException as error:  # such as a full disk
            raise OSError(errno.EIO, str(error), str(self.directory)) from error
        except RuntimeError as error:
            if str(error) == "Query interrupted":  # DuckDB's replacement for KeyboardInterrupt
                raise KeyboardInterrupt from None
            raise


def _retry_without_limit[Value](cursor: DuckDBPyConnection, run: Callable[[], Value]) -> Value:
    """Call `run`, again with DuckDB's default memory limit if an operator cannot spill enough."""
    import duckdb

    try:
        return run()
    except duckdb.OutOfMemoryException:
        cursor.execute("RESET memory_limit")
        return run()


def _quote_path(path: Path) -> str:
    """Return `path` as a literal for DuckDB's readers, which expand wildcards."""
    return quote_literal(glob.escape(str(path)))

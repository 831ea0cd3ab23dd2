"""Replays a finished crawl with other options, into a separate crawl directory."""

import secrets
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

import msgspec

from analysis.errors import UserError
from analysis.modes.registry import MODES, TOPICAL, Mode
from analysis.text.sanitization import sanitize_line
from exports.default_outputs import write_results
from exports.output.atomic_write import RESULT_FILES, replace_atomically
from exports.tables.crawl_result import Result
from issuespider.inputs.crawl_definition import list_changed_options, read_definition
from issuespider.inputs.option_parser import RunOptions, check_option_names
from issuespider.storage.crawl_directory import (
    DirectoryLock,
    find_titled_directory,
    get_crawl_directory,
)
from issuespider.storage.damage import CorruptStoreError
from issuespider.storage.page_store import STORE_NAME, CrawlHeader, PageStore, get_timestamp
from issuespider.storage.result_directory import delete_tables
from issuespider.storage.result_loader import (
    build_result,
    load_options,
    replay_network,
    store_result,
)

_FETCH_TIME_OPTIONS = (
    *("keep_text", "render", "read_documents"),
    *("keywords", "model", "reject_model"),
)
_TOPICAL_SELECTION_OPTIONS = (
    *("seeds", "description", "examples", "strategy", "batch", "random_seed"),
    *("depth", "max_pages", "max_pages_per_site"),
)


def get_fixed_options(mode: Mode) -> tuple[str, ...]:
    """Return the options of `mode` that only a new crawl can change."""
    return _FETCH_TIME_OPTIONS + _TOPICAL_SELECTION_OPTIONS * (mode is TOPICAL)


class Reanalysis:
    """The constructor validates options and selects the directory. The source is only read."""

    def __init__(self, crawl_path: Path, arguments: Mapping[str, Any], *, fetch: bool) -> None:
        self._crawl_directory = get_crawl_directory(crawl_path)
        self._store_path = crawl_path
        self._should_fetch = fetch
        self.source_header = PageStore.load_finished_header(crawl_path)
        if fetch and self.source_header.itinerary:
            raise UserError("Cannot use --fetch: a topical crawl has used its whole page budget.")
        self.mode = MODES[self.source_header.mode]
        check_option_names(arguments, f"A {self.mode.name} crawl", self.mode.options, RunOptions)
        self.definition = read_definition(self.mode, arguments, self.source_header)
        source_options = load_options(self.source_header)
        for name in get_fixed_options(self.mode):
            if getattr(source_options, name, None) != getattr(self.definition.options, name, None):
                raise UserError(f"{name} applies at fetch time, so changing it needs a new crawl.")
        self._title = sanitize_line(arguments.get("title", ""))
        self.warnings = list(self.definition.actors.warnings)
        self.directory = self._choose_directory(arguments.get("out", ""))

    @contextmanager
    def replay_crawl(self) -> Iterator[Result]:
        """Write and yield the result. The crawl stays unfinished if it has pages to fetch."""
        created_directories = [
            path for path in (self.directory, self.directory.parent) if not path.exists()
        ]
        directory_lock = DirectoryLock(self.directory)
        is_new = not (self.directory / STORE_NAME).exists()
        try:
            if is_new:
                self._copy_store()
            elif not self._can_resume(self.directory):
                raise UserError(f"{self.directory} holds a crawl. Choose another out or title.")
            with closing(PageStore.open_path(self.directory, writable=True)) as store:
                result = self._run_analysis(store)
                is_new = False
                yield result
        except CorruptStoreError as error:
            if is_new:  # the copy is corrupt because its source is
                raise CorruptStoreError(self._crawl_directory / STORE_NAME, error.cause) from error
            raise
        finally:
            directory_lock.close()
            if is_new:  # it failed, and contains only a copy of the source
                for name in (STORE_NAME, *RESULT_FILES):
                    (self.directory / name).unlink(missing_ok=True)
                delete_tables(self.directory)
                with suppress(OSError):
                    for path in created_directories:
                        path.rmdir()

    def _run_analysis(self, store: PageStore) -> Result:
        header, definition = store.load_header(), self.definition
        assert header is not None
        store.build_index(definition.scope)
        network = replay_network(header, definition.options, definition.scope, store)
        if self._should_fetch and network.missing_page_count:
            if header.finished:
                store.clear_robots()  # sites may have changed their rules since
            header.finished = ""
            result = build_result(network, header, store)
        else:
            header.finished = header.finished or get_timestamp()
            self.warnings += definition.list_unknown_site_warnings(store)
            result = store_result(network, header, store)
            header.overview = write_results(result, self.directory)
        store.save_header(header)
        return result

    def _copy_store(self) -> None:
        """Copy every page, including unreachable ones, which a further re-analysis may need."""
        header = msgspec.structs.replace(
            self.source_header,
            id=secrets.token_hex(8),
            title=self._title or self._build_default_title(),
            options=msgspec.to_builtins(self.definition.options),
            shipped_exclusions=self.definition.default_exclusions,
            shipped_rules=self.definition.default_rules,
            unusable_seed_lines=tuple(self.definition.seeds.skipped_lines),
            recorded=False,
            overview=None,
            source=self.source_header.id,
            analysed=get_timestamp(),
        )
        with (
            replace_atomically(self.directory / STORE_NAME) as temporary_path,
            closing(PageStore.open_path(self._store_path)) as store,
        ):
            store.copy_to(temporary_path, header)

    def _build_default_title(self) -> str:
        source_options = load_options(self.source_header)
        changes = list_changed_options(self.definition.options, source_options, "=")
        suffix = f" (changed: {', '.join(changes)})" if changes else ""
        return sanitize_line(self.source_header.title + suffix)

    def _choose_directory(self, output_directory: str) -> Path:
        analyses_directory = self._crawl_directory / "analyses"
        if output_directory or self._title:
            directory = (
                Path(output_directory).expanduser()
                if output_directory
                else find_titled_directory(analyses_directory, self._title)
            )
            if (directory / STORE_NAME).exists() and not self._can_resume(directory):
                raise UserError(f"{directory} holds a crawl. Choose another out or title.")
            return directory
        for directory in sorted(analyses_directory.glob("[0-9]*")):
            if self._can_resume(directory):
                return directory
        return next(path for n in count(1) if not (path := analyses_directory / str(n)).exists())

    def _can_resume(self, directory: Path) -> bool:
        """Return whether `directory` has this re-analysis, interrupted or with pages to fetch."""
        header: CrawlHeader | None = None
        with suppress(UserError), closing(PageStore.open_path(directory)) as store:
            header = store.load_header()
        return (
            header is not None
            and (self._should_fetch or header.overview is None)  # saved after the last result file
            and header.source == self.source_header.id
            and load_options(header) == self.definition.options
        )

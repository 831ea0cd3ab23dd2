"""Creates or resumes a crawl's directory and store, and never overwrites another crawl."""

import secrets
from collections.abc import Mapping
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from urllib.parse import quote

import msgspec
from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings

from analysis.errors import UserError
from analysis.modes.registry import Mode
from analysis.options.network import CrawlOptions
from analysis.options.topical import STRATEGIES
from analysis.text.sanitization import sanitize_line
from issuespider import __version__
from issuespider.coordinator.extraction_settings import build_extraction_settings
from issuespider.frontier.redis import connection
from issuespider.inputs.crawl_definition import list_changed_options, read_definition
from issuespider.inputs.option_parser import (
    SPEED_DELAYS,
    check_option_names,
    get_run_options_class,
    normalize_spider_arguments,
    validate_contact,
)
from issuespider.inputs.option_reader import read_options
from issuespider.protocol.messages import Seconds, WorkerConfig
from issuespider.runtime.terminal import print_message
from issuespider.sources.warc.archives import resolve_archive_paths
from issuespider.storage.crawl_directory import (
    DirectoryLock,
    build_directory_name,
    find_titled_directory,
)
from issuespider.storage.migrations import FORMAT_1_OPTIONS
from issuespider.storage.page_store import STORE_NAME, CrawlHeader, PageStore
from issuespider.storage.result_loader import build_scope


class CrawlSession:
    """The coordinator's open crawl. The constructor validates options and locks the directory."""

    def __init__(
        self,
        mode: Mode,
        arguments: Mapping[str, Any],
        settings: BaseSettings,
        template_header: CrawlHeader | None = None,
    ) -> None:
        """`template_header`, of another crawl, supplies the options that `arguments` omits."""
        job_id = arguments.get("_job", "")  # from scrapyd
        arguments = normalize_spider_arguments(arguments)
        run_options_class = get_run_options_class(mode)
        check_option_names(arguments, mode.name, mode.options, run_options_class)
        self.mode = mode
        # Without seeds, an unfinished crawl in the directory supplies the omitted options.
        output_directory, title = arguments.get("out"), str(arguments.get("title") or "").strip()
        output_directory = output_directory or (
            title and find_titled_directory(Path(settings["CRAWLS_DIR"]).expanduser(), title)
        )
        unfinished_header = _load_unfinished_header(mode, output_directory)
        previous_header = template_header or (None if arguments.get("seeds") else unfinished_header)
        if unfinished_header and unfinished_header.options.get("method_version") == 1:
            # Its original command cannot name the options that the migration added.
            stored_options = unfinished_header.options
            arguments = {
                name: stored_options[name] for name in FORMAT_1_OPTIONS if name in stored_options
            } | arguments
        if previous_header:
            arguments = {
                "record": previous_header.recorded,
                "replay": previous_header.archives,
            } | arguments
            require_named_strategy(previous_header, arguments.get("strategy"))
        self._definition = definition = read_definition(mode, arguments, previous_header)
        self.seeds, self.options = definition.seeds, definition.options
        self.scope = definition.scope
        archive_paths = resolve_archive_paths(arguments.get("replay"))
        self.run_options = read_options(run_options_class, arguments, replay=archive_paths)
        if not previous_header:  # the app resumes with the stored contact, which may be any text
            validate_contact(self.run_options.contact)
        self.worker_config = self._build_worker_config(settings)
        self.retry_window = self._read_retry_window(settings)
        if settings["REDIS_URL"] and not self.run_options.replay:
            connection.configure_client(settings)
        elif self.run_options.workers == 0 and not self.run_options.replay:
            raise UserError("workers=0 requires REDIS_URL, since only remote workers would fetch.")

        self.header = self._create_header()
        name = build_directory_name(job_id or self.header.title)
        self.directory = Path(
            self.run_options.out or output_directory or Path(settings["CRAWLS_DIR"], name)
        ).expanduser()
        has_explicit_name = self.run_options.out or self.run_options.title or job_id
        if not has_explicit_name and self.directory.exists():
            self.directory = self.directory.with_name(f"{name}-{self.header.id[:6]}")
        self.is_resumed = self.has_crashed = False
        self._has_created_directory = not self.directory.exists()
        self._directory_lock = DirectoryLock(self.directory)
        self.store = self._open_store()
        for warning in definition.actors.warnings:
            print_message(warning)

    def close(self, *, finished: bool = False) -> None:
        """Save the header, as unfinished unless `finished`, and release the store and lock."""
        try:
            self.header.running = False
            self.header.finished = self.header.finished if finished else ""
            self.store.clear_crash_candidate()
            self.store.save_header(self.header)
            if finished:
                for warning in self._definition.list_unknown_site_warnings(self.store):
                    print_message(warning)
        finally:
            self._release_resources()

    def discard_store(self) -> None:
        """Delete a store that has no pages, so that the same command can be run again."""
        if self.header.source:  # a re-analysis contains the pages of its source crawl
            self.close()
            return
        self._release_resources()
        self.store.path.unlink()
        if self._has_created_directory:
            with suppress(OSError):
                self.directory.rmdir()

    def _release_resources(self) -> None:
        self.store.close()
        self._directory_lock.close()

    def _build_worker_config(self, settings: BaseSettings) -> WorkerConfig:
        def is_set(name: str) -> bool:
            return (settings.getpriority(name) or 0) > SETTINGS_PRIORITIES["default"]

        delay = settings.getfloat("DOWNLOAD_DELAY") if is_set("DOWNLOAD_DELAY") else None
        options = self.run_options
        delays = 0 if options.replay else options.delay, delay, SPEED_DELAYS[options.speed]
        is_fetching = options.workers != 0 and not options.replay
        contact = quote(sanitize_line(options.contact, 200), safe=" @:/?=&%+,~#<>")
        agent_comment = "; ".join(filter(None, ["research crawler", contact]))
        default_user_agent = f"issuespider/{__version__} ({agent_comment})"
        config_fields = {
            "version": __version__,
            "user_agent": settings["USER_AGENT"] if is_set("USER_AGENT") else default_user_agent,
            "delay": next(seconds for seconds in delays if seconds is not None),
            "sites": self.options.sites,
            "allow_private": self.options.allow_private,
            "robots": settings.getbool("ROBOTSTXT_OBEY"),
            "check_network": settings.getfloat("NETWORK_PATIENCE") > 0,
            "timeout": settings["DOWNLOAD_TIMEOUT"],
            "retries": settings["RETRY_TIMES"] if settings.getbool("RETRY_ENABLED") else 0,
            "max_bytes": settings["DOWNLOAD_MAXSIZE"],
            "exclusions": self.scope.exclusions,
            "splits": self.scope.splits,
            "captures": self.scope.captures,
            "site_rules": self.scope.rules,
            "method_version": self.scope.method_version,
            "read_documents": self.scope.read_documents,
            "record": options.record,
            **build_extraction_settings(self.options, is_fetching=is_fetching),
        }
        try:
            return msgspec.convert(config_fields, WorkerConfig, strict=False)
        except msgspec.ValidationError as error:
            raise UserError(f"A Scrapy setting is out of range. {error}.") from error

    def _read_retry_window(self, settings: BaseSettings) -> float:
        value = settings["RETRY_WINDOW"]
        try:
            seconds: float = msgspec.convert(value, Seconds, strict=False)
        except msgspec.ValidationError as error:
            raise UserError(f"RETRY_WINDOW must be a number of seconds, not {value!r}.") from error
        return seconds if self.worker_config.retries and not self.run_options.replay else 0

    def _create_header(self) -> CrawlHeader:
        now = datetime.now(UTC)
        return CrawlHeader(
            id=secrets.token_hex(8),
            mode=self.mode.name,
            title=sanitize_line(self.run_options.title)
            or f"{self.mode.name} {now.astimezone():%Y-%m-%d %H.%M.%S}",
            options=msgspec.to_builtins(self.options),
            shipped_exclusions=self._definition.default_exclusions,
            shipped_rules=self._definition.default_rules,
            unusable_seed_lines=tuple(self.seeds.skipped_lines),
            version=__version__,
            user_agent=self.worker_config.user_agent,
            delay=self.worker_config.delay,
            robots_obeyed=self.worker_config.robots,
            recorded=self.run_options.record,
            archives=self.run_options.replay,
            started=now.isoformat(timespec="seconds"),
        )

    def _open_store(self) -> PageStore:
        try:
            store = PageStore.open_path(self.directory, writable=True)
            if header := store.load_header():
                self._resume_crawl(header)
            self.header.running = True
            store.save_header(self.header)
            store.build_index(self.scope)
        except BaseException:
            self._directory_lock.close()
            raise
        return store

    def _resume_crawl(self, header: CrawlHeader) -> None:
        self._require_resumable(header)
        self.is_resumed, self.has_crashed = True, header.running
        self.scope = build_scope(self.options, header.shipped_exclusions, header.shipped_rules)
        self.worker_config = msgspec.structs.replace(
            self.worker_config,
            exclusions=self.scope.exclusions,
            site_rules=self.scope.rules,
            render_shells=header.renders_shells,
        )
        self.header = msgspec.structs.replace(
            header,
            title=self.header.title if self.run_options.title else header.title,
            delay=self.worker_config.delay,
            user_agent=self.worker_config.user_agent,
        )

    def _require_resumable(self, stored_header: CrawlHeader) -> None:
        advice = "Choose another out or title."
        if stored_header.finished:
            raise UserError(f"{self.directory} holds a finished crawl. {advice}")
        if stored_header.mode != self.mode.name:
            raise UserError(
                f"{self.directory} holds an unfinished {stored_header.mode} crawl. {advice}"
            )
        stored_options = msgspec.convert(stored_header.options, self.mode.options)
        if changes := self._list_changed_settings(stored_header, stored_options):
            raise UserError(
                f"{self.directory} holds an unfinished crawl with other settings "
                f"({', '.join(changes)}). Use the same values to resume it, or choose another out."
            )

    def _list_changed_settings(self, header: CrawlHeader, options: CrawlOptions) -> list[str]:
        """Return the fetch-time settings that differ from the stored `header` and `options`."""
        changes = list_changed_options(options, self.options, " was ")
        changes += ["ROBOTSTXT_OBEY"] * (header.robots_obeyed != self.worker_config.robots)
        changes += ["record"] * (header.recorded != self.run_options.record)
        changes += ["replay"] * (header.archives != self.run_options.replay)
        return changes


def _load_unfinished_header(mode: Mode, output_directory: object) -> CrawlHeader | None:
    directory = Path(str(output_directory)).expanduser()
    if not output_directory or not (directory / STORE_NAME).is_file():
        return None
    with closing(PageStore.open_path(directory)) as store:
        header = store.load_header()
    return header if header and header.mode == mode.name and not header.finished else None


def require_named_strategy(header: CrawlHeader, named_strategy: object) -> None:
    """Raise if the crawl's strategy is a class and the user gave no `named_strategy`.

    A store may come from anyone, and importing a class runs its code.
    """
    strategy = header.options.get("strategy", STRATEGIES[0])
    if strategy not in STRATEGIES and not named_strategy:
        raise UserError(f"This crawl used a class as its strategy, {strategy!r}. Name it again.")

"""The page store: one SQLite file with a crawl's settings and observations.

It holds observations by exact URL and nothing derived, so it does not depend on the rules by which
a release groups pages into sites.
"""

import sqlite3
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Iterable, Iterator, Set
from contextlib import closing
from datetime import UTC, datetime
from functools import wraps
from pathlib import Path
from typing import Any, Concatenate, Self

import msgspec
from msgspec import Struct
from zlib_ng import zlib_ng

from analysis.errors import UserError
from analysis.modes.registry import MODES
from analysis.records import HasLinks, Link, Page, Robots
from analysis.results.summary import Overview
from analysis.results.topical import SelectionLog
from analysis.rules.site_rules import SiteRules
from analysis.traversal.site_traversal import Visit
from analysis.urls.scope import Scope
from exports.output.atomic_write import list_result_files
from issuespider.storage.damage import CorruptStoreError, translate_corruption
from issuespider.storage.migrations import migrate_options

STORE_NAME = "crawl.sqlite"
FORMAT_VERSION = 2

_MAX_UNINDEXED_PAGES = 4
_MAX_CACHE_BYTES = 100 << 20
_BYTES_PER_OBJECT = 200  # in memory, beyond its JSON
_APPLICATION_ID = int.from_bytes(b"ISPD")
_SCHEMA = f"""
BEGIN;
PRAGMA application_id = {_APPLICATION_ID};
CREATE TABLE crawl (header TEXT NOT NULL);
CREATE TABLE pages (
    id INTEGER PRIMARY KEY, url TEXT NOT NULL UNIQUE, outcome TEXT NOT NULL,
    status INTEGER NOT NULL, record BLOB NOT NULL
);
CREATE TABLE robots (url TEXT PRIMARY KEY, status INTEGER NOT NULL, record TEXT NOT NULL);
CREATE TABLE suspects (url TEXT PRIMARY KEY);
"""
_UNPUBLISHED_TABLE = "CREATE TABLE IF NOT EXISTS unpublished (url TEXT PRIMARY KEY)"  # format 2
_encode = msgspec.json.Encoder().encode
_decode_page = msgspec.json.Decoder(Page).decode
_decode_robots = msgspec.json.Decoder(Robots).decode


class _Anchors(Struct, gc=False):
    links: tuple[Link, ...] = ()


_decode_anchors = msgspec.json.Decoder(_Anchors).decode


class CrawlHeader(Struct, kw_only=True):
    """A crawl's settings and dates."""

    id: str
    mode: str
    title: str
    legend: str = ""  # set in the web app
    options: dict[str, Any]
    shipped_exclusions: tuple[str, ...]  # a snapshot, since releases change the list
    shipped_rules: SiteRules | None = None  # likewise; None: those of the options' method_version
    unusable_seed_lines: tuple[tuple[int, str, str], ...] = ()
    version: str
    user_agent: str
    delay: float
    robots_obeyed: bool
    recorded: bool = False
    archives: tuple[str, ...] = ()  # the WARC files that were replayed
    started: str
    finished: str = ""
    source: str = ""  # for an analysis, the id of the crawl whose store it copied
    analysed: str = ""
    retried: str = ""  # when `issuespider retry` last started
    renders_shells: bool = False  # pages that need rendering are rendered, even without `render`
    overview: Overview | None = None  # of a finished network
    itinerary: SelectionLog | None = None  # of a finished topical crawl
    running: bool = False  # still true after a crash


def get_timestamp() -> str:
    """Return the current time in the format of `CrawlHeader`."""
    return datetime.now(UTC).isoformat(timespec="seconds")


class _PageCache:
    """The latest pages by id, since both the end of a visit and that of its round read them."""

    def __init__(self) -> None:
        self._pages: OrderedDict[int, tuple[Page, int]] = OrderedDict()
        self._size = 0

    def add_page(self, page_id: int, page: Page, json_length: int) -> None:
        size = json_length + _BYTES_PER_OBJECT * (2 + len(page.links) + len(page.references))
        self._pages[page_id] = page, size
        self._size += size
        while self._size > _MAX_CACHE_BYTES:
            self._size -= self._pages.popitem(last=False)[1][1]

    def get_pages(self, page_ids: list[int]) -> list[Page] | None:
        try:
            return [self._pages[page_id][0] for page_id in page_ids]
        except KeyError:
            return None


def _report_corruption[**Arguments, Result](
    method: Callable[Concatenate[PageStore, Arguments], Result],
) -> Callable[Concatenate[PageStore, Arguments], Result]:
    @wraps(method)
    def call_method(
        store: PageStore, /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Result:
        with translate_corruption(store.path):
            return method(store, *args, **kwargs)

    return call_method


class PageStore:
    """Writes are buffered until a read needs them or `commit_writes` is called."""

    def __init__(self, path: Path, *, writable: bool) -> None:
        self.path = path
        self._writable = writable
        access = "rwc" if writable else "ro"
        self._db = sqlite3.connect(f"{path.resolve().as_uri()}?mode={access}", uri=True)
        self._pending_pages: list[tuple[int, str, str, int, bytes]] = []
        self._pending_robots: list[tuple[str, int, str]] = []
        self._next_id = 1
        self._page_cache = _PageCache()
        self._pages_by_site: dict[str, list[int]] = defaultdict(list)
        self._robots_by_host: dict[str, list[str]] = defaultdict(list)
        self._page_indexes: dict[str, tuple[int, dict[str, list[int]]]] = {}
        self._scope = Scope()

    @classmethod
    def open_path(cls, directory: Path, *, writable: bool = False) -> Self:
        """Open the store in `directory`. If `writable`, a missing one is created."""
        is_store_file = directory.suffix == ".sqlite" and directory.is_file()
        path = directory if is_store_file else directory / STORE_NAME
        if not writable and not path.is_file():
            raise UserError(f"{directory} is not a crawl's directory: it has no {STORE_NAME}.")
        store = cls(path, writable=writable)
        try:
            store._check_format()
        except BaseException:
            store._db.close()
            raise
        return store

    @classmethod
    def load_finished_header(cls, directory: Path) -> CrawlHeader:
        """Return the header of the finished network crawl in `directory`, or raise UserError."""
        with closing(cls.open_path(directory)) as store:
            header = store.load_header()
        if header is None or not header.finished:
            raise UserError(
                f"The crawl in {directory} has not finished. Run its command again, "
                "or issuespider report for a provisional report."
            )
        if header.mode not in MODES:
            raise UserError(f"{directory} holds no network. See the {header.mode}'s report.html.")
        return header

    @_report_corruption
    def copy_to(self, path: Path, header: CrawlHeader) -> None:
        """Copy the store to a new file at `path`, with `header` as its header."""
        with closing(type(self)(path, writable=True)) as destination:
            self._db.backup(destination._db)
            destination.save_header(header)

    def _check_format(self) -> None:
        try:
            with translate_corruption(self.path):
                (table_count,) = self._db.execute("SELECT count(*) FROM sqlite_schema").fetchone()
        except sqlite3.DatabaseError as error:
            raise UserError(f"{self.path} cannot be opened: {error}.") from error
        (page_size,) = self._db.execute("PRAGMA page_size").fetchone()
        has_log = any(Path(f"{self.path}-{suffix}").exists() for suffix in ("wal", "journal"))
        if self.path.stat().st_size % page_size and not has_log:  # SQLite would pad it with zeros
            raise CorruptStoreError(self.path, "it is truncated")
        if not table_count and list_result_files(self.path.parent):
            raise CorruptStoreError(self.path, "it is empty")
        (application_id,) = self._db.execute("PRAGMA application_id").fetchone()
        if (table_count or not self._writable) and application_id != _APPLICATION_ID:
            raise UserError(f"{self.path} is not an issuespider store.")
        if self._get_format_version() > FORMAT_VERSION:
            raise UserError(f"{self.path} was written by a newer issuespider. Upgrade to open it.")

    @_report_corruption
    def load_header(self) -> CrawlHeader | None:
        """Return the migrated header, or None if the store is new."""
        if not self._db.execute("SELECT 1 FROM sqlite_schema").fetchone():
            return None
        (text,) = self._db.execute("SELECT header FROM crawl").fetchone()
        header = msgspec.json.decode(text, type=CrawlHeader)
        header.options = migrate_options(header.options, header.mode, self._get_format_version())
        return header

    def _get_format_version(self) -> int:
        (version,) = self._db.execute("PRAGMA user_version").fetchone()
        return int(version)

    @_report_corruption
    def save_header(self, header: CrawlHeader) -> None:
        """Commit `header` and all pending writes, creating the schema if necessary."""
        if not self._db.in_transaction:
            self._db.execute("PRAGMA journal_mode = WAL")
            self._db.execute("PRAGMA synchronous = NORMAL")
        if self.load_header() is None:
            self._db.executescript(_SCHEMA)  # leaves its transaction open for the header
        self._db.execute("DELETE FROM crawl")
        self._db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")  # in the header's transaction
        self._db.execute(_UNPUBLISHED_TABLE)
        self._db.execute("INSERT INTO crawl VALUES (?)", (_encode(header).decode(),))
        self.commit_writes()

    @_report_corruption
    def build_index(self, scope: Scope) -> None:
        """Group the stored URLs by the sites and hosts of `scope`, for the `load_` methods."""
        self._scope = scope
        self._pages_by_site.clear()
        self._page_indexes.clear()
        self._robots_by_host.clear()
        for page_id, url in sorted(self._db.execute("SELECT id, url FROM pages")):
            self._pages_by_site[scope.get_address(url).site].append(page_id)
            self._next_id = page_id + 1
        for (url,) in self._db.execute("SELECT url FROM robots"):
            self._robots_by_host[scope.get_address(url).host].append(url)

    @property
    def page_count(self) -> int:
        return sum(map(len, self._pages_by_site.values()))

    @_report_corruption
    def count_pages(self) -> int:
        """Return the number of stored pages, without `build_index`."""
        (page_count,) = self._execute_query("SELECT count(*) FROM pages").fetchone()
        return int(page_count)

    @property
    def sites(self) -> Set[str]:
        return self._pages_by_site.keys()

    def add_page(self, page: Page) -> None:
        page_json = _encode(page)
        self._page_cache.add_page(self._next_id, page, len(page_json))
        record = zlib_ng.compress(page_json, 1)
        self._pending_pages.append((self._next_id, page.url, page.outcome, page.status, record))
        self._pages_by_site[self._scope.get_address(page.url).site].append(self._next_id)
        self._next_id += 1

    def clear_page_cache(self) -> None:
        """Free the pages that are cached in memory."""
        self._page_cache = _PageCache()

    def add_robots(self, robots: Robots) -> None:
        self._pending_robots.append((robots.url, robots.status, _encode(robots).decode()))
        self._robots_by_host[self._scope.get_address(robots.url).host].append(robots.url)

    @_report_corruption
    def load_page(self, url: str) -> Page:
        """Return the stored page with exactly this `url`."""
        (page,) = _decode_pages(self._execute_query("SELECT record FROM pages WHERE url = ?", url))
        return page

    @_report_corruption
    def load_anchors(self, url: str) -> HasLinks:
        """Decode only the links of the page at `url`, which is faster than `load_page`."""
        (record,) = self._execute_query("SELECT record FROM pages WHERE url = ?", url).fetchone()
        return _decode_anchors(zlib_ng.decompress(record))

    @_report_corruption
    def load_site_pages(self, site: str) -> list[Page]:
        """Return the pages of `site` in the order stored."""
        return self._load_pages_by_id(self._pages_by_site.get(site, []))

    @_report_corruption
    def load_visit_pages(self, visit: Visit) -> list[Page]:
        """Return a superset of the stored pages that `visit` can reach."""
        if visit.check:
            query = "SELECT record FROM pages WHERE url IN (SELECT value FROM json_each(?))"
            return list(_decode_pages(self._execute_query(query, _encode(visit.starts).decode())))
        if visit.depth > 1 or len(self._pages_by_site.get(visit.site, ())) <= _MAX_UNINDEXED_PAGES:
            return self.load_site_pages(visit.site)
        # Loading the whole site for each page of a topical crawl would take quadratic time.
        page_ids, pages, urls = self._index_site_pages(visit.site), [], list(visit.starts)
        seen_keys = set()
        for url in urls:  # redirects and frames are appended
            if (key := self._scope.get_address(url).page) not in seen_keys:
                seen_keys.add(key)
                for page in self._load_pages_by_id(page_ids.get(key, [])):
                    pages.append(page)
                    urls += filter(None, (page.redirect, *page.frames))
        return pages

    def _index_site_pages(self, site: str) -> dict[str, list[int]]:
        indexed_count, page_ids = self._page_indexes.get(site) or (0, {})
        query = "SELECT id, url FROM pages WHERE id IN (SELECT value FROM json_each(?)) ORDER BY id"
        for page_id, url in self._execute_query(
            query, str(self._pages_by_site[site][indexed_count:])
        ):
            page_ids.setdefault(self._scope.get_address(url).page, []).append(page_id)
        self._page_indexes[site] = len(self._pages_by_site[site]), page_ids
        return page_ids

    def _load_pages_by_id(self, page_ids: list[int]) -> list[Page]:
        if (cached_pages := self._page_cache.get_pages(page_ids)) is not None:
            return cached_pages
        query = "SELECT record FROM pages WHERE id IN (SELECT value FROM json_each(?)) ORDER BY id"
        return list(_decode_pages(self._execute_query(query, str(page_ids))))

    @_report_corruption
    def load_last_page(self) -> Page | None:
        """Return the page that was stored last, or None if the store has none."""
        query = "SELECT record FROM pages ORDER BY id DESC LIMIT 1"
        return next(_decode_pages(self._execute_query(query)), None)

    def iter_pages(self) -> Iterator[Page]:
        with translate_corruption(self.path):
            yield from _decode_pages(self._execute_query("SELECT record FROM pages ORDER BY id"))

    @_report_corruption
    def load_robots(self, url: str) -> Robots | None:
        row = self._execute_query("SELECT record FROM robots WHERE url = ?", url).fetchone()
        return _decode_robots(row[0]) if row else None

    def load_host_robots(self, host: str) -> tuple[Robots, ...]:
        """Return the robots.txt responses of `host`, and those that they redirect to."""
        robots_by_url: dict[str, Robots] = {}
        urls = list(self._robots_by_host.get(host, ()))
        for url in urls:  # redirect targets are appended
            if url not in robots_by_url and (robots := self.load_robots(url)):
                robots_by_url[url] = robots
                urls += [robots.redirect] if robots.redirect else []
        return tuple(robots_by_url.values())

    @_report_corruption
    def clear_robots(self) -> None:
        self._flush_writes()
        self._db.execute("DELETE FROM robots")
        self._robots_by_host.clear()
        self.commit_writes()

    @_report_corruption
    def list_responsive_urls(self, max_count: int) -> list[str]:
        """Return the latest `max_count` robots.txt URLs whose hosts responded."""
        condition = "status BETWEEN 1 AND 499 AND status != 407"  # the others may be a proxy's own
        query = f"SELECT url FROM robots WHERE {condition} ORDER BY rowid DESC LIMIT ?"
        return [url for (url,) in self._execute_query(query, max_count)]

    @_report_corruption
    def load_unpublished_urls(self) -> set[str]:
        """Return the URLs of the stored pages that the item pipelines have not received."""
        return {url for (url,) in self._execute_query("SELECT url FROM unpublished")}

    @_report_corruption
    def mark_unpublished(self, url: str) -> None:
        self._db.execute("INSERT OR IGNORE INTO unpublished VALUES (?)", (url,))

    @_report_corruption
    def mark_published(self, url: str) -> None:
        self._db.execute("DELETE FROM unpublished WHERE url = ?", (url,))

    @_report_corruption
    def delete_pages(self, urls: Iterable[str]) -> None:
        """Delete the pages at `urls` at the next commit. Call it before `build_index`."""
        self._db.executemany("DELETE FROM pages WHERE url = ?", ((url,) for url in urls))

    @_report_corruption
    def delete_robots(self, urls: Iterable[str]) -> None:
        """Delete the robots.txt responses at `urls`, and those that they redirect to."""
        for url in urls:
            next_url: str | None = url
            while next_url and (robots := self.load_robots(next_url)):
                self._db.execute("DELETE FROM robots WHERE url = ?", (next_url,))
                next_url = robots.redirect

    @_report_corruption
    def is_crash_candidate(self, url: str) -> bool:
        return bool(self._execute_query("SELECT 1 FROM suspects WHERE url = ?", url).fetchone())

    @_report_corruption
    def mark_crash_candidate(self, url: str) -> None:
        """Commit `url` before it is requested, in case the request kills this process."""
        self._db.execute("INSERT OR IGNORE INTO suspects VALUES (?)", (url,))
        self.commit_writes()

    @_report_corruption
    def clear_crash_candidate(self, url: str | None = None) -> None:
        """Remove the mark from `url`, or from every URL."""
        self._db.execute("DELETE FROM suspects WHERE url = coalesce(?, url)", (url,))

    @_report_corruption
    def commit_writes(self) -> None:
        self._flush_writes()
        self._db.commit()

    def close(self) -> None:
        try:
            if self._writable:
                self._db.rollback()
                self._db.execute("PRAGMA busy_timeout = 0")
                self._db.execute("PRAGMA journal_mode = DELETE")  # one file, readable anywhere
        except sqlite3.DatabaseError:
            pass  # a reader, damage or a full disk keeps the log beside it, which is as safe
        finally:
            self._db.close()

    def _execute_query(self, query: str, *values: object) -> sqlite3.Cursor:
        self._flush_writes()
        if self._writable and not self._db.in_transaction:
            self._db.execute("BEGIN")  # or each small read would lock and unlock the file
        return self._db.execute(query, values)

    def _flush_writes(self) -> None:
        # Two workers may report one URL. The first report wins.
        if self._pending_robots:
            rows, self._pending_robots = self._pending_robots, []
            self._db.executemany("INSERT OR IGNORE INTO robots VALUES (?, ?, ?)", rows)
        if self._pending_pages:
            pages, self._pending_pages = self._pending_pages, []
            self._db.executemany("INSERT OR IGNORE INTO pages VALUES (?, ?, ?, ?, ?)", pages)


def _decode_pages(rows: sqlite3.Cursor) -> Iterator[Page]:
    return (_decode_page(zlib_ng.decompress(record)) for (record,) in rows)

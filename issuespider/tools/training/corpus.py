"""A crawl's stored text as JSON Lines, written and read as a stream."""

import gzip
import lzma
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, datetime
from io import BufferedIOBase
from pathlib import Path
from typing import BinaryIO, Literal

import msgspec

from analysis.errors import UserError
from analysis.modes.registry import ALL_MODES, MODES
from analysis.postprocessing.term_frequencies import require_text
from analysis.records import CorpusEntry, Outcome, Page
from analysis.results.population import FILTERED_OUT
from analysis.urls.canonicalization import AddressKind
from exports.output.atomic_write import replace_atomically
from issuespider.storage.page_store import CrawlHeader, PageStore
from issuespider.storage.result_loader import build_scope, open_result

CORPUS_SUFFIXES = ".jsonl.gz", ".jsonl.xz", ".jsonl"
MAX_LINE_BYTES = 16 << 20


def iter_crawl_entries(
    crawl_directory: Path, skipped_counts: Counter[str]
) -> Iterator[CorpusEntry]:
    """Yield the pages with text in `crawl_directory`, and count omissions in `skipped_counts`."""
    with closing(PageStore.open_path(crawl_directory)) as store:
        header = store.load_header()
        if header is None or not header.finished:
            raise UserError(
                f"The crawl in {crawl_directory} has not finished. Run its command to resume it."
            )
        if header.mode not in ALL_MODES:
            raise UserError(f"{crawl_directory} holds the cache of an evaluation, not a crawl.")
        options = msgspec.convert(header.options, ALL_MODES[header.mode].options)
        require_text(options)
        scope = build_scope(options, header.shipped_exclusions, header.shipped_rules)
        actors, core, rejected_sites = _load_actors(crawl_directory, header)
        for page in store.iter_pages():
            if page.outcome is not Outcome.READ or not page.text:
                continue
            address = scope.get_address(page.url)
            if address.site in rejected_sites:
                skipped_counts["screened out by reject_model"] += 1
            elif address.kind is AddressKind.EXCLUDED:
                skipped_counts["excluded"] += 1
            else:
                site = actors.get(page.url, address.site)
                yield _build_entry(page, site, None if core is None else site in core)


def write_corpus(crawl_directory: Path, path: Path, skipped_counts: Counter[str]) -> int:
    """Write the corpus of `crawl_directory` to `path`, and return its page count."""
    if not path.name.lower().endswith(CORPUS_SUFFIXES):
        raise UserError(f"A corpus's name ends in {', '.join(CORPUS_SUFFIXES)}. {path} does not.")
    if path.exists() and not _is_generated_corpus(path):
        raise UserError(
            f"{path} is not a corpus, so it is not overwritten. Choose another --output."
        )
    page_count = 0
    with replace_atomically(path) as temporary_path, _open_corpus(temporary_path, "wb") as file:
        for entry in iter_crawl_entries(crawl_directory, skipped_counts):
            file.write(msgspec.json.encode(entry) + b"\n")
            page_count += 1
        if not page_count:
            raise UserError(f"The crawl in {crawl_directory} has no page with text to write.")
    return page_count


def read_corpus(path: Path) -> Iterator[CorpusEntry]:
    """Yield the entries of the corpus file `path`."""
    decode = msgspec.json.Decoder(CorpusEntry).decode
    for line_number, line in enumerate(_read_lines(path), 1):
        if line.strip():
            try:
                yield decode(line.removeprefix(b"\xef\xbb\xbf"))
            except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
                raise UserError(f"Line {line_number} of {path} is not a page: {error}.") from error


def _read_lines(path: Path) -> Iterator[bytes]:
    try:
        with _open_corpus(path, "rb") as file:
            while line := file.readline(MAX_LINE_BYTES):
                yield line
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise UserError(f"{path} cannot be read: {error}.") from error


def _open_corpus(path: Path, mode: Literal["rb", "wb"]) -> BufferedIOBase | BinaryIO:
    match path.suffix.lower():
        case ".gz":
            return gzip.GzipFile(path, mode, compresslevel=6, mtime=0)
        case ".xz":
            return lzma.LZMAFile(path, mode)
    return path.open(mode)


def _is_generated_corpus(path: Path) -> bool:
    """Return whether the first record of `path` has exactly the fields of `CorpusEntry`."""
    try:
        first_record = msgspec.json.decode(next(_read_lines(path), b""), type=dict[str, object])
    except UserError, msgspec.DecodeError, UnicodeError:
        return False
    return tuple(first_record) == CorpusEntry.__struct_fields__


def _load_actors(
    crawl_directory: Path, header: CrawlHeader
) -> tuple[dict[str, str], set[str] | None, set[str]]:
    """Return the actor of each page, the core if there is a network, and the rejected sites."""
    if header.mode not in MODES:
        return {}, None, set()
    with open_result(crawl_directory) as result:
        network = result.network
        actors = {page.stored_url: site for site, page in network.iter_pages()}
        visited_rows = network.population.visited if network.population else []
        rejected_sites = {row.site for row in visited_rows if row.outcome == FILTERED_OUT}
        return actors, {actor.site for actor in network.core}, rejected_sites


def _build_entry(page: Page, site: str, core: bool | None) -> CorpusEntry:
    date = datetime.fromtimestamp(page.time, UTC) if page.time else None
    entry = CorpusEntry(
        url=page.url,
        site=site,
        date=date.isoformat(timespec="seconds") if date else None,
        title=page.title,
        text=page.text,
        core=core,
    )
    if features := page.traits:
        entry.language, entry.is_blog = features.language or None, features.is_blog
        entry.keywords = features.keywords
        entry.probability = features.probability
        entry.reject_probability = features.reject_probability
    return entry

"""An index of the captures in a set of WARC files. It holds offsets, never bodies."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

from msgspec import Struct

from analysis.urls.canonicalization import identify_url
from analysis.urls.parsing import parse_url
from analysis.urls.redirect_wrappers import unwrap_url
from issuespider.sources.warc.reading import WarcRecord, read_record_at, scan_records
from issuespider.sources.warc.writing import PURPOSE_FIELD, Purpose, encode_record_head

_SPOOL_NAME = ".replay-spool"
_HEAD_BYTES = 1 << 20
_RECORDS_PER_YIELD = 200


class Capture(Struct, frozen=True, gc=False):
    record_type: str
    id: str
    time: float
    purpose: str  # empty in other tools' records
    path: str  # of the WARC file, or of the spool file
    offset: int


class ArchiveIndex:
    """Holds no open file, so a worker process can receive it as a pickle."""

    def __init__(self, max_bytes: int, spool_directory: Path) -> None:
        """`max_bytes` limits a body. No other open index may use `spool_directory`."""
        self._max_block_bytes = 2 * max_bytes + _HEAD_BYTES  # chunked encoding adds bytes
        self._spool_path = spool_directory.absolute() / _SPOOL_NAME
        self._spool_path.unlink(missing_ok=True)  # left by a killed process
        self._by_url: dict[str, list[Capture]] = defaultdict(list)
        self._by_id: dict[str, Capture] = {}
        self._by_digest: dict[str, Capture] = {}
        self._renderings: dict[tuple[str, float], Capture] = {}
        # The records of POST, HEAD and such requests, whose responses are not the page.
        self._non_get_ids: set[str] = set()

    def __len__(self) -> int:
        return len(self._by_url)

    @property
    def urls(self) -> Iterable[str]:
        return self._by_url

    async def add_file(self, path: str) -> int:
        """Index the WARC file at `path`, and return its number of damaged regions."""
        damaged_count = 0
        with Path(path).open("rb") as file:
            for record_index, record in enumerate(scan_records(file, self._max_block_bytes)):
                if record:
                    self._add_record(path, record)
                else:
                    damaged_count += 1
                if not record_index % _RECORDS_PER_YIELD:
                    await asyncio.sleep(0)  # for Ctrl-C
        return damaged_count

    def close(self) -> None:
        """Delete the spool file."""
        self._spool_path.unlink(missing_ok=True)

    def list_captures(self, url: str, purpose: Purpose) -> list[Capture]:
        """Return the captures of `url`: those made for `purpose` first, then by latest time."""
        captures = [
            capture
            for capture in reversed(self._by_url.get(url, ()))
            if capture.id not in self._non_get_ids
        ]
        return sorted(
            captures, key=lambda capture: (capture.purpose not in (purpose, ""), -capture.time)
        )

    def load_rendering(self, url: str, time: float) -> WarcRecord | None:
        """Return the rendering record of the capture of `url` at `time`, if any."""
        capture = self._renderings.get((url, time))
        return self.load_record(capture) if capture else None

    def list_url_variants(self, url: str) -> list[str]:
        """Return the other archived URLs that identify the same page as `url`."""
        return [variant for variant in self._by_page.get(build_page_key(url), ()) if variant != url]

    def iter_originals(self, revisit: WarcRecord, url: str) -> Iterator[Capture]:
        """Yield the captures that may hold the body that `revisit`, a record of `url`, omits."""
        fields = revisit.fields
        if id_match := self._by_id.get(_strip_brackets(fields.get("warc-refers-to", ""))):
            yield id_match
        if digest_match := self._by_digest.get(fields.get("warc-payload-digest", "").lower()):
            yield digest_match
        target = _parse_uri(fields.get("warc-refers-to-target-uri", "")) or url
        captures = [
            capture
            for capture in self.list_captures(target, Purpose.PAGE)
            if capture.record_type != "revisit"
        ]
        if original_time := _parse_timestamp(fields.get("warc-refers-to-date", "")):
            yield from (capture for capture in captures if int(capture.time) == int(original_time))
        elif target != url or fields.get("warc-profile", "").endswith("not-modified"):
            revisit_time = _parse_timestamp(fields.get("warc-date", ""))
            yield from (capture for capture in captures if capture.time <= revisit_time)

    def load_record(self, capture: Capture) -> WarcRecord | None:
        """Return the record of `capture`, or None if it is unreadable."""
        with Path(capture.path).open("rb", buffering=0) as file:
            return read_record_at(file, capture.offset, self._max_block_bytes)

    @cached_property
    def _by_page(self) -> dict[str, list[str]]:
        """URLs by page key. Built at the first miss, which a recording's replay never has."""
        pages = defaultdict(list)
        for url in sorted(self._by_url):
            if unwrap_url(url) == url:  # a crawl never requests a wrapper URL
                pages[build_page_key(url)].append(url)
        return pages

    def _add_record(self, path: str, record: WarcRecord) -> None:
        fields, record_type = record.fields, record.record_type
        record_id = _strip_brackets(fields.get("warc-record-id", ""))
        concurrent_id = _strip_brackets(fields.get("warc-concurrent-to", ""))
        purpose = fields.get(PURPOSE_FIELD.lower(), "")
        if record_type == "request" and record.block and not record.block.startswith(b"GET "):
            self._non_get_ids.update(filter(None, [record_id, concurrent_id]))
        is_failure = record_type == "metadata" and purpose
        is_rendering = record_type == "conversion" and purpose == Purpose.RENDERING
        if not (is_failure or is_rendering or record_type in ("response", "resource", "revisit")):
            return
        url = _parse_uri(fields.get("warc-target-uri", ""))
        if url is None or concurrent_id in self._non_get_ids:
            return
        location = self._copy_to_spool(record) if record.start is None else (path, record.start)
        capture_time = _parse_timestamp(fields.get("warc-date", ""))
        capture = Capture(record_type, record_id, capture_time, purpose, *location)
        if is_rendering:
            self._renderings[url, capture.time] = capture
            return
        self._by_url[url].append(capture)
        if record_type in ("response", "resource"):
            if record_id:
                self._by_id[record_id] = capture
            if digest := fields.get("warc-payload-digest"):
                self._by_digest.setdefault(digest.lower(), capture)

    def _copy_to_spool(self, record: WarcRecord) -> tuple[str, int]:
        """Copy `record`, which has no seekable offset, and return its new path and offset."""
        fields = record.fields | {"content-length": str(len(record.block))}
        if record.is_truncated:
            fields["warc-truncated"] = "length"
        with self._spool_path.open("ab") as spool_file:
            offset = spool_file.tell()
            spool_file.writelines([encode_record_head(fields), record.block])
        return str(self._spool_path), offset


def build_page_key(url: str) -> str:
    """Return a key that all variants of `url` share."""
    return unquote(identify_url(url).page)  # tools differ in what they percent-encode


def _strip_brackets(uri: str) -> str:
    """Remove the angle brackets that WARC 1.0's grammar puts around `uri`."""
    return uri.removeprefix("<").removesuffix(">")


def _parse_uri(uri: str) -> str | None:
    return parse_url(_strip_brackets(uri))


def _parse_timestamp(text: str) -> float:
    try:
        date = datetime.fromisoformat(text)
    except ValueError:
        return 0
    return date.replace(tzinfo=date.tzinfo or UTC).timestamp()

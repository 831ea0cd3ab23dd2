"""A crawl's WARC file, which the coordinator keeps consistent with the page store."""

import asyncio
import os
import time
from contextlib import suppress
from pathlib import Path

from analysis.errors import UserError
from issuespider.protocol.messages import WorkerConfig
from issuespider.sources.warc.reading import parse_fields, read_record_at, scan_records
from issuespider.sources.warc.writing import PURPOSE_FIELD, Purpose, encode_warcinfo
from issuespider.storage.page_store import CrawlHeader, PageStore

WARC_NAME = "crawl.warc.gz"

_SPECIFICATION_URL = (
    "https://iipc.github.io/warc-specifications/specifications/warc-format/warc-1.1/"
)
_MAX_INFO_BYTES = 1 << 16


def require_writable_warc(directory: Path, header: CrawlHeader, *, resumed: bool) -> None:
    """Raise UserError if `directory` has a WARC file that is not the `resumed` crawl's."""
    path = directory / WARC_NAME
    if path.exists(follow_symlinks=False) and not (resumed and _is_crawl_recording(path, header)):
        raise UserError(f"{path} is not this crawl's recording. Move it or choose another out.")


def _is_crawl_recording(path: Path, header: CrawlHeader) -> bool:
    if not path.is_file():
        return False
    if not path.stat().st_size:  # the crawl ended before its first write
        return True
    with path.open("rb") as file:
        first_record = read_record_at(file, 0, _MAX_INFO_BYTES)
    return (
        first_record is not None and parse_fields(first_record.block).get("identifier") == header.id
    )


class WarcRecorder:
    """Writes each capture, unbuffered, before its page is stored, so no stored page lacks one."""

    def __init__(self, directory: Path) -> None:
        self.path = directory / WARC_NAME
        self.path.touch()
        self._file = self.path.open("r+b", buffering=0)
        self._length = 0
        self._recorded_keys: set[tuple[str, str]] = set()

    async def sync_with_store(
        self, header: CrawlHeader, config: WorkerConfig, store: PageStore
    ) -> int:
        """Truncate the records that `store` lacks. Return how many stored pages have none."""
        stored_urls = {page.url for page in store.iter_pages()}
        for record in filter(None, scan_records(self._file)):
            url = record.fields.get("warc-target-uri", "")
            purpose = record.fields.get(PURPOSE_FIELD.lower(), "")
            is_stored = store.load_robots(url) if purpose == Purpose.ROBOTS else url in stored_urls
            if record.record_type == "warcinfo" or (is_stored and record.record_type != "request"):
                self._recorded_keys.add((purpose, url))
                self._length = record.end or self._length
            await asyncio.sleep(0)  # for Ctrl-C
        self._file.truncate(self._length)
        if not self._length:
            self._append_records(
                encode_warcinfo(WARC_NAME, time.time(), _build_info_fields(header, config))
            )
        return sum(
            (Purpose.PAGE, url) not in self._recorded_keys and _is_requested(store, url)
            for url in stored_urls
        )

    def add_records(self, purpose: Purpose, url: str, records: bytes) -> None:
        """Append `records`, unless `url` already has records for `purpose`."""
        if (purpose, url) not in self._recorded_keys:  # as in the store, the first report wins
            self._append_records(records)
            self._recorded_keys.add((purpose, url))

    def close(self) -> None:
        with suppress(OSError):  # some file systems do not support it
            os.fsync(self._file)
        self._file.close()

    def _append_records(self, records: bytes) -> None:
        bytes_written = 0
        try:
            self._file.seek(self._length)
            while bytes_written < len(records):
                bytes_written += self._file.write(records[bytes_written:])
        except OSError as error:
            with suppress(OSError):
                self._file.truncate(self._length)
            raise UserError(f"{self.path} cannot be written: {error.strerror}.") from error
        self._length += bytes_written


def _is_requested(store: PageStore, url: str) -> bool:
    """Return whether `url` got a response. A page that robots.txt disallows has no record."""
    return store.load_page(url).status > 0


def _build_info_fields(header: CrawlHeader, config: WorkerConfig) -> dict[str, str]:
    return {
        "software": f"issuespider/{header.version}",
        "format": "WARC File Format 1.1",
        "conformsTo": _SPECIFICATION_URL,
        "identifier": header.id,
        "isPartOf": header.title,
        "description": f"{header.mode} crawl",
        "robots": "obey" if config.robots else "ignore",
        "http-header-user-agent": config.user_agent,
    }

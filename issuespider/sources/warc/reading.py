"""Reads the records of a WARC file (ISO 28500).

warcio rejects a file that is gzipped as a whole, stops at the first corrupt record, and accepts
a truncated record as complete.
"""

import re
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from zlib_ng import zlib_ng

from issuespider.sources.warc.stream import BadGzipError, WarcStream, find_next_member, is_gzipped

_VERSION_LINE = re.compile(rb"WARC/\d\.\d+\r?\n")
_MAX_HEAD_BYTES = 1 << 18
_PREVIEW_BYTES = 16  # enough for a request's method


class WarcRecord(NamedTuple):
    fields: dict[str, str]  # by names in lower case
    block: bytes  # up to the requested size
    start: int | None  # None inside a gzip member, where no reader can begin
    end: int | None

    @property
    def record_type(self) -> str:
        return self.fields.get("warc-type", "").lower()

    @property
    def is_truncated(self) -> bool:
        is_marked = "warc-truncated" in self.fields or "warc-segment-number" in self.fields
        return is_marked or len(self.block) < int(self.fields["content-length"])


class _BadRecordError(Exception):
    pass


def has_warc_signature(file: BinaryIO) -> bool:
    """Return whether `file` starts with a WARC version line."""
    try:
        start = WarcStream(file, 0, gzipped=is_gzipped(file)).read_bytes(64)
    except BadGzipError:
        return False
    return bool(_VERSION_LINE.match(start.lstrip()))


def read_record_at(file: BinaryIO, offset: int, max_bytes: int) -> WarcRecord | None:
    """Return the record at `offset` with up to `max_bytes` of its block, or None if unreadable."""
    stream = WarcStream(file, offset, gzipped=is_gzipped(file))
    try:
        if not _VERSION_LINE.match(stream.read_line(_MAX_HEAD_BYTES)):
            return None
        fields = _read_fields(stream)
        return WarcRecord(
            fields, stream.read_bytes(min(max_bytes, int(fields["content-length"]))), offset, None
        )
    except BadGzipError, _BadRecordError:
        return None


def scan_records(file: BinaryIO, max_bytes: int = 0) -> Iterator[WarcRecord | None]:
    """Yield each complete record of `file` with a block preview, and None for each damaged region.

    A record with no `start` cannot be read again, so it has up to `max_bytes` of its block.
    """
    gzipped = is_gzipped(file)
    stream = WarcStream(file, 0, gzipped=gzipped)
    is_in_damaged_region = False
    while True:
        start = stream.get_resume_offset()
        try:
            line = stream.read_line(_MAX_HEAD_BYTES)
            if not line:
                return
            if _VERSION_LINE.match(line):
                yield _read_record(stream, start, max_bytes if start is None else _PREVIEW_BYTES)
                is_in_damaged_region = False
                continue
            if line.isspace():
                continue
        except _BadRecordError:
            if start is not None:  # a wrong length may have consumed the records after it
                stream = WarcStream(file, start, gzipped=gzipped)
                stream.read_line(_MAX_HEAD_BYTES)
        except BadGzipError as error:
            offset = find_next_member(file, error.offset)
            if offset is None:
                yield from () if is_in_damaged_region else (None,)
                return
            stream = WarcStream(file, offset, gzipped=True)
        if not is_in_damaged_region:
            is_in_damaged_region = True
            yield None


def are_gzipped_records(data: bytes) -> bool:
    """Return whether `data` consists of complete gzip members that each start a WARC record."""
    while data:
        inflater = zlib_ng.decompressobj(31)
        try:
            if not _VERSION_LINE.match(chunk := inflater.decompress(data, _MAX_HEAD_BYTES)):
                return False
            while chunk and not inflater.eof:
                chunk = inflater.decompress(inflater.unconsumed_tail, _MAX_HEAD_BYTES)
        except zlib_ng.error:  # type: ignore[misc]
            return False
        if not inflater.eof:
            return False
        data = inflater.unused_data
    return True


def parse_fields(text: bytes) -> dict[str, str]:
    """Return the `name: value` lines of `text` by lower-case name. Values may be folded."""
    fields: dict[str, str] = {}
    name = ""
    for line in text.decode(errors="replace").split("\n"):
        if name and line.startswith((" ", "\t")):
            fields[name] = f"{fields[name]} {line.strip()}".strip()
        elif ":" in line:
            name, _, value = line.partition(":")
            name = name.strip().lower()
            fields[name] = value.strip()
    return fields


def _read_record(stream: WarcStream, start: int | None, max_bytes: int) -> WarcRecord:
    fields = _read_fields(stream)
    length = int(fields["content-length"])
    block = stream.read_bytes(min(max_bytes, length))
    if (
        len(block) + stream.skip_bytes(length - len(block)) < length
        or not stream.skip_record_terminator()
    ):
        raise _BadRecordError
    return WarcRecord(fields, block, start, stream.get_resume_offset())


def _read_fields(stream: WarcStream) -> dict[str, str]:
    lines, remaining_bytes = [], _MAX_HEAD_BYTES
    while (line := stream.read_line(remaining_bytes)) not in (b"\r\n", b"\n"):
        if not line or _VERSION_LINE.match(line):
            raise _BadRecordError
        lines.append(line)
        remaining_bytes -= len(line)
    fields = parse_fields(b"".join(lines))
    if not re.fullmatch("[0-9]{1,18}", fields.get("content-length", "")):
        raise _BadRecordError
    return fields

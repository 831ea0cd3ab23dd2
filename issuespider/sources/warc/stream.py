"""Reads the bytes of a plain or gzipped WARC file, and tracks its seekable offsets."""

import mmap
from typing import BinaryIO

from zlib_ng import zlib_ng

_GZIP_MAGIC = b"\x1f\x8b\x08"
_GZIP_WBITS = 31  # zlib's name for the format
_READ_BYTES = 1 << 15
_CHUNK_BYTES = 1 << 18


class BadGzipError(Exception):
    """The gzip member at `offset` is corrupt or unfinished."""

    def __init__(self, offset: int) -> None:
        super().__init__(offset)
        self.offset = offset


def is_gzipped(file: BinaryIO) -> bool:
    """Return whether `file` starts with a gzip header."""
    file.seek(0)
    return file.read(len(_GZIP_MAGIC)) == _GZIP_MAGIC


def find_next_member(file: BinaryIO, start_offset: int) -> int | None:
    """Return the offset of the next gzip signature after `start_offset`, if any."""
    with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        offset = data.find(_GZIP_MAGIC, start_offset + 1)
    return offset if offset >= 0 else None


class WarcStream:
    """Reads a binary file from an offset, and buffers one bounded chunk at a time."""

    def __init__(self, file: BinaryIO, offset: int, *, gzipped: bool) -> None:
        self._file = file
        self._gzipped = gzipped
        self.offset = offset  # of the first byte of the file that is not yet consumed
        self._member_offset = offset
        self._inflater = zlib_ng.decompressobj(_GZIP_WBITS)
        self._is_between_members = True
        self._chunk = b""
        self._chunk_opens_member = False
        self._position = 0

    def get_resume_offset(self) -> int | None:
        """Return the offset at which a new stream would continue from this position, if any."""
        remaining_bytes = len(self._chunk) - self._position
        if not self._gzipped or (self._is_between_members and not remaining_bytes):
            return self.offset - remaining_bytes
        return self._member_offset if self._chunk_opens_member and not self._position else None

    def read_bytes(self, max_bytes: int) -> bytes:
        parts = []
        while max_bytes and self._fill_buffer():
            parts.append(self._chunk[self._position : self._position + max_bytes])
            self._position += len(parts[-1])
            max_bytes -= len(parts[-1])
        return b"".join(parts)

    def skip_bytes(self, max_bytes: int) -> int:
        remaining_bytes = max_bytes
        while remaining_bytes and self._fill_buffer():
            step = min(remaining_bytes, len(self._chunk) - self._position)
            self._position += step
            remaining_bytes -= step
        return max_bytes - remaining_bytes

    def read_line(self, max_bytes: int) -> bytes:
        line = b""
        while len(line) < max_bytes and not line.endswith(b"\n") and self._fill_buffer():
            limit = self._position + max_bytes - len(line)
            part = self._chunk[
                self._position : self._chunk.find(b"\n", self._position, limit) + 1 or limit
            ]
            self._position += len(part)
            line += part
        return line

    def skip_record_terminator(self) -> bool:
        """Skip a record's final newlines and any gzip checksum. Return whether a record ended."""
        newline_count = 0
        while self._fill_buffer(next_member=False):
            lookahead = self._chunk[self._position : self._position + 5]
            if lookahead[0] not in b"\r\n":
                return newline_count >= 2 or b"WARC/".startswith(lookahead)
            newline_count += lookahead.startswith(b"\n")
            self._position += 1
        return True

    def _fill_buffer(self, *, next_member: bool = True) -> bool:
        while self._position == len(self._chunk):
            if self._gzipped and self._is_between_members and not next_member:
                return False
            self._file.seek(self.offset)
            data = self._file.read(_READ_BYTES)
            if not data and self._is_between_members:
                return False
            if self._gzipped:
                self._chunk = self._decompress_chunk(data)
            else:
                self._chunk = data
                self.offset += len(data)
            self._position = 0
        return True

    def _decompress_chunk(self, data: bytes) -> bytes:
        self._chunk_opens_member = self._is_between_members
        if self._is_between_members:
            self._member_offset, self._inflater = self.offset, zlib_ng.decompressobj(_GZIP_WBITS)
        inflater = self._inflater
        try:
            chunk = inflater.decompress(data, _CHUNK_BYTES)
        except zlib_ng.error as error:  # type: ignore[misc]
            raise BadGzipError(self._member_offset) from error
        if not (data or chunk or inflater.eof):
            raise BadGzipError(self._member_offset)
        self._is_between_members = inflater.eof
        unconsumed_data = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
        self.offset += len(data) - len(unconsumed_data)
        return chunk

"""Undo a body's content codings incrementally, within a size limit, as tolerantly as browsers."""

import re
from collections.abc import Iterable
from compression import zstd

import brotli
from zlib_ng import zlib_ng

from issuespider.protocol.bodies import GZIP_START

_MAX_CODINGS = 4
_MAX_MEMBERS = 1024  # each one copies the rest of the input
_MAGIC_NUMBERS = {"gzip": GZIP_START, "zstd": b"\x28\xb5\x2f\xfd", "deflate": b"", "br": b""}
_MAX_OVERHEAD_BYTES = 1024  # by which a coding may exceed the data that it holds
_SNIFF_BYTES = 4
_GZIP_TRAILER_BYTES = 8
_MAX_GZIP_HEADER_BYTES = 1 << 17
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x1a]")


class DecodingError(Exception):
    """A compressed body is corrupt."""


def list_codings(header_values: Iterable[bytes]) -> list[str]:
    """Return the compression codings that `header_values` name. Other names are ignored."""
    tokens = b",".join(header_values).decode("latin-1").lower().split(",")
    names = (token.strip().removeprefix("x-") for token in tokens)
    return [name for name in names if name in _MAGIC_NUMBERS][-_MAX_CODINGS:]


class BodyDecoder:
    """Collects in `body` what `codings` decode to, until that exceeds `max_bytes`."""

    def __init__(self, codings: list[str], max_bytes: int) -> None:
        self._stages = [_Stage(coding, max_bytes) for coding in reversed(codings)]
        self._max_bytes = max_bytes
        self.body = bytearray()

    @property
    def is_full(self) -> bool:
        """Whether the size limit was exceeded. No more input may be fed then."""
        return len(self.body) > self._max_bytes or any(stage.is_full for stage in self._stages)

    @property
    def is_incomplete(self) -> bool:
        """Whether the input so far ends inside a compressed stream."""
        return any(stage.is_incomplete for stage in self._stages)

    @property
    def is_mislabelled(self) -> bool:
        """Whether the input was not in its outermost coding, and so passed unchanged."""
        return bool(self._stages) and self._stages[0].is_plain

    def feed_data(self, data: bytes, *, is_last: bool) -> None:
        """Decode `data`, which ends the input if `is_last`. Raise DecodingError if corrupt."""
        for stage in self._stages:
            data = stage.decode_data(data, is_last=is_last)
        self.body += data


class _Stage:
    """Decodes one coding. Data that is evidently not in that coding passes unchanged."""

    def __init__(self, coding: str, max_bytes: int) -> None:
        self._coding = coding
        self._max_bytes = max_bytes + _MAX_OVERHEAD_BYTES
        self._decompressor: zlib_ng._Decompress | zstd.ZstdDecompressor | _Brotli | None = None
        self._pending = b""  # input that is too short to start a member with
        self._initial_input = bytearray()  # retained until there is output
        self._member_count = self._input_bytes = self._output_bytes = 0
        self.is_plain = self._is_finished = False

    @property
    def is_full(self) -> bool:
        return max(self._output_bytes, self._input_bytes // 2) > self._max_bytes

    @property
    def _capacity(self) -> int:
        return self._max_bytes + 1 - self._output_bytes

    @property
    def is_incomplete(self) -> bool:
        return self._decompressor is not None or bool(self._pending and not self._member_count)

    def decode_data(self, data: bytes, *, is_last: bool) -> bytes:
        if self.is_plain:
            return data
        self._input_bytes += len(data)
        if not self._output_bytes:
            self._initial_input += data
        try:
            output = self._decode_members(data, is_last=is_last)
        except (zlib_ng.error, zstd.ZstdError, brotli.error) as error:  # type: ignore[misc]
            if self._output_bytes or not self._is_unmarked_text():
                raise DecodingError(f"the {self._coding} stream is corrupt") from error
            self.is_plain = True
        else:
            if is_last and not self._output_bytes and self._is_unmarked_text():
                self.is_plain = self.is_incomplete
        if self.is_plain:
            self._decompressor, self._pending = None, b""
            output = bytes(self._initial_input)
        if output:
            self._initial_input.clear()
        return output

    def _is_unmarked_text(self) -> bool:
        """Return whether the input is text, though declared in a coding with no magic number."""
        has_magic = bool(_MAGIC_NUMBERS[self._coding])
        return not (has_magic or _CONTROL_BYTE.search(self._initial_input, 0, 1024))

    def _decode_members(self, data: bytes, *, is_last: bool) -> bytes:
        output = b""
        while not self._is_finished and (capacity := self._capacity - len(output)) > 0:
            if self._decompressor is None:
                data = self._start_member(self._pending + data, is_last=is_last)
            if self._decompressor is None:
                break
            output += self._decompressor.decompress(data, capacity)
            if not self._decompressor.eof:
                break
            data, self._decompressor = self._decompressor.unused_data, None
        self._output_bytes += len(output)
        return output

    def _start_member(self, data: bytes, *, is_last: bool) -> bytes:
        """Create the decompressor if `data` starts a member, and return the input for it."""
        self._pending, magic = data, _MAGIC_NUMBERS[self._coding]
        if self._member_count and self._coding == "gzip":
            data = data[_GZIP_TRAILER_BYTES:]  # browsers do not verify it
        if not data or (len(data) < _SNIFF_BYTES and not is_last):
            return b""
        if not data.startswith(magic) or (self._member_count and not magic):
            self.is_plain, self._is_finished = not self._member_count, True
            return b""
        if self._member_count == _MAX_MEMBERS:
            raise DecodingError(f"the {self._coding} stream exceeds {_MAX_MEMBERS} members")
        header_length: int | None = 0
        if self._coding == "gzip":
            header_length = _measure_gzip_header(data)
        elif self._coding == "deflate" and data[0] & 0xF == 8:  # some servers omit this header
            header_length = 2
        if header_length is None:
            return b""
        if self._coding == "zstd":
            self._decompressor = zstd.ZstdDecompressor()
        else:
            self._decompressor = _Brotli() if self._coding == "br" else zlib_ng.decompressobj(-15)
        self._member_count += 1
        self._pending = b""
        return data[header_length:]


class _Brotli:
    """Brotli with zlib's interface, which also ignores bytes after the stream."""

    unused_data = b""

    def __init__(self) -> None:
        self._decompressor = brotli.Decompressor()
        self._input = bytearray()
        self._output_bytes = 0

    @property
    def eof(self) -> bool:
        return bool(self._decompressor.is_finished())

    def decompress(self, data: bytes, max_length: int) -> bytes:
        try:
            output = self._process_data(data, max_length)
        except brotli.error:
            # The library discards its output when surplus bytes follow, so search for the end.
            self._decompressor = brotli.Decompressor()
            self._process_data(bytes(self._input), self._output_bytes + 1)
            output = bytearray()
            for index in range(len(data)):
                output += self._process_data(data[index : index + 1], max_length - len(output))
                if self.eof or len(output) >= max_length:
                    break
        self._input += data
        self._output_bytes += len(output)
        return bytes(output)

    def _process_data(self, data: bytes, max_length: int) -> bytearray:
        output = bytearray()
        while chunk := self._decompressor.process(data, output_buffer_limit=max_length):
            output += chunk
            data = b""
            if self.eof or len(output) >= max_length:
                break
        return output


def _measure_gzip_header(data: bytes) -> int | None:
    """Return the length of the RFC 1952 header that starts `data`, or None if it is incomplete."""
    length = 10
    flags = data[3] if len(data) >= length else 0
    if flags & 4:  # FEXTRA
        length += 2 + int.from_bytes(data[length : length + 2], "little")
    for flag in (8, 16):  # FNAME and FCOMMENT
        if flags & flag:
            length = data.find(b"\0", length) + 1 or len(data) + 1
    length += flags & 2  # FHCRC
    if length > _MAX_GZIP_HEADER_BYTES:
        raise DecodingError(f"the gzip header exceeds {_MAX_GZIP_HEADER_BYTES} bytes")
    return length if length <= len(data) else None

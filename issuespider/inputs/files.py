"""Locate users' files, and open them as streams, decompressed if they are gzipped."""

import gzip
import io
import os
import re
import tarfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

from turbohtml.detect import detect
from w3lib.encoding import resolve_encoding

from analysis.errors import UserError

type ByteStream = io.BufferedReader[Any]  # `peek` returns the first `_HEAD_BYTES`

MAX_FILE_BYTES = 50 << 20
# None of these is a top-level domain.
FILE_SUFFIX_PATTERN = "txt|csv|tsv|xlsx?|od[st]|docx?|html?|json|list|pdf|rtf|xml|gz|markdown"
INVISIBLE_CHARACTERS = re.compile("[\ufeff\u200b\u200e\u200f\u202a-\u202e\u2060\xad]")

_HEAD_BYTES = 1 << 16
_MAX_LINE_CHARACTERS = 1 << 20
_GZIP_MAGIC = b"\x1f\x8b"
_BINARY_MAGICS = b"%PDF", bytes.fromhex("d0cf11e0")  # the second is that of .xls and .doc
_FILE_NAME = re.compile(
    r"^(?:[.~]{0,2}/(?!/)|(?:[a-z]:|[.~]{1,2})\\)"
    rf"|^(?:[^/.]*+(?:/.*)?|[^/\s]*)\.(?:{FILE_SUFFIX_PATTERN})$"
    r"|^(?!www\.|\*\.)(?:[^/.]*+(?:/.*)?|[^/\s]*)\.md$",  # Markdown, or Moldova's top-level domain
    re.IGNORECASE,
)


def find_existing_file(text: str) -> Path | None:
    """Return the path that `text` names if it exists and is not a directory, else None."""
    path = Path(text).expanduser() if text.startswith(("~/", f"~{os.sep}")) else Path(text)
    return path if "://" not in text and path.exists() and not path.is_dir() else None


def resolve_file_option(value: object) -> Path | None:
    """Return the file that an option's `value` names, or None if it is the content itself."""
    text = str(value).strip()
    if "\n" in text or "://" in text or not text or isinstance(value, list | tuple):
        return None
    if path := find_existing_file(text):
        return path
    if isinstance(value, Path) or _FILE_NAME.search(text):
        if Path(text).exists():
            raise UserError(f"{text} is a directory, not a file.")
        may_be_site = re.fullmatch(r"[\w.-]+\.md", text, re.IGNORECASE)
        hint = f" If it is a site, write http://{text}" if may_be_site else ""
        raise UserError(f"There is no file {text}.{hint}")
    return None


@contextmanager
def translate_read_errors(name: object) -> Iterator[None]:
    """Raise I/O and decompression errors as a `UserError` about the file `name`."""
    try:
        yield
    except (EOFError, zlib.error, gzip.BadGzipFile, tarfile.TarError) as error:
        raise UserError(f"{name} is a corrupt or truncated archive: {error}.") from error
    except OSError as error:
        raise UserError(f"{name} cannot be read: {error.strerror}.") from error


def read_file_prefix(path: Path, max_bytes: int) -> bytes:
    """Return the first `max_bytes` of the file `path`."""
    with translate_read_errors(path), path.open("rb") as file:
        return file.read(max_bytes)


@contextmanager
def open_bytes(path: Path) -> Iterator[ByteStream]:
    """Yield the content of `path` as a stream, decompressed if it is gzipped."""
    with translate_read_errors(path), path.open("rb", buffering=0) as file:
        yield decompress_stream(file)


def decompress_stream(file: IO[bytes]) -> ByteStream:
    """Return `file` as a buffered stream, decompressed if it is gzipped."""
    stream: ByteStream = io.BufferedReader(file, _HEAD_BYTES)
    is_gzipped = stream.peek().startswith(_GZIP_MAGIC)
    return io.BufferedReader(gzip.GzipFile(fileobj=stream), _HEAD_BYTES) if is_gzipped else stream


def decode_stream(file: ByteStream, name: object) -> io.TextIOWrapper:
    """Return `file` as text in the encoding of its first bytes, or UTF-8 if those are ASCII."""
    head = file.peek()
    # A full buffer may end in the middle of a character.
    complete_lines = head.rpartition(b"\n")[0] if len(head) == _HEAD_BYTES else head
    detected_encoding = detect(complete_lines or head).encoding
    codec = "utf-8" if head.isascii() else resolve_encoding(detected_encoding or "") or "utf-8"
    require_text(head, head[:512].decode(codec, "replace"), name)
    return io.TextIOWrapper(file, codec, "replace")


def require_text(content: bytes, text: str, name: object) -> None:
    """Raise `UserError` if the file `name`, whose `content` decodes to `text`, is binary."""
    if "\0" in text or content.startswith(_BINARY_MAGICS):
        raise UserError(f"{name} is not text. Save it as UTF-8 text, or a table as CSV or xlsx.")


def iter_numbered_lines(text: IO[str], name: object) -> Iterator[tuple[int, str]]:
    """Yield the number and content of each non-blank line of `text`, which is the file `name`."""
    for line_number, line in enumerate(iter(partial(text.readline, _MAX_LINE_CHARACTERS), ""), 1):
        if len(line) == _MAX_LINE_CHARACTERS:
            raise UserError(
                f"{name}, line {line_number} reaches the {len(line):,}-character limit."
            )
        if not line.isspace():
            yield line_number, line.rstrip("\r\n").removeprefix("\ufeff")

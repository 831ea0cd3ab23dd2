"""A cache of the scripts and data that pages request, so that a shared one is fetched once."""

from collections import OrderedDict
from typing import NamedTuple

MAX_BYTES = 64 << 20
_ENTRY_OVERHEAD_BYTES = 1024  # so that empty responses are bounded too

type CacheKey = tuple[str, str]  # the URL, and the Origin header of its request


class Resource(NamedTuple):
    status: int
    content_type: str = ""
    body: bytes = b""
    redirect: str | None = None
    allowed_origin: str = ""  # Access-Control-Allow-Origin


class ResourceCache:
    """Evicts the least recently used entry. A string entry is the reason for a failure."""

    def __init__(self, max_bytes: int = MAX_BYTES) -> None:
        self._entries: OrderedDict[CacheKey, Resource | str] = OrderedDict()
        self._remaining_bytes = max_bytes

    def get_entry(self, key: CacheKey) -> Resource | str | None:
        if key in self._entries:
            self._entries.move_to_end(key)
        return self._entries.get(key)

    def add_entry(self, key: CacheKey, entry: Resource | str) -> None:
        if key not in self._entries:
            self._entries[key] = entry
            self._remaining_bytes -= _estimate_size(key, entry)
        while self._remaining_bytes < 0:
            self._remaining_bytes += _estimate_size(*self._entries.popitem(last=False))


def _estimate_size(key: CacheKey, entry: Resource | str) -> int:
    parts = [entry] if isinstance(entry, str) else [entry.body, entry.redirect or ""]
    return _ENTRY_OVERHEAD_BYTES + len(key[0]) + sum(map(len, parts))

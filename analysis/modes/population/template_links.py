"""Detects blocks of links that repeat across the blogs of a platform, such as template spam."""

from array import array
from collections.abc import Iterator, Sequence
from hashlib import blake2b

from analysis.records import Link

# Lower values would also match blogrolls that agree by chance, such as alphabetical ones.
LINKS_PER_BLOCK = 5
MIN_BLOGS_PER_BLOCK = 5


class BlockDetector[Owner]:
    """Identifies a window of links by their exact URLs, anchor texts and order."""

    def __init__(self) -> None:
        self._owners: dict[int, Owner | list[Owner]] = {}
        self._first_owners: dict[int, Owner] = {}  # of the windows that are repeated blocks

    @staticmethod
    def hash_windows(platform: str, links: Sequence[Link]) -> array[int]:
        """Return a digest of each window of `LINKS_PER_BLOCK` consecutive `links`."""
        lines = [f"{link.url} {link.text}\n".encode(errors="replace") for link in links]
        key = platform.encode()[:64]
        starts = range(len(lines) - LINKS_PER_BLOCK + 1)
        windows = (b"".join(lines[index : index + LINKS_PER_BLOCK]) for index in starts)
        return array(
            "Q", b"".join([blake2b(key + window, digest_size=8).digest() for window in windows])
        )

    def add_blog(self, owner: Owner, digests: set[int]) -> list[Owner]:
        """Record the `digests` of `owner`, and return the blogs newly found to repeat a block."""
        repeating_blogs = []
        for digest in digests:
            if digest in self._first_owners:
                repeating_blogs.append(owner)
            elif (previous := self._owners.setdefault(digest, owner)) is not owner:
                owners: list[Owner] = previous if isinstance(previous, list) else [previous]
                owners.append(owner)
                self._owners[digest] = owners
                if len(owners) == MIN_BLOGS_PER_BLOCK:
                    self._first_owners[digest] = owners[0]
                    repeating_blogs += owners[1:]
                    del self._owners[digest]
        return list({id(blog): blog for blog in repeating_blogs}.values())

    def find_repeated_links(self, owner: Owner, digests: Sequence[int]) -> Iterator[int]:
        """Yield the indexes of the links in `digests` whose block another blog had first."""
        for index, digest in enumerate(digests):
            if self._first_owners.get(digest, owner) is not owner:
                yield from range(index, index + LINKS_PER_BLOCK)

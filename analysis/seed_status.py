"""The status of a seed URL. Its values appear in seeds.csv."""

from enum import StrEnum
from typing import NamedTuple


class SeedStatus(StrEnum):
    OK = "fine"
    MOVED = "moved"
    DEAD = "dead"
    DISALLOWED = "barred by robots.txt"
    BLOCKING = "blocking crawlers"
    NO_LINKS = "without links"
    EXCLUDED = "excluded"
    PRIVATE = "private address"
    NOT_CRAWLED = "not crawled"


class SeedOutcome(NamedTuple):
    url: str
    outcome: SeedStatus
    detail: str = ""

"""The records of a crawl. Their field names and enum values are part of the stored format."""

import re
from enum import StrEnum
from typing import Annotated, NamedTuple, Protocol

from msgspec import Meta, Struct

WEB_URL = re.compile(r"^https?://[^/\s]+/")
Url = Annotated[str, Meta(pattern=WEB_URL.pattern)]


class Outcome(StrEnum):
    """The result of the request for one URL."""

    READ = "read"
    REDIRECT = "redirect"
    FILE = "not a web page"
    HTTP_ERROR = "HTTP error"
    BLOCKED = "blocks crawlers"
    RATE_LIMITED = "too many requests"
    DISALLOWED = "barred by robots.txt"
    ROBOTS_UNREADABLE = "robots.txt unreadable"
    CRAWL_DELAY = "Crawl-delay too long"
    RETRY_AFTER = "Retry-After too long"
    NO_SUCH_HOST = "host not found"
    NO_CONNECTION = "no connection"
    TIMEOUT = "timed out"
    BROKEN_RESPONSE = "broken reply"
    PRIVATE = "private address"
    REDIRECT_LOOP = "redirect loop"
    QUARANTINED = "set aside"
    PARKED = "parked domain"
    MISSING = "not fetched"  # a replay requested a page that is not in the store or archive


BAD_CERTIFICATE = "bad certificate: "  # precedes the TLS error in `Page.detail`
CONSENT_WALL = "a consent wall"  # the detail of a page with the outcome BLOCKED
DISALLOWED_OUTCOMES = frozenset(
    {Outcome.DISALLOWED, Outcome.ROBOTS_UNREADABLE, Outcome.CRAWL_DELAY}
)
_TRANSIENT_OUTCOMES = frozenset({
    Outcome.TIMEOUT, Outcome.NO_CONNECTION, Outcome.BROKEN_RESPONSE, Outcome.ROBOTS_UNREADABLE,
    Outcome.RATE_LIMITED, Outcome.RETRY_AFTER,
})  # fmt: skip
# Errors that rarely clear during a crawl, but may have by the time of `issuespider retry`.
PERSISTENT_ERROR_OUTCOMES = frozenset({Outcome.NO_SUCH_HOST, Outcome.BLOCKED, Outcome.QUARANTINED})


class Region(StrEnum):
    """The region of a page that contains a link."""

    CONTENT = "content"
    SIDEBAR = "sidebar"
    NAVIGATION = "navigation"
    FOOTER = "footer"


class Link(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    url: str  # validated by `Scope.get_address`, once for each distinct URL
    text: str = ""
    region: Region = Region.CONTENT
    hidden: bool = False
    rel: str = ""
    at: int = -1  # its offset in `Page.text`, in a topical crawl
    expanded_url: str = ""  # the target that the anchor's attributes declare for a short link


class ReferenceType(StrEnum):
    """The purpose of a reference."""

    LINK = "link"
    FRAME = "frame"
    IMAGE = "image"
    STYLE = "style"
    SCRIPT = "script"
    MEDIA = "media"
    OTHER = "other"
    SITEMAP = "sitemap"
    LISTED = "listed in a sitemap"
    MALFORMED = "malformed"


class Reference(NamedTuple):
    url: str  # without its fragment; if malformed, as written
    use: ReferenceType
    text: str = ""
    fragment: str = ""


class PageFeatures(Struct, frozen=True, omit_defaults=True, gc=False):
    """The features of a page that a census filters on."""

    words: int = 0
    language: str = ""  # the ISO 639-1 code if one exists; empty if undetected
    is_blog: bool = False
    keywords: tuple[str, ...] = ()  # the crawl's keywords that occur in the page
    probability: float | None = None
    reject_probability: float | None = None


class Page(Struct, frozen=True, omit_defaults=True, gc=False):
    """The response to one exact URL, or the error that prevented it."""

    url: Url
    outcome: Outcome
    status: int = 0
    detail: str = ""
    time: float = 0
    content_type: str = ""
    title: str = ""
    redirect: Url | None = None
    # Every linked URL, one per line, in document order. One string takes a
    # fraction of the memory of a list, and most are never read again.
    addresses: str = ""
    # The links that may be external, and the internal ones too if the visit followed them.
    links: tuple[Link, ...] = ()
    frames: tuple[Url, ...] = ()
    # (reason, count) for each kind of dropped, truncated or suspicious content.
    notes: tuple[tuple[str, int], ...] = ()
    text: str = ""  # the main text, if the crawl keeps it
    traits: PageFeatures | None = None
    # An audit records these instead of addresses, links and frames.
    references: tuple[Reference, ...] = ()
    ids: str = ""  # the valid fragment identifiers, one per line
    size: int | None = None
    seconds: float | None = None
    needs_rendering: bool = False  # the HTML is a shell that scripts fill
    sitemap_urls: tuple[Url, ...] = ()  # the pages or sitemaps that it lists, if it is a sitemap
    crawl_delay: float = 0  # seconds, from the robots.txt that applied to it


def is_transient_status(status: int) -> bool:
    """Return whether the HTTP `status` may change when the request is repeated."""
    return status in (408, 429) or 500 <= status < 600


def has_transient_error(outcome: Outcome, status: int = 0) -> bool:
    """Return whether a request that ended in `outcome` and `status` may succeed when repeated."""
    if outcome is Outcome.HTTP_ERROR:
        return is_transient_status(status)
    return outcome in _TRANSIENT_OUTCOMES


def is_dropped_link_note(reason: str) -> bool:
    """Return whether the page note `reason` counts links that the `[pages]` rules dropped."""
    return reason.endswith(" left out")


def is_truncated(page: Page) -> bool:
    """Return whether a size or complexity limit truncated `page`."""
    return any("cut" in reason for reason, _ in page.notes)


class HasLinks(Protocol):
    """A `Page`, or a partial record with only its links."""

    @property
    def links(self) -> tuple[Link, ...]: ...


class Robots(Struct, frozen=True, omit_defaults=True, gc=False):
    """The response to a request for robots.txt, or for one of its redirect targets."""

    url: Url
    outcome: Outcome
    status: int = 0
    detail: str = ""
    redirect: Url | None = None
    text: str = ""


class CorpusEntry(Struct, kw_only=True):
    """One line of a corpus file. The field names are part of the file format."""

    url: str = ""
    site: str = ""
    date: str | None = None
    title: str = ""
    text: str
    core: bool | None = None
    language: str | None = None
    is_blog: bool | None = None
    keywords: tuple[str, ...] | None = None
    probability: float | None = None
    reject_probability: float | None = None

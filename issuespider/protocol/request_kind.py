"""The kinds of request for a URL."""

from enum import Enum

from issuespider.protocol.bodies import HTML_TYPES, PDF_TYPES, SITEMAP_TYPES


class RequestKind(Enum):
    """The HTTP method, and the media types whose body is read (None is any type).

    A third value only keeps members distinct.
    """

    PAGE = "GET", HTML_TYPES
    PAGE_OR_PDF = "GET", HTML_TYPES | PDF_TYPES
    PAGE_OR_SITEMAP = "GET", HTML_TYPES | SITEMAP_TYPES
    PAGE_PDF_OR_SITEMAP = "GET", HTML_TYPES | PDF_TYPES | SITEMAP_TYPES
    PAGE_OR_STYLE = "GET", HTML_TYPES | {"text/css"}
    HEADERS = "GET", frozenset[str]()
    HEAD = "HEAD", frozenset[str]()
    ROBOTS = "GET", None, "robots.txt"
    SITEMAP = "GET", None, "sitemap"
    RESOURCE = "GET", None, "script or data"

    def __init__(self, method: str, body_types: frozenset[str] | None, *_: str) -> None:
        self.method = method
        self.body_types = body_types
        self.accepts_html = body_types is not None and body_types >= HTML_TYPES

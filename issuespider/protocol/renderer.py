"""The input and the result of running a page's scripts."""

from typing import NamedTuple

from msgspec import Struct
from scrapy.http import Response

from analysis.records import Url
from issuespider.protocol.robots import RobotsPolicy


class Rendering(Struct, frozen=True, omit_defaults=True):
    """If `dom` and `redirect` are empty, the unrendered HTML is used and `notes` say why."""

    dom: bytes = b""  # HTML, in UTF-8
    redirect: Url | None = None
    notes: tuple[tuple[str, int], ...] = ()


class RenderRequest(NamedTuple):
    url: str
    response: Response
    encoding: str  # of the response's body
    robots_policy: RobotsPolicy  # of the page's origin


def build_failed_rendering(reason: str) -> Rendering:
    """Return an empty rendering with `reason` as its note."""
    return Rendering(notes=((f"pages read without their scripts: {reason}", 1),))

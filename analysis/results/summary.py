"""The stored overview of a result, so that crawls can be listed without opening their tables."""

from typing import NamedTuple

from msgspec import Struct


class ActorSummary(NamedTuple):
    site: str
    name: str
    url: str
    inlinks_by_site: int


class CompletenessText(Struct):
    """The completeness sentence: with a command for the report, and with a button for the app."""

    report_text: str
    app_text: str
    can_render: bool  # some sites need rendering


class Overview(Struct):
    core: int
    ties: int
    missing_pages: int
    actors: list[ActorSummary]  # the top of the core
    # The cluster map's top nodes (x, y, radius, colour), and ties as pairs of their indexes.
    dots: list[tuple[int, int, int, str]]
    lines: list[tuple[int, int]]
    completeness: CompletenessText | None = None  # None in a store of format version 1
    page_count: int | None = None  # likewise

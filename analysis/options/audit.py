"""The options that determine an audit's result."""

from typing import Annotated

from msgspec import Meta

from analysis.options.network import CrawlOptions


class AuditOptions(CrawlOptions, frozen=True, kw_only=True):
    depth: Annotated[int, Meta(ge=1, description="Levels crawled; the root is level 1")] = 1000
    max_pages: Annotated[
        int, Meta(ge=1, description="The maximum URLs audited, internal and external")
    ] = 200_000
    external: Annotated[bool, Meta(description="Check URLs on other sites")] = True

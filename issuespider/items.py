"""The items that spiders yield. Users' pipelines and feeds receive `PageItem` and `LinkItem`."""

import asyncio
from dataclasses import dataclass

from analysis.links.link_filter import LinkFilter
from analysis.records import Page, ReferenceType
from analysis.urls.hosts import format_site_name
from analysis.urls.scope import Scope
from issuespider.frontier.redis.protocol import Item
from issuespider.frontier.redis.report_buffer import ReportBuffer


class ReportItem:
    """The state that the project's pipelines need to write a worker's report.

    These attributes are not dataclass fields, so they are never exported with a `PageItem`.
    """

    report: Item | None = None  # None for a page of an earlier run
    is_stored = False  # a redirect check stored the page, and a visit now uses it
    write_result: asyncio.Future[Exception | None] | None = None  # in a coordinator
    report_buffer: ReportBuffer | None = None  # in a worker

    def acknowledge_write(self, error: Exception | None) -> None:
        """Set `write_result` to `error`, which is None on success, and release the report."""
        if self.write_result:
            self.write_result.set_result(error)
        self.report = self.write_result = None


@dataclass(slots=True)
class LinkItem:
    """A link to another site, as written on its page: redirects are not yet applied."""

    source_url: str
    target_url: str
    source_site: str
    target_site: str
    text: str
    region: str
    hidden: bool
    rel: str


@dataclass
class PageItem(ReportItem):
    """One response. `resumed` is true when an earlier run of the crawl fetched it."""

    url: str
    site: str
    status: int
    outcome: str
    content_type: str
    title: str
    links: list[LinkItem]
    resumed: bool


def build_page_item(
    page: Page,
    scope: Scope,
    link_filter: LinkFilter | None = None,
    *,
    is_resumed: bool = False,
    include_links: bool = False,
) -> PageItem:
    """Return the item of `page`, with sites as `scope` defines them.

    `links` is empty unless `include_links`. It then has the page's references, and the links to
    other sites that `link_filter` accepts.
    """
    source = scope.get_address(page.url)
    return PageItem(
        source.url if link_filter else page.url,
        format_site_name(source.site),
        page.status,
        page.outcome,
        page.content_type,
        page.title,
        _build_link_items(page, scope, link_filter) if include_links else [],
        is_resumed,
    )


def _build_link_items(page: Page, scope: Scope, link_filter: LinkFilter | None) -> list[LinkItem]:
    source = scope.get_address(page.url)
    site = format_site_name(source.site)
    link_items = [
        LinkItem(
            source.url,
            target.url,
            site,
            format_site_name(target.site),
            link.text,
            link.region,
            link.hidden,
            link.rel,
        )
        for target, link in (link_filter.filter_links(source, page.links) if link_filter else ())
        if target.site != source.site
    ]
    for url, kind, text, _ in page.references:
        if kind is not ReferenceType.MALFORMED:
            target_site = format_site_name(scope.get_address(url).site)
            link_items.append(LinkItem(page.url, url, site, target_site, text, kind, False, ""))
    return link_items

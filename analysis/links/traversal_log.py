"""The start pages, links and redirects of each round, from which seed sensitivity is computed."""

from dataclasses import dataclass, field

from analysis.traversal.site_traversal import TraversalResult
from analysis.urls.canonicalization import Address, AddressKind

type PageLinks = dict[str, tuple[str, tuple[Address, ...]]]  # by page: its actor and targets


@dataclass
class TraversalLog:
    starts: list[list[Address]] = field(default_factory=list)  # of each round
    # Each round's links, with the redirects that were known at its end.
    links: list[PageLinks] = field(default_factory=list)
    # Target pages by source page, one per line. They are rarely read, and one string saves memory.
    internal_links: dict[str, str] = field(default_factory=dict)
    frames: dict[str, str] = field(default_factory=dict)
    internal_redirects: dict[str, str] = field(default_factory=dict)  # of redirects within a site
    # The target of each address that redirects to another page, except short links.
    redirect_targets: dict[Address, Address] = field(default_factory=dict)
    cross_site_targets: set[Address] = field(default_factory=set)  # where other sites redirect to
    looked_up_pages: set[str] = field(default_factory=set)  # requested only to find redirects
    is_truncated: bool = False  # whether a page limit or a site's errors made a visit skip a page

    def record_traversal(self, traversal: TraversalResult) -> None:
        self.internal_links |= _join_pages(traversal.internal_links)
        self.frames |= _join_pages(traversal.frames)
        self.is_truncated |= bool(traversal.skipped_counts)
        self._record_redirects(traversal)

    def record_lookup(self, traversal: TraversalResult) -> None:
        self.looked_up_pages.update(step.requested.page for step in traversal.steps)
        self._record_redirects(traversal)

    def _record_redirects(self, traversal: TraversalResult) -> None:
        for step in traversal.steps:
            if step.end.site != step.requested.site:
                self.cross_site_targets.add(step.end)
            for hop in step.hops:
                if hop.page != step.end.page and hop.kind is not AddressKind.SHORTENER:
                    self.redirect_targets[hop] = step.end
            if step.hops and not step.page.redirect:
                self.internal_redirects[step.requested.page] = step.end.page


def _join_pages(links_by_page: dict[str, list[Address]]) -> dict[str, str]:
    followed_kind = AddressKind.PAGE
    return {
        page: "\n".join([target.page for target in addresses if target.kind is followed_kind])
        for page, addresses in links_by_page.items()
    }

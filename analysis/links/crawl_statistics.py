"""Records of a crawl's pages and rounds, and counts of dropped items."""

from array import array
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from analysis.records import Outcome
from analysis.traversal.site_traversal import TraversalResult
from analysis.urls.canonicalization import Address


@dataclass(slots=True)
class FetchedPage:
    """An in-memory page record. Anchor texts stay in the store until export."""

    address: Address
    stored_url: str
    outcome: Outcome
    status: int
    detail: str
    content_type: str
    title: str
    depth: int
    round: int
    targets: tuple[Address, ...] = ()
    anchor_indexes: Sequence[int] = ()  # each target's index in `LinkCollector.get_stored_links`
    hidden_indexes: Sequence[int] = ()  # indexes into `targets`
    footer_indexes: Sequence[int] = ()
    time: float = 0  # of the response or its capture, in seconds since the epoch
    needs_rendering: bool = False
    is_truncated: bool = False  # by a size or complexity limit

    def copy_with_targets(self, targets: dict[int, Address]) -> FetchedPage:
        """Return a copy with only the links at the indexes in `targets`, and those targets."""
        new_indexes = {index: position for position, index in enumerate(targets)}

        def remap_indexes(indexes: Sequence[int]) -> Sequence[int]:
            return pack_indexes([new_indexes[index] for index in indexes if index in new_indexes])

        return replace(
            self,
            targets=tuple(targets.values()),
            anchor_indexes=pack_indexes([self.anchor_indexes[index] for index in new_indexes]),
            hidden_indexes=remap_indexes(self.hidden_indexes),
            footer_indexes=remap_indexes(self.footer_indexes),
        )


def pack_indexes(indexes: list[int]) -> Sequence[int]:
    """Return `indexes` as a compact sequence: one byte each if all are below 256."""
    try:
        return bytes(indexes)
    except ValueError:
        return array("I", indexes)


@dataclass
class RoundStatistics:
    """The counts of one round, for the report."""

    site_count: int
    page_count: int = 0
    discovered_site_count: int | None = None  # the sites passed to the next round


@dataclass
class DropCounts:
    """Counts of dropped or truncated items, by reason."""

    links: Counter[str] = field(default_factory=Counter)
    pages: Counter[str] = field(default_factory=Counter)
    sites: Counter[str] = field(default_factory=Counter)
    notes: Counter[str] = field(default_factory=Counter)
    aborted_sites: dict[str, str] = field(default_factory=dict)
    # By site, why its latest visit ended with pages unread: a ceiling, Crawl-delay or errors.
    truncated_sites: dict[str, str] = field(default_factory=dict)
    traps: dict[str, str] = field(default_factory=dict)  # by first URL, the kind of crawler trap

    def record_traversal(self, site: str, traversal: TraversalResult) -> None:
        """Add the skipped pages, traps and abort reason of a `traversal` of `site`."""
        self.truncated_sites.pop(site, None)
        if skipped_counts := traversal.skipped_counts:
            self.pages.update(skipped_counts)
            self.truncated_sites[site] = traversal.abort_reason or next(iter(skipped_counts))
        self.traps |= traversal.traps
        if traversal.abort_reason:
            self.aborted_sites[site] = traversal.abort_reason

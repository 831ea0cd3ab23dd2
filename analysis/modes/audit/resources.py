"""The resources that an audit has discovered, and the response for each."""

from array import array
from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from sys import intern

from analysis.records import Outcome, Page, ReferenceType, is_truncated
from analysis.traversal.site_traversal import MAX_REDIRECTS
from analysis.urls.redirect_targets import RedirectFailure


class ResourceStatus(StrEnum):
    OK = "fine"
    BROKEN = "broken"
    UNKNOWN = "could not check"
    UNCHECKED = "not checked"


_BROKEN_OUTCOMES = {Outcome.HTTP_ERROR, Outcome.NO_SUCH_HOST, Outcome.NO_CONNECTION, Outcome.PARKED}
_TRANSIENT_STATUSES = {408, 503}  # a retry may succeed


@dataclass(slots=True)
class Resource:
    url: str
    use: ReferenceType  # of its first reference
    is_internal: bool
    outcome: Outcome | None = None  # None if never requested
    status: int = 0
    detail: str = ""
    content_type: str = ""
    size: int | None = None
    seconds: float | None = None
    redirect: int | None = None
    targets: Sequence[int] = ()
    is_truncated: bool = False
    # Set by `compute_link_metrics`. `depth` stays None for a page that only a sitemap lists.
    depth: int | None = None
    parent: int | None = None
    inlinks: int = 0

    def record_page(self, page: Page) -> None:
        self.outcome, self.status, self.detail = page.outcome, page.status, intern(page.detail)
        self.content_type = intern(page.content_type)
        self.size, self.seconds = page.size, page.seconds
        self.is_truncated = is_truncated(page)


@dataclass
class Audit:
    resources: list[Resource] = field(default_factory=list)
    ids_by_url: dict[str, int] = field(default_factory=dict)
    roots: list[int] = field(default_factory=list)
    fragments: dict[int, set[str]] = field(default_factory=dict)  # referenced, by target ID
    flagged_ids: set[int] = field(default_factory=set)  # pages with errors in their own HTML
    sitemaps: list[str] = field(default_factory=list)
    sitemap_resource_ids: list[int] = field(default_factory=list)
    skipped_counts: Counter[str] = field(default_factory=Counter)  # references, by reason
    notes: Counter[str] = field(default_factory=Counter)
    is_complete: bool = True
    is_provisional: bool = False
    # The redirects that end at an error page, a consent wall or a domain seller.
    redirect_failures: dict[int, RedirectFailure] = field(default_factory=dict)
    traps: dict[str, tuple[str, str]] = field(default_factory=dict)  # by URL: kind, source page

    def get_redirect_chain(self, resource_id: int) -> list[int]:
        """Return `resource_id` and its redirect targets, up to the first repeated ID."""
        chain = [resource_id]
        while (next_id := self.resources[chain[-1]].redirect) is not None:
            chain.append(next_id)
            if next_id in chain[:-1] or len(chain) > MAX_REDIRECTS + 1:
                break
        return chain

    def get_final_resource(self, resource_id: int) -> Resource:
        return self.resources[self.get_redirect_chain(resource_id)[-1]]

    def has_redirect_loop(self, resource_id: int) -> bool:
        chain = self.get_redirect_chain(resource_id)
        return chain[-1] in chain[:-1] or len(chain) > MAX_REDIRECTS + 1

    def get_status(self, resource_id: int) -> ResourceStatus:
        """Return the status of `resource_id`, after redirects."""
        end = self.resources[resource_id]
        if end.redirect is not None:
            if self.has_redirect_loop(resource_id):
                return ResourceStatus.BROKEN
            if failure := self.redirect_failures.get(resource_id):
                is_broken = failure.outcome in _BROKEN_OUTCOMES
                return ResourceStatus.BROKEN if is_broken else ResourceStatus.UNKNOWN
            end = self.get_final_resource(resource_id)
        if end.outcome in (Outcome.READ, Outcome.FILE):
            return ResourceStatus.OK
        if end.outcome in _BROKEN_OUTCOMES and end.status not in _TRANSIENT_STATUSES:
            return ResourceStatus.BROKEN
        is_unchecked = end.outcome in (None, Outcome.REDIRECT)
        return ResourceStatus.UNCHECKED if is_unchecked else ResourceStatus.UNKNOWN

    def mark_provisional(self) -> list[Resource]:
        """Make the resources that an unfinished crawl has yet to request unchecked.

        Return those that the site links to.
        """
        self.is_provisional = True
        pending = [
            resource
            for resource in self.resources
            # With a detail, the outcome is final: an archive lacks the URL, or its host failed.
            if resource.outcome is Outcome.MISSING and not resource.detail
        ]
        for resource in pending:
            resource.outcome = None
        self.redirect_failures = {
            resource_id: failure
            for resource_id, failure in self.redirect_failures.items()
            if self.get_final_resource(resource_id).outcome
        }
        self.sitemap_resource_ids = []  # a pending URL may lead to any of them
        return [resource for resource in pending if resource.depth is not None]

    def compute_link_metrics(self) -> None:
        """Count inlinks, and find each shortest path from a root. A redirect adds no level."""
        resources = self.resources
        queue: deque[tuple[int, int, int | None]] = deque((root, 0, None) for root in self.roots)
        is_enqueued = array("b", bytes(len(resources)))
        while queue:
            resource_id, depth, parent = queue.popleft()
            resource = resources[resource_id]
            if resource.depth is not None:
                continue
            resource.depth, resource.parent = depth, parent
            for target in resource.targets:
                resources[target].inlinks += 1
                if target == resource.redirect:
                    queue.appendleft((target, depth, resource_id))
                elif not is_enqueued[target]:
                    is_enqueued[target] = True
                    queue.append((target, depth + 1, resource_id))

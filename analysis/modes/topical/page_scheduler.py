"""Schedules the pages that a strategy selects, as batches of one-page visits."""

from collections import defaultdict

from analysis.links.link_collector import LinkCollector
from analysis.modes.topical.frontier import PageFrontier
from analysis.options.topical import TopicalOptions
from analysis.records import DISALLOWED_OUTCOMES, Link, Outcome, Region
from analysis.results.topical import SelectedPage
from analysis.traversal.crawl_plan import Batch, Plan
from analysis.traversal.site_traversal import (
    MAX_REDIRECTS,
    ErrorCounter,
    TraversalResult,
    TraversedPage,
    Visit,
)
from analysis.traversal.traps import TrapDetector
from analysis.urls.canonicalization import Address, AddressKind
from analysis.urls.scope import Scope


class PageScheduler:
    """Plans batches of one-page visits, and records their traversals in `collector`."""

    def __init__(self, options: TopicalOptions, scope: Scope) -> None:
        self.collector = LinkCollector(options, scope)
        self.frontier = PageFrontier(options.max_pages_per_site)
        self.used_page_count = 0
        self.trap_detector = TrapDetector()
        self._options = options
        self._scope = scope
        self._error_counters: dict[str, ErrorCounter] = defaultdict(ErrorCounter)

    def fetch_batch(self, selected_pages: list[SelectedPage]) -> Plan[dict[int, TraversedPage]]:
        """Fetch the claimed `selected_pages`, and return the newly read ones by index."""
        new_steps: dict[int, TraversedPage] = {}
        requested = dict(enumerate(self._scope.get_address(page.url) for page in selected_pages))
        for _ in range(MAX_REDIRECTS):
            if not requested:
                break
            visits = [
                Visit(start.site, (start.url,), 1, 1, 1, archive_host=start.archive_host)
                for start in requested.values()
            ]
            traversals = yield Batch(visits, selected_pages[0].wave, 0, self._options.max_pages)
            redirected = {}
            for index, visit, traversal in zip(requested, visits, traversals, strict=True):
                for step in traversal.steps:
                    is_new = step.end.page not in self.collector.pages
                    selected = selected_pages[index]
                    self._process_traversal(visit, traversal, selected)
                    if step.page.outcome in DISALLOWED_OUTCOMES:
                        self.frontier.release_quota(visit.site)
                    else:
                        selected.is_budgeted = True  # once, however often it redirects
                    if step.page.outcome is Outcome.READ and is_new:
                        new_steps[index] = step
                    if step.page.redirect is None:
                        self.frontier.close_page(step.end, selected.level)
                    elif self.frontier.claim_page(self.frontier.add_page(step.end, selected.level)):
                        redirected[index] = step.end
            requested = redirected
        self.used_page_count += sum(selected.is_budgeted for selected in selected_pages)
        return dict(sorted(new_steps.items()))

    def enqueue_links(
        self, step: TraversedPage, level: int
    ) -> tuple[list[Link], list[int], list[int]]:
        """Return the links of `step` to open pages, their IDs, and its closed targets' IDs."""
        links, targets, closed_ids = [], [], []
        frontier = self.frontier
        if level + 1 < self._options.depth:
            counted_links = self.collector.link_filter.filter_links(step.end, step.page.links)
            traps = self._find_traps(step)
            for target, link in (*counted_links, *self._list_frame_links(step)):
                if link.url in traps:
                    continue
                if frontier.is_open[page_id := frontier.add_page(target, level + 1)]:
                    links.append(link)
                    targets.append(page_id)
                elif link.region is Region.CONTENT and target.kind is AddressKind.PAGE:
                    closed_ids.append(page_id)
        if page := self.collector.pages.get(step.end.page):
            page.targets = tuple(map(frontier.deduplicate_address, page.targets))
        return links, targets, closed_ids

    def _find_traps(self, step: TraversedPage) -> set[str]:
        if self._scope.method_version == 1:
            return set()
        return self.trap_detector.find_traps(step.page.url, step.page.addresses.splitlines())

    def _list_frame_links(self, step: TraversedPage) -> list[tuple[Address, Link]]:
        frames = map(self._scope.get_address, (*step.page.frames, *step.page.sitemap_urls))
        return [(frame, Link(frame.url)) for frame in frames if frame.site == step.end.site]

    def _process_traversal(
        self, visit: Visit, traversal: TraversalResult, selected: SelectedPage
    ) -> None:
        traversal.skipped_counts.clear()  # these are frames, which are enqueued as separate pages
        self.collector.record_traversal(
            visit.site, traversal, round_number=selected.wave, start_depth=selected.level
        )
        (step,) = traversal.steps
        if step.requested.kind is AddressKind.SHORTENER:
            self.frontier.release_quota(visit.site)
        if reason := self._error_counters[visit.site].get_abort_reason(step.page.outcome):
            self.frontier.abort_site(visit.site)
            self.collector.drop_counts.aborted_sites[visit.site] = reason

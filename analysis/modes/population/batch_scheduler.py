"""Batch scheduling and inlink counting for the census and the sample.

Batch n is selected from the results of batches up to n − 2, and filled after batch n − 1 if it is
short. Full batches may be prefetched earlier, to run while a slow host delays a previous batch.
The prefetch distance depends only on the processed batches, so timing cannot change the plan.
"""

from array import array
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import batched, islice

from analysis.links.forced_actors import add_forced_starts
from analysis.links.link_collector import LinkCollector
from analysis.modes.population.site_registry import (
    Edge,
    Site,
    SiteRegistry,
    SiteSelector,
    SiteVisit,
)
from analysis.modes.population.template_links import BlockDetector
from analysis.options.population import PopulationOptions
from analysis.records import DISALLOWED_OUTCOMES, Outcome, Page
from analysis.results.population import ACCEPTED, FILTERED_OUT, MOVED, BatchTotals, LinkBlock
from analysis.traversal.crawl_plan import Batch, Plan
from analysis.traversal.site_traversal import TraversalResult, Visit
from analysis.urls.canonicalization import Address, AddressKind
from analysis.urls.scope import Scope

# Sets the outcome of a visit, from the pages that were read.
type SiteClassifier = Callable[[SiteVisit, list[Page]], None]

REPEATED_BLOCK = "in a block that recurs over a platform"

_PARKED_OR_LOGIN = "parked, or behind a login"
_SHORT_LINKS_PER_BATCH = 50  # per shortener, since they are requested sequentially
_VISITS_PER_READ = 2000


class BatchScheduler:
    """Plans batches of site visits, and records their traversals in `collector`."""

    def __init__(
        self,
        options: PopulationOptions,
        scope: Scope,
        selector: SiteSelector,
        classify_site: SiteClassifier,
    ) -> None:
        self.collector = LinkCollector(options, scope)
        self.registry = SiteRegistry(selector)
        self.site_visits: dict[str, SiteVisit] = {}
        self.batches: list[BatchTotals] = []
        self._options = options
        self._scope = scope
        self._redirects = self.collector.redirects
        self._selector = selector
        self._classify_site = classify_site
        self._accepted_count = 0
        self._priority_starts: dict[Site, list[str]] = {}  # seeds and moved sites, unranked
        self._unallocated_pages = options.max_pages
        self._block_detector: BlockDetector[SiteVisit] = BlockDetector()
        self._window_digests: dict[str, list[array[int]]] = {}
        self._dropped_targets: dict[str, list[Site]] = defaultdict(list)
        self._short_links: dict[str, dict[str, Address]] = defaultdict(dict)  # pending, by host
        self._short_linkers: dict[str, list[SiteVisit]] = defaultdict(list)
        self._forced_sites = {row.site for row in options.actors.forced_in}

    def run(self, *, max_sites: int, max_batches: int) -> Plan[None]:
        """Plan and process up to `max_batches` batches, of `max_sites` sites in total."""
        for seed in add_forced_starts(self.collector, self.collector.seeds):
            self._add_priority_start(seed)
        planned_batches = deque([self._plan_batch(1, 0, max_sites)])
        for batch_number in range(1, max_batches + 1):
            if not planned_batches[0]:
                break
            size, prefetch_size = self._selector.get_batch_sizes()
            prefetch_visits = []
            while batch_number + len(planned_batches) <= max_batches and self._can_prefetch(size):
                next_number = batch_number + len(planned_batches)
                if not (batch_visits := self._plan_batch(next_number, size, max_sites)):
                    break
                planned_batches.append(batch_visits)
                prefetch_visits += batch_visits
            may_be_short = len(planned_batches) == 1 and batch_number < max_batches
            if may_be_short:
                prefetch_visits = self._plan_batch(batch_number + 1, prefetch_size, max_sites)
                planned_batches.append(prefetch_visits)
            visits = planned_batches.popleft()
            batch = Batch(visits, batch_number, 0, max_sites, prefetch_visits=prefetch_visits)
            self._process_batch(visits, (yield batch))
            if may_be_short:
                selected_count = sum(visit.site in self.site_visits for visit in prefetch_visits)
                remaining_count = (
                    size - selected_count if selected_count else self._selector.get_batch_sizes()[0]
                )
                if remaining_count > 0:
                    added_visits = self._plan_batch(batch_number + 1, remaining_count, max_sites)
                    planned_batches[0] = prefetch_visits + added_visits
        self._reset_parked_moves()
        self.collector.require_reachable_seed()
        dropped_count = sum(map(len, self._dropped_targets.values()))
        self.collector.drop_counts.links[REPEATED_BLOCK] = dropped_count
        self._block_detector, self._window_digests = BlockDetector(), {}

    def list_blocks(self) -> list[LinkBlock]:
        """Return the repeated link blocks that were dropped, the most frequent first."""
        block_counts = Counter(
            (
                self._scope.get_platform(site) or "",
                tuple(dict.fromkeys(target.name for target in targets)),
            )
            for site, targets in self._dropped_targets.items()
        )
        return [
            LinkBlock(host, count, names) for (host, names), count in block_counts.most_common()
        ]

    def restore_links(self) -> Plan[None]:
        """Reload the pages from the store, and restore the targets that still have an edge."""
        addresses: dict[str, Address] = {}
        linking_visits = (
            entry
            for entry in self.site_visits.values()
            if any(edge is not None for _, edges in entry.pages for edge in edges)
        )
        for chunk in batched(linking_visits, _VISITS_PER_READ, strict=False):
            traversals = yield Batch([entry.visit for entry in chunk], 0, 0, is_stored=True)
            for site_visit, traversal in zip(chunk, traversals, strict=True):
                stored_pages = {step.page.url: step.page for step in traversal.steps}
                for page, edges in site_visit.pages:
                    stored_page = stored_pages[page.stored_url]
                    links = self.collector.get_stored_links(page.address, stored_page)
                    targets = {}
                    for index, edge in enumerate(edges):
                        if edge is not None:
                            url = links[page.anchor_indexes[index]].url
                            address = addresses.get(url) or self._scope.get_address(url)
                            targets[index] = addresses[url] = address
                    self.collector.pages[page.address.page] = page.copy_with_targets(targets)
                site_visit.pages = []
        self.site_visits.clear()

    def prune_to_core(self, core: set[Site]) -> None:
        """Clear the registry and the edges to sites outside `core`, to free memory."""
        self.registry.sites.clear()
        self._dropped_targets.clear()
        self._short_links.clear()
        self._short_linkers.clear()
        for site_visit in self.site_visits.values():
            for _, edges in site_visit.pages:
                # An Address is an unresolved short link, which unresolved.csv lists.
                edges[:] = [
                    None if type(edge) is Site and edge.follow_moves() not in core else edge
                    for edge in edges
                ]

    @property
    def _finished_site_count(self) -> int:
        return self.batches[-1].visited if self.batches else 0

    def _can_prefetch(self, size: int) -> bool:
        in_flight_count = len(self.site_visits) - self._finished_site_count + size
        return in_flight_count <= self._selector.get_max_in_flight(self._finished_site_count)

    def _add_priority_start(self, start: Address) -> None:
        if start.kind is AddressKind.SHORTENER:
            self._short_links[start.site][start.page] = start
        elif (
            start.kind is not AddressKind.EXCLUDED
            and (site := self.registry.register_site(start)).is_open
        ):
            url = start.url if start.kind is AddressKind.PAGE else start.home_url
            self._priority_starts.setdefault(site, []).append(url)

    def _plan_batch(self, batch_number: int, size: int, max_sites: int) -> list[Visit]:
        remaining_capacity = min(max_sites - len(self.site_visits), self._unallocated_pages)
        open_starts = (item for item in self._priority_starts.items() if item[0].is_open)
        starts = dict(islice(open_starts, remaining_capacity))
        self._priority_starts.clear()
        for site in starts:
            self.registry.close_site(site)
        size = min(size, remaining_capacity - len(starts))
        while size > 0 and (selected_sites := self._selector.select_sites(batch_number, size)):
            for site in selected_sites:
                self.registry.close_site(site)
            home_urls = ((site, site.home_url) for site in selected_sites)
            usable_starts = {site: [url] for site, url in home_urls if self._can_start(site, url)}
            starts |= usable_starts
            if usable_starts:
                break
        ceiling = min(
            self._options.max_pages_per_site, self._unallocated_pages // max(len(starts), 1)
        )
        visits = []
        for site, urls in starts.items():
            depth, seconds = self._options.depth, self._options.max_visit_seconds
            host = self._scope.get_address(urls[0]).archive_host
            visit = Visit(
                site.name,
                tuple(urls),
                depth,
                ceiling,
                ceiling,
                max_seconds=seconds,
                archive_host=host,
            )
            visits.append(visit)
            self.site_visits[site.name] = SiteVisit(site, visit, batch_number)
            self._unallocated_pages -= ceiling
        return visits + (self._plan_short_links() if remaining_capacity > 0 else [])

    def _can_start(self, site: Site, url: str) -> bool:
        start = self._scope.get_address(url)
        return start.kind is AddressKind.PAGE and start.site == site.name

    def _plan_short_links(self) -> list[Visit]:
        visits = []
        for host, pending_links in list(self._short_links.items()):
            pages = list(islice(pending_links, _SHORT_LINKS_PER_BATCH))
            urls = [pending_links.pop(page).url for page in pages]
            visits.append(self.collector.resolver.plan_lookup(host, urls))
            if not pending_links:
                del self._short_links[host]
        return visits

    def _process_batch(self, visits: list[Visit], traversals: Iterable[TraversalResult]) -> None:
        finished_visits = []
        short_links = []
        for visit, traversal in zip(visits, traversals, strict=True):
            if visit.site in self.site_visits:
                finished_visits.append(self._process_site(self.site_visits[visit.site], traversal))
            else:
                self.collector.record_short_links(traversal)
                short_links += [step.requested for step in traversal.steps]
        # Parking pages can be detected only after all redirects of the batch are recorded.
        for site_visit in finished_visits:
            self._follow_move(site_visit)
        for link in short_links:
            self._follow_short_link(link)
        self._accepted_count += sum(site_visit.is_accepted for site_visit in finished_visits)
        visited_count = len(finished_visits) + self._finished_site_count
        pending_count = len(self._selector) + len(self.site_visits) - visited_count
        counts = len(self.registry.sites), visited_count, self._accepted_count, pending_count
        self.batches.append(BatchTotals(len(self.batches) + 1, *counts))

    def _process_site(self, site_visit: SiteVisit, traversal: TraversalResult) -> SiteVisit:
        pages = self.collector.record_traversal(site_visit.visit.site, traversal)
        steps = traversal.steps
        used_page_count = sum(step.page.outcome not in DISALLOWED_OUTCOMES for step in steps)
        self._unallocated_pages += site_visit.visit.ceiling - used_page_count
        if any(self._redirects.is_parking_page(step.end) for step in steps):
            site_visit.outcome = Outcome.PARKED
        elif read_pages := [step.page for step in steps if step.page.outcome is Outcome.READ]:
            self._classify_site(site_visit, read_pages)
        else:
            site_visit.outcome = steps[0].page.outcome if steps else Outcome.MISSING
        if site_visit.site.name in self._forced_sites:
            site_visit.outcome = ACCEPTED
        site_visit.is_accepted = site_visit.outcome == ACCEPTED
        if site_visit.outcome == FILTERED_OUT:
            for page in pages:
                del self.collector.pages[page]
            return site_visit
        for fetched_page in pages.values():
            edges = [self._build_edge(site_visit, target) for target in fetched_page.targets]
            site_visit.pages.append((fetched_page, edges))
            fetched_page.targets = ()
        if site_visit.is_accepted:
            for target in site_visit.collect_targets():
                self.registry.add_inlinks(target, 1)
            self._find_blocks(site_visit, traversal)
        return site_visit

    def _build_edge(self, source: SiteVisit, link: Address) -> Edge:
        may_redirect = link.kind is AddressKind.SHORTENER or link.site == source.site.name
        end = self._redirects.follow_redirects(link) if may_redirect else link
        if end.kind is AddressKind.EXCLUDED:
            return None
        if not source.is_accepted:  # it can be in the periphery, but registers no new site
            return self.registry.sites.get(end.site)
        if end.kind is not AddressKind.SHORTENER:
            return self.registry.register_site(end)
        if end.page not in self._short_linkers:
            self._short_links[end.site][end.page] = end
        self._short_linkers[end.page].append(source)
        return end

    @contextmanager
    def _track_inlink_changes(self, site_visit: SiteVisit) -> Iterator[None]:
        """Update the inlink counts after the block changes the edges of `site_visit`."""
        old_targets = site_visit.collect_targets()
        yield
        new_targets = site_visit.collect_targets()
        for site in old_targets | new_targets:
            if change := (site in new_targets) - (site in old_targets):
                self.registry.add_inlinks(site, change)

    def _find_blocks(self, site_visit: SiteVisit, traversal: TraversalResult) -> None:
        platform = self._scope.get_platform(site_visit.site.name)
        if platform is None or self._options.count_blocks:
            return
        stored_pages = {step.page.url: step.page for step in traversal.steps}
        digests = self._window_digests[site_visit.site.name] = []
        for page, _ in site_visit.pages:
            links = self.collector.get_stored_links(page.address, stored_pages[page.stored_url])
            counted_links = [links[index] for index in page.anchor_indexes]
            digests.append(BlockDetector.hash_windows(platform, counted_links))
        repeating_blogs = self._block_detector.add_blog(site_visit, set().union(*digests))
        for blog in sorted(repeating_blogs, key=lambda blog: blog.site.name):
            with self._track_inlink_changes(blog):
                for (_, edges), page_digests in zip(
                    blog.pages, self._window_digests[blog.site.name], strict=True
                ):
                    for index in self._block_detector.find_repeated_links(blog, page_digests):
                        if type(edge := edges[index]) is Site:
                            self._dropped_targets[blog.site.name].append(edge)
                        edges[index] = None

    def _follow_move(self, site_visit: SiteVisit) -> None:
        """If the start page of `site_visit` redirects to another site, enqueue that site."""
        site = site_visit.site
        start = self._scope.get_address(site_visit.visit.starts[0])
        end = self._redirects.follow_redirects(start)
        if end.site != site.name:
            site_visit.outcome, site_visit.is_accepted = MOVED, False
            self._add_priority_start(end)
        elif site_visit.outcome == Outcome.REDIRECT:
            site_visit.outcome = _PARKED_OR_LOGIN
        actor = self._redirects.get_actor(site.name)
        if actor and actor != site.name:
            self.registry.move_site(
                site,
                self.registry.sites.get(actor)
                or self.registry.register_site(self._scope.get_address(f"http://{actor}/")),
            )

    def _reset_parked_moves(self) -> None:
        """Revert the moves whose destination a later batch identified as a parking page."""
        for site_visit in self.site_visits.values():
            start = site_visit.visit.starts[0]
            if site_visit.outcome == MOVED and self._redirects.is_redirected_to_sink(
                self._scope.get_address(start)
            ):
                site_visit.outcome, site_visit.site.moved_to = _PARKED_OR_LOGIN, None

    def _follow_short_link(self, link: Address) -> None:
        linkers = self._short_linkers[link.page]
        if self._redirects.follow_redirects(link) == link:
            return
        if not linkers:  # a seed
            self._add_priority_start(self._redirects.follow_redirects(link))
        for site_visit in {id(entry): entry for entry in linkers}.values():
            with self._track_inlink_changes(site_visit):
                for _, edges in site_visit.pages:
                    for index, edge in enumerate(edges):
                        if type(edge) is Address and edge.page == link.page:
                            edges[index] = self._build_edge(site_visit, edge)

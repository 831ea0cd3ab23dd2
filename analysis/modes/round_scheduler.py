"""The rounds of co-link, snowball and inter-actor: their start pages and their page budget."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from analysis.links.crawl_statistics import FetchedPage, RoundStatistics
from analysis.links.link_collector import LinkCollector
from analysis.records import DISALLOWED_OUTCOMES
from analysis.results.completeness import BUDGET_EXHAUSTED
from analysis.traversal.crawl_plan import Batch, Plan
from analysis.traversal.page_budget import allocate_pages, allocate_seed_pages
from analysis.traversal.site_traversal import MAX_REDIRECTS, TraversalResult, Visit
from analysis.urls.canonicalization import Address, AddressKind

type _StartGroups = dict[str, list[Address]]  # start pages in rank order, by site


class _RedirectedStart(NamedTuple):
    """A start page that redirects to another site."""

    start: Address
    page_quota: int  # 1, plus its share of the visit's unused ceiling
    is_budgeted: bool  # whether this round charged it to `max_pages`


class RoundScheduler:
    """Plans rounds of visits within `max_pages`, and records their traversals in `collector`.

    It is the only writer of `collector.rounds` and `collector.traversal_log`.
    """

    def __init__(self, collector: LinkCollector) -> None:
        self.collector = collector
        self._options = collector.options
        self._rounds = collector.rounds
        self._traversal_log = collector.traversal_log
        self._remaining_pages = collector.options.max_pages
        self._started_sites: set[str] = set()
        self._visited_pages: dict[str, set[str]] = defaultdict(set)
        self._used_page_counts: Counter[str] = Counter()

    def run_round(
        self, starts: list[Address], *, remaining_rounds: int, skip_visited: bool = False
    ) -> Plan[list[FetchedPage]]:
        """Run one round from `starts`, which are in rank order, and return the traversed pages.

        The unused budget is shared among `remaining_rounds`, which includes this round. With
        `skip_visited`, the sites of earlier rounds are not visited again.
        """
        collector = self.collector
        skipped_sites = set(self._started_sites) if skip_visited else set()
        self._traversal_log.starts.append(starts)
        groups = self._group_starts(starts, skipped_sites)
        self._rounds.append(RoundStatistics(site_count=len(groups)))
        round_number = len(self._rounds)
        position = round_number, round_number + remaining_rounds - 1
        shares = self._allocate_pages(groups, remaining_rounds)
        ceilings = Counter(dict(zip(groups, shares, strict=True)))
        pages: dict[str, FetchedPage] = {}
        started_pages: set[str] = set()
        for hop_index in range(MAX_REDIRECTS):
            visits = self._plan_visits(groups, ceilings)
            if not visits:
                break
            started_pages.update(start.page for group in groups.values() for start in group)
            traversals = yield Batch(visits, *position)
            redirected_starts = []
            for visit, traversal in zip(visits, traversals, strict=True):
                pages |= collector.record_traversal(
                    visit.site, traversal, round_number=round_number, is_planned=hop_index == 0
                )
                self._traversal_log.record_traversal(traversal)
                redirected_starts += self._update_budget(visit, traversal)
            groups, ceilings = self._plan_redirected_starts(
                redirected_starts, started_pages, skipped_sites
            )
        if round_number == 1:
            collector.require_reachable_seed()
        yield from collector.resolve_links(
            pages.values(), position, self._traversal_log.record_lookup
        )
        self._rounds[-1].page_count = len(pages)
        return list(pages.values())

    def collect_links(self, pages: Iterable[FetchedPage]) -> Iterator[tuple[str, Address]]:
        """Log the links on a round's `pages`, and return each one's source actor and target."""
        links = {
            page.address.page: (site, page.targets)
            for site, page in self.collector.resolve_pages(pages)
        }
        self._traversal_log.links.append(links)
        return ((site, target) for site, targets in links.values() for target in targets)

    def record_discovered_sites(self, site_count: int) -> None:
        """Record that the last round passed `site_count` sites to the next."""
        self._rounds[-1].discovered_site_count = site_count

    def _group_starts(self, starts: Iterable[Address], skipped_sites: set[str]) -> _StartGroups:
        """Group `starts` by the site that serves them, without those in `skipped_sites`."""
        groups: _StartGroups = defaultdict(list)
        for start in starts:
            address = self.collector.scope.get_address(start.url)
            end = self.collector.redirects.follow_redirects(address)
            if end.kind is not AddressKind.EXCLUDED and end.site not in skipped_sites:
                self._started_sites.add(end.site)
                if end.kind in (AddressKind.PAGE, AddressKind.SHORTENER):
                    groups[end.site].append(end)
        return groups

    def _allocate_pages(self, groups: _StartGroups, remaining_rounds: int) -> list[int]:
        max_pages_per_site = self._options.max_pages_per_site
        if len(self._rounds) == 1 and self.collector.scope.method_version > 1:
            seed_counts = list(map(len, groups.values()))
            return allocate_seed_pages(
                self._remaining_pages, remaining_rounds, seed_counts, max_pages_per_site
            )
        return allocate_pages(
            self._remaining_pages, remaining_rounds, len(groups), max_pages_per_site
        )

    def _plan_visits(self, groups: _StartGroups, ceilings: Counter[str]) -> list[Visit]:
        """Return a visit for each site whose ceiling is above 0, and count the other sites."""
        max_pages_per_site = self._options.max_pages_per_site
        visits = [
            Visit(
                site=site,
                starts=tuple(start.url for start in starts),
                depth=1 if starts[0].kind is AddressKind.SHORTENER else self._options.depth,
                ceiling=min(ceilings[site], max_pages_per_site),
                new_page_quota=max_pages_per_site - self._used_page_counts[site],
                visited_pages=frozenset(self._visited_pages.get(site, ())),
                max_seconds=self._options.max_visit_seconds,
                archive_host=starts[0].archive_host,
            )
            for site, starts in groups.items()
            if ceilings[site]
        ]
        unvisited_count = len(groups) - len(visits)
        self.collector.drop_counts.sites[BUDGET_EXHAUSTED] += unvisited_count
        self._traversal_log.is_truncated |= bool(unvisited_count)
        return visits

    def _update_budget(self, visit: Visit, traversal: TraversalResult) -> list[_RedirectedStart]:
        """Charge the new pages of `traversal`. Return its starts that redirect to another site."""
        outbound_starts = []
        unused_page_count = visit.ceiling
        for step in traversal.steps:
            is_new = step.requested.page not in visit.visited_pages
            if step.page.outcome not in DISALLOWED_OUTCOMES:
                unused_page_count -= 1
                self._remaining_pages -= is_new
                self._used_page_counts[visit.site] += is_new
            self._visited_pages[visit.site].update((step.requested.page, step.end.page))
            if step.is_start and step.end.site != visit.site:
                outbound_starts.append((step.requested, is_new))
        return [
            _RedirectedStart(start, 1 + unused_page_count // len(outbound_starts), is_budgeted)
            for start, is_budgeted in outbound_starts
        ]

    def _plan_redirected_starts(
        self,
        redirected_starts: list[_RedirectedStart],
        started_pages: set[str],
        skipped_sites: set[str],
    ) -> tuple[_StartGroups, Counter[str]]:
        """Return the redirect targets of `redirected_starts` by site, and each site's ceiling."""
        ceilings: Counter[str] = Counter()
        next_starts, budgeted_pages = [], set()
        for redirected in redirected_starts:
            end = self.collector.redirects.follow_redirects(redirected.start)
            if end.page not in started_pages:
                next_starts.append(end)
                ceilings[end.site] += redirected.page_quota
                if redirected.is_budgeted:
                    budgeted_pages.add(end.page)
        groups = self._group_starts(next_starts, skipped_sites)
        # A redirect and its target are one page of the budget.
        self._remaining_pages += len(
            budgeted_pages & {end.page for group in groups.values() for end in group}
        )
        return groups, ceilings

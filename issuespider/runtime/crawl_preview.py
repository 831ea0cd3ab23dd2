"""The preview of a running network crawl: its most linked sites so far, and its failed seeds."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable

from msgspec import Struct

from analysis.links.redirect_resolver import RedirectResolver
from analysis.links.seed_outcomes import SeedLog
from analysis.options.network import NetworkOptions
from analysis.records import Page
from analysis.seed_status import SeedOutcome, SeedStatus
from analysis.text.sanitization import sanitize_line
from analysis.traversal.site_traversal import MAX_REDIRECTS, MissingPage, TraversalResult, Visit
from analysis.urls.canonicalization import Address
from analysis.urls.hosts import format_site_name
from analysis.urls.scope import Scope
from issuespider.runtime.top_sites import TopSiteCounter

_MAX_LISTED_SEEDS = 10
_MAX_PAGES_PER_SEED = 10  # the seed's page and its frames
_MAX_TEXT_LENGTH = 200
_RECORDS_PER_YIELD = 200


class Preview(Struct, frozen=True):
    """Every string is one line without control characters."""

    top_sites: tuple[tuple[str, int], ...] = ()  # each site's name and number of linking sites
    failed_seeds: tuple[tuple[str, str], ...] = ()  # the first ones, each with its URL and reason
    failed_seed_count: int = 0


class PreviewBuilder:
    def __init__(
        self,
        scope: Scope,
        options: NetworkOptions,
        replay_visit: Callable[[Visit], TraversalResult | MissingPage],
        flush_reports: Callable[[], Awaitable[None]],
    ) -> None:
        """`replay_visit` reads the store, which has every received page after `flush_reports`."""
        self.top_site_counter = TopSiteCounter(scope, options)
        self._scope = scope
        self._seed_urls = options.seeds
        self._replay_visit = replay_visit
        self._flush_reports = flush_reports
        # Seeds are identified by their index in `_seed_urls`.
        self._seeds_to_check = set(range(len(options.seeds)))
        self._seeds_by_missing_page: dict[str, list[int]] = defaultdict(list)
        self._unflushed_pages: set[str] = set()  # received since the last `flush_reports` began
        self._failed_seeds: list[tuple[int, str, str]] = []
        self._failed_seed_count = 0

    def record_response(self, page: Page) -> None:
        """Schedule a check of the seeds whose status depends on `page`."""
        page_key = self._scope.get_address(page.url).page
        self._unflushed_pages.add(page_key)
        self._seeds_to_check.update(self._seeds_by_missing_page.pop(page_key, ()))

    async def count_stored_pages(self, pages: Iterable[Page]) -> None:
        """Count the links on `pages`, which earlier runs stored, without blocking the crawl."""
        for page_count, page in enumerate(pages, 1):
            self.top_site_counter.record_page(page)
            if not page_count % _RECORDS_PER_YIELD:
                await asyncio.sleep(0)

    async def build_preview(self) -> Preview:
        """Check the scheduled seeds, and return the current preview."""
        seed_indexes, self._seeds_to_check = self._seeds_to_check, set()
        self._unflushed_pages.clear()
        await self._flush_reports()
        for seed_count, seed_index in enumerate(seed_indexes, 1):
            self._check_seed(seed_index)
            if not seed_count % _RECORDS_PER_YIELD:
                await asyncio.sleep(0)
        top_sites = tuple(
            (sanitize_line(format_site_name(site), _MAX_TEXT_LENGTH), count)
            for site, count in self.top_site_counter.list_top_sites()
        )
        failed_seeds = tuple((url, reason) for _, url, reason in self._failed_seeds)
        return Preview(top_sites, failed_seeds, self._failed_seed_count)

    def _check_seed(self, seed_index: int) -> None:
        result = self._replay_seed(self._scope.get_address(self._seed_urls[seed_index]))
        if isinstance(result, MissingPage):
            page_key = self._scope.get_address(result.url).page
            if page_key in self._unflushed_pages:
                self._seeds_to_check.add(seed_index)
            else:
                self._seeds_by_missing_page[page_key].append(seed_index)
        elif result.outcome not in (SeedStatus.OK, SeedStatus.MOVED):
            reason = ": ".join(dict.fromkeys([result.outcome, result.detail]))
            url, reason = (sanitize_line(text, _MAX_TEXT_LENGTH) for text in (result.url, reason))
            self._failed_seed_count += 1
            self._failed_seeds = sorted([*self._failed_seeds, (seed_index, url, reason)])
            del self._failed_seeds[_MAX_LISTED_SEEDS:]

    def _replay_seed(self, seed: Address) -> SeedOutcome | MissingPage:
        """Return the outcome of `seed`, or the first page that the store lacks for it."""
        seed_log, redirects, start = SeedLog([seed]), RedirectResolver(self._scope, {}), seed
        for _ in range(MAX_REDIRECTS):
            visit = Visit(start.site, (start.url,), 1, _MAX_PAGES_PER_SEED, _MAX_PAGES_PER_SEED)
            if isinstance(traversal := self._replay_visit(visit), MissingPage):
                return traversal
            if not traversal.steps:  # `start` is never requested
                break
            seed_log.record_traversal(traversal, self._scope)
            step = traversal.steps[0]
            for hop in step.hops:
                redirects.add_redirect(hop, step.end, linked_from_outside=True)
            if step.page.redirect is None or redirects.is_redirected_to_sink(seed):
                break
            start = step.end
        return seed_log.list_outcomes(redirects)[0]

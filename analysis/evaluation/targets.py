"""Resolve a topic's target pages through their redirects."""

from collections.abc import Sequence

from msgspec.structs import replace

from analysis.evaluation.topic_generation.topic import Targets
from analysis.evaluation.trace import CrawledPage
from analysis.modes.topical.page_scheduler import PageScheduler
from analysis.options.population import NO_CEILING
from analysis.options.topical import TopicalOptions
from analysis.results.topical import SelectedPage
from analysis.traversal.crawl_plan import Plan
from analysis.urls.canonicalization import Address
from analysis.urls.scope import Scope


class TargetPages:
    """Listed URLs that redirect to one page are one target, at their minimum depth."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._final_pages: dict[str, str] = {}
        self.depths: dict[str, int] = {}  # by the target's final page key

    def add_target(self, address: Address, final_address: Address, depth: int) -> None:
        """Register the listed `address`, which redirects to `final_address`, at `depth`."""
        self._final_pages[address.page] = self._final_pages[final_address.page] = final_address.page
        self.depths[final_address.page] = min(depth, self.depths.get(final_address.page, depth))

    def count_targets(self, depth: int) -> int:
        """Return the number of targets at `depth` or less."""
        return sum(target_depth <= depth for target_depth in self.depths.values())

    def find_target(self, page: CrawledPage) -> str | None:
        """Return the key of the target that `page` matches, or None."""
        key, final_key = (self._scope.get_address(url).page for url in (page.url, page.final_url))
        return self._final_pages.get(key) or self._final_pages.get(final_key)


def resolve_targets(
    targets: Sequence[Targets], options: TopicalOptions, scope: Scope
) -> Plan[TargetPages]:
    """Fetch `targets` and return their final pages, which a crawl may reach directly."""
    scheduler = PageScheduler(replace(options, max_pages_per_site=NO_CEILING), scope)
    frontier = scheduler.frontier
    by_depth = [list(map(scope.get_address, depth_targets.urls)) for depth_targets in targets]
    page_ids = [frontier.add_page(address, 0) for addresses in by_depth for address in addresses]
    if selected_pages := [
        SelectedPage(frontier.get_url(page_id), 1, 0)
        for page_id in page_ids
        if frontier.claim_page(page_id)
    ]:
        yield from scheduler.fetch_batch(selected_pages)
    pages = TargetPages(scope)
    for depth, addresses in enumerate(by_depth):
        for address in addresses:
            pages.add_target(
                address, scheduler.collector.redirects.follow_redirects(address), depth
            )
    return pages

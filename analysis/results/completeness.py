"""Fetch statuses of actors, and the causes of an incomplete network."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from analysis.links.crawl_statistics import FetchedPage
from analysis.links.redirect_resolver import RedirectResolver
from analysis.records import DISALLOWED_OUTCOMES, Outcome, has_transient_error
from analysis.results.network import FetchStatus, Network
from analysis.urls.canonicalization import AddressKind

MAX_SHRUNKEN_SITES = 5
# Keys and values of `DropCounts`.
PAGE_CEILING = "page ceiling"
CRAWL_DELAY = "Crawl-delay"
DOCUMENT_LIMIT = "document limit"
BUDGET_EXHAUSTED = "not visited, as max_pages was spent"


class Shrinkage(NamedTuple):
    """The co-link iteration that reduced the network to a few sites."""

    iteration: int
    site_count_before: int
    site_count_after: int


_BLOCKING_OUTCOMES = {
    *(Outcome.BLOCKED, Outcome.DISALLOWED, Outcome.CRAWL_DELAY),
    *(Outcome.RATE_LIMITED, Outcome.RETRY_AFTER),
}
_PRECEDENCE = list(FetchStatus)


def compute_fetch_statuses(network: Network) -> dict[str, FetchStatus]:
    """Return the status of each actor that has a page in `network`."""
    pages_by_actor = defaultdict(list)
    for actor, page in network.iter_pages():
        pages_by_actor[actor].append(page)
    truncated_actors = set(find_truncated_actors(network))
    if network.drop_counts.sites[BUDGET_EXHAUSTED]:
        truncated_actors.update(
            address.site
            for address in network.core_pages
            if address.kind is AddressKind.PAGE and address.page not in network.pages
        )
    statuses = {}
    for actor, pages in pages_by_actor.items():
        status = classify_pages(pages, network.redirects)
        is_partial = status is FetchStatus.COMPLETE and actor in truncated_actors
        statuses[actor] = FetchStatus.PARTIAL if is_partial else status
    return statuses


def find_truncated_actors(network: Network) -> dict[str, str]:
    """Return, by actor of `network`, the reason why a visit left pages unread."""
    reasons = network.drop_counts.aborted_sites | network.drop_counts.truncated_sites
    if network.options.has_single_page_visits and network.drop_counts.pages[PAGE_CEILING]:
        # Its visits are single pages, so none of them records the ceiling.
        reasons = dict.fromkeys(find_sites_at_ceiling(network), PAGE_CEILING) | reasons
    get_actor = network.get_actor
    return {actor: reason for site, reason in reasons.items() if (actor := get_actor(site))}


def find_sites_at_ceiling(network: Network) -> list[str]:
    """Return the sites of `network` that reached `max_pages_per_site`."""
    ceiling = network.options.max_pages_per_site
    page_counts = Counter(
        page.address.site
        for page in network.pages.values()
        if page.outcome not in DISALLOWED_OUTCOMES
    )
    return [site for site, page_count in page_counts.items() if page_count >= ceiling]


def classify_pages(pages: Sequence[FetchedPage], redirects: RedirectResolver) -> FetchStatus:
    """Return the status of the actor, or the single page, that consists of `pages`."""
    read_pages = [page for page in pages if page.outcome is Outcome.READ]
    if read_pages:
        min_depth = min(page.depth for page in read_pages)
        if all(page.needs_rendering for page in read_pages if page.depth == min_depth):
            return FetchStatus.NEEDS_RENDERING
    statuses = set()
    for page in pages:
        if _is_dead_link(page, redirects):
            if not read_pages:  # on a working site, a dead link hides no outlinks
                statuses.add(FetchStatus.FAILED)
        elif page.outcome not in (Outcome.REDIRECT, Outcome.FILE):
            statuses.add(_classify_page(page))
    return combine_statuses(statuses)


def combine_statuses(statuses: Iterable[FetchStatus]) -> FetchStatus:
    """Return the status of a group, such as a country, whose members have `statuses`."""
    distinct_statuses = set(statuses)
    status = min(distinct_statuses, key=_PRECEDENCE.index, default=FetchStatus.NOT_VISITED)
    return (
        FetchStatus.PARTIAL
        if status is FetchStatus.COMPLETE and len(distinct_statuses) > 1
        else status
    )


def _is_dead_link(page: FetchedPage, redirects: RedirectResolver) -> bool:
    if page.outcome is Outcome.REDIRECT:  # one that is not applied ends at a sink or in a loop
        return redirects.follow_redirects(page.address).page == page.address.page
    if page.outcome is Outcome.HTTP_ERROR:
        return not has_transient_error(page.outcome, page.status)
    return page.outcome is Outcome.PARKED


def _classify_page(page: FetchedPage) -> FetchStatus:
    if page.outcome is Outcome.READ:
        is_partial = page.is_truncated or page.needs_rendering
        return FetchStatus.PARTIAL if is_partial else FetchStatus.COMPLETE
    if page.outcome is Outcome.MISSING:
        return FetchStatus.NOT_VISITED
    return FetchStatus.BLOCKED if page.outcome in _BLOCKING_OUTCOMES else FetchStatus.FAILED


def find_shrinkage(network: Network) -> Shrinkage | None:
    """Return the iteration in which a co-link `network` fell to `MAX_SHRUNKEN_SITES`, or None."""
    if network.options.colink_rule is None:
        return None
    counts = [len(network.resolve_sites(network.seed_addresses))]
    counts += [
        statistics.discovered_site_count
        for statistics in network.rounds
        if statistics.discovered_site_count is not None
    ]
    if counts[-1] > MAX_SHRUNKEN_SITES or counts[-1] == max(counts):
        return None
    steps = [Shrinkage(index, *counts[index - 1 : index + 1]) for index in range(1, len(counts))]
    return max(
        (step for step in steps if step.site_count_after <= MAX_SHRUNKEN_SITES),
        key=lambda step: step.site_count_before - step.site_count_after,
    )

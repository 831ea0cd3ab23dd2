"""Classifies the outcome of each seed."""

from analysis.errors import NoSeedReachedError
from analysis.links.redirect_resolver import RedirectResolver
from analysis.records import CONSENT_WALL, DISALLOWED_OUTCOMES, Outcome
from analysis.seed_status import SeedOutcome, SeedStatus
from analysis.traversal.site_traversal import TraversalResult, TraversedPage
from analysis.urls.canonicalization import Address, AddressKind
from analysis.urls.scope import Scope

_MAX_LISTED_SEEDS = 10


_FAILURE_STATUSES = {
    **dict.fromkeys(DISALLOWED_OUTCOMES, SeedStatus.DISALLOWED),
    Outcome.BLOCKED: SeedStatus.BLOCKING,
    Outcome.RATE_LIMITED: SeedStatus.BLOCKING,
    Outcome.RETRY_AFTER: SeedStatus.BLOCKING,
    Outcome.PRIVATE: SeedStatus.PRIVATE,
    Outcome.FILE: SeedStatus.NO_LINKS,
    Outcome.QUARANTINED: SeedStatus.NOT_CRAWLED,
    Outcome.MISSING: SeedStatus.NOT_CRAWLED,
}
_UNREQUESTED_STATUSES = {
    AddressKind.EXCLUDED: (SeedStatus.EXCLUDED, "it is on the exclusion list, or forced out"),
    AddressKind.SOCIAL: (
        SeedStatus.NOT_CRAWLED,
        "social platforms are actors, but are never crawled",
    ),
    AddressKind.FILE: (SeedStatus.NO_LINKS, "a file, which is not downloaded"),
}


class SeedLog:
    """Records the status of the seed pages and of their redirect targets."""

    def __init__(self, seeds: list[Address]) -> None:
        self._seeds = seeds
        self._tracked_pages = {seed.page for seed in seeds}
        self._statuses: dict[str, tuple[SeedStatus, str]] = {}
        self._has_read_page = False

    def record_traversal(self, traversal: TraversalResult, scope: Scope) -> None:
        for step in traversal.steps:
            if step.requested.page in self._tracked_pages:
                self._tracked_pages.add(step.end.page)
                if step.page.redirect is None:
                    # A seed that is missing from a replay's store may still be reachable.
                    self._has_read_page |= step.page.outcome in (Outcome.READ, Outcome.MISSING)
                    if step.end.page not in self._statuses:
                        self._statuses[step.end.page] = _classify_seed(step, traversal, scope)

    def list_outcomes(self, redirects: RedirectResolver) -> list[SeedOutcome]:
        """Return the outcome of each seed, after applying `redirects`."""
        return [SeedOutcome(seed.url, *self._get_outcome(seed, redirects)) for seed in self._seeds]

    def require_reachable_seed(self, redirects: RedirectResolver) -> None:
        if self._has_read_page:
            return
        outcomes = self.list_outcomes(redirects)
        lines = [f"  {url}  {status}: {text}" for url, status, text in outcomes[:_MAX_LISTED_SEEDS]]
        if len(outcomes) > _MAX_LISTED_SEEDS:
            lines.append(f"  and {len(outcomes) - _MAX_LISTED_SEEDS} more")
        raise NoSeedReachedError("\n".join(["No seed could be read.", *lines]))

    def _get_outcome(self, seed: Address, redirects: RedirectResolver) -> tuple[SeedStatus, str]:
        if redirects.is_redirected_to_sink(seed):
            last_page = redirects.get_last_hop(seed).page
            if self._statuses.get(last_page) == (SeedStatus.BLOCKING, CONSENT_WALL):
                return SeedStatus.BLOCKING, f"it redirects to {CONSENT_WALL}"
            return SeedStatus.DEAD, "it redirects to a login, consent or parking page"
        if redirects.has_redirect_loop(seed):
            return SeedStatus.DEAD, Outcome.REDIRECT_LOOP
        end = redirects.follow_redirects(seed)
        if end.kind is not AddressKind.EXCLUDED and redirects.get_actor(end.site) is None:
            return SeedStatus.EXCLUDED, "its site has moved to an excluded address"
        status, detail = (
            _UNREQUESTED_STATUSES.get(end.kind)
            or self._statuses.get(end.page)
            or (SeedStatus.NOT_CRAWLED, "the visit ended before it was reached")
        )
        if end.page == seed.page:
            return status, detail
        if status is SeedStatus.EXCLUDED:
            return status, "it redirects to an excluded address"
        if status is SeedStatus.OK and (end.site != seed.site or seed.page != seed.site):
            status = SeedStatus.MOVED
        return status, f"now at {end.url}; {detail}"


def _classify_seed(
    step: TraversedPage, traversal: TraversalResult, scope: Scope
) -> tuple[SeedStatus, str]:
    page = step.page
    if page.outcome is Outcome.ROBOTS_UNREADABLE and page.detail.endswith(("HTTP 502", "HTTP 504")):
        return SeedStatus.DEAD, page.detail  # a proxy or CDN cannot reach the origin
    if page.outcome is not Outcome.READ:
        return _FAILURE_STATUSES.get(page.outcome, SeedStatus.DEAD), page.detail or page.outcome
    if page.sitemap_urls:
        return SeedStatus.OK, f"a sitemap of {len(page.sitemap_urls):,} URLs"
    frames = {scope.get_address(url).page for url in page.frames}
    parts = [page]
    if frames:
        parts += [other.page for other in traversal.steps if other.requested.page in frames]
    targets = {
        address.page: address
        for part in parts
        for address in map(scope.get_address, part.addresses.splitlines())
        if address.page != step.end.page and address.kind is not AddressKind.EXCLUDED
    }
    if not targets and any(part.outcome is Outcome.MISSING for part in parts):
        return SeedStatus.NOT_CRAWLED, "its frames were not fetched"
    if not targets:
        if page.needs_rendering:
            return SeedStatus.NO_LINKS, "its content is written by scripts, so it needs rendering"
        return SeedStatus.NO_LINKS, "its HTML has no links that count; scripts are not run"
    external_count = sum(target.site != step.end.site for target in targets.values())
    internal_count = len(targets) - external_count
    detail = f"links to other sites: {external_count}, within the site: {internal_count}"
    return SeedStatus.OK, detail

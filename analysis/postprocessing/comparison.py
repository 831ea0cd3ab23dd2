"""The changes between consecutive crawls, and their causes."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from msgspec.structs import asdict

from analysis.links.crawl_statistics import FetchedPage
from analysis.links.link_filter import LinkFilter
from analysis.options.network import NetworkOptions
from analysis.postprocessing.site_remapping import remap_sites
from analysis.records import Link, Outcome
from analysis.results.network import Network, PageReader
from analysis.urls.canonicalization import AddressKind

READ, UNFETCHED, UNVISITED = "read", "could not be fetched", "not visited"
_REASONS = {
    # By fetch state of the linking pages in the other crawl: the text for a loss and for a gain.
    READ: ("no longer linked", "newly linked"),
    UNFETCHED: ("its linkers could not be fetched", "its linkers could not be fetched before"),
    UNVISITED: ("its linkers were no longer visited", "its linkers were not visited before"),
}
# The link is in both crawls, but an option or a redirect prevents one from counting it.
_FILTERS = "ignore_links_from", "links", "count_nofollow"
_REASONS |= {
    cause: (f"still linked, but {how} ({cause})", f"linked before too, but {how} ({cause})")
    for how, causes in {
        "not counted": (*_FILTERS, "exclusions"),
        "grouped differently": ("sites", "actors table"),
        "led elsewhere": ("redirects",),
    }.items()
    for cause in causes
}


class Change(NamedTuple):
    site: str
    change: str  # came, left, rose, fell or same
    reason: str
    rank_before: int | None
    rank_after: int | None
    inlinks_before: int | None  # inlinks_by_site
    inlinks_after: int | None
    fetched_before: str
    fetched_after: str
    # Sites that link to it in one crawl only, by the linking pages' state in the other crawl.
    linkers_changed: int
    linkers_unfetched: int
    linkers_unvisited: int
    linkers_uncounted: int


class Snapshot:
    """One crawl of a series, with the site names of the last crawl."""

    def __init__(
        self, network: Network, read_page: PageReader, later_networks: Sequence[Network]
    ) -> None:
        self.network, self.site_mapping = remap_sites(network, later_networks)
        self._read_page = read_page
        self.core = {actor.site: (rank, actor) for rank, actor in enumerate(self.network.core, 1)}
        self._pages = {page.address.page: page for _, page in self.network.iter_pages()}
        self._site_states: dict[str, str] = {}
        for site, page in self.network.iter_pages():
            if page.outcome is Outcome.READ:
                self._site_states[site] = READ
            elif page.outcome not in (Outcome.REDIRECT, Outcome.MISSING):
                self._site_states.setdefault(site, UNFETCHED)
        self._filters = {
            name: LinkFilter(
                network.scope, NetworkOptions(seeds=(), **{name: getattr(network.options, name)})
            )
            for name in _FILTERS
        }

    def find_linking_pages(self, targets: set[str]) -> dict[str, dict[str, list[FetchedPage]]]:
        """Return, for each site of `targets`, the pages that link to it, by source site."""
        pages_by_target: dict[str, dict[str, list[FetchedPage]]] = defaultdict(
            lambda: defaultdict(list)
        )
        for target_site, site, page in self.network.iter_inlinking_pages(targets):
            pages_by_target[target_site][site].append(page)
        return pages_by_target

    def get_fetch_state(self, site: str) -> str:
        """Return `READ`, `UNFETCHED` or `UNVISITED` for `site`."""
        return self._site_states.get(site, UNVISITED)

    def find_missing_link_cause(
        self, other: Snapshot, linker: str, pages: list[FetchedPage], target: str
    ) -> str:
        """Return why this crawl lacks the links to `target` that `other` has on `pages`."""
        local_pages = [self._pages.get(page.address.page) for page in pages]
        for page in filter(None, local_pages):
            for link in self._iter_links(page):
                end = other.network.resolve_link(other.network.scope.get_address(link.url))
                if end and end.site == target:
                    return self._get_rejection_cause(other, page, link)
        if all(self.is_excluded(page.address.url) for page in pages):
            return "exclusions"
        states = {_get_fetch_state(page) if page else UNVISITED for page in local_pages}
        if UNFETCHED in states or self.get_fetch_state(linker) == UNFETCHED:
            return UNFETCHED
        return READ if READ in states else UNVISITED

    def is_excluded(self, url: str) -> bool:
        """Return whether `url` is excluded, after redirects."""
        end = self.network.redirects.follow_redirects(self.network.scope.get_address(url))
        return end.kind is AddressKind.EXCLUDED

    def _iter_links(self, page: FetchedPage) -> Iterator[Link]:
        """Yield all links of `page`, counted or not. Internal ones may be stored as bare URLs."""
        if page.outcome is Outcome.READ:
            stored_page = self._read_page(page.stored_url)
            yield from stored_page.links
            yield from map(Link, stored_page.addresses.splitlines())

    def _get_rejection_cause(self, other: Snapshot, page: FetchedPage, link: Link) -> str:
        if self.is_excluded(link.url):
            return "exclusions"
        for name, link_filter in self._filters.items():
            if not link_filter.filter_links(page.address, [link]):
                return name
        local_options, other_options = self.network.options, other.network.options
        if local_options.sites != other_options.sites:
            return "sites"
        groups = [
            (options.actors.merges, options.actors.splits)
            for options in (local_options, other_options)
        ]
        return "actors table" if groups[0] != groups[1] else "redirects"


def _get_fetch_state(page: FetchedPage) -> str:
    if page.outcome is Outcome.MISSING:
        return UNVISITED
    is_removed = page.status in (404, 410)  # so its links no longer exist
    is_seen = page.outcome in (Outcome.READ, Outcome.REDIRECT, Outcome.FILE)
    return READ if is_seen or is_removed else UNFETCHED


def compare_crawls(
    crawls: Sequence[tuple[Network, PageReader]],
) -> tuple[list[Snapshot], list[list[Change]]]:
    """Return a snapshot of each of `crawls`, and the changes between consecutive ones."""
    networks = [network for network, _ in crawls]
    snapshots = [Snapshot(*crawl, networks[index + 1 :]) for index, crawl in enumerate(crawls)]
    return snapshots, [_compute_changes(before, after) for before, after in pairwise(snapshots)]


def list_differing_settings(networks: Sequence[Network]) -> list[str]:
    """Return the names of the options that differ among `networks`."""
    settings = []
    for network in networks:
        seeds = {seed.page for seed in network.seed_addresses}
        settings.append(
            {"mode": type(network.options)} | asdict(network.options) | {"seeds": seeds}
        )
    return [
        name
        for name, first_value in settings[0].items()
        if name != "allow_private"
        and any(other.get(name, first_value) != first_value for other in settings)
    ]


def _compute_changes(before: Snapshot, after: Snapshot) -> list[Change]:
    sites = after.core | before.core
    # A core site's ties list all of its linkers. If those are equal, no link needs to be read.
    changed_sites = before.core.keys() ^ after.core.keys()
    changed_ties = before.network.ties.keys() ^ after.network.ties.keys()
    changed_sites.update(target for _, target in changed_ties if target in sites)
    linking_pages = {crawl: crawl.find_linking_pages(changed_sites) for crawl in (before, after)}
    changes = []
    for site in sites:
        ranks, counts = zip(
            *(_get_rank_and_inlinks(crawl, site) for crawl in (before, after)), strict=True
        )
        change = _classify_change(*counts)
        is_gain = change in ("came", "rose")
        with_links, without_links = (after, before) if is_gain else (before, after)
        linkers = Counter(
            without_links.find_missing_link_cause(with_links, linker, pages, site)
            for linker, pages in linking_pages[with_links][site].items()
            if linker not in linking_pages[without_links][site]
        )
        reason = ""
        if change != "same":
            reason = _describe_change(site, with_links, without_links, linkers, is_gain)
        fetch_states = before.get_fetch_state(site), after.get_fetch_state(site)
        counts_by_state = linkers[READ], linkers[UNFETCHED], linkers[UNVISITED]
        linker_counts = *counts_by_state, linkers.total() - sum(counts_by_state)
        row = site, change, reason, *ranks, *counts, *fetch_states, *linker_counts
        changes.append(Change._make(row))
    return changes


def _get_rank_and_inlinks(crawl: Snapshot, site: str) -> tuple[int | None, int | None]:
    if site not in crawl.core:
        return None, None
    rank, actor = crawl.core[site]
    return rank, actor.inlinks_by_site


def _classify_change(before: int | None, after: int | None) -> str:
    if before is None or after is None:
        return "came" if before is None else "left"
    return "rose" if after > before else "fell" if after < before else "same"


def _describe_change(
    site: str, with_links: Snapshot, without_links: Snapshot, linkers: Counter[str], is_gain: bool
) -> str:
    actor = with_links.core[site][1]
    if site not in without_links.core:
        network = without_links.network
        if without_links.is_excluded(actor.url):
            return "excluded before" if is_gain else "excluded"
        if site in _get_forced_in_sites(with_links):
            return "forced in" if is_gain else "no longer forced in"
        if (
            actor.is_seed
            and not linkers
            and site not in network.resolve_sites(network.seed_addresses)
        ):
            return "a new seed" if is_gain else "no longer a seed"
    if linkers:
        # With equal counts, a measurement artefact takes precedence over a real change.
        precedence = [cause for cause in _REASONS if cause not in (READ, UNVISITED)]
        cause = max((*precedence, READ, UNVISITED), key=lambda state: linkers[state])
        return _REASONS[cause][is_gain]
    if site not in without_links.core and (
        names := list_differing_settings([with_links.network, without_links.network])
    ):
        return f"the same linkers, but other settings ({', '.join(names)})"
    return "the same linkers, but the core changed"


def _get_forced_in_sites(crawl: Snapshot) -> set[str | None]:
    return {crawl.network.get_actor(row.site) for row in crawl.network.options.actors.forced_in}

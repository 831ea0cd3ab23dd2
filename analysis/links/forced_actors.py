"""The start pages that the actors table adds to a crawl."""

from collections import defaultdict

from analysis.links.link_collector import LinkCollector
from analysis.options.actor_overrides import ActorsTable
from analysis.urls.canonicalization import Address
from analysis.urls.scope import Scope


def list_forced_starts(
    actors: ActorsTable, scope: Scope, *, use_home_pages: bool = False
) -> list[Address]:
    """Return a start page for each site that `actors` forces in."""
    starts = [scope.get_address(row.address) for row in actors.forced_in]
    return [scope.get_address(start.home_url) for start in starts] if use_home_pages else starts


def add_forced_starts(
    collector: LinkCollector, starts: list[Address], *, use_home_pages: bool = False
) -> list[Address]:
    """Return `starts`, followed by a start page for each forced-in actor that they lack."""
    forced = list_forced_starts(
        collector.options.actors, collector.scope, use_home_pages=use_home_pages
    )
    sites = set(collector.resolve_sites(starts)) if forced else set()
    return starts + [page for page in forced if sites.isdisjoint(collector.resolve_sites([page]))]


def get_merged_home_pages(actors: ActorsTable, scope: Scope) -> dict[str, list[Address]]:
    """Return the home pages of the merged sites in `actors`, by the actor they merge into."""
    get_address = scope.get_address
    home_pages = defaultdict(list)
    for row in actors.rows:
        if row.merge_into:
            home_pages[row.merge_into].append(get_address(get_address(row.address).home_url))
    return dict(home_pages)

"""The pages or sites that a round links to, in rank order."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from hashlib import sha256
from typing import NamedTuple

from analysis.options.network import TieBreak
from analysis.urls.canonicalization import Address, AddressKind
from analysis.urls.scope import Scope, get_most_frequent_variant


class Target(NamedTuple):
    """A page or site, with its most frequent URL variant and the sites that link to it."""

    site: str
    url: str
    linkers: set[str]


def find_linked_pages(links: Iterable[tuple[str, Address]], min_linkers: int = 1) -> list[Target]:
    """Return the target pages of `links` that have at least `min_linkers` source sites."""
    sources = _group_sources(links)
    variant_counts = Counter([address.page for address in sources])
    targets = []
    variants_by_page: dict[str, dict[Address, list[str]]] = defaultdict(dict)
    for address, source_sites in sources.items():
        if variant_counts[address.page] > 1:
            variants_by_page[address.page][address] = source_sites
        elif len(source_sites) >= min_linkers and len(linkers := set(source_sites)) >= min_linkers:
            targets.append(Target(address.site, address.url, linkers))
    for variants in variants_by_page.values():
        if len(linkers := set().union(*variants.values())) >= min_linkers:
            url = _select_url(variants)
            targets.append(Target(next(iter(variants)).site, url, linkers))
    return targets


def find_linked_sites(
    links: Iterable[tuple[str, Address]], scope: Scope, min_linkers: int
) -> list[Target]:
    """Return the target sites of `links` that have at least `min_linkers` source sites."""
    sites: dict[str, dict[Address, list[str]]] = defaultdict(dict)
    for address, sources in _group_sources(links).items():
        sites[address.site][address] = sources
    targets = []
    for site, sources_by_address in sites.items():
        if len(linkers := set().union(*sources_by_address.values())) < min_linkers:
            continue
        variant_counts: dict[str, int] = defaultdict(int)
        # Links to the home page determine its URL variant. If there are none, all links do.
        home_links = [address for address in sources_by_address if address.page == site]
        for address in home_links or sources_by_address:
            url = address.url if address.page == site else address.home_url
            variant_counts[url] += len(sources_by_address[address])
        url = get_most_frequent_variant(variant_counts)
        home_page = scope.get_address(url)
        if home_page.kind is AddressKind.EXCLUDED or home_page.site != site:
            url = _select_url(sources_by_address)  # the home page cannot represent the site
        targets.append(Target(site, url, linkers))
    return targets


def _select_url(sources: dict[Address, list[str]]) -> str:
    return get_most_frequent_variant({link.url: len(sites) for link, sites in sources.items()})


def _group_sources(links: Iterable[tuple[str, Address]]) -> dict[Address, list[str]]:
    sources = defaultdict(list)
    for source, address in links:
        sources[address].append(source)
    return sources


def get_tie_break_key(tie_break: TieBreak) -> Callable[[str], str]:
    """Return the sort key for the names of sites that have equal counts."""
    return _hash_site if tie_break == "hash" else str


def _hash_site(site: str) -> str:
    return sha256(site.encode()).hexdigest()


def rank_by_site(targets: Iterable[Target], tie_break: TieBreak) -> list[list[Target]]:
    """Return `targets` grouped by site, both in descending order of distinct linking sites."""
    sites = defaultdict(list)
    for target in targets:
        sites[target.site].append(target)

    tie_break_key = get_tie_break_key(tie_break)

    def count_linkers(site: str) -> int:
        return len(set().union(*[target.linkers for target in sites[site]]))

    return [
        sorted(sites[site], key=lambda target: (-len(target.linkers), target.url))
        for site in sorted(sites, key=lambda site: (-count_linkers(site), tie_break_key(site)))
    ]

"""Recounts an earlier network with the site moves and merges that later crawls recorded."""

from collections.abc import Sequence
from copy import replace

from msgspec import structs

from analysis.results.network import Network
from analysis.results.network_builder import rank_actors
from analysis.urls.canonicalization import Address


def remap_sites(
    network: Network, later_networks: Sequence[Network]
) -> tuple[Network, dict[str, str]]:
    """Return `network` with the site names of `later_networks`, and the renames in its core."""
    sites = network.collect_sites() if later_networks else set()
    site_mapping = {}
    for site in sorted(sites):
        name = site
        for later_network in later_networks:
            name = later_network.get_actor(name) or name
        if name != site:
            site_mapping[site] = name
    if not site_mapping:
        return network, {}
    network = _rename_sites(network, site_mapping)
    core = {actor.site for actor in network.core}
    return network, {site: name for site, name in site_mapping.items() if name in core}


def _rename_sites(network: Network, site_mapping: dict[str, str]) -> Network:
    """Apply `site_mapping`, drop the links that become internal, and rank the actors again."""

    def rename_address(address: Address) -> Address:
        name = site_mapping.get(address.site)
        return structs.replace(address, site=name) if name else address

    resolved_pages = []
    for old_site, page in network.iter_pages():
        site = site_mapping.get(old_site, old_site)
        targets = {
            index: target
            for index, target in enumerate(map(rename_address, page.targets))
            if target.site != site
        }
        is_unchanged = tuple(targets.values()) == page.targets
        resolved_pages.append((site, page if is_unchanged else page.copy_with_targets(targets)))
    core_pages = list(map(rename_address, network.core_pages))
    return rank_actors(
        replace(
            network, site_mapping=site_mapping, core_pages=core_pages, resolved_pages=resolved_pages
        )
    )

"""The graph that is drawn and measured: nodes in rank order, and weighted ties."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from analysis.errors import UserError
from analysis.results.completeness import classify_pages
from analysis.results.network import Network
from analysis.urls.hosts import format_site_name

type Pair = tuple[str, str]


class Node(NamedTuple):
    key: str
    name: str
    site: str
    url: str
    title: str
    inlinks_by_site: int
    inlinks_by_page: int
    inlinks_crawled: int
    is_seed: bool
    tag: str
    sites: tuple[str, ...] = ()  # display names: its own if it is labelled, and merged sites
    fetch_status: str = ""  # a FetchStatus, or empty for a node that this crawl lacks


@dataclass(frozen=True)
class Graph:
    nodes: list[Node]
    ties: dict[Pair, int]

    @cached_property
    def neighbours(self) -> dict[str, list[str]]:
        """Each node's predecessors and successors. A mutual tie appears twice."""
        neighbours: dict[str, list[str]] = {node.key: [] for node in self.nodes}
        for source, target in self.ties:
            neighbours[source].append(target)
            neighbours[target].append(source)
        return neighbours

    def take_top(self, node_count: int) -> Graph:
        """Return the subgraph of the first `node_count` nodes."""
        return self.build_subgraph(self.nodes[:node_count])

    def build_subgraph(self, nodes: list[Node]) -> Graph:
        """Return the subgraph induced by `nodes`."""
        keys = {node.key for node in nodes}
        ties = {
            pair: weight
            for pair, weight in self.ties.items()
            if pair[0] in keys and pair[1] in keys
        }
        return Graph(nodes, ties)

    def compute_undirected_weights(self) -> dict[tuple[int, int], float]:
        """Return the undirected weight of each pair of node indexes.

        Weights are logarithmic, since one footer link can repeat on every page.
        """
        index_by_key = {node.key: index for index, node in enumerate(self.nodes)}
        weights: dict[tuple[int, int], float] = {}
        for (source, target), weight in self.ties.items():
            source_index, target_index = index_by_key[source], index_by_key[target]
            pair = (
                (source_index, target_index)
                if source_index < target_index
                else (target_index, source_index)
            )
            weights[pair] = weights.get(pair, 0) + 1 + math.log(weight)
        return weights

    def compute_specificity(self, ties: dict[Pair, int]) -> dict[Pair, float]:
        """Return (observed − expected) / √expected for `ties`. Expected is out × in / total."""
        out_weights: Counter[str] = Counter()
        in_weights: Counter[str] = Counter()
        for (source, target), weight in self.ties.items():
            out_weights[source] += weight
            in_weights[target] += weight
        total = out_weights.total()
        scores = {}
        for (source, target), weight in ties.items():
            expected = out_weights[source] * in_weights[target] / total
            scores[source, target] = (weight - expected) / math.sqrt(expected)
        return scores


def build_site_graph(network: Network) -> Graph:
    """Return the graph of the core sites of `network`."""
    sites: dict[str | None, list[str]] = defaultdict(list)
    for row in network.options.actors.rows:
        if row.merge_into or row.name:
            sites[network.get_actor(row.site)] += (
                format_site_name(row.site),
                format_site_name(row.actor),
            )
    nodes = [
        Node(
            actor.site,
            actor.name or format_site_name(actor.site),
            actor.site,
            actor.url,
            actor.title,
            actor.inlinks_by_site,
            actor.inlinks_by_page,
            actor.inlinks_crawled,
            actor.is_seed,
            actor.tag,
            tuple(dict.fromkeys(sites.get(actor.site, ()))),
            actor.fetch_status,
        )
        for actor in network.core
    ]
    return Graph(nodes, network.core_ties)


def build_page_graph(network: Network) -> Graph:
    """Return the graph of the core pages of `network`, a co-link result with by=page."""
    if not network.options.keeps_pages:
        raise UserError("nodes=pages requires a co-link crawl with by=page.")
    core_pages = {address.page: address for address in reversed(network.core_pages)}
    core = {actor.site: actor for actor in network.core}
    linkers: dict[str, list[str]] = defaultdict(list)
    titles, ties = {}, {}
    for site, page in network.iter_pages():
        source = page.address.page
        titles[source] = page.title
        for target in page.targets:
            if target.page in core_pages:
                linkers[target.page].append(site)
                if source in core_pages:
                    ties[source, target.page] = 1
    seeds = {end.page for end in map(network.resolve_link, network.seed_addresses) if end}
    nodes = []
    for key, address in core_pages.items():
        core_linkers = [site for site in linkers[key] if site in core]
        counts = len(set(core_linkers)), len(core_linkers), len(linkers[key])
        details = address.site, address.url, titles.get(key, "")
        fetched_page = network.pages.get(key)
        status = classify_pages([fetched_page] if fetched_page else [], network.redirects)
        tag = core[address.site].tag
        nodes.append(
            Node(key, format_site_name(key), *details, *counts, key in seeds, tag, (), status)
        )
    nodes.sort(
        key=lambda node: (
            -node.inlinks_by_site,
            -node.inlinks_by_page,
            -node.inlinks_crawled,
            node.key,
        )
    )
    return Graph(nodes, dict(sorted(ties.items())))

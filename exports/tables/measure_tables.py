"""The core's measures as tables."""

from collections.abc import Mapping

from analysis.graphs.community_detection import NO_CLUSTER
from analysis.graphs.metrics import (
    GroupLinks,
    aggregate_group_links,
    compute_density,
    compute_reciprocity,
)
from analysis.urls.hosts import format_site_name, get_domain_type
from exports.tables.dataset import Dataset
from exports.tables.network_tables import Table, infer_columns, make_text_columns

_UNTAGGED = "(no tag)"
_COUNT_COLUMNS = "inlinks_by_site", "inlinks_by_page", "inlinks_crawled", "outlinks_by_site"


def build_measures_table(data: Dataset) -> Table:
    """Return the measures of each core site of `data`, which are also its node attributes."""
    centrality = data.betweenness
    columns = {"site": str, "pagerank": float, "betweenness": float, "betweenness_is_exact": bool}
    columns |= {"cluster": int, **dict.fromkeys(_COUNT_COLUMNS, int), "is_seed": bool}
    rows = (
        (
            format_site_name(actor.site),
            _round_score(data.pagerank[actor.site]),
            _round_score(centrality.scores[actor.site]),
            centrality.is_exact,
            data.clusters[actor.site],
            *(getattr(actor, column) for column in _COUNT_COLUMNS),
            actor.is_seed,
            get_domain_type(actor.site),
            actor.name or format_site_name(actor.site),
            *(actor.tag, actor.country, actor.url, actor.title, actor.fetch_status),
        )
        for actor in data.network.core
    )
    string_columns = make_text_columns(
        "domain_type", "label", "tag", "country", "url", "title", "fetch_status"
    )
    note = (
        f"Betweenness is estimated from the paths that start at {centrality.source_count:,} "
        f"of the {centrality.candidate_count:,} sites that give ties."
    )
    return Table({**columns, **string_columns}, rows, "" if centrality.is_exact else note)


def build_summary_table(data: Dataset) -> Table:
    """Return the totals of `data` as one row, so that several crawls can be concatenated."""
    graph = data.graph
    counts = {
        "core_sites": len(graph.nodes),
        "periphery_sites": len(data.network.actors) - len(graph.nodes),
        "ties": len(graph.ties),
        "links": sum(graph.ties.values()),
        "isolates": len(graph.nodes) - len({site for tie in graph.ties for site in tie}),
        "clusters": len(set(data.clusters.values()) - {NO_CLUSTER}),
    }
    shares = {"density": compute_density(graph), "reciprocity": compute_reciprocity(graph)}
    columns = make_text_columns("title") | dict.fromkeys(counts, int)
    rounded_shares = (share and _round_score(share) for share in shares.values())
    row = data.result.title, *counts.values(), *rounded_shares, data.result.legend
    return Table(columns | dict.fromkeys(shares, float | None) | make_text_columns("legend"), [row])


def build_domain_type_links_table(data: Dataset) -> Table:
    """Return the core ties of `data`, summed between domain types."""
    return _build_group_links_table(
        data, {node.key: get_domain_type(node.site) for node in data.graph.nodes}
    )


def build_tag_links_table(data: Dataset) -> Table:
    """Return the core ties of `data`, summed between tags."""
    return _build_group_links_table(
        data, {node.key: node.tag or _UNTAGGED for node in data.graph.nodes}
    )


def _build_group_links_table(data: Dataset, groups: Mapping[str, str]) -> Table:
    rows = (
        row._replace(share=_round_score(row.share), expected=_round_score(row.expected))
        for row in aggregate_group_links(data.graph, groups)
    )
    return Table(infer_columns(GroupLinks), rows)


def _round_score(value: float) -> float:
    """Round to 8 digits. Later digits differ between processors, and between equal scores."""
    return float(f"{value:.8g}")

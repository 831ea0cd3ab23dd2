"""Actors ranked by one count, and their ties as lists and matrices."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from analysis.results.network import Actor
from analysis.urls.hosts import format_site_name
from exports.tables.dataset import Dataset
from exports.tables.network_tables import Table, make_text_columns

MAX_MATRIX_SITES = 2000  # 4 million cells. For 50,000 sites the file would be 5 GB of zeros


def build_ranking_table(data: Dataset, count_column: str) -> Table:
    """Return all actors ranked by `count_column`. Equal counts share a rank: 1, 2, 2, 4."""
    actors = sorted(
        data.network.actors, key=lambda actor: (-getattr(actor, count_column), actor.site)
    )
    ranks: dict[int, int] = {}
    rows = []
    for position, actor in enumerate(actors, 1):
        value = getattr(actor, count_column)
        actor_cells = actor.role, actor.url, actor.title, actor.name, actor.tag
        rows.append(
            (ranks.setdefault(value, position), format_site_name(actor.site), value, *actor_cells)
        )
    columns = {"rank": int, "site": str, count_column: int}
    return Table(columns | make_text_columns("role", "url", "title", "name", "tag"), rows)


def build_all_ties_table(data: Dataset) -> Table:
    """Return the ties among all actors of `data`, with the role of each end."""
    roles = {actor.site: actor.role for actor in data.network.actors}
    rows = (
        (format_site_name(source), format_site_name(target), weight, roles[source], roles[target])
        for (source, target), weight in data.network.ties.items()
    )
    columns = {"source": str, "target": str, "weight": int, "source_role": str, "target_role": str}
    return Table(columns, rows)


def build_core_matrix(data: Dataset, limit: int = MAX_MATRIX_SITES) -> Table:
    """Return the adjacency matrix of the top `limit` core actors of `data`."""
    return _build_matrix(data, data.network.core, limit, "core_ties")


def build_full_matrix(data: Dataset, limit: int = MAX_MATRIX_SITES) -> Table:
    """Return the adjacency matrix of the top `limit` actors of `data`."""
    return _build_matrix(data, data.network.actors, limit, "all_ties")


def _build_matrix(
    data: Dataset, actors: Sequence[Actor], limit: int, list_table_name: str
) -> Table:
    """Return the links from each row's site to each column's, for the top `limit` actors."""
    site_indices = {actor.site: index for index, actor in enumerate(actors[:limit])}

    def iter_rows() -> Iterator[tuple[str | int, ...]]:
        outgoing_ties = defaultdict(list)
        for (source, target), weight in data.network.ties.items():
            if source in site_indices and target in site_indices:
                outgoing_ties[source].append((site_indices[target], weight))
        for site in site_indices:
            weights = [0] * len(site_indices)
            for index, weight in outgoing_ties[site]:
                weights[index] = weight
            yield format_site_name(site), *weights

    # The corner label contains a space, so it equals no site. It also records any truncation.
    corner_label, note = "from / to", ""
    if len(actors) > limit:
        corner_label += f" (top {limit} of {len(actors)} sites)"
        note = (
            f"Cut to the top {limit:,} of {len(actors):,} sites. {list_table_name} has every tie."
        )
    return Table(
        {corner_label: str} | dict.fromkeys(map(format_site_name, site_indices), int),
        iter_rows(),
        note,
    )

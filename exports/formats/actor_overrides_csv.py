"""The actors table, which the user edits and passes as the `actors` option."""

from analysis.options.actor_overrides import ActorOverride
from analysis.results.network import Actor, Network
from analysis.urls.hosts import format_site_name
from exports.output.atomic_write import Rows

DECISION_COLUMNS = "name", "tag", "country", "force", "merge_into", "split"


def build_overrides_table(network: Network) -> Rows:
    """Yield the header, the ranked actors of `network`, then the other sites of its table."""
    decisions = {row.site: row for row in network.options.actors.rows}
    yield "site", *DECISION_COLUMNS, "url", "role", "inlinks_by_site", "title"
    for actor in network.actors:
        yield _build_row(decisions.pop(actor.site, ActorOverride(actor.site)), actor)
    for row in decisions.values():
        yield _build_row(row, None)


def _build_row(row: ActorOverride, actor: Actor | None) -> tuple[object, ...]:
    # A forced-in row's URL is its start page, so it must round-trip unchanged.
    url = actor.url if actor and row.force != "in" else row.url
    actor_cells = (actor.role, actor.inlinks_by_site, actor.title) if actor else ("", "", "")
    return *format_decision_cells(row), url, *actor_cells


def format_decision_cells(row: ActorOverride) -> tuple[str, ...]:
    """Return the cells of `row` for the site and `DECISION_COLUMNS`."""
    override_cells = row.force, _format_site_cell(row.merge_into), "yes" if row.split else ""
    return _format_site_cell(row.site), row.name, row.tag, row.country, *override_cells


def _format_site_cell(site: str) -> str:
    """Add a scheme to a `site` without a dot, which would be parsed as a name."""
    return format_site_name(site) if not site or "." in site.partition("/")[0] else f"http://{site}"

"""Why a network is empty or lacks a split-off part, and what to try."""

from collections.abc import Collection
from typing import NamedTuple

from analysis.options.actor_overrides import ActorsTable
from analysis.options.network import ColinkOptions
from analysis.seed_status import SeedStatus
from analysis.urls.hosts import format_site_name
from exports.tables.crawl_result import Result

_MAX_LISTED_SPLITS = 20


class Diagnosis(NamedTuple):
    cause: str
    remedies: list[str]


def explain_empty_network(result: Result) -> Diagnosis | None:
    """Return the cause and remedies if the core of `result` has no ties, or else None."""
    network = result.network
    if network.core_ties:
        return None
    if result.is_provisional:
        return Diagnosis("The pages fetched so far give no ties.", ["Let the crawl continue."])
    options, drop_counts = network.options, network.drop_counts
    remedies = []
    ok_statuses = (
        SeedStatus.OK,
        SeedStatus.MOVED,
        *[SeedStatus.NOT_CRAWLED] * bool(network.missing_page_count),
    )
    failed_seed_count = sum(seed.outcome not in ok_statuses for seed in network.seeds)
    if failed_seed_count:
        remedies.append(
            f"Replace the seeds that gave no links ({failed_seed_count} of {len(network.seeds)}). "
            "seeds.csv says what became of each."
        )
    remedies.append("Add seeds, and start from each one's links page rather than its front page.")
    if options.depth < 3:
        remedies.append(f"Read more of each site, with depth={options.depth + 1}.")
    if (
        drop_counts.pages["page ceiling"]
        or drop_counts.sites["not visited, as max_pages was spent"]
    ):
        remedies.append("Raise max_pages or max_pages_per_site: a ceiling cut this crawl.")
    if options.links != "all":
        remedies.append("Count every link, with links=all.")

    if network.core:
        cause = "The network has no ties: no page that was read links to another site of the core."
    elif rule := options.colink_rule:
        rounds = network.rounds
        iteration = next(
            (n for n, round_stats in enumerate(rounds, 1) if not round_stats.discovered_site_count),
            1,
        )
        cause = (
            f"The network is empty: in iteration {iteration}, no {rule.by} was linked to by "
            f"{rule.threshold} or more of the sites visited."
        )
        remedies = _list_colink_remedies(rule, iteration) + remedies
    elif network.population:
        outcomes = ", ".join(
            f"{name}: {site_count:,}" for name, site_count in network.population.count_outcomes()
        )
        cause = (
            f"The census is empty: no seed passed the tests ({outcomes}), so no link was followed."
        )
        remedies = [
            "Start from sites that pass the tests. issuespider harvest lists a directory's links.",
            "Loosen the tests, or force the seeds in with an actors table.",
        ]
    elif network.selection_log:
        cause = "The network is empty: no page that was read is relevant enough."
        remedies = [
            "Give a description or examples, in the language of the pages.",
            "Start from seeds nearer to the topic, or raise max_pages.",
            "Lower min_relevance, with issuespider analyse.",
        ]
    else:
        cause = "The network is empty: every seed leads to an excluded address."
    if network.missing_page_count:
        remedies.insert(0, "Fetch the pages that this analysis lacks, with --fetch.")
    return Diagnosis(cause, remedies)


def describe_dropped_splits(table: ActorsTable, core_sites: Collection[str]) -> str:
    """Return a warning that names the parts which `table` splits off and the core lacks, or "".

    `core_sites` holds the sites of the core as they are displayed.
    """
    forced_out = table.forced_out
    parts = [
        format_site_name(row.site)
        for row in table.rows
        if row.split
        and row.site not in forced_out
        and format_site_name(row.actor) not in core_sites
    ]
    if not parts:
        return ""
    omitted_count = len(parts) - _MAX_LISTED_SPLITS
    remainder = f" and {omitted_count:,} more" if omitted_count > 0 else ""
    return (
        f"Split off, but not in the core: {', '.join(parts[:_MAX_LISTED_SPLITS])}{remainder}. "
        "A part must qualify by its own links, like any site. To keep one, force it in."
    )


def _list_colink_remedies(options: ColinkOptions, iteration: int) -> list[str]:
    remedies = []
    if options.by == "page":
        remedies.append("Use by=site, so that links to different pages of one site add up.")
    if iteration > 1:
        remedies.append(f"Stop sooner, with iterations={iteration - 1}.")
    if not options.privilege:
        remedies.append("Keep the seeds in the first iteration's result, with privilege=true.")
    if options.threshold > 2:
        remedies.append(f"Ask for fewer linking sites, with threshold={options.threshold - 1}.")
    return remedies

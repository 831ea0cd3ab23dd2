"""The sentence that says how complete a network is, and which command or button helps most."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from analysis.records import PERSISTENT_ERROR_OUTCOMES, has_transient_error
from analysis.results.completeness import (
    BUDGET_EXHAUSTED,
    CRAWL_DELAY,
    DOCUMENT_LIMIT,
    PAGE_CEILING,
    find_shrinkage,
    find_sites_at_ceiling,
    find_truncated_actors,
)
from analysis.results.network import FetchStatus
from analysis.results.summary import CompletenessText
from analysis.seed_status import SeedStatus
from exports.output.wording import format_command, format_count
from exports.tables.crawl_result import Result

_STATUS_PHRASES = {
    FetchStatus.PARTIAL: "read in part",
    FetchStatus.FAILED: "failed",
    FetchStatus.BLOCKED: "blocked",
    FetchStatus.NEEDS_RENDERING: "in need of rendering",
    FetchStatus.NOT_VISITED: "not visited",
}
_FAILED_SEED_STATUSES = (
    SeedStatus.DEAD,
    SeedStatus.DISALLOWED,
    SeedStatus.BLOCKING,
    SeedStatus.PRIVATE,
)
_CEILING_FACTOR = 4  # a remedy multiplies a ceiling by this


class _Remedy(NamedTuple):
    command: str
    flags: tuple[str, ...]
    app_action: str
    purpose: str


class _Gap(NamedTuple):
    """A cause of missing data. The remedy of the gap with the highest `site_count` is offered."""

    site_count: int
    description: str
    remedy: _Remedy | None = None


_RETRY = _Remedy(
    "retry", (), "press “Retry what failed” on the overview", "request what failed again"
)
_RENDER = _Remedy(
    "retry",
    ("--render",),
    "press “Render the sites that need scripts” on the overview",
    "read the links that scripts write",
)


def describe_completeness(result: Result, crawl_directory: Path | None = None) -> str:
    """Return the sentence for `result`. Without `crawl_directory`, its command holds no path."""
    clauses, remedy = _evaluate_result(result)
    if remedy is None:
        return _format_sentence(result, clauses)
    path = str(crawl_directory or ".")
    path = f"./{path}" if path.startswith(("-", "~")) else path
    command = format_command(["issuespider", remedy.command, path, *remedy.flags])
    location = "" if crawl_directory else " in the crawl's directory"
    return _format_sentence(result, [*clauses, f"to {remedy.purpose}, run `{command}`{location}"])


def build_completeness_text(result: Result) -> CompletenessText:
    """Return the sentence for `result` as the report has it, and as the web app shows it."""
    clauses, remedy = _evaluate_result(result)
    advice = [f"to {remedy.purpose}, {remedy.app_action}"] if remedy else []
    return CompletenessText(
        report_text=describe_completeness(result),
        app_text=_format_sentence(result, clauses + advice),
        can_render=bool(_find_unrendered_sites(result)),
    )


def _evaluate_result(result: Result) -> tuple[list[str], _Remedy | None]:
    """Return the sentence's clauses, and the remedy that concerns the most sites."""
    if result.is_provisional:  # every remedy needs a finished crawl
        return [_describe_core(result), "the crawl has not finished, so this is provisional"], None
    fetch_gaps = [gap for gap in _find_fetch_gaps(result) if gap.site_count]
    # A topical crawl has spent its budget, so `analyse --fetch` refuses it.
    ceiling_gaps = [
        gap._replace(remedy=None) if result.network.selection_log else gap
        for gap in _find_ceiling_gaps(result)
        if gap.site_count
    ]
    gaps = fetch_gaps + ceiling_gaps
    clauses = [_describe_core(result), *(gap.description for gap in gaps)]
    # A fetch error distorts every later round, so it is repaired before a ceiling is raised.
    for group in (fetch_gaps, ceiling_gaps):
        if candidates := [gap for gap in group if gap.remedy]:
            return clauses, max(candidates, key=lambda gap: gap.site_count).remedy
    if changes := _list_colink_changes(result):
        return clauses, _build_analysis_remedy("keep more sites", *changes[0])
    has_errors = result.network.failed_check_count or any(
        page.outcome in PERSISTENT_ERROR_OUTCOMES for _, page in result.network.iter_pages()
    )
    return clauses, _RETRY if has_errors and not result.archives else None


def _describe_core(result: Result) -> str:
    core = result.network.core
    if not core:
        return "The core has no sites"
    counts = Counter(actor.fetch_status for actor in core)
    complete_count = counts[FetchStatus.COMPLETE]
    status_phrases = [
        f"{counts[key]:,} {text}" for key, text in _STATUS_PHRASES.items() if counts[key]
    ]
    verb = "was" if 1 in (complete_count, len(core)) else "were"
    text = f"{complete_count:,} of {format_count(len(core), 'core site')} {verb} read in full"
    return f"{text} ({', '.join(status_phrases)})" if status_phrases else text


def _find_fetch_gaps(result: Result) -> Iterator[_Gap]:
    network = result.network
    failed_seed_count = sum(seed.outcome in _FAILED_SEED_STATUSES for seed in network.seeds)
    seeds = format_count(len(network.seeds), "seed")
    yield _Gap(failed_seed_count, f"{failed_seed_count:,} of {seeds} could not be read")

    missing_count = network.missing_page_count
    missing_text = format_count(missing_count, "page")
    if result.archives:
        yield _Gap(missing_count, f"{missing_text} could not be replayed from the archives")
    else:
        remedy = (
            None if network.selection_log else _build_analysis_remedy("fetch the missing pages")
        )
        yield _Gap(missing_count, f"the analysis lacks {missing_text}", remedy)

    failed_count = len(
        {
            site
            for site, page in network.iter_pages()
            if has_transient_error(page.outcome, page.status)
        }
    )
    description = f"requests to {format_count(failed_count, 'site')} failed"
    yield _Gap(failed_count, description, None if result.archives else _RETRY)

    shell_count = len(_find_unrendered_sites(result))
    yield _Gap(shell_count, f"scripts were not run on {format_count(shell_count, 'site')}", _RENDER)

    link_count = result.unresolved_link_count
    yield _Gap(link_count, f"{format_count(link_count, 'short link')} could not be resolved")

    host_count = network.failed_check_count
    yield _Gap(host_count, f"redirect checks on {format_count(host_count, 'host')} failed")


def _find_unrendered_sites(result: Result) -> set[str]:
    """Return the sites that `retry --render` would render."""
    if result.archives or result.renders_shells or result.network.options.render:
        return set()
    return {site for site, page in result.network.iter_pages() if page.needs_rendering}


def _find_ceiling_gaps(result: Result) -> Iterator[_Gap]:
    network = result.network
    options, drop_counts = network.options, network.drop_counts

    def build_gap(count: int, option: str, effect: str, noun: str = "site") -> _Gap:
        value = getattr(options, option) * _CEILING_FACTOR
        remedy = _build_analysis_remedy(f"raise {option}", option, value)
        return _Gap(count, f"{option} {effect.format(format_count(count, noun))}", remedy)

    reasons = find_truncated_actors(network)
    reason_counts = Counter(reasons.values())
    full_actors = set(map(network.get_actor, find_sites_at_ceiling(network)))
    full_count = sum(reasons.get(actor or "") == PAGE_CEILING for actor in full_actors)
    yield build_gap(full_count, "max_pages_per_site", "cut {} short")
    budget_count = reason_counts[PAGE_CEILING] - full_count + drop_counts.sites[BUDGET_EXHAUSTED]
    yield build_gap(budget_count, "max_pages", "cut or skipped {}")
    effect = "cut {} short because of a Crawl-delay"
    yield build_gap(reason_counts[CRAWL_DELAY], "max_visit_seconds", effect)
    count = reason_counts[DOCUMENT_LIMIT]
    yield _Gap(count, f"the document limit cut {format_count(count, 'site')} short")
    count = sum(page.is_truncated for _, page in network.iter_pages())
    yield _Gap(count, f"a size limit cut {format_count(count, 'page')} short")

    if options.colink_rule:
        count = drop_counts.sites["co-linked, but past max_colinked_sites"]
        yield build_gap(count, "max_colinked_sites", "dropped {}")
        count = drop_counts.pages["co-linked, but past max_colinked_pages"]
        yield build_gap(count, "max_colinked_pages", "dropped {}", "page")
    if options.redirect_check_limit:
        count = drop_counts.sites["not checked for a redirect, past max_redirect_checks"]
        yield build_gap(count, "max_redirect_checks", "left {} unchecked", "host")
    if network.population:
        is_full = network.population.has_reached_max_sites
        count = sum(network.population.is_pending)
        yield build_gap(count, "max_sites" if is_full else "max_pages", "left {} waiting")


def _build_analysis_remedy(purpose: str, option: str = "", value: object = "") -> _Remedy:
    """Return the remedy that analyses again with `option` set to `value`, and fetches."""
    flags = (f"--{option.replace('_', '-')}", str(value)) if option else ()
    setting = f" {option}={value} and" if option else ""
    action = f"press “Analyse again” under Curate, with{setting} fetching switched on"
    return _Remedy("analyse", (*flags, "--fetch"), action, purpose)


def _list_colink_changes(result: Result) -> list[tuple[str, object]]:
    """Return the option values that may keep a shrunken co-link network larger, the best first."""
    network = result.network
    options, shrinkage = network.options.colink_rule, find_shrinkage(network)
    if not (shrinkage and options):
        return []
    changes: list[tuple[str, object, bool]] = [
        ("iterations", shrinkage.iteration - 1, shrinkage.iteration > 1),
        ("by", "site", options.by == "page"),
        ("threshold", options.threshold - 1, options.threshold > 2),
        ("privilege", "true", not options.privilege),
        ("depth", options.depth + 1, options.depth < 3),
    ]
    return [(option, value) for option, value, is_applicable in changes if is_applicable]


def _format_sentence(result: Result, clauses: list[str]) -> str:
    """Join `clauses`, and add a second sentence if the network of `result` shrank."""
    sentence = "; ".join(clauses) + "."
    if not result.is_provisional and (shrinkage := find_shrinkage(result.network)):
        changes = ", ".join(f"{option}={value}" for option, value in _list_colink_changes(result))
        sentence += (
            f" The network shrank from {format_count(shrinkage.site_count_before, 'site')} to "
            f"{shrinkage.site_count_after} in iteration {shrinkage.iteration}: "
            f"try {f'{changes} or ' if changes else ''}more seeds."
        )
    return sentence

"""Describes a crawl's method and settings in text."""

from collections import Counter
from datetime import datetime
from functools import singledispatch
from textwrap import shorten

import msgspec

from analysis.options.network import (
    ColinkOptions,
    CrawlOptions,
    NetworkOptions,
    SnowballOptions,
)
from analysis.options.population import NO_CEILING, CensusOptions
from analysis.options.topical import TopicalOptions
from analysis.records import DISALLOWED_OUTCOMES, Outcome
from analysis.rules.site_rules import SiteRules
from exports.output.completeness_text import describe_completeness
from exports.output.wording import format_count
from exports.tables.crawl_result import Result

_MAX_LISTED_ENTRIES = 30
_MAIN_SETTINGS = "depth", "iterations", "by", "threshold", "degrees", "strategy"
_LINK_FILTER_SENTENCES = {
    "all": "",
    "visible": "Hidden links were not counted.",
    "content": "Only visible links in a page's main content were counted.",
}


def format_crawl_dates(result: Result) -> str:
    """Return the date range of `result`."""
    return format_date_range(result.started, result.finished)


def describe_dates(result: Result) -> str:
    """Return a caption's phrase for when the pages of `result` were observed."""
    verb = "Captured" if result.replayed else "Replayed" if result.archives else "Crawled"
    return f"{verb} {format_crawl_dates(result)}"


def get_later_dates(result: Result) -> dict[str, str]:
    """Return when `result` was replayed, retried and analysed, for those that apply."""
    times = {"replayed": result.replayed, "retried": result.retried, "analysed": result.analysed}
    return {name: time for name, time in times.items() if time}


def format_date_range(started: str, finished: str) -> str:
    """Return the ISO 8601 times `started` and `finished` as one date or a range of dates."""
    return " to ".join(dict.fromkeys(map(_format_date, (started, finished))))


def _format_date(iso_time: str) -> str:
    time = datetime.fromisoformat(iso_time)
    return f"{time.day} {time:%B %Y}"  # strftime has no portable unpadded day


def list_settings(result: Result) -> list[tuple[str, str]]:
    """Return the name and display value of each setting of `result`."""
    options = msgspec.structs.asdict(result.network.options)
    values = options | {
        "seeds": f"{len(options['seeds']):,}",
        "actors": options["actors"] or "none",
        "delay": f"{result.delay:g} s",
        "robots.txt": "obeyed" if result.robots_obeyed else "not obeyed",
        "user agent": result.user_agent,
        "started": result.started,
        "finished": "not yet" if result.is_provisional else result.finished,
        **get_later_dates(result),
    }
    return [
        ("mode", result.mode.name),
        *((name, format_setting_value(value)) for name, value in values.items()),
    ]


def format_settings_line(result: Result) -> str:
    """Return the mode and significant settings of `result` on one line."""
    parts = [
        f"{result.mode.label} network",
        *list_significant_settings(result.network.options),
    ]
    return " · ".join(parts + ["incomplete"] * bool(result.network.missing_page_count))


def list_significant_settings(options: CrawlOptions) -> list[str]:
    """Return "name: value" for the main `options`, and for any that is not at its default."""
    parts = [f"seeds: {len(options.seeds):,}"]
    for field in msgspec.structs.fields(options):
        value = getattr(options, field.name)
        is_significant = value != field.default or (
            field.name in _MAIN_SETTINGS and value != NO_CEILING
        )
        if is_significant and field.name not in ("seeds", "allow_private"):
            is_counted = isinstance(value, tuple) and field.name != "keywords"
            value_text = f"{len(value):,} listed" if is_counted else format_setting_value(value)
            parts.append(f"{field.name}: {shorten(value_text, 60, placeholder='…')}")
    return parts


def format_setting_value(value: object) -> str:
    """Return an option's `value` as display text."""
    if isinstance(value, tuple):
        overflow = [f"and {len(value) - _MAX_LISTED_ENTRIES:,} more"] * (
            len(value) > _MAX_LISTED_ENTRIES
        )
        return " ; ".join([*value[:_MAX_LISTED_ENTRIES], *overflow]) or "none"
    if isinstance(value, SiteRules):
        return "none" if value == SiteRules() else "custom"
    if value in (None, "", NO_CEILING):
        return "none"
    return str(value).lower() if isinstance(value, bool) else str(value)


def build_methods_paragraph(result: Result) -> str:
    """Return a paragraph on `result` for the methods section of a paper."""
    network = result.network
    options = network.options
    missing_count = network.missing_page_count
    source = "from web archives (WARC), " if result.archives else ""
    period = "captured " * bool(result.replayed) + format_crawl_dates(result)
    total_limit_text = f" and {options.max_pages:,} in all" * (options.max_pages < NO_CEILING)
    unit = "host name" if options.sites == "host" else "registered domain"
    levels = f"{format_count(options.depth, 'level')}, the start pages being the first,"
    depth_text = f"Each was read to {levels}"
    if options.has_single_page_visits:
        depth_text = "Links were followed" + f" to {levels}" * (options.depth < NO_CEILING)
    check_limit = options.redirect_check_limit
    sentences = [
        "Provisional: the crawl has not completed this method." if result.is_provisional else "",
        f"We collected hyperlinks {source}with issuespider {result.version} ({period}), "
        f"starting from {format_count(len(options.seeds), 'seed URL')}.",
        f"We analysed the stored pages again on {_format_date(result.analysed)}, "
        "with the settings given here."
        if result.analysed
        else "",
        f"We requested what had failed again on {_format_date(result.retried)}."
        if result.retried
        else "",
        _describe_mode(options),
        _describe_tie_break(result),
        f"A site was a {unit}, or an account on a platform.",
        f"{depth_text} within ceilings of "
        f"{format_count(options.max_pages_per_site, 'page')} a site{total_limit_text}.",
        f"The crawler {'obeyed' if result.robots_obeyed else 'did not obey'} robots.txt, and "
        "counted a link once for each pair of pages, after following known redirects.",
        f"Before counting, it checked up to {format_count(check_limit, 'linked host')} "
        "a round for a redirect, the most linked first."
        if check_limit
        else "",
        _describe_exclusions(options),
        f"We extended its site rules with {options.site_rules} of our own."
        if options.site_rules
        else "",
        "Pages were read in a browser, with their scripts run." if options.render else "",
        "Pages that need scripts to show their content were read in a browser."
        if result.renders_shells and not options.render
        else "",
        "Links in a site's PDF documents were counted too." if options.read_documents else "",
        _LINK_FILTER_SENTENCES[options.links],
        "" if options.count_nofollow else "Links marked nofollow, ugc or sponsored were left out.",
        f"Links from {format_count(len(options.ignore_links_from), 'listed address')} were ignored."
        if options.ignore_links_from
        else "",
        "Actors were named, merged or chosen by our own table." if options.actors else "",
        _describe_pages(result),
        f"The core has {format_count(len(network.core), 'site')} and "
        f"{format_count(len(network.core_ties), 'directed tie')}.",
        "Actors are ranked by the number of core sites that link to them.",
        f"The analysis is incomplete, as it calls for {format_count(missing_count, 'page')} "
        "that the crawl never requested."
        if missing_count and not result.archives
        else "",
        describe_completeness(result),
    ]
    return " ".join(filter(None, sentences))


def _describe_tie_break(result: Result) -> str:
    """Describe the order of equal counts, if a ceiling truncated a ranking."""
    network = result.network
    is_truncated = any("max_" in reason for reason in +network.drop_counts.sites)
    if not (is_truncated or (network.population and any(network.population.is_pending))):
        return ""
    is_hashed = network.options.tie_break == "hash"
    order_text = "by the SHA-256 hash of their names" if is_hashed else "by name"
    return f"At a ceiling, sites with equal counts were ordered {order_text}."


def _describe_exclusions(options: NetworkOptions) -> str:
    custom_text = f"{format_count(len(options.exclude), 'address')} of our own choosing"
    if not options.default_exclusions:
        return f"We excluded {custom_text}." if options.exclude else ""
    return (
        "We applied issuespider's default exclusion list (search engines, share buttons and "
        f"similar services){f', and also excluded {custom_text}' if options.exclude else ''}."
    )


def _describe_pages(result: Result) -> str:
    outcomes = Counter(page.outcome for _, page in result.network.iter_pages())
    read_count = outcomes.pop(Outcome.READ, 0)
    disallowed_count = sum(outcomes.pop(outcome, 0) for outcome in DISALLOWED_OUTCOMES)
    # Redirects and files are no failures, and the others were never requested.
    ignored_outcomes = Outcome.REDIRECT, Outcome.FILE, Outcome.MISSING, Outcome.PRIVATE
    failed_count = sum(
        count for outcome, count in outcomes.items() if outcome not in ignored_outcomes
    )
    parts = [f"The crawl read {format_count(read_count, 'page')}"]
    parts += [f"{failed_count:,} more could not be read"] * bool(failed_count)
    parts += [
        f"robots.txt kept it from requesting {format_count(disallowed_count, 'page')}"
    ] * bool(disallowed_count)
    return "; ".join(parts) + "."


@singledispatch
def _describe_mode(options: NetworkOptions) -> str:
    return "By inter-actor analysis, the core is the seeds' own sites."


@_describe_mode.register
def _describe_colink(options: ColinkOptions) -> str:
    ceiling = f"at most {format_count(options.max_colinked_sites, 'site')}"
    if options.by == "page":
        ceiling += f" and {format_count(options.max_colinked_pages, 'page')} in each"
    return (
        f"We ran {format_count(options.iterations, 'iteration')} of co-link analysis: the "
        f"{options.by}s that at least {format_count(options.threshold, 'different site')} "
        f"of the current set linked to became the next set ({ceiling})."
        + " The seeds were added to the first iteration's result." * options.privilege
        + " The last set's sites are the core, and were visited once more for their links."
    )


@_describe_mode.register
def _describe_snowball(options: SnowballOptions) -> str:
    return (
        "By snowball sampling, the core is the sites within "
        f"{format_count(options.degrees, 'link')} of the seeds. The outermost sites were not "
        "visited."
    )


@_describe_mode.register
def _describe_census(options: CensusOptions) -> str:
    criteria = [
        f"had the language code {' or '.join(options.language)}" * bool(options.language),
        "were blogs" * options.blogs,
        f"used one of {format_count(len(options.keywords), 'keyword')}" * bool(options.keywords),
        f"had a probability of at least {options.min_probability:g} by our classifier"
        * bool(options.model),
        "passed our screening classifier" * bool(options.reject_model),
    ]
    criteria_text = " and ".join(filter(None, criteria)) or "could be read"
    order_text = "breadth first" if options.order == "breadth" else "the most linked first"
    return (
        f"We took a census of up to {format_count(options.max_sites, 'site')} in waves, "
        f"{order_text}. The core is the sites that {criteria_text}, and only their links were "
        "followed."
        + " A block of links that recurred over one platform's blogs was counted once."
        * (not options.count_blocks)
    )


@_describe_mode.register
def _describe_topical_crawl(options: TopicalOptions) -> str:
    topic_inputs = [
        f"the keywords “{', '.join(options.keywords)}”" * bool(options.keywords),
        "a description" * bool(options.description),
        format_count(len(options.examples), "example page") * bool(options.examples),
    ]
    batch = f", {options.batch:,} pages at a time" * (options.batch > 1)
    return (
        f"We ran a topical crawl with the strategy “{options.strategy}”{batch}, from "
        f"{' and '.join(filter(None, topic_inputs))}. The core is the sites that have a page with "
        f"a relevance of at least {options.min_relevance:g}."
    )

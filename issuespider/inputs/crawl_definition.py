"""Build a crawl's definition from its arguments and from the stored crawl that it continues."""

import difflib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import msgspec

from analysis.errors import UserError, attribute_errors
from analysis.modes.registry import ALL_MODES, Mode
from analysis.options.network import CrawlOptions
from analysis.rules.site_rules import SiteRules, load_default_rules, merge_rules
from analysis.urls.canonicalization import AddressKind, Identifier, get_identifier
from analysis.urls.exclusions import normalize_entry
from analysis.urls.hosts import format_site_name
from analysis.urls.scope import Scope
from issuespider.inputs.lists import load_default_exclusions
from issuespider.inputs.option_parser import get_declared_options
from issuespider.inputs.option_reader import read_options
from issuespider.inputs.readers.actors import ActorsFile, read_actors
from issuespider.inputs.seeds import ExtractedSeeds, SkippedLine, read_seeds
from issuespider.storage.page_store import CrawlHeader, PageStore
from issuespider.storage.result_loader import build_scope, get_actors_table

_RULE_OPTIONS = "site_rules", "method_version"
_MAX_SITE_WARNINGS = 5


@dataclass
class CrawlDefinition:
    options: CrawlOptions
    seeds: ExtractedSeeds
    actors: ActorsFile
    default_exclusions: tuple[str, ...]
    default_rules: SiteRules
    scope: Scope

    def list_unknown_site_warnings(self, store: PageStore) -> list[str]:
        """Warn of the sites in the actors table that no page in `store` is on or links to.

        Sites past `_MAX_SITE_WARNINGS` are counted in one last warning.
        """
        rows = get_actors_table(self.options).rows
        unmatched_sites = {site for row in rows for site in (row.site, row.actor)} - store.sites
        known_sites = set(store.sites)
        for page in store.iter_pages() if unmatched_sites else ():
            urls = page.addresses.splitlines() if self.scope.splits else []
            urls += [link.url for link in page.links] + [page.redirect or page.url]
            known_sites.update(self.scope.get_address(url).site for url in urls)
            if unmatched_sites <= known_sites:
                break
        unmatched_sites -= known_sites | {
            self.scope.get_address(url).site for url in self.options.seeds
        }
        # A typo matters most in a row that changes the network, so those rows come first.
        structural_rows = (row for row in rows if row.force or row.merge_into or row.split)
        structural_sites = {site for row in structural_rows for site in (row.site, row.actor)}
        lines = self.actors.line_numbers
        sites = sorted(
            unmatched_sites,
            key=lambda site: (site not in structural_sites, lines.get(site, 0), site),
        )
        warnings = []
        for site in sites[:_MAX_SITE_WARNINGS]:
            # Comparing with every name is slow, and a typo seldom changes the first letter.
            candidates = [name for name in known_sites if name[0] == site[0]]
            matches = difflib.get_close_matches(site, candidates, n=1, cutoff=0.8)
            suggestion = f"Did you mean {format_site_name(matches[0])}?" if matches else ""
            message = (
                f"no page of this crawl is on {format_site_name(site)} or links to it. {suggestion}"
            )
            warnings.append(self.actors.format_message(lines.get(site), message.strip()))
        if len(sites) > _MAX_SITE_WARNINGS:
            summary = f"{len(sites):,} sites in all are absent from this crawl."
            warnings.append(self.actors.format_message(None, summary))
        return warnings


def read_definition(
    mode: Mode, arguments: Mapping[str, Any], previous_header: CrawlHeader | None = None
) -> CrawlDefinition:
    """Return the definition that `arguments` give `mode`, with defaults from `previous_header`."""
    stored_options = (
        msgspec.structs.asdict(msgspec.convert(previous_header.options, mode.options))
        if previous_header
        else {}
    )
    retained_options = {
        name: value for name, value in stored_options.items() if arguments.get(name) is None
    }
    # Seeds, list entries and the actors table are parsed with the rules, so those come first.
    rule_options = _read_rule_options(arguments, retained_options)
    version = rule_options.method_version
    # The default lists depend on `method_version`, so a stored copy needs the same version.
    snapshot = previous_header if stored_options.get("method_version") == version else None
    rules = (snapshot and snapshot.shipped_rules) or load_default_rules(version)
    merged_rules = merge_rules(rules, rule_options.site_rules)
    identifier = get_identifier(merged_rules.hosts, version)
    if any(stored_options.get(name) != getattr(rule_options, name) for name in _RULE_OPTIONS):
        for name, option in get_declared_options(mode.options).items():
            if option.holds_entries and name in retained_options:
                retained_options[name] = _normalize_entries(retained_options[name], identifier)
    retained_options |= {name: getattr(rule_options, name) for name in _RULE_OPTIONS}
    if previous_header and "seeds" in retained_options:
        invalid_lines = [SkippedLine(*line) for line in previous_header.unusable_seed_lines]
        seeds = ExtractedSeeds({url: url for url in retained_options["seeds"]}, invalid_lines)
    elif arguments.get("seeds"):
        with attribute_errors("seeds"):
            seeds = read_seeds(arguments["seeds"], identifier)
    else:
        raise UserError(
            f"{mode.name} needs seeds: URLs, or a file that holds them.", option="seeds"
        )
    actors = (
        ActorsFile(retained_options["actors"]) if "actors" in retained_options else ActorsFile()
    )
    actors_option = {"actors": actors.table} if "actors" in mode.options.__struct_fields__ else {}
    options = read_options(
        mode.options,
        arguments,
        identifier,
        **retained_options | actors_option | {"seeds": seeds.urls},
    )
    if arguments.get("actors") is not None:
        with attribute_errors("actors"):
            actors = read_actors(arguments["actors"], options.sites, merged_rules, version)
        options = msgspec.structs.replace(options, actors=actors.table)
    exclusions: tuple[str, ...] = ()
    if options.link_options and options.link_options.default_exclusions:
        exclusions = (snapshot.shipped_exclusions if snapshot else ()) or load_default_exclusions(
            identifier
        )
    definition = CrawlDefinition(
        options, seeds, actors, exclusions, rules, build_scope(options, exclusions, rules)
    )
    _require_seeds(mode, definition)
    _validate_forced_actors(definition)
    return definition


def _read_rule_options(
    arguments: Mapping[str, Any], stored_options: Mapping[str, Any]
) -> CrawlOptions:
    """Return options with only `_RULE_OPTIONS` set, from `arguments` or `stored_options`."""
    rule_arguments = {name: arguments.get(name) for name in _RULE_OPTIONS}
    parsed_options = {
        name: stored_options[name] for name in _RULE_OPTIONS if name in stored_options
    }
    return read_options(CrawlOptions, rule_arguments, seeds=(), **parsed_options)


def _normalize_entries(entries: tuple[str, ...], identifier: Identifier) -> tuple[str, ...]:
    return tuple(sorted({normalize_entry(entry, identifier) for entry in entries}))


def list_changed_options(
    options: CrawlOptions, other_options: CrawlOptions, separator: str
) -> list[str]:
    """Return the `options` that differ from `other_options`, scalars with `separator` and value."""
    return [
        f"{name}{separator}{str(value).lower()}" if isinstance(value, int | str) else name
        for name, value in msgspec.structs.asdict(options).items()
        if value != getattr(other_options, name)
    ]


def _require_seeds(mode: Mode, definition: CrawlDefinition) -> None:
    seeds = list(map(definition.scope.get_address, definition.options.seeds))
    excluded_seeds = [seed for seed in seeds if seed.kind is AddressKind.EXCLUDED]
    actors_table = get_actors_table(definition.options)
    merges, forced_out = actors_table.merges, actors_table.forced_out
    # A short link may lead to any site.
    sites = {
        seed.page if seed.kind is AddressKind.SHORTENER else merges.get(seed.site, seed.site)
        for seed in seeds
        if seed.kind is not AddressKind.EXCLUDED
    }
    options = definition.options
    # An evaluation, which is no registered mode, has a budget for each of its topics.
    has_one_budget = options.link_options and mode.name in ALL_MODES
    seed_count, max_pages = len(seeds) - len(excluded_seeds), getattr(options, "max_pages", 0)
    if has_one_budget and options.method_version > 1 and seed_count > max_pages:
        raise UserError(
            f"There are {seed_count:,} seeds, but max_pages is {max_pages:,}. Each seed needs a "
            "page, so raise max_pages or give fewer seeds.",
            option="max_pages",
        )
    min_site_count = mode.min_seed_sites
    if len(sites) < min_site_count:
        requirement = (
            "a seed" if min_site_count == 1 else f"seeds on at least {min_site_count} sites"
        )
        lines = [f"{mode.name} needs {requirement}, and got {len(sites)}."]
        for seed in excluded_seeds[:5]:
            reason = "forced out" if seed.site in forced_out else "on the exclusion list"
            lines.append(f"  {reason}: {seed.url}")
        lines += [f"  {line}" for line in definition.seeds.skipped_lines[:5]]
        raise UserError("\n".join(lines), option="seeds")


def _validate_forced_actors(definition: CrawlDefinition) -> None:
    for row in get_actors_table(definition.options).forced_in:
        if definition.scope.get_address(row.address).kind is AddressKind.EXCLUDED:
            message = (
                f"{format_site_name(row.site)} is forced in, but {row.address} is excluded. "
                "Change the row, exclude or default_exclusions."
            )
            raise definition.actors.build_error(
                definition.actors.line_numbers.get(row.site), message, "force"
            )

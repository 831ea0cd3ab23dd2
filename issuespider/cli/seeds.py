"""The commands that prepare a crawl: harvest, check, exclusions and site-rules."""

import argparse
import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

from analysis.errors import UserError
from analysis.options.network import NetworkOptions
from analysis.rules.site_rules import (
    METHOD_VERSION,
    load_default_rules,
    merge_rules,
    read_default_rules_text,
)
from analysis.seed_status import SeedStatus
from analysis.urls.canonicalization import Identifier, get_identifier
from analysis.urls.parsing import parse_url
from issuespider.cli.arguments import (
    Subparsers,
    add_command,
    add_options,
    add_settings,
    extract_options,
    extract_settings,
)
from issuespider.inputs.option_parser import RunOptions

if TYPE_CHECKING:
    from issuespider.inputs.seeds import ExtractedSeeds

_FETCH_OPTIONS = {
    *("allow_private", "exclude", "default_exclusions", "site_rules"),
    *("speed", "delay", "contact"),
}
_USABLE_STATUSES = SeedStatus.OK, SeedStatus.MOVED


def add_commands(commands: Subparsers) -> None:
    """Add `harvest`, `check`, `exclusions` and `site-rules` to `commands`."""
    harvest_parser = add_command(
        commands, "harvest", "List the URLs in a file, a text or a page", _run_harvest
    )
    harvest_parser.add_argument(
        "sources",
        nargs="*",
        metavar="SOURCE",
        help="A file, pasted text, or the URL of a page whose outlinks to list; by default stdin",
    )
    check_parser = add_command(commands, "check", "Report which seeds a crawl can use", _run_check)
    check_parser.add_argument(
        "sources", nargs="*", metavar="SEEDS", help="URLs or files; by default stdin"
    )
    add_options(harvest_parser, NetworkOptions, RunOptions, only=_FETCH_OPTIONS)
    add_options(check_parser, NetworkOptions, RunOptions, only=_FETCH_OPTIONS | {"seeds"})
    check_parser.add_argument(
        "--output", type=Path, metavar="FILE", help="Also write a new CSV file"
    )
    add_settings(harvest_parser)
    add_settings(check_parser)
    add_command(commands, "exclusions", "Print the default exclusion list", _print_exclusions)
    add_command(commands, "site-rules", "Print the default site rules", _print_site_rules)


def _run_harvest(arguments: argparse.Namespace) -> int:
    from issuespider.inputs.seeds import ExtractedSeeds

    page_urls = [source for source in arguments.sources if _is_single_url(source)]
    other_sources = [source for source in arguments.sources if source not in page_urls]
    identifier = _read_identifier(arguments)
    extracted = (
        _read_sources(other_sources, identifier)
        if other_sources or not page_urls
        else ExtractedSeeds(identifier=identifier)
    )
    if page_urls:
        from issuespider.tools.seed_check import fetch_outlinks

        urls, seeds = fetch_outlinks(
            page_urls, extract_options(arguments), extract_settings(arguments)
        )
        for seed in seeds:
            if seed.outcome not in _USABLE_STATUSES:
                print(f"{seed.url}: {seed.outcome}: {seed.detail}", file=sys.stderr)
        for url in urls:
            extracted.add_url(url)
    sys.stdout.writelines(f"{url}\n" for url in extracted.urls)
    counts = (
        len(extracted.urls),
        extracted.duplicate_count,
        len(extracted.skipped_lines),
    )
    print("URLs: {:,}. Duplicates: {:,}. Lines not used: {:,}.".format(*counts), file=sys.stderr)
    return 0 if extracted.urls else 1


def _run_check(arguments: argparse.Namespace) -> int:
    from exports.output.atomic_write import write_csv
    from issuespider.runtime.terminal import print_table
    from issuespider.tools.seed_check import check_seeds

    options = extract_options(arguments)
    seed_sources = options.pop("seeds", [])
    sources = [
        *arguments.sources,
        *([seed_sources] if isinstance(seed_sources, str) else seed_sources),
    ]
    extracted = _read_sources(sources, _read_identifier(arguments))
    if not extracted.urls:
        raise UserError("There are no seeds to check.")
    if arguments.output and arguments.output.exists():
        raise UserError(f"{arguments.output} exists. Choose another --output.")
    seeds = check_seeds(extracted.urls, options, extract_settings(arguments))
    if arguments.output:
        write_csv(arguments.output, [("url", "outcome", "detail"), *seeds])
    print_table([("url", "outcome", "detail"), *seeds])
    status_counts = Counter(seed.outcome for seed in seeds).most_common()
    print(
        ", ".join(f"{count:,} {status}" for status, count in status_counts) + ".", file=sys.stderr
    )
    return 0 if any(seed.outcome in _USABLE_STATUSES for seed in seeds) else 1


def _print_exclusions(arguments: argparse.Namespace) -> None:
    from issuespider.inputs.lists import read_default_exclusions_text

    sys.stdout.write(read_default_exclusions_text())


def _print_site_rules(arguments: argparse.Namespace) -> None:
    sys.stdout.write(read_default_rules_text())


def _read_identifier(arguments: argparse.Namespace) -> Identifier:
    from issuespider.inputs.readers.site_rules import read_site_rules

    custom_rules = read_site_rules(extract_options(arguments).get("site_rules", ""))
    return get_identifier(merge_rules(load_default_rules(), custom_rules).hosts, METHOD_VERSION)


def _is_single_url(source: str) -> bool:
    return source.lower().count("://") == len(source.split()) == 1 and bool(parse_url(source))


def _read_sources(sources: list[str], identifier: Identifier) -> ExtractedSeeds:
    from issuespider.inputs.files import MAX_FILE_BYTES
    from issuespider.inputs.seeds import ExtractedSeeds, extract_seeds, read_seeds
    from issuespider.inputs.table_reader import read_bytes

    extracted = ExtractedSeeds(identifier=identifier)
    for source in sources or ["-"]:
        if source != "-":
            source_seeds = read_seeds(source, identifier)
        else:
            if sys.stdin.isatty():
                eof_keys = "Ctrl-Z and Enter" if sys.platform == "win32" else "Ctrl-D"
                print(f"Paste the text, then press {eof_keys} on a new line.", file=sys.stderr)
            content = sys.stdin.buffer.read(MAX_FILE_BYTES + 1)
            source_seeds = extract_seeds(read_bytes(content, "The input"), identifier)
        extracted.merge_seeds(source_seeds)
    for line in extracted.skipped_lines:
        print(f"Not used: {line}", file=sys.stderr)
    return extracted

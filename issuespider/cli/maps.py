"""`issuespider map` and `issuespider compare`."""

import argparse
import sys
import unicodedata
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from analysis.errors import UserError
from exports.maps.options import (
    MISSING_GLYPHS_PREFIX,
    DrawingOptions,
    MapOptions,
    list_ignored_options,
)
from issuespider.cli.arguments import (
    Subparsers,
    add_command,
    add_options,
    add_settings,
    extract_options,
    extract_settings,
)
from issuespider.runtime.garbage_collection import configure_garbage_collector

if TYPE_CHECKING:
    from exports.tables.crawl_result import Result

IMAGE_FORMATS = "svg", "pdf", "png", "jpg", "jpeg", "tif", "tiff"


def add_commands(commands: Subparsers) -> None:
    """Add `map` and `compare` to `commands`."""
    parser = add_command(
        commands, "map", "Draw a crawl's maps, for the screen or for print", _run_map
    )
    parser.usage = "%(prog)s CRAWL [--output FILE] [options]"
    parser.add_argument("crawl", type=Path, metavar="CRAWL", help="A crawl's directory")
    parser.add_argument(
        "--output",
        type=Path,
        metavar="FILE",
        help="An .html, .svg, .pdf, .png, .jpg or .tiff file (default: CRAWL/map.html)",
    )
    add_options(parser, MapOptions)
    country_group = parser.add_argument_group("countries, for the geographic map")
    add_country_flag = country_group.add_argument
    for action in (
        add_country_flag(
            "--places", type=Path, metavar="FILE", help="A table of sites and countries"
        ),
        add_country_flag("--rdap", action="store_true", help="Look up each domain's registrant"),
        add_country_flag(
            "--server-address",
            action="store_true",
            help="Locate other sites by their server's IP address, which is often a CDN's",
        ),
    ):
        parser.index_action(action)
    add_settings(parser)

    summary = "Show who came, left, rose and fell between crawls"
    parser = add_command(commands, "compare", summary, _run_compare)
    parser.usage = "%(prog)s CRAWL CRAWL... [--output DIRECTORY] [options]"
    parser.add_argument("crawls", type=Path, nargs="+", metavar="CRAWL", help="Crawl directories")
    parser.add_argument(
        "--output",
        type=Path,
        metavar="DIRECTORY",
        help="By default <latest crawl>/comparison",
    )
    parser.add_argument("--pictures", choices=IMAGE_FORMATS, help="Also write each map as an image")
    add_options(parser, DrawingOptions)


def _run_map(arguments: argparse.Namespace) -> None:
    from exports.maps.layouts.geolocation import CountryLookups, LocationSource
    from exports.maps.renderers.map_files import write_map
    from issuespider.inputs.option_reader import read_options
    from issuespider.storage.crawl_directory import get_crawl_directory
    from issuespider.storage.result_loader import open_result
    from issuespider.tools.geolocation.table import read_country_table

    options = read_options(MapOptions, extract_options(arguments))
    directory = get_crawl_directory(arguments.crawl)
    output = arguments.output or directory / "map.html"
    if output.suffix.lower()[1:] not in ("html", *IMAGE_FORMATS):
        raise UserError(f"{output.name} must end in .html, .svg, .pdf, .png, .jpg or .tiff.")
    if output.resolve() == (directory / "report.html").resolve():
        raise UserError(f"{output} would overwrite the crawl's report. Choose another output.")
    sources = [LocationSource.REGISTRATION] if arguments.rdap else []
    sources += [LocationSource.SERVER] if arguments.server_address else []
    if not options.kind and (sources or arguments.places):
        options = replace(options, kind="geo")
    elif not options.kind and output.suffix.lower() != ".html":
        options = replace(options, kind="cluster")
    if ignored_names := list_ignored_options(options):
        print(f"The geographic map does not use {', '.join(ignored_names)}.", file=sys.stderr)
    configure_garbage_collector()
    with open_result(arguments.crawl) as result:
        lookups: CountryLookups = {}
        if arguments.places:
            lookups = {LocationSource.TABLE: read_country_table(arguments.places, result.network)}
        if sources:
            from issuespider.tools.geolocation.lookup import lookup_countries

            lookups = lookup_countries(
                result, directory, sources, lookups, extract_settings(arguments)
            )
        output.parent.mkdir(parents=True, exist_ok=True)
        missing_glyphs = write_map(result, options, lookups, output)
    _warn_missing_glyphs(missing_glyphs)
    print(f"Map: {output.resolve()}")


def _run_compare(arguments: argparse.Namespace) -> None:
    from exports.reports.comparison import PAGE_NAME, write_comparison
    from issuespider.inputs.option_reader import read_options
    from issuespider.runtime.terminal import print_table
    from issuespider.storage.crawl_directory import get_crawl_directory
    from issuespider.storage.result_loader import open_result

    options = read_options(DrawingOptions, extract_options(arguments))
    if len(arguments.crawls) < 2:
        raise UserError("compare needs two crawls or more.")
    configure_garbage_collector()
    with ExitStack() as stack:
        crawls = [(path, stack.enter_context(open_result(path))) for path in arguments.crawls]
        crawls.sort(key=lambda crawl: _get_sort_key(crawl[1]))
        directories = [directory for directory, _ in crawls]
        output = arguments.output or get_crawl_directory(directories[-1]) / "comparison"
        results = [result for _, result in crawls]
        change_counts, notes, missing_glyphs = write_comparison(
            results, options, output, arguments.pictures
        )
    if directories != arguments.crawls:
        order_text = ", ".join(f"{index} is {path}" for index, path in enumerate(directories, 1))
        notes.insert(0, f"The crawls were put in order of their dates: {order_text}.")
    for note in notes:
        print(note, file=sys.stderr)
    _warn_missing_glyphs(missing_glyphs)
    change_types = "came", "left", "rose", "fell", "same"
    rows = [
        (f"{step} to {step + 1}", *map(counts.__getitem__, change_types))
        for step, counts in enumerate(change_counts, 1)
    ]
    print_table([("crawls", *change_types), *rows])
    print(f"\nComparison: {(output / PAGE_NAME).resolve()}")


def _get_sort_key(result: Result) -> tuple[datetime, datetime]:
    """Return the start time of `result` and, to order replays that share it, the end time."""
    end = result.finished if result.replayed else result.started
    return datetime.fromisoformat(result.started), datetime.fromisoformat(end)


def _warn_missing_glyphs(missing_glyphs: set[str]) -> None:
    if missing_glyphs:
        fonts = " and ".join(sorted(set(map(_get_font_name, missing_glyphs))))
        sample = " ".join(sorted(missing_glyphs)[:8])
        print(f"{MISSING_GLYPHS_PREFIX} ({sample}). Install {fonts}.", file=sys.stderr)


def _get_font_name(character: str) -> str:
    script = unicodedata.name(character, "?").split()[0]
    if unicodedata.east_asian_width(character) in "WFH" and unicodedata.category(character) != "So":
        return "Noto Sans CJK"
    return (
        f"Noto Sans {script.title()}" if character.isalpha() and script != "LATIN" else "Noto Sans"
    )

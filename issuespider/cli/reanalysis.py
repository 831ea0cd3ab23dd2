"""`issuespider analyse`, `actors` and `report`: re-analysis of stored pages."""

import argparse
import sys
from pathlib import Path

from analysis.errors import UserError
from analysis.modes.registry import MODES
from issuespider.cli.arguments import (
    Subparsers,
    add_command,
    add_options,
    add_settings,
    extract_options,
    extract_settings,
)
from issuespider.cli.crawls import RATE_LIMIT_OPTIONS, resume_crawl
from issuespider.inputs.option_parser import RunOptions

_TABLE_NAME = "actors-table.csv"


def add_commands(commands: Subparsers) -> None:
    """Add `analyse`, `actors` and `report` to `commands`."""
    summary = "Run a crawl's method again with other options, on its stored pages"
    analyse = add_command(commands, "analyse", summary, _run_analyse)
    analyse.usage = "%(prog)s CRAWL [options]"
    analyse.add_argument("crawl", metavar="CRAWL", type=Path, help="A finished crawl's directory")
    analyse.add_argument("--fetch", action="store_true", help="Fetch the pages that it lacks")
    analyse.add_argument("--title", default="", metavar="TEXT", help="The new result's name")
    analyse.add_argument(
        "--out", default="", metavar="DIRECTORY", help="By default CRAWL/analyses/<title or number>"
    )
    add_options(analyse, *(mode.options for mode in MODES.values()))
    for action in analyse.flags.values():  # the defaults are the stored options
        action.help = (action.help or "").partition(" (default: ")[0]
    add_options(analyse, RunOptions, only=RATE_LIMIT_OPTIONS)
    add_settings(analyse)
    analyse.epilog = (
        "An option that is not given keeps the crawl's value. "
        "--speed and those after it are for --fetch."
    )

    summary = "Write a crawl's actors as a table to edit and give to --actors"
    actors = add_command(commands, "actors", summary, _run_actors)
    actors.add_argument("crawl", metavar="CRAWL", type=Path, help="A finished crawl's directory")
    actors.add_argument(
        "--output", metavar="FILE", type=Path, help=f"A CSV file; by default CRAWL/{_TABLE_NAME}"
    )

    summary = "Write a provisional report of a stopped or running crawl, from its stored pages"
    report = add_command(commands, "report", summary, _run_report)
    report.usage = "%(prog)s CRAWL [options]"
    report.add_argument("crawl", metavar="CRAWL", type=Path, help="A crawl's directory")
    report.add_argument("--strategy", metavar="CLASS", help="A topical crawl's custom strategy")


def _run_report(arguments: argparse.Namespace) -> None:
    from issuespider.provisional.report import write_report
    from issuespider.runtime.garbage_collection import configure_garbage_collector

    configure_garbage_collector()
    report = write_report(arguments.crawl.expanduser(), arguments.strategy)
    print(report.notice or "The crawl has finished.")
    print(f"{'Provisional report' if report.notice else 'Report'}: {report.path.resolve()}")


def _run_analyse(arguments: argparse.Namespace) -> None:
    from issuespider.coordinator.reanalysis import Reanalysis
    from issuespider.inputs.option_reader import read_options
    from issuespider.provisional.files import delete_provisional_files
    from issuespider.runtime.garbage_collection import configure_garbage_collector
    from issuespider.runtime.terminal import print_message, print_network_summary

    options = extract_options(arguments) | {"title": arguments.title, "out": arguments.out}
    rate_options = {name: options[name] for name in RATE_LIMIT_OPTIONS if name in options}
    settings = extract_settings(arguments)
    read_options(RunOptions, rate_options)  # validates them before a directory is created
    configure_garbage_collector()
    analysis = Reanalysis(arguments.crawl.expanduser(), options, fetch=arguments.fetch)
    with analysis.replay_crawl() as result:
        for warning in analysis.warnings:
            print_message(warning)
        missing_count = result.network.missing_page_count
        if not (missing_count and arguments.fetch):
            delete_provisional_files(analysis.directory)  # of an earlier, stopped --fetch
            print_network_summary(result, analysis.directory, sys.stdout)
            if missing_count:
                print_message(
                    f"Incomplete: these options need pages that the crawl never fetched "
                    f"({missing_count:,}, and what they lead to). pages.csv has them as "
                    "“not fetched”. Run the same command with --fetch to get them."
                )
            print(f"Report: {(analysis.directory / 'report.html').resolve()}")
            return
    print_message(f"Pages to fetch: {missing_count:,}, and what they lead to.")
    resume_crawl(analysis.source_header, analysis.directory, rate_options, settings)


def _run_actors(arguments: argparse.Namespace) -> None:
    from exports.formats.actor_overrides_csv import build_overrides_table
    from exports.output.atomic_write import write_csv
    from exports.output.wording import format_command
    from issuespider.runtime.garbage_collection import configure_garbage_collector
    from issuespider.storage.crawl_directory import get_crawl_directory
    from issuespider.storage.result_loader import open_result

    crawl_directory = arguments.crawl.expanduser()
    path = (arguments.output or get_crawl_directory(crawl_directory) / _TABLE_NAME).expanduser()
    if path.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise UserError(f"--output must be a CSV file, not {path}. A spreadsheet can open that.")
    if path.exists():
        raise UserError(f"{path} exists, and may hold your edits. Choose another --output.")
    configure_garbage_collector()
    with open_result(crawl_directory) as result:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_csv(path, build_overrides_table(result.network))
    command = format_command(
        ["issuespider", "analyse", str(crawl_directory), "--actors", str(path)]
    )
    print(f"Wrote {path}. Edit it, then run: {command}")

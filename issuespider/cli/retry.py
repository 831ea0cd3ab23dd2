"""`issuespider retry`: request failed pages again, and rewrite the results in place."""

import argparse
from pathlib import Path

from analysis.options.topical import TopicalOptions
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


def add_commands(commands: Subparsers) -> None:
    """Add `retry` to `commands`."""
    summary = "Request what failed in a crawl again, and rewrite its results"
    parser = add_command(commands, "retry", summary, _run_retry)
    parser.usage = "%(prog)s CRAWL [options]"
    parser.add_argument("crawl", metavar="CRAWL", type=Path, help="A crawl's directory")
    parser.add_argument(
        "--render", action="store_true", help="Also read the pages that need scripts in Chromium"
    )
    add_options(parser, RunOptions, only=RATE_LIMIT_OPTIONS)
    add_options(parser, TopicalOptions, only={"strategy"})
    add_settings(parser)
    parser.epilog = "The rate limit defaults to that of the crawl."


def _run_retry(arguments: argparse.Namespace) -> None:
    from exports.output.wording import format_count
    from issuespider.coordinator.crawl_retry import reopen_crawl
    from issuespider.inputs.option_reader import read_options
    from issuespider.runtime.terminal import print_message
    from issuespider.storage.crawl_directory import get_crawl_directory

    options, settings = extract_options(arguments), extract_settings(arguments)
    read_options(RunOptions, options)  # validates them before the store changes
    directory = get_crawl_directory(arguments.crawl.expanduser())
    plan = reopen_crawl(directory, render=arguments.render, strategy=options.get("strategy"))
    if plan.header.finished:
        subject = "failed or needs rendering" if arguments.render else "failed"
        print_message(
            f"No page of the crawl in {directory} {subject}, so there is nothing to retry."
        )
        return
    if plan.failed_count:
        print_message(f"Requesting {format_count(plan.failed_count, 'failed page')} again.")
    if plan.shell_count:
        print_message(f"Rendering {format_count(plan.shell_count, 'page')}.")
    resume_crawl(plan.header, directory, options, settings)

"""`issuespider evaluate`."""

import argparse

from analysis.evaluation.options import EvaluationOptions
from analysis.options.network import NetworkOptions
from issuespider.cli.arguments import (
    Subparsers,
    add_command,
    add_options,
    add_settings,
    extract_options,
    extract_settings,
)
from issuespider.inputs.option_parser import VALUE_SEPARATOR, RunOptions

_CRAWL_OPTIONS = {
    *("sites", "exclude", "default_exclusions", "render", "allow_private", "max_pages_per_site"),
    *("links", "count_nofollow", "ignore_links_from"),
    *("speed", "delay", "contact", "workers", "record", "replay"),
}


def add_commands(commands: Subparsers) -> None:
    """Add `evaluate` to `commands`."""
    summary = "Run topical strategies over test topics, and measure which is best"
    parser = add_command(commands, "evaluate", summary, _run_evaluate)
    parser.usage = "%(prog)s --targets FILE --seeds FILE [options]"
    add_options(parser, EvaluationOptions)
    add_options(parser, NetworkOptions, RunOptions, only=_CRAWL_OPTIONS)
    add_settings(parser)


def _run_evaluate(arguments: argparse.Namespace) -> int:
    from issuespider.inputs.option_reader import read_options

    raw_options = {
        name: VALUE_SEPARATOR.join(value) if isinstance(value, list) else value
        for name, value in extract_options(arguments).items()
    }
    list_options = {
        name: tuple(raw_options[name].split(VALUE_SEPARATOR))
        for name in ("strategies", "topics")
        if name in raw_options
    }
    options = read_options(EvaluationOptions, raw_options, **list_options)
    crawl_options = {name: value for name, value in raw_options.items() if name in _CRAWL_OPTIONS}

    from issuespider.tools.evaluation.spider import run_evaluation

    return run_evaluation(options, crawl_options, extract_settings(arguments))

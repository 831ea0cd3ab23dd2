"""`issuespider train` and `issuespider corpus`."""

import argparse
import sys
from collections import Counter
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from analysis.errors import UserError
from analysis.options.network import CrawlOptions
from analysis.text.sanitization import sanitize_line
from issuespider.cli.arguments import Subparsers, add_command, add_options, extract_options
from issuespider.inputs.option_parser import RunOptions

_FETCH_OPTIONS = "allow_private", "speed", "delay", "contact"
_THRESHOLDS = [0.25, 0.5, 0.75, 0.9]


class TrainOptions(Struct, frozen=True, kw_only=True):
    share: Annotated[
        float,
        Meta(ge=0.001, le=0.999, description="The share of visited sites expected to be a yes"),
    ] = 0.25


def add_commands(commands: Subparsers) -> None:
    """Add `train` and `corpus` to `commands`."""
    parser = add_command(commands, "train", "Train a census's model on example pages", _run_train)
    parser.add_argument(
        "labelled",
        nargs="*",
        type=Path,
        metavar="LABELLED",
        help="A table with `label` and `text`, `file` or `url`; or a directory for each label",
    )
    for label, description in ("yes", "the kind sought"), ("no", "other kinds"):
        parser.add_argument(
            f"--{label}",
            nargs="+",
            action="extend",
            type=Path,
            default=[],
            metavar="PAGES",
            help=f"Directories of pages, crawls with kept text, or corpora, of {description}",
        )
    parser.add_argument(
        "--positive",
        action="append",
        default=[],
        metavar="LABEL",
        help="A label that means yes; all others then mean no. May be repeated",
    )
    parser.add_argument(
        "--pages",
        type=Path,
        metavar="CRAWL",
        help="A crawl or corpus with the text of a table's URLs (default: fetch them)",
    )
    parser.add_argument(
        "--output",
        type=Path,
        default=Path("model.json"),
        metavar="FILE",
        help="Where to write (default: model.json)",
    )
    add_options(parser, TrainOptions)
    add_options(parser, CrawlOptions, RunOptions, only=_FETCH_OPTIONS)

    parser = add_command(commands, "corpus", "Write a crawl's kept text as JSON Lines", _run_corpus)
    parser.add_argument("crawl", type=Path, metavar="CRAWL", help="A finished crawl's directory")
    parser.add_argument(
        "--output",
        type=Path,
        metavar="FILE",
        help="A .jsonl.gz, .jsonl.xz or .jsonl file (default: CRAWL/corpus.jsonl.gz)",
    )


def _run_train(arguments: argparse.Namespace) -> None:
    from exports.output.atomic_write import write_text
    from issuespider.inputs.option_reader import read_options
    from issuespider.inputs.readers.models import is_model

    if not (arguments.labelled or arguments.yes or arguments.no):
        raise UserError("Give a labelled table, or examples with --yes and --no.")
    options = extract_options(arguments)
    share = read_options(TrainOptions, options).share
    output: Path = arguments.output
    if output.exists() and not is_model(output):
        raise UserError(
            f"{output} is not a model, so it is not overwritten. Choose another --output."
        )

    from issuespider.tools.training import fitting
    from issuespider.tools.training.examples import ExampleCollector
    from issuespider.tools.training.summary import describe_model

    fetch_options = [f"--{name}={options[name]}" for name in _FETCH_OPTIONS if name in options]
    collector = ExampleCollector(arguments.positive, arguments.pages, fetch_options)
    sources_by_label = {None: arguments.labelled, True: arguments.yes, False: arguments.no}
    for is_positive, sources in sources_by_label.items():
        for source in sources:
            collector.add_source(source, is_positive)
    _print_skipped_counts(collector.skipped_counts)
    examples = collector.examples
    fitting.require_min_sites(examples)
    model = fitting.export_model(
        fitting.fit_classifier(examples, share), sanitize_line(output.stem, 100) or "model"
    )
    scores = fitting.run_cross_validation(examples, share, _THRESHOLDS)
    output.parent.mkdir(parents=True, exist_ok=True)
    write_text(output, [msgspec.json.encode(model).decode(), "\n"])
    print(*describe_model(model, examples, scores, share), sep="\n")
    print(f"Wrote {output}. Give it to issuespider census as --model or --reject-model.")


def _run_corpus(arguments: argparse.Namespace) -> None:
    from issuespider.storage.crawl_directory import get_crawl_directory
    from issuespider.storage.page_store import PageStore
    from issuespider.tools.training.corpus import write_corpus

    crawl_directory = get_crawl_directory(arguments.crawl)
    PageStore.open_path(
        arguments.crawl
    ).close()  # validates the path before any directory is created
    output = arguments.output or crawl_directory / "corpus.jsonl.gz"
    output.parent.mkdir(parents=True, exist_ok=True)
    skipped_counts: Counter[str] = Counter()
    try:
        page_count = write_corpus(arguments.crawl, output, skipped_counts)
    finally:
        _print_skipped_counts(skipped_counts)
    print(f"Wrote {page_count:,} pages to {output}")


def _print_skipped_counts(skipped_counts: Counter[str]) -> None:
    for reason, count in skipped_counts.items():
        print(f"Left out, {reason}: {count:,}", file=sys.stderr)

"""`issuespider topics`."""

import argparse
from pathlib import Path

from analysis.evaluation.topic_generation.options import TopicOptions
from issuespider.cli.arguments import Subparsers, add_command, add_options, extract_options

_MAX_PRINTED_TOPICS = 20


def add_commands(commands: Subparsers) -> None:
    """Add `topics` to `commands`."""
    summary = "Make test topics for topical crawlers from a web directory"
    parser = add_command(commands, "topics", summary, _run_topics)
    parser.add_argument(
        "directory",
        nargs="*",
        type=Path,
        metavar="DIRECTORY",
        help="An ODP RDF dump; Curlie's files or archive; or a table of listings",
    )
    for name, usage in ("targets", "written, or read if it exists"), ("seeds", "written"):
        parser.add_argument(
            f"--{name}",
            type=Path,
            default=Path(f"{name}.txt"),
            metavar="FILE",
            help=f"The DMOZ{name.title()} file to be {usage} (default: {name}.txt)",
        )
    add_options(parser, TopicOptions)


def _run_topics(arguments: argparse.Namespace) -> None:
    from issuespider.inputs.option_reader import read_options

    raw_options = extract_options(arguments)
    sources = raw_options.get("backlinks", [])
    backlinks = (sources,) if isinstance(sources, str) else tuple(sources)
    options = read_options(TopicOptions, raw_options, backlinks=backlinks)

    from exports.output.wording import format_count
    from issuespider.runtime.garbage_collection import configure_garbage_collector
    from issuespider.runtime.terminal import print_table
    from issuespider.tools.topic_generation.generation import make_topics

    configure_garbage_collector()
    topics, output_paths = make_topics(
        arguments.directory, arguments.targets, arguments.seeds, options
    )
    rows = [
        (topic_id, len(seeds), " + ".join(f"{len(depth.urls):,}" for depth in targets), keywords)
        for topic_id, _, keywords, targets, _, seeds in topics[:_MAX_PRINTED_TOPICS]
    ]
    print_table([("topic", "seeds", "targets by depth", "keywords"), *rows])
    if len(topics) > _MAX_PRINTED_TOPICS:
        print(f"… and {len(topics) - _MAX_PRINTED_TOPICS:,} more")
    print(f"Wrote {format_count(len(topics), 'topic')} to {' and '.join(map(str, output_paths))}.")
    if not backlinks:
        print("To make their seeds, run this again with --backlinks.")
    elif underseeded_count := sum(len(topic.seeds) < options.seeds_per_topic for topic in topics):
        unseeded_count = sum(not topic.seeds for topic in topics)
        note = f" {unseeded_count:,} have none, and evaluate will leave them out."
        summary = f"Topics with fewer than {options.seeds_per_topic:,} seeds: {underseeded_count:,}"
        print(f"{summary}.{note if unseeded_count else ''}")

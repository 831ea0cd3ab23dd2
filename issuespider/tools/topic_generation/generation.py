"""Generate the targets file and the seeds file, whichever are missing."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from analysis.errors import UserError
from analysis.evaluation.topic_generation.backlink_traversal import add_seeds
from analysis.evaluation.topic_generation.backlinks import Backlinks
from analysis.evaluation.topic_generation.options import TopicOptions
from analysis.evaluation.topic_generation.selection import draw_topics
from analysis.evaluation.topic_generation.topic import Topic
from analysis.urls.scope import Scope
from exports.output.atomic_write import write_new_files
from issuespider.inputs.lists import load_default_exclusions
from issuespider.runtime.terminal import print_message
from issuespider.tools.topic_generation.directories import DirectoryFiles
from issuespider.tools.topic_generation.formats import (
    format_seeds_lines,
    format_targets_lines,
    read_targets,
)
from issuespider.tools.topic_generation.links import read_links

# A category's own page links to all its targets, which would make the evaluation trivial.
_DIRECTORY_SITES = tuple(
    entry for site in ("dmoz.org", "curlie.org", "dmoztools.net") for entry in (site, f"*.{site}")
)


def make_topics(
    directory_paths: Sequence[Path], targets_path: Path, seeds_path: Path, options: TopicOptions
) -> tuple[list[Topic], list[Path]]:
    """Write `targets_path` and `seeds_path` if missing. Return the topics and the written paths."""
    has_targets = os.path.lexists(targets_path)
    _check_files(directory_paths, targets_path, seeds_path, options)
    if has_targets:
        directory_note = " The directory is not read." if directory_paths else ""
        print_message(
            f"{targets_path} exists, so the seeds are made for its topics.{directory_note}"
        )
        topics = _generate_seeds(read_targets(targets_path), options)
    else:
        topics = _sample_topics(directory_paths, options)
    files = {} if has_targets else {targets_path: format_targets_lines(topics)}
    files |= {seeds_path: format_seeds_lines(topics)} if options.backlinks else {}
    write_new_files(files)
    return topics, list(files)


def _check_files(
    directory_paths: Sequence[Path], targets_path: Path, seeds_path: Path, options: TopicOptions
) -> None:
    if targets_path.resolve() == seeds_path.resolve():
        raise UserError("--targets and --seeds must be two different files.")
    if options.backlinks and os.path.lexists(seeds_path):
        raise UserError(f"{seeds_path} exists, and is never overwritten. Choose another --seeds.")
    if os.path.lexists(targets_path) and not options.backlinks:
        raise UserError(
            f"{targets_path} exists, and is never overwritten. "
            "Give --backlinks to make its seeds, or choose another --targets."
        )
    if not directory_paths and not os.path.lexists(targets_path):
        raise UserError(
            f"Give a directory's files to make topics from, as there is no {targets_path}."
        )


def _sample_topics(paths: Sequence[Path], options: TopicOptions) -> list[Topic]:
    directory = DirectoryFiles(paths)
    backlinks = _load_backlinks(options) if options.backlinks else None
    skipped_counts: Counter[str] = Counter()
    print_message("Reading the directory.")
    try:
        return draw_topics(directory, options, backlinks, skipped_counts)
    finally:
        for warning in sorted(directory.warnings):
            print_message(warning)
        for reason, count in (+skipped_counts).items():
            print_message(f"Left out, {reason}: {count:,}")


def _generate_seeds(topics: list[Topic], options: TopicOptions) -> list[Topic]:
    backlinks = _load_backlinks(options)
    topics = [add_seeds(topic, backlinks, options) for topic in topics]
    if not any(topic.seeds for topic in topics):
        raise UserError(
            "No topic gets seeds: no other page in the backlinks links to its targets at depth 0. "
            "Give backlinks that cover the targets' sites."
        )
    return topics


def _load_backlinks(options: TopicOptions) -> Backlinks:
    print_message("Reading the backlinks.")
    default_exclusions = (
        (*load_default_exclusions(), *_DIRECTORY_SITES) if options.default_exclusions else ()
    )
    backlinks = Backlinks(
        read_links(options.backlinks), Scope(exclusions=default_exclusions + options.exclude)
    )
    if unusable_count := backlinks.unusable_link_count:
        print_message(
            "Left out, links that are malformed or on a page that is never crawled: "
            f"{unusable_count:,}"
        )
    print_message(f"Links between pages: {backlinks.link_count:,}")
    return backlinks

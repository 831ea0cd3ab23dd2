"""Terminal output. Progress goes to standard error, so that results can be piped."""

import asyncio
import logging
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TextIO

from analysis.results.network import Network
from analysis.text.sanitization import sanitize_line
from analysis.urls.hosts import format_site_name
from exports.tables.crawl_result import Result
from issuespider.runtime.crawl_preview import Preview
from issuespider.runtime.progress import Progress

TOP_ACTOR_COUNT = 10
_LOG_EVERY_TICKS = 40
_TICK_SECONDS = 0.25
_FIRST_PREVIEW_SECONDS = 15
_PREVIEW_BACKOFF_FACTOR = 4

logger = logging.getLogger(__name__)
logger.propagate = False
logger.setLevel(logging.INFO)


def print_message(message: str, file: TextIO | None = None) -> None:
    print(message, file=file or sys.stderr, flush=True)
    logger.info(message)


def copy_messages_to(log_file: str) -> None:
    """Also write messages to `log_file`, the only output of a scrapyd job that users see."""
    logger.addHandler(logging.FileHandler(log_file, encoding="utf-8"))


async def show_progress(progress: Progress) -> None:
    """Show `progress` as a bar on a TTY, or else as a line each round and every ten seconds."""
    async with asyncio.TaskGroup() as task_group:
        if sys.stderr.isatty():
            task_group.create_task(_show_bar(progress))
        else:
            task_group.create_task(_show_lines(progress))
            task_group.create_task(_print_previews(progress))
        while not progress.hint:
            await asyncio.sleep(_TICK_SECONDS)
        print_message(progress.hint)


async def _show_lines(progress: Progress) -> None:
    printed_state, tick_count = (0, ""), 0
    while True:
        state = progress.round, progress.error_message
        if state != printed_state or tick_count >= _LOG_EVERY_TICKS:
            print_message(progress.format_line())
            printed_state, tick_count = state, 0
        await asyncio.sleep(_TICK_SECONDS)
        tick_count += 1


async def _print_previews(progress: Progress) -> None:
    """Print the preview after 15 s, 1 min, 4 min and so on, unless it is unchanged."""
    printed_preview, elapsed_seconds, due_seconds = Preview(), 0, _FIRST_PREVIEW_SECONDS
    while True:
        await asyncio.sleep(due_seconds - elapsed_seconds)
        elapsed_seconds, due_seconds = due_seconds, due_seconds * _PREVIEW_BACKOFF_FACTOR
        if progress.preview != printed_preview:
            printed_preview = progress.preview
            print_message("\n".join(_format_preview(printed_preview)))


def _format_preview(preview: Preview) -> list[str]:
    lines = []
    if preview.failed_seeds:
        is_truncated = preview.failed_seed_count > len(preview.failed_seeds)
        note = f", of which the first {len(preview.failed_seeds)} are" if is_truncated else ""
        lines.append(f"Failed seeds: {preview.failed_seed_count:,}{note}")
        lines += (f"  {url}  {reason}" for url, reason in preview.failed_seeds)
    if preview.top_sites:
        lines.append("Most linked so far, by the number of linking sites")
        width = len(f"{preview.top_sites[0][1]:,}")
        lines += (f"  {count:>{width},}  {site}" for site, count in preview.top_sites)
    return lines


async def _show_bar(progress: Progress) -> None:
    from rich.console import Console, Group
    from rich.live import Live
    from rich.progress import BarColumn, TextColumn
    from rich.progress import Progress as Bar
    from rich.text import Text

    columns = BarColumn(bar_width=12), TextColumn("{task.description}", markup=False)
    console = Console(stderr=True)
    bar = Bar(*columns, console=console)
    task = bar.add_task("")
    with Live(console=console, auto_refresh=False, transient=True, redirect_stdout=False) as live:
        try:
            while True:
                bar.update(task, completed=progress.completed_site_count, total=progress.site_count)
                bar.update(task, description=progress.format_line())
                # Rich parses no markup in a `Text`.
                preview_lines = map(Text, _format_preview(progress.preview))
                live.update(Group(bar, *preview_lines), refresh=True)
                await asyncio.sleep(_TICK_SECONDS)
        finally:
            live.update("")  # the last frame is not cropped, so a tall one could not be erased


def print_table(rows: Sequence[Sequence[object]], file: TextIO | None = None) -> None:
    """Print `rows` to `file` in columns, with numbers right-aligned. Row 0 is the header."""
    from rich.cells import cell_len

    texts = [[sanitize_line(str(cell), 200) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*texts, strict=True)]
    is_number = [isinstance(cell, int | float) for cell in rows[-1]]
    for row in texts:
        cells = []
        for text, width, is_right_aligned in zip(row, widths, is_number, strict=True):
            padding = " " * (width - cell_len(text))
            cells.append(padding + text if is_right_aligned else text + padding)
        print("  ".join(cells).rstrip(), file=file)


def print_network_summary(result: Result, crawl_directory: Path, file: TextIO) -> None:
    """Print the top actors of `result`, its completeness, and why it is empty if it is."""
    from exports.output.completeness_text import describe_completeness
    from exports.reports.empty_network import describe_dropped_splits, explain_empty_network

    print_top_actors(result.network, file)
    print_message(describe_completeness(result, crawl_directory) + "\n", file)
    core_sites = {format_site_name(actor.site) for actor in result.network.core}
    if warning := describe_dropped_splits(result.network.options.actors, core_sites):
        print_message(warning + "\n", file)
    if diagnosis := explain_empty_network(result):
        print(diagnosis.cause, *diagnosis.remedies, sep="\n  ", end="\n\n", file=file)


def print_top_actors(network: Network, file: TextIO) -> None:
    from exports.output.wording import format_count

    core = network.core
    sites, ties = format_count(len(core), "site"), format_count(len(network.core_ties), "tie")
    pages = format_count(sum(1 for _ in network.iter_pages()), "page")
    print(f"\n{sites} in the core, {ties}, {pages}.\n", file=file)
    if core:
        rows = [
            (rank, format_site_name(actor.site), actor.inlinks_by_site, actor.inlinks_by_page)
            for rank, actor in enumerate(core[:TOP_ACTOR_COUNT], 1)
        ]
        print_table([("rank", "site", "inlinks_by_site", "inlinks_by_page"), *rows], file)
        print(file=file)

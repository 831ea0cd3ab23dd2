"""Builds the command that resumes a stopped crawl, in the syntax of the original command."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from analysis.modes.registry import Mode
from analysis.options.topical import STRATEGIES
from exports.output.wording import format_command
from issuespider.inputs.option_parser import (
    get_declared_options,
    get_run_options_class,
    normalize_spider_arguments,
)

if TYPE_CHECKING:
    from scrapy.settings import BaseSettings

STARTED_BY = "STARTED_BY"  # a setting: "issuespider", "demo", or none for Scrapy's own command

_STORED_OPTIONS = "title", "out", "record", "replay"
_SECRET = re.compile(r"://\S*@|pass(?:w|\b)|secret|token|auth|cookie|[_-]key", re.IGNORECASE)
_COMMAND_LINE_PRIORITY = 40  # Scrapy's priority for the command line


class ResumeCommand:
    """Create it before `CrawlSession`, which adds its own settings."""

    def __init__(self, mode: Mode, arguments: Mapping[str, Any], settings: BaseSettings) -> None:
        self._mode = mode.name
        self._started_by = "scrapyd" if "_job" in arguments else settings[STARTED_BY]
        names = get_declared_options(get_run_options_class(mode)).keys() - _STORED_OPTIONS
        options = normalize_spider_arguments(arguments)
        self._options = {name: value for name, value in options.items() if name in names}
        strategy = str(options.get("strategy", STRATEGIES[0]))
        self._strategy_flags = [] if strategy in STRATEGIES else ["--strategy", strategy]
        self._settings = list(_iter_command_line_settings(settings))

    def format_instructions(self, directory: Path) -> str:
        """Return how to resume the crawl in `directory`, with secrets omitted."""
        if self._started_by == "demo":
            return "Stopped. The demo's server has stopped too, so run it again: issuespider demo"
        path = str(directory)
        path = f"./{path}" if path.startswith(("-", "~")) else path
        report_command = ["issuespider", "report", path, *self._strategy_flags]
        introduction = (
            "Stopped, with its pages kept. For a provisional report of them, run this:\n"
            f"  {format_command(report_command)}\n"
        )
        if self._started_by == "scrapyd":
            return f"{introduction}To go on, schedule it again with out={directory}"
        command = ["issuespider"] if self._started_by else ["scrapy", "crawl"]
        command += self._mode, *self._format_option("out", directory)
        options = [
            (name, self._format_option(name, value)) for name, value in self._options.items()
        ]
        redacted_names = []
        for name, tokens in options + self._settings:
            # An e-mail address may contain a word that `_SECRET` matches.
            if _SECRET.search(text := " ".join(tokens)) and (name != "contact" or "://" in text):
                redacted_names.append(name)
            else:
                command += tokens
        note = f", adding {' and '.join(redacted_names)} as before" if redacted_names else ""
        command_line = format_command(command)
        return f"{introduction}To go on, run this{note}:\n  {command_line}"

    def _format_option(self, name: str, value: object) -> list[str]:
        if not self._started_by:
            return ["-a", f"{name}={value}"]
        flag, text = "--" + name.replace("_", "-"), str(value)
        return [f"{flag}={text}"] if text.startswith("-") else [flag, text]


def _iter_command_line_settings(settings: BaseSettings) -> Iterator[tuple[str, list[str]]]:
    for name in map(str, settings):
        if name == STARTED_BY or (settings.getpriority(name) or 0) < _COMMAND_LINE_PRIORITY:
            continue
        value = settings[name]
        if isinstance(value, Mapping):
            value = {key: dict(v) if isinstance(v, Mapping) else v for key, v in value.items()}
        if name == "FEEDS" and all(feed.keys() <= {"format", "mode"} for feed in value.values()):
            for uri, feed in value.items():
                feed_format = feed["format"]
                file = uri if uri.endswith(f".{feed_format}") else f"{uri}:{feed_format}"
                yield "the feed", ["-O" if feed.get("mode") == "overwrite" else "-o", file]
        else:
            text = json.dumps(value, default=str) if isinstance(value, dict) else value
            yield name, ["-s", f"{name}={text}"]

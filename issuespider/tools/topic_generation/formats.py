"""The DMOZTargets and DMOZSeeds text formats."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from analysis.errors import UserError
from analysis.evaluation.topic_generation.options import MAX_DEPTH
from analysis.evaluation.topic_generation.topic import Targets, Topic
from analysis.text.sanitization import sanitize_line
from analysis.urls.parsing import parse_url
from issuespider.inputs.files import decode_stream, open_bytes
from issuespider.runtime.terminal import print_message

_LABEL_NAMES = "START|KEYWORDS|DESCRIPTION|URLs"
_LABEL = re.compile(rf"({_LABEL_NAMES})\((\d{{1,9}})(?:_(\d{{1,9}}))?\)\s*:", re.IGNORECASE)
_LABEL_PREFIX = re.compile(rf"({_LABEL_NAMES})(?=\(\d)", re.IGNORECASE)


@dataclass
class _Field:
    """A labelled line, with the lines that it was wrapped onto."""

    line_number: int
    name: str  # in upper case
    topic_id: int
    depth: int | None
    label: str
    parts: list[tuple[int, str]] = field(default_factory=list)

    @property
    def text(self) -> str:
        return _sanitize_text(" ".join(text for _, text in self.parts))


@dataclass
class _TopicEntry:
    """One topic of one file."""

    path: Path
    line_number: int
    topic_id: int
    fields: dict[tuple[str, int | None], _Field] = field(default_factory=dict)

    def get_text(self, name: str, depth: int | None = None) -> str:
        item = self.fields.get((name, depth))
        return item.text if item else ""

    def parse_urls(self, depth: int | None = None) -> tuple[str, ...]:
        item = self.fields.get(("URLS", depth))
        urls = (
            _parse_topic_url(token, self.path, line_number)
            for line_number, text in (item.parts if item else ())
            for token in text.split()
        )
        return tuple(dict.fromkeys(urls))

    def build_error(self, message: str) -> UserError:
        return _build_error(self.path, self.line_number, f"topic {self.topic_id} {message}")


def read_topics(targets_path: Path, seeds_path: Path) -> list[Topic]:
    """Return the topics of `targets_path` with their seeds from `seeds_path`, joined by id.

    A topic with no seeds is skipped, with a message.
    """
    target_entries = _read_entries(targets_path, has_depths=True)
    seed_entries = _read_entries(seeds_path, has_depths=False)
    for entries, other_entries, other_path in (
        (target_entries, seed_entries, seeds_path),
        (seed_entries, target_entries, targets_path),
    ):
        if unmatched_entry := next(
            (entries[topic_id] for topic_id in entries if topic_id not in other_entries), None
        ):
            raise unmatched_entry.build_error(
                f"is not in {other_path}. The two files must have the same topics."
            )
    topics = [
        _attach_seeds(_build_topic(entry), seed_entries[topic_id], targets_path)
        for topic_id, entry in target_entries.items()
    ]
    if not any(topic.seeds for topic in topics):
        raise UserError(f"No topic in {seeds_path} has seeds.")
    if unseeded_ids := [str(topic.topic_id) for topic in topics if not topic.seeds]:
        print_message(f"Left out, topics with no seeds in {seeds_path}: {', '.join(unseeded_ids)}")
    return [topic for topic in topics if topic.seeds]


def read_targets(path: Path) -> list[Topic]:
    """Return the topics in the targets file `path`, with no seeds."""
    return [_build_topic(entry) for entry in _read_entries(path, has_depths=True).values()]


def format_targets_lines(topics: Iterable[Topic]) -> Iterator[str]:
    """Yield the lines of the targets file for `topics`."""
    for topic in topics:
        yield from _format_header(topic)
        for depth, targets in enumerate(topic.targets):
            yield from _format_section(
                f"{topic.topic_id}_{depth}", targets.description, targets.urls
            )
        yield "\n"


def format_seeds_lines(topics: Iterable[Topic]) -> Iterator[str]:
    """Yield the lines of the seeds file for `topics`."""
    for topic in topics:
        yield from _format_header(topic)
        yield from _format_section(str(topic.topic_id), topic.description, topic.seeds)
        yield "\n"


def _format_header(topic: Topic) -> Iterator[str]:
    yield f"START({topic.topic_id}): {_sanitize_text(topic.category_url)}\n"
    yield f"KEYWORDS({topic.topic_id}): {_sanitize_text(topic.keywords)}\n"


def _format_section(key: str, description: str, urls: Iterable[str]) -> Iterator[str]:
    yield f"DESCRIPTION({key}): {_sanitize_text(description)}\n"
    yield f"URLs({key}):\n"
    yield from (f"{url}\n" for url in urls)  # parsed, so with no space or line break


def _sanitize_text(text: str) -> str:
    """Return text on one line, with nothing that would be a label if the file were wrapped."""
    return _LABEL_PREFIX.sub(r"\1 ", " ".join(sanitize_line(text, len(text)).split()))


def _build_topic(entry: _TopicEntry) -> Topic:
    max_depth = max((depth for _, depth in entry.fields if depth is not None), default=0)
    for depth in range(max_depth + 1):
        if ("URLS", depth) not in entry.fields:
            raise entry.build_error(f"has no URLs({entry.topic_id}_{depth}) line.")
    targets = tuple(
        Targets(entry.get_text("DESCRIPTION", depth), entry.parse_urls(depth))
        for depth in range(max_depth + 1)
    )
    if not any(level.urls for level in targets):
        raise entry.build_error("has no targets.")
    start, keywords = entry.get_text("START"), entry.get_text("KEYWORDS")
    return Topic(entry.topic_id, start, keywords, targets, targets[0].description)


def _attach_seeds(topic: Topic, entry: _TopicEntry, targets_path: Path) -> Topic:
    start = entry.get_text("START")
    if start.rstrip("/") != topic.category_url.rstrip("/"):
        raise entry.build_error(
            f"is {sanitize_line(start)} here, but {sanitize_line(topic.category_url)} "
            f"in {targets_path}. The two files were not made together."
        )
    if ("URLS", None) not in entry.fields:
        raise entry.build_error(f"has no URLs({entry.topic_id}) line.")
    if not (keywords := entry.get_text("KEYWORDS") or topic.keywords):
        raise entry.build_error("has no keywords.")
    description = entry.get_text("DESCRIPTION")
    return topic._replace(keywords=keywords, description=description, seeds=entry.parse_urls())


def _read_entries(path: Path, *, has_depths: bool) -> dict[int, _TopicEntry]:
    entries: dict[int, _TopicEntry] = {}
    entry = None
    for item in _read_fields(path):
        if item.name == "START":
            if first_entry := entries.get(item.topic_id):
                raise _build_error(
                    path, item.line_number, f"{item.label} repeats line {first_entry.line_number}."
                )
            entry = entries[item.topic_id] = _TopicEntry(path, item.line_number, item.topic_id)
        if entry is None or entry.topic_id != item.topic_id:
            message = f"{item.label} does not follow a START({item.topic_id}) line."
            raise _build_error(path, item.line_number, message)
        if item.name in ("DESCRIPTION", "URLS") and (item.depth is not None) != has_depths:
            file_type = "seeds" if has_depths else "targets"
            message = f"{item.label} belongs in a {file_type} file. Are the two files swapped?"
            raise _build_error(path, item.line_number, message)
        if (item.depth or 0) > MAX_DEPTH:
            raise _build_error(path, item.line_number, f"{item.label} is deeper than {MAX_DEPTH}.")
        first_field = entry.fields.setdefault((item.name, item.depth), item)
        if first_field is not item:
            raise _build_error(
                path, item.line_number, f"{item.label} repeats line {first_field.line_number}."
            )
    if not entries:
        raise UserError(f"{path} has no topics. A topic begins with a line such as START(0):")
    return entries


def _read_fields(path: Path) -> list[_Field]:
    fields: list[_Field] = []
    with open_bytes(path) as file:
        for line_number, line in enumerate(decode_stream(file, path), 1):
            text = line.replace("\ufeff", "").strip()
            if label := _LABEL.match(text):
                depth = None if label[3] is None else int(label[3])
                label_text = label[0].rstrip(": \t")
                fields.append(
                    _Field(line_number, label[1].upper(), int(label[2]), depth, label_text)
                )
                text = text[label.end() :]
            if fields:  # what comes before the first label is a title
                fields[-1].parts.append((line_number, text))
    return fields


def _parse_topic_url(token: str, path: Path, line_number: int) -> str:
    if url := parse_url(f"http://{token}" if token.lower().startswith("www.") else token):
        return url
    message = f"{sanitize_line(token, 80)!r} is not a URL. Each must be complete, on one line."
    raise _build_error(path, line_number, message)


def _build_error(path: Path, line_number: int, message: str) -> UserError:
    return UserError(f"{path}, line {line_number}: {message}")

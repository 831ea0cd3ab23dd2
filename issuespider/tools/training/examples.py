"""Collect labelled pages from directories, tables, crawls and corpora."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from analysis.errors import UserError
from analysis.records import CorpusEntry
from analysis.text.sanitization import sanitize_line
from analysis.text.tokenization import fold_text, tokenize_page_text
from analysis.urls.canonicalization import identify_url
from analysis.urls.parsing import parse_url
from issuespider.inputs.html_files import PAGE_SUFFIXES, iter_directory_entries, read_file_entry
from issuespider.inputs.option_parser import BOOLEAN_VALUES
from issuespider.parsing.main_text import normalize_text
from issuespider.storage.page_store import STORE_NAME
from issuespider.tools.training.addresses import fetch_pages, find_entries, load_redirects
from issuespider.tools.training.corpus import CORPUS_SUFFIXES, iter_crawl_entries, read_corpus
from issuespider.tools.training.example_rows import ExampleRow, read_example_rows

MAX_EXAMPLES = 100_000

_TABLE_SUFFIXES = ".csv", ".tsv", ".xlsx"
_LABELS = (
    BOOLEAN_VALUES
    | dict.fromkeys(["y", "1.0", "1,0", "relevant", "positive", "pos", "keep"], True)
    | dict.fromkeys(["n", "0.0", "0,0", "-1", "irrelevant", "negative", "neg", "drop"], False)
)


class Example(NamedTuple):
    words: str  # joined by spaces, which takes much less memory than a list
    site: str
    is_positive: bool


@dataclass
class ExampleCollector:
    positive_labels: Sequence[str] = ()  # overrides `_LABELS`
    pages_path: Path | None = None  # a crawl or corpus with the text of a table's URLs
    fetch_options: Sequence[str] = ()
    skipped_counts: Counter[str] = field(default_factory=Counter)
    _examples_by_text: dict[str, Example | None] = field(default_factory=dict)

    @property
    def examples(self) -> list[Example]:
        """The examples, sorted so that the order of the sources has no effect."""
        return sorted(filter(None, self._examples_by_text.values()))

    def add_source(self, source: Path, is_positive: bool | None = None) -> None:
        """Add the pages of `source` with the label `is_positive` or, if it is None, their own."""
        if not source.exists():
            raise UserError(f"There is no file or directory {source}.")
        is_table = source.suffix.lower() in _TABLE_SUFFIXES
        if is_table or (is_positive is None and source.suffix.lower() == ".txt"):
            self._add_table(source, is_positive)
        elif is_positive is not None:
            for entry in self._iter_entries(source):
                if entry.core is False:
                    self.skipped_counts["outside their crawl's core"] += 1
                else:
                    self._add_example(entry, is_positive)
        elif (
            source.is_dir()
            and not _is_crawl(source)
            and (label_directories := _list_subdirectories(source))
        ):
            for directory in label_directories:
                self.add_source(
                    directory, self._parse_label(directory.name, f"The directory {directory}")
                )
        else:
            raise UserError(f"{source} has no labels. Put --yes or --no before it.")

    def _iter_entries(self, source: Path) -> Iterator[CorpusEntry]:
        if _is_crawl(source):
            return iter_crawl_entries(source, self.skipped_counts)
        if source.is_dir():
            return iter_directory_entries(source, self.skipped_counts)
        if source.name.lower().endswith(CORPUS_SUFFIXES):
            return read_corpus(source)
        if source.suffix.lower() in PAGE_SUFFIXES:
            return iter([read_file_entry(source, (source.parent.name,))])
        raise UserError(f"{source} is not a page, a directory, a table, a crawl or a corpus.")

    def _add_table(self, path: Path, is_positive: bool | None) -> None:
        labelled_rows = []
        for row in read_example_rows(path):
            if row.label is None and is_positive is None:
                raise UserError(f"{path} has no `label` column. Add one, or use --yes or --no.")
            if row.label is not None and is_positive is not None:
                raise UserError(f"{path} has labels of its own. Give it without --yes or --no.")
            if row.label == "":
                self.skipped_counts["rows with no label"] += 1
            else:
                location = f"Line {row.line_number} of {path}"
                labelled_rows.append(
                    (row, self._parse_label(row.label, location) if row.label else is_positive)
                )
        urls = [
            url
            for row, _ in labelled_rows
            if not (row.text or row.file) and (url := _parse_row_url(row))
        ]
        # If other rows have text, a row without it is a missing value, and is not fetched.
        is_url_table = self.pages_path or not any(row.text or row.file for row, _ in labelled_rows)
        stored_entries = self._load_url_entries(urls) if urls and is_url_table else {}
        for row, label_value in labelled_rows:
            self._add_example(_build_row_entry(row, path, stored_entries), bool(label_value))

    def _load_url_entries(self, urls: list[str]) -> dict[str, CorpusEntry]:
        source = self.pages_path or fetch_pages(urls, self.fetch_options)
        redirects = load_redirects(source) if _is_crawl(source) else {}
        return find_entries(urls, self._iter_entries(source), redirects)

    def _parse_label(self, label: str, location: str) -> bool:
        if self.positive_labels:
            return label.casefold() in (name.strip().casefold() for name in self.positive_labels)
        if (label_value := _LABELS.get(fold_text(label))) is None:
            raise UserError(
                f"{location} has the label {sanitize_line(label, 40)!r}. "
                "Write yes or no, or name the labels that mean yes with --positive."
            )
        return label_value

    def _add_example(self, entry: CorpusEntry, is_positive: bool) -> None:
        words = " ".join(tokenize_page_text(entry.title, entry.text))
        if not words:
            self.skipped_counts["with no text"] += 1
        elif words not in self._examples_by_text:
            url = parse_url(entry.url)
            site = entry.site or (identify_url(url).site if url else words)
            self._examples_by_text[words] = Example(words, site, is_positive)
        elif (duplicate := self._examples_by_text[words]) and duplicate.is_positive == is_positive:
            self.skipped_counts["repeats"] += 1
        else:
            self.skipped_counts["labelled both yes and no"] += 2 if duplicate else 1
            self._examples_by_text[words] = None
        if len(self._examples_by_text) > MAX_EXAMPLES:
            raise UserError(f"There are more than {MAX_EXAMPLES:,} examples, which is the limit.")


def _is_crawl(source: Path) -> bool:
    return source.name == STORE_NAME or (source / STORE_NAME).is_file()


def _list_subdirectories(directory: Path) -> list[Path]:
    return sorted(
        path for path in directory.iterdir() if path.is_dir() and path.name[0] not in "._"
    )


def _parse_row_url(row: ExampleRow) -> str | None:
    raw_url = row.url or row.site
    return parse_url(raw_url if "://" in raw_url else f"http://{raw_url}") if raw_url else None


def _build_row_entry(
    row: ExampleRow, table_path: Path, stored_entries: dict[str, CorpusEntry]
) -> CorpusEntry:
    url = _parse_row_url(row)
    if row.file and not row.text:
        relative_path = Path(row.file.replace("\\", "/"))
        if not (path := table_path.parent / relative_path).is_file():
            raise UserError(
                f"Line {row.line_number} of {table_path} names {row.file}. There is no {path}."
            )
        entry = read_file_entry(path, relative_path.parts[:-1])
    elif url in stored_entries and not row.text:
        return stored_entries[url]
    else:
        entry = CorpusEntry(title=row.title, text=normalize_text(row.text))
    entry.site = identify_url(url).site if url else row.site or entry.site
    return entry

"""Parse saved pages as a worker parses fetched ones."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from analysis.records import CorpusEntry
from analysis.urls.canonicalization import identify_url
from analysis.urls.parsing import parse_url
from issuespider.inputs.files import MAX_FILE_BYTES, read_file_prefix
from issuespider.inputs.table_reader import read_file
from issuespider.parsing.link_extraction import parse_page
from issuespider.parsing.main_text import extract_main_text, normalize_text

HTML_SUFFIXES = ".html", ".htm", ".xhtml", ".shtml", ".php", ".asp", ".aspx"
PAGE_SUFFIXES = (*HTML_SUFFIXES, ".txt", ".md")

_HOST = re.compile(r"(?:[\w-]+\.)+[a-z]{2,}", re.IGNORECASE)


def iter_directory_entries(directory: Path, skipped_counts: Counter[str]) -> Iterator[CorpusEntry]:
    """Yield an entry for each page under `directory`, and count other files in `skipped_counts`."""
    for path in sorted(directory.rglob("*")):
        parts = path.relative_to(directory).parts
        # A browser saves a page's resources in a sibling `*_files` directory.
        if not path.is_file() or any(
            part.startswith(".") or part.endswith("_files") for part in parts
        ):
            continue
        if path.suffix.lower() in PAGE_SUFFIXES:
            yield read_file_entry(path, (directory.name, *parts[:-1]))
        else:
            skipped_counts["files that are not HTML or text"] += 1


def read_file_entry(path: Path, directory_names: tuple[str, ...] = ()) -> CorpusEntry:
    """Return the page in `path`. Its site is from its canonical URL, or from `directory_names`."""
    host = next(filter(_HOST.fullmatch, reversed(directory_names)), None)
    url = parse_url(f"http://{host}/") if host else None
    if path.suffix.lower() in HTML_SUFFIXES:
        content = read_file_prefix(path, MAX_FILE_BYTES)
        document, _, extraction = parse_page(content, "http://saved.invalid/", None)
        for element in document.select("link[rel=canonical], meta[property='og:url']")[:1]:
            url = parse_url((element.attr("href") or element.attr("content") or "")[:2000]) or url
        entry = CorpusEntry(title=extraction.title, text=extract_main_text(document))
    else:
        entry = CorpusEntry(text=normalize_text(read_file(path).text))
    entry.site = identify_url(url).site if url else ""
    return entry

"""Curlie's TSV files, which are UTF-8 with no header and no quoting.

A `-c.tsv` file has sites: URL, title, description, category id. An `-s.tsv` file has categories:
id, path, count, description, and perhaps coordinates.
"""

import io
import re
from collections.abc import Iterator, Mapping

from analysis.evaluation.topic_generation.categories import Category, Listing
from issuespider.inputs.files import ByteStream, iter_numbered_lines

BASE_URL = "https://curlie.org/"

# Detected by content, since users rename and concatenate the files, and may add a header.
_SITE_ROW = re.compile(
    rb"^(?:\xef\xbb\xbf)?\w+://[^\t\n]*+\t[^\t\n]*+\t[^\t\n]*+\t\d+\s*?$", re.MULTILINE
)
_CATEGORY_ROW = re.compile(
    rb"^(?:\xef\xbb\xbf)?\d+\t(?!\w+://)[^\t\n]++\t\d+(?:\t|\r?$)", re.MULTILINE
)


def has_sites(head: bytes) -> bool:
    """Return whether `head`, the start of a file, has a row of a `-c.tsv` file."""
    return bool(_SITE_ROW.search(head))


def has_categories(head: bytes) -> bool:
    """Return whether `head`, the start of a file, has a row of an `-s.tsv` file."""
    return bool(_CATEGORY_ROW.search(head))


def read_category_paths(file: ByteStream, name: str) -> Iterator[tuple[str, str]]:
    """Yield the id and path of each category in `file`."""
    rows = _read_rows(file, name)
    return ((cells[0].strip(), cells[1]) for cells in rows if len(cells) > 1)


def read_site_listings(
    file: ByteStream, name: str, categories: Mapping[str, Category | None], warnings: set[str]
) -> Iterator[Listing]:
    """Yield the listings in `file`. `categories` has every id, with None for unselected ones."""
    orphan_count = 0
    for url, *texts in _read_rows(file, name):
        category_id = texts.pop().strip() if texts else ""
        if category_id not in categories:
            orphan_count += "://" in url
        elif (category := categories[category_id]) is not None:
            yield Listing(category, url.strip(), "".join(texts[:1]), " ".join(texts[1:]))
    if orphan_count:
        warnings.add(
            f"Left out, sites of {name} whose category is in no file given: {orphan_count:,}"
        )


def _read_rows(file: ByteStream, name: str) -> Iterator[list[str]]:
    text = io.TextIOWrapper(file, "utf-8", "replace", newline="\n")
    return (line.rstrip().split("\t") for _, line in iter_numbered_lines(text, name))

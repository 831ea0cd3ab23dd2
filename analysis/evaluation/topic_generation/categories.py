"""Parse a web directory's category paths and listed URLs."""

import re
from typing import NamedTuple
from urllib.parse import unquote

from analysis.text.sanitization import sanitize_line
from analysis.urls.parsing import parse_url

type Category = tuple[str, ...]  # the names below Top

_SEPARATOR = re.compile(r"/| > ")
_ORIGIN = re.compile(r"https?://[^/]*")
_NOT_IN_KEYWORDS = re.compile(r"[_,\s]+")
_SCHEMELESS_URL = re.compile(r"(?:[\w-]{1,63}+\.){1,10}+[^\W\d_][\w-]++(?::\d+)?(?:[/?#]|$)")


class Listing(NamedTuple):
    category: Category
    url: str  # as written
    title: str
    description: str


def parse_category(path: str) -> Category:
    """Return the category that `path`, a category path or URL, identifies.

    >>> parse_category("Top/Arts/Visual Arts"), parse_category("https://curlie.org/Arts/Visual_Arts/")
    (('Arts', 'Visual_Arts'), ('Arts', 'Visual_Arts'))
    """
    if origin := _ORIGIN.match(path):
        path = unquote(path[origin.end() :])
    names = [
        name for part in _SEPARATOR.split(path) if (name := sanitize_line(part).replace(" ", "_"))
    ]
    return tuple(names[1:] if names and names[0].lower() == "top" else names)


def is_within(category: Category, root: Category) -> bool:
    """Return whether `category` is `root` or a descendant of it, ignoring case."""
    return len(category) >= len(root) and all(
        name.casefold() == root_name.casefold()
        for name, root_name in zip(category, root, strict=False)
    )


def extract_keywords(category: Category) -> str:
    """Return the words in the path of `category`.

    >>> extract_keywords(("Computers", "C++", "FAQs,_Help,_and_Tutorials"))
    'Computers C++ FAQs Help and Tutorials'
    """
    return _NOT_IN_KEYWORDS.sub(" ", " ".join(category)).strip()


def parse_listed_url(text: str) -> str | None:
    """Return the URL in the table cell `text`, whose scheme may be missing, or None.

    >>> parse_listed_url("a.org/x"), parse_listed_url("ftp://a.org/"), parse_listed_url("0.75")
    ('http://a.org/x', None, None)
    """
    return parse_url(f"http://{text}" if _SCHEMELESS_URL.match(text) else text)

"""The `language` and `keywords` options."""

import difflib
import re
from collections.abc import Iterator

from analysis.errors import UserError
from analysis.text.language_names import LANGUAGE_NAMES
from analysis.text.sanitization import sanitize_line
from analysis.text.tokenization import fold_text, split_words
from issuespider.inputs.files import resolve_file_option
from issuespider.inputs.option_parser import VALUE_SEPARATOR
from issuespider.inputs.table_reader import read_file

MAX_KEYWORDS = 5000
MAX_KEYWORD_LENGTH = 200

_SEPARATOR = re.compile("[,;\t\r\n،؛，、]")
_REGION_SUFFIX = re.compile(r"(?<=^[a-z]{2})[-_]\w+$")
_HEADERS = {"keyword", "keywords", "term", "terms"}
_CODES_BY_NAME = {
    name.lower(): code for code, names in LANGUAGE_NAMES.items() for name in (code, *names)
}


def read_languages(value: object) -> tuple[str, ...]:
    """Return the sorted codes of the languages in `value`, given by code or English name."""
    entries = (entry for text in _split_values(value) for entry in _split_entries(text.lower()))
    names = (
        name
        for entry in entries
        for name in ([entry] if entry in _CODES_BY_NAME else entry.split())
    )
    return tuple(sorted(set(map(_resolve_language_code, names))))


def read_keywords(value: object) -> tuple[str, ...]:
    """Return the distinct words and phrases in `value`: a text, a list or a file."""
    keywords: dict[str, str] = {}
    for text in _split_values(value):
        for keyword in _load_keywords(text):
            if not split_words(fold_text(keyword)):
                raise UserError(f"The keyword {keyword!r} has no letter or digit.")
            if len(keyword) > MAX_KEYWORD_LENGTH:
                raise UserError(
                    f"The keyword {keyword[:40]!r}… is longer than {MAX_KEYWORD_LENGTH} "
                    "characters. Put commas or line breaks between keywords."
                )
            if "*" in keyword[0] + keyword[-1]:
                raise UserError(f"Keywords are whole words. List each form of {keyword!r}.")
            keywords.setdefault(fold_text(keyword), keyword)
    if len(keywords) > MAX_KEYWORDS:
        raise UserError(f"There are more than {MAX_KEYWORDS:,} keywords, which is the limit.")
    return tuple(sorted(keywords.values()))


def _split_values(value: object) -> list[str]:
    values = value if isinstance(value, list | tuple | set) else str(value).split(VALUE_SEPARATOR)
    return list(map(str, values))


def _split_entries(text: str) -> Iterator[str]:
    entries = (sanitize_line(entry, 1000).strip('"“”„«» ') for entry in _SEPARATOR.split(text))
    return filter(None, entries)


def _load_keywords(text: str) -> list[str]:
    path = resolve_file_option(text) if len(text.encode(errors="replace")) < 256 else None
    if path is None:
        return list(_split_entries(text))
    cells = (cell for row in read_file(path).rows for cell in row.cells if cell[:2] != "# ")
    keywords = [entry for cell in cells for entry in _split_entries(cell)]
    if keywords and keywords[0].lower() in _HEADERS:
        del keywords[0]
    if not keywords:
        raise UserError(f"{path} has no keywords.")
    return keywords


def _resolve_language_code(name: str) -> str:
    if code := _CODES_BY_NAME.get(_REGION_SUFFIX.sub("", name)):
        return code
    close_matches = difflib.get_close_matches(name, _CODES_BY_NAME, n=1, cutoff=0.5)
    code = _CODES_BY_NAME[close_matches[0]] if close_matches else "fa"
    example = f"{LANGUAGE_NAMES[code][0]} ({code})"
    hint = (
        f"Did you mean {example}?" if close_matches else f"Give a name or code, such as {example}."
    )
    raise UserError(f"{name!r} is not a language that issuespider can detect. {hint}")

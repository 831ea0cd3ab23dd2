"""Split an option's value into files, crawls and plain text."""

import re
from collections.abc import Callable, Iterator
from itertools import groupby
from pathlib import Path

from issuespider.inputs.files import find_existing_file, resolve_file_option
from issuespider.inputs.option_parser import VALUE_SEPARATOR

type InputPart = Path | list[str] | str  # a file, the URLs of a crawl, or text
type CrawlReader = Callable[[str], list[str] | None]

_WORD = re.compile(r"[^\s,;|]+")
_NAME = re.compile(r"[^<>\"]*(?:[./:]|localhost)[^<>\"]*")
_URL_WITH_PATH = re.compile(r"[^/]*(?://[^/]+|\.\w+(?::\d+)?)/")


def iter_input_parts(
    raw_value: object, read_crawl: CrawlReader = lambda _: None
) -> Iterator[InputPart]:
    """Yield the parts of `raw_value` in order. A file's content is not searched for file names."""
    values = raw_value if isinstance(raw_value, list | tuple) else [raw_value]
    parts = (part for value in values for part in _split_value(value, read_crawl))
    for is_text, group in groupby(parts, lambda part: isinstance(part, str)):
        grouped_parts = list(group)
        yield from ["\n".join(map(str, grouped_parts))] if is_text else grouped_parts


def _split_value(value: object, read_crawl: CrawlReader) -> Iterator[InputPart]:
    def find_input(name: str) -> InputPart | None:
        return read_crawl(name) or find_existing_file(name.strip())

    if isinstance(value, Path):
        yield read_crawl(str(value)) or resolve_file_option(value) or ""
        return
    for text in str(value).split(VALUE_SEPARATOR):
        words = _WORD.findall(text)
        if len(words) > 1 and all(_NAME.fullmatch(word) or find_input(word) for word in words):
            yield from _split_list(text, find_input)
        elif len(lines := text.strip().splitlines()) > 1:  # prose may mention a file's name
            yield from (find_input(line) or line for line in text.split("\n"))
        else:
            yield find_input(text) or resolve_file_option("".join(lines)) or text


def _split_list(text: str, find_input: Callable[[str], InputPart | None]) -> Iterator[InputPart]:
    if path := find_existing_file(text.strip()):  # a name with a space or a comma in it
        yield path
        return
    start, url_end = 0, -1
    for word in _WORD.finditer(text):
        # In a.org/x,y.html the comma belongs to the URL.
        in_url = word.start() == url_end + 1 and word.start() > 0 and text[url_end] in ",;|"
        if part := find_input(word[0]) or (None if in_url else resolve_file_option(word[0])):
            if _WORD.search(prefix_text := text[start : word.start()]):
                yield prefix_text.strip(" ,;|")
            yield part
            start = word.end()
        elif in_url or _URL_WITH_PATH.match(word[0]):
            url_end = word.end()
    if _WORD.search(suffix_text := text[start:]):
        yield suffix_text.strip(" ,;|") if start else suffix_text

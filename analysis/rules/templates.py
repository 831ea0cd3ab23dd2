"""Host patterns and path templates, the syntax of the `[hosts]` table.

Every placeholder compiles to a possessive quantifier, so matching takes linear time.
"""

import re
from collections.abc import Iterator

MAX_TEMPLATE_LENGTH = 200
COUNTRY_SUFFIX = re.compile(r"\.(?:com?\.)?[a-z]{2}$")

_PLACEHOLDERS = {
    "name": r"[^/?&:]++",  # case-insensitive
    "word": r"\w++",  # case-insensitive
    "id": r"[^/?&]++",
    "number": r"\d++",
    "path": r"[^?]++",
    "rest": r".*+",
}
_PLACEHOLDER = re.compile(r"\{(\w*)\}")
_HOST = r"[a-z\d_-]++(?:\.[a-z\d_-]++)*+"
_is_host = re.compile(rf"{_HOST}(?::\d+)?").fullmatch
_is_host_pattern = re.compile(rf"\*\.{_HOST}|{_HOST}\.\*").fullmatch
_is_url_text = re.compile(r"[!$-;=?-z|~]*").fullmatch
_has_fixed_origin = re.compile(r"https?://[\w.-]+/").match


def validate_host(host: str, *, allow_wildcard: bool = False) -> None:
    """Raise ValueError unless `host` is a host, or with `allow_wildcard` a host pattern."""
    if not (_is_host(host) or (allow_wildcard and _is_host_pattern(host))):
        examples = "a.org, *.a.org or a.*" if allow_wildcard else "a.org"
        raise ValueError(f"{host[:80]!r} is not a lower-case ASCII host, such as {examples}")


def list_host_patterns(host: str) -> Iterator[str]:
    """Yield the host patterns that match `host`, the most specific first.

    >>> list(list_host_patterns("a.co.uk"))
    ['a.co.uk', 'a.*', '*.co.uk', '*.uk']
    """
    yield host
    stem = host.removesuffix(".com") if host.endswith(".com") else COUNTRY_SUFFIX.sub("", host)
    if stem != host:
        yield f"{stem}.*"
    while host := host.partition(".")[2]:
        yield f"*.{host}"


class Template:
    """A path template, such as `embed/{id} -> watch?v={id}`, with no leading slash.

    It matches whole segments at the start of a path, and its parameters in any order.
    """

    def __init__(self, text: str) -> None:
        """Raise ValueError if `text` is malformed."""
        source, _, result = (part.strip().removeprefix("/") for part in text.partition("->"))
        self._text = text
        self._names = _PLACEHOLDER.findall(source)
        self._result = result
        self._source = source
        if len(text) > MAX_TEMPLATE_LENGTH:
            raise self._build_error(f"is longer than {MAX_TEMPLATE_LENGTH} characters")
        if not _is_url_text(_PLACEHOLDER.sub("", source + result)):
            raise self._build_error("has a space, a stray brace or another character not in URLs")
        for name in self._names:
            if name not in _PLACEHOLDERS:
                valid = ", ".join(f"{{{key}}}" for key in _PLACEHOLDERS)
                raise self._build_error(f"has the unknown placeholder {{{name}}}; use {valid}")
        if re.search(r"\}[^/?&]|\{rest\}.|\{path\}[^?]", source):
            raise self._build_error("has text after a placeholder that the placeholder would match")
        if not set(_PLACEHOLDER.findall(result)) <= set(self._names):
            raise self._build_error("has a placeholder after -> that it does not have before")
        first_segment = re.split(r"[/?&]", source)[0].lower()
        self.first_segment = None if "{" in first_segment else first_segment  # if it is fixed
        self.starts_with_placeholder = source.startswith("{")
        self.has_fixed_origin = bool(_has_fixed_origin(result))
        self.is_empty = not source
        path, _, query = (source, "", "") if "?{rest}" in source else source.partition("?")
        self._lowercase_indexes = [
            index for index, name in enumerate(self._names) if name in ("name", "word")
        ]
        self._format = self._build_format()
        self._match_path = _compile_pattern(f"/{path}", r"(?=[/?&]|$)").match
        self._parameters = [_compile_pattern(pair) for pair in query.split("&") if pair]

    def match_reference(self, reference: str) -> tuple[list[str], str] | None:
        """Return the placeholders' values in `reference` (path and query), and the remainder."""
        path_match = self._match_path(reference)
        if path_match is None:
            return None
        values, remainder = list(path_match.groups()), reference[path_match.end() :]
        if self._parameters:
            pairs = remainder.partition("?")[2].split("&")
            for pattern in self._parameters:
                pair_match = next(filter(None, map(pattern.match, pairs)), None)
                if pair_match is None:
                    return None
                values += pair_match.groups()
                pairs.remove(pair_match.string)
            remainder = "?" + "&".join(pairs) if pairs else ""
        return values, remainder

    def is_full_match(self, path: str) -> bool:
        """Return whether the template matches all of `path`."""
        path_match = self._match_path(path)
        return path_match is not None and path_match.end() == len(path)

    def format_result(self, values: list[str]) -> str:
        """Return the part after `->`, or else the whole template, with `values` filled in."""
        for index in self._lowercase_indexes:
            values[index] = values[index].lower()
        return self._format.format(*values)

    def _build_format(self) -> str:
        if self._result:
            return _PLACEHOLDER.sub(lambda name: f"{{{self._names.index(name[1])}}}", self._result)
        return _PLACEHOLDER.sub("{}", self._source)

    def _build_error(self, reason: str) -> ValueError:
        return ValueError(f"the template {self._text[:80]!r} {reason}")


def _compile_pattern(template: str, suffix: str = "") -> re.Pattern[str]:
    parts = _PLACEHOLDER.split(template)
    pattern = "".join(
        f"({_PLACEHOLDERS[part]})" if index % 2 else re.escape(part)
        for index, part in enumerate(parts)
    )
    return re.compile(pattern + suffix, re.IGNORECASE)

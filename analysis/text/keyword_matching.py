"""Find whole words and phrases in text, ignoring case and orthographic variants."""

import re
from collections.abc import Iterable

from analysis.text.tokenization import IN_WORD, JOINER, UNSPACED, fold_text

_SEPARATOR = re.compile(rf"([\s-]+|{JOINER}+)")
_ARABIC_PAIR = re.compile("(?<=[\u0620-\u06d5])(?=[\u0620-\u06d5])")
_is_in_word = re.compile(IN_WORD).match
_is_unspaced = re.compile(f"[{UNSPACED}]").match


class KeywordMatcher:
    """Counts the occurrences of `keywords`.

    >>> KeywordMatcher(["wind power", "art", "风能"]).count_matches("Wind-power starts. 发展风能")
    {'wind power': 1, '风能': 1}
    """

    def __init__(self, keywords: Iterable[str]) -> None:
        self._searches = {keyword: _compile_search(keyword) for keyword in keywords}

    def count_matches(self, text: str) -> dict[str, int]:
        """Return the count of each keyword that occurs in `text`."""
        if not self._searches:
            return {}
        folded_text = fold_text(text)
        joined_text = folded_text.replace(JOINER, "")
        return {
            keyword: count
            for keyword, (segment, pattern) in self._searches.items()
            if segment and segment in joined_text and (count := len(pattern.findall(folded_text)))
        }


def _compile_search(keyword: str) -> tuple[str, re.Pattern[str]]:
    """Return a substring of every match, as a fast prefilter, and the pattern for `keyword`."""
    folded_text = fold_text(keyword).strip().strip("-")
    parts = _SEPARATOR.split(folded_text)
    segments = parts[::2]
    pattern = _escape_segment(segments[0])
    for before, separator, after in zip(segments, parts[1::2], segments[1:], strict=False):
        # Persian text has a non-joiner, a space or nothing at the same position.
        is_optional = JOINER in separator or _is_unspaced(before[-1:]) or _is_unspaced(after)
        quantifier = "*+" if is_optional else "++"
        pattern += rf"(?:[^\S\n]|[{JOINER}-]){quantifier}{_escape_segment(after)}"
    if _is_in_word(folded_text[:1]):
        pattern = f"(?<!{IN_WORD}){pattern}"
    if _is_in_word(folded_text[-1:]):
        pattern = f"{pattern}(?!{IN_WORD})"
    return max(segments, key=len), re.compile(pattern)


def _escape_segment(segment: str) -> str:
    return _ARABIC_PAIR.sub(f"{JOINER}?", re.escape(segment))

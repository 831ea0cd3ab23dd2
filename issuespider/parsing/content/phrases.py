"""Match phrases in text of any language, ignoring case, accents and punctuation."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import filterfalse

_UNSPACED = "\u0e00-\u0e7f\u1100-\u11ff\u3041-\u30fa\u3400-\u9fff"  # each character is a token
_TOKEN = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_ASCII_FOLDING = bytes(code if chr(code).isalnum() else ord(" ") for code in range(256)).lower()
_ACCENT = re.compile("[\u0300-\u036f]")


def tokenize_text(text: str) -> list[str]:
    """Return the words of `text`, without case and accents."""
    if text.isascii():  # several times as fast
        return text.encode().translate(_ASCII_FOLDING).decode().split()
    text = _ACCENT.sub("", unicodedata.normalize("NFKD", text))
    return _TOKEN.findall(text.casefold())


def normalize_label(text: str, filler_words: frozenset[str] = frozenset()) -> str:
    """Return the tokens of `text` that are not in `filler_words`, joined by spaces."""
    return " ".join(filterfalse(filler_words.__contains__, tokenize_text(text)))


class PhraseIndex:
    """Phrases indexed by first token, so that search time does not grow with their number."""

    def __init__(self, phrases: Iterable[str]) -> None:
        self._by_first_token: dict[str, list[list[str]]] = {}
        for tokens in filter(None, map(tokenize_text, phrases)):
            self._by_first_token.setdefault(tokens[0], []).append(tokens)

    def find_spans(self, tokens: list[str]) -> list[tuple[int, int]]:
        """Return the start and end index of each occurrence of a phrase in `tokens`."""
        if self._by_first_token.keys().isdisjoint(tokens):
            return []
        return [
            (start, start + len(phrase))
            for start, token in enumerate(tokens)
            for phrase in self._by_first_token.get(token, ())
            if tokens[start : start + len(phrase)] == phrase
        ]

    def matches_text(self, text: str) -> bool:
        """Return whether a phrase occurs in `text`."""
        return bool(self.find_spans(tokenize_text(text)))

"""Split text in any script into words, for keywords, term counts and models."""

import re
import unicodedata
from itertools import chain

JOINER = "\u200c"  # the zero-width non-joiner, which occurs inside many Persian words

# Thai, Lao, Myanmar, Khmer, kana and Han have no spaces, and Korean joins particles to its words.
UNSPACED = (
    "\u0e01-\u0e4e\u0e81-\u0edf\u1000-\u103f\u1780-\u17d3\u3005\u3041-\u30fa\u30fc"
    "\u3400-\u9fff\uac00-\ud7a3\U00020000-\U000323af"
)
# In `re`, \w does not match the vowel signs of Indic scripts.
_MARKS = "".join(
    mark for mark in map(chr, range(0x300, 0xE00)) if unicodedata.category(mark).startswith("M")
)
_LETTER = rf"[^\W_{UNSPACED}]"
IN_WORD = rf"(?:{_LETTER}|[{_MARKS}{JOINER}])"
_WORD = re.compile(rf"{_LETTER}++(?:[{_MARKS}]++{_LETTER}*+)*+|[{UNSPACED}]")

_IGNORED_CODE_POINTS = chain(
    range(0x591, 0x5BE),  # Hebrew points
    (0x5BF, 0x5C1, 0x5C2, 0x5C7),
    range(0x64B, 0x660),  # Arabic vowel signs
    (0x640, 0x670),
    (0xAD, 0x200B, 0x200D, 0x200E, 0x200F, 0x2060, 0xFEFF),
    (0x307,),  # the combining dot of a lower-cased Turkish İ
)
# Keyboard layouts produce different variants of these characters in the same word.
_CHARACTER_MAP = dict(
    zip(
        "يىكةۀہھأإآٱ٠١٢٣٤٥٦٧٨٩۰۱۲۳۴۵۶۷۸۹ı’‐ё",
        "ییکههههاااا01234567890123456789i'-е",
        strict=True,
    )
) | dict.fromkeys(map(chr, _IGNORED_CODE_POINTS), "")
_VARIANT = re.compile(f"[{''.join(_CHARACTER_MAP)}]")
# Normalizing a long run of combining marks takes quadratic time. No language needs 30.
_LONG_MARK_RUN = re.compile(r"([^\w\x00-\x7f]{30})[^\w\x00-\x7f]+")
_STRAY_JOINER = re.compile(rf"{JOINER}(?:(?!\w)|(?<!\w.))")


def fold_text(text: str) -> str:
    """Return `text` with case and orthographic variants normalized.

    >>> fold_text("STRASSE") == fold_text("Straße") and fold_text("كتابي") == fold_text("کتابی")
    True
    """
    if text.isascii():
        return text.lower()
    text = unicodedata.normalize("NFKC", _LONG_MARK_RUN.sub(r"\1", text)).casefold()
    return _STRAY_JOINER.sub("", _VARIANT.sub(lambda letter: _CHARACTER_MAP[letter[0]], text))


def split_words(folded_text: str) -> list[str]:
    """Return the words of `folded_text`. In a script without spaces, each character is a word.

    >>> split_words("wind-power, 风能 हिन्दी")
    ['wind', 'power', '风', '能', 'हिन्दी']
    """
    return _WORD.findall(folded_text.replace(JOINER, ""))


def tokenize_page_text(title: str, text: str) -> list[str]:
    """Return the words of a page's `title` and `text`, for both training and prediction."""
    return split_words(fold_text(f"{title}\n{text}"))

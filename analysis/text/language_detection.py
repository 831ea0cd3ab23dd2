"""Detect the language of a page's text. The declared language is often only the template's."""

import re
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from py3langid.langid import LanguageIdentifier

_SAMPLE_LENGTH = 1200  # characters; a longer sample rarely changes the result
_SEGMENT_COUNT = 6
_MIN_SENTENCE_BYTES = 40  # in UTF-8, so that dense scripts weigh more; menu entries are shorter
_MIN_BYTES = 12
_MIN_CONFIDENCE = 0.05
_OTHER_SCRIPT_SHARE = 0.25

_URL = re.compile(r"(?:https?://|www\.)\S+")
_LATIN = re.compile("[A-Za-z\xc0-\u024f\u1e00-\u1eff]+")
_LETTERS = re.compile(r"[^\W\d_]+")
_PERSIAN_LETTERS = str.maketrans("يك", "یک")
# Varieties that py3langid distinguishes, mapped to the language that users filter on.
_LANGUAGE_ALIASES = {
    "arz": "ar", "ary": "ar", "wuu": "zh", "yue": "zh", "nn": "no", "pcm": "en", "hbo": "he",
    "uzs": "uz", "sdh": "ku", "ltg": "lv", "kik": "ki", "gug": "gn", "fuv": "ff", "zxx": "",
}  # fmt: skip


def detect_language(text: str) -> str:
    """Return the language code of `text`, or "" if it is too short or has no language."""
    sample = _sample_text(text)
    letters = "".join(_LETTERS.findall(sample))
    # English menus, dates and names often occur in pages in other scripts, rarely the reverse.
    if len(_LATIN.sub("", letters)) > _OTHER_SCRIPT_SHARE * len(letters):
        sample = " ".join(_LATIN.sub(" ", sample).split())
    if len(letters.encode()) < _MIN_BYTES:
        return ""
    classify_text = _load_identifier().classify
    code, confidence = classify_text(sample)
    if _LANGUAGE_ALIASES.get(code, code) == "ar":
        # Older Persian pages were typed with Arabic's yeh and kaf, which mislead the identifier.
        retry_code, retry_confidence = classify_text(sample.translate(_PERSIAN_LETTERS))
        if retry_code == "fa" and retry_confidence > confidence:
            code, confidence = retry_code, retry_confidence
    return _LANGUAGE_ALIASES.get(code, str(code)) if confidence >= _MIN_CONFIDENCE else ""


def _sample_text(text: str) -> str:
    """Return evenly spaced segments of the sentences of `text`, so that no quotation dominates."""
    lines = _URL.sub("", text).splitlines()
    sentences = [line for line in lines if len(line.encode()) >= _MIN_SENTENCE_BYTES]
    prose = " ".join(sentences or lines)
    if len(prose) <= _SAMPLE_LENGTH:
        return prose
    starts = (len(prose) * index // _SEGMENT_COUNT for index in range(_SEGMENT_COUNT))
    return " ".join(prose[start : start + _SAMPLE_LENGTH // _SEGMENT_COUNT] for start in starts)


@cache
def _load_identifier() -> LanguageIdentifier:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier  # half a second to load

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)

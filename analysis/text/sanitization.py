"""Sanitize untrusted text for storage and display."""

import re

# Control characters affect terminals and break XML. Bidi overrides reorder adjacent text.
_UNSAFE = re.compile(
    "[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufeff\ufffe\uffff]"
)


def sanitize_line(text: str, max_length: int = 300) -> str:
    """Return `text` on one line, without control characters, truncated to `max_length`."""
    line = " ".join(text.split())[:max_length]
    return line if line.isprintable() else _UNSAFE.sub("", line)


def normalize_legend(text: str) -> str:
    """Return the first 5,000 characters of `text`, with its line breaks but no other controls."""
    max_length = 5000
    lines = (sanitize_line(line, max_length) for line in text.splitlines())
    return "\n".join(lines).strip()[:max_length]

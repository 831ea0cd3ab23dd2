"""Form widgets that keep what the user typed."""

from collections.abc import Mapping
from typing import Any

from django import forms
from django.utils.text import normalize_newlines


class Textarea(forms.Textarea):
    """A textarea in which a line break counts as one character against `max_length`."""

    def value_from_datadict(self, data: Mapping[str, Any], files: Any, name: str) -> str | None:
        """Return the text of field `name`, with the CRLF that browsers submit replaced by LF."""
        text = super().value_from_datadict(data, files, name)
        return None if text is None else normalize_newlines(text)

    def build_attrs(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        """Return the attributes without `maxlength`, at which browsers truncate pasted text."""
        attributes = super().build_attrs(*args, **kwargs)
        attributes.pop("maxlength", None)
        return attributes

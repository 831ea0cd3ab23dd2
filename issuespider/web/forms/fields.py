"""Form fields, generated from option declarations.

On the command line, a list option may name a file, and `strategy` a class. Form text is therefore
written to a generated file, whose content is never interpreted as a path.
"""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile
from msgspec import inspect

from analysis.errors import UserError, attribute_errors
from analysis.options.population import NO_CEILING
from analysis.options.topical import STRATEGIES
from issuespider.inputs.option_parser import Option
from issuespider.storage.crawl_directory import build_directory_name
from issuespider.web.configuration import get_site_config
from issuespider.web.forms.widgets import Textarea
from issuespider.web.forms.wording import CHOICE_LABELS, get_label, translate_message

GRID_FILE_NAME = "table.csv"  # holds the rows typed under Curate

_TEXT_OR_FILE_OPTIONS = "seeds", "exclude", "ignore_links_from", "known", "examples", "description"
_MULTILINE_OPTIONS = *_TEXT_OR_FILE_OPTIONS, "keywords"
_FILE_OPTIONS = "actors", "model", "reject_model", "site_rules"
_PLAIN_TEXT_OPTIONS = "contact", "author", "terms", "language"
# Replaces help that describes values which only the command line accepts.
_HELP_OVERRIDES = {
    "seeds": "Web addresses, or any text that holds them",
    "description": "A paragraph or more on the topic, in the language of the pages",
    "examples": "Addresses of pages that are on the topic",
    "strategy": "How the next link is chosen",
    "speed": "The pause between two requests to one site",
    "delay": "In seconds, instead of the speed",
    "default_exclusions": "Also leave out issuespider's own list, such as search engines",
    "ignore_links_from": "Sites whose links are not counted",
    "site_rules": "A TOML file of further platforms, shorteners, wrappers and page signatures",
    "min_inlinks": "Draw only the nodes with at least so many of what their size shows",
}
_TEXTAREA_ROWS = {"seeds": 7, "keywords": 1}


class OptionsForm(forms.Form):
    """A form with one field for each declared option."""

    def add_options(self, options: Iterable[Option], values: Mapping[str, Any]) -> None:
        """Add a field for each of `options`, with its initial value from `values`."""
        self.options = {option.name: option for option in options}
        self.options.pop("method_version", None)
        for name, option in self.options.items():
            self.fields[name] = field = _build_field(option)
            field.label = get_label(name)
            field.help_text = _HELP_OVERRIDES.get(name) or translate_message(
                option.help.replace("`", "").removesuffix(", or a file")
            )
            field.required = False
            value = values.get(name, option.default)
            if isinstance(value, list | tuple):
                is_inline = name in ("keywords", *_PLAIN_TEXT_OPTIONS)
                value = (", " if is_inline else "\n").join(value)
            has_initial = name not in _FILE_OPTIONS and not isinstance(value, dict)
            field.initial = value if has_initial and value != NO_CEILING else None
            if name in _TEXT_OR_FILE_OPTIONS:
                self.fields[f"{name}_file"] = forms.FileField(required=False, label="or a file")

    def get_field_rows(
        self, names: Iterable[str]
    ) -> list[tuple[forms.BoundField, forms.BoundField | None]]:
        """Return the bound field and the upload field, if any, for each of `names`."""
        return [
            (self[name], self[f"{name}_file"] if name in _TEXT_OR_FILE_OPTIONS else None)
            for name in names
            if name in self.fields
        ]

    def collect_options(self, directory: Path, *, changed_only: bool = False) -> dict[str, Any]:
        """Return the raw options (edited ones if `changed_only`), with files in `directory`."""
        raw_options: dict[str, Any] = {}
        for name in self.options:
            value, upload = self.cleaned_data[name], self.cleaned_data.get(f"{name}_file")
            if changed_only and not upload and name not in self.changed_data:
                continue
            if name in _FILE_OPTIONS:
                with attribute_errors(name):
                    value = value and _save_upload(value, directory / name)
            elif name in _MULTILINE_OPTIONS:
                if upload and value and name == "description":
                    raise UserError(
                        "Give the description as text or a file, not both.", option=name
                    )
                with attribute_errors(name):
                    paths = [_save_upload(upload, directory / name)] if upload else []
                if value or (changed_only and not upload):  # an empty file clears the list
                    paths.append(directory / f"{name}.txt")
                    paths[-1].write_text(value, encoding="utf-8-sig")
                value = paths[0] if len(paths) == 1 else paths
            if value is not None and value != "" and value != []:
                raw_options[name] = value
        return raw_options

    def add_user_error(self, error: UserError, directory: Path) -> None:
        """Add `error` to its option's field, or to the form if there is no such field."""
        message = strip_paths(str(error), directory, get_site_config().crawls_directory)
        self.add_error(
            error.option if error.option in self.fields else None, translate_message(message)
        )


def strip_paths(message: str, *directories: Path) -> str:
    """Return `message` without `directories`, and without the names of generated files."""
    names = "|".join((*_MULTILINE_OPTIONS, *_FILE_OPTIONS))
    for directory in directories:
        prefix = re.escape(f"{directory}{os.sep}")
        text_file, grid_file = rf"{prefix}(?:{names})\.txt", prefix + re.escape(GRID_FILE_NAME)
        message = re.sub(f"(?:{text_file}|{grid_file}), line", "Line", message)
        message = re.sub(text_file, "The text", message)
        message = re.sub(grid_file, "The table", message)
        message = re.sub(f"{prefix}(?:(?:{names}){re.escape(os.sep)})?", "", message)
    return message


def _build_field(option: Option) -> forms.Field:
    name, option_type = option.name, option.type
    if name in _FILE_OPTIONS:
        return forms.FileField()
    if name in _MULTILINE_OPTIONS:
        attributes = {"rows": _TEXTAREA_ROWS.get(name, 3), "spellcheck": "false"}
        return forms.CharField(widget=Textarea(attributes))
    if name in _PLAIN_TEXT_OPTIONS:
        return forms.CharField(max_length=500)
    if choices := STRATEGIES if name == "strategy" else option.choices:
        labelled = [(choice, CHOICE_LABELS.get(choice, choice)) for choice in choices]
        return forms.ChoiceField(choices=[("", "automatic")] * (option.default is None) + labelled)
    if isinstance(option_type, inspect.BoolType):
        return forms.BooleanField()
    if isinstance(option_type, inspect.IntType):
        return forms.IntegerField(min_value=option_type.ge, max_value=option_type.le or NO_CEILING)
    if isinstance(option_type, inspect.FloatType):
        return forms.FloatField(min_value=option_type.ge, max_value=option_type.le)
    raise TypeError(f"Option {name!r} has no field type. Add one that cannot accept a path.")


def _save_upload(upload: UploadedFile[bytes], directory: Path) -> Path:
    """Save `upload` in `directory` under its name, whose suffix selects the reader."""
    name = Path(upload.name or "")
    directory.mkdir(exist_ok=True)
    stem, suffix = build_directory_name(name.stem[:50]), build_directory_name(name.suffix)[:8]
    path = directory / f"{stem}.{suffix}"
    if path.suffix == ".sqlite":
        raise UserError(f"Cannot upload {name}: a crawl's store is not accepted.")
    with path.open("wb") as file:
        file.writelines(upload.chunks())
    return path

"""Read the `site_rules` option: a TOML file that extends the default rules."""

import re
import tomllib
from typing import Any

import msgspec
from msgspec import Struct

from analysis.errors import UserError
from analysis.rules.site_rules import SiteRules
from issuespider.inputs.files import find_existing_file, read_file_prefix
from issuespider.inputs.option_parser import format_suggestion

MAX_RULES_BYTES = 256 * 1024

_UNKNOWN_KEY = re.compile(r"Object contains unknown field `(.*)`", re.DOTALL)


def read_site_rules(value: object) -> SiteRules:
    """Return the rules in the file that `value` names. An empty `value`, or `none`, gives none."""
    name = str(value).strip()
    if name.lower() in ("", "none"):
        return SiteRules()
    path = find_existing_file(name)
    if path is None:
        raise UserError(f"site_rules takes a TOML file, and there is no file {name[:200]}.")
    content = read_file_prefix(path, MAX_RULES_BYTES + 1)
    if len(content) > MAX_RULES_BYTES:
        raise UserError(f"{path} is larger than the limit of {MAX_RULES_BYTES >> 10} KB.")
    try:
        tables = tomllib.loads(content.decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is not valid TOML in UTF-8: {error}.") from error
    try:
        rules = msgspec.convert(tables, SiteRules)
        _validate_table(rules, "")
    except msgspec.ValidationError as error:
        raise UserError(f"{path}: {_describe_error(error, tables)}") from error
    except ValueError as error:
        raise UserError(f"{path}: {error}.") from error
    return rules


def _validate_table(table: Struct, key_prefix: str) -> None:
    """Call `validate_fields`, where it is defined, on `table` and on its nested tables."""
    try:
        if validate := getattr(table, "validate_fields", None):
            validate()
    except ValueError as error:
        raise ValueError(f"{key_prefix}{error}") from error
    for key, value in msgspec.structs.asdict(table).items():
        for entry in value if isinstance(value, tuple) else [value]:
            if isinstance(entry, Struct):
                _validate_table(entry, f"{key_prefix}{key}.")


def _describe_error(error: msgspec.ValidationError, tables: dict[str, Any]) -> str:
    """Return the message of `error` with the key that it refers to, and that key's value."""
    message, _, location = str(error).partition(" - at `$")
    location = location.removesuffix("`").removeprefix(".")
    value: Any = tables
    declaration: Any = msgspec.inspect.type_info(SiteRules)
    for key in re.findall(r"\w+", location):
        value = value[int(key) if isinstance(value, list) else key]
        fields = {field.encode_name: field.type for field in getattr(declaration, "fields", ())}
        declaration = fields.get(key) or getattr(declaration, "item_type", None)
    if unknown := _UNKNOWN_KEY.fullmatch(message):
        known_keys = [field.encode_name for field in getattr(declaration, "fields", ())]
        key = f"{location}.{unknown[1][:80]}".removeprefix(".")
        return f"unknown key {key!r}. {format_suggestion(unknown[1][:80], known_keys)}"
    return f"{location}: {message.replace('`', '')}. The value is {repr(value)[:200]}."

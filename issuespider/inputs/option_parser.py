"""Run options, and the parsing of scalar options by their declared type, default and help."""

import difflib
import math
import re
from collections.abc import Collection, Mapping
from typing import Annotated, Any, Literal, NamedTuple

import msgspec
from msgspec import Meta, Struct, inspect

from analysis.errors import UserError
from analysis.modes.registry import AUDIT, Mode
from analysis.urls.parsing import parse_url

SPEED_DELAYS = {"low": 5.0, "normal": 1.0, "high": 0.25}
# Joins the values of a list into one spider argument. A value may contain line breaks.
VALUE_SEPARATOR = "\x1e"

BOOLEAN_VALUES = dict.fromkeys(["true", "yes", "on", "1"], True) | dict.fromkeys(
    ["false", "no", "off", "0"], False
)
_EMAIL_ADDRESS = re.compile(r"(?:mailto:)?[^\s@<>,;:]+@(?:[\w-]++\.)++[\w-]{2,}+")
_HTTP_URL = re.compile(r"https?://\S+", re.IGNORECASE)
_GROUPED_INTEGER = re.compile(r"\d{1,3}(?:,\d{3})+")


class RunOptions(Struct, frozen=True, kw_only=True):
    """Options that do not affect the method. Most may differ when a crawl is resumed."""

    title: Annotated[str, Meta(description="The crawl's name; by default its mode and time")] = ""
    out: Annotated[str, Meta(description="Its directory; by default crawls/<title>")] = ""
    speed: Annotated[
        Literal["low", "normal", "high"],
        Meta(description="5, 1 or 0.25 seconds between requests to a host"),
    ] = "normal"
    delay: Annotated[
        Annotated[float, Meta(ge=0, le=3600)] | None,
        Meta(description="The seconds between requests to a host, instead of `speed`"),
    ] = None
    contact: Annotated[
        str, Meta(description="An e-mail address or URL for site owners, sent in the user agent")
    ] = ""
    workers: Annotated[
        Annotated[int, Meta(ge=0, le=256)] | None,
        Meta(description="Local fetching processes; by default added as needed. 0 needs Redis"),
    ] = None
    record: Annotated[bool, Meta(description="Record every response in a WARC file")] = False
    replay: Annotated[
        tuple[str, ...], Meta(description="WARC files or directories to crawl instead of the web")
    ] = ()
    link_items: Annotated[
        bool, Meta(description="Also pass each link through the pipelines as an item of its own")
    ] = False


class AuditRunOptions(RunOptions, frozen=True, kw_only=True):
    concurrency: Annotated[
        int, Meta(ge=1, le=32, description="Connections to the site, each of which keeps the delay")
    ] = 1
    external_delay: Annotated[
        float, Meta(ge=0, le=3600, description="The seconds between requests to another site")
    ] = 1
    fail_on: Annotated[
        Literal["none", "broken", "any"],
        Meta(description="Exit with 3 if anything is broken, or on any problem"),
    ] = "none"


def validate_contact(contact: str) -> None:
    """Raise `UserError` unless `contact` is empty, an e-mail address or an http(s) URL."""
    is_url = _HTTP_URL.fullmatch(contact) and parse_url(contact)
    if contact and not (is_url or _EMAIL_ADDRESS.fullmatch(contact)):
        raise UserError(
            f"The contact must be an e-mail address or an http(s) URL, not {contact[:80]!r}.",
            option="contact",
        )


def get_run_options_class(mode: Mode) -> type[RunOptions]:
    return AuditRunOptions if mode is AUDIT else RunOptions


class WorkerOptions(Struct, frozen=True, kw_only=True):
    allow_private: Annotated[
        bool, Meta(description="Also serve crawls that permit loopback and private addresses")
    ] = False
    workers: Annotated[int, Meta(ge=1, le=256, description="Processes on this machine")] = 1


class Option(NamedTuple):
    name: str
    type: inspect.Type
    default: object  # None if there is none
    help: str
    holds_entries: bool

    @property
    def choices(self) -> tuple[str, ...]:
        is_choice = isinstance(self.type, inspect.LiteralType)
        return tuple(map(str, self.type.values)) if is_choice else ()  # type: ignore[attr-defined]

    def parse(self, raw_value: object) -> object:
        """Return `raw_value` converted to the option's type, or raise `UserError`."""
        text = str(raw_value).strip()
        match self.type:
            case inspect.BoolType():
                value, expected = BOOLEAN_VALUES.get(text.lower()), "true or false"
            case inspect.LiteralType():
                choice = text.lower() if text.lower() in self.choices else None
                return self._require_value(choice, text, " or ".join(self.choices))
            case inspect.IntType() | inspect.FloatType():
                return self._parse_number(text, self.type)
            case _:
                return text
        return self._require_value(value, text, expected)

    def _parse_number(self, text: str, number_type: inspect.IntType | inspect.FloatType) -> object:
        is_integer = isinstance(number_type, inspect.IntType)
        minimum, maximum = number_type.ge or 0, number_type.le or 10**12
        try:
            digits = text.replace(",", "") if _GROUPED_INTEGER.fullmatch(text) else text
            number = int(digits) if is_integer else float(text)
        except ValueError:
            number = math.nan
        range_text = (
            f"from {minimum:g} to {maximum:g}" if number_type.le else f"of at least {minimum:g}"
        )
        expected = f"{'a whole number' if is_integer else 'a number'} {range_text}"
        return self._require_value(number if minimum <= number <= maximum else None, text, expected)

    def _require_value(self, value: object, text: str, expected: str) -> object:
        if value is None:
            raise UserError(f"{self.name} must be {expected}, not {text!r}.")
        return value


def get_declared_options(*declarations: type[Struct]) -> dict[str, Option]:
    """Return the fields of `declarations` as options, by name."""
    options = {}
    for declaration in declarations:
        struct_info = inspect.type_info(declaration)
        assert isinstance(struct_info, inspect.StructType)
        for field in struct_info.fields:
            assert isinstance(field.type, inspect.Metadata)
            field_type = field.type.type
            if isinstance(field_type, inspect.UnionType):  # optional
                field_type = field_type.types[0]
            is_unset = field.default in (msgspec.NODEFAULT, "", ()) or isinstance(
                field.default, Struct
            )
            default = None if is_unset else field.default
            help_text = (field.type.extra_json_schema or {})["description"]
            options[field.name] = Option(
                field.name, field_type, default, help_text, bool(field.type.extra)
            )
    return options


def normalize_spider_arguments(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Return the spider's `arguments` with underscores in names, and without scrapyd's own."""
    return {
        name.replace("-", "_"): value
        for name, value in arguments.items()
        if name not in ("_job", "_version")
    }


def check_option_names(
    arguments: Mapping[str, Any], command: str, *declarations: type[Struct]
) -> None:
    """Raise `UserError` about `command` if a name in `arguments` is not in `declarations`."""
    known_names = get_declared_options(*declarations)
    for name in arguments:
        if name not in known_names:
            raise UserError(
                f"{command} has no option {name!r}. {format_suggestion(name, known_names)}"
            )


def format_suggestion(name: str, known_names: Collection[str]) -> str:
    """Return a sentence with the closest of `known_names` to `name`, or with all of them."""
    close_matches = difflib.get_close_matches(name.lower(), known_names, n=1)
    return (
        f"Did you mean {close_matches[0]}?"
        if close_matches
        else f"It takes: {', '.join(known_names)}."
    )

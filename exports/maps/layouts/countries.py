"""Country names, centres and outlines.

countries.json is Natural Earth's 1:50m map of countries (public domain), simplified, with the
codes and names of ISO 3166-1. Rings hold alternating longitudes and latitudes.
"""

import unicodedata
from functools import cache
from importlib import resources

import msgspec
from msgspec import Struct, field

RING_UNIT = 1 / 20


class Country(Struct):
    name: str
    aliases: list[str] = field(name="also")
    centre: tuple[float, float] = field(name="middle")
    rings: list[list[int]]


@cache
def load_countries() -> dict[str, Country]:
    """Return all countries by ISO code."""
    text = resources.files("exports.maps.layouts").joinpath("countries.json").read_bytes()
    return msgspec.json.decode(text, type=dict[str, Country])


def find_country_code(name_or_code: str) -> str | None:
    """Return the ISO code for `name_or_code`, an English name or a code, or None if unknown."""
    return _build_code_index().get(_normalize_name(name_or_code))


@cache
def _build_code_index() -> dict[str, str]:
    return {
        _normalize_name(name): code
        for code, country in load_countries().items()
        for name in (*country.aliases, country.name, code)
    }


def _normalize_name(name: str) -> str:
    return "".join(filter(str.isalpha, unicodedata.normalize("NFKD", name.casefold())))

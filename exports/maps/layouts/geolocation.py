"""Resolve each site's country, and record the source of that information."""

from collections.abc import Iterable, Mapping
from enum import StrEnum
from typing import NamedTuple

from analysis.results.network import Actor
from analysis.urls.hosts import get_platform
from analysis.urls.parsing import split_port
from exports.maps.layouts.countries import find_country_code


class LocationSource(StrEnum):
    """Sources of a site's country, in descending order of precedence."""

    TABLE = "your table"
    REGISTRATION = "registration data"
    DOMAIN = "country domain"
    SERVER = "server's address"


class Location(NamedTuple):
    country: str | None  # ISO code
    source: str  # a `LocationSource`, or the reason why `country` is None


# For each source: the country name or code by site, not normalized.
type CountryLookups = Mapping[LocationSource, Mapping[str, str]]

# Country-code TLDs that are marketed worldwide, and so do not indicate a site's country.
_GENERIC_TLDS = frozenset({
    "ac", "ai", "cc", "cf", "co", "fm", "ga", "gg", "gl", "gq", "io", "la", "ly", "me", "ml", "nu",
    "sh", "so", "tk", "to", "tv", "ws",
})  # fmt: skip
_RESTRICTED_TLDS = dict.fromkeys(["gov", "mil", "edu"], "us") | dict.fromkeys(
    ["scot", "wales"], "gb"
)
_INTERNATIONALIZED_TLDS = {
    "xn--p1ai": "ru",
    "xn--fiqs8s": "cn",
    "xn--j1amh": "ua",
    "xn--mgba3a4f16a": "ir",
}


def resolve_locations(
    actors: Iterable[Actor], country_lookups: CountryLookups
) -> dict[str, Location]:
    """Return the location of each of `actors` by site, from `country_lookups` or its domain."""
    return {actor.site: _resolve_location(actor, country_lookups) for actor in actors}


def _resolve_location(actor: Actor, country_lookups: CountryLookups) -> Location:
    if (
        country_name := country_lookups.get(LocationSource.TABLE, {}).get(actor.site)
        or actor.country
    ):
        code = find_country_code(country_name)
        return Location(
            code,
            LocationSource.TABLE if code else f"“{country_name}” is not a country that we know",
        )
    if get_platform(get_host_name(actor.site)):
        return Location(None, "on a platform, whose country is not the author's")
    for source in (LocationSource.REGISTRATION, LocationSource.DOMAIN, LocationSource.SERVER):
        domain_country = (
            _get_domain_country(actor.site) if source is LocationSource.DOMAIN else None
        )
        if code := find_country_code(
            domain_country or country_lookups.get(source, {}).get(actor.site, "")
        ):
            return Location(code, source)
    return Location(None, "its domain names no country")


def _get_domain_country(site: str) -> str | None:
    *labels, tld = get_host_name(site).split(".")
    # Under a generic TLD, the registry's second-level domains (gov.co, org.ly) are still national.
    if tld in _GENERIC_TLDS and not (
        len(labels) > 1 and labels[-1] in ("gov", "edu", "org", "com")
    ):
        return None
    return tld if len(tld) == 2 else _RESTRICTED_TLDS.get(tld) or _INTERNATIONALIZED_TLDS.get(tld)


def get_host_name(site: str) -> str:
    """Return the host of `site`, without port or path."""
    return split_port(site.partition("/")[0])[0]

"""Registration data by RDAP: finding the server (RFC 9224) and parsing its response (RFC 9083)."""

import re
from collections.abc import Awaitable, Callable
from ipaddress import ip_address, ip_network
from typing import Any

import msgspec
from msgspec import Struct

from analysis.urls.parsing import parse_url
from exports.maps.layouts.countries import find_country_code

type FetchFunction = Callable[[str], Awaitable[bytes | None]]  # None: the server has no such record

# Registries that run an RDAP server but are not in IANA's bootstrap file, by top-level domain.
_UNLISTED_SERVERS = {"de": "https://rdap.denic.de/"}

# Such a service registers in its own name and country. A redacted record keeps the holder's.
_PRIVACY_SERVICE = re.compile(
    r"proxy|withheld for privacy|whois|contact privacy|privacy (?:service|protect|guardian)"
    r"|(?:domain|perfect|identity) (?:privacy|protection)",
    re.IGNORECASE,
)


class _Bootstrap(Struct):
    services: list[tuple[list[str], list[str]]]


class _Link(Struct):
    href: str = ""
    rel: str = ""
    type: str = ""


class _Entity(Struct, rename="camel"):
    roles: list[str] = []
    vcard_array: tuple[str, list[list[Any]]] = ("vcard", [])


class _Record(Struct):
    country: str | None = None
    entities: list[_Entity] = []
    links: list[_Link] = []


class RdapClient:
    def __init__(self, fetch: FetchFunction) -> None:
        self._fetch = fetch
        self._servers = dict(_UNLISTED_SERVERS)  # `load_bootstrap` overrides them

    async def load_bootstrap(self, bootstrap_url: str) -> None:
        """Add the servers in the IANA bootstrap file at `bootstrap_url`."""
        bootstrap = msgspec.json.decode(await self._fetch(bootstrap_url) or b"", type=_Bootstrap)
        for entries, urls in bootstrap.services:
            for entry in entries:
                self._servers[entry] = max(urls, key=lambda url: url.startswith("https:"))

    def find_server(self, domain: str) -> str | None:
        """Return the base URL of the RDAP server for `domain`, or None if none is known."""
        labels = domain.split(".")
        suffixes = (".".join(labels[index:]) for index in range(1, len(labels)))
        return next(filter(None, map(self._servers.get, suffixes)), None)

    async def lookup_domain_country(self, domain: str) -> str:
        """Return the country code of the registrant of `domain`, or an empty string."""
        server = self.find_server(domain)
        record = await self._fetch_record(server and f"{server}domain/{domain}")
        if any("registrant" in entity.roles for entity in record.entities):
            return _get_registrant_country(record)
        # A thin registry, like that of .com, only points to the registrar's record.
        related_links = (
            link for link in record.links if link.rel == "related" and "rdap" in link.type
        )
        return _get_registrant_country(
            await self._fetch_record(next((link.href for link in related_links), None))
        )

    async def lookup_address_country(self, address: str) -> str:
        """Return the country code of the block with the IP `address`, or an empty string."""
        blocks = [ip_network(entry) for entry in self._servers if "/" in entry]
        matching_blocks = [block for block in blocks if ip_address(address) in block]
        if not matching_blocks:
            return ""
        server = self._servers[str(max(matching_blocks, key=lambda block: block.prefixlen))]
        record = await self._fetch_record(f"{server}ip/{address}")
        return find_country_code(record.country or "") or _get_registrant_country(record)

    async def _fetch_record(self, raw_url: str | None) -> _Record:
        url = raw_url and parse_url(raw_url)
        body = await self._fetch(url) if url else None
        return msgspec.json.decode(body, type=_Record) if body else _Record()


def _get_registrant_country(record: _Record) -> str:
    for entity in record.entities:
        if "registrant" in entity.roles:
            vcard = {str(line[0]): line[1:] for line in entity.vcard_array[1] if len(line) > 3}
            if _PRIVACY_SERVICE.search(f"{vcard.get('org')} {vcard.get('fn')}"):
                return ""
            parameters, _, parts = vcard.get("adr", ({}, "", ""))[:3]
            parameters = parameters if isinstance(parameters, dict) else {}
            last_part = parts[-1] if parts and isinstance(parts, list) else ""
            candidates = (
                parameters.get("cc"),
                last_part,
                str(parameters.get("label")).split("\n")[-1],
            )
            return next(
                filter(None, (find_country_code(str(candidate)) for candidate in candidates)), ""
            )
    return ""

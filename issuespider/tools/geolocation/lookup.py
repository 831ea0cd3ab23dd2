"""Look up countries by RDAP. Results are cached in the crawl's directory for later maps."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
from scrapy import Request

from analysis.errors import UserError
from analysis.urls.hosts import get_operator, get_platform, is_ip_address
from analysis.urls.parsing import get_origin, parse_url
from exports.maps.layouts.geolocation import (
    CountryLookups,
    LocationSource,
    get_host_name,
    resolve_locations,
)
from exports.output.atomic_write import write_text
from exports.tables.crawl_result import Result
from issuespider.protocol.page_source import FetchError, OfflineError
from issuespider.runtime.spider_runner import build_project_settings, run_spider
from issuespider.runtime.terminal import print_message
from issuespider.sources.http.download_handler import DnsResolver
from issuespider.spiders.base import TaskSpider
from issuespider.tools.geolocation.rdap import RdapClient

LOOKUP_CACHE_NAME = "places.json"
MAX_LOOKUPS = 1000  # per run; the next run continues

_IANA_BOOTSTRAP_URL = "https://data.iana.org/rdap/"
_MAX_REDIRECTS = 5
_MAX_BYTES = 2 << 20
_MAX_CONSECUTIVE_ERRORS = 3
_LOOKUP_ERRORS = FetchError, OfflineError, OSError, msgspec.DecodeError


def lookup_countries(
    result: Result,
    crawl_directory: Path,
    sources: list[LocationSource],
    known_lookups: CountryLookups,
    settings: Mapping[str, str],
) -> CountryLookups:
    """Return `known_lookups` plus the results of `sources` for the core sites of `result`.

    A site that a more reliable source has located is not looked up.
    """
    path = crawl_directory / LOOKUP_CACHE_NAME
    try:
        cache_content = path.read_bytes() if path.exists() else b"{}"
        cached_countries = defaultdict(
            dict, msgspec.json.decode(cache_content, type=dict[LocationSource, dict[str, str]])
        )
    except msgspec.DecodeError as error:
        raise UserError(f"{path} is damaged. Delete it to look the sites up again.") from error
    lookups = {**known_lookups, **{source: cached_countries[source] for source in sources}}
    arguments = {"result": result, "sources": sources, "lookups": lookups}
    try:
        spider = run_spider(_LookupSpider, build_project_settings(settings), **arguments)
    finally:
        write_text(path, [msgspec.json.format(msgspec.json.encode(cached_countries)).decode()])
    if not spider.is_done:
        raise spider.failure or KeyboardInterrupt
    return lookups


def _filter_sites_with_server(client: RdapClient, sites: list[str]) -> list[str]:
    """Return the `sites` that can be looked up, and print the top-level domains of the rest.

    No result is cached for those, so they are looked up once their registry has a server.
    """
    accepted_sites = []
    skipped_counts: Counter[str] = Counter()
    for site in sites:
        host = get_host_name(site)
        if is_ip_address(host) or client.find_server(host):
            accepted_sites.append(site)
        else:
            skipped_counts[host.rpartition(".")[2]] += 1
    if skipped_counts:
        counts = ", ".join(f".{tld} ({count:,})" for tld, count in skipped_counts.most_common())
        print_message(
            f"No RDAP server is known for these sites, so they are not looked up: {counts}."
        )
    return accepted_sites


class _LookupSpider(TaskSpider):
    name = "places"
    result: Result
    sources: list[LocationSource]
    lookups: dict[LocationSource, Any]
    is_done = False
    _requested_servers = frozenset[str]()

    async def run_task(self) -> None:
        self._server_locks: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._error_counts: dict[str, int] = defaultdict(int)
        client = RdapClient(self._fetch_body)
        for source in self.sources:
            if sites := self._list_unresolved_sites(source):
                await self._query_registries(client, source, sites)
        self.is_done = True

    def _list_unresolved_sites(self, source: LocationSource) -> list[str]:
        locations = resolve_locations(self.result.network.core, self.lookups)
        return [
            site
            for site, location in locations.items()
            if site not in self.lookups[source] and not get_platform(get_host_name(site))
            if not location.country
            or (source is LocationSource.REGISTRATION and location.source != LocationSource.TABLE)
        ]

    async def _query_registries(
        self, client: RdapClient, source: LocationSource, sites: list[str]
    ) -> None:
        for registry_name in (
            ("dns",) if source is LocationSource.REGISTRATION else ("ipv4", "ipv6")
        ):
            base_url = self.settings.get("RDAP_BOOTSTRAP_URL", _IANA_BOOTSTRAP_URL)
            try:
                await client.load_bootstrap(f"{base_url}{registry_name}.json")
            except _LOOKUP_ERRORS as error:
                raise UserError(f"The list of RDAP servers cannot be read: {error}.") from error
        if source is LocationSource.REGISTRATION:
            sites = _filter_sites_with_server(client, sites)
        print_message(f"Looking up the {source} of {min(len(sites), MAX_LOOKUPS):,} sites.")
        sites_by_name = defaultdict(list)
        for site in sites[:MAX_LOOKUPS]:
            name = get_host_name(site)
            sites_by_name[
                get_operator(name) if source is LocationSource.REGISTRATION else name
            ].append(site)

        async def query_country(name: str) -> None:
            try:
                if source is LocationSource.SERVER:
                    country = await client.lookup_address_country(await self._resolve_address(name))
                else:
                    country = (
                        "" if is_ip_address(name) else await client.lookup_domain_country(name)
                    )
            except _LOOKUP_ERRORS:
                return
            self.lookups[source].update(dict.fromkeys(sites_by_name[name], country))

        await asyncio.gather(*map(query_country, sites_by_name))
        if unresolved_count := sum(site not in self.lookups[source] for site in sites):
            print_message(
                f"There is no answer yet for {unresolved_count:,}. Run again to retry those."
            )

    async def _resolve_address(self, name: str) -> str:
        async with DnsResolver(self.settings.getlist("NAME_SERVERS")) as resolver:
            return min(record["host"] for record in await resolver.resolve(name.strip("[]")))

    async def _fetch_body(self, url: str) -> bytes | None:
        meta = {
            "body_types": None,
            "download_maxsize": _MAX_BYTES,
            "allow_private": self.result.network.options.allow_private,
        }
        headers = {"Accept": "application/rdap+json, application/json"}
        headers["User-Agent"] = self.result.user_agent
        for _ in range(_MAX_REDIRECTS):
            server = get_origin(url)
            async with self._server_locks[server]:
                if self._error_counts[server] >= _MAX_CONSECUTIVE_ERRORS:
                    break
                if server in self._requested_servers:
                    await asyncio.sleep(self.settings.getfloat("RDAP_DELAY", 1))
                self._requested_servers |= {server}
                self._error_counts[server] += 1
                request = Request(url, headers=headers, meta=dict(meta))
                response = await self.crawler.engine.download_async(request)
                if response.status < 400 or response.status == 404:
                    self._error_counts[server] = 0
            if response.status in (200, 404):
                return response.body if response.status == 200 else None
            location = (response.headers.get("Location") or b"").decode("latin-1")
            if not (location and (url := parse_url(location, url) or "")):
                raise OSError(f"HTTP {response.status}")
        raise OSError(f"no usable response from {server}")

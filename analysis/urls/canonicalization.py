"""Map a URL to its canonical page key and site key."""

from enum import StrEnum
from functools import cache, lru_cache
from typing import Literal

from msgspec import Struct

from analysis.rules.host_rules import HostRules
from analysis.rules.site_rules import METHOD_VERSION, load_default_rules
from analysis.rules.templates import list_host_patterns
from analysis.urls.hosts import HostNormalizer
from analysis.urls.parsing import get_origin, split_url, strip_tracking
from analysis.urls.platforms import MASTODON_PREFIXES, PlatformMatcher, split_mastodon_reference
from analysis.urls.redirect_wrappers import Unwrapper

type Grouping = Literal["host", "domain"]

_CACHE_SIZE = 1 << 16
# Extensions of files that contain no links, and are therefore not requested.
_FILE_SUFFIXES = frozenset({
    "pdf", "doc", "docx", "odt", "rtf", "xls", "xlsx", "ods", "csv", "ppt", "pptx", "odp", "epub",
    "zip", "gz", "tgz", "bz2", "xz", "7z", "rar", "tar", "exe", "msi", "dmg", "iso", "apk", "ics",
    "jpg", "jpeg", "png", "gif", "webp", "avif", "svg", "bmp", "tif", "tiff", "ico",
    "mp3", "m4a", "ogg", "wav", "flac", "mp4", "m4v", "mov", "avi", "wmv", "webm", "mkv", "swf",
})  # fmt: skip


class AddressKind(StrEnum):
    """The category of a URL, which determines whether a crawl requests it."""

    PAGE = "page"
    SHORTENER = "shortener"
    FILE = "file"
    SOCIAL = "social platform"
    EXCLUDED = "excluded"


class Address(Struct, frozen=True, cache_hash=True, gc=False):
    url: str  # for requests and display: unwrapped, without tracking parameters
    page: str  # the key that all URL variants of the page share
    site: str  # the actor's key, in ASCII; equal to `page` for a home page
    kind: AddressKind
    capture_prefix: str = ""  # if `url` is a web archive capture, the part before the original URL

    @property
    def host(self) -> str:
        """The host that rate limits apply to. All accounts on a platform share one."""
        return self.archive_host if self.capture_prefix else self.site.partition("/")[0]

    @property
    def archive_host(self) -> str:
        """The host of the web archive that `url` is requested from, or an empty string."""
        return self.capture_prefix and split_url(self.capture_prefix)[1].removeprefix("www.")

    @property
    def home_url(self) -> str:
        """The URL of the site's home page, with the scheme and host variant of `url`."""
        site_host, _, account = self.site.partition("/")
        if self.capture_prefix:
            return f"{self.capture_prefix}http://{site_host}/{account}"
        scheme, host, path, _ = split_url(self.url)
        if self.page.partition("/")[0].partition("?")[0] != site_host:  # a subdomain, or moved
            return f"{scheme}://{site_host}/{account}"
        raw_account = path[1 : len(account) + 1]
        return f"{scheme}://{host}/{raw_account if raw_account.lower() == account else account}"


class Identifier:
    """Maps URLs to pages and sites by one rule set. `get_identifier` returns shared instances."""

    def __init__(self, rules: HostRules, method_version: int) -> None:
        self._use_heuristics = method_version > 1
        self.hosts = HostNormalizer(rules)
        self.unwrapper = Unwrapper(rules, self.hosts, use_heuristics=self._use_heuristics)
        self._platforms = {rule.host: PlatformMatcher(rule) for rule in rules.platforms}
        self._shorteners = frozenset(rules.shorteners)
        self._mastodon_hosts = frozenset(rules.mastodon_hosts)
        self._non_mastodon_hosts = frozenset(rules.non_mastodon_hosts)
        self._get_host_info = lru_cache(_CACHE_SIZE)(self._build_host_info)

    def identify_url(self, url: str, sites: Grouping = "host") -> Address:
        """Return the page and site of the parsed `url`, with hosts grouped by `sites`."""
        scheme, raw_host, path, query = split_url(url)
        host, platform, is_shortener, has_wrappers = self._get_host_info(raw_host)
        # These are the URLs that `Unwrapper` can change.
        if (
            has_wrappers
            or ":/" in path
            or "@" in path
            or "%40" in path
            or (platform and "www." in path)
        ):
            url = self._unwrap_url(url)
            scheme, raw_host, path, query = split_url(url)
            host, platform, is_shortener, _ = self._get_host_info(raw_host)
        if "?" in url or ";" in url:
            path, query = strip_tracking(path, query)
            url = f"{scheme}://{raw_host}{path}{'?' if query else ''}{query}"
        if query in ("m=0", "m=1") and host.endswith(".blogspot.com"):
            query = ""
        reference = path.removesuffix("/").removesuffix("/index.html") + (query and f"?{query}")

        site, kind, parts = host, AddressKind.PAGE, None
        if platform:
            parts = platform.split_reference(reference)
        elif reference.startswith(MASTODON_PREFIXES) and self._use_heuristics:
            parts = self._split_mastodon_reference(host, reference)
        if is_shortener:
            kind, parts = AddressKind.SHORTENER, None
        elif not platform.is_crawled if platform else parts:
            kind = AddressKind.SOCIAL
        elif path.rpartition(".")[2].lower() in _FILE_SUFFIXES:
            kind = AddressKind.FILE
        if parts:
            site = f"{host}/{parts[0]}"
            return Address(url, site + parts[1], site, kind)
        if sites == "domain" and kind is not AddressKind.SHORTENER and not platform:
            site = self.hosts.get_domain(host)
        return Address(url, host + reference, site, kind)

    def get_site_prefix(self, url: str) -> str | None:
        """Return a prefix that only URLs of the site of `url` have, or None."""
        platform = self._get_host_info(split_url(url)[1])[1]
        return None if platform or self.unwrapper.parse_capture(url) else get_origin(url)

    def _build_host_info(self, host: str) -> tuple[str, PlatformMatcher | None, bool, bool]:
        """Return the folded `host`, its platform, and whether it is a shortener or has wrappers."""
        name = self.hosts.fold_host(host)
        has_wrappers = self.unwrapper.has_rules(host)
        return name, self._platforms.get(name), name in self._shorteners, has_wrappers

    def _unwrap_url(self, url: str) -> str:
        url = self.unwrapper.unwrap_url(url)
        if "?" not in url and ";" not in url:
            return url
        scheme, host, path, query = split_url(url)
        path, query = strip_tracking(path, query)
        stripped_url = f"{scheme}://{host}{path}{'?' if query else ''}{query}"
        # A session identifier can hide a wrapper.
        return url if stripped_url == url else self.unwrapper.unwrap_url(stripped_url)

    def _split_mastodon_reference(self, host: str, reference: str) -> tuple[str, str] | None:
        patterns = list(list_host_patterns(host))
        if not self._non_mastodon_hosts.isdisjoint(patterns):
            return None
        is_known_server = not self._mastodon_hosts.isdisjoint(patterns)
        return split_mastodon_reference(reference, is_known_server=is_known_server)


@lru_cache(8)
def get_identifier(rules: HostRules, method_version: int) -> Identifier:
    """Return the identifier for `rules` and `method_version`. Equal rules share its caches."""
    return Identifier(rules, method_version)


@cache
def get_default_identifier() -> Identifier:
    """Return the identifier of the default rules, for use where no crawl is involved."""
    return get_identifier(load_default_rules().hosts, METHOD_VERSION)


def identify_url(url: str, sites: Grouping = "host") -> Address:
    """Return the page and site of the parsed `url`, by the default rules.

    >>> address = identify_url("https://www.a.org/news/index.html?utm_source=x")
    >>> address.page, address.site
    ('a.org/news', 'a.org')
    """
    return get_default_identifier().identify_url(url, sites)

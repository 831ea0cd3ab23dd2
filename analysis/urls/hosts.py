"""Normalize host names, find their registered domains and format them for display."""

import re
import sys
from fnmatch import fnmatchcase
from functools import cache, lru_cache
from typing import TYPE_CHECKING

import can_ada

from analysis.rules.host_rules import HostRules
from analysis.rules.site_rules import load_default_rules
from analysis.rules.templates import COUNTRY_SUFFIX, list_host_patterns
from analysis.urls.parsing import split_port

if TYPE_CHECKING:
    from tldextract import TLDExtract

_LANGUAGE_LABEL = re.compile(r"[a-z]{2}(?:-[a-z]{2})?")
_CACHE_SIZE = 1 << 16


@cache
def _load_suffix_list() -> TLDExtract:
    from tldextract import TLDExtract  # slow to import, and --help does not need it

    # With no list URLs and no cache it uses its bundled snapshot, never the network or disk.
    return TLDExtract(suffix_list_urls=(), cache_dir=None)


def is_ip_address(name: str) -> bool:
    """Return whether `name`, the host of a parsed URL, is an IP address."""
    return name.startswith("[") or name.rpartition(".")[2].isdigit()


def get_public_suffix(name: str) -> str:
    """Return the public suffix of `name`, such as `co.uk`, or "" if it has none."""
    return _load_suffix_list().extract_str(name).suffix


def _get_suffix(name: str, farms: frozenset[str] | None = None) -> str:
    """Return the suffix of `name`. With `farms`, those and the private suffixes count too."""
    remainder = name if farms else ""
    while farms and remainder:
        if remainder in farms:
            return remainder
        remainder = remainder.partition(".")[2]
    parts = _load_suffix_list().extract_str(name, include_psl_private_domains=farms is not None)
    return parts.suffix or name.rpartition(".")[2]


def _has_empty_label(name: str) -> bool:
    """Return whether `name` is like `a..org`, which browsers parse but DNS cannot resolve."""
    return ".." in f".{name}."


def _get_registered_domain(name: str, farms: frozenset[str] | None = None) -> str:
    if is_ip_address(name) or _has_empty_label(name):
        return name
    label_count = _get_suffix(name, farms).count(".") + 2
    return ".".join(name.split(".")[-label_count:])


class HostNormalizer:
    """Normalizes host names by one rule set."""

    def __init__(self, rules: HostRules) -> None:
        self._farms = frozenset(rules.blog_farms)
        self._aliases = {alias.host: alias.same_as for alias in rules.aliases}
        self._country_domains = frozenset(rules.country_domains)
        self._language_domains = frozenset(rules.language_domains)
        self._mobile_domains = rules.mobile_domains
        self._prefixes = [
            re.compile(re.escape(prefix).replace(r"\{number\}", r"\d++"))
            for prefix in rules.prefixes
        ]
        self.platform_hosts = frozenset(platform.host for platform in rules.platforms)
        self.fold_host = lru_cache(_CACHE_SIZE)(self._fold_host)
        self.get_domain = lru_cache(_CACHE_SIZE)(self._get_domain)

    def _fold_host(self, host: str) -> str:
        """Return the canonical name of `host`. A port is kept."""
        name, port = split_port(host)
        name = name.removesuffix(".")
        if _has_empty_label(name):
            return host
        if name[-3:-2] == ".":
            generic_name = COUNTRY_SUFFIX.sub(".com", name)
            if not self._country_domains.isdisjoint(list_host_patterns(generic_name)):
                name = generic_name
        subdomain, infix, domain = name.rpartition(".m.")
        if infix and domain.count(".") == 1:
            is_mobile = any(fnmatchcase(domain, pattern) for pattern in self._mobile_domains)
            name = f"{subdomain}.{domain}" if is_mobile else name
        label, _, domain = name.partition(".")
        if domain in self._language_domains and _LANGUAGE_LABEL.fullmatch(label):
            name = domain
        for pattern in self._prefixes:
            if prefix := pattern.match(name):
                remainder = name[prefix.end() :]
                # A blog may be called "m", but "www" of a blog farm is the farm's own site.
                farms = None if name.startswith("www") else self._farms
                if remainder != _get_suffix(remainder, farms):
                    name = remainder
        return sys.intern(self._aliases.get(name, name) + port)  # large crawls exceed the cache

    def _get_domain(self, host: str) -> str:
        """Return the registered domain of the folded `host`. A blog on a farm is its own domain."""
        name, port = split_port(host)
        return self.fold_host(_get_registered_domain(name, self._farms) + port)

    def get_platform(self, site: str) -> str | None:
        """Return the platform that `site` is a blog or an account on, or None."""
        host = site.partition("/")[0]
        operator = get_operator(host)
        is_account = host in self.platform_hosts or site.startswith("/@", len(host))
        return operator if is_account or self.get_domain(host) != operator else None


@cache
def get_default_normalizer() -> HostNormalizer:
    """Return the normalizer for the default rules."""
    return HostNormalizer(load_default_rules().hosts)


def fold_host(host: str) -> str:
    """Return the canonical name of `host`, by the default rules.

    >>> fold_host("www2.a.org."), fold_host("www.gov.uk"), fold_host("a.blogspot.co.uk")
    ('a.org', 'www.gov.uk', 'a.blogspot.com')
    """
    return get_default_normalizer().fold_host(host)


def get_operator(site: str) -> str:
    """Return the registered domain that hosts `site`: `blogspot.com` for all its blogs."""
    name, port = split_port(site.partition("/")[0])
    return _get_registered_domain(name) + port


def get_platform(site: str) -> str | None:
    """Return the platform that `site` is a blog or an account on, by the default rules."""
    return get_default_normalizer().get_platform(site)


@lru_cache(16 * _CACHE_SIZE)  # called repeatedly for every core site
def get_domain_type(site: str) -> str:
    """Return the suffix of `site`, such as `.gov` or `.co.uk`, or "IP address"."""
    name = split_port(site.partition("/")[0])[0]
    if is_ip_address(name):
        return "IP address"
    return sys.intern("." + format_site_name(_get_suffix(name)))


def format_site_name(site: str) -> str:
    """Return `site` for display, with a Punycode host decoded to Unicode."""
    if "xn--" not in site:
        return site
    host, slash, account = site.partition("/")
    name, port = split_port(host)
    unicode_name = can_ada.idna_decode(name.encode())  # type: ignore[arg-type]  # its stub says str
    return unicode_name + port + slash + account

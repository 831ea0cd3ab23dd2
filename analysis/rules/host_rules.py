"""Rules that identify sites: host aliases, platforms, shorteners and redirect wrappers."""

import re
from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from analysis.rules.templates import Template, validate_host

MAX_TEMPLATES = 100  # in one list

type Encoding = Literal["plain", "bing", "urldefense-v2", "urldefense-v3", "google-translate"]


class _Table(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A TOML table. `validate_fields` is called for users' files only."""


class Alias(_Table, frozen=True):
    """`host` is another name of `same_as`."""

    host: str
    same_as: str

    def validate_fields(self) -> None:
        """Raise ValueError if either host is malformed."""
        _validate_hosts("host", [self.host])
        _validate_hosts("same_as", [self.same_as])


class Platform(_Table, frozen=True):
    """A host whose paths belong to different actors."""

    host: str
    accounts: tuple[str, ...] = ()  # templates
    items: tuple[str, ...] = ()  # templates of URLs that name no account
    reserved: tuple[str, ...] = ()  # first path segments of the operator's own pages
    crawled: bool = False
    # Method version 1 only: a regular expression with a group `name` and perhaps a group `id`.
    account_pattern: str = ""

    def validate_fields(self) -> None:
        """Raise ValueError for a malformed host or template, or a regular expression."""
        _validate_hosts("host", [self.host])
        _validate_templates("accounts", self.accounts)
        _validate_templates("items", self.items)
        if self.account_pattern:
            pattern = self.account_pattern[:80]
            raise ValueError(f"account_pattern: {pattern!r} is not allowed; use accounts")


class Wrapper(_Table, frozen=True):
    """URLs that contain their target: in one of `parameters`, or as a template's result."""

    hosts: tuple[str, ...]
    paths: tuple[str, ...] = ()  # templates; by default every path
    parameters: tuple[str, ...] = ()
    encoding: Encoding = "plain"

    def validate_fields(self) -> None:
        """Raise ValueError for a malformed host or template, or if no target is given."""
        _validate_hosts("hosts", self.hosts, allow_wildcard=True)
        _validate_templates("paths", self.paths)
        if not (self.parameters or (self.paths and all("->" in path for path in self.paths))):
            hosts = ", ".join(self.hosts[:3])
            raise ValueError(f"parameters: required for {hosts!r}, unless each path has a ->")


class Archive(_Table, frozen=True):
    """A web archive, whose captures are at `HOST/PATH/TIMESTAMP/URL`."""

    hosts: tuple[str, ...]
    paths: tuple[str, ...] = ("",)  # templates

    def validate_fields(self) -> None:
        """Raise ValueError for a malformed host or template."""
        _validate_hosts("hosts", self.hosts, allow_wildcard=True)
        _validate_templates("paths", self.paths)


class HostRules(_Table, frozen=True):
    """The `[hosts]` table of a rules file. docs/site-rules.md describes each key."""

    prefixes: tuple[str, ...] = ()
    aliases: tuple[Alias, ...] = ()
    country_domains: tuple[str, ...] = ()
    language_domains: tuple[str, ...] = ()
    mobile_domains: tuple[str, ...] = ()
    blog_farms: tuple[str, ...] = ()
    shorteners: tuple[str, ...] = ()
    mastodon_hosts: tuple[str, ...] = ()
    non_mastodon_hosts: tuple[str, ...] = ()
    platforms: tuple[Platform, ...] = ()
    wrappers: tuple[Wrapper, ...] = ()
    archives: tuple[Archive, ...] = ()

    def validate_fields(self) -> None:
        """Raise ValueError for a malformed host or prefix."""
        for key in ("language_domains", "mobile_domains", "blog_farms", "shorteners"):
            _validate_hosts(key, getattr(self, key))
        for key in ("country_domains", "mastodon_hosts", "non_mastodon_hosts"):
            _validate_hosts(key, getattr(self, key), allow_wildcard=True)
        for prefix in self.prefixes:
            if not re.fullmatch(r"[a-z\d-]+(?:\{number\})?\.", prefix):
                raise ValueError(f"prefixes: {prefix[:80]!r} is not a label with a dot, as in amp.")


def _validate_hosts(key: str, hosts: Iterable[str], *, allow_wildcard: bool = False) -> None:
    try:
        for host in hosts:
            validate_host(host, allow_wildcard=allow_wildcard)
    except ValueError as error:
        raise ValueError(f"{key}: {error}") from error


def _validate_templates(key: str, templates: tuple[str, ...]) -> None:
    if len(templates) > MAX_TEMPLATES:
        raise ValueError(f"{key}: {len(templates):,} templates exceed the limit of {MAX_TEMPLATES}")
    try:
        for template in templates:
            Template(template)
    except ValueError as error:
        raise ValueError(f"{key}: {error}") from error

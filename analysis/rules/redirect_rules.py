"""Patterns of redirect targets that are not the requested page."""

from typing import Annotated

from msgspec import Meta, Struct

type _Words = tuple[Annotated[str, Meta(pattern=r"^[a-z0-9_-]{1,60}$")], ...]
type _Hosts = tuple[Annotated[str, Meta(pattern=r"^(\*\.)?[a-z0-9.-]{1,253}(/[!-~]*)?$")], ...]


class RedirectRules(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """The `[redirects]` table of a rules file. docs/redirects.md defines each key."""

    login_subdomains: _Words = ()
    login_pages: _Words = ()
    consent_subdomains: _Words = ()
    consent_pages: _Words = ()
    consent_words: _Words = ()
    error_pages: _Words = ()
    domain_sellers: _Hosts = ()
    parking_words: _Words = ()

"""Classify a redirect by its target URL: a login, consent, error or parking page."""

import re
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import unquote

from analysis.records import CONSENT_WALL, Outcome
from analysis.rules.redirect_rules import RedirectRules
from analysis.urls.canonicalization import Address, AddressKind
from analysis.urls.exclusions import AddressList
from analysis.urls.parsing import split_port, split_url

_NON_WORD = re.compile(r"[\W_]+")
_EXTENSION = re.compile(r"\.\w+$")
# Directories that do not make a page name more specific: a language, or a generic directory.
_GENERIC_DIRECTORY = re.compile(r"[a-z]{2}(?:[-_][a-z]{2})?|.*error.*|static|system|common")
_RETURN_URL = re.compile(r"=(?:https?:)?/")


class RedirectFailure(NamedTuple):
    outcome: Outcome
    target_kind: str

    @property
    def detail(self) -> str:
        return f"it redirects to {self.target_kind}"


_CONSENT = RedirectFailure(Outcome.BLOCKED, CONSENT_WALL)
_ERROR_PAGE = RedirectFailure(Outcome.HTTP_ERROR, "an error page")
_PARKING = RedirectFailure(Outcome.PARKED, "a domain seller or a parking service")


def _normalize_name(name: str) -> str:
    return _NON_WORD.sub("", _EXTENSION.sub("", name))


def _split_words(text: str) -> set[str]:
    return set(_NON_WORD.split(text.lower()))


def _join_alternatives(words: Iterable[str]) -> str:
    return "|".join(map(re.escape, words)) or "(?!)"


def has_source_host(target: Address, source: Address) -> bool:
    """Return whether `target` contains the host of `source`, as `?domain=a.org` does."""
    return split_port(source.host)[0] in unquote(target.page.removeprefix(target.host))


class RedirectClassifier:
    def __init__(self, rules: RedirectRules) -> None:
        self._login_pattern = re.compile(
            rf"^(?:{_join_alternatives(rules.login_subdomains)})\.[^/]+\."
            rf"|/(?:{_join_alternatives(rules.login_pages)})(?:\.\w+)?(?:/|$)",
            re.IGNORECASE,
        )
        self._consent_subdomains = frozenset(rules.consent_subdomains)
        self._consent_pages = frozenset(map(_normalize_name, rules.consent_pages))
        self._consent_words = frozenset(map(_normalize_name, rules.consent_words))
        self._error_pages = frozenset(map(_normalize_name, rules.error_pages))
        self._sellers = AddressList(rules.domain_sellers)
        self._parking_words = frozenset(rules.parking_words)

    def is_login_page(self, target: Address) -> bool:
        """Return whether the subdomain or path of `target` is that of a login page."""
        return self._login_pattern.search(target.page.partition("?")[0]) is not None

    def has_parking_word(self, source: Address, target: Address) -> bool:
        """Return whether `target` contains one of `parking_words` that `source` lacks."""
        words = _split_words(unquote(target.page)) - _split_words(source.page)
        return not self._parking_words.isdisjoint(words)

    def classify_redirect(
        self, source: Address, target: Address, *, is_start: bool
    ) -> RedirectFailure | None:
        """Return why the redirect from `source` to `target` is a failure, or None.

        `is_start` is false for an internal link, which may be a site's own link to a domain seller.
        """
        if source.page == target.page or source.kind is AddressKind.SHORTENER:
            return None
        _, host, path, query = split_url(unquote(target.url).lower())
        segments = [_normalize_name(segment) for segment in path.split("/") if segment]
        # A page that keeps its name, as in /404 to /issues/404, has only moved.
        names = set(segments) - set(map(_normalize_name, source.page.lower().split("/")))
        is_top_level = all(map(_GENERIC_DIRECTORY.fullmatch, segments[:-1]))
        top_name = segments[-1] if is_top_level and names.intersection(segments[-1:]) else None
        is_other_host = target.page.partition("/")[0] != source.page.partition("/")[0]

        has_return_url = _RETURN_URL.search(query) is not None
        subdomain, _, domain = host.partition(".")
        if (
            (is_other_host and subdomain in self._consent_subdomains and "." in domain)
            or not self._consent_pages.isdisjoint(names)
            or top_name in self._consent_words
            or (has_return_url and not self._consent_words.isdisjoint(names))
        ):
            return _CONSENT
        if top_name in self._error_pages and top_name not in _split_words(source.page):
            return _ERROR_PAGE
        if is_other_host and source.page not in self._sellers:
            names_source_host = has_source_host(target, source)
            if (target.page in self._sellers and (is_start or names_source_host)) or (
                is_start and names_source_host and self.has_parking_word(source, target)
            ):
                return _PARKING
        return None

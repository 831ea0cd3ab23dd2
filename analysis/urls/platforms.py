"""Find the account or item that a URL on a platform names."""

import re

from analysis.rules.host_rules import Platform
from analysis.rules.templates import Template

_FIRST_SEGMENT = re.compile(r"/([^/?&]*)")
_USER = r"(\w++(?:[.-]++\w++)*+)"
# Only Mastodon's own routes: other sites use /@ for package scopes, map positions and views.
_MASTODON_ROUTE = (
    r"(?:\.rss)?(?=(?:/(?:\d++(?:/\w++)?|with_replies|media|featured|follow(?:ers|ing)"
    r"|(?:tagged|statuses|posts)/[^/?]++))?/?(?:\?|$))"
)
_MASTODON_PROFILE = rf"/(?:web/|deck/)?(?:@|%40){_USER}"
_match_profile = re.compile(_MASTODON_PROFILE + _MASTODON_ROUTE).match
_match_status = re.compile(rf"/users/{_USER}/statuses(?=/\d{{6}})").match
_match_user = re.compile(rf"/(?:users/|@){_USER}(?=[/?]|$)").match
match_remote_profile = re.compile(
    rf"{_MASTODON_PROFILE}(?:@|%40)([\w-]++(?:\.[\w-]++)++)(?:/|$)"
).match
MASTODON_PREFIXES = ("/@", "/%40", "/users/", "/web/@", "/deck/@")


class PlatformMatcher:
    """The compiled form of one `Platform`."""

    def __init__(self, platform: Platform) -> None:
        self.is_crawled = platform.crawled
        self._accounts = _index_templates(platform.accounts)
        self._items = _index_templates(platform.items)
        self._reserved = frozenset(segment.lower() for segment in platform.reserved)
        pattern = platform.account_pattern
        self._pattern = re.compile(pattern, re.IGNORECASE) if pattern else None

    def split_reference(self, reference: str) -> tuple[str, str] | None:
        """Split `reference` (path and query) into the site's path and the page's remainder.

        Return None for the pages of the platform's operator.
        """
        if self._pattern:
            account = self._pattern.match(reference)
            if account is None:
                return None
            name = account["name"].lower() if account["name"] else account["id"]
            return name, reference[account.end() :]
        first_segment = _FIRST_SEGMENT.match(reference)
        if first_segment is None:
            return None
        segment = first_segment[1].lower()
        if not segment:
            return None
        for template in self._items.get(segment) or self._items[None]:
            if match := template.match_reference(reference):
                return template.format_result(match[0]), ""
        is_reserved = segment.removesuffix(".php") in self._reserved or segment.endswith(":")
        may_be_name = not (is_reserved or segment.endswith(".php"))
        for template in self._accounts.get(segment) or self._accounts[None]:
            if (may_be_name or not template.starts_with_placeholder) and (
                match := template.match_reference(reference)
            ):
                name, remainder = template.format_result(match[0]), match[1]
                return name, remainder.replace("?", "&", 1) if "?" in name else remainder
        return None if is_reserved else (reference[1:], "")


def _index_templates(texts: tuple[str, ...]) -> dict[str | None, list[Template]]:
    """Return, by first path segment, the templates that can match. None is any other segment."""
    templates = list(map(Template, texts))
    return {
        segment: [template for template in templates if template.first_segment in (segment, None)]
        for segment in {None, *(template.first_segment for template in templates)}
    }


def split_mastodon_reference(reference: str, *, is_known_server: bool) -> tuple[str, str] | None:
    """Split `reference` (path and query) into `@name` and the remainder, if it names an account.

    Many sites have a `/users/NAME`, so that form needs `is_known_server`.
    """
    match = _match_profile(reference) or _match_status(reference)
    if match is None and is_known_server:
        match = _match_user(reference)
    if match is None:
        return None
    return f"@{match[1].lower().removesuffix('.rss')}", reference[match.end() :]

"""Extract the target from a redirect wrapper or a web archive's URL, without a request."""

import base64
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from string import ascii_lowercase, ascii_uppercase, digits
from typing import NamedTuple
from urllib.parse import unquote

from analysis.rules.host_rules import Archive, Encoding, HostRules, Wrapper
from analysis.rules.site_rules import load_default_rules
from analysis.rules.templates import Template, list_host_patterns
from analysis.urls.hosts import HostNormalizer
from analysis.urls.parsing import get_query_parameter, parse_url, split_url
from analysis.urls.platforms import MASTODON_PREFIXES, match_remote_profile

# More layers than fit in a URL, so only rules that form a cycle reach it.
_MAX_LAYERS = 600
_CACHE_SIZE = 1 << 16
_SCHEME = r"https?(?::|%3A)(?:/|%2F)*+"
_match_scheme = re.compile(_SCHEME, re.IGNORECASE).match
_TIMESTAMP = r"(?:\d[\d.-]*+\*?|\*|newest|oldest)(?:[a-z]{2}_)?"
_match_timestamp = re.compile(rf"/?(?:{_TIMESTAMP}/)?").match
# The form of Wayback and pywb, which is distinctive enough on any host.
_find_capture = re.compile(r"/\d{14}(?:[a-z]{2}_)?/(?=https?:/)").search
_match_host = re.compile(
    r"[\w-]++(?:\.[\w-]++)*?\.[a-z][\w-]++(?::\d+)?(?:[/?]|$)", re.IGNORECASE
).match
_match_pasted_url = re.compile(rf"/@?(?={_SCHEME}\w|www\.[\w.]++/)", re.IGNORECASE).match
_URLDEFENSE_V3 = re.compile(r"__(.+)__;([\w-]*)")
_RUN_LENGTHS = ascii_uppercase + ascii_lowercase + digits + "-_"


class Capture(NamedTuple):
    """A web archive's URL in two parts."""

    prefix: str  # up to and including the timestamp
    original_url: str


class _CompiledWrapper(NamedTuple):
    rule: Wrapper
    templates: list[Template]


class _HostEntry(NamedTuple):
    wrappers: list[_CompiledWrapper]
    archive_paths: list[Template]
    is_platform: bool


class Unwrapper:
    """Applies the `wrappers` and `archives` of one rule set.

    With `use_heuristics` it also recognises, on unlisted hosts, captures, remote Mastodon
    profiles, and a URL pasted after a platform's host.
    """

    def __init__(self, rules: HostRules, hosts: HostNormalizer, *, use_heuristics: bool) -> None:
        self._hosts = hosts
        self._use_heuristics = use_heuristics
        self._wrappers = _index_by_host(
            rules.wrappers, lambda rule: [_CompiledWrapper(rule, list(map(Template, rule.paths)))]
        )
        self._archives = _index_by_host(rules.archives, lambda rule: map(Template, rule.paths))
        self._get_entry = lru_cache(_CACHE_SIZE)(self._build_entry)

    def unwrap_url(self, url: str) -> str:
        """Return the target of `url`, or `url` itself if it is not a wrapper."""
        current_url = url
        for _ in range(_MAX_LAYERS):
            target = self._find_target(current_url)
            if target is None or target == current_url:
                return current_url
            current_url = target
        return url

    def has_rules(self, host: str) -> bool:
        """Return whether any wrapper or archive is listed for `host`."""
        entry = self._get_entry(host)
        return bool(entry and (entry.wrappers or entry.archive_paths))

    def parse_capture(self, url: str) -> Capture | None:
        """Return the parts of `url`, if it is a capture in a web archive."""
        _, host, path, query = split_url(url)
        reference = f"{path}?{query}" if query else path
        entry = self._get_entry(host)
        original = None
        for template in entry.archive_paths if entry else ():
            match = template.match_reference(reference)
            remainder = reference if template.is_empty else match[1] if match else ""
            timestamp = _match_timestamp(remainder)
            if timestamp and (target := _parse_embedded_url(remainder[timestamp.end() :])):
                original = remainder[timestamp.end() :]
                break
        else:
            if self._use_heuristics and (timestamp := _find_capture(path)):
                original = reference[timestamp.end() :]
                target = _parse_embedded_url(original)
        return Capture(url.removesuffix(original), target) if original and target else None

    def _build_entry(self, host: str) -> _HostEntry | None:
        patterns = list(list_host_patterns(host))
        is_platform = False
        if self._use_heuristics:
            folded_host = self._hosts.fold_host(host)
            is_platform = folded_host in self._hosts.platform_hosts
            if folded_host != host:
                patterns += list_host_patterns(folded_host)
        wrappers = [rule for pattern in patterns for rule in self._wrappers.get(pattern, ())]
        paths = [path for pattern in patterns for path in self._archives.get(pattern, ())]
        entry = _HostEntry(wrappers, paths, is_platform)
        return entry if any(entry) else None

    def _find_target(self, url: str) -> str | None:
        _, host, path, query = split_url(url)
        entry = self._get_entry(host)
        reference = f"{path}?{query}" if query else path
        for wrapper in entry.wrappers if entry else ():
            if target := _apply_wrapper(wrapper, host, reference, query):
                return target
        may_be_capture = (entry and entry.archive_paths) or ":/" in path
        if may_be_capture and (capture := self.parse_capture(url)):
            return capture.original_url
        if not self._use_heuristics:
            return None
        if entry and entry.is_platform:
            pasted_url = _match_pasted_url(reference)
            return pasted_url and _parse_embedded_url(reference[pasted_url.end() :])
        if path.startswith(MASTODON_PREFIXES) and (profile := match_remote_profile(path)):
            return parse_url(f"https://{profile[2]}/@{profile[1]}")
        return None


@cache
def _get_default_unwrapper() -> Unwrapper:
    rules = load_default_rules().hosts
    return Unwrapper(rules, HostNormalizer(rules), use_heuristics=True)


def unwrap_url(url: str) -> str:
    """Return the target of `url` by the default rules, or `url` if it is not a wrapper.

    >>> unwrap_url("https://www.google.com/url?q=https%3A%2F%2Fa.org%2F&sa=D")
    'https://a.org/'
    """
    return _get_default_unwrapper().unwrap_url(url)


def _index_by_host[Rule: (Wrapper, Archive), Item](
    rules: tuple[Rule, ...], compile_rule: Callable[[Rule], Iterable[Item]]
) -> dict[str, list[Item]]:
    """Group the compiled `rules` by host pattern. Later rules, which are the user's, go first."""
    index: dict[str, list[Item]] = defaultdict(list)
    for rule in reversed(rules):
        items = list(compile_rule(rule))
        for host in dict.fromkeys(rule.hosts):
            index[host] += items
    return index


def _apply_wrapper(wrapper: _CompiledWrapper, host: str, reference: str, query: str) -> str | None:
    rule, templates = wrapper
    if rule.parameters:
        path = reference.partition("?")[0]
        if not query or (templates and not any(item.is_full_match(path) for item in templates)):
            return None
        return _decode_target(get_query_parameter(query, *rule.parameters), rule.encoding, host)
    for template in templates:
        if match := template.match_reference(reference):
            target = template.format_result(match[0])
            if template.has_fixed_origin:
                return target
            return _decode_target(target, rule.encoding, host)
    return None


def _parse_embedded_url(text: str) -> str | None:
    """Parse `text`, whose scheme may be missing, percent-encoded or lacking a slash."""
    if scheme := _match_scheme(text):
        remainder = text[scheme.end() :]
        remainder = unquote(remainder) if "%2f" in scheme[0].lower() else remainder
        return parse_url(f"{'https' if scheme[0][4] in 'sS' else 'http'}://{remainder}")
    text = text.removeprefix("//")
    return parse_url(f"http://{text}") if _match_host(text) else None


def _decode_target(value: str, encoding: Encoding, host: str) -> str | None:
    try:
        match encoding:
            case "bing":  # "a1", then unpadded base64
                value = _decode_base64(value[2:])
            case "urldefense-v2":
                value = unquote(value.replace("-", "%").replace("_", "/"))
            case "urldefense-v3":
                value = _decode_urldefense_v3(value)
            case "google-translate":
                value = _decode_translated_url(host, value)
    except ValueError, IndexError:
        return None
    return parse_url(value)


def _decode_base64(text: str) -> str:
    return base64.urlsafe_b64decode(text + "==").decode()


def _decode_urldefense_v3(value: str) -> str:
    """Decode `__URL__;BASE64!...`, where `*` is one character of BASE64 and `**X` a run of them."""
    parts = _URLDEFENSE_V3.match(value.replace("__%3B", "__;"))
    if parts is None:
        return ""
    characters, position = _decode_base64(parts[2]), 0

    def take_characters(token: re.Match[str]) -> str:
        nonlocal position
        start = position
        position += _RUN_LENGTHS.index(token[1]) + 2 if token[1] else 1
        return characters[start:position]

    return re.sub(r"\*(?:\*([\w-]))?", take_characters, parts[1])


def _decode_translated_url(host: str, reference: str) -> str:
    """In the first label of `host`, `-` is a dot of the original host and `--` is a hyphen."""
    path, _, query = reference.partition("?")
    label = get_query_parameter(query, "_x_tr_hp") + host.partition(".")[0]
    flags = get_query_parameter(query, "_x_tr_enc").split(",")
    label = label.removeprefix("1-") if "1" in flags else label
    name = "-".join(part.replace("-", ".") for part in label.split("--"))
    name = "xn--" + name.removeprefix("0.") if "0" in flags else name
    scheme = "http" if get_query_parameter(query, "_x_tr_sch") == "http" else "https"
    query = "&".join(pair for pair in query.split("&") if not pair.startswith("_x_tr_"))
    return f"{scheme}://{name}/{path}{'?' if query else ''}{query}" if "." in name else ""

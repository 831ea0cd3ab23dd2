"""Find the URLs in a line of prose or Markdown, or in a table cell."""

import html
import mimetypes
import re
from collections.abc import Iterator
from html.entities import html5
from itertools import chain
from typing import NamedTuple

from analysis.urls.hosts import get_public_suffix, is_ip_address
from analysis.urls.parsing import MAX_URL_LENGTH, parse_url, split_port, split_url

EMAIL_REASON = "an e-mail address"
MALFORMED_REASON = "a malformed address"
UNKNOWN_SUFFIX = "an unknown domain ending"
AMBIGUOUS = "an ambiguous name, which needs http:// if it is a site"
# Possibly escaped twice. Without its semicolon, a name such as `&copy` is a query parameter.
HTML_ENTITY = re.compile(
    r"&(?:amp;)?(#\d{1,7};|#[xX][\da-fA-F]{1,6};|[a-zA-Z][a-zA-Z\d]{1,31};|nbsp(?![\w=]))"
)

# Every repeat is bounded or possessive, so that a long line costs linear time.
_HOST = r"(?:[^\W_][\w-]{0,62}+\.){1,10}(?:xn--[\w-]{1,59}+|[^\W\d_]{2,24}+)"
_IPV6 = r"\[[\da-f]{0,4}:[\da-f:.]{1,40}\]"
_LOCAL_HOST = rf"(?:\d{{1,3}}(?:\.\d{{1,3}}){{3}}(?!\.\d)|localhost(?=:\d)|{_IPV6})"
_PATH_CHARACTER = (
    r"(?:[^\s<>\"“”„«»`|—，。、；！？（）「」【】()\[\]{}'’]|['’](?=[\w%])|\|(?=[\w|]++[&=]))"
)
# Brackets that the URL itself opened are part of it. Any other closing bracket ends it.
_PATH = (
    rf"(?:{_PATH_CHARACTER}|\((?:{_PATH_CHARACTER}|\({_PATH_CHARACTER}*+\))*+\)?"
    rf"|\[(?!/){_PATH_CHARACTER}*+\]?|\{{{_PATH_CHARACTER}*+\}}?)*+"
)
_CANDIDATE = re.compile(
    rf"(?P<url>https?:[/\\]{{1,3}}(?:{_IPV6})?[\w.:@%*\u0300-\u1dff-]*+(?:[/\\?#]{_PATH})?)"
    rf"|(?<![\w.+-])(?P<mail>[\w.+-]{{1,64}}+@{_HOST})"
    rf"|(?<![\w.+-])(?P<other>[a-z]{{2,10}}+://{_PATH})"
    r"|(?<![\w@/\\=%-])(?<!\w\.)(?://)?"
    rf"(?P<bare>(?:{_HOST}|{_LOCAL_HOST})(?![\w@-]|\.[\w.+-]{{0,64}}+@)(?::\d{{1,5}})?(?:\.?[/?]{_PATH})?)"
    # Typos that no host matches: http//a.org, a,org, a..org, a.c0m and www.a
    r"|(?<![\w.@/\\-])(?P<typo>(?:ht{1,3}ps?[:;]?/{1,3}|www\.)[\w.-]{1,255}+"
    r"|[\w-]{1,63}+(?:(?:,|\.\.)(?:com|org|net|edu|gov)|\.(?:c0m|0rg))(?![\w-]|\.\w))",
    re.IGNORECASE,
)
# A comma or semicolon is part of a path, unless another URL follows it.
_SEPARATOR = re.compile(
    rf"[,;](?=https?://|(?P<host>{_HOST}|{_LOCAL_HOST})(?:[/:,;\s]|$))", re.IGNORECASE
)
_LINK_LABEL = re.compile(r"\[(?:[^\[\]]|\[[^\[\]]*+\])*+\]\(\s*+<?(?=(?:https?:)?//|www\.)")
_IMAGE = re.compile(r"!\[[^\[\]]*+\]\([^()]*+\)")
_NAMESPACE = re.compile(r"xmlns(?::\w++)?=\"[^\"]*+\"")
# Chinese and Japanese put no space around a URL.
_CJK_BOUNDARY = re.compile(
    r"(?<=[\u3040-\u9fff])(?=www\.)"
    r"|(?:(?<=\.[a-z]{2})|(?<=\.(?:com|org|net|gov|edu)))(?=[\u3040-\u9fff])"
)
_ELLIPSIS = re.compile(r"[^:/]/(?:.*(?:…|\.\.\.$)|(?:.*/)?\.\.\./)")
_FOOTNOTE = re.compile(r"(?:\[\d{1,3}\]){1,9}$")
_VALID_HOST = re.compile(r"(?:[\w-]++\.?)++(?::\d+)?|\[.*")
_RESERVED_TLDS = frozenset({"test", "example", "invalid", "localhost"})
# Country and other domains that, inside a sentence, are far more often file names.
_FILE_SUFFIXES = frozenset({"md", "py", "sh", "zip", "mov", "ps", "so", "java"})
_FILE_EXTENSIONS = {*mimetypes.MimeTypes().types_map[True], ".php", ".asp", ".aspx", ".toml"}
# Country domains that, capitalised, may start a sentence after a missing space.
_SENTENCE_STARTS = frozenset("am as at be by do in is it me mr ms my no so st to us".split())  # noqa: SIM905
_PUNCTUATION = ".,;:!?*~([{\\…"


class Rejection(NamedTuple):
    """Text that resembles a URL, and the reason that it was rejected."""

    reason: str
    text: str


def find_urls(text: str, skip_reasons: list[Rejection]) -> Iterator[str]:
    """Yield the URLs in `text`, and append the rejected candidates to `skip_reasons`."""
    text = _strip_markup(text)
    is_standalone = len(text.split(maxsplit=1)) == 1
    for candidate in chain.from_iterable(map(_CANDIDATE.finditer, _split_segments(text))):
        if candidate["mail"] or candidate["other"]:
            reason = EMAIL_REASON if candidate["mail"] else "not http or https"
            skip_reasons.append(Rejection(reason, candidate[0]))
            continue
        if candidate["typo"]:
            skip_reasons.append(Rejection(MALFORMED_REASON, candidate[0]))
            continue
        raw_url = candidate["url"] or candidate["bare"]
        if len(raw_url) > MAX_URL_LENGTH:
            skip_reasons.append(Rejection("an overlong address", raw_url))
            continue
        if ("…" in raw_url or "..." in raw_url) and _ELLIPSIS.search(raw_url):
            skip_reasons.append(Rejection("a shortened display of an address", raw_url))
            continue
        emphasis = "_" if candidate.string.endswith("_", 0, candidate.start()) else ""
        raw_url = raw_url.rstrip(_PUNCTUATION + emphasis)
        if raw_url.endswith("]"):
            raw_url = _FOOTNOTE.sub("", raw_url).rstrip(_PUNCTUATION)
        url = parse_url(raw_url if candidate["url"] else f"http://{raw_url}")
        if url is None or not _VALID_HOST.fullmatch(split_url(url)[1]):
            skip_reasons.append(Rejection(MALFORMED_REASON, raw_url))
        elif candidate["url"] or _is_site(url, raw_url, is_standalone=is_standalone):
            yield url
        elif reason := _get_rejection_reason(url, raw_url):
            skip_reasons.append(Rejection(reason, raw_url))


def _strip_markup(text: str) -> str:
    """Return `text` without link labels, images and namespaces, and with entities decoded."""
    if "](" in text:
        text = _LINK_LABEL.sub(" (", _IMAGE.sub(" ", text))
    if "=" in text:
        text = _NAMESPACE.sub(" ", text)
    if "&" in text:
        text = HTML_ENTITY.sub(_decode_entity, text)
    if not text.isascii():
        text = _CJK_BOUNDARY.sub(" ", text)
    return text


def _decode_entity(match: re.Match[str]) -> str:
    """Return the character of an entity, or a space for a symbol that separates words."""
    name = match[1]
    character = html.unescape(f"&{name}") if name.startswith("#") else html5.get(name)
    if character is None:
        return match[0].replace("&amp;", "&")
    if character in "\xad\u200b\u200c\u200d":  # hints for line breaking
        return ""
    return character if character.isascii() or character.isalnum() or character in "’…" else " "


def _split_segments(text: str) -> Iterator[str]:
    """Split `text` at each comma or semicolon that precedes a URL."""
    start = 0
    for separator in _SEPARATOR.finditer(text):
        host = separator["host"]
        url = host and parse_url(f"http://{host}")
        if not host or (url and _is_site(url, host, is_standalone=True)):
            yield text[start : separator.start()]
            start = separator.end()
    yield text[start:]


def _is_site(url: str, raw_url: str, *, is_standalone: bool) -> bool:
    """Return whether `raw_url` is a domain, not a file name, abbreviation or missing space."""
    name = _get_host(url)
    if is_ip_address(name):
        return is_standalone or ":" in raw_url or "/" in raw_url
    tld = name.rpartition(".")[2]
    if tld in _RESERVED_TLDS:
        return True
    suffix = get_public_suffix(name)
    if not suffix:
        return False
    if name.startswith("www.") or "/" in raw_url:
        return True
    is_capitalised = raw_url.rpartition(".")[2].istitle() and tld not in ("com", "org", "net")
    if is_standalone:
        return not (is_capitalised and name[1] == ".")  # M.Sc
    if is_capitalised and tld not in ("gov", "edu"):  # Lemonde.Fr, but not Paris.It
        is_country = len(tld) == 2 and tld not in _SENTENCE_STARTS
        if not (is_country and raw_url[0].isupper() and name[1] != "."):
            return False
    return tld not in _FILE_SUFFIXES


def _get_rejection_reason(url: str, raw_url: str) -> str:
    """Return why the bare name `raw_url` is rejected, or "" if it is clearly not a URL."""
    host = _get_host(url)
    if is_ip_address(host):
        return AMBIGUOUS
    extension = raw_url[raw_url.rfind(".") :]
    if extension.istitle() and host[1] == ".":  # M.Sc
        return ""
    if get_public_suffix(host):
        return AMBIGUOUS
    if host.startswith("www.") or "/" in raw_url:
        return UNKNOWN_SUFFIX
    lacks_space = extension.istitle() and raw_url[0].islower()  # ended.Then
    return "" if lacks_space or extension.lower() in _FILE_EXTENSIONS else UNKNOWN_SUFFIX


def _get_host(url: str) -> str:
    return split_port(split_url(url)[1])[0].removesuffix(".")

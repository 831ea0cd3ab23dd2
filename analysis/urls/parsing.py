"""Parse URLs by the WHATWG URL Standard, and strip their tracking parameters."""

import re
from urllib.parse import unquote

import can_ada

MAX_URL_LENGTH = 8192

# Click and session identifiers. Short names that also select content (sid, ref) are kept.
_TRACKING = re.compile(
    r"(?:utm_\w+|pk_(?:campaign|kwd|source|medium)|mtm_\w+|mc_[ce]id|_hs(?:enc|mi)|__hs\w+"
    r"|fbclid|gclid|gclsrc|gbraid|wbraid|gad_source|dclid|msclkid|yclid|twclid|ttclid|srsltid"
    r"|igshid|igsh|mkt_tok|_ga|_gl|ref_src|wt_mc|wt\.mc_id|xtor"
    r"|phpsessid|jsessionid|aspsessionid\w*|sessionid|session_id|cfid|cftoken|oscsid|zenid"
    r"|sid(?==[0-9a-f]{32}$))(?:=|$)",
    re.IGNORECASE,
)
# These sites put a page's path after "#!". Fragments are dropped before any site rule applies.
_HASHBANG_ORIGIN = re.compile(r"https?://(?:[\w-]+\.)?(?:twitter|x|facebook)\.com/")
_PATH_SESSION = re.compile(r";jsessionid=[^/;]*", re.IGNORECASE)


def format_web_url(parsed_url: can_ada.URL) -> str | None:
    """Return `parsed_url` without fragment and credentials, or None if it is not http(s)."""
    url = parsed_url.href
    if not url.startswith(("http://", "https://")):
        return None
    if "@" in url and parsed_url.has_credentials():
        parsed_url.username = parsed_url.password = ""
        url = parsed_url.href
    url, _, fragment = url.partition("#")
    if fragment.startswith("!/") and (origin := _HASHBANG_ORIGIN.match(url)):
        return parse_url(origin[0] + fragment[2:].partition("#")[0])
    return url


def parse_url(text: str, base: str | None = None) -> str | None:
    """Return `text` resolved against `base`, or None if it is not a valid http(s) URL.

    >>> parse_url("../b#top", "HTTP://Example.org:80/a/")
    'http://example.org/b'
    """
    if len(text) > 8 * MAX_URL_LENGTH:  # a huge Unicode host takes quadratic time
        return None
    try:
        url = format_web_url(can_ada.parse(base) + text if base else can_ada.parse(text))
    except ValueError, TypeError:  # TypeError: a lone surrogate
        return None
    return url if url and len(url) <= MAX_URL_LENGTH else None


def split_url(url: str) -> tuple[str, str, str, str]:
    """Split the parsed `url` into scheme, host with port, path and query."""
    scheme, _, remainder = url.partition("://")
    host, _, remainder = remainder.partition("/")
    path, _, query = remainder.partition("?")
    return scheme, host, "/" + path, query


def get_origin(url: str) -> str:
    """Return the scheme, host and port of the parsed `url`, with a trailing slash."""
    return url[: url.index("/", 8) + 1]


def split_port(host: str) -> tuple[str, str]:
    """Split `host` into name and port: `a.org:81` into `a.org` and `:81`."""
    name, colon, port = host.rpartition(":")
    return (name, colon + port) if colon and not host.endswith("]") else (host, "")


def strip_tracking(path: str, query: str) -> tuple[str, str]:
    """Return `path` and `query` without tracking and session parameters."""
    if ";" in path:
        path = _PATH_SESSION.sub("", path)
    if query:
        query = "&".join(pair for pair in query.split("&") if not _TRACKING.match(pair))
    return path, query


def get_query_parameter(query: str, *names: str) -> str:
    """Return the decoded value of the first of `names` that is non-empty in `query`, or ""."""
    pairs = [pair.partition("=") for pair in query.split("&")]
    values = (value for name in names for key, _, value in pairs if key == name and value)
    return unquote(next(values, ""))

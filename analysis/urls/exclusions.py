"""Lists of URL patterns, such as `a.org ; *.b.org ; c.org/path`."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from analysis.errors import UserError
from analysis.urls.canonicalization import Identifier, get_default_identifier
from analysis.urls.parsing import parse_url, split_port, split_url

_ENTRY = re.compile(r"(?:https?://)?(\*\.)?([^*/]+(?:/[^*]*)?)\*?", re.IGNORECASE)
_HOST = re.compile(r"[\w.-]+|\[[\da-f:]+\]")
_PATH_BOUNDARY = re.compile(r"[/?&;]|$")
_CACHE_SIZE = 1 << 16


def normalize_entry(entry: str, identifier: Identifier | None = None) -> str:
    """Return `entry` as a page key by `identifier`, prefixed with `*.` if it covers subdomains."""
    identifier = identifier or get_default_identifier()
    parts = _ENTRY.fullmatch(entry)
    scheme = "https" if entry.lower().startswith("https:") else "http"
    url = parts and parse_url(f"{scheme}://{parts[2]}")
    if parts and url:
        address = identifier.identify_url(url)
        name = split_port(address.host)[0]
        # A single label is invalid, unless it is a wildcard's top-level domain or localhost.
        is_name = parts[1] or name == "localhost" or not name.replace("-", "").isalnum()
        if is_name and _HOST.fullmatch(name) and not name.startswith("."):
            if not parts[1]:
                return address.page
            # twitter.com is x.com, but its subdomains are not x.com's.
            name, port = split_port(split_url(address.url)[1])
            name = name.removesuffix(".")
            name = name if identifier.hosts.fold_host(name) == name else name.removeprefix("www.")
            return f"*.{name}{port}{_split_page(address.page)[1]}"
    raise UserError(f"{entry!r} is not a list entry. Write a.org, *.a.org or a.org/path.")


class AddressList:
    """Tests whether a page key matches one of the normalized `entries`.

    >>> "news.b.org/x" in AddressList(["*.b.org"]), "c.org/paths" in AddressList(["c.org/path"])
    (True, False)
    """

    def __init__(self, entries: Iterable[str], identifier: Identifier | None = None) -> None:
        fold_host = (identifier or get_default_identifier()).hosts.fold_host
        self._paths: dict[str, set[str]] = defaultdict(set)
        for entry in entries:
            host, path = _split_page(entry)
            self._paths[host].add(path)
            if host.startswith("*."):
                self._paths[fold_host(host[2:])].add(path)
        self._get_paths = lru_cache(_CACHE_SIZE)(self._collect_paths)

    def __contains__(self, page: str) -> bool:
        if not self._paths:
            return False
        path_sets = self._get_paths(page.partition("/")[0].partition("?")[0])
        if not path_sets:
            return False
        path = _split_page(page)[1]
        return any(
            path[: boundary.start()] in paths
            for boundary in _PATH_BOUNDARY.finditer(path)
            for paths in path_sets
        )

    def _collect_paths(self, host: str) -> tuple[set[str], ...]:
        """Return the paths of the entries for `host`. An entry with no port matches any port."""
        name, port = split_port(host)
        names = [name]
        while name:
            names.append(f"*.{name}")
            name = name.partition(".")[2]
        if port:
            names += [name + port for name in names]
        return tuple([self._paths[name] for name in names if name in self._paths])


def _split_page(page: str) -> tuple[str, str]:
    host = page.partition("/")[0].partition("?")[0]
    return host, page[len(host) :]

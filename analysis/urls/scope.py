"""The URL scope of one crawl: how URLs group into sites, and which are excluded."""

from collections.abc import Iterable, Mapping
from functools import lru_cache

from msgspec.structs import replace

from analysis.records import WEB_URL
from analysis.rules.site_rules import METHOD_VERSION, SiteRules, load_default_rules
from analysis.urls.canonicalization import Address, AddressKind, Grouping, get_identifier
from analysis.urls.exclusions import AddressList
from analysis.urls.parsing import split_url
from analysis.urls.redirect_targets import RedirectClassifier

_CACHE_SIZE = 1 << 17


class Scope:
    def __init__(
        self,
        sites: Grouping = "host",
        exclusions: Iterable[str] = (),
        splits: Iterable[str] = (),
        forced_out: Iterable[str] = (),
        *,
        rules: SiteRules | None = None,
        method_version: int = METHOD_VERSION,
        read_documents: bool = False,
        captures: Iterable[str] = (),
    ) -> None:
        """`splits` are URL prefixes that are sites of their own. `forced_out` are whole sites.

        `rules` defaults to the default rules of `method_version`. The sites of those URLs in
        `captures` that are in a web archive are read from the archive.
        """
        self.rules = load_default_rules(method_version) if rules is None else rules
        self.redirect_classifier = RedirectClassifier(self.rules.redirects)
        self.method_version = method_version
        self.read_documents = read_documents
        self.identifier = get_identifier(self.rules.hosts, method_version)
        self.fold_host = self.identifier.hosts.fold_host
        self.get_platform = self.identifier.hosts.get_platform
        self._identify_url = identify_url = self.identifier.identify_url
        self.captures = tuple(filter(self.identifier.unwrapper.parse_capture, captures))
        self._archived_sites = {identify_url(url, sites).site for url in self.captures}
        self.splits = tuple(splits)
        self._prefixes: dict[str, list[str]] = {}  # by the site that they are split from
        for prefix in sorted(self.splits, key=len, reverse=True):
            parent_site = identify_url(f"http://{prefix}/", sites).site
            self._prefixes.setdefault(parent_site, []).append(prefix)
        self._parent_sites = {
            part: parent_site
            for parent_site, parts in self._prefixes.items()
            for part in (parent_site, *parts)
        }
        self._forced_out = frozenset(forced_out)
        self.sites = sites
        self.exclusions = tuple(exclusions)
        self._exclusion_list = AddressList(self.exclusions, self.identifier)
        self.get_address = lru_cache(_CACHE_SIZE)(self._build_address)

    def _build_address(self, url: str) -> Address:
        if not WEB_URL.match(url):  # from a tampered store or worker; must not become a link
            return Address("", "", "", AddressKind.EXCLUDED)
        address = self._identify_url(url, self.sites)
        if address.site in self._archived_sites and (prefix := self._get_capture_prefix(url)):
            address = replace(address, url=url, capture_prefix=prefix)
        if address.kind is AddressKind.FILE and self._is_readable_file(address.url):
            address = replace(address, kind=AddressKind.PAGE)
        for prefix in self._prefixes.get(address.site, ()):
            if address.page.startswith(prefix) and address.page[len(prefix) :][:1] in "/?;":
                address = replace(address, site=prefix)
                break
        if address.page in self._exclusion_list or address.site in self._forced_out:
            return replace(address, kind=AddressKind.EXCLUDED)
        return address

    def unwrap_url(self, url: str) -> str:
        """Return the URL to request for `url`: its target if it is a wrapper, or else itself."""
        if self.captures and self.get_address(url).capture_prefix:
            return url
        return self.identifier.unwrapper.unwrap_url(url)

    def _get_capture_prefix(self, url: str) -> str:
        capture = self.identifier.unwrapper.parse_capture(url)
        return capture.prefix if capture else ""

    def _is_readable_file(self, url: str) -> bool:
        """Return whether `url` is a PDF under `read_documents`, or a compressed sitemap."""
        file_name = split_url(url)[2].rpartition("/")[2].lower()
        if file_name.endswith(".pdf"):
            return self.read_documents
        return self.method_version > 1 and "sitemap" in file_name and file_name.endswith(".xml.gz")

    def is_split(self, site: str) -> bool:
        """Return whether `site` is a split prefix, or the site that one was split from."""
        return site in self._parent_sites

    def are_split_apart(self, site: str, other_site: str) -> bool:
        """Return whether `site` and `other_site` are different parts of one split site."""
        parents = self._parent_sites
        return site != other_site and parents.get(site, site) == parents.get(other_site)


def get_most_frequent_variant(variant_counts: Mapping[str, int]) -> str:
    """Return the key of `variant_counts` with the highest count; ties go by ASCII order."""
    if len(variant_counts) == 1:
        return next(iter(variant_counts))
    return min(variant_counts, key=lambda variant: (-variant_counts[variant], variant))

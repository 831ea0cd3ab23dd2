"""The redirects of a finished crawl, as stored in its result tables."""

from collections.abc import Iterable, Mapping, Sequence

from analysis.links.redirect_resolver import RedirectResolver, SiteRedirect
from analysis.urls.canonicalization import Address
from analysis.urls.scope import Scope


class ResolvedRedirects(RedirectResolver):
    """Looks up final addresses and actors. It follows no chain and applies no rule for sinks."""

    def __init__(
        self,
        scope: Scope,
        final_addresses: Mapping[str, Address],
        site_redirects: Sequence[SiteRedirect],
        redirectors: Iterable[str],
    ) -> None:
        """`final_addresses` is keyed by source page. `redirectors` are hosts of short links."""
        super().__init__(scope, {})
        self._final_addresses = final_addresses
        self._actors_by_site = {row.site: row.actor for row in site_redirects}
        self._suspended_sites = {row.site for row in site_redirects if row.is_suspended}
        self._flagged_sites = {row.site for row in site_redirects if row.has_short_links}
        self._redirectors = set(redirectors)

    def follow_redirects(self, address: Address) -> Address:
        return self._final_addresses.get(address.page) or self._mark_short_link(address)

    def get_actor(self, site: str) -> str | None:
        return self._actors_by_site.get(site, site)

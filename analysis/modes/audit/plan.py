"""The audit's plan: the site level by level, then its external links, then its sitemaps."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import batched
from urllib.parse import unquote

from analysis.errors import NoSeedReachedError
from analysis.modes.audit.resources import Audit, Resource, ResourceStatus
from analysis.options.audit import AuditOptions
from analysis.records import Outcome, Page, ReferenceType
from analysis.traversal.crawl_plan import Batch, Plan
from analysis.traversal.site_traversal import MAX_REDIRECTS, Check, Visit
from analysis.traversal.traps import TrapDetector, get_malformed_suffix
from analysis.urls.canonicalization import AddressKind
from analysis.urls.parsing import get_origin, split_url
from analysis.urls.scope import Scope

MAX_SITEMAPS = 1000

_TRAP_REASON = "in a crawler trap"
_READ_USES = {ReferenceType.LINK, ReferenceType.FRAME, ReferenceType.STYLE}
_FILE_SUFFIXES = frozenset(
    """7z apk atom avi avif bib bmp bz2 csv deb dmg doc docx eot epub exe flac gif gz ico ics iso
    jar jpeg jpg js json m4a m4v mjs mkv mov mp3 mp4 msi odp ods odt ogg otf pdf png ppt pptx ps py
    rar rpm rss rtf svg tar tgz tif tiff ttf txt wasm wav webm webp whl woff woff2 xls xlsx xml xz
    zip""".split()  # noqa: SIM905
)
_MAX_URLS_PER_VISIT = 200
_VISITS_PER_HOST = 32  # so that even a small level can be shared among connections


def plan_audit(
    options: AuditOptions, scope: Scope, on_site_read: Callable[[], object] = lambda: None
) -> Plan[Audit]:
    """Plan the audit of `options.seeds`, and return its resources.

    It calls `on_site_read` when only other sites and the sitemap's pages remain to be checked.
    """
    return _Auditor(options, scope).run(on_site_read)


def is_mixed_content(source: str, target: str, use: ReferenceType) -> bool:
    """Return whether the HTTPS page `source` embeds the HTTP resource `target`."""
    return (
        use is not ReferenceType.LINK and source.startswith("https:") and target.startswith("http:")
    )


def is_anchor_fragment(fragment: str) -> bool:
    """Return whether `fragment` names an element, unlike `/route`, `!x`, `a=b` and `top`."""
    return fragment.lower() not in ("", "top") and fragment[0] not in "/!" and "=" not in fragment


def has_anchor(ids: set[str], fragment: str) -> bool:
    return fragment in ids or unquote(fragment) in ids


class _Auditor:
    def __init__(self, options: AuditOptions, scope: Scope) -> None:
        self._options = options
        self._scope = scope
        self._audit = Audit()
        self._resources = self._audit.resources
        self._sites = set(map(self._get_site, options.seeds))
        self._trap_detector = TrapDetector()
        self._audit.traps = self._trap_detector.traps
        self._level = 0
        self._expected_page_count = 0
        self._requested_ids: set[int] = set()
        self._pending_internal: list[int] = []  # for the next level
        self._pending_external: list[int] = []

    def run(self, on_site_read: Callable[[], object]) -> Plan[Audit]:
        audit = self._audit
        roots = (self._register_url(url, ReferenceType.LINK) for url in self._options.seeds)
        audit.roots = [root for root in roots if root is not None]
        yield from self._crawl_next_level()
        self._require_readable_root()
        sitemap_urls = yield from self._read_sitemaps()
        while True:
            while self._pending_internal and self._level < self._options.depth:
                yield from self._crawl_next_level()
            on_site_read()
            if not (self._pending_external and self._options.external):
                break
            external_ids, self._pending_external = self._pending_external, []
            yield from self._fetch_resources(external_ids)  # a redirect may lead back into the site
        audit.is_complete &= self._requested_ids.issuperset(self._pending_internal)
        audit.compute_link_metrics()
        if audit.is_complete:  # otherwise unvisited pages would be reported as orphans
            resource_ids = (self._register_url(url, ReferenceType.LISTED) for url in sitemap_urls)
            audit.sitemap_resource_ids = [
                candidate_id
                for candidate_id in resource_ids
                if candidate_id is not None and self._resources[candidate_id].is_internal
            ]
            yield from self._fetch_resources(audit.sitemap_resource_ids, is_from_sitemap=True)
        return audit

    def _crawl_next_level(self) -> Plan[None]:
        level, self._pending_internal = self._pending_internal, []
        self._level += 1
        # A malformed link yields a URL in every directory. One sample shows whether it is a trap.
        samples: dict[str, int] = {}
        postponed = []
        for resource_id in level:
            link = get_malformed_suffix(self._resources[resource_id].url)
            if link and samples.setdefault(link, resource_id) != resource_id:
                postponed.append(resource_id)
        skipped = set(postponed)
        yield from self._fetch_resources([index for index in level if index not in skipped])
        is_trap = self._trap_detector.is_known_trap
        traps = {index for index in postponed if is_trap(self._resources[index].url)}
        self._audit.skipped_counts.update([_TRAP_REASON] * len(traps))
        self._requested_ids.update(traps)
        yield from self._fetch_resources(postponed)

    def _fetch_resources(
        self, resource_ids: list[int], *, is_from_sitemap: bool = False
    ) -> Plan[None]:
        """Request `resource_ids`, and then their redirect targets."""
        requested = []
        for _ in range(MAX_REDIRECTS + 1):
            resource_ids = [
                candidate_id
                for candidate_id in dict.fromkeys(resource_ids)
                if candidate_id not in self._requested_ids and self._can_request(candidate_id)
            ]
            if not resource_ids:
                break
            requested += resource_ids
            self._requested_ids.update(resource_ids)
            resources = map(self._resources.__getitem__, resource_ids)
            pages = yield from self._request_pages(
                (resource.url, self._select_check(resource, is_from_sitemap))
                for resource in resources
            )
            resource_ids = [index for index in map(self._record_page, pages) if index is not None]
        for resource_id in requested:
            if self._resources[resource_id].redirect is not None:
                self._classify_redirect(resource_id)

    def _classify_redirect(self, resource_id: int) -> None:
        audit, resource = self._audit, self._resources[resource_id]
        end = audit.get_final_resource(resource_id)
        if end.outcome is Outcome.HTTP_ERROR:  # its status code is more specific
            return
        source, target = map(self._scope.get_address, (resource.url, end.url))
        is_start = resource_id in audit.roots or not resource.is_internal
        classifier = self._scope.redirect_classifier
        if failure := classifier.classify_redirect(source, target, is_start=is_start):
            audit.redirect_failures[resource_id] = failure

    def _can_request(self, resource_id: int) -> bool:
        return self._resources[resource_id].is_internal or self._options.external

    def _select_check(self, resource: Resource, is_from_sitemap: bool) -> Check:
        if not resource.is_internal:
            return Check.EXTERNAL
        if is_from_sitemap:
            return Check.LISTED
        suffix = split_url(resource.url)[2].rpartition(".")[2].lower()
        is_parsed = resource.use in _READ_USES and suffix not in _FILE_SUFFIXES
        return Check.PAGE if is_parsed else Check.FILE

    def _request_pages(self, requests: Iterable[tuple[str, Check]]) -> Plan[Iterable[Page]]:
        """Return the pages for `requests` lazily, since a level may not fit in memory."""
        groups: dict[tuple[str, Check], list[str]] = defaultdict(list)
        for url, check in requests:
            groups[self._scope.fold_host(split_url(url)[1]), check].append(url)
        visits = []
        for (host, check), urls in groups.items():
            chunk_size = len(urls) if check is Check.EXTERNAL else -(-len(urls) // _VISITS_PER_HOST)
            for chunk in batched(urls, min(chunk_size, _MAX_URLS_PER_VISIT), strict=False):
                visits.append(Visit(host, chunk, 1, len(chunk), len(chunk), check=check))
        known_count = len(self._resources) - len(self._pending_external)
        expected = max(self._expected_page_count, known_count)
        traversals = yield Batch(visits, self._level, 0, expected)
        return (page for traversal in traversals for page in traversal.checked_pages)

    def _record_page(self, page: Page) -> int | None:
        """Record the response `page`, and return the ID of its redirect target, if any."""
        audit = self._audit
        resource_id = audit.ids_by_url[page.url]
        resource = self._resources[resource_id]
        resource.record_page(page)
        if page.notes:
            audit.notes.update(dict(page.notes))
        if page.redirect:
            if self._level == 1 and resource.is_internal:  # the site has moved
                self._sites.add(self._get_site(page.redirect))
            resource.redirect = self._register_url(page.redirect, resource.use)
            if resource.redirect not in (None, resource_id):
                resource.targets = (resource.redirect,)
            return resource.redirect
        targets: dict[int, None] = {}
        page_anchor_ids = None
        traps = set[str]()
        if self._scope.method_version > 1 and resource.is_internal:
            urls = (url for url, use, _, _ in page.references if use is not ReferenceType.MALFORMED)
            traps = self._trap_detector.find_traps(page.url, urls)
        for url, use, _, fragment in page.references:
            target = audit.ids_by_url.get(url)
            if target is None and url in traps:
                audit.skipped_counts[_TRAP_REASON] += 1
                continue
            if use in (ReferenceType.SITEMAP, ReferenceType.LISTED):
                continue
            if use is ReferenceType.MALFORMED or (
                use is not ReferenceType.LINK and is_mixed_content(page.url, url, use)
            ):
                audit.flagged_ids.add(resource_id)
            if target is None and (
                use is ReferenceType.MALFORMED or (target := self._register_url(url, use)) is None
            ):
                continue
            targets[target] = None
            if (
                fragment
                and is_anchor_fragment(fragment)
                and use in (ReferenceType.LINK, ReferenceType.FRAME)
            ):
                if target == resource_id:
                    page_anchor_ids = page_anchor_ids or set(page.ids.split("\n"))
                    if has_anchor(page_anchor_ids, fragment):
                        continue
                    audit.flagged_ids.add(resource_id)
                audit.fragments.setdefault(target, set()).add(fragment)
        targets.pop(resource_id, None)
        if targets:
            resource.targets = array("I", targets)
        return None

    def _register_url(self, url: str, use: ReferenceType) -> int | None:
        """Return the ID of `url`, enqueuing it if new, or None if excluded or past `max_pages`."""
        audit = self._audit
        if url not in audit.ids_by_url:
            if self._scope.exclusions and self._scope.get_address(url).kind is AddressKind.EXCLUDED:
                audit.skipped_counts["excluded"] += 1
                return None
            is_internal = self._get_site(url) in self._sites
            if len(self._resources) >= self._options.max_pages:
                audit.skipped_counts["past max_pages"] += 1
                audit.is_complete = False
                return None
            audit.ids_by_url[url] = len(self._resources)
            queue = self._pending_internal if is_internal else self._pending_external
            queue.append(len(self._resources))
            self._resources.append(Resource(url, use, is_internal))
        return audit.ids_by_url[url]

    def _get_site(self, url: str) -> str:
        # The query is removed, so that a wrapper URL belongs to the wrapper's site.
        return self._scope.get_address(url.partition("?")[0]).site

    def _require_readable_root(self) -> None:
        audit = self._audit
        ends = [audit.get_final_resource(root) for root in audit.roots]
        if all(audit.get_status(root) is not ResourceStatus.OK for root in audit.roots):
            lines = [
                f"  {end.url}  {end.detail or end.outcome or 'not asked'}" for end in ends[:10]
            ]
            raise NoSeedReachedError("\n".join(["The site's root could not be read.", *lines]))

    def _read_sitemaps(self) -> Plan[list[str]]:
        """Return the URLs that the site's sitemaps list."""
        audit = self._audit
        origins = dict.fromkeys(
            get_origin(audit.get_final_resource(root).url) for root in audit.roots
        )
        pending = [origin + "robots.txt" for origin in origins]
        seen = set(pending)
        sitemap_urls: dict[str, None] = {}
        while pending:
            next_urls: list[str] = []
            for page in (yield from self._request_pages((url, Check.SITEMAP) for url in pending)):
                children = [
                    url for url, use, _, _ in page.references if use is ReferenceType.SITEMAP
                ]
                pages = [url for url, use, _, _ in page.references if use is ReferenceType.LISTED]
                if page.url.endswith("/robots.txt") and not children:
                    children = [get_origin(page.url) + "sitemap.xml"]
                next_urls += [page.redirect] if page.redirect else children
                if pages:
                    audit.sitemaps.append(page.url)
                    capacity = self._options.max_pages - len(sitemap_urls)
                    sitemap_urls |= dict.fromkeys(pages[:capacity])
            pending = [
                url
                for url in dict.fromkeys(next_urls)
                if url not in seen and self._scope.get_address(url).kind is not AddressKind.EXCLUDED
            ][: max(MAX_SITEMAPS - len(seen), 0)]
            seen.update(pending)
        self._expected_page_count = len(sitemap_urls)
        return list(sitemap_urls)

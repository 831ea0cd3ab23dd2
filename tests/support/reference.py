"""A minimal reference implementation of the method, sharing no code with `analysis`.

A page is a pair of site and path, and the web is a dict from pages to `Document`s.
"""

from collections import Counter
from hashlib import sha256
from typing import NamedTuple


class Anchor(NamedTuple):
    page: tuple[str, str]
    url: str  # the URL variant that this anchor uses
    hidden: bool = False
    footer: bool = False
    nofollow: bool = False


class Document(NamedTuple):
    state: str  # "read", "failed" or "disallowed"
    anchors: tuple[Anchor, ...] = ()
    frames: tuple[tuple[str, str], ...] = ()


def get_most_frequent_variant(variants):
    return max(sorted(variants), key=variants.count)


def is_listed(page, entries):
    site, path = page
    for entry in entries:
        host, slash, directory = entry.partition("/")
        if f"{path}/".startswith(f"{slash}{directory}/") and (
            site == host.removeprefix("*.") or (host[0] == "*" and site.endswith(host[1:]))
        ):
            return True
    return False


class Reference:
    def __init__(self, web, seeds, options):
        self.web = web
        self.options = options
        self.seeds = [seed for seed in seeds if not is_listed(seed, options.exclude)]
        self.fetched_pages = []

    def list_budgeted_pages(self):
        return [page for page in self.fetched_pages if self.web[page].state != "disallowed"]

    def can_fetch(self, page):
        return not page[1].endswith(".pdf") and not is_listed(page, self.options.exclude)

    def visit_site(self, site, starts, ceiling):
        visited_pages = []
        level = list(starts)
        for _ in range(self.options.depth):
            next_level = []
            while level:
                page = level.pop(0)
                if page[0] != site or page in visited_pages or not self.can_fetch(page):
                    continue
                if sum(self.web[other].state != "disallowed" for other in visited_pages) == ceiling:
                    return visited_pages
                if page not in self.fetched_pages:
                    used_page_count = sum(other[0] == site for other in self.list_budgeted_pages())
                    if used_page_count == self.options.max_pages_per_site:
                        continue
                    self.fetched_pages.append(page)
                visited_pages.append(page)
                level = [*self.web[page].frames, *level]
                next_level += [anchor.page for anchor in self.web[page].anchors]
            level = next_level
        return visited_pages

    def visit_seeds(self, round_count):
        """Give each seed a page, and then all sites one more page at a time."""
        options = self.options
        counts = Counter(page[0] for page in self.seeds if self.can_fetch(page))
        ceilings = {site: min(n, options.max_pages_per_site) for site, n in counts.items()}
        if options.method_version == 1:
            return self.run_round(self.seeds, round_count)
        if sum(ceilings.values()) > options.max_pages:
            return self.run_round(self.seeds, 1)
        for share in range(1, options.max_pages_per_site + 1):
            new_ceilings = {site: max(ceiling, share) for site, ceiling in ceilings.items()}
            if sum(new_ceilings.values()) > options.max_pages // round_count:
                break
            ceilings = new_ceilings
        return [
            page for site in ceilings for page in self.visit_site(site, self.seeds, ceilings[site])
        ]

    def visit_round(self, index, starts, rounds_left):
        return self.run_round(starts, rounds_left) if index else self.visit_seeds(rounds_left)

    def run_round(self, starts, rounds_left):
        sites = list(dict.fromkeys(page[0] for page in starts if self.can_fetch(page)))
        remaining_pages = self.options.max_pages - len(self.list_budgeted_pages())
        pages = remaining_pages // rounds_left or min(remaining_pages, 1)
        visited_pages = []
        for site in sites[:pages]:
            ceiling = min(pages // len(sites) or 1, self.options.max_pages_per_site)
            visited_pages += self.visit_site(site, starts, ceiling)
        return visited_pages

    def list_links(self, pages):
        """Return (linking site, target page, URL variant) for each pair of pages."""
        options = self.options
        pairs = {
            (page, anchor.page): anchor.url
            for page in pages
            for anchor in self.web[page].anchors
            if anchor.page[0] != page[0]
            and not is_listed(anchor.page, options.exclude)
            and not is_listed(page, options.ignore_links_from)
            and not (anchor.hidden and options.links != "all")
            and not (anchor.footer and options.links == "content")
            and not (anchor.nofollow and not options.count_nofollow)
        }
        return [(page[0], target, url) for (page, target), url in pairs.items()]

    def rank_targets(self, links, threshold):
        """Return, for each site in rank order, its targets in rank order."""

        def count_linkers(*targets):
            return len({source for source, target, _ in links if target in targets})

        def get_url(page):
            return get_most_frequent_variant([url for _, target, url in links if target == page])

        def get_tie_key(site):
            return site if self.options.tie_break == "name" else sha256(site.encode()).hexdigest()

        targets = {target for _, target, _ in links if count_linkers(target) >= threshold}
        sites = [[page for page in targets if page[0] == site] for site in dict(targets)]
        sites.sort(key=lambda pages: (-count_linkers(*pages), get_tie_key(pages[0][0])))
        return [
            sorted(pages, key=lambda page: (-count_linkers(page), get_url(page))) for pages in sites
        ]

    def run_colink(self):
        options = self.options
        current_pages = self.seeds
        for iteration in range(options.iterations):
            links = self.list_links(
                self.visit_round(iteration, current_pages, options.iterations + 1 - iteration)
            )
            if options.by == "site":
                links = [(source, (target[0], ""), "") for source, target, _ in links]
            sites = self.rank_targets(links, options.threshold)[: options.max_colinked_sites]
            current_pages = [
                page for pages in sites for page in pages[: options.max_colinked_pages]
            ]
            if options.privilege and iteration == 0:
                current_pages += self.seeds
        self.run_round(current_pages, 1)
        return {site for site, _ in current_pages}

    def run_snowball(self):
        degree = self.seeds
        core = {site for site, _ in degree}
        for index in range(self.options.degrees):
            links = self.list_links(self.visit_round(index, degree, self.options.degrees - index))
            new_links = [link for link in links if link[1][0] not in core]
            degree = [page for pages in self.rank_targets(new_links, 1) for page in pages]
            core |= {site for site, _ in degree}
        return core

    def run_interactor(self):
        self.visit_seeds(1)
        return {site for site, _ in self.seeds}

    def build_result(self, core):
        """Return the ranked rows of site, role and three inlink counts, and the ties."""
        pairs = [(source, target[0]) for source, target, _ in self.list_links(self.fetched_pages)]
        actors = core | {source for source, target in pairs if target in core}
        rows = []
        for site in actors:
            linkers = [source for source, target in pairs if target == site]
            in_core = [source for source in linkers if source in core]
            role = "core" if site in core else "periphery"
            rows.append((site, role, len(set(in_core)), len(in_core), len(linkers)))
        rows.sort(key=lambda row: (row[1], -row[2], -row[3], -row[4], row[0]))
        return rows, Counter(pair for pair in pairs if actors.issuperset(pair))

    def get_top_urls(self):
        links = self.list_links(self.fetched_pages)
        variants = {
            page: [url for _, target, url in links if target == page] for _, page, _ in links
        }
        ranking = sorted(
            (-len(urls), get_most_frequent_variant(urls), page[0])
            for page, urls in variants.items()
        )
        return {site: url for _, url, site in reversed(ranking)}

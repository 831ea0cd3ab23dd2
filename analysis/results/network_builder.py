"""Builds a `Network` from the state of a link collector, and ranks its actors."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain

from analysis.links.link_collector import LinkCollector
from analysis.results.completeness import compute_fetch_statuses
from analysis.results.network import Actor, FetchStatus, Network, UnresolvedLink
from analysis.urls.canonicalization import Address, AddressKind


def build_network(collector: LinkCollector, core_pages: list[Address]) -> Network:
    """Return the network of the pages in `collector`, whose core is the sites of `core_pages`."""
    redirects, drop_counts = collector.redirects, collector.drop_counts
    resolved_pages = list(collector.resolve_pages(collector.pages.values(), drop_counts.links))
    network = Network(
        options=collector.options,
        scope=collector.scope,
        rounds=collector.rounds,
        # Unary plus removes the reasons whose count is zero.
        drop_counts=replace(drop_counts, pages=+drop_counts.pages, sites=+drop_counts.sites),
        missing_page_count=len(collector.missing_pages),
        failed_check_count=len(collector.resolver.failed_hosts),
        seeds=collector.seed_log.list_outcomes(redirects),
        seed_addresses=collector.seeds,
        core_pages=list(filter(None, map(redirects.resolve_link, core_pages))),
        pages=collector.pages,
        resolved_pages=resolved_pages,
        bare_outbound_links=collector.bare_outbound_links,
        unresolved_links=_list_unresolved_links(collector),
        redirects=redirects,
        lookup_errors=collector.lookup_errors,
        traversal_log=collector.traversal_log,
    )
    return rank_actors(network)


def _list_unresolved_links(collector: LinkCollector) -> list[UnresolvedLink]:
    redirects, errors = collector.redirects, collector.lookup_errors
    shortener = AddressKind.SHORTENER  # one attribute lookup for millions of links
    return [
        UnresolvedLink(site, page, index, errors.get(end.page, "not requested"))
        for page in collector.pages.values()
        for index, end in enumerate(map(redirects.follow_redirects, page.targets))
        if end.kind is shortener and (site := redirects.get_actor(page.address.site))
    ]


def rank_actors(network: Network) -> Network:
    """Return a copy of `network` whose `actors` and `ties` are counted from its resolved pages."""
    resolved_pages = network.resolved_pages
    core = {address.site for address in network.core_pages}
    hidden_counts: Counter[str] = Counter()
    footer_counts: Counter[str] = Counter()
    titles: dict[str, str] = {}
    first_pages = {address.site: address for address in reversed(network.core_pages)}
    members = set(core)
    for site, page in resolved_pages:
        if site not in members and not core.isdisjoint(
            [link_target.site for link_target in page.targets]
        ):
            members.add(site)
    targets: dict[str, list[Address]] = defaultdict(list)  # only links to members are counted
    for site, page in resolved_pages:
        if page.title:
            titles.setdefault(site, page.title)
        if page.targets:
            first_pages.setdefault(site, page.address)
            targets[site] += [
                link_target for link_target in page.targets if link_target.site in members
            ]
            for index in page.hidden_indexes:
                hidden_counts[page.targets[index].site] += 1
            for index in page.footer_indexes:
                footer_counts[page.targets[index].site] += 1

    ties: dict[tuple[str, str], int] = {}
    crawled_counts: Counter[str] = Counter()
    page_counts: Counter[str] = Counter()
    site_counts: Counter[str] = Counter()
    outlinks: Counter[str] = Counter()
    for source in sorted(targets):
        sites = [target.site for target in targets[source]]
        weights = Counter(sites)
        (page_counts if source in core else crawled_counts).update(sites)
        if source in core:
            site_counts.update(iter(weights))
        if source in members:
            ties |= {(source, site): weights[site] for site in sorted(weights)}
            outlinks[source] = len(core.intersection(weights))
    crawled_counts.update(page_counts)

    seeds = set(network.resolve_sites(network.seed_addresses))
    best_pages = first_pages | _find_top_linked_pages(chain.from_iterable(targets.values()))
    actor_labels = _collect_labels(network)
    statuses = compute_fetch_statuses(network)
    actors = []
    for site in members:
        best_page = best_pages[site]
        fetched_page = network.pages.get(best_page.page)
        actors.append(
            Actor(
                site=site,
                role="core" if site in core else "periphery",
                url=best_page.url,
                title=(fetched_page and fetched_page.title) or titles.get(site, ""),
                inlinks_by_site=site_counts[site],
                inlinks_by_page=page_counts[site],
                inlinks_crawled=crawled_counts[site],
                outlinks_by_site=outlinks[site],
                inlinks_hidden=hidden_counts[site],
                inlinks_in_footers=footer_counts[site],
                is_seed=site in seeds,
                fetch_status=statuses.get(site, FetchStatus.NOT_VISITED),
                **actor_labels.get(site, {}),
            )
        )
    actors.sort(key=_get_rank_key)
    return replace(network, actors=actors, ties=ties)


def _collect_labels(network: Network) -> dict[str | None, dict[str, str]]:
    """Return each actor's name, tag and country. Its own row overrides those merged into it."""
    labels: dict[str | None, dict[str, str]] = defaultdict(dict)
    get_actor = network.get_actor
    for row in sorted(network.options.actors.rows, key=lambda row: get_actor(row.site) == row.site):
        row_labels = {"name": row.name, "tag": row.tag, "country": row.country}
        labels[get_actor(row.site)] |= {field: text for field, text in row_labels.items() if text}
    return labels


def _get_rank_key(actor: Actor) -> tuple[bool, int, int, int, str]:
    counts = -actor.inlinks_by_site, -actor.inlinks_by_page, -actor.inlinks_crawled
    return actor.role != "core", *counts, actor.site


def _find_top_linked_pages(targets: Iterable[Address]) -> dict[str, Address]:
    """Return each site's most linked page among `targets`, as its most frequent URL variant."""
    counts = Counter(targets)
    totals: dict[str, int] = defaultdict(int)
    for address, count in counts.items():
        totals[address.page] += count
    max_counts: dict[str, int] = defaultdict(int)
    url_variants: dict[str, Address] = {}
    for address, count in counts.items():
        if (total := totals[address.page]) >= max_counts[address.site]:  # rarely true
            max_counts[address.site] = total
            previous = url_variants.setdefault(address.page, address)
            if previous is not address and (-count, address.url) < (
                -counts[previous],
                previous.url,
            ):
                url_variants[address.page] = address
    best_pages: dict[str, Address] = {}
    for page, address in url_variants.items():
        if totals[page] == max_counts[address.site]:
            previous = best_pages.setdefault(address.site, address)
            if address.url < previous.url:
                best_pages[address.site] = address
    return best_pages

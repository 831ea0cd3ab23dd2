"""An in-memory web, and a crawl that runs a plan on it as the coordinator and workers do."""

from collections import defaultdict, namedtuple
from dataclasses import dataclass, field

from analysis.modes.registry import INTERACTOR
from analysis.records import Link, Outcome, Page
from analysis.results.network import Network
from analysis.traversal.site_traversal import KnownPages, traverse_site
from analysis.urls.exclusions import normalize_entry
from issuespider.storage.result_loader import build_scope

CountedLink = namedtuple("CountedLink", "source source_site target link")


def expand_url(url):
    """Return `url` as an absolute URL: `a.org` becomes `http://a.org/`."""
    return url if "://" in url else "http://" + (url if "/" in url else url + "/")


def make_link(url, text="", **placement):
    return Link(expand_url(url), text, **placement)


def make_html_response(*links, frames=(), **fields):
    links = tuple(make_link(target) if isinstance(target, str) else target for target in links)
    addresses = "\n".join(dict.fromkeys(target.url for target in links))
    frames = tuple(map(expand_url, frames))
    fields |= {"addresses": addresses, "links": links, "frames": frames}
    return {"outcome": Outcome.READ, "status": 200, **fields}


def make_redirect_response(url):
    return {"outcome": Outcome.REDIRECT, "status": 301, "redirect": expand_url(url)}


def make_error_response(outcome):
    return {"outcome": outcome}


def make_responder(responses):
    """Return a function that looks up a URL in `responses`. The default is a page with no links."""
    table = {expand_url(url): response for url, response in responses.items()}
    return lambda url: table.get(url) or make_html_response()


@dataclass
class InMemoryCrawl:
    network: Network = None
    requests: list[str] = field(default_factory=list)
    stored_pages: dict[str, Page] = field(default_factory=dict)

    @property
    def core(self):
        return [actor.site for actor in self.network.core]

    @property
    def ties(self):
        return {f"{source} > {target}": n for (source, target), n in self.network.ties.items()}

    @property
    def links(self):
        return [
            CountedLink(linking_page.page.address, linking_page.site, target, anchor)
            for linking_page in self.network.iter_linking_pages(self.stored_pages.__getitem__)
            for target, anchor in zip(linking_page.page.targets, linking_page.anchors, strict=True)
        ]

    @property
    def drop_counts(self):
        return self.network.drop_counts

    def get_actor(self, site):
        return next(actor for actor in self.network.actors if actor.site == site)

    def get_result(self):
        """Return every user-visible part of the result, for comparison."""
        network = self.network
        pages = [
            (site, page.address, page.outcome, page.detail, page.title, page.depth, page.round)
            for site, page in network.iter_pages()
        ]
        lists = network.actors, list(network.ties.items()), network.core_pages, network.seeds
        return *lists, pages, self.links, network.rounds, self.drop_counts


def run_in_memory_crawl(
    web,
    seeds,
    mode=INTERACTOR,
    *,
    stored=(),
    shuffle=None,
    default_exclusion_entries=(),
    **settings,
):
    """Crawl `web`, a dict for `make_responder` or a function from URL to response."""
    get_response = web if callable(web) else make_responder(web)
    for name in settings.keys() & {"exclude", "ignore_links_from"}:
        settings[name] = tuple(map(normalize_entry, settings[name]))
    options = mode.options(seeds=tuple(map(expand_url, seeds)), **settings)
    scope = build_scope(options, default_exclusion_entries if options.default_exclusions else ())
    result = InMemoryCrawl()
    known_pages = defaultdict(lambda: KnownPages(scope))

    def store_page(page):
        result.stored_pages[page.url] = page
        known_pages[scope.get_address(page.url).site].add_page(page)

    def fetch_site(visit):
        for missing_page in traverse_site(
            visit, scope, known_pages[visit.site], stop_at_page_limit=True
        ):
            assert scope.get_address(missing_page.url).site == visit.site
            result.requests.append(missing_page.url)
            response = get_response(missing_page.url)
            if missing_page.level + 1 == visit.depth:  # like a worker, omit internal links
                origin = "/".join(missing_page.url.split("/")[:3]) + "/"
                external_links = (
                    target
                    for target in response.get("links", ())
                    if not target.url.startswith(origin)
                )
                response = response | {"links": tuple(external_links)}
            store_page(Page(missing_page.url, **response))

    def replay_visit(visit):
        try:
            missing_page = next(traverse_site(visit, scope, known_pages[visit.site]))
        except StopIteration as end:
            return end.value
        raise AssertionError(f"A A finished visit still requires {missing_page.url}")

    for page in stored:
        store_page(page)
    plan = mode.plan(options, scope)
    try:
        batch = next(plan)
        while True:
            if mode.name != "topical":  # whose visits are single pages
                assert len({visit.site for visit in batch.visits}) == len(batch.visits)
            visits = list(batch.visits)
            if shuffle:
                sites = list(dict.fromkeys(visit.site for visit in visits))
                shuffle(sites)  # the visits to one site keep their order
                visits.sort(key=lambda visit: sites.index(visit.site))
            for visit in visits:
                fetch_site(visit)
            batch = plan.send(map(replay_visit, batch.visits))
    except StopIteration as end:
        result.network = end.value
    return result

"""Run a population plan on an in-memory web."""

from analysis.records import Link, Outcome, Page, PageFeatures
from analysis.traversal.site_traversal import KnownPages, traverse_site
from analysis.urls.scope import Scope


def make_home_page(site, links=(), features=None, **fields):
    links = tuple(link if isinstance(link, Link) else Link(f"http://{link}/") for link in links)
    return Page(
        f"http://{site}/",
        Outcome.READ,
        200,
        links=links,
        traits=features or PageFeatures(),
        **fields,
    )


def make_redirect_page(address, target):
    return Page(f"http://{address}", Outcome.REDIRECT, 301, redirect=f"http://{target}/")


class PopulationRun:
    def __init__(self, mode, pages, seeds, **options):
        self.pages = {page.url: page for page in pages}
        self.batches = []
        options = mode.options(seeds=tuple(f"http://{seed}/" for seed in seeds), **options)
        scope = Scope(options.sites, options.exclude)
        plan = mode.plan(options, scope)
        try:
            batch = next(plan)
            while True:
                self.batches.append(batch)
                batch = plan.send([self._traverse_site(visit, scope) for visit in batch.visits])
        except StopIteration as end:
            self.result = end.value
        self.rows = {row.site: row for row in self.result.population.iter_rows()}

    def _traverse_site(self, visit, scope):
        known_pages = KnownPages(scope)
        traversal = traverse_site(visit, scope, known_pages)
        try:
            while url := next(traversal).url:
                known_pages.add_page(self.pages.get(url) or Page(url, Outcome.HTTP_ERROR, 404))
        except StopIteration as end:
            return end.value

    @property
    def waves(self):
        return [
            [visit.site for visit in batch.visits] for batch in self.batches if not batch.is_stored
        ]

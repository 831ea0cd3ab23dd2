"""Runs traversals against the store, which is how a crawl is resumed and re-analysed."""

from collections.abc import Iterable

from analysis.records import Outcome, Page
from analysis.traversal.crawl_plan import Plan
from analysis.traversal.site_traversal import (
    KnownPages,
    MissingPage,
    TraversalResult,
    Visit,
    traverse_site,
)
from analysis.urls.scope import Scope
from issuespider.storage.page_store import PageStore


def replay_visit(
    visit: Visit,
    scope: Scope,
    store: PageStore,
    provisional_pages: Iterable[Page] = (),
    *,
    stop_at_page_limit: bool = False,
) -> TraversalResult | MissingPage:
    """Return the traversal of `visit`, or the first page that `store` lacks for it."""
    known_pages = KnownPages(scope, (*store.load_visit_pages(visit), *provisional_pages))
    try:
        return next(traverse_site(visit, scope, known_pages, stop_at_page_limit=stop_at_page_limit))
    except StopIteration as stop_iteration:
        traversal: TraversalResult = stop_iteration.value
        return traversal


def replay_plan[Result](plan: Plan[Result], scope: Scope, store: PageStore) -> Result:
    """Run `plan` on `store` alone. A page that is not stored gets the outcome MISSING."""
    try:
        batch = next(plan)
        while True:
            batch = plan.send(_traverse_stored_pages(visit, scope, store) for visit in batch.visits)
    except StopIteration as stop_iteration:
        result: Result = stop_iteration.value
        return result


def _traverse_stored_pages(visit: Visit, scope: Scope, store: PageStore) -> TraversalResult:
    known_pages = KnownPages(scope, store.load_visit_pages(visit))
    generator = traverse_site(visit, scope, known_pages)
    try:
        while True:
            known_pages.add_page(Page(next(generator).url, Outcome.MISSING))
    except StopIteration as stop_iteration:
        traversal: TraversalResult = stop_iteration.value
        return traversal

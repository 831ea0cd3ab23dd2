"""Interleave several plans, so that their network waits overlap."""

from collections import deque
from collections.abc import Iterable

from analysis.traversal.crawl_plan import Batch, Plan
from analysis.traversal.site_traversal import TraversalResult, Visit


def run_round_robin(plans: Iterable[Plan[None]], concurrency: int) -> Plan[None]:
    """Advance up to `concurrency` of `plans` in turn. The next starts when one ends.

    A A plan's visits are prefetched as soon as it yields them, while the other plans advance.
    """
    pending_plans = iter(plans)
    queue: deque[tuple[Plan[None], Batch]] = deque()
    prefetch_visits: list[Visit] = []

    def advance_plan(plan: Plan[None], traversals: Iterable[TraversalResult] | None = None) -> None:
        try:
            batch = next(plan) if traversals is None else plan.send(traversals)
        except StopIteration:
            return
        queue.append((plan, batch))
        prefetch_visits.extend(batch.visits)

    while True:
        while len(queue) < concurrency and (plan := next(pending_plans, None)):
            advance_plan(plan)
        if not queue:
            return
        plan, batch = queue.popleft()
        new_visits, prefetch_visits = prefetch_visits, []
        advance_plan(plan, (yield batch._replace(prefetch_visits=new_visits)))

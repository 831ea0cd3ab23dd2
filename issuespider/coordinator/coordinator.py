"""The coordinator: runs a plan, and dispatches tasks for the pages that the store lacks."""

import asyncio
import secrets
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

from msgspec.structs import replace

from analysis.errors import UserError
from analysis.records import Outcome, Page
from analysis.traversal.crawl_plan import Plan
from analysis.traversal.site_traversal import MissingPage, TraversalResult, Visit
from analysis.urls.parsing import get_origin
from issuespider.coordinator.retry_schedule import RetryFilter, RetrySchedule
from issuespider.protocol.frontier import Frontier, LeaseLostError
from issuespider.protocol.host_leases import ConnectionSlot, HostLeases, RateLimitPolicy
from issuespider.protocol.messages import FetchTask, PageReport, RateLimitState, TaskResult
from issuespider.runtime.progress import Progress
from issuespider.sources.http.connectivity_check import MAX_PROBE_ORIGINS
from issuespider.sources.warc.writing import Purpose, encode_failure
from issuespider.storage.page_store import PageStore
from issuespider.storage.plan_replay import replay_visit

_QUARANTINE_DETAIL = "reading it killed worker processes"


class WorkerFailedError(Exception):
    """An unhandled exception in a worker. The message is its traceback."""


class Coordinator:
    def __init__(
        self,
        store: PageStore,
        frontier: Frontier,
        execute_isolated: Callable[[FetchTask], Awaitable[TaskResult]],
        progress: Progress,
        *,
        is_resumed: bool,
        has_crashed: bool,
        max_task_count: int,
        outage_timeout: float,
        rate_limit_policy: RateLimitPolicy,
        retry_filter: RetryFilter,
        retry_window: float,
        publish_pages: Callable[[list[Page]], Awaitable[None]],
        get_fetch_time: Callable[[str], float] | None = None,
    ) -> None:
        self._store = store
        self._frontier = frontier
        self._scope = frontier.job.scope
        self._execute_isolated = execute_isolated
        self._quarantine_lock = asyncio.Lock()
        self._progress = progress
        self._host_leases = HostLeases(is_resumed=is_resumed, max_task_count=max_task_count)
        self._rate_limit_policy = rate_limit_policy
        self._retry_filter = retry_filter
        self._retry_window = retry_window
        self._publish_pages = publish_pages
        self._has_crashed = has_crashed
        self._outage_timeout = outage_timeout
        self._get_fetch_time = get_fetch_time or (lambda _: round(time.time(), 3))
        self._deferred_hosts: set[str] = set()  # their Retry-After exceeded the limit

    async def run_plan[Result](self, plan: Plan[Result]) -> Result:
        """Fetch each batch that `plan` yields, send it the traversals, and return its result."""
        async with asyncio.TaskGroup() as group:
            tasks: dict[Visit, asyncio.Task[None]] = {}
            try:
                batch = next(plan)
                while True:
                    if not batch.is_stored:
                        self._progress.begin_batch(batch)
                        for visit in (*batch.visits, *batch.prefetch_visits):
                            if visit not in tasks:
                                tasks[visit] = group.create_task(self._complete_visit(visit))
                        for visit in batch.visits:
                            if task := tasks.pop(visit, None):
                                await task
                        self._store.commit_writes()
                        await asyncio.sleep(0)  # cached batches must not starve the event loop
                    batch = plan.send(map(self._load_traversal, batch.visits))
                    self._store.clear_page_cache()
            except StopIteration as stop_iteration:
                result: Result = stop_iteration.value
        self._store.clear_page_cache()
        return result

    def _load_traversal(self, visit: Visit) -> TraversalResult:
        traversal = replay_visit(visit, self._scope, self._store)
        assert isinstance(traversal, TraversalResult)
        return traversal

    def _replay_visit(self, visit: Visit, retries: RetrySchedule) -> TraversalResult | MissingPage:
        replay = replay_visit(
            visit, self._scope, self._store, retries.pages, stop_at_page_limit=True
        )
        if isinstance(replay, TraversalResult) and replay.abort_reason == Outcome.RETRY_AFTER:
            self._deferred_hosts.add(visit.host)
        return replay

    async def _complete_visit(self, visit: Visit) -> None:
        """Dispatch `visit`, and retry its transient errors, until the store holds all of it."""
        retries = RetrySchedule(self._retry_window, self._scope)
        traversal = await self._dispatch_visit(visit, retries)
        while retries.is_pending:
            with self._progress.track_backoff():
                await asyncio.sleep(retries.get_backoff())
            retries.release_failures()
            traversal = await self._dispatch_visit(visit, retries)
        if not visit.is_lookup:
            await self._publish_pages([traversed_page.page for traversed_page in traversal.steps])
        self._progress.finish_visit(visit)

    async def _dispatch_visit(self, visit: Visit, retries: RetrySchedule) -> TraversalResult:
        """Send tasks until each page of `visit` is stored or has failed provisionally."""
        is_crash_recovery = self._has_crashed
        replay = self._replay_visit(visit, retries)
        while isinstance(replay, MissingPage):
            required_robots_url = None
            slot_count = self._rate_limit_policy.get_slot_count(visit)
            async with self._host_leases.lease_slot(visit.host, slot_count) as slot:
                try:
                    required_robots_url = await self._send_visit_task(
                        visit, slot, replay.url, retries, is_crash_recovery=is_crash_recovery
                    )
                except LeaseLostError as error:
                    is_crash_recovery |= error.worker_died
                replay = self._replay_visit(visit, retries)
            if required_robots_url:
                await self._fetch_robots(required_robots_url, retries)
        return replay

    async def _send_visit_task(
        self,
        visit: Visit,
        slot: ConnectionSlot,
        url: str,
        retries: RetrySchedule,
        *,
        is_crash_recovery: bool,
    ) -> str | None:
        """Send one task for `visit`, which lacks `url`. Return any required robots.txt URL.

        If `is_crash_recovery`, mark `url` as a crash candidate first. If it is already marked,
        fetch it in an isolated subprocess; if that exits too, store `Outcome.QUARANTINED`.
        """
        if visit.host in self._deferred_hosts:
            await self._record_failure(url, Outcome.RETRY_AFTER, "its host asked for a long wait")
            return None
        if is_crash_recovery and self._store.is_crash_candidate(url):
            try:
                async with self._quarantine_lock:
                    task = replace(self._build_task(visit, slot, retries), is_single_page=True)
                    task_result = await self._send_task(task, slot, retries, self._execute_isolated)
            except LeaseLostError:
                await self._record_failure(url, Outcome.QUARANTINED, _QUARANTINE_DETAIL)
                return None
        else:
            if is_crash_recovery:
                self._store.mark_crash_candidate(url)
            task = self._build_task(visit, slot, retries)
            task_result = await self._send_task(task, slot, retries, self._frontier.execute_task)
        if is_crash_recovery:
            self._store.clear_crash_candidate(url)
        return task_result.required_robots_url

    async def _fetch_robots(self, url: str, retries: RetrySchedule) -> None:
        """Fetch `url`, the redirect target of another robots.txt, under its own host's lease."""
        address = self._scope.get_address(url)
        async with self._host_leases.lease_slot(address.host) as slot:
            if self._store.load_robots(url) is None:
                visit = Visit(address.host, (), 1, 0, 0)
                rate_limit = self._host_leases.get_rate_limit(slot)
                failed_urls = retries.failed_urls
                task = FetchTask(
                    _generate_task_id(), visit, rate_limit, failed_urls=failed_urls, robots_url=url
                )
                with suppress(LeaseLostError):  # the visit that requires it requests it again
                    await self._send_task(task, slot, retries, self._frontier.execute_task)

    def _build_task(self, visit: Visit, slot: ConnectionSlot, retries: RetrySchedule) -> FetchTask:
        probe_urls = self._store.list_responsive_urls(MAX_PROBE_ORIGINS)
        return FetchTask(
            id=_generate_task_id(),
            visit=visit,
            rate_limit=self._host_leases.get_rate_limit(slot),
            pages=tuple(
                replace(page, links=(), references=(), ids="", text="")
                for page in (*self._store.load_visit_pages(visit), *retries.pages)
            ),
            delay=self._rate_limit_policy.get_delay(visit),
            slot_count=self._rate_limit_policy.get_slot_count(visit),
            robots=(*retries.robots, *self._store.load_host_robots(visit.host)),
            probe_origins=tuple(map(get_origin, probe_urls)),
            failed_urls=retries.failed_urls,
        )

    async def _send_task(
        self,
        task: FetchTask,
        slot: ConnectionSlot,
        retries: RetrySchedule,
        execute_task: Callable[[FetchTask], Awaitable[TaskResult]],
    ) -> TaskResult:
        try:
            with self._retry_filter.route_task(task.id, retries):
                task_result = await execute_task(task)
        except LeaseLostError:
            self._host_leases.record_rate_limit(slot, RateLimitState(idle_seconds=0))
            await self._retry_filter.flush_reports()
            raise
        self._host_leases.record_rate_limit(slot, task_result.rate_limit)
        await self._retry_filter.flush_reports()
        if task_result.error_traceback:
            raise WorkerFailedError(task_result.error_traceback)
        reason = task_result.outage_reason
        if reason and self._progress.record_outage(reason) > self._outage_timeout:
            raise UserError(
                f"The network seems to be down: {reason}. If it is not, add -s NETWORK_PATIENCE=0."
            )
        return task_result

    async def _record_failure(self, url: str, outcome: Outcome, detail: str) -> None:
        page = Page(url, outcome, detail=detail, time=self._get_fetch_time(url))
        is_recording = self._frontier.job.config.record
        warc = (
            encode_failure(url, Purpose.PAGE, page.time, outcome, detail) if is_recording else b""
        )
        await self._frontier.deliver_report(PageReport("", page, warc=warc))
        await self._retry_filter.flush_reports()


def _generate_task_id() -> str:
    return secrets.token_hex(8)

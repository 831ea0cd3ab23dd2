"""Runs the coordinator, its frontier, its local workers and its background tasks."""

import asyncio
from collections.abc import Coroutine
from typing import Any

from scrapy.crawler import Crawler

from analysis.traversal.crawl_plan import Plan
from issuespider.coordinator.coordinator import Coordinator
from issuespider.coordinator.crawl_session import CrawlSession
from issuespider.coordinator.item_dispatcher import ItemDispatcher
from issuespider.coordinator.retry_schedule import RetryFilter
from issuespider.coordinator.warc_session import open_recorder, open_replay_index
from issuespider.frontier.memory import LocalFrontier
from issuespider.frontier.redis import connection
from issuespider.frontier.redis.frontier import RedisFrontier
from issuespider.frontier.redis.protocol import CrawlStatus, get_process_name
from issuespider.frontier.redis.task_consumer import RedisTaskConsumer
from issuespider.frontier.subprocess_parent import ChildWorker, create_workers
from issuespider.frontier.worker_scaling import get_max_worker_count, scale_workers
from issuespider.inputs.option_parser import AuditRunOptions
from issuespider.protocol.frontier import Frontier, Job, ReportSink
from issuespider.protocol.host_leases import RateLimitPolicy
from issuespider.protocol.messages import FetchTask, TaskResult
from issuespider.runtime.item_queue import ItemQueue
from issuespider.runtime.progress import AuditProgress, BatchProgress, Progress
from issuespider.runtime.progress_file import publish_progress
from issuespider.runtime.terminal import show_progress
from issuespider.sources.warc.client import ArchiveClient
from issuespider.sources.warc.index import ArchiveIndex
from issuespider.sources.warc.recorder import WarcRecorder

_COMMIT_SECONDS = 0.25


async def run_crawl(
    crawler: Crawler,
    item_queue: ItemQueue,
    crawl: CrawlSession,
    plan: Plan[Any],
    progress: Progress | None = None,
) -> Any:
    """Run `plan` for `crawl` and return its result. The spider yields from `item_queue`."""
    async with open_recorder(crawl) as recorder, open_replay_index(crawl) as archive:
        return await _run_coordinator(crawler, item_queue, crawl, plan, progress, recorder, archive)


async def _run_coordinator(
    crawler: Crawler,
    item_queue: ItemQueue,
    crawl: CrawlSession,
    plan: Plan[Any],
    custom_progress: Progress | None,
    recorder: WarcRecorder | None,
    archive: ArchiveIndex | None,
) -> Any:
    delay, run_options = crawl.worker_config.delay, crawl.run_options
    progress, rate_limit_policy = custom_progress or Progress(delay), RateLimitPolicy()
    if isinstance(run_options, AuditRunOptions):
        rate_limit_policy = RateLimitPolicy(run_options.concurrency, run_options.external_delay)
        progress = AuditProgress(delay, rate_limit_policy)
    elif crawl.mode.batch_unit:
        progress = BatchProgress(delay, crawl.mode.batch_unit)
    sink = ItemDispatcher(
        crawler, item_queue, crawl, progress, recorder, has_preview=custom_progress is None
    )
    job = Job(crawl.worker_config, crawl.scope)
    await sink.publish_stored_pages()
    retry_filter = RetryFilter(sink)
    frontier = _create_frontier(crawler, crawl, job, retry_filter, progress)
    await frontier.open_queue()
    quarantine_frontier = LocalFrontier(job, retry_filter)
    background_tasks: list[asyncio.Task[None]] = []

    async with asyncio.TaskGroup() as task_group:
        isolated_task = None

        async def execute_isolated(fetch_task: FetchTask) -> TaskResult:
            nonlocal isolated_task
            if isolated_task is None:
                worker = ChildWorker(crawler.settings, archive)
                isolated_task = task_group.create_task(worker.serve_tasks(quarantine_frontier))
                background_tasks.append(isolated_task)
            return await quarantine_frontier.execute_task(fetch_task)

        coroutines, max_task_count = _create_local_workers(
            crawler, frontier, run_options.workers, archive
        )
        coroutines += (
            frontier.run(),
            _commit_periodically(sink),
            sink.update_preview(),
            show_progress(progress),
            publish_progress(progress, crawl.directory),
        )
        background_tasks += map(task_group.create_task, coroutines)
        coordinator = Coordinator(
            crawl.store,
            frontier,
            execute_isolated,
            progress,
            is_resumed=crawl.is_resumed,
            has_crashed=crawl.has_crashed,
            max_task_count=max_task_count,
            outage_timeout=crawler.settings.getfloat("NETWORK_PATIENCE"),
            rate_limit_policy=rate_limit_policy,
            retry_filter=retry_filter,
            retry_window=crawl.retry_window,
            publish_pages=sink.publish_lookup_pages,
            get_fetch_time=None if archive is None else ArchiveClient(archive).get_fetch_time,
        )
        result = await coordinator.run_plan(plan)
        for task in background_tasks:
            task.cancel()
    await sink.commit_reports()
    await item_queue.wait_until_processed()
    return result


def _create_local_workers(
    crawler: Crawler, frontier: Frontier, worker_count: int | None, archive: ArchiveIndex | None
) -> tuple[list[Coroutine[Any, Any, None]], int]:
    """Return the coroutines of this machine's workers, and the limit on all tasks, or 0."""
    settings = crawler.settings
    if worker_count is None and isinstance(frontier, LocalFrontier):
        max_count = get_max_worker_count(settings, frontier.job.config)
        coroutines = create_workers(crawler, frontier, 1, archive, is_scalable=max_count > 1)
        coroutines.append(scale_workers(frontier, settings, max_count, archive))
        # The added processes share the limit of one process.
        return coroutines, settings.getint("CONCURRENT_REQUESTS")
    # Remote workers lack the archive, so a replay needs a local worker.
    is_remote_only = worker_count == 0 and archive is None
    return create_workers(crawler, frontier, 0 if is_remote_only else worker_count or 1, archive), 0


def _create_frontier(
    crawler: Crawler, crawl: CrawlSession, job: Job, sink: ReportSink, progress: Progress
) -> Frontier:
    if crawl.run_options.replay or not crawler.settings["REDIS_URL"]:
        return LocalFrontier(job, sink)
    header = crawl.header

    def build_status(sent_count: int) -> CrawlStatus:
        unsent_count = max(progress.site_count - progress.completed_site_count - sent_count, 0)
        rate, line = progress.page_counter.measure_rate(), progress.format_line()
        return CrawlStatus(header.title, header.mode, get_process_name(), line, rate, unsent_count)

    task_consumer = RedisTaskConsumer(connection.create_client(crawler.settings))
    return RedisFrontier(job, sink, task_consumer, header.id, build_status)


async def _commit_periodically(sink: ItemDispatcher) -> None:
    while True:
        await asyncio.sleep(_COMMIT_SECONDS)
        await sink.commit_reports()

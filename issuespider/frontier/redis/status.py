"""Prints the crawls and workers of a Redis server."""

from contextlib import suppress

import msgspec
from redis.asyncio import Redis
from redis.exceptions import ResponseError

from analysis.errors import UserError
from analysis.text.sanitization import sanitize_line
from issuespider.frontier.redis import connection
from issuespider.frontier.redis.protocol import (
    CONSUMER_GROUP,
    WORKER_CLIENT_PREFIX,
    CrawlKeys,
    CrawlStatus,
    WorkerStatus,
)
from issuespider.frontier.redis.task_consumer import list_running_crawls
from issuespider.runtime.terminal import print_table


async def print_status(redis: Redis) -> None:
    """Print the running crawls and connected workers of `redis`, and close it."""
    try:
        async with redis:
            crawls = await list_running_crawls(redis, "status")
            for crawl_id, (status_json,) in crawls.items():
                status = msgspec.json.decode(status_json, type=CrawlStatus)
                with suppress(ResponseError):  # the crawl ended after it was listed
                    await _print_crawl(redis, crawl_id, status)
            if not crawls:
                print(f"No crawl is running on {connection.format_address(redis)}.")
            with suppress(ResponseError):  # hosted servers may forbid this command
                names = {str(client["name"]) for client in await redis.client_list()}
                worker_list = ", ".join(
                    sanitize_line(name.removeprefix(WORKER_CLIENT_PREFIX))
                    for name in sorted(names)
                    if name.startswith(WORKER_CLIENT_PREFIX)
                )
                print(f"Workers connected: {worker_list or 'none'}")
    except connection.REDIS_ERRORS as error:
        raise UserError(connection.describe_error(redis, error)) from None


async def _print_crawl(redis: Redis, crawl_id: str, status: CrawlStatus) -> None:
    keys = CrawlKeys.build_for_crawl(crawl_id)
    async with redis.pipeline() as pipeline:
        pipeline.xlen(keys.tasks)
        pipeline.xpending(keys.tasks, CONSUMER_GROUP)
        pipeline.llen(keys.items)
        pipeline.hgetall(keys.workers)
        pipeline.time()
        sent_count, pending_summary, report_count, heartbeats, (now, _) = await pipeline.execute()
    title = f"{status.title} ({status.mode}, {crawl_id})"
    print(sanitize_line(f"{title}, coordinator {status.coordinator}"))
    print(sanitize_line(f"{status.progress}, {status.rate:,.1f} pages a second"))
    print(
        f"Waiting: {sent_count - pending_summary['pending']:,} visits for a worker, "
        f"{status.unsent_count:,} for a host lease, {report_count:,} reports for the coordinator"
    )
    rows: list[tuple[object, ...]] = [("worker", "visits", "pages", "pages/s", "heartbeat age (s)")]
    for name, heartbeat in sorted(heartbeats.items()):
        heartbeat_time, _, status_json = heartbeat.partition(b" ")
        worker = msgspec.json.decode(status_json, type=WorkerStatus)
        process = name.decode(errors="replace").partition("/")[0]
        age = now - int(heartbeat_time)
        rows.append((process, worker.visit_count, worker.page_count, round(worker.rate, 1), age))
    print_table(rows)
    print()

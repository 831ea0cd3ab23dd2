"""Contract tests for `LocalFrontier` and `RedisFrontier`."""

import asyncio
from contextlib import asynccontextmanager

import pytest

from analysis.records import Outcome, Page
from analysis.traversal.site_traversal import Visit
from issuespider.frontier.memory import LocalFrontier
from issuespider.frontier.redis import connection
from issuespider.frontier.redis.frontier import RedisFrontier
from issuespider.frontier.redis.protocol import MAX_BACKLOG_BYTES, CrawlKeys, CrawlStatus
from issuespider.frontier.redis.task_consumer import RedisTaskConsumer
from issuespider.protocol.frontier import Job, LeaseLostError
from issuespider.protocol.messages import (
    FetchTask,
    PageReport,
    RateLimitState,
    TaskResult,
    WorkerConfig,
)
from issuespider.runtime.spider_runner import build_project_settings

JOB = Job(WorkerConfig("test", "agent", 0))
KEYS = CrawlKeys.build_for_crawl("c1")


class RecordingSink:
    def __init__(self):
        self.pages = []
        self.committed_count = 0
        self.is_open = asyncio.Event()
        self.is_open.set()

    async def receive_report(self, report):
        await self.is_open.wait()
        self.pages.append(report.page)

    async def commit_reports(self):
        self.committed_count = len(self.pages)


def build_task(index):
    return FetchTask(f"t{index}", Visit("a.org", (f"http://a.org/{index}",), 1, 1, 1))


def build_redis_frontier(server):
    settings = build_project_settings({"REDIS_URL": server.url})
    connection.configure_client(settings)
    consumer = RedisTaskConsumer(connection.create_client(settings))
    return RedisFrontier(
        JOB, RecordingSink(), consumer, "c1", lambda _: CrawlStatus("", "", "", "", 0, 0)
    )


@asynccontextmanager
async def run_frontier(frontier):
    await frontier.open_queue()
    async with asyncio.timeout(60), asyncio.TaskGroup() as tasks:
        task = tasks.create_task(frontier.run())
        yield frontier
        task.cancel()


async def lease_one_task(frontier):
    result_future = asyncio.ensure_future(frontier.execute_task(build_task(1)))
    (lease,) = await frontier.acquire_leases(5)
    return result_future, lease


@pytest.fixture(params=["local", "redis"])
def frontier(request):
    if request.param == "local":
        return LocalFrontier(JOB, RecordingSink())
    return build_redis_frontier(request.getfixturevalue("redis"))


def test_task_result_is_delivered_after_its_pages(frontier):
    pages = [Page(f"http://a.org/{n}", Outcome.READ, title="é\n") for n in range(2500)]

    async def run_scenario():
        async with run_frontier(frontier):
            result_future, lease = await lease_one_task(frontier)
            assert (lease.task, lease.job.config) == (build_task(1), JOB.config)
            for page in pages:
                await lease.confirm_lease()
                await lease.send_report(PageReport("t1", page))
            await lease.send_report(TaskResult("t1", RateLimitState(1, 2)))
            assert await result_future == TaskResult("t1", RateLimitState(1, 2))
            assert frontier.sink.pages == pages

    asyncio.run(run_scenario())


def test_each_task_is_leased_to_one_consumer(frontier):
    leased_ids = []

    async def consume_tasks():
        while True:
            for lease in await frontier.acquire_leases(3):
                leased_ids.append(lease.task.id)
                await lease.send_report(TaskResult(lease.task.id))

    async def run_scenario():
        async with run_frontier(frontier):
            consumers = [asyncio.create_task(consume_tasks()) for _ in range(4)]
            await asyncio.gather(*(frontier.execute_task(build_task(n)) for n in range(100)))
            for consumer in consumers:
                consumer.cancel()

    asyncio.run(run_scenario())
    assert sorted(leased_ids) == sorted(f"t{n}" for n in range(100))


@pytest.mark.parametrize("worker_died", [True, False])
def test_released_task_raises_lease_lost_with_the_cause(frontier, worker_died):
    async def run_scenario():
        async with run_frontier(frontier):
            result_future, lease = await lease_one_task(frontier)
            lease.release_task(worker_died=worker_died)
            with pytest.raises(LeaseLostError) as raised:
                await result_future
            assert raised.value.worker_died is worker_died

    asyncio.run(run_scenario())


def test_redis_retains_a_task_until_commit_and_skips_invalid_records(redis):
    async def run_scenario():
        async with run_frontier(build_redis_frontier(redis)) as frontier:
            frontier.sink.is_open.clear()
            result_future, lease = await lease_one_task(frontier)
            redis.client.rpush(KEYS.items, b"\x80\x04cos\nsystem", '{"type":"PageReport"}')
            await lease.send_report(PageReport("t1", Page("http://a.org/1", Outcome.READ)))
            await lease.send_report(TaskResult("t1"))
            while redis.client.llen(KEYS.items) < 4:
                await asyncio.sleep(0.02)
            assert redis.client.xpending(KEYS.tasks, "workers")["pending"] == 1
            frontier.sink.is_open.set()
            await result_future
            assert (frontier.sink.committed_count, redis.client.xlen(KEYS.tasks)) == (1, 0)
        assert redis.client.keys() == []

    asyncio.run(run_scenario())


def test_slow_coordinator_applies_backpressure_and_bounds_the_backlog(redis):
    page = Page("http://a.org/", Outcome.READ, addresses="x" * 500_000)

    async def run_scenario():
        async with run_frontier(build_redis_frontier(redis)) as frontier:
            frontier.sink.is_open.clear()
            result_future, lease = await lease_one_task(frontier)
            report_count = 0
            with pytest.raises(TimeoutError):
                while report_count < 400:
                    await asyncio.wait_for(lease.confirm_lease(), 2)
                    await lease.send_report(PageReport("t1", page))
                    report_count += 1
            assert int(redis.client.get(KEYS.backlog) or 0) < MAX_BACKLOG_BYTES * 1.1
            result_future.cancel()

    asyncio.run(run_scenario())

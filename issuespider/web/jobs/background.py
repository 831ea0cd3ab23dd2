"""The server's background threads: task workers, the indexer and the scheduler."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from subprocess import TimeoutExpired
from threading import Thread

from django.db import transaction
from django_tasks_db.management.commands.db_worker import Worker
from django_tasks_db.models import DBTaskResult

from issuespider.web.configuration import get_site_config
from issuespider.web.jobs.indexing import scan_stores
from issuespider.web.jobs.scheduling import launch_due_series
from issuespider.web.jobs.tasks import check_seeds, processes, shutdown_event, submit_crawl_task
from issuespider.web.models import ACTIVE_STATES, Crawl, SeedList

_QUICK_WORKER_COUNT = 3
_POLL_SECONDS, _TASK_INTERVAL_SECONDS, _GRACE_SECONDS = 0.25, 2, 15

logger = logging.getLogger(__name__)


@contextmanager
def run_background_tasks() -> Iterator[None]:
    """Run the threads inside the block, and terminate their subprocesses when it exits."""
    _enqueue_interrupted_tasks()
    queues = ["crawls"] * get_site_config().options.crawls_at_once + ["quick"] * _QUICK_WORKER_COUNT
    workers = [_create_worker(queue, index) for index, queue in enumerate(queues)]
    for background_task in (*(worker.run for worker in workers), scan_stores, launch_due_series):
        Thread(target=_run_repeatedly, args=(background_task,), daemon=True).start()
    try:
        yield
    finally:
        shutdown_event.set()
        for worker in workers:
            worker.running = False
        active_processes, deadline = list(processes), time.monotonic() + _GRACE_SECONDS
        for process in active_processes:
            process.terminate()
        for process in active_processes:
            with suppress(TimeoutExpired):
                process.wait(max(deadline - time.monotonic(), 0))


@transaction.atomic
def _enqueue_interrupted_tasks() -> None:
    """Rebuild the queue from the models, since workers never restart an interrupted task."""
    DBTaskResult.objects.all().delete()
    active_crawls = Crawl.objects.filter(state__in=ACTIVE_STATES, is_launched_here=True)
    for crawl in active_crawls.order_by("-state", "created"):
        submit_crawl_task(crawl)
    for seed_list in SeedList.objects.filter(is_checking=True):
        check_seeds.enqueue(seed_list.key)


def _create_worker(queue: str, index: int) -> Worker:
    return Worker(
        queue_names=[queue],
        excluded_queue_names=[],
        interval=_POLL_SECONDS,
        batch=False,
        backend_name="default",
        startup_delay=False,
        max_tasks=None,
        worker_id=str(index),
    )


def _run_repeatedly(background_task: Callable[[], None]) -> None:
    while not shutdown_event.is_set():
        try:
            background_task()
        except Exception:
            logger.exception("Background task %r failed and will be retried.", background_task)
        shutdown_event.wait(_TASK_INTERVAL_SECONDS)

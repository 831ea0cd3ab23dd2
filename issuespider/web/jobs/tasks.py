"""The queue's tasks. Each is idempotent, and resumes after a crash."""

import csv
import shutil
from contextlib import suppress
from pathlib import Path
from subprocess import Popen
from tempfile import TemporaryDirectory
from threading import Event

from django.tasks import task

from analysis.errors import UserError
from issuespider.runtime.progress_file import STOP_NAME
from issuespider.storage.crawl_directory import is_directory_locked
from issuespider.web.configuration import get_site_config
from issuespider.web.forms.fields import strip_paths
from issuespider.web.jobs import commands
from issuespider.web.jobs.indexing import sync_crawl
from issuespider.web.jobs.page_limit import apply_page_limit
from issuespider.web.jobs.scrapyd import ScrapydJob
from issuespider.web.models import ACTIVE_STATES, Crawl, SeedList, State, generate_key

MAX_SEEDS_PER_CHECK = 500

shutdown_event = Event()
processes: set[Popen[bytes]] = set()

_RETRY_OPTIONS = "speed", "delay", "contact"
_MAX_WARNINGS = 10
_POLL_SECONDS = 0.2
_SCRAPYD_POLL_SECONDS = 1


def submit_crawl_task(crawl: Crawl) -> None:
    """Enqueue `run_crawl` for `crawl` with a new ticket, which invalidates its earlier tasks."""
    crawl.ticket = generate_key()
    crawl.save(update_fields=["ticket"])
    queue_name = "quick" if crawl.is_analysis_only else "crawls"
    run_crawl.using(queue_name=queue_name).enqueue(crawl.ticket)


@task(queue_name="crawls")
def run_crawl(ticket: str) -> None:
    """Run the active crawl that has `ticket`, if any, and save its final state."""
    queryset = Crawl.objects.filter(ticket=ticket)
    queryset.filter(state=State.QUEUED).update(state=State.RUNNING)
    if not (crawl := queryset.filter(state__in=ACTIVE_STATES).first()):
        return
    error_message = "The task failed unexpectedly. See the server's terminal."
    try:
        error_message = _run_to_completion(crawl)
    except UserError as error:
        error_message = str(error)
    finally:
        if not shutdown_event.is_set():
            _finalize_crawl(crawl, error_message)


def _run_to_completion(crawl: Crawl) -> str:
    """Run `crawl`, and return the error message that applies if it has not finished."""
    while is_directory_locked(crawl.directory):  # by a process that outlived the last server
        if shutdown_event.wait(_POLL_SECONDS):
            return ""
    if (sync_crawl(crawl) and not crawl.retry_arguments) or _is_stopping(crawl):
        return ""
    (crawl.directory / STOP_NAME).unlink(missing_ok=True)
    apply_page_limit(crawl)
    rate_options = {"contact": get_site_config().options.contact, **crawl.pace}
    options = {"out": crawl.directory} | {
        name: value for name, value in rate_options.items() if value != ""
    }
    if crawl.retry_arguments:
        return _run_retry(crawl, options)
    if get_site_config().options.scrapyd and not crawl.analysis:
        log_text = _run_on_scrapyd(crawl, options)
    else:
        if crawl.is_analysis_only:
            shutil.rmtree(crawl.directory, ignore_errors=True)  # left by a killed attempt
        arguments = [*(crawl.analysis or [crawl.mode]), *commands.format_flags(options)]
        log_text = _run_locally(arguments, crawl.work_directory / "log.txt", crawl)
    return commands.extract_error_message(log_text, crawl.work_directory, crawl.directory)


def _run_retry(crawl: Crawl, options: dict[str, object]) -> str:
    """Run `issuespider retry` with the rate limits in `options`, and return a message."""
    rate_options = {name: value for name, value in options.items() if name in _RETRY_OPTIONS}
    finish_time = crawl.finished
    arguments = [*crawl.retry_arguments, str(crawl.directory), *commands.format_flags(rate_options)]
    log_text = _run_locally(arguments, crawl.work_directory / "log.txt", crawl)
    if _is_stopping(crawl):
        return ""
    if not sync_crawl(crawl) or commands.has_error(log_text):
        return commands.extract_error_message(log_text, crawl.work_directory, crawl.directory)
    return "There was nothing to retry." if crawl.finished == finish_time else ""


def _run_locally(arguments: list[str], log_path: Path, crawl: Crawl | None = None) -> str:
    process = commands.start_command(arguments, log_path)
    processes.add(process)
    is_terminated = False
    while process.poll() is None and not shutdown_event.wait(_POLL_SECONDS):
        # The process polls the stop file only once it has locked its directory.
        should_stop = crawl and not is_terminated and _is_stopping(crawl)
        if crawl and should_stop and not is_directory_locked(crawl.directory):
            process.terminate()
            is_terminated = True
    if process.returncode is not None:
        processes.discard(process)
    return commands.read_log(log_path)


def _run_on_scrapyd(crawl: Crawl, options: dict[str, object]) -> str:
    job = ScrapydJob(get_site_config().options.scrapyd, crawl.key)
    if not job.is_alive():
        job.schedule_job(crawl.mode, options)
    miss_count = 0  # scrapyd briefly lists a starting job as neither pending nor running
    while miss_count < 2 and not shutdown_event.wait(_SCRAPYD_POLL_SECONDS):
        if is_directory_locked(crawl.directory):
            continue
        miss_count = 0 if job.is_alive() else miss_count + 1
        if not miss_count and _is_stopping(crawl):
            job.cancel_job()
    return job.fetch_log(crawl.mode)


def _is_stopping(crawl: Crawl) -> bool:
    return Crawl.objects.filter(pk=crawl.pk, state=State.STOPPING).exists()


def _finalize_crawl(crawl: Crawl, error_message: str) -> None:
    with suppress(OSError):
        (crawl.directory / STOP_NAME).unlink()
    if sync_crawl(crawl):
        state = State.FINISHED
        error_message = error_message if crawl.retry_arguments else _read_table_warnings(crawl)
        crawl.retry_arguments = []
    elif _is_stopping(crawl):
        state, error_message = State.STOPPED, ""
    else:
        state = State.FAILED
    Crawl.objects.filter(pk=crawl.pk).update(
        state=state, problem=error_message, retry_arguments=crawl.retry_arguments
    )


def _read_table_warnings(crawl: Crawl) -> str:
    """Return the warnings that an analysis logged about lines of its actors table."""
    log_path = crawl.work_directory / "log.txt"
    if not (crawl.analysis and log_path.exists()):
        return ""
    lines = commands.read_log(log_path).splitlines()
    warnings = [line for line in lines if line.startswith(str(crawl.work_directory))]
    if len(warnings) > _MAX_WARNINGS:
        warnings[_MAX_WARNINGS:] = [f"and {len(warnings) - _MAX_WARNINGS:,} more"]
    return strip_paths("\n".join(warnings), crawl.work_directory)


@task(queue_name="quick")
def check_seeds(key: str) -> None:
    """Check the next unchecked URLs of the seed list `key`, and save their statuses."""
    if not (seed_list := SeedList.objects.filter(key=key).first()):
        return
    urls = [url for url in seed_list.urls if url not in seed_list.checks][:MAX_SEEDS_PER_CHECK]
    server_options = get_site_config().options
    with TemporaryDirectory() as directory:
        seeds_path, output_path, log_path = (
            Path(directory, file) for file in ("seeds.txt", "checks.csv", "log.txt")
        )
        seeds_path.write_text("\n".join(urls), encoding="utf-8")
        options = {"output": output_path, "allow_private": server_options.allow_private}
        options |= {"seeds": seeds_path, "contact": server_options.contact}
        log_text = _run_locally(["check", *commands.format_flags(options)], log_path)
        if shutdown_event.is_set():
            return
        error_message, rows = "", []
        if output_path.exists():
            rows = list(csv.reader(output_path.read_text("utf-8").splitlines()))[1:]
        else:
            error_message = commands.extract_error_message(log_text, Path(directory))
    checks = seed_list.checks | {url: status for url, *status in rows}
    SeedList.objects.filter(key=key).update(checks=checks, is_checking=False, problem=error_message)

"""Writes the report and tables of an unfinished crawl. It only reads the store."""

from concurrent.futures import CancelledError
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from threading import Event
from typing import Any, NamedTuple

import msgspec

from analysis.errors import UserError
from analysis.modes.audit.resources import Audit
from analysis.modes.registry import ALL_MODES
from analysis.options.network import CrawlOptions
from analysis.results.network import Network
from analysis.results.sample import Sample
from analysis.traversal.crawl_plan import Plan
from exports.output.wording import format_count
from issuespider.coordinator.crawl_session import require_named_strategy
from issuespider.provisional.files import (
    REPORT_NAME,
    delete_provisional_files,
    open_staging_directory,
    publish_files,
)
from issuespider.provisional.plans import plan_provisional
from issuespider.storage.crawl_directory import get_crawl_directory
from issuespider.storage.page_store import CrawlHeader, PageStore
from issuespider.storage.plan_replay import replay_plan
from issuespider.storage.result_loader import build_result, build_scope, read_crawl_period


class Report(NamedTuple):
    path: Path
    notice: str = ""  # what a provisional report lacks; empty for a final report


def write_report(
    crawl_path: Path, strategy: str | None = None, cancel_event: Event | None = None
) -> Report:
    """Write the provisional report of the stopped or running crawl at `crawl_path`.

    Return that report, or the final one if the crawl has finished. `strategy` confirms a topical
    crawl's custom strategy. Raise `CancelledError` if `cancel_event` is set during the replay.
    """
    directory = get_crawl_directory(crawl_path)
    with closing(PageStore.open_path(crawl_path)) as store:
        header = store.load_header()
        if header is None or header.mode not in ALL_MODES:
            raise UserError(f"{directory} holds no crawl that has a report.")
        if not header.finished:
            require_named_strategy(header, strategy)
            report = _write_provisional_report(header, store, directory, cancel_event or Event())
            header = store.load_header()  # a running crawl may have finished meanwhile
            if not (header and header.finished):
                return report
    delete_provisional_files(directory)
    if not (directory / REPORT_NAME).is_file():
        raise UserError(f"The crawl in {directory} has finished, but {REPORT_NAME} is missing.")
    return Report(directory / REPORT_NAME)


def _write_provisional_report(
    header: CrawlHeader, store: PageStore, directory: Path, cancel_event: Event
) -> Report:
    if (last_page := store.load_last_page()) is None:
        raise UserError("The crawl has not stored a page yet, so there is nothing to report.")
    mode = ALL_MODES[header.mode]
    options = msgspec.convert(header.options, mode.options)
    scope = build_scope(options, header.shipped_exclusions, header.shipped_rules)
    store.build_index(scope)
    plan = _make_cancellable(plan_provisional(mode, options, scope), cancel_event)
    result = replay_plan(plan, scope, store)
    last_fetch_time = datetime.fromtimestamp(int(last_page.time), UTC)
    header = msgspec.structs.replace(
        header,
        title=f"Provisional: {header.title}",
        finished=max(header.started, last_fetch_time.isoformat()),
    )
    with open_staging_directory(directory) as staging_directory:
        if isinstance(result, Audit):
            detail = _write_audit(result, options, header, store, staging_directory)
        elif isinstance(result, Sample):
            detail = _write_sample(result, options, header, store, staging_directory)
        else:
            detail = _write_network(result, header, store, staging_directory)
        notice = f"The crawl had not finished by {datetime.now(UTC):%Y-%m-%d %H:%M} UTC. {detail}"
        return Report(publish_files(staging_directory, notice), notice)


def _make_cancellable(plan: Plan[Any], cancel_event: Event) -> Plan[Any]:
    def check_cancellation[Value](value: Value) -> Value:
        if cancel_event.is_set():
            raise CancelledError
        return value

    try:
        batch = next(plan)
        while True:
            batch = plan.send(map(check_cancellation, (yield batch)))
    except StopIteration as stop_iteration:
        return check_cancellation(stop_iteration.value)


def _write_audit(
    audit: Audit, options: CrawlOptions, header: CrawlHeader, store: PageStore, directory: Path
) -> str:
    from exports.reports.audit.files import AuditResult, write_audit  # slow to import

    pending = audit.mark_provisional()
    metadata = header.title, *read_crawl_period(header, store), header.version, header.robots_obeyed
    write_audit(AuditResult(audit, options, *metadata, store.load_page), directory)
    internal_count = sum(resource.is_internal for resource in pending)
    external_text = f"{format_count(len(pending) - internal_count, 'URL')} on other sites"
    if internal_count:
        return (
            f"Not checked yet: {format_count(internal_count, 'URL')} on the site, any that they "
            f"link to, and {external_text}."
        )
    return f"The site has been read. Not checked yet: {external_text}."


def _write_sample(
    sample: Sample, options: CrawlOptions, header: CrawlHeader, store: PageStore, directory: Path
) -> str:
    from exports.reports.population.sample import write_sample  # slow to import

    metadata = header.title, *read_crawl_period(header, store), header.version
    write_sample(sample, options, *metadata, directory)
    return (
        f"These sites are drawn at wave {len(sample.mixing):,} of {header.options['waves']:,}. "
        "The final sample will differ."
    )


def _write_network(network: Network, header: CrawlHeader, store: PageStore, directory: Path) -> str:
    from exports.default_outputs import write_results  # slow to import

    result = replace(build_result(network, header, store), is_provisional=True)
    write_results(result, directory)
    detail = f"Actors, ties and ranks come from {format_count(result.page_count, 'page')} so far"
    if rule := network.options.colink_rule:
        detail += f", with the core of iteration {len(network.rounds) - 1} of {rule.iterations}"
    return f"{detail}, and may change."

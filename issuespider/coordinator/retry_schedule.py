"""Retries of transient errors, which the coordinator schedules while other visits run.

A failed response is provisional until a request fails again after the retry window. Until then it
is kept out of the store, and the visit continues past it. So a visit waits for about one window,
however many of its pages fail, and holds neither a worker nor its host's lease while it waits.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from analysis.records import Outcome, Page, Robots
from analysis.urls.parsing import split_url
from analysis.urls.scope import Scope
from issuespider.protocol.frontier import ReportSink
from issuespider.protocol.messages import PageReport, RobotsReport

_FIRST_BACKOFF_SECONDS = 2
_MAX_BACKOFF_SECONDS = 8

type _Report = PageReport | RobotsReport
type _Key = tuple[type, str]  # one URL can be requested as a page and as robots.txt


def _get_record(report: _Report) -> Page | Robots:
    return report.page if isinstance(report, PageReport) else report.robots


class RetrySchedule:
    """The provisional failures of one visit."""

    def __init__(self, window_seconds: float, scope: Scope) -> None:
        self._window_seconds = window_seconds
        self._scope = scope
        self._failures: dict[_Key, _Report] = {}  # the least recently requested first
        self._disallowed_reports: list[PageReport] = []  # by a provisional robots.txt failure
        self._deadlines: dict[_Key, float] = {}
        self._outage_start: float | None = None  # the first failure since the last response
        self._has_recovered = False
        self._backoff_seconds = _FIRST_BACKOFF_SECONDS

    @property
    def is_pending(self) -> bool:
        return bool(self._failures)

    @property
    def pages(self) -> list[Page]:
        reports = (*self._failures.values(), *self._disallowed_reports)
        return [report.page for report in reports if isinstance(report, PageReport)]

    @property
    def robots(self) -> list[Robots]:
        return [
            report.robots for report in self._failures.values() if isinstance(report, RobotsReport)
        ]

    @property
    def failed_urls(self) -> frozenset[str]:
        return frozenset(url for _, url in self._deadlines)

    def filter_report(self, report: _Report) -> list[_Report]:
        """Return the reports that are final now that `report` has arrived."""
        record = _get_record(report)
        key = type(report), record.url
        if isinstance(report, PageReport) and report.disallowed_by:
            if (RobotsReport, report.disallowed_by) not in self._failures:
                return [report]
            self._disallowed_reports.append(report)
            return []
        if report.is_transient:
            start_time = time.monotonic() - report.seconds
            if self._outage_start is None:
                self._outage_start = start_time
            deadline = self._deadlines.setdefault(key, self._outage_start + self._window_seconds)
            if start_time >= deadline:
                return [report]
            self._failures[key] = report
            return []
        self._has_recovered |= key in self._deadlines
        if isinstance(record, Robots) or not record.status:
            return [report]
        self._outage_start = None
        return [*self._pop_closed_port_failures(record), report]

    def get_backoff(self) -> float:
        """Return the seconds to wait before `release_failures`."""
        if self._has_recovered:
            return 0
        deadline = min(self._deadlines[key] for key in self._failures)
        return min(self._backoff_seconds, max(deadline - time.monotonic(), 0))

    def release_failures(self) -> None:
        """Remove the failures that are due, so that the visit requests them again.

        While the host is down, one page probes it. When that succeeds, all are due.
        """
        now = time.monotonic()
        pages = {key: self._scope.get_address(key[1]).page for key in self._failures}
        due_pages = {
            page
            for key, page in pages.items()
            if self._has_recovered or self._deadlines[key] <= now
        } or {next(iter(pages.values()))}
        for key, page in pages.items():
            if page in due_pages:
                del self._failures[key]
        self._disallowed_reports.clear()
        self._backoff_seconds = min(2 * self._backoff_seconds, _MAX_BACKOFF_SECONDS)
        self._has_recovered = False

    def _pop_closed_port_failures(self, page: Page) -> list[_Report]:
        """Finalize the connection failures on the other scheme of a host that serves `page`."""
        if page.redirect or not self._failures:
            return []
        scheme, host, _, _ = split_url(page.url)
        origin = f"{'http' if scheme == 'https' else 'https'}://{host}/"
        keys = [
            key
            for key, report in self._failures.items()
            if key[1].startswith(origin) and _get_record(report).outcome is Outcome.NO_CONNECTION
        ]
        reports = [self._failures.pop(key) for key in keys]
        disallowed_reports, self._disallowed_reports = self._disallowed_reports, []
        for disallowed_report in disallowed_reports:
            is_final = (RobotsReport, disallowed_report.disallowed_by) in keys
            (reports if is_final else self._disallowed_reports).append(disallowed_report)
        return reports


class RetryFilter:
    """A `ReportSink` that forwards only final reports to `sink`."""

    def __init__(self, sink: ReportSink) -> None:
        self._sink = sink
        self._schedules: dict[str, RetrySchedule] = {}  # by task id

    @contextmanager
    def route_task(self, task_id: str, schedule: RetrySchedule) -> Iterator[None]:
        """Pass the reports of `task_id` through `schedule` while the block runs."""
        self._schedules[task_id] = schedule
        try:
            yield
        finally:
            del self._schedules[task_id]

    async def receive_report(self, report: _Report) -> None:
        if schedule := self._schedules.get(report.task_id):
            for final_report in schedule.filter_report(report):
                await self._sink.receive_report(final_report)
        # The failures of a lost task are dropped, and its visit requests them again.
        elif not (report.is_transient or (isinstance(report, PageReport) and report.disallowed_by)):
            await self._sink.receive_report(report)

    async def flush_reports(self) -> None:
        await self._sink.flush_reports()

    async def commit_reports(self) -> None:
        await self._sink.commit_reports()

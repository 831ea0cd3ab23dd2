"""`scrapy crawl audit`: checks every resource of one site, and reports the broken ones."""

import asyncio
from typing import Any, TextIO

from analysis.modes.audit.findings import Problem
from analysis.modes.audit.plan import plan_audit
from analysis.modes.audit.resources import Audit
from analysis.modes.registry import AUDIT
from analysis.options.audit import AuditOptions
from analysis.traversal.crawl_plan import Plan
from issuespider.inputs.option_parser import AuditRunOptions
from issuespider.provisional.early_report import write_report_on
from issuespider.runtime.terminal import print_message, print_table
from issuespider.spiders.coordinator import CoordinatorSpider
from issuespider.storage.result_loader import read_crawl_period

EXIT_PROBLEMS_FOUND = 3

_MAX_PRINTED_BROKEN_URLS = 10


class AuditSpider(CoordinatorSpider):
    mode = AUDIT
    name = mode.name

    async def run_plan(self) -> Any:
        self._site_read_event = asyncio.Event()
        async with write_report_on(self._site_read_event, self.crawl.directory):
            return await super().run_plan()

    def create_plan(self) -> Plan[Audit]:
        assert isinstance(self.crawl.options, AuditOptions)
        return plan_audit(self.crawl.options, self.crawl.scope, self._site_read_event.set)

    def write_outputs(self, audit: Audit) -> None:
        from exports.reports.audit.files import AuditResult, write_audit  # slow to import

        crawl, header = self.crawl, self.crawl.header
        period = read_crawl_period(header, crawl.store)
        metadata = header.title, *period, header.version, header.robots_obeyed
        result = AuditResult(audit, crawl.options, *metadata, crawl.store.load_page)
        self._summary = write_audit(result, crawl.directory)
        assert isinstance(crawl.run_options, AuditRunOptions)
        counts = self._summary.counts
        failure_counts = {"none": 0, "broken": counts[Problem.BROKEN], "any": counts.total()}
        if failure_counts[crawl.run_options.fail_on]:
            self.exit_code = EXIT_PROBLEMS_FOUND

    def print_result_summary(self, stream: TextIO) -> None:
        summary, counts = self._summary, self._summary.counts
        figures = ", ".join(f"{count:,} {name}" for name, count in summary.figures)
        print_message(f"\n{figures}.", stream)
        for warning in summary.warnings:
            print_message(warning, stream)
        if other_problems := ", ".join(
            f"{problem}: {count:,}"
            for problem, count in counts.items()
            if count and problem is not Problem.BROKEN
        ):
            print_message(f"Also: {other_problems}.", stream)
        if broken_groups := summary.groups[Problem.BROKEN][:_MAX_PRINTED_BROKEN_URLS]:
            print(file=stream)
            rows = [(group.url, group.detail[:60], group.count) for group in broken_groups]
            print_table([("broken", "why", "references"), *rows], stream)
        print(file=stream)

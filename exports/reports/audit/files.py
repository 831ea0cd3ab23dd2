"""An audit's tables and report."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from operator import countOf
from pathlib import Path

import msgspec

from analysis.modes.audit.findings import Finding, Problem, describe_error, iter_findings
from analysis.modes.audit.resources import Audit, ResourceStatus
from analysis.options.network import CrawlOptions
from analysis.results.network import PageReader
from exports.output.atomic_write import Rows, write_csv, write_text
from exports.output.html_templates import render_template
from exports.output.method_description import format_date_range, format_setting_value
from exports.reports.audit.charts import build_chart_data, classify_resource

_MAX_GROUPS = 500
_MAX_SOURCES = 20


@dataclass
class AuditResult:
    audit: Audit
    options: CrawlOptions
    title: str
    started: str
    finished: str
    version: str
    robots_obeyed: bool
    read_page: PageReader


@dataclass(slots=True)
class FindingGroup:
    """A URL with a problem, and the first `_MAX_SOURCES` references to it."""

    url: str
    detail: str
    count: int = 0
    sources: list[tuple[str, str]] = field(default_factory=list)


@dataclass
class AuditSummary:
    figures: list[tuple[str, int]]
    counts: Counter[Problem]  # of URLs
    groups: dict[Problem, list[FindingGroup]]  # the most referred to first
    warnings: list[str]


def write_audit(result: AuditResult, output_directory: Path) -> AuditSummary:
    """Write the tables and the report of `result` to `output_directory`, and return a summary."""
    audit = result.audit
    groups: dict[Problem, dict[str, FindingGroup]] = defaultdict(dict)
    write_csv(output_directory / "resources.csv", _iter_resource_rows(audit))
    # Two passes over the store, since one bad link in a template makes a row for every page.
    write_csv(
        output_directory / "broken.csv",
        _iter_broken_rows(_group_findings(iter_findings(audit, result.read_page), groups)),
    )
    other_problems = groups.keys() - {Problem.BROKEN}
    write_csv(
        output_directory / "problems.csv",
        _iter_problem_rows(iter_findings(audit, result.read_page) if other_problems else ()),
    )

    linked_indices = [
        index for index, resource in enumerate(audit.resources) if resource.depth is not None
    ]
    unknown_indices = [
        index for index in linked_indices if audit.get_status(index) is ResourceStatus.UNKNOWN
    ]
    internal_count = sum(audit.resources[index].is_internal for index in linked_indices)
    summary = AuditSummary(
        figures=[
            ("on the site", internal_count),
            ("on other sites", len(linked_indices) - internal_count),
            ("broken", len(groups[Problem.BROKEN])),
            ("could not be checked", len(unknown_indices)),
        ],
        counts=Counter({problem: len(groups[problem]) for problem in Problem}),
        groups={
            problem: sorted(groups[problem].values(), key=lambda group: -group.count)[:_MAX_GROUPS]
            for problem in Problem
        },
        warnings=list(_iter_warnings(result, unknown_indices)),
    )
    if audit.is_provisional:
        statuses = map(audit.get_status, linked_indices)
        summary.figures.append(("not checked", countOf(statuses, ResourceStatus.UNCHECKED)))
    settings = msgspec.structs.asdict(result.options)
    settings["robots.txt"] = "obeyed" if result.robots_obeyed else "not obeyed"
    page = render_template(
        "audit.html",
        title=result.title,
        maps=None,
        root=audit.get_final_resource(audit.roots[0]).url,
        byline=f"Audited {format_date_range(result.started, result.finished)} "
        f"with issuespider {result.version}",
        summary=summary,
        sitemaps=audit.sitemaps,
        is_complete=audit.is_complete,
        is_provisional=audit.is_provisional,
        unknown=Counter(
            describe_error(audit, index).rpartition(": ")[2] for index in unknown_indices
        ).most_common(),
        skipped_counts=(audit.skipped_counts + audit.notes).most_common(),
        settings=[(name, format_setting_value(value)) for name, value in settings.items()],
        charts=build_chart_data(audit, linked_indices),
    )
    write_text(output_directory / "report.html", [page])
    return summary


def _iter_warnings(result: AuditResult, unknown_indices: list[int]) -> Iterator[str]:
    audit = result.audit
    if not audit.is_complete:
        yield "The audit is incomplete: it stopped at depth or max_pages. Raise them for more."
    if internal_count := sum(audit.resources[index].is_internal for index in unknown_indices):
        yield (
            f"Of the site's own addresses, {internal_count:,} could not be checked, nor their "
            "links followed. If its robots.txt bars them and the site is yours, add "
            "-s ROBOTSTXT_OBEY=False."
        )


def _iter_resource_rows(audit: Audit) -> Rows:
    yield (
        *("url", "status", "content_type", "depth", "inlinks", "outlinks", "size", "seconds"),
        *("redirects_to", "health", "detail", "type", "place", "first_found_on"),
    )
    resources = audit.resources
    linked_indices = (
        index for index, resource in enumerate(resources) if resource.depth is not None
    )
    for index in sorted(linked_indices, key=lambda index: resources[index].depth or 0):
        resource = resources[index]
        redirect, parent = (
            None if n is None else resources[n].url for n in (resource.redirect, resource.parent)
        )
        yield (
            *(resource.url, resource.status or None, resource.content_type, resource.depth),
            *(resource.inlinks, len(resource.targets), resource.size, resource.seconds, redirect),
            *(audit.get_status(index), describe_error(audit, index), classify_resource(resource)),
            *("inside" if resource.is_internal else "outside", parent),
        )


def _group_findings(
    audit_findings: Iterable[Finding], groups: dict[Problem, dict[str, FindingGroup]]
) -> Iterator[Finding]:
    for finding in audit_findings:
        groups_by_url = groups[finding.problem]
        group = groups_by_url.get(finding.url) or groups_by_url.setdefault(
            finding.url, FindingGroup(*finding[1:3])
        )
        group.count += 1
        if finding.source_url and len(group.sources) < _MAX_SOURCES:
            group.sources.append((finding.source_url, finding.text))
        yield finding


def _iter_broken_rows(audit_findings: Iterable[Finding]) -> Rows:
    yield "url", "status", "detail", "source_url", "text", "use"
    for problem, url, detail, source, text, use, status in audit_findings:
        if problem is Problem.BROKEN:
            yield url, status or None, detail, source, text, use


def _iter_problem_rows(audit_findings: Iterable[Finding]) -> Rows:
    yield "problem", "url", "detail", "source_url", "text"
    yield from (finding[:5] for finding in audit_findings if finding.problem is not Problem.BROKEN)

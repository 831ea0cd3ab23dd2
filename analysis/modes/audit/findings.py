"""The findings of an audit. Anchor texts are read from the store, one page at a time."""

from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from analysis.modes.audit.plan import has_anchor, is_mixed_content
from analysis.modes.audit.resources import Audit, Resource, ResourceStatus
from analysis.records import BAD_CERTIFICATE, Outcome, ReferenceType
from analysis.results.network import PageReader
from analysis.urls.parsing import get_origin


class Problem(StrEnum):
    BROKEN = "broken"
    LOOP = "redirect loop"
    CHAIN = "redirect chain"
    ANCHOR = "missing anchor"
    MIXED = "mixed content"
    CERTIFICATE = "certificate fault"
    TRAP = "crawler trap"
    ORPHAN = "in the sitemap only"


class Finding(NamedTuple):
    problem: Problem
    url: str
    detail: str
    source_url: str = ""
    text: str = ""
    use: str = ""
    status: int = 0


def iter_findings(audit: Audit, read_page: PageReader) -> Iterator[Finding]:
    """Yield every finding of `audit`. `read_page` loads a stored page by URL."""
    yield from _iter_reference_findings(audit, read_page)
    yield from _iter_redirect_findings(audit)
    yield from _iter_certificate_findings(audit)
    yield from (Finding(Problem.TRAP, url, *trap) for url, trap in audit.traps.items())
    yield from _iter_sitemap_findings(audit)


def describe_error(audit: Audit, resource_id: int) -> str:
    """Return the error text for `resource_id` in `audit`, or an empty string."""
    end = audit.get_final_resource(resource_id)
    if audit.has_redirect_loop(resource_id):
        return Outcome.REDIRECT_LOOP
    if resource_id in audit.redirect_failures:
        return f"redirects to {end.url}: {audit.redirect_failures[resource_id].target_kind}"
    if audit.get_status(resource_id) is ResourceStatus.OK:
        return audit.resources[resource_id].detail
    error = end.detail or end.outcome or ""
    is_redirected = end is not audit.resources[resource_id]
    return f"redirects to {end.url}: {error or 'not checked'}" if is_redirected else error


def _iter_reference_findings(audit: Audit, read_page: PageReader) -> Iterator[Finding]:
    resource_ids = range(len(audit.resources))
    broken_reasons = {
        candidate_id: describe_error(audit, candidate_id)
        for candidate_id in resource_ids
        if audit.get_status(candidate_id) is ResourceStatus.BROKEN
    }
    missing_anchors = _find_missing_anchors(audit, read_page)
    invalid_ids = broken_reasons.keys() | missing_anchors.keys()
    for root in audit.roots:
        if root in broken_reasons:
            url, status = audit.resources[root].url, audit.get_final_resource(root).status
            yield Finding(Problem.BROKEN, url, broken_reasons[root], status=status)
    for resource_id, source in enumerate(audit.resources):
        if source.redirect is not None or (
            resource_id not in audit.flagged_ids and invalid_ids.isdisjoint(source.targets)
        ):
            continue
        findings: dict[Finding, None] = {}
        for url, use, text, fragment in read_page(source.url).references:
            target, location = audit.ids_by_url.get(url, -1), (source.url, text, use)
            if use is ReferenceType.MALFORMED:
                findings[Finding(Problem.BROKEN, url, "not a valid address", *location)] = None
            elif target in broken_reasons:
                reason, status = broken_reasons[target], audit.get_final_resource(target).status
                findings[Finding(Problem.BROKEN, url, reason, *location, status)] = None
            elif fragment in missing_anchors.get(target, ()):
                findings[Finding(Problem.ANCHOR, f"{url}#{fragment}", "", *location)] = None
            if use is not ReferenceType.MALFORMED and is_mixed_content(source.url, url, use):
                findings[Finding(Problem.MIXED, url, f"{use} over http", *location)] = None
        yield from findings


def _find_missing_anchors(audit: Audit, read_page: PageReader) -> dict[int, set[str]]:
    missing_anchors = {}
    for resource_id, fragments in audit.fragments.items():
        end = audit.get_final_resource(resource_id)
        if _is_complete_page(end):
            ids = set(read_page(end.url).ids.split("\n"))
            if missing := {fragment for fragment in fragments if not has_anchor(ids, fragment)}:
                missing_anchors[resource_id] = missing
    return missing_anchors


def _is_complete_page(resource: Resource) -> bool:
    is_html = resource.outcome is Outcome.READ and resource.content_type != "text/css"
    return is_html and resource.is_internal and not resource.is_truncated


def _iter_redirect_findings(audit: Audit) -> Iterator[Finding]:
    resources = audit.resources
    for resource_id, resource in enumerate(resources):
        if resource.redirect is None or resource.depth is None:
            continue
        parent = None if resource.parent is None else resources[resource.parent]
        if parent and parent.redirect == resource_id and resource.inlinks == 1:
            continue  # an intermediate hop of a chain
        chain = audit.get_redirect_chain(resource_id)
        if audit.has_redirect_loop(resource_id) or len(chain) > 2:
            problem = Problem.LOOP if audit.has_redirect_loop(resource_id) else Problem.CHAIN
            hops = " → ".join(resources[hop].url for hop in chain[1:])
            yield Finding(problem, resource.url, hops, parent.url if parent else "")


def _iter_certificate_findings(audit: Audit) -> Iterator[Finding]:
    errors = {
        get_origin(resource.url): resource.detail.partition(BAD_CERTIFICATE)[2]
        for resource in audit.resources
        if BAD_CERTIFICATE in resource.detail
    }
    return (Finding(Problem.CERTIFICATE, origin, error) for origin, error in errors.items())


def _iter_sitemap_findings(audit: Audit) -> Iterator[Finding]:
    for resource_id in audit.sitemap_resource_ids:
        if all(audit.resources[hop].depth is None for hop in audit.get_redirect_chain(resource_id)):
            url = audit.resources[resource_id].url
            yield Finding(Problem.ORPHAN, url, describe_error(audit, resource_id))

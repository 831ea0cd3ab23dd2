"""Write and serve the provisional report of an unfinished crawl."""

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from analysis.errors import UserError
from exports.output.atomic_write import list_result_files
from issuespider.provisional.files import REPORT_NAME, get_provisional_directory
from issuespider.web.access import filter_owned, filter_visible_crawls
from issuespider.web.jobs.outputs import write_provisional_report
from issuespider.web.models import Crawl, State
from issuespider.web.views.downloads import (
    apply_sandbox_csp,
    build_file_response,
    build_report_response,
)


@require_POST
def write_report(request: HttpRequest, key: str) -> HttpResponse:
    """Write the provisional report of the user's crawl `key`, and redirect to it."""
    crawl = get_object_or_404(filter_owned(Crawl, request), key=key)
    try:
        if crawl.can_write_report:
            write_provisional_report(crawl)
    except UserError as error:
        messages.error(request, str(error))
        return redirect(crawl)
    return redirect("provisional-file", key, REPORT_NAME)


@apply_sandbox_csp
def serve_file(request: HttpRequest, key: str, name: str) -> HttpResponseBase:
    """Return the provisional file `name` of crawl `key`. A finished crawl has none."""
    crawl = get_object_or_404(filter_visible_crawls(request), key=key)
    directory = get_provisional_directory(crawl.directory)
    if crawl.state == State.FINISHED or name not in list_result_files(directory):
        if name != REPORT_NAME:
            raise Http404
        return redirect("file", key, name) if crawl.state == State.FINISHED else redirect(crawl)
    if name == REPORT_NAME and "download" not in request.GET:
        return build_report_response(directory / name, crawl)
    return build_file_response(request, lambda: directory / name, f"provisional {crawl.title}")

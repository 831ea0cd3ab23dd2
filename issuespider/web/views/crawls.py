"""List, show, edit, stop, resume, retry and delete crawls."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.forms import modelform_factory
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from analysis.errors import UserError
from issuespider.provisional.files import read_provisional_time
from issuespider.runtime.progress_file import read_progress
from issuespider.web.access import filter_owned, filter_visible_crawls, is_admin
from issuespider.web.configuration import get_site_config
from issuespider.web.forms.widgets import Textarea
from issuespider.web.jobs import submission
from issuespider.web.jobs.completeness import is_browser_installed, load_completeness
from issuespider.web.metadata import sync_metadata
from issuespider.web.models import Crawl, State

_CARDS_PER_PAGE = 18
_MAX_ACTORS = 25


def get_crawl_page(request: HttpRequest, crawls: QuerySet[Crawl]) -> Page[Crawl]:
    """Return the requested page of `crawls`. Only IDs are sorted, to avoid reading whole rows."""
    crawl_ids = crawls.order_by("-created").values_list("pk", flat=True)
    page: Page[Any] = Paginator(crawl_ids, _CARDS_PER_PAGE).get_page(request.GET.get("page"))
    page_crawls = Crawl.objects.filter(pk__in=list(page)).defer("options")
    page.object_list = list(page_crawls.order_by("-created"))
    return page


def get_crawl_context(request: HttpRequest, key: str) -> dict[str, Any]:
    """Return the context of `crawl_base.html` for crawl `key`. Raise 404 if it is not visible."""
    crawl = get_object_or_404(filter_visible_crawls(request), key=key)
    return {"crawl": crawl, "is_owner": filter_owned(Crawl, request).filter(key=key).exists()}


def list_crawls(request: HttpRequest) -> HttpResponse:
    """Show a page of the user's crawls."""
    page = get_crawl_page(request, filter_owned(Crawl, request))
    return render(request, "crawls.html", {"page": page})


def show_crawl(request: HttpRequest, key: str) -> HttpResponse:
    """Show the overview of crawl `key`."""
    context = get_crawl_context(request, key)
    crawl = context["crawl"]
    context["progress"] = read_progress(crawl.directory) if crawl.is_active else None
    context["actors"] = crawl.actors.order_by("rank")[:_MAX_ACTORS]
    context["completeness"] = completeness = load_completeness(crawl)
    context["can_retry"] = context["is_owner"] and crawl.can_retry
    context["can_render"] = completeness and completeness.can_render and is_browser_installed()
    context["can_write_report"] = context["is_owner"] and crawl.can_write_report
    context["provisional_time"] = read_provisional_time(crawl.directory)
    return render(request, "crawl.html", context)


def update_crawl(request: HttpRequest, key: str) -> HttpResponse:
    """Show and save the title, legend and sharing of the user's crawl `key`."""
    crawl = get_object_or_404(filter_owned(Crawl, request), key=key)
    config = get_site_config()
    can_set_sharing = config.has_accounts and not (config.options.open_archive and crawl.is_shared)
    field_names = ["title", "legend", *["is_shared"] * can_set_sharing]
    widgets: dict[str, Any] = {"legend": Textarea({"rows": 4})}
    form_class = modelform_factory(Crawl, fields=field_names, widgets=widgets)
    form = form_class(request.POST or None, instance=crawl)
    if form.is_valid():
        crawl.is_edited = True
        crawl.save(update_fields=[*field_names, "is_edited"])
        messages.success(request, "Saved.")
        if crawl.state == State.FINISHED and not sync_metadata(crawl):
            messages.warning(
                request,
                "The report and exports keep their name and legend for now: "
                "the crawl's directory is in use or read-only.",
            )
        is_made_private = "is_shared" in form.changed_data and not crawl.is_shared
        if is_made_private and crawl.series and crawl.series.shares_crawls:
            return redirect("series-private", crawl.series.key)
        return redirect(crawl)
    return render(request, "edit.html", get_crawl_context(request, key) | {"form": form})


@require_POST
def stop_crawl(request: HttpRequest, key: str) -> HttpResponse:
    """Stop crawl `key`, for its owner or an administrator."""
    crawls = Crawl.objects.all() if is_admin(request) else filter_owned(Crawl, request)
    submission.stop_crawl(get_object_or_404(crawls, key=key))
    return redirect("dashboard")


@require_POST
def resume_crawl(request: HttpRequest, key: str) -> HttpResponse:
    """Enqueue the user's stopped or failed crawl `key`."""
    crawl = get_object_or_404(filter_owned(Crawl, request), key=key)
    try:
        if crawl.can_resume:
            submission.enqueue_crawl(crawl)
    except UserError as error:
        messages.error(request, str(error))
    return redirect("dashboard")


@require_POST
def retry_crawl(request: HttpRequest, key: str) -> HttpResponse:
    """Queue a retry of the user's crawl `key`, and show its overview."""
    crawl = get_object_or_404(filter_owned(Crawl, request), key=key)
    try:
        if not crawl.is_active:  # as after a double click
            submission.enqueue_retry(crawl, render="render" in request.POST)
    except UserError as error:
        messages.error(request, str(error))
    return redirect(crawl)


def delete_crawl(request: HttpRequest, key: str) -> HttpResponse:
    """Show a confirmation form for the user's crawl `key`, and delete it on POST."""
    crawl = get_object_or_404(filter_owned(Crawl, request), key=key)
    if request.method != "POST":
        return render(request, "delete.html", get_crawl_context(request, key))
    try:
        submission.delete_crawl(crawl)
    except UserError as error:
        messages.error(request, str(error))
        return redirect(crawl)
    messages.success(request, f"Deleted “{crawl.title}”.")
    return redirect("crawls")


def get_finished_crawl(request: HttpRequest, key: str) -> Crawl:
    """Return crawl `key`. Raise 404 unless it is finished and visible to the user."""
    return get_object_or_404(filter_visible_crawls(request), key=key, state=State.FINISHED)

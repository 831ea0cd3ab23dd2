"""Series (Scheduler): repeated crawls, and their comparison over time."""

from copy import copy
from datetime import timedelta

from django import forms
from django.contrib import messages
from django.db import transaction
from django.db.models import Count, F, OuterRef, Subquery
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone

from analysis.modes.registry import MODES
from exports.reports.comparison import PAGE_NAME
from issuespider.web.access import filter_owned, get_user
from issuespider.web.configuration import get_site_config
from issuespider.web.jobs.commands import format_flags
from issuespider.web.jobs.outputs import get_cached_output
from issuespider.web.models import Crawl, Series, State
from issuespider.web.views.crawls import get_crawl_context
from issuespider.web.views.downloads import apply_sandbox_csp, build_file_response

_MAX_COMPARED_CRAWLS = 12


class SeriesForm(forms.ModelForm[Series]):
    """The schedule and sharing of a series. `source` is offered only if `is_network`."""

    class Meta:
        model = Series
        fields = ("title", "days", "source", "is_shared")
        widgets = {"source": forms.RadioSelect}  # noqa: RUF012

    def __init__(self, data: QueryDict | None, instance: Series, *, is_network: bool) -> None:
        super().__init__(data, instance=instance)
        if instance.is_shared:
            self.fields["is_shared"].help_text = "Turning this off makes all its crawls private."
        if not _can_choose_sharing():
            del self.fields["is_shared"]
        if not is_network:
            del self.fields["source"]


def list_series(request: HttpRequest) -> HttpResponse:
    """Show the user's series."""
    latest_state = Crawl.objects.filter(series=OuterRef("pk")).order_by("-created").values("state")
    all_series = filter_owned(Series, request).defer("seeds").order_by("due")
    all_series = all_series.annotate(
        crawl_count=Count("crawls"), latest_state=Subquery(latest_state[:1])
    )
    return render(request, "series_list.html", {"series_list": all_series})


def create_series(request: HttpRequest, key: str) -> HttpResponse:
    """Show the schedule form for the user's crawl `key`, and create a series on POST."""
    crawl = get_object_or_404(filter_owned(Crawl, request), key=key, state=State.FINISHED)
    if crawl.series:
        return redirect(crawl.series)
    new_series = Series(owner=get_user(request), title=crawl.title, seeds=crawl.options["seeds"])
    form = SeriesForm(request.POST or None, new_series, is_network=crawl.is_network)
    if form.is_valid():
        new_series.due = timezone.now() + timedelta(days=new_series.days)
        with transaction.atomic():
            crawl.series = form.save()
            crawl.save(update_fields=["series"])
        return redirect(new_series)
    return render(request, "series_create.html", get_crawl_context(request, key) | {"form": form})


def show_series(request: HttpRequest, key: str) -> HttpResponse:
    """Show the user's series `key`, and apply the posted `action`."""
    series = get_object_or_404(filter_owned(Series, request), key=key)
    action, queryset = request.POST.get("action"), Series.objects.filter(pk=series.pk)
    if action == "end":
        series.delete()
        messages.success(request, "The series has ended. Its crawls are kept.")
        return redirect("series-list")
    if action == "now":
        queryset.update(is_run_requested=True, problem="")
        return redirect(series)
    if action in ("pause", "go-on"):
        queryset.update(is_paused=action == "pause")
        return redirect(series)
    # Validation modifies the form's instance, and the page must show the saved values.
    form = SeriesForm(
        request.POST if action == "save" else None,
        copy(series),
        is_network=series.crawls.filter(mode__in=MODES).exists(),
    )
    if form.is_valid():
        with transaction.atomic():
            form.instance.save(update_fields=list(form.fields))
            queryset.update(due=F("due") + timedelta(days=form.instance.days - series.days))
            if series.is_shared and not form.instance.is_shared:
                series.make_private()
        messages.success(request, "Saved.")
        return redirect(series)
    is_due = series.due <= timezone.now() and not series.is_paused
    context = {
        "series": series,
        "form": form,
        "crawls": list(series.crawls.defer("options").order_by("-created")[:60]),
        "compared_crawls": _list_compared_crawls(series),
        "is_starting": is_due or series.is_run_requested,
    }
    return render(request, "series.html", context)


def make_series_private(request: HttpRequest, key: str) -> HttpResponse:
    """Offer to make all crawls of the user's series `key` private, and do so on POST."""
    series = get_object_or_404(filter_owned(Series, request), key=key)
    if not _can_choose_sharing():
        return redirect(series)
    if request.method == "POST":
        series.make_private()
        messages.success(request, "The series and all its crawls are private.")
        return redirect(series)
    shared_count = series.crawls.filter(is_shared=True).count()
    context = {"series": series, "shared_count": shared_count}
    return render(request, "series_private.html", context)


def _can_choose_sharing() -> bool:
    return get_site_config().has_accounts and not get_site_config().options.open_archive


@apply_sandbox_csp
def serve_comparison(request: HttpRequest, key: str, name: str) -> HttpResponseBase:
    """Return the file `name` of the comparison of the latest crawls of series `key`."""
    series = get_object_or_404(filter_owned(Series, request), key=key)
    crawls = _list_compared_crawls(series)
    if len(crawls) < 2 or name not in (PAGE_NAME, "ranks.csv", "changes.csv"):
        raise Http404
    title = format_flags({"title": series.title})
    return build_file_response(
        request, lambda: get_cached_output(crawls, "compare", *title) / name, series.title
    )


def _list_compared_crawls(series: Series) -> list[Crawl]:
    finished_crawls = series.crawls.filter(state=State.FINISHED, mode__in=MODES).defer("options")
    return list(finished_crawls.order_by("-created")[:_MAX_COMPARED_CRAWLS])[::-1]

"""The dashboard (Lobby): active and recent crawls, and the administrators' news."""

from django.core.exceptions import PermissionDenied
from django.forms import ModelForm, modelform_factory
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from issuespider.runtime.progress_file import read_progress
from issuespider.web.access import filter_owned, filter_visible_crawls, is_admin
from issuespider.web.forms.widgets import Textarea
from issuespider.web.models import ACTIVE_STATES, Crawl, News, State

NewsForm = modelform_factory(News, fields=["text"], widgets={"text": Textarea({"rows": 3})})

_RECENT_CRAWL_COUNT = 3


def show_dashboard(request: HttpRequest) -> HttpResponse:
    """Show all active crawls, the user's recent crawls and the news."""
    return _render_dashboard(request, NewsForm())


def _render_dashboard(request: HttpRequest, news_form: ModelForm[News]) -> HttpResponse:
    owned_crawls = filter_owned(Crawl, request).defer("options")
    active_crawls = Crawl.objects.filter(state__in=ACTIVE_STATES).select_related("owner")
    owned_ids, visible_ids = (
        set(crawls.filter(state__in=ACTIVE_STATES).values_list("pk", flat=True))
        for crawls in (owned_crawls, filter_visible_crawls(request))
    )
    finished_crawls = owned_crawls.filter(state=State.FINISHED).order_by("-finished")
    rows = [
        {
            "crawl": crawl,
            "progress": None if crawl.state == State.QUEUED else read_progress(crawl.directory),
            "is_visible": crawl.pk in visible_ids,
            "is_owner": crawl.pk in owned_ids,
            "can_stop": crawl.pk in owned_ids or is_admin(request),
        }
        for crawl in active_crawls.defer("options").order_by("-state", "created")
    ]
    idle_crawls = owned_crawls.filter(state__in=(State.STOPPED, State.FAILED)).order_by("-created")
    listed_idle = idle_crawls if "stopped" in request.GET else idle_crawls[:_RECENT_CRAWL_COUNT]
    context = {
        "rows": rows,
        "idle_crawls": listed_idle,
        "unlisted_count": idle_crawls.count() - len(listed_idle),
        "form": news_form,
        "finished_crawls": finished_crawls[:_RECENT_CRAWL_COUNT],
        "news": News.objects.order_by("-created")[:5],
        "can_post": is_admin(request),
    }
    return render(request, "dashboard.html", context)


def update_news(request: HttpRequest) -> HttpResponse:
    """Add a news item, or delete the one that the field `remove` names."""
    if request.method != "POST":  # app.js polls this URL after a validation error
        return redirect("dashboard")
    if not is_admin(request):
        raise PermissionDenied
    if (news_id := request.POST.get("remove", "")).isdecimal():
        News.objects.filter(pk=int(news_id[:15])).delete()
    elif (form := NewsForm(request.POST)).is_valid():
        form.save()
    else:
        return _render_dashboard(request, form)
    return redirect("dashboard")

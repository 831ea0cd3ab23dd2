"""The archive: search crawls by title or actor, and never by owner."""

from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from analysis.urls.canonicalization import identify_url
from analysis.urls.hosts import format_site_name
from analysis.urls.parsing import parse_url
from issuespider.web.access import filter_visible_crawls
from issuespider.web.models import Actor, State
from issuespider.web.views.crawls import get_crawl_page

_TOP_ACTOR_COUNT = 20
_MAX_RANK = 100  # bounds the rows counted for each crawl


def search_archive(request: HttpRequest) -> HttpResponse:
    """Show the visible crawls whose title or actors match every word of the parameter `q`."""
    query = request.GET.get("q", "").replace("\0", "").strip()[:300]
    crawls = filter_visible_crawls(request).filter(state=State.FINISHED)
    actors = Actor.objects.filter(crawl__in=crawls.values("pk"))
    if query:
        matching_actors = actors
        for word in dict.fromkeys(word.strip('",;') or word for word in query.split()):
            actor_filter = _build_actor_filter(word)
            has_actor = Q(pk__in=actors.filter(actor_filter).values("crawl"))
            crawls = crawls.filter(Q(folded_title__contains=word.casefold()) | has_actor)
            matching_actors = matching_actors.filter(actor_filter)
        actors = matching_actors
    else:
        actors = actors.filter(rank__lte=_MAX_RANK)
    counts = actors.values("site").annotate(crawl_count=Count("*")).order_by("-crawl_count", "site")
    context = {
        "query": query,
        "page": get_crawl_page(request, crawls),
        "frequent_actors": counts[:_TOP_ACTOR_COUNT],
    }
    return render(request, "archive.html", context)


def _build_actor_filter(word: str) -> Q:
    """Match the actors whose name or site contains `word`, which may be a URL."""
    url = parse_url(word) or ("." in word and parse_url(f"http://{word}"))
    site = format_site_name(identify_url(url).site) if url else word.casefold()
    return Q(site__contains=site) | Q(folded_name__contains=word.casefold())


def show_actor(request: HttpRequest) -> HttpResponse:
    """Show the visible crawls whose core contains the parameter `site`."""
    site = request.GET.get("site", "").replace("\0", "")
    crawls = filter_visible_crawls(request)
    actors = Actor.objects.filter(site=site, crawl__in=crawls.values("pk"))
    page = get_crawl_page(request, crawls.filter(pk__in=actors.values("crawl")))
    actors_by_crawl = {actor.crawl_id: actor for actor in actors.filter(crawl__in=page.object_list)}
    rows = [(crawl, actors_by_crawl[crawl.pk]) for crawl in page]
    return render(request, "actor.html", {"site": site, "page": page, "rows": rows})

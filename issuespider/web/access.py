"""Access control: request origin, login and ownership."""

import logging
from collections.abc import Callable
from typing import Any

from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseForbidden

from issuespider import __version__
from issuespider.web.configuration import get_site_config
from issuespider.web.models import Crawl, Owned, User

type Handler = Callable[[HttpRequest], HttpResponse]

_PROXY_HEADERS = "Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-IP", "Via"

logger = logging.getLogger(__name__)


def create_origin_middleware(get_response: Handler) -> Handler:
    """Wrap `get_response` to reject unknown hosts, unexpected proxies and cross-site loads."""

    def handle_request(request: HttpRequest) -> HttpResponse:
        request.get_host()  # raises for a host outside ALLOWED_HOSTS, as in DNS rebinding
        headers = request.headers
        if not get_site_config().has_accounts and any(name in headers for name in _PROXY_HEADERS):
            logger.error("Refused a proxied request. Behind a proxy, start the server with --url.")
            return HttpResponseForbidden("This server is not configured for a proxy. See its log.")
        # Allow cross-site navigation, but not cross-site subresource requests.
        is_cross_site = headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
        if is_cross_site and headers.get("Sec-Fetch-Dest") != "document":
            return HttpResponseForbidden("Other sites may only link here.")
        response = get_response(request)
        response.setdefault("Cache-Control", "private, no-store")
        return response

    return handle_request


class ConditionalLoginMiddleware(LoginRequiredMiddleware):
    def process_view(self, request: HttpRequest, *view_arguments: Any) -> HttpResponseBase | None:
        has_accounts = get_site_config().has_accounts
        return super().process_view(request, *view_arguments) if has_accounts else None


def get_site_context(request: HttpRequest) -> dict[str, object]:
    """Return the context variables that every template gets."""
    return {"site_config": get_site_config(), "version": __version__}


def get_user(request: HttpRequest) -> User | None:
    """Return the logged-in user of `request`, or None."""
    return request.user if isinstance(request.user, User) else None


def is_admin(request: HttpRequest) -> bool:
    """Return whether `request` is an administrator's. Without accounts, every request is."""
    user = get_user(request)
    return user.is_admin if user else not get_site_config().has_accounts


def _build_owner_filter(request: HttpRequest) -> Q:
    """Rows with no owner (from the command line, or before accounts) belong to administrators."""
    user = get_user(request)
    owner_filter = Q(owner=user) if user else Q(pk__in=[])
    return owner_filter | Q(owner=None) if is_admin(request) else owner_filter


def filter_owned[Row: Owned](model: type[Row], request: HttpRequest) -> QuerySet[Row]:
    """Return the rows of `model` that the user of `request` owns."""
    return model._default_manager.filter(_build_owner_filter(request))


def filter_visible_crawls(request: HttpRequest) -> QuerySet[Crawl]:
    """Return the crawls that are shared, or that the user of `request` owns."""
    return Crawl.objects.filter(_build_owner_filter(request) | Q(is_shared=True))

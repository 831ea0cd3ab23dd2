"""The administrator's pages: approve accounts, and set their limits."""

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db.models import Count
from django.forms import modelform_factory
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from issuespider.web.access import get_user
from issuespider.web.configuration import get_site_config
from issuespider.web.mail import notify_users
from issuespider.web.models import User

UserForm = modelform_factory(
    User, fields=["is_active", "is_admin", "max_active", "max_kept", "max_pages"]
)


def list_users(request: HttpRequest) -> HttpResponse:
    """Show the account requests and the accounts to an administrator."""
    _require_admin(request)
    users = User.objects.annotate(crawl_count=Count("crawl")).order_by("-is_active", "name")
    context = {
        "pending_users": [user for user in users if user.is_pending],
        "accounts": [user for user in users if not user.is_pending],
    }
    return render(request, "users.html", context)


def update_user(request: HttpRequest, user_id: int) -> HttpResponse:
    """Approve, decline or edit the account `user_id`, according to the posted `action`."""
    admin, user = _require_admin(request), get_object_or_404(User, pk=user_id)
    action, was_active = request.POST.get("action"), user.is_active
    if action in ("decline", "confirm-decline"):
        return _decline_request(request, user, is_confirmed=action == "confirm-decline")
    form = UserForm(request.POST if action == "save" else None, instance=user)
    if user == admin:  # so that one administrator always remains
        del form.fields["is_active"], form.fields["is_admin"]
    if action == "approve" or form.is_valid():
        user.is_active |= action == "approve"
        user.save()
        if user.is_active and not was_active:
            text = f"You can now log in at {get_site_config().url}/"
            notify_users([user], "Your account is ready", text)
        messages.success(request, f"Saved {user.name}.")
        return redirect("users")
    context = {"form": form, "heading": user.name, "subtitle": user.email, "submit_label": "Save"}
    return render(request, "form_page.html", context)


def _decline_request(request: HttpRequest, user: User, *, is_confirmed: bool) -> HttpResponse:
    if not user.is_pending:
        messages.error(request, f"The request of {user.name} has already been approved.")
    elif not is_confirmed:
        return render(request, "decline_request.html", {"account": user})
    else:
        user.delete()
        url = get_site_config().url
        text = f"An administrator has declined your request for an account at {url}/"
        notify_users([user], "Your request was declined", text)
        messages.success(request, f"Declined the request of {user.name}.")
    return redirect("users")


def _require_admin(request: HttpRequest) -> User:
    user = get_user(request)
    if not (user and user.is_admin):
        raise PermissionDenied
    return user

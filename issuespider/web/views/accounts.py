"""Account requests, login, account details and password resets, on Django's auth views."""

import hashlib
from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth import forms as auth_forms
from django.contrib.auth import login, views
from django.contrib.auth.decorators import login_not_required
from django.contrib.messages.views import SuccessMessageMixin
from django.core.cache import cache
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse, reverse_lazy
from django.utils.crypto import constant_time_compare, salted_hmac
from django.views import View

from issuespider.web.access import get_user
from issuespider.web.configuration import get_site_config
from issuespider.web.mail import notify_users
from issuespider.web.models import User

MAX_ATTEMPTS, ATTEMPT_WINDOW_SECONDS = 10, 900
MAX_PENDING_ACCOUNTS = 500

_RATE_LIMIT_MESSAGE = "There have been too many tries. Wait a quarter of an hour."


def build_first_account_url() -> str:
    """Return the URL, with its setup token, that creates the first administrator."""
    return f"{_build_url('request-account')}?first={_compute_setup_token()}"


def _build_url(route_name: str, *arguments: str) -> str:
    return get_site_config().url + reverse(route_name, args=arguments)


def _compute_setup_token() -> str:
    return salted_hmac("first account", "", algorithm="sha256").hexdigest()[:32]


def _build_attempts_key(*parts: object) -> str:
    return hashlib.sha256(repr(parts).casefold().encode()).hexdigest()


def _exceeds_attempt_limit(key: str) -> bool:
    cache.add(key, 0, ATTEMPT_WINDOW_SECONDS)
    return cache.incr(key) > MAX_ATTEMPTS


class AccountRequestForm(auth_forms.BaseUserCreationForm[User]):
    class Meta:
        model = User
        fields = ("name", "email", "purpose")

    def validate_unique(self) -> None:
        """Skip the check, whose error would reveal which addresses have accounts."""


@login_not_required
def request_account(request: HttpRequest) -> HttpResponse:
    """Save an account request or, given the setup token, create the first administrator."""
    if not get_site_config().has_accounts:
        raise Http404
    form = AccountRequestForm(request.POST or None)
    form.fields["password1"].help_text = "At least 8 characters, and not a common one."
    form.fields["password2"].help_text = ""
    del form.fields["email"].widget.attrs["autofocus"]
    has_token = constant_time_compare(request.GET.get("first", ""), _compute_setup_token())
    admins = User.objects.filter(is_admin=True)
    is_first = has_token and not admins.exists()
    if form.is_valid():
        user = form.save(commit=False)
        with transaction.atomic():
            if has_token and not admins.exists():
                User.objects.filter(email=user.email).delete()
                user.is_active = user.is_admin = True
                user.save()
                login(request, user)
                return redirect("home")
            has_capacity = User.objects.filter(was_approved=False).count() < MAX_PENDING_ACCOUNTS
            if has_capacity and (existing_user := User.objects.filter(email=user.email).first()):
                _send_account_status(existing_user)
            elif has_capacity:
                user.save()
                text = f"An account waits for your approval: {_build_url('users')}"
                notify_users(admins.filter(is_active=True), "A request for an account", text)
        if has_capacity:
            messages.success(
                request,
                "Thank you. If this address is new here, you can log in once an administrator "
                "approves.\nIf it already has an account or a request, nothing has changed, not "
                f"even the password, and an e-mail about it {_describe_delivery()}.",
            )
            return redirect("login")
        form.add_error(None, "Too many requests are waiting. Please try another day.")
    if is_first:
        del form.fields["purpose"]
    heading = "The administrator's account" if is_first else "Request an account"
    submit_label = "Make it" if is_first else "Send the request"
    context = {"form": form, "heading": heading, "submit_label": submit_label}
    return render(request, "form_page.html", context)


def _send_account_status(user: User) -> None:
    """Answer a repeated request by e-mail, since a page would reveal who has an account."""
    if _exceeds_attempt_limit(_build_attempts_key("request", user.pk)):
        return
    if user.is_active:
        status = f"It already has one. To reset its password: {_build_url('reset')}"
    elif user.is_pending:
        status = "Your first request still waits for approval, with the password you chose then."
    else:
        status = "Its account has been closed. Only an administrator can reopen it."
    text = f"An account was requested again for this address, and nothing has changed.\n\n{status}"
    notify_users([user], "Your repeated request", text)


def _describe_delivery() -> str:
    can_send_mail = get_site_config().can_send_mail
    return "is on its way" if can_send_mail else "can be had from the administrator"


class AccountDetailsForm(forms.ModelForm[User]):
    password = forms.CharField(
        label="Your password",
        help_text="Needed only to change the e-mail address.",
        required=False,
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "current-password"}),
    )

    class Meta:
        model = User
        fields = ("name", "email")

    def clean_password(self) -> None:
        if "email" in self.changed_data:
            key = _build_attempts_key("details", self.instance.pk, self.instance.password)
            if _exceeds_attempt_limit(key):
                raise forms.ValidationError(_RATE_LIMIT_MESSAGE)
            if not self.instance.check_password(self.cleaned_data["password"]):
                raise forms.ValidationError("That is not your password.")


def update_account(request: HttpRequest) -> HttpResponse:
    """Show and save the name and e-mail address of the logged-in user."""
    if not (user := get_user(request)):
        raise Http404
    form = AccountDetailsForm(request.POST or None, instance=User.objects.get(pk=user.pk))
    if form.is_valid():
        form.save()
        messages.success(request, "Saved.")
        return redirect("account")
    return render(request, "account.html", {"form": form})


class AccountsRequiredView(View):
    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if not get_site_config().has_accounts:
            raise Http404
        return super().dispatch(request, *args, **kwargs)


class LoginForm(auth_forms.AuthenticationForm):
    remember = forms.BooleanField(label="Remember me", required=False)
    error_messages = {  # noqa: RUF012
        "invalid_login": "That is not the e-mail and password of an approved account."
    }

    def clean(self) -> dict[str, Any]:
        assert self.request
        email = self.cleaned_data.get("username", "").lower()
        # With the password hash in the key, a new password starts a new count.
        password_hash = User.objects.filter(email=email).values_list("password", flat=True).first()
        key = _build_attempts_key("login", email, password_hash, self.request.META["REMOTE_ADDR"])
        if _exceeds_attempt_limit(key):
            raise forms.ValidationError(
                f"{_RATE_LIMIT_MESSAGE} Resetting your password ends the wait."
            )
        cleaned_data = super().clean()
        if self.user_cache:
            cache.delete(key)
        return cleaned_data


class LoginView(views.LoginView, AccountsRequiredView):
    template_name = "login.html"
    form_class = LoginForm

    def form_valid(self, form: auth_forms.AuthenticationForm) -> HttpResponse:
        response = super().form_valid(form)
        self.request.session.set_expiry(None if form.cleaned_data["remember"] else 0)
        return response


class ChangePasswordView(SuccessMessageMixin[Any], views.PasswordChangeView, AccountsRequiredView):
    template_name = "form_page.html"
    extra_context = {"heading": "Change your password", "submit_label": "Change it"}  # noqa: RUF012
    success_url = reverse_lazy("account")
    success_message = "Your password has changed."


class ResetForm(auth_forms.PasswordResetForm):
    email = forms.EmailField(label="E-mail", max_length=254)

    def send_mail(  # type: ignore[override]
        self, _: str, __: str, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> None:
        if not _exceeds_attempt_limit(_build_attempts_key("reset", context["user"].pk)):
            link = _build_url("reset-link", context["uid"], context["token"])
            text = f"To choose a new password, open this within a day:\n\n{link}"
            notify_users([context["user"]], "Reset your password", text)


class RequestResetView(views.PasswordResetView, AccountsRequiredView):
    template_name = "form_page.html"
    form_class = ResetForm
    extra_context = {"heading": "Reset your password", "submit_label": "Send me a link"}  # noqa: RUF012
    success_url = reverse_lazy("login")

    def form_valid(self, form: auth_forms.PasswordResetForm) -> HttpResponse:
        messages.success(
            self.request, f"If that address has an account, a link {_describe_delivery()}."
        )
        return super().form_valid(form)


class ConfirmResetView(
    SuccessMessageMixin[Any], views.PasswordResetConfirmView, AccountsRequiredView
):
    template_name = "form_page.html"
    extra_context = {"heading": "Choose a new password", "submit_label": "Set it"}  # noqa: RUF012
    success_url = reverse_lazy("login")
    success_message = "Your password is set. Log in with it."

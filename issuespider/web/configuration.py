"""The server's configuration, from its options and environment variables."""

import ipaddress
import os
import secrets
import socket
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import django
from django.conf import settings

from analysis.errors import UserError
from issuespider.web import settings as static_settings
from issuespider.web.options import ServeOptions

SMTP_VARIABLE, SENDER_VARIABLE = "ISSUESPIDER_SMTP_URL", "ISSUESPIDER_MAIL_FROM"

_LOOPBACK_NAMES = ["localhost", "127.0.0.1", "[::1]"]


@dataclass
class SiteConfig:
    options: ServeOptions
    crawls_directory: Path
    url: str  # without a trailing slash
    has_accounts: bool

    @property
    def app_directory(self) -> Path:
        """The directory of the app's database, logs and caches."""
        return self.crawls_directory / ".app"

    @property
    def can_send_mail(self) -> bool:
        return bool(os.environ.get(SMTP_VARIABLE))


def get_site_config() -> SiteConfig:
    """Return the configuration that `configure_django` installed."""
    site_config: SiteConfig = getattr(settings, "SITE")  # noqa: B009
    return site_config


def build_site_config(
    options: ServeOptions, crawls_directory: Path, server_socket: socket.socket
) -> SiteConfig:
    """Return the configuration for `options`. A non-loopback `server_socket` enables accounts."""
    bound_host, port = server_socket.getsockname()[:2]
    address = ipaddress.ip_address(bound_host)
    name = f"[{bound_host}]" if address.version == 6 else bound_host
    url = options.url.rstrip("/") or (
        f"http://{socket.gethostname() if address.is_unspecified else name}:{port}"
    )
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.path or parts.query:
        raise UserError(f"url must be like https://crawls.example.org, with no path, not {url!r}.")
    has_accounts = bool(options.url) or not address.is_loopback
    return SiteConfig(options, crawls_directory, url, has_accounts)


def configure_django(site_config: SiteConfig) -> None:
    """Build Django's settings from `site_config`, and set up Django."""
    parts = urlsplit(site_config.url)
    host, is_secure = parts.hostname or "", parts.scheme == "https"
    database = {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": site_config.app_directory / "app.sqlite",
        "OPTIONS": {
            "transaction_mode": "IMMEDIATE",
            "timeout": 30,
            "init_command": "PRAGMA journal_mode = WAL",
        },
    }
    settings.configure(
        **{name: value for name, value in vars(static_settings).items() if name.isupper()},
        SITE=site_config,
        SECRET_KEY=_load_secret_key(site_config.app_directory / "secret"),
        DATABASES={"default": database},
        ALLOWED_HOSTS=[f"[{host}]" if ":" in host else host, *_LOOPBACK_NAMES],
        CSRF_TRUSTED_ORIGINS=[site_config.url],
        SESSION_COOKIE_SECURE=is_secure,
        CSRF_COOKIE_SECURE=is_secure,
        MAILERS={"default": _build_mailer_config(os.environ.get(SMTP_VARIABLE, ""))},
        DEFAULT_FROM_EMAIL=os.environ.get(SENDER_VARIABLE, f"issuespider@{host}"),
    )
    django.setup()


def _load_secret_key(path: Path) -> str:
    if not (path.exists() and path.stat().st_size):
        path.write_text(secrets.token_urlsafe(48))
    return path.read_text()


def _build_mailer_config(url: str) -> dict[str, Any]:
    """Return the mailer settings for the SMTP `url`. If it is empty, messages are printed."""
    if not url:
        return {"BACKEND": "issuespider.web.mail.TerminalBackend"}
    parts = urlsplit(url)
    if parts.scheme not in ("smtp", "smtps") or not parts.hostname:
        raise UserError(f"{SMTP_VARIABLE} must be like smtp://user:password@host:587.")
    options = {
        "host": parts.hostname,
        "port": parts.port,
        "username": unquote(parts.username or ""),
        "password": unquote(parts.password or ""),
        "use_ssl": parts.scheme == "smtps",
        "use_tls": parts.scheme == "smtp" and bool(parts.username),  # never send it in plaintext
        "timeout": 20,
    }
    return {"BACKEND": "django.core.mail.backends.smtp.EmailBackend", "OPTIONS": options}

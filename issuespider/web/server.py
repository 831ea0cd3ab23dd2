"""Start the app: migrate its database, then run its background tasks and HTTP server."""

import os
import signal
import socket
import sys
import webbrowser
from contextlib import suppress
from pathlib import Path
from threading import Thread

from django.core.handlers.wsgi import WSGIHandler
from django.core.management import call_command
from filelock import FileLock, Timeout
from waitress.server import create_server

from analysis.errors import UserError
from issuespider.inputs.files import MAX_FILE_BYTES
from issuespider.runtime.terminal import print_message
from issuespider.settings import CRAWLS_DIR
from issuespider.web.configuration import (
    SMTP_VARIABLE,
    SiteConfig,
    build_site_config,
    configure_django,
)
from issuespider.web.options import ServeOptions

_THREAD_COUNT = 16


def serve_app(options: ServeOptions) -> None:
    """Serve the app with `options` until SIGINT or SIGTERM."""
    crawls_directory = Path(options.folder or CRAWLS_DIR).expanduser().resolve()
    with _open_socket(options) as server_socket:
        site_config = build_site_config(options, crawls_directory, server_socket)
        crawls_directory.mkdir(parents=True, exist_ok=True)
        site_config.app_directory.mkdir(mode=0o700, exist_ok=True)
        try:
            with FileLock(site_config.app_directory / "server.lock", blocking=False):
                _run_server(site_config, server_socket)
        except Timeout as error:
            raise UserError(f"Another issuespider serve is using {crawls_directory}.") from error


def _open_socket(options: ServeOptions) -> socket.socket:
    host = options.host.strip("[]")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, options.port), family=family)
    except OSError as error:
        reason = str(error.strerror).partition(" (while")[0]  # create_server appends the address
        raise UserError(
            f"Cannot listen on {options.host}, port {options.port}: {reason}. "
            "Choose another --port or --host."
        ) from error


def _run_server(site_config: SiteConfig, server_socket: socket.socket) -> None:
    configure_django(site_config)
    call_command("migrate", verbosity=0)
    from issuespider.web.jobs import background
    from issuespider.web.models import User
    from issuespider.web.views.accounts import build_first_account_url

    # Once accounts exist they stay enabled, so private crawls stay private.
    site_config.has_accounts |= User.objects.exists()
    server = create_server(
        WSGIHandler(),
        sockets=[server_socket],
        threads=_THREAD_COUNT,
        ident="issuespider",
        url_scheme=site_config.url.partition(":")[0],
        max_request_body_size=MAX_FILE_BYTES + (1 << 20),
        clear_untrusted_proxy_headers=False,  # `create_origin_middleware` checks them
    )
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with background.run_background_tasks():
        url, directory = site_config.url, site_config.crawls_directory
        lines = [f"issuespider is at {url}/ and keeps its crawls in {directory}"]
        if site_config.has_accounts and not User.objects.exists():
            lines.append(f"Make the administrator's account at {build_first_account_url()}")
        if site_config.has_accounts and not site_config.can_send_mail:
            lines.append(f"E-mails will be printed here, as {SMTP_VARIABLE} is not set.")
        print_message("\n".join(lines), sys.stdout)
        if site_config.options.browser and not site_config.has_accounts and _has_desktop():
            Thread(target=webbrowser.open, args=(site_config.url,), daemon=True).start()
        with suppress(KeyboardInterrupt):
            server.run()
        print_message("Stopping. Unfinished crawls resume when the server restarts.")


def _has_desktop() -> bool:
    """Without a desktop, `webbrowser` would start a text browser in the server's terminal."""
    has_display = "DISPLAY" in os.environ or "WAYLAND_DISPLAY" in os.environ
    return sys.platform in ("darwin", "win32") or has_display

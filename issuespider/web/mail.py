"""Send e-mail in threads, so that response times do not reveal which accounts exist."""

import logging
from collections.abc import Iterable
from threading import Thread

from django.core.mail import EmailMessage, send_mail
from django.core.mail.backends import console

from issuespider.web.models import User

logger = logging.getLogger(__name__)


class TerminalBackend(console.EmailBackend):
    """Prints messages without MIME encoding, whose line wrapping would break their links."""

    def write_message(self, message: EmailMessage) -> None:
        """Print the recipients, subject and plain body of `message`."""
        headers = f"To: {', '.join(message.to)}\nSubject: {message.subject}"
        print(f"{headers}\n\n{message.body}{'-' * 79}")


def notify_users(users: Iterable[User], subject: str, text: str) -> None:
    """Send `subject` and `text` to each of `users`, without blocking."""
    for user in users:
        # A request's thread is a daemon. Inheriting that would drop the message at shutdown.
        Thread(target=_send_message, args=(user.email, subject, text), daemon=False).start()


def _send_message(address: str, subject: str, text: str) -> None:
    try:
        send_mail(f"issuespider: {subject}", f"{text}\n", None, [address])
    except OSError as error:
        logger.error("The e-mail %r to %s could not be sent: %s", subject, address, error)

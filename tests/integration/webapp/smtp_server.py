"""A real SMTP server on loopback."""

import asyncio
import email.policy
from contextlib import contextmanager

from aiosmtpd.controller import Controller

from tests.support.http_server import wait_until
from tests.support.redis_server import find_free_port


class Inbox(list):
    async def handle_RCPT(self, server, session, envelope, address, options):
        if address.startswith("refused@"):
            return "550 No such mailbox"
        if address.startswith("stalled@"):
            await asyncio.Event().wait()
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        message = email.message_from_bytes(envelope.content, policy=email.policy.default)
        self.append((envelope.rcpt_tos[0], message.get_content()))
        return "250 OK"

    def wait_for_message(self, name, expected_text):
        address = f"{name}@lab.example"
        return wait_until(
            lambda: [
                text for recipient, text in self if recipient == address and expected_text in text
            ]
        )[0]


@contextmanager
def run_smtp_server(**options):
    """Yield the inbox of a server that has these aiosmtpd `options`."""
    inbox = Inbox()
    server = Controller(
        inbox, "127.0.0.1", find_free_port(), server_hostname="localhost", **options
    )
    server.start()
    inbox.url = f"smtp://127.0.0.1:{server.port}"
    try:
        yield inbox
    finally:
        server.stop()

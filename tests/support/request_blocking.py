"""Holds a crawl at a chosen page, so that a test can stop or inspect it there."""

from contextlib import contextmanager
from threading import Event


@contextmanager
def block_requests(web, should_block):
    """Delay each page for which `should_block(address)` is true, until the block exits.

    Yield the list of delayed addresses.
    """
    pages, release_event, blocked_addresses = dict(web.pages), Event(), []

    def make_handler(address, response):
        def handle_request(request):
            if should_block(address):
                blocked_addresses.append(address)
                release_event.wait()
            return response(request) if callable(response) else response

        return handle_request

    web.pages = {address: make_handler(address, page) for address, page in pages.items()}
    try:
        yield blocked_addresses
    finally:
        web.pages = pages
        release_event.set()

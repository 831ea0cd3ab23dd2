"""A synthetic web for timing crawls. Each site has a loopback address of its own (Linux)."""

import asyncio
import gzip
import multiprocessing
import random
import string
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import accumulate
from multiprocessing.synchronize import Event

import uvloop

PORT = 18080
_ANCHOR_COUNT, _OUTLINK_SHARE, _TEMPLATE_COUNT = 168, 0.2, 40
_NOT_FOUND = b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n"


@dataclass(frozen=True)
class SyntheticWeb:
    """Every front page links to all its site's pages, so depth 2 fetches the whole web."""

    page_counts: tuple[int, ...]  # pages in each site
    seed: int = 1

    @property
    def addresses(self) -> list[str]:
        return [f"127.1.{site // 250}.{site % 250 + 1}" for site in range(len(self.page_counts))]

    @property
    def seeds(self) -> list[str]:
        return [f"http://{address}:{PORT}/" for address in self.addresses]

    def build_responses(self) -> dict[tuple[str, bytes], bytes]:
        rng = random.Random(self.seed)
        templates = [_build_template(rng) for _ in range(_TEMPLATE_COUNT)]
        seeds, sites = self.seeds, range(len(self.page_counts))
        popularity = list(accumulate(1 / (site + 1) for site in sites))
        responses = {}
        for address, size in zip(self.addresses, self.page_counts, strict=True):
            paths = list(map(_build_path, range(size)))
            for path in paths:
                links = list(paths) if path == "/" else []
                for target in rng.choices(
                    sites, cum_weights=popularity, k=_ANCHOR_COUNT - len(links)
                ):
                    external_url = (
                        seeds[target] + _build_path(rng.randrange(self.page_counts[target]))[1:]
                    )
                    links.append(
                        external_url if rng.random() < _OUTLINK_SHARE else rng.choice(paths)
                    )
                fragments = rng.choice(templates)
                html = "".join(
                    fragments[index % _ANCHOR_COUNT].format(link)
                    for index, link in enumerate(links)
                )
                body = gzip.compress(f"<!doctype html><title>{path}</title>{html}".encode(), 1)
                responses[address, path.encode()] = (
                    b"HTTP/1.1 200 OK\r\nContent-Type: text/html; charset=utf-8\r\n"
                    b"Content-Encoding: gzip\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body)
                )
        return responses


def _build_path(page_id: int) -> str:
    return f"/articles/{page_id}.html" if page_id else "/"


def _build_template(rng: random.Random) -> list[str]:
    """Return the markup around each anchor of a page of about 135 kB, as real ones have it."""
    words = ["".join(rng.choices(string.ascii_lowercase, k=rng.randint(2, 9))) for _ in range(400)]

    def generate_text(word_count: int) -> str:
        return " ".join(rng.choices(words, k=word_count))

    return [
        f'<div class="{generate_text(3)}"><h3 class="{generate_text(1)}">'
        f'<a href="{{}}" title="{generate_text(3)}">'
        f"<span>{generate_text(4)}</span></a></h3>"
        f'<img src="/{generate_text(1)}.jpg" alt="{generate_text(4)}">'
        f"<p>{generate_text(35)} <em>{generate_text(2)}</em></p>"
        f'<script>track("{generate_text(40)}")</script></div>\n'
        for _ in range(_ANCHOR_COUNT)
    ]


@contextmanager
def serve_web(web: SyntheticWeb) -> Iterator[None]:
    ready = multiprocessing.Event()
    server = multiprocessing.Process(target=_run_server, args=(web, ready), daemon=True)
    server.start()
    try:
        while not ready.wait(0.1):
            if not server.is_alive():
                raise SystemExit("The benchmark's web could not be served.")
        yield
    finally:
        server.kill()
        server.join()


def _run_server(web: SyntheticWeb, ready: Event) -> None:
    responses = web.build_responses()

    async def handle_connection(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        address = writer.get_extra_info("sockname")[0]
        try:
            while request := await reader.readuntil(b"\r\n\r\n"):
                writer.write(responses.get((address, request.split(b" ", 2)[1]), _NOT_FOUND))
        except EOFError, ConnectionError:
            writer.close()

    async def serve_forever() -> None:
        server = await asyncio.start_server(handle_connection, web.addresses, PORT, backlog=1024)
        ready.set()
        await server.serve_forever()

    uvloop.run(serve_forever())

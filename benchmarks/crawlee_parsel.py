# /// script
# requires-python = ">=3.14"
# dependencies = ["crawlee[parsel]", "tldextract"]
# ///
"""The inter-actor job as a Crawlee user would write it: `python crawlee_parsel.py SEEDS OUT`.

It is at its quickest here: in memory, at full concurrency from the start, and with URLs taken
straight from the selector.
"""

import asyncio
import csv
import sys
from collections import Counter
from functools import cache
from pathlib import Path
from urllib.parse import urldefrag, urljoin, urlsplit

from crawlee import ConcurrencySettings, Request
from crawlee.crawlers import ParselCrawler, ParselCrawlingContext
from crawlee.storage_clients import MemoryStorageClient
from tldextract import TLDExtract

extract = TLDExtract(suffix_list_urls=(), cache_dir=None)
ties: Counter[tuple[str, str]] = Counter()


@cache
def get_site(host: str) -> str:
    return extract(host).top_domain_under_public_suffix or host


async def handle_page(context: ParselCrawlingContext) -> None:
    url = context.request.url
    site, internal_requests = get_site(urlsplit(url).netloc), []
    context.selector.xpath("//template").drop()  # which a browser does not show
    hrefs = dict.fromkeys(context.selector.xpath("//a/@href | //area/@href").getall())
    for link in dict.fromkeys(urldefrag(urljoin(url, href)).url for href in hrefs):
        if (target := get_site(urlsplit(link).netloc)) != site:
            ties[site, target] += 1
        elif context.request.label is None:
            internal_requests.append(Request.from_url(link, label="inner"))
    if internal_requests:
        await context.add_requests(internal_requests)


async def main(seeds: list[str]) -> None:
    crawler = ParselCrawler(
        request_handler=handle_page,
        storage_client=MemoryStorageClient(),
        concurrency_settings=ConcurrencySettings(64, 64, desired_concurrency=64),
        respect_robots_txt_file=True,
        configure_logging=False,
    )
    await crawler.run(seeds)


if __name__ == "__main__":
    seeds, out = map(Path, sys.argv[1:])
    asyncio.run(main(seeds.read_text().split()))
    core = {get_site(urlsplit(url).netloc) for url in seeds.read_text().split()}
    out.mkdir()
    with (out / "ties.csv").open("w", newline="") as file:
        rows = [(*pair, weight) for pair, weight in ties.items() if pair[1] in core]
        csv.writer(file).writerows([("source", "target", "weight"), *rows])

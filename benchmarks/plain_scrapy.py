"""The inter-actor job as a Scrapy user would write it: `python plain_scrapy.py SEEDS OUT`."""

import csv
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit

from scrapy import Request, Spider
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.http import TextResponse
from scrapy.linkextractors import LinkExtractor
from tldextract import TLDExtract

extract = TLDExtract(suffix_list_urls=(), cache_dir=None)
ties: Counter[tuple[str, str]] = Counter()


def get_site(url: str) -> str:
    return extract(url).top_domain_under_public_suffix or urlsplit(url).netloc


class PlainSpider(Spider):
    name = "plain"
    links = LinkExtractor()

    def parse(self, response: TextResponse) -> Iterator[Request]:
        site = get_site(response.url)
        response.xpath("//template").drop()  # which a browser does not show
        for link in self.links.extract_links(response):
            target = get_site(link.url)
            if target != site:
                ties[site, target] += 1
            elif response.meta["depth"] == 0 and link.url != response.url:
                yield Request(link.url)


if __name__ == "__main__":
    seeds, out = map(Path, sys.argv[1:])
    process = AsyncCrawlerProcess(
        {
            "CONCURRENT_REQUESTS": 64,
            "DOWNLOAD_DELAY": 0,
            "ROBOTSTXT_OBEY": True,
            "LOG_LEVEL": "WARNING",
            "TELNETCONSOLE_ENABLED": False,
        }
    )
    process.crawl(PlainSpider, start_urls=seeds.read_text().split())
    process.start()
    core = set(map(get_site, seeds.read_text().split()))
    out.mkdir()
    with (out / "ties.csv").open("w", newline="") as file:
        rows = [(*pair, weight) for pair, weight in ties.items() if pair[1] in core]
        csv.writer(file).writerows([("source", "target", "weight"), *rows])

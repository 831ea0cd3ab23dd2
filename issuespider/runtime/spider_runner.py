"""Runs a spider in this process, for commands that need the spider's result."""

from collections.abc import Mapping
from typing import Any

from scrapy import Spider
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.settings import Settings


def build_project_settings(overrides: Mapping[str, Any]) -> Settings:
    settings = Settings()
    settings.setmodule("issuespider.settings")
    settings.setdict(dict(overrides), "cmdline")
    return settings


def run_spider[T: Spider](spider_class: type[T], settings: Settings, **options: Any) -> T:
    """Run `spider_class` with `settings` and the arguments `options`. Return the spider."""
    process = AsyncCrawlerProcess(settings)
    crawler = process.create_crawler(spider_class)
    task = process.crawl(crawler, **options)
    process.start()
    task.result()
    assert isinstance(crawler.spider, spider_class)
    return crawler.spider

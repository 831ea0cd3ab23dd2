"""Scrapy feed exports (`-O links.csv`), with one row per link."""

from collections.abc import Iterator
from typing import Any

from scrapy.exporters import CsvItemExporter
from scrapy.settings import BaseSettings

from exports.output.csv_escaping import escape_formula
from issuespider.items import LinkItem, PageItem


class SafeCsvItemExporter(CsvItemExporter):
    """Escapes values that a spreadsheet would evaluate as formulas."""

    def serialize_field(self, field: Any, name: str, value: Any) -> Any:
        return escape_formula(super().serialize_field(field, name, value))


def iter_all_links(item: object) -> Iterator[LinkItem]:
    if isinstance(item, PageItem):
        yield from item.links


def iter_new_links(item: object) -> Iterator[LinkItem]:
    """Yield the links of `item`, unless an earlier run already appended them to the feed."""
    if isinstance(item, PageItem) and not item.resumed:
        yield from item.links


def configure_link_feeds(settings: BaseSettings) -> None:
    """Make each feed in `settings` export links, unless it has its own `item_processor`."""
    feeds = settings.getdict("FEEDS")
    for uri, options in feeds.items():
        if not (
            {"mode", "overwrite"} & options.keys() or settings["FEED_MODE"] or "://" in str(uri)
        ):
            options["mode"] = "append"  # Scrapy's default for a file, without its warning
        mode = options.get("mode", settings["FEED_MODE"])
        is_appending = mode == "append" or options.get("overwrite") is False
        options.setdefault("item_processor", iter_new_links if is_appending else iter_all_links)
    settings.set("FEEDS", feeds, settings.getpriority("FEEDS") or "spider")

"""Scrapy's settings. Any of them can be changed with `-s NAME=value`."""

import os
from importlib.util import find_spec

from scrapy.settings import default_settings

BOT_NAME = "issuespider"
SPIDER_MODULES = ["issuespider.spiders"]
COMMANDS_MODULE = "issuespider.commands"

# The parent directory of crawls that have no `out` option.
CRAWLS_DIR = os.environ.get("ISSUESPIDER_CRAWLS_DIR", "crawls")
# Timeout in seconds for a local network outage. 0 attributes every error to the remote host.
NETWORK_PATIENCE = 600
NAME_SERVERS: list[str] = []  # empty: use the system's DNS servers
# From the environment, a password stays out of `ps` and scrapyd's log.
REDIS_URL = os.environ.get("ISSUESPIDER_REDIS_URL")

ROBOTSTXT_OBEY = True
CONCURRENT_REQUESTS = 2048  # concurrent visits per process, each with one request at a time
DOWNLOAD_TIMEOUT = 30
DOWNLOAD_MAXSIZE = 16 * 1024 * 1024
RETRY_TIMES = 2
# Seconds for which a transient error is retried, after the immediate retries.
RETRY_WINDOW = os.environ.get("ISSUESPIDER_RETRY_WINDOW", "35")
RENDER_TABS = 8  # concurrent pages in each process's browser
RENDER_TIMEOUT = 15  # seconds for a page's scripts, excluding the time of their requests
# No Accept-Language, so that a site responds in its default language.
DEFAULT_REQUEST_HEADERS = {"Accept": "text/html,application/xhtml+xml,*/*;q=0.8"}

LOG_LEVEL = "WARNING"
LOG_VERSIONS: list[str] = []
FEED_EXPORT_ENCODING = "utf-8"
FEED_EXPORTERS = {"csv": "issuespider.feeds.SafeCsvItemExporter"}

TWISTED_REACTOR_ENABLED = False
ASYNCIO_EVENT_LOOP = "uvloop.Loop" if find_spec("uvloop") else None  # no build for Windows
DOWNLOADER = "issuespider.downloader.ItemFirstDownloader"
DOWNLOAD_HANDLERS = {
    **dict.fromkeys([*default_settings.DOWNLOAD_HANDLERS_BASE, "ftps"]),
    **dict.fromkeys(["http", "https"], "issuespider.sources.http.download_handler.WebHandler"),
}
RESPONSE_MAX_ACTIVE_SIZE = 0  # a response is dropped as soon as it is parsed

# Set in the _BASE settings, so that a user's `-s DOWNLOADER_MIDDLEWARES=...` extends them.
ITEM_PIPELINES_BASE = {  # before the range 0 to 1000, which users' pipelines take by convention
    "issuespider.pipelines.RedisReportPipeline": -3000,
    "issuespider.pipelines.WarcPipeline": -2000,
    "issuespider.pipelines.PageStorePipeline": -1000,
}
SPIDER_MIDDLEWARES_BASE: dict[str, int] = {}
# Workers implement robots.txt, rate limits, retries and redirects themselves.
DOWNLOADER_MIDDLEWARES_BASE = {"scrapy.downloadermiddlewares.httpproxy.HttpProxyMiddleware": 750}
# Not the telnet console or the remote control: both open a port that runs Python.
EXTENSIONS_BASE = {
    "scrapy.extensions.corestats.CoreStats": 0,
    "scrapy.extensions.closespider.CloseSpider": 0,
    "scrapy.extensions.feedexport.FeedExporter": 0,
}

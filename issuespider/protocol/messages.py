"""The records that pass between a lead and its workers. They are JSON, and validated on arrival."""

from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from analysis.records import Page, Robots, Url
from analysis.rules.site_rules import METHOD_VERSION, SiteRules, load_default_rules
from analysis.text.classifier import Model
from analysis.traversal.site_traversal import Visit
from analysis.urls.canonicalization import Grouping

MAX_IDLE_SECONDS = 1e6

Seconds = Annotated[float, Meta(ge=0, le=1e9)]


class SiteFilterConfig(Struct, frozen=True, forbid_unknown_fields=True):
    """A census's tests. Workers give each page its traits, and the lead judges by them."""

    keywords: tuple[str, ...] = ()
    model: Model | None = None
    reject_model: Model | None = None


class WorkerConfig(Struct, frozen=True, forbid_unknown_fields=True):
    """All that a worker needs to know of a crawl."""

    version: str
    user_agent: Annotated[str, Meta(pattern=r"^[ -~]{1,1000}\Z")]
    delay: Seconds
    sites: Grouping = "host"
    exclusions: tuple[str, ...] = ()
    splits: tuple[str, ...] = ()
    site_rules: SiteRules = msgspec.field(default_factory=load_default_rules)
    method_version: int = METHOD_VERSION
    captures: tuple[str, ...] = ()  # the seeds that are in a web archive
    read_documents: bool = False
    allow_private: bool = False
    record: bool = False
    keep_text: bool = False
    link_context: bool = False  # describe every link, and say where it stands in the text
    render: bool = False
    render_shells: bool = False  # render only the pages that need it
    site_filter: SiteFilterConfig | None = None
    robots: bool = True
    check_network: bool = True
    timeout: Annotated[float, Meta(gt=0, le=3600)] = 30
    retries: Annotated[int, Meta(ge=0, le=10)] = 2
    max_bytes: Annotated[int, Meta(ge=1, le=1 << 30)] = 16 << 20


class RateLimitState(Struct, frozen=True):
    """When a host may next be asked. Spans, not times, as machines' clocks differ."""

    idle_seconds: Seconds = MAX_IDLE_SECONDS  # since its last request
    wait_seconds: Seconds = 0  # what is left of a wait that it asked for


class FetchTask(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True, tag=True):
    """A visit, with what the worker cannot know."""

    id: str
    visit: Visit
    rate_limit: RateLimitState = RateLimitState()
    pages: tuple[Page, ...] = ()
    robots: tuple[Robots, ...] = ()
    probe_origins: tuple[Url, ...] = ()  # origins that have answered, to test the network by
    delay: Seconds | None = None  # instead of the crawl's
    slot_count: Annotated[int, Meta(ge=1)] = 1  # how many orders share the host's Crawl-delay
    failed_urls: frozenset[str] = frozenset()  # being retried, so each gets a single attempt
    is_single_page: bool = False
    robots_url: Url | None = None  # fetch only this, for a site whose robots.txt redirects here


class PageReport(Struct, frozen=True, omit_defaults=True, tag=True):
    task_id: str
    page: Page
    level: int = 0
    pending_count: int = 0
    warc: bytes = b""  # gzipped records, made by the worker to spare the lead
    is_transient: bool = False  # the request failed, and a retry may succeed
    seconds: Seconds = 0  # the duration of the request, with its immediate retries
    disallowed_by: Url | None = (
        None  # the robots.txt that the page was derived from, with no request
    )
    is_lookup: bool = False


class RobotsReport(Struct, frozen=True, omit_defaults=True, tag=True):
    task_id: str
    robots: Robots
    warc: bytes = b""
    is_transient: bool = False
    seconds: Seconds = 0


class TaskResult(Struct, frozen=True, tag=True):
    """The end of an order. Whether the visit is complete is for the lead's store to say."""

    task_id: str
    rate_limit: RateLimitState = RateLimitState(idle_seconds=0)
    required_robots_url: Url | None = None
    outage_reason: str = ""  # why the worker's own network failed
    error_traceback: str = ""  # the traceback of a fault in our code


Report = PageReport | RobotsReport | TaskResult

encode_message = msgspec.json.Encoder().encode
decode_config = msgspec.json.Decoder(WorkerConfig).decode
decode_task = msgspec.json.Decoder(FetchTask).decode

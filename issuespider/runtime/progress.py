"""Progress counters and remaining-time estimates of a crawl."""

import time
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import contextmanager

from analysis.records import Page
from analysis.traversal.crawl_plan import Batch
from analysis.traversal.site_traversal import Check, Visit
from analysis.urls.scope import Scope
from issuespider.protocol.host_leases import RateLimitPolicy
from issuespider.runtime.crawl_preview import Preview

_RATE_WINDOW_SECONDS = 20
_MAX_RECENT_PAGES = 8
_SLOW_AUDIT_SECONDS = 3600
_STAGE_LABELS: dict[Check | None, str] = {
    Check.EXTERNAL: "Other sites",
    Check.SITEMAP: "Sitemaps",
    Check.LISTED: "Pages in the sitemap only",
}


class RateCounter:
    """A counter with its growth rate over a sliding window."""

    def __init__(self, count: int = 0) -> None:
        self.count = count
        self._samples = deque([(time.monotonic(), count)])

    def measure_rate(self) -> float:
        now = time.monotonic()
        self._samples.append((now, self.count))
        while now - self._samples[1][0] > _RATE_WINDOW_SECONDS:
            self._samples.popleft()
        sample_time, sample_count = self._samples[0]
        return (self.count - sample_count) / max(now - sample_time, 0.001)


class Progress:
    def __init__(self, delay: float) -> None:
        self._delay = delay
        self.round = self.round_count = self.site_count = self.completed_site_count = 0
        self.page_counter = RateCounter()
        self.error_message = self.hint = ""
        self.recent_pages: deque[tuple[str, str]] = deque(maxlen=_MAX_RECENT_PAGES)
        self.preview = Preview()
        self._offline_since: float | None = None
        self._backoff_count = 0
        self._is_lookup = False
        self._batch_page_count = 0
        self._pending_counts: dict[str, int] = {}  # queued pages by site
        self._page_quotas: dict[str, int] = {}  # of sites whose first links are not counted yet
        self._crawl_delays: dict[str, float] = {}  # from robots.txt, by site

    def begin_batch(self, batch: Batch) -> None:
        self._page_quotas = {v.site: v.new_page_quota for v in batch.visits if v.depth > 1}
        if batch.round != self.round:
            self.site_count = self.completed_site_count = self._batch_page_count = 0
        self.round, self.round_count = batch.round, batch.round_count
        self.site_count += len(batch.visits)
        self._is_lookup = any(visit.is_lookup for visit in batch.visits)

    def record_page(self, page: Page, pending_count: int, scope: Scope) -> None:
        """Count a fetched `page`. `pending_count` is the queue length before it was parsed.

        The queue is empty at a site's first page, so its internal links are counted instead.
        """
        address = scope.get_address(page.url)
        if page.links and (quota := self._page_quotas.pop(address.site, 0)):
            targets = (scope.get_address(link.url) for link in page.links)
            internal_pages = {target.page for target in targets if target.site == address.site}
            pending_count = min(pending_count + len(internal_pages - {address.page}), quota - 1)
        if page.crawl_delay:
            self._crawl_delays[address.site] = page.crawl_delay
        self.count_page(address.site, pending_count)

    def count_page(self, site: str, pending_count: int) -> None:
        self.page_counter.count += 1
        self._batch_page_count += 1
        self._pending_counts[site] = pending_count
        self._offline_since, self.error_message = None, ""

    def finish_visit(self, visit: Visit) -> None:
        self.completed_site_count += 1
        self._pending_counts.pop(visit.site, None)

    @contextmanager
    def track_backoff(self) -> Iterator[None]:
        """Count a visit as waiting for a retry while the block runs."""
        self._backoff_count += 1
        try:
            yield
        finally:
            self._backoff_count -= 1

    def format_status(self, estimate: str) -> str:
        """Return the end of the progress line: any outage or retries, and else `estimate`."""
        retries = f"{self._backoff_count:,} waiting for a retry" if self._backoff_count else ""
        return self.error_message or ", ".join(filter(None, [retries, estimate]))

    def record_outage(self, reason: str) -> float:
        """Record a local network outage with `reason`. Return its duration in seconds."""
        self._offline_since = self._offline_since or time.monotonic()
        self.error_message = f"waiting for the network: {reason}"
        return time.monotonic() - self._offline_since

    def estimate_remaining_seconds(self) -> float | None:
        """Return the round's remaining seconds, bound by the busiest host or by throughput."""
        started_count = self.completed_site_count + len(self._pending_counts)
        rate = self.page_counter.measure_rate()
        if not (started_count and rate):
            return None
        pending_count = sum(self._pending_counts.values())
        unstarted_count = max(self.site_count - started_count, 0)
        unstarted_pages = unstarted_count * (self._batch_page_count + pending_count) / started_count
        host_seconds: dict[str, float] = defaultdict(float)  # a host's sites are sequential
        for site, page_count in self._pending_counts.items():
            delay = max(self._delay, self._crawl_delays.get(site, 0))
            host_seconds[site.partition("/")[0]] += page_count * delay
        return max(self._delay, (pending_count + unstarted_pages) / rate, *host_seconds.values())

    def format_line(self) -> str:
        seconds = self.estimate_remaining_seconds()
        estimate = "" if seconds is None else f"about {format_duration(seconds)} left in this round"
        parts = (
            f"Round {self.round} of {self.round_count}",
            "checking links for redirects" if self._is_lookup else "",
            f"{self.completed_site_count:,} of {self.site_count:,} sites",
            f"{self.page_counter.count:,} pages",
            self.format_status(estimate),
        )
        return ", ".join(filter(None, parts))


class AuditProgress(Progress):
    """Counts the URLs of one depth level, in `site_count` and `completed_site_count`."""

    def __init__(self, delay: float, rate_limit_policy: RateLimitPolicy) -> None:
        super().__init__(delay)
        self._rate_limit_policy = rate_limit_policy
        self._min_seconds = 0.0
        self._finished_url_count = 0
        self._stage = ""

    def begin_batch(self, batch: Batch) -> None:
        policy = self._rate_limit_policy
        seconds_by_host: dict[str, float] = defaultdict(float)
        for visit in batch.visits:
            delay = self._delay if (visit_delay := policy.get_delay(visit)) is None else visit_delay
            seconds_by_host[visit.host] += len(visit.starts) * delay / policy.get_slot_count(visit)
        self._min_seconds = max(seconds_by_host.values())
        self.site_count = sum(len(visit.starts) for visit in batch.visits)
        self.completed_site_count = self._finished_url_count = self._batch_page_count = 0
        self._stage = _STAGE_LABELS.get(batch.visits[0].check) or f"Depth {batch.round - 1}"
        total_seconds = batch.expected_page_count * self._delay / policy.internal_slot_count
        if total_seconds > _SLOW_AUDIT_SECONDS and not self.hint:
            self.hint = (
                f"At this rate the {batch.expected_page_count:,} URLs known so far take "
                f"{format_duration(total_seconds)}. If the site is yours, press Ctrl-C and resume "
                "with delay=0 and concurrency=8."
            )

    def count_page(self, site: str, pending_count: int) -> None:
        super().count_page("", 0)
        self.completed_site_count = min(
            max(self._batch_page_count, self._finished_url_count), self.site_count
        )

    def finish_visit(self, visit: Visit) -> None:
        self._finished_url_count += len(visit.starts)

    def format_line(self) -> str:
        pending_count = self.site_count - self.completed_site_count
        rate = self.page_counter.measure_rate()
        seconds = max(
            self._min_seconds * pending_count / max(self.site_count, 1),
            pending_count / rate if rate else 0,
        )
        estimate = f"about {format_duration(seconds)} left of these"
        return (
            f"{self._stage or 'Depth 0'}, {self.completed_site_count:,} of {self.site_count:,} "
            f"addresses, {self.page_counter.count:,} in all, {self.format_status(estimate)}"
        )


class BatchProgress(Progress):
    """Counts the sites of all batches, against their upper bound."""

    def __init__(self, delay: float, unit: str = "sites") -> None:
        super().__init__(delay)
        self._unit = unit
        self._batch_number = 1

    def begin_batch(self, batch: Batch) -> None:
        self._batch_number, self.site_count = batch.round, batch.expected_page_count

    def count_page(self, site: str, pending_count: int) -> None:
        super().count_page("", 0)

    def format_line(self) -> str:
        page_rate = self.page_counter.measure_rate()
        rate = page_rate * self.completed_site_count / max(self.page_counter.count, 1)
        seconds = max(self.site_count - self.completed_site_count, 0) / rate if rate else 0
        # A new site's first page is requested one delay after its robots.txt.
        estimate = f"up to {format_duration(seconds + self._delay)} left" if rate else ""
        sites = f"{self.completed_site_count:,} of at most {self.site_count:,} {self._unit}"
        status = self.format_status(estimate)
        parts = f"Wave {self._batch_number}", sites, f"{self.page_counter.count:,} pages", status
        return ", ".join(filter(None, parts))


def format_duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"

"""The retry schedule at its default window, on a simulated clock."""

from types import SimpleNamespace

import pytest

from analysis.records import Outcome, Page
from analysis.urls.scope import Scope
from issuespider.coordinator import retry_schedule
from issuespider.protocol.messages import PageReport

WINDOW_SECONDS = 35


def simulate_visit(monkeypatch, urls, get_outcome):
    """Request `urls`, one per second, like the coordinator. Return outcomes and elapsed time."""
    clock = SimpleNamespace(now=0)
    monkeypatch.setattr(retry_schedule, "time", SimpleNamespace(monotonic=lambda: clock.now))
    schedule, stored = retry_schedule.RetrySchedule(WINDOW_SECONDS, Scope()), {}
    while True:
        for url in urls:
            if url in stored or any(page.url == url for page in schedule.pages):
                continue
            outcome = get_outcome(url, clock.now)
            clock.now += 1
            page = Page(url, outcome, 200 if outcome is Outcome.READ else 0)
            report = PageReport("", page, is_transient=outcome is not Outcome.READ, seconds=1)
            stored |= {
                final.page.url: final.page.outcome for final in schedule.filter_report(report)
            }
        if not schedule.is_pending:
            return stored, clock.now
        clock.now += schedule.get_backoff()
        schedule.release_failures()


@pytest.mark.parametrize("page_count", [1, 3, 100])
@pytest.mark.parametrize("outage_start", [0, 2, 50])
def test_an_outage_of_30_seconds_loses_no_page(monkeypatch, page_count, outage_start):
    def get_outcome(url, now):
        return Outcome.TIMEOUT if 0 <= now - outage_start <= 30 else Outcome.READ

    urls = [f"http://a.org/{index}" for index in range(page_count)]
    stored, _ = simulate_visit(monkeypatch, urls, get_outcome)
    assert stored == dict.fromkeys(urls, Outcome.READ)


def test_many_permanent_errors_share_one_window(monkeypatch):
    def get_outcome(url, now):
        return Outcome.TIMEOUT if int(url.rpartition("/")[2]) % 2 else Outcome.READ

    urls = [f"http://a.org/{index}" for index in range(200)]
    stored, seconds = simulate_visit(monkeypatch, urls, get_outcome)
    assert stored == {url: get_outcome(url, 0) for url in urls}
    assert seconds <= 200 + 100 + WINDOW_SECONDS  # each error is requested about once more


def test_a_closed_port_is_final_once_the_other_scheme_serves_the_page(monkeypatch):
    def get_outcome(url, now):
        return Outcome.NO_CONNECTION if url.startswith("https:") else Outcome.READ

    stored, seconds = simulate_visit(monkeypatch, ["https://a.org/", "http://a.org/"], get_outcome)
    assert (list(stored.values()), seconds) == ([Outcome.NO_CONNECTION, Outcome.READ], 2)

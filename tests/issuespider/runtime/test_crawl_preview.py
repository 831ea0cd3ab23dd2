import asyncio
import random
import tracemalloc
from collections import Counter
from contextlib import suppress

from analysis.options.network import NetworkOptions
from analysis.records import Outcome, Page
from analysis.traversal.site_traversal import KnownPages, traverse_site
from analysis.urls.scope import Scope
from issuespider.runtime import terminal, top_sites
from issuespider.runtime.crawl_preview import Preview, PreviewBuilder
from issuespider.runtime.progress import Progress
from issuespider.runtime.top_sites import TopSiteCounter
from issuespider.web.jobs.commands import has_error
from tests.support.in_memory_site import make_html_response

OPTIONS = NetworkOptions(seeds=())


def test_counts_match_exact_counts_for_repeated_ties_in_any_order():
    rng = random.Random(1)
    ties = [(f"s{rng.randrange(30)}", f"s{int(rng.expovariate(0.2))}") for _ in range(300)]
    counter = TopSiteCounter(Scope(), OPTIONS)
    for tie_count, (source, target) in enumerate(ties, 1):
        counter.record_ties(source, [target])
        counts = Counter(tie[1] for tie in set(ties[:tie_count]) if tie[0] != tie[1])
        expected = sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:10]
        assert counter.list_top_sites() == expected


def test_memory_is_bounded_and_a_site_first_linked_late_is_ranked(monkeypatch):
    monkeypatch.setattr(top_sites, "_RETAINED_SITE_COUNT", 100)
    counter = TopSiteCounter(Scope(), OPTIONS)
    tracemalloc.start()
    for index in range(2000):
        rare_sites = [f"rare{index}-{suffix}" for suffix in range(10)]
        counter.record_ties(f"s{index}", ["early" if index < 800 else "late", *rare_sites])
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak_bytes < 100_000  # the 20,000 names alone take 1 MB
    (first_site, first_count), (second_site, second_count), *_ = counter.list_top_sites()
    assert (first_site, second_site) == ("late", "early")
    assert 1190 <= first_count <= 1200
    assert 790 <= second_count <= 800


def test_failed_seeds_are_sanitized_limited_and_found_if_received_during_a_flush():
    scope, seeds = Scope(), tuple(f"http://s{index}.org/" for index in range(13))
    stored_pages, queued_pages = KnownPages(scope), []
    responses = [Page(url, Outcome.BROKEN_RESPONSE, detail="\x1b[2J\nError: x") for url in seeds]
    responses[0] = Page(seeds[0], **make_html_response("a.org"))

    def replay_visit(visit):
        try:
            return next(traverse_site(visit, scope, stored_pages))
        except StopIteration as stop_iteration:
            return stop_iteration.value

    async def flush_reports():
        while queued_pages:
            stored_pages.add_page(queued_pages.pop())
        while responses:
            queued_pages.append(responses.pop())
            builder.record_response(queued_pages[-1])

    builder = PreviewBuilder(scope, NetworkOptions(seeds=seeds), replay_visit, flush_reports)
    assert asyncio.run(builder.build_preview()) == Preview()
    preview = asyncio.run(builder.build_preview())
    assert preview.failed_seed_count == 12
    assert preview.failed_seeds == tuple((url, "dead: [2J Error: x") for url in seeds[1:11])
    assert asyncio.run(builder.build_preview()) == preview


def test_log_gets_only_changed_previews_at_growing_intervals(monkeypatch, capsys):
    progress, intervals = Progress(0), []
    first = Preview((("a.org", 1200), ("b.org", 3)), (("http://c.org/", "dead: Error: x"),), 2)
    previews = [Preview(), first, first, Preview((("d.org", 1),))]

    async def advance_clock(seconds):
        if not previews:
            raise asyncio.CancelledError
        intervals.append(seconds)
        progress.preview = previews.pop(0)

    monkeypatch.setattr(asyncio, "sleep", advance_clock)
    with suppress(asyncio.CancelledError):
        asyncio.run(terminal._print_previews(progress))
    assert intervals == [15, 45, 180, 720]
    log_text = capsys.readouterr().err
    assert log_text.splitlines() == [
        "Failed seeds: 2, of which the first 1 are",
        "  http://c.org/  dead: Error: x",
        "Most linked so far, by the number of linking sites",
        "  1,200  a.org",
        "      3  b.org",
        "Most linked so far, by the number of linking sites",
        "  1  d.org",
    ]
    assert not has_error(log_text)
    assert has_error(f"{log_text}Error: Disk full.")

"""A worker executes tasks against any implementation of PageSource."""

import asyncio
from types import SimpleNamespace

from scrapy import Request
from scrapy.http import Response

from analysis.records import Outcome
from analysis.traversal.site_traversal import Visit
from issuespider.protocol.frontier import Job
from issuespider.protocol.messages import FetchTask, WorkerConfig
from issuespider.protocol.page_source import FetchError, PageSource, SourceClient
from issuespider.worker.site_fetcher import SiteFetcher
from tests.support.http_server import make_page


class InMemoryClient(SourceClient):
    async def fetch_response(self, url, max_bytes, request_kind=None):
        if url != "http://a.org/":
            raise FetchError(Outcome.MISSING, "not in memory")
        body = make_page("/missing") + "<script>0</script>"
        return Response(url, body=body.encode(), request=Request(url))

    def get_fetch_time(self, url):
        return 1000


class InMemorySource(PageSource):
    def create_client(self, lease):
        return InMemoryClient()


def test_source_with_only_the_abstract_methods_serves_a_task():
    reports = []

    async def send_report(report):
        reports.append(report)

    job = Job(WorkerConfig("0", "agent", delay=0, render=True))
    task = FetchTask("1", Visit("a.org", ("http://a.org/",), 2, 10, 10))
    lease = SimpleNamespace(job=job, task=task, send_report=send_report)
    asyncio.run(SiteFetcher(lease, InMemorySource()).execute_task())
    _, home_page, missing_page = (getattr(report, "page", None) for report in reports)
    assert (home_page.outcome, home_page.time) == (Outcome.READ, 1000)
    assert "cannot render" in home_page.notes[0][0]
    assert (missing_page.url, missing_page.outcome) == ("http://a.org/missing", Outcome.MISSING)

import csv
import json
import re

from tests.support.http_server import MockResponse, make_page
from tests.support.process_runner import run_crawl
from tests.support.sample_sites import ISSUE_WEB, SEEDS

PIPELINE_SOURCE = """
import asyncio, json
from itemadapter import ItemAdapter

class RecordingPipeline:
    def process_item(self, item):
        with open({path!r}, "a") as file:
            print(type(item).__name__, getattr(item, "url", None) or item.target_url, file=file)
        return item

class SlowPipeline:
    active_count = 0

    @classmethod
    def from_crawler(cls, crawler):
        pipeline = cls()
        pipeline.crawler = crawler
        return pipeline

    async def process_item(self, item):
        stored_page = self.crawler.spider.crawl.store.load_page(item.url)
        self.active_count += 1
        row = [list(ItemAdapter(item)), stored_page.url, stored_page.status, self.active_count]
        await asyncio.sleep(0.02)
        self.active_count -= 1
        with open({path!r}, "a") as file:
            print(json.dumps(row), file=file)
        return item

class FailingPipeline:
    def process_item(self, item):
        raise ValueError("mine")
"""


def install_pipeline(tmp_path, class_name):
    """Write the pipeline module to `tmp_path`; return crawl options that enable `class_name`."""
    (tmp_path / "mine.py").write_text(PIPELINE_SOURCE.format(path=str(tmp_path / "items.txt")))
    return {
        "env": {"PYTHONPATH": str(tmp_path)},
        "settings": {"ITEM_PIPELINES": json.dumps({f"mine.{class_name}": 300})},
        "seeds": "c.org f.org",
    }


def test_feeds_have_one_row_per_link_and_csv_escapes_formulas(web, out, tmp_path):
    web.pages |= {
        "a.org/": '<a href="http://b.org/">=1+1</a>',
        "b.org/": make_page("http://c.org/"),
    }
    feeds = "-O", tmp_path / "links.csv", "-O", tmp_path / "links.jsonl"
    run = run_crawl("interactor", out, *feeds, seeds="a.org b.org", proxy=web.proxy)
    with (tmp_path / "links.csv").open() as file:
        rows = sorted((row["target_url"], row["text"]) for row in csv.DictReader(file))
    assert rows == [("http://b.org/", "'=1+1"), ("http://c.org/", "to http://c.org/")]
    assert run.read_table("links")[0]["text"] == "'=1+1"
    lines = (tmp_path / "links.jsonl").read_text().splitlines()
    assert {json.loads(line)["text"] for line in lines} == {"=1+1", "to http://c.org/"}


def test_custom_pipeline_receives_page_and_link_items(web, out, tmp_path):
    web.pages |= ISSUE_WEB
    options = install_pipeline(tmp_path, "RecordingPipeline")
    run = run_crawl("interactor", out, proxy=web.proxy, link_items="true", **options)
    items = (tmp_path / "items.txt").read_text().splitlines()
    assert {"PageItem http://c.org/", "LinkItem http://e.gov/"} <= set(items)
    assert len(items) == 2 + 4
    assert run.ties == {("c.org", "f.org"): 1, ("f.org", "c.org"): 1}


def test_a_slow_pipeline_receives_each_final_page_once_after_the_store(web, out, tmp_path):
    paths = [f"/{index}" for index in range(150)]  # more than the item queue holds
    failures = [MockResponse(status=500)] * 3  # the request and its immediate retries
    web.pages |= {
        "c.org/robots.txt": "User-agent: *\nAllow: /",
        "c.org/": make_page(*paths),
        "c.org/*": make_page("http://f.org/"),
        "f.org/": lambda _: failures.pop() if failures else make_page("http://c.org/"),
    }
    options = install_pipeline(tmp_path, "SlowPipeline")
    options["settings"] |= {"CONCURRENT_ITEMS": 3, "RETRY_WINDOW": 20, "LOG_LEVEL": "INFO"}
    run = run_crawl("interactor", out, proxy=web.proxy, max_pages_per_site=200, **options)
    rows = map(json.loads, (tmp_path / "items.txt").read_text().splitlines())
    field_names, urls, statuses, active_counts = zip(*rows, strict=True)
    expected_urls = ["http://f.org/", *(f"http://c.org{path}" for path in ["/", *paths])]
    assert sorted(urls) == sorted(expected_urls)
    assert (set(statuses), failures, max(active_counts)) == ({200}, [], 3)
    assert {" ".join(names) for names in field_names} == {
        "url site status outcome content_type title links resumed"
    }
    assert f"'item_scraped_count': {len(expected_urls)}," in run.stderr


def test_scrapy_counts_the_pages_of_a_crawl_with_no_consumer(web, out):
    web.pages |= ISSUE_WEB
    settings = {"LOG_LEVEL": "INFO"}
    run = run_crawl("interactor", out, seeds="c.org f.org", proxy=web.proxy, settings=settings)
    assert re.findall(r"issuespider\.pipelines\.(\w+)", run.stderr) == [
        "WarcPipeline",
        "PageStorePipeline",
    ]
    assert "'item_scraped_count': 2," in run.stderr
    assert "'finish_reason': 'finished'" in run.stderr


def test_the_page_store_pipeline_cannot_be_disabled(web, out):
    settings = {"ITEM_PIPELINES": json.dumps({"issuespider.pipelines.PageStorePipeline": None})}
    run = run_crawl(
        "interactor", out, seeds="c.org f.org", proxy=web.proxy, settings=settings, expect=1
    )
    assert "must not disable issuespider.pipelines.PageStorePipeline" in run.stderr
    assert not web.requests


def test_a_crawl_with_worker_processes_runs_without_uvloop(web, out, tmp_path):
    web.pages |= ISSUE_WEB
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.modules['uvloop'] = None")
    web.latency = 0.5  # so that the child process starts before the crawl ends
    options = {"seeds": SEEDS, "workers": 2, "env": {"PYTHONPATH": str(tmp_path)}}
    run = run_crawl("colink", out, proxy=web.proxy, settings={"CONCURRENT_REQUESTS": 1}, **options)
    assert run.core == ["f.org", "e.gov"]
    assert "Traceback" not in run.stderr


def test_failing_pipeline_reports_an_error_and_retains_the_results(web, out, tmp_path):
    web.pages |= ISSUE_WEB
    run = run_crawl(
        "interactor",
        out,
        proxy=web.proxy,
        expect=1,
        **install_pipeline(tmp_path, "FailingPipeline"),
    )
    assert "a pipeline failed on 2 items" in run.stderr
    assert len(run.ties) == 2


def test_scrapy_settings_override_the_defaults(web, out):
    web.pages |= ISSUE_WEB | {"c.org/robots.txt": "User-agent: *\nDisallow: /"}
    settings = {"USER_AGENT": "mine", "ROBOTSTXT_OBEY": "False", "DOWNLOAD_DELAY": 0.3}
    run_crawl(
        "interactor", out, seeds="c.org e.gov", proxy=web.proxy, settings=settings, delay=None
    )
    assert set(web.count_requests()) == {"c.org/", "e.gov/", "e.gov/more", "d.com/report", "f.org/"}
    assert {request.headers["User-Agent"] for request in web.requests} == {"mine"}
    assert "0.3 s" in (out / "report.html").read_text()

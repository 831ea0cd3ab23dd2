"""Deploy to a real scrapyd."""

import json
from pathlib import Path

import pytest

from tests.integration.distributed.conftest import OPTIONS, PAGES
from tests.support.process_runner import CommandResult, build_environment
from tests.support.sample_sites import ISSUE_WEB
from tests.support.scrapyd_server import run_scrapyd


@pytest.fixture
def scrapyd(tmp_path, web, redis):
    with run_scrapyd(
        tmp_path, build_environment(web.proxy, ISSUESPIDER_REDIS_URL=redis.url)
    ) as server:
        yield server


def test_cancelled_job_resumes_to_the_same_result(scrapyd, tmp_path, web, baseline_tables):
    web.pages |= PAGES
    web.latency = 0.2
    worker_job = scrapyd.schedule_job("worker", allow_private="true", workers=2)
    options = OPTIONS | {"seeds": " ".join(OPTIONS["seeds"]), "delay": 0, "allow_private": "true"}
    job = scrapyd.schedule_job("colink", **options)
    web.wait_for_requests(50)
    scrapyd.cancel_job(job)
    scrapyd.wait_for_job(job)
    log_directory, crawl_directory = tmp_path / "logs/issuespider", Path(tmp_path, "crawls", job)
    assert "Stopped, with its pages kept" in (log_directory / f"colink/{job}.log").read_text()
    assert not (crawl_directory / "report.html").exists()

    web.latency = 0
    resumed_job = scrapyd.schedule_job("colink", out=f"crawls/{job}", **options)
    invalid_job = scrapyd.schedule_job("snowball", seeds="a.org", degres=1)
    scrapyd.wait_for_job(resumed_job)
    scrapyd.wait_for_job(invalid_job)
    assert CommandResult(0, "", "", crawl_directory).tables == baseline_tables
    assert (
        f"Report: {crawl_directory / 'report.html'}"
        in (log_directory / f"colink/{resumed_job}.log").read_text()
    )
    assert "Did you mean degrees?" in (log_directory / f"snowball/{invalid_job}.log").read_text()
    scrapyd.cancel_job(worker_job)
    scrapyd.wait_until_running(0)
    assert "Serving crawl" in (log_directory / f"worker/{worker_job}.log").read_text()


def test_the_documented_steps_run_the_deployed_version(tmp_path, web):
    web.pages |= ISSUE_WEB
    with run_scrapyd(tmp_path, build_environment(web.proxy)) as scrapyd:
        (tmp_path / "source/issuespider/__init__.py").write_text('__version__ = "not deployed"')
        step = scrapyd.schedule_step.strip() + " -d delay=0 -d allow_private=true"
        scrapyd.wait_for_job(json.loads(scrapyd.run_step(step))["jobid"])
    assert CommandResult(0, "", "", tmp_path / "crawls/wind").core
    assert not any("not deployed" in request.headers["User-Agent"] for request in web.requests)


def test_a_job_refuses_to_run_a_checkout_that_shadows_the_deployed_version(tmp_path, web):
    with run_scrapyd(tmp_path, build_environment(web.proxy), in_checkout=True) as scrapyd:
        job = scrapyd.schedule_job("colink", seeds="a.org,b.org", allow_private="true")
        scrapyd.wait_for_job(job)
    log = (tmp_path / f"source/logs/issuespider/colink/{job}.log").read_text()
    assert f"would run the code in {tmp_path / 'source/issuespider'}" in log
    assert web.requests == []

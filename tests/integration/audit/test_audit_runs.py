import signal
import ssl

import pytest
import trustme

from tests.support.audit_site import OPTIONS, SITE, build_sitemap, make_typed_response
from tests.support.http_server import MockWebServer, make_page, make_redirect
from tests.support.process_runner import run_crawl, start_crawl
from tests.support.redis_server import RedisServer


def read_audit_tables(run):
    """Return the resources, broken and problems tables of `run`, with `seconds` blanked."""
    resources = [row | {"seconds": ""} for row in run.read_table("resources")]
    return resources, run.read_table("broken"), run.read_table("problems")


def test_resumed_distributed_and_replayed_audits_match_the_baseline(web, tmp_path):
    web.pages |= SITE
    options = OPTIONS | {"proxy": web.proxy}
    baseline = run_crawl("audit", tmp_path / "baseline", **options)
    web.requests.clear()
    web.latency = 0.1
    with start_crawl("audit", tmp_path / "resumed", record="true", **options) as process:
        web.wait_for_requests(15)
        process.send_signal(signal.SIGKILL)
    web.latency = 0
    with RedisServer(tmp_path) as redis:
        options["settings"] = options["settings"] | {"REDIS_URL": redis.url}
        resumed = run_crawl(
            "audit", tmp_path / "resumed", record="true", concurrency=4, workers=2, **options
        )
    assert web.count_requests()["site.org/"] == 1
    replayed = run_crawl("audit", tmp_path / "replayed", replay=tmp_path / "resumed", **OPTIONS)
    assert read_audit_tables(baseline) == read_audit_tables(resumed) == read_audit_tables(replayed)


def test_scope_options_select_subdomains_and_skip_excluded_and_external_urls(web, out):
    web.pages |= SITE | {"old.org/": make_redirect("http://site.org/")}
    options = {"seeds": "old.org", "sites": "domain", "external": "false", "exclude": "site.org/a"}
    run = run_crawl("audit", out, proxy=web.proxy, **OPTIONS | options)
    health = {row["url"]: row["health"] for row in run.read_table("resources")}
    assert (health["http://blog.site.org/post"], health["http://busy.org/"]) == (
        "fine",
        "not checked",
    )
    assert {request.host for request in web.requests} == {"old.org", "site.org", "blog.site.org"}
    assert "site.org/a" not in web.count_requests()


@pytest.mark.parametrize(("ceiling", "expected_count"), [({"max_pages": 6}, 6), ({"depth": 3}, 3)])
def test_infinite_site_stops_at_the_ceiling_and_is_reported_incomplete(
    web, out, ceiling, expected_count
):
    web.pages["site.org/*"] = lambda _: make_page(f"/day/{len(web.requests)}")
    run = run_crawl("audit", out, proxy=web.proxy, fail_on="any", **OPTIONS, **ceiling)
    assert [row["health"] for row in run.read_table("resources")].count("fine") == expected_count
    assert "incomplete" in run.stdout


def test_external_delay_and_crawl_delay_apply_per_host(web, out):
    links = [
        f"http://{host}/{n}"
        for host in ("site.org", "slow.site.org", "other.org")
        for n in range(6)
    ]
    web.pages |= {f"{host}/*": make_page() for host in ("site.org", "slow.site.org", "other.org")}
    web.pages |= {
        "site.org/": make_page(*links, "http://slow.site.org/"),
        "slow.site.org/robots.txt": "User-agent: *\nCrawl-delay: 0.2",
        "slow.site.org/0": make_page(*(f"/more{n}" for n in range(9))),
    }
    web.latency = 0.1
    options = OPTIONS | {"external_delay": 0.3, "concurrency": 3, "sites": "domain"}
    run_crawl("audit", out, proxy=web.proxy, **options)
    assert min(web.get_request_intervals("site.org")) < web.latency  # concurrent requests
    assert min(web.get_request_intervals("other.org")) >= 0.25
    assert sum(web.get_request_intervals("slow.site.org")[-9:]) >= 6 * 0.2


def test_long_estimated_duration_prints_a_warning(web, out):
    sitemap_urls = (f"http://site.org/{n}" for n in range(30_000))
    web.pages |= {
        "site.org/*": make_page(*(f"/{n}" for n in range(50))),
        "site.org/sitemap.xml": make_typed_response(
            "text/xml", build_sitemap("url", *sitemap_urls)
        ),
    }
    with start_crawl("audit", out, proxy=web.proxy, delay=0.25, **OPTIONS) as process:
        warning = next((line for line in process.stderr if "At this rate" in line), "")
        process.kill()
    assert "30,000 URLs known so far take 2.1 h" in warning


def test_mixed_content_and_certificate_errors_are_reported(web, out):
    tls_context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    trustme.CA().issue_cert("site.localhost").configure_cert(tls_context)
    web.pages["cdn.localhost/*"] = make_typed_response("image/png")
    image = web.get_url("cdn.localhost/a.png")
    with MockWebServer(
        {"site.localhost/": f'<img src="{image}"><a href="{image}?b">'}, tls=tls_context
    ) as https_server:
        root_url = https_server.get_url("site.localhost/")
        run = run_crawl("audit", out, **OPTIONS | {"seeds": root_url}, fail_on="any", expect=3)
    problems = {(row["problem"], row["url"]) for row in run.read_table("problems")}
    assert problems == {("mixed content", image), ("certificate fault", root_url)}


def test_unreadable_root_fails_without_output(web, out):
    run = run_crawl("audit", out, proxy=web.proxy, expect=1, **OPTIONS)
    assert "root could not be read" in run.stderr
    assert not out.exists()

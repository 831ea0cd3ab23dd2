"""Crawls with a rules file, and with captures in a web archive as seeds."""

from tests.support.http_server import MockWebServer, make_page, make_redirect
from tests.support.process_runner import CommandResult, run_cli, run_crawl

RULES = """
[hosts]
aliases = [{ host = "old.org", same_as = "new.org" }]
platforms = [{ host = "hub.org", accounts = ["u/{name}"], crawled = true }]
wrappers = [{ hosts = ["mail.org"], parameters = ["to"] }]
"""


def test_rules_apply_to_workers_seeds_lists_actors_and_reanalysis(tmp_path):
    rules_path, actors = tmp_path / "rules.toml", tmp_path / "actors.csv"
    rules_path.write_text(RULES)
    actors.write_text("site,name\nhub.org/u/Ann,Ann\n")
    wrapped_seed = "http://mail.org/?to=http://a.org/"
    pages = {
        "a.org/": make_page("http://hub.org/u/ann/1", "http://new.org/"),
        "hub.org/u/ann": make_page("/u/bob", wrapped_seed),
        "hub.org/u/bob": make_page(),
    }
    seeds = [wrapped_seed, "http://hub.org/u/ann", "http://hub.org/u/bob"]
    options = {"site_rules": rules_path, "actors": actors, "exclude": "old.org", "workers": 2}
    with MockWebServer(pages) as web:
        run = run_crawl(
            "interactor", tmp_path / "a", seeds=seeds, depth=1, proxy=web.proxy, **options
        )
        harvest_run = run_cli("harvest", "--site-rules", rules_path, stdin=wrapped_seed)
    account_site = "hub.org/u/ann"
    assert set(run.ties) == {
        ("a.org", account_site),
        (account_site, "a.org"),
        (account_site, "hub.org/u/bob"),
    }
    assert {request.host for request in web.requests} == {"a.org", "hub.org"}
    assert "site rules with 3 rules of our own" in (run.out / "report.html").read_text()
    assert harvest_run.stdout == "http://a.org/\n"
    run_cli("analyse", run.out, "--out", tmp_path / "b")
    assert CommandResult(0, "", "", tmp_path / "b").ties == run.ties


def test_seed_in_a_web_archive_is_read_from_the_archive(tmp_path):
    archive, capture_prefix = "web.archive.org", "/web/20150102030405/"
    toolbar_urls = "http://archive.org/about/", "/web/", f"http://faq.{archive}/"
    pages = {
        f"{archive}/web/2015/http://a.org/": make_redirect(f"{capture_prefix}http://a.org/", 302),
        f"{archive}{capture_prefix}http://a.org/": make_page(
            *toolbar_urls, f"{capture_prefix}http://b.org/", f"{capture_prefix}http://a.org/links"
        ),
        f"{archive}{capture_prefix}http://a.org/links": make_page(
            *toolbar_urls, f"http://{archive}{capture_prefix}http://c.org/"
        ),
        f"{archive}{capture_prefix}http://b.org/": make_page(
            *toolbar_urls, f"{capture_prefix}http://c.org/"
        ),
        "c.org/": make_page("http://a.org/"),
    }
    seeds = [
        f"http://{archive}/web/2015/http://a.org/",
        f"http://{archive}{capture_prefix}http://b.org/",
    ]
    with MockWebServer(pages) as web:
        run = run_crawl("interactor", tmp_path, seeds=[*seeds, "http://c.org/"], proxy=web.proxy)
    expected_ties = {("a.org", "b.org"), ("a.org", "c.org"), ("b.org", "c.org"), ("c.org", "a.org")}
    assert set(run.ties) == expected_ties
    assert {row["site"] for row in run.read_table("actors")} == {"a.org", "b.org", "c.org"}
    assert {request.host for request in web.requests} == {archive, "c.org"}
    assert web.count_requests()[f"{archive}/robots.txt"] == 1

"""Audits of crawler traps, and of redirects to soft 404, parked and consent pages."""

from tests.support.http_server import make_page, make_redirect
from tests.support.process_runner import run_crawl


def test_audit_reports_traps_and_classifies_redirects_by_target(web, out):
    directories = [f"/{number}/" for number in range(10)]
    web.pages = {
        "a.org/*": make_page("www.other.org/"),
        "a.org/": make_page(
            *directories, "/gone", "/moved", "http://sold.org/", "http://news.org/"
        ),
        "a.org/gone": make_redirect("/404.html", 302),
        "a.org/404.html": make_page("/"),
        "a.org/moved": make_redirect("/1/"),
        "sold.org/": make_redirect("http://sedo.com/search"),
        "sedo.com/search": make_page(),
        "news.org/": make_redirect("http://consent.news.org/"),
        "consent.news.org/": make_page(),
    }
    run = run_crawl("audit", out, proxy=web.proxy, seeds="a.org")
    assert {row["url"] for row in run.read_table("broken")} == {
        "http://a.org/gone",
        "http://sold.org/",
    }
    assert [(row["problem"], row["url"]) for row in run.read_table("problems")] == [
        ("crawler trap", "http://a.org/0/www.other.org/www.other.org/")
    ]
    health = {row["url"]: row["health"] for row in run.read_table("resources")}
    assert (health["http://a.org/moved"], health["http://news.org/"]) == ("fine", "could not check")
    assert sum("other.org" in request.path for request in web.requests) == 1

"""How links resolve, and which URLs are requested."""

import pytest

from tests.support.http_server import MockResponse, MockWebServer, make_page, make_redirect
from tests.support.network_servers import list_requested_paths, make_text_response, read_seed_rows
from tests.support.process_runner import run_crawl


def make_meta_refresh(content):
    return f'<meta http-equiv="refresh" content="{content}"><a href="http://decoy.org/">x</a>'


# A link as written, and the URL that it resolves to.
LINKS = {
    "http://bit.ly/one": "http://one.org/article",
    "http://bit.ly/twice": "http://two.org/",
    "http://tinyurl.com/meta": "http://three.org/",
    "http://dx.doi.org/10.1000/a(1):2;3": "http://journal.org/paper",
    "http://www.google.com/url?q=http://bit.ly/wrapped": "http://four.org/",
    "http://bit.ly/to-file": "http://files.org/short.pdf",
    "http://files.org/report.pdf": "http://files.org/report.pdf",
    "http://bit.ly/dead": None,
    "http://bit.ly/loop": None,
    "http://bit.ly/excluded": None,
    "http://bit.ly/local-file": None,
}
SITE_REDIRECTS = {
    **{
        f"http{status}": make_redirect(f"http://new-http{status}.org/", status)
        for status in (301, 302, 303, 307, 308)
    },
    "meta": make_meta_refresh("0; URL='http://new-meta.org/'"),
    "header": MockResponse(headers={"Refresh": "0;url=http://new-header.org/"}),
    "relative": make_redirect("//new-relative.org"),
}
HREFS = {
    "/wiki/Talk:Page": "/wiki/Talk:Page",
    "/a%5Cb": "/a%5Cb",
    "/a%2Fb%2fc%7E": "/a%2Fb%2fc%7E",
    "/a//b;c=d,e@f": "/a//b;c=d,e@f",
    "/100%": "/100%",
    "/a[1]": "/a[1]",
    "/a b/é": "/a%20b/%C3%A9",
    "/?b=2&a=1&a&c=x+y%20z/:": "/?b=2&a=1&a&c=x+y%20z/:",
}
LOCATIONS = {
    "/café/ツ".encode(): "/caf%C3%A9/%E3%83%84",
    b"/caf\xe9": "/caf%E9",
    b"/x y?q=%5C:#part": "/x%20y?q=%5C:",
}


@pytest.fixture(scope="module")
def crawl_result(tmp_path_factory):
    pages = {
        "hub.org/": make_page(
            *LINKS, "/own.pdf", *(f"http://{name}.org/" for name in SITE_REDIRECTS)
        ),
        "bit.ly/one": make_redirect("http://one.org/article?utm_source=x"),
        "bit.ly/twice": make_redirect("http://ow.ly/again"),
        "ow.ly/again": make_redirect("http://two.org/", 302),
        "tinyurl.com/meta": make_meta_refresh("0;url=http://three.org/"),
        "dx.doi.org/10.1000/a(1):2;3": make_redirect("http://journal.org/paper", 302),
        "bit.ly/wrapped": make_redirect("http://four.org/"),
        "bit.ly/to-file": make_redirect("http://files.org/short.pdf"),
        "bit.ly/loop": make_redirect("http://ow.ly/loop"),
        "ow.ly/loop": make_redirect("http://bit.ly/loop"),
        "bit.ly/excluded": make_redirect("http://excluded.org/"),
        "bit.ly/local-file": make_redirect("file:///nothing.html"),
        "hrefs.org/": make_page(*HREFS),
        "locations.org/": make_page(*(f"/{index}" for index in range(len(LOCATIONS)))),
        "slash.org/": make_page("/a"),
        "slash.org/a": make_redirect("/a/"),
        "slash.org/a/": make_page("http://beyond-slash.org/"),
        "news.org/": make_meta_refresh("300"),
        "into-barred.org/": make_redirect("http://barred.org/"),
        "barred.org/robots.txt": make_text_response("User-agent: *\nDisallow: /"),
        "ping.org/": make_redirect("http://pong.org/"),
        "pong.org/": make_redirect("http://ping.org/"),
    }
    for index, location in enumerate(LOCATIONS):
        pages[f"locations.org/{index}"] = make_redirect(location.decode("latin-1"))
    for name, response in SITE_REDIRECTS.items():
        pages |= {f"{name}.org/": response, f"new-{name}.org/": make_page("http://hub.org/")}
    names = ["hub", "hrefs", "locations", "slash", "news", "into-barred", "ping", *SITE_REDIRECTS]
    with MockWebServer(pages) as web:
        urls = [f"http://{name}.org/" for name in names]
        out = tmp_path_factory.mktemp("addresses")
        options = {"seeds": urls, "exclude": "excluded.org", "max_redirect_checks": 0}
        return web, run_crawl("interactor", out, proxy=web.proxy, **options)


def get_target_urls(run, site):
    return {link["target_url"] for link in run.read_table("links") if link["source_site"] == site}


def test_link_resolves_to_its_redirect_target(crawl_result):
    moved = {f"http://new-{name}.org/" for name in SITE_REDIRECTS}
    assert get_target_urls(crawl_result[1], "hub.org") == moved | set(filter(None, LINKS.values()))


def test_files_and_short_link_targets_are_not_requested(crawl_result):
    web, _ = crawl_result
    assert list_requested_paths(web, "hub.org") == ["/robots.txt", "/"]
    unrequested_hosts = {"files.org", "one.org", "journal.org", "excluded.org", "www.google.com"}
    assert not unrequested_hosts & {request.host for request in web.requests}


@pytest.mark.parametrize("name", SITE_REDIRECTS)
def test_redirected_site_is_one_actor(crawl_result, name):
    _, run = crawl_result
    assert f"{name}.org" not in run.core
    assert run.ties["hub.org", f"new-{name}.org"] == run.ties[f"new-{name}.org", "hub.org"] == 1
    assert read_seed_rows(run)[f"http://{name}.org/"]["outcome"] == "moved"


def test_paths_reach_the_server_as_written(crawl_result):
    web, _ = crawl_result
    assert list_requested_paths(web, "hrefs.org")[2:] == list(HREFS.values())
    assert list_requested_paths(web, "locations.org")[3::2] == list(LOCATIONS.values())


def test_redirect_to_a_url_variant_is_followed(crawl_result):
    assert get_target_urls(crawl_result[1], "slash.org") == {"http://beyond-slash.org/"}


def test_self_refreshing_page_keeps_its_links(crawl_result):
    assert get_target_urls(crawl_result[1], "news.org") == {"http://decoy.org/"}


def test_redirect_obeys_the_robots_txt_of_its_target(crawl_result):
    assert list_requested_paths(crawl_result[0], "barred.org") == ["/robots.txt"]


def test_cross_site_redirect_loop_terminates(crawl_result):
    web, run = crawl_result
    assert read_seed_rows(run)["http://ping.org/"]["detail"] == "redirect loop"
    assert web.count_requests()["ping.org/"] == web.count_requests()["pong.org/"] == 1

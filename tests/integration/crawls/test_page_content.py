"""A crawl of bot checks, parked domains, framesets and cookie notices."""

from tests.support.http_server import MockResponse, MockWebServer, make_page
from tests.support.network_servers import list_requested_paths, read_seed_rows
from tests.support.process_runner import run_crawl

VENDOR_LINK = " <a href=http://vendor.test/>Vendor</a>"


def test_links_are_extracted_only_from_site_content(tmp_path):
    pages = {
        "check.test/": MockResponse(f"<h1>Checking your browser</h1>{VENDOR_LINK}", status=503),
        "custom.test/": f"<p>Gatekeeper inspection{VENDOR_LINK}",
        "parked.test/": f"<h1>parked.test is for sale</h1>{VENDOR_LINK}",
        "framed.test/": "<frameset><frame src=http://own.test/></frameset>",
        "own.test/": f"<link rel=next href=/2><p>Our news<div id=cookie-notice>{VENDOR_LINK}</div>"
        "<a href=http://vendor.test/>Members' door</a><a href=/about>About</a>",
        "own.test/2": make_page("http://friend.test/"),
        "friend.test/": make_page(),
    }
    rules_path = tmp_path / "rules.toml"
    rules_path.write_text(
        '[pages.bot_check]\nphrases = ["gatekeeper inspection"]\n'
        '[pages.links]\nlogin_labels = ["members\' door"]\n'
    )
    expected = {
        "http://check.test/": "blocking crawlers",
        "http://custom.test/": "blocking crawlers",
        "http://parked.test/": "dead",
        "http://framed.test/": "moved",
        "http://own.test/": "fine",
    }
    with MockWebServer(pages) as web:
        options = {"seeds": list(expected), "site_rules": rules_path, "depth": 2}
        run = run_crawl("interactor", tmp_path / "out", proxy=web.proxy, **options)
    assert {url: row["outcome"] for url, row in read_seed_rows(run).items()} == expected
    assert {link["target_url"] for link in run.read_table("links")} == {"http://friend.test/"}
    assert list_requested_paths(web, "check.test") == ["/robots.txt", "/"]

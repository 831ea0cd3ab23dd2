import pytest

from tests.support.browser import launch_chromium, open_page
from tests.support.http_server import MockResponse, MockWebServer, make_page, make_redirect
from tests.support.process_runner import CommandResult, run_cli, run_crawl


def make_linking_page(names):
    return make_page(*(f"http://{name}.org/" for name in names.split()))


BEFORE = {
    "s1.org/": make_linking_page("stays dropped doubt old falls rises"),
    "s2.org/": make_linking_page("stays dropped old falls rises new"),
    "s3.org/": make_linking_page("doubt"),
    "stays.org/": make_linking_page("falls"),
    "old.org/": make_linking_page("stays"),
    "falls.org/": make_page(),
    "rises.org/": make_page(),
}
AFTER = BEFORE | {
    "s1.org/": make_linking_page("stays doubt old falls rises new"),
    "s3.org/": MockResponse(status=403),
    "stays.org/": make_linking_page("rises"),
    "old.org/": make_redirect("http://renamed.org/"),
    "renamed.org/": make_linking_page("stays"),
    "falls.org/": MockResponse(status=403),
}


@pytest.fixture(scope="module")
def comparison(tmp_path_factory):
    directory = tmp_path_factory.mktemp("series")
    for name, pages in (("a", BEFORE), ("b", AFTER)):
        with MockWebServer(pages) as web:
            run_crawl(
                "colink",
                directory / name,
                seeds="s1.org s2.org s3.org",
                iterations=1,
                proxy=web.proxy,
            )
    run_cli("compare", directory / "a", directory / "b", "--pictures", "svg")
    return CommandResult(0, "", "", directory / "b" / "comparison")


def test_changes_and_their_reasons(comparison):
    rows = {row["site"]: row for row in comparison.read_table("changes")}
    assert {site: (row["change"], row["reason"]) for site, row in rows.items()} == {
        "stays.org": ("same", ""),
        "renamed.org": ("same", ""),
        "new.org": ("came", "newly linked"),
        "rises.org": ("rose", "newly linked"),
        "falls.org": ("fell", "no longer linked"),
        "dropped.org": ("left", "no longer linked"),
        "doubt.org": ("left", "its linkers could not be fetched"),
    }
    assert rows["falls.org"]["fetched_after"] == "could not be fetched"
    ranks = {row["site"]: row for row in comparison.read_table("ranks")}
    assert (ranks["new.org"]["rank_1"], ranks["rises.org"]["inlinks_by_site_2"]) == ("", "1")


def test_actor_keeps_its_position(comparison):
    positions_script = (
        "Object.fromEntries(view.scene.nodes.map(node => [node.key, [node.x, node.y]]))"
    )
    with (
        launch_chromium() as browser,
        open_page(browser, comparison.out / "comparison.html") as page,
    ):
        before = page.evaluate(positions_script)
        page.locator("#tabs button").last.click()
        after = page.evaluate(positions_script)
        assert after.keys() - before.keys() == {"new.org"}
        assert before.items() <= after.items()
        assert "left" in page.inner_text("#legend")
        assert page.locator("#chart .scatterlayer .trace").count() == 7
    assert "new.org" in (comparison.out / "map-2.svg").read_text()


def test_an_empty_network_can_be_compared(comparison, web, out):
    web.pages |= {"s1.org/": make_page(), "s2.org/": make_page()}
    run_crawl("colink", out, seeds="s1.org s2.org", proxy=web.proxy)
    run = run_cli("compare", comparison.out.parent, out, out, "--pictures", "svg")
    assert run.stdout.splitlines()[1].split()[3:] == ["0", "5", "0", "0", "0"]


def test_crawls_are_sorted_by_date(comparison):
    later = comparison.out.parent
    expected = comparison.read_table("changes")
    run = run_cli("compare", later, later.with_name("a"))
    assert f"in order of their dates: 1 is {later.with_name('a')}, 2 is {later}." in run.stderr
    assert comparison.read_table("changes") == expected

"""Provisional reports in the app."""

from tests.support.http_server import make_page, wait_until
from tests.support.request_blocking import block_requests
from tests.support.web_app import SEEDS


def test_button_reports_a_stopped_crawl_until_it_is_deleted(app, client, web_server):
    with block_requests(web_server, lambda address: address == f"{SEEDS[0]}/2") as blocked:
        key = client.launch_crawl("snowball", degrees=2)
        wait_until(lambda: blocked)
        client.post_fields(f"/crawls/{key}/stop/")
        assert app.wait_for_end(key) == "stopped"
    assert "Write a provisional report" in client.get_text(f"/crawls/{key}/")
    report = client.post_fields(f"/crawls/{key}/provisional/")
    assert "<strong>Provisional report.</strong>" in report.text
    assert "sandbox" in report.headers["Content-Security-Policy"]
    table = client.get(f"/crawls/{key}/provisional/actors.csv")
    assert table.text.splitlines()[0].endswith(",provisional")
    assert "provisional-" in table.headers["Content-Disposition"]
    for path in ("files/report.html", "files/actors.csv", "maps/", "provisional/crawl.sqlite"):
        assert client.get(f"/crawls/{key}/{path}").status_code == 404
    assert app.get_state(key) == "stopped"
    directory = app.get_crawl_directory(key)
    client.post_fields(f"/crawls/{key}/delete/")
    assert not directory.exists()


def test_running_audit_links_to_its_provisional_report(app, client, web_server):
    web_server.pages |= {"site.org/": make_page("http://slow.org/"), "slow.org/": make_page()}
    with block_requests(web_server, lambda address: address == "slow.org/"):
        key = client.launch_crawl("audit", seeds="http://site.org/")
        wait_until(lambda: "Open the provisional report" in client.get_text(f"/crawls/{key}/"))
        report_url = f"/crawls/{key}/provisional/report.html"
        assert "Not checked yet: 1 URL on other sites" in client.get_text(report_url)
    assert app.wait_for_end(key) == "finished"
    assert "provisional" not in client.get_text(f"/crawls/{key}/")
    assert client.get(report_url).url.endswith("/files/report.html")

"""Local outages: the crawl waits or stops, and stores no error for any site."""

import resource
import threading

import pytest

from tests.support.http_server import MockResponse, make_page, wait_until
from tests.support.network_servers import NameServer, Proxy, reserve_closed_port
from tests.support.process_runner import run_crawl, start_crawl

HOSTS = ["a.test", "b.test", "c.test"]
URLS = [f"http://{host}/" for host in HOSTS]
SHORT_OUTAGE_TIMEOUT = {"NETWORK_PATIENCE": 0.001}


def assert_crawl_complete(run, page_count):
    assert run.exit_code == 0, run.stderr
    assert [row["outcome"] for row in run.pages.values()] == ["read"] * page_count


def assert_crawl_stopped(run, reason):
    assert run.exit_code == 1
    assert reason in run.stderr
    assert "To go on, run this" in run.stderr
    assert "Traceback" not in run.stderr


def test_crawl_waits_while_dns_is_down_from_the_start(web, out):
    web.pages = {f"{host}/": make_page() for host in HOSTS}
    with NameServer(HOSTS) as dns:
        dns.is_down = True
        process = start_crawl(
            "interactor", out, seeds=list(map(web.get_url, HOSTS)), settings=dns.settings
        )
        wait_until(
            lambda: len({name for name in dns.queried_names if name.endswith("example.com")}) > 1
        )
        dns.is_down = False
        assert_crawl_complete(process.wait_for_result(), 3)


def test_crawl_stops_and_resumes_when_only_dns_fails(web, out):
    """The seed is an IP address, so it stays reachable."""
    web.pages = {f"{host}/": make_page() for host in HOSTS} | {
        "127.0.0.1/": make_page(*map(web.get_url, HOSTS))
    }
    with NameServer(HOSTS) as dns:
        options = {
            "seeds": web.get_url("127.0.0.1"),
            "settings": dns.settings | SHORT_OUTAGE_TIMEOUT,
        }
        dns.is_down = True
        assert_crawl_stopped(
            start_crawl("snowball", out, **options).wait_for_result(), "cannot be looked up"
        )
        dns.is_down = False
        assert_crawl_complete(run_crawl("snowball", out, **options), 4)
    assert set(web.count_requests().values()) == {1}


@pytest.mark.parametrize(
    "outage",
    [{"names": set()}, {"address": "127.0.0.2"}],
    ids=["every name is denied", "every connection fails"],
)
def test_crawl_stops_and_resumes_when_no_host_is_reachable(web, out, outage):
    with NameServer(["hub.test", *HOSTS]) as dns:

        def start_outage(_):
            vars(dns).update(outage)
            return make_page(*map(web.get_url, HOSTS))

        web.pages = {f"{host}/": make_page() for host in HOSTS} | {"hub.test/": start_outage}
        options = {
            "seeds": web.get_url("hub.test"),
            "settings": dns.settings | SHORT_OUTAGE_TIMEOUT,
        }
        assert_crawl_stopped(
            start_crawl("snowball", out, **options).wait_for_result(), "cannot be reached"
        )
        dns.names, dns.address = set(HOSTS), "127.0.0.1"
        assert_crawl_complete(run_crawl("snowball", out, **options), 4)


def test_crawl_waits_while_the_proxy_is_offline(out):
    with Proxy() as proxy:

        def start_outage(_):
            proxy.error_status = 503
            return make_page(*URLS)

        proxy.pages = {f"{host}/": make_page() for host in HOSTS} | {"hub.test/": start_outage}
        proxy.tunnels = {"hub.test:80": proxy.port}
        process = start_crawl(
            "snowball",
            out,
            proxy=proxy.proxy,
            seeds="http://hub.test/",
            settings={"RETRY_TIMES": 0},
        )
        wait_until(lambda: proxy.connect_targets.count("hub.test:80") > 1)
        proxy.error_status = None
        run = process.wait_for_result()
    assert_crawl_complete(run, 4)


def test_unusable_proxy_stops_the_crawl_resumably(out):
    pages = {f"{host}/": make_page() for host in HOSTS}
    with (
        Proxy(pages, login="Basic bWU6cHc=") as proxy,
        reserve_closed_port() as closed_socket,
        NameServer() as dns,
    ):
        options = {"seeds": URLS, "settings": dns.settings | SHORT_OUTAGE_TIMEOUT}
        reasons_by_proxy = {
            f"http://127.0.0.1:{closed_socket.getsockname()[1]}": "the proxy cannot be reached",
            f"http://proxy.test:{proxy.port}": "the proxy's name cannot be looked up",
            proxy.proxy: "the proxy requires authentication",
            f"socks5://127.0.0.1:{proxy.port}": "must begin with http://",
        }
        for index, (address, reason) in enumerate(reasons_by_proxy.items()):
            run = start_crawl(
                "interactor", out / str(index), proxy=address, **options
            ).wait_for_result()
            assert_crawl_stopped(run, reason)
        address = f"http://me:pw@127.0.0.1:{proxy.port}"
        assert_crawl_complete(run_crawl("interactor", out / "2", proxy=address, **options), 3)


def test_site_errors_behind_a_proxy_are_recorded(out):
    with Proxy() as proxy:
        urls = [f"http://{name}.org/" for name in "abc"]
        proxy.pages = {
            "hub.test/": make_page(*urls),
            "a.org/": MockResponse("", 503),
            "b.org/": MockResponse("", 407),
        }
        proxy.tunnels = {"hub.test:80": proxy.port}
        settings = SHORT_OUTAGE_TIMEOUT | {"RETRY_TIMES": 0}
        run = run_crawl(
            "snowball", out, proxy=proxy.proxy, seeds="http://hub.test/", settings=settings
        )
    assert [run.pages[url]["status"] for url in urls] == ["503", "407", "404"]


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="it needs Linux's prlimit")
def test_full_disk_stops_the_crawl_resumably(web, out):
    is_requested, is_disk_full = threading.Event(), threading.Event()
    web.pages = {
        f"{host}/*": make_page(*URLS, *(f"/{index}" for index in range(20))) for host in HOSTS
    }
    web.pages["a.test/10"] = lambda _: (
        is_requested.set() or (is_disk_full.wait(100) and make_page())
    )
    options = {"proxy": web.proxy, "seeds": URLS}
    process = start_crawl("interactor", out, **options)
    try:
        assert is_requested.wait(100)
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (1, 1))
    finally:
        is_disk_full.set()
        run = process.wait_for_result()
    assert_crawl_stopped(run, "disk")
    assert_crawl_complete(run_crawl("interactor", out, **options), 63)

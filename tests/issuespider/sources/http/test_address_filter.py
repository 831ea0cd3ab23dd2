"""Crawls here name only loopback. Other addresses are classified, and never connected to."""

import socket

import pytest

from issuespider.sources.http.address_filter import (
    PrivateAddressError,
    require_public_address,
    require_public_name,
)
from tests.support.http_server import MockWebServer, make_page, make_redirect
from tests.support.network_servers import NameServer, read_seed_rows
from tests.support.process_runner import run_crawl

PRIVATE = """
    127.0.0.1 127.255.0.9 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 198.18.0.1
    224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 fe80::1 fe80::1%lo fc00::1 fd12::1 fec0::1 ff02::1
    ::ffff:127.0.0.1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1 2002:a00:1::1
    ::ffff:0:10.0.0.1
"""
PUBLIC = "93.184.215.14 172.32.0.1 2606:2800::1 ::ffff:93.184.215.14 64:ff9b::93.184.215.14"
LOOPBACK = [
    *["127.0.0.1", "127.1", "2130706433", "0x7f.0.0.1", "0177.0.0.1", "%31%32%37.0.0.1"],
    *["127.0.0.1.", "[::1]", "[::ffff:127.0.0.1]"],
    *["localhost", "localhost.", "a.localhost", "rebound.test"],
]


@pytest.mark.parametrize("address", PRIVATE.split())
def test_private_address_is_rejected(address):
    with pytest.raises(PrivateAddressError, match="allow_private=true"):
        require_public_address(address)


@pytest.mark.parametrize("address", PUBLIC.split())
def test_public_address_is_accepted(address):
    assert require_public_address(address) is None


@pytest.mark.parametrize("name", ["intranet", "nas.local.", "db.internal", "tv.home.arpa"])
def test_private_name_is_rejected(name):
    with pytest.raises(PrivateAddressError):
        require_public_name(name)


@pytest.fixture(scope="module", params=["directly", "through the proxy"])
def crawl_result(request, tmp_path_factory):
    """The proxy simulates the public web. Its sites redirect to a port that must stay unused."""
    with (
        MockWebServer() as web,
        NameServer({"rebound.test", "localhost"}) as dns,
        socket.create_server(("127.0.0.1", 0)) as private_server,
    ):
        port = private_server.getsockname()[1]
        urls = []
        for index, host in enumerate(LOOPBACK):
            url = f"http://{host}:{port}/{index}"
            web.pages[f"page{index}.test/"] = make_redirect(f"{url}/page")
            web.pages[f"robots{index}.test/robots.txt"] = make_redirect(f"{url}/robots")
            urls += [f"{url}/seed", f"http://page{index}.test/", f"http://robots{index}.test/"]
        web.pages["fine.test/"] = make_page()
        proxy_bypass_hosts = "127.0.0.1,::1,::ffff:7f00:1,localhost,localhost.,rebound.test"
        run = run_crawl(
            "interactor",
            tmp_path_factory.mktemp("guard"),
            proxy=web.proxy,
            env={"no_proxy": proxy_bypass_hosts} if request.param == "directly" else {},
            seeds=[*urls, f"https://rebound.test:{port}/", "http://fine.test/"],
            allow_private=None,
            settings=dns.settings,
        )
        private_server.setblocking(False)
        yield web, run, private_server


def test_no_connection_is_made(crawl_result):
    web, _, private_server = crawl_result
    with pytest.raises(BlockingIOError):
        private_server.accept()
    assert all(request.host.startswith(("page", "robots", "fine")) for request in web.requests)


def test_each_rejection_names_the_option(crawl_result):
    *refused, public_seed = read_seed_rows(crawl_result[1]).values()
    assert public_seed["outcome"] == "without links"
    assert len(refused) == 3 * len(LOOPBACK) + 1
    assert [seed for seed in refused if "allow_private=true" not in seed["detail"]] == []


def test_crawl_of_only_loopback_seeds_names_the_option(web, out):
    with NameServer() as dns:
        urls = [web.get_url("a.localhost"), web.get_url("127.0.0.1")]
        run = run_crawl(
            "interactor", out, seeds=urls, allow_private=None, settings=dns.settings, expect=1
        )
    assert "allow_private=true" in run.stderr
    assert web.requests == []

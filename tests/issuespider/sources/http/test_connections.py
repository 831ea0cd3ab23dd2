"""TLS, tunnels and IPv6."""

import base64
from contextlib import ExitStack
from datetime import UTC, datetime

import pytest
import trustme

from tests.support.http_server import MockResponse, MockWebServer, make_page
from tests.support.network_servers import NameServer, Proxy, create_tls_context, read_seed_rows
from tests.support.process_runner import run_crawl

PROXY_AUTHORIZATION = "Basic " + base64.b64encode(b"me:p@ss").decode()
CERTIFICATE_ERRORS = {"good": "", "expired": "expired", "misnamed": "mismatch", "unknown": "issuer"}


@pytest.fixture(scope="module")
def tls_servers(tmp_path_factory):
    """Return a TLS server for each kind of certificate, and the environment that trusts them."""
    authority = trustme.CA()
    authority_path = tmp_path_factory.mktemp("tls") / "authority.pem"
    authority.cert_pem.write_to_path(authority_path)
    past = {"not_after": datetime(2020, 1, 1, tzinfo=UTC)}
    certificates = {
        "good": authority.issue_cert("good.test"),
        "expired": authority.issue_cert("expired.test", **past),
        "misnamed": authority.issue_cert("other.test"),
        "unknown": trustme.CA().issue_cert("unknown.test"),
    }
    with ExitStack() as stack:
        servers = {}
        for name, certificate in certificates.items():
            pages = {f"{name}.test/": make_page("/login", "http://target.org/")}
            pages[f"{name}.test/login"] = MockResponse("", 407)
            servers[name] = stack.enter_context(
                MockWebServer(pages, tls=create_tls_context(certificate))
            )
        yield servers, {"SSL_CERT_FILE": str(authority_path)}


@pytest.fixture(scope="module", params=["directly", "by proxy", "by proxy without a scheme"])
def crawl_result(request, tls_servers, tmp_path_factory):
    servers, env = tls_servers
    tunnels = {f"{name}.test:{server.port}": server.port for name, server in servers.items()}
    urls = {name: server.get_url(f"{name}.test") for name, server in servers.items()}
    with (
        Proxy(tunnels=tunnels, login=PROXY_AUTHORIZATION) as proxy,
        NameServer(f"{name}.test" for name in [*servers, "plain"]) as dns,
    ):
        # This port has no TLS, and the proxy has no tunnel to it.
        urls["plain"] = f"https://plain.test:{proxy.port}/"
        address = f"me:p%40ss@127.0.0.1:{proxy.port}"
        route = {"directly": None, "by proxy": f"http://{address}"}.get(request.param, address)
        out = tmp_path_factory.mktemp("connections")
        options = {"proxy": route, "env": env, "settings": dns.settings | {"RETRY_TIMES": 0}}
        run = run_crawl(
            "interactor", out, seeds=list(urls.values()), max_redirect_checks=0, **options
        )
        assert bool(proxy.connect_targets) is bool(route) is not bool(dns.queried_names)
        return run, urls


@pytest.mark.parametrize(("name", "error_text"), CERTIFICATE_ERRORS.items())
def test_page_is_read_and_its_certificate_error_recorded(crawl_result, name, error_text):
    run, urls = crawl_result
    detail = run.pages[urls[name]]["detail"]
    assert detail.startswith("bad certificate") is bool(error_text)
    assert error_text in detail
    assert urls[name] in {link["source_url"] for link in run.read_table("links")}


def test_host_without_tls_is_dead(crawl_result):
    run, urls = crawl_result
    assert read_seed_rows(run)[urls["plain"]]["outcome"] == "dead"


def test_status_407_from_a_site_is_not_a_proxy_error(crawl_result):
    run, urls = crawl_result
    assert run.pages[urls["good"] + "login"]["detail"] == "HTTP 407"


def test_proxy_credentials_reach_no_site(crawl_result, tls_servers):
    header_names = {
        name
        for server in tls_servers[0].values()
        for request in server.requests
        for name in request.headers
    }
    assert header_names == {"Host", "Accept", "Accept-Encoding", "User-Agent"}
    assert "p%40ss" not in crawl_result[0].stderr


def test_ipv6_hosts_are_crawled(out):
    with MockWebServer(address="::1") as web:
        literal, named = web.get_url("[::1]"), web.get_url("six.localhost")
        web.pages = {"[::1]/": make_page(named), "six.localhost/": make_page(literal)}
        run = run_crawl("interactor", out, seeds=[literal, named])
    sites = f"[::1]:{web.port}", f"six.localhost:{web.port}"
    assert run.ties == {sites: 1, sites[::-1]: 1}

import asyncio
import json

import pytest

from analysis.errors import UserError
from analysis.results.network import Actor
from exports.maps.layouts.geolocation import LocationSource, resolve_locations
from issuespider.storage.result_loader import open_result
from issuespider.tools.geolocation.rdap import RdapClient
from issuespider.tools.geolocation.table import read_country_table
from tests.support.http_server import MockResponse, MockWebServer, make_page, make_redirect
from tests.support.process_runner import run_cli, run_crawl

SITES = "thick.org thin.com hidden.org abroad.de busy.net x.blogspot.com a.localhost mine.org"


def make_registrant(*properties):
    return {"entities": [{"roles": ["registrant"], "vcardArray": ["vcard", list(properties)]}]}


def make_address(country="", **parameters):
    return ["adr", parameters, "text", ["", "", "", "", "", "", country]]


RDAP = {
    "iana.test/dns.json": {
        "services": [
            [["org", "com", "de"], ["http://rdap.test/"]],
            [["net"], ["http://busy.test/"]],
        ]
    },
    "iana.test/ipv4.json": {"services": [[["127.0.0.0/8"], ["http://rdap.test/"]]]},
    "iana.test/ipv6.json": {"services": []},
    "rdap.test/domain/thick.org": make_registrant(
        ["fn", {}, "text", "REDACTED FOR PRIVACY"], make_address(cc="BR")
    ),
    "rdap.test/domain/thin.com": {
        "links": [
            {"rel": "related", "type": "application/rdap+json", "href": "http://registrar.test/x"}
        ]
    },
    "registrar.test/thin": make_registrant(make_address("Kenya")),
    "rdap.test/domain/hidden.org": make_registrant(
        ["org", {}, "text", "Domains By Proxy"], make_address(cc="US")
    ),
    "rdap.test/domain/abroad.de": make_registrant(make_address(label="Ring 1\nWien\nAustria")),
    "rdap.test/ip/127.0.0.1": {"country": "JP"},
}


@pytest.fixture(scope="module")
def crawl_directory(tmp_path_factory):
    with MockWebServer(
        {f"{site}/": make_page("http://thick.org/") for site in SITES.split()}
    ) as web:
        return run_crawl(
            "interactor", tmp_path_factory.mktemp("places"), seeds=SITES, proxy=web.proxy
        ).out


@pytest.mark.parametrize(
    ("site", "table_country", "country"),
    [
        ("a.co.uk", "", "GB"),
        ("a.de:8080", "", "DE"),
        ("nasa.gov", "", "US"),
        ("xn--80a.xn--p1ai", "", "RU"),
        ("a.io", "", None),
        ("a.gov.co", "", "CO"),
        ("europa.eu", "", None),
        ("ameblo.jp/name", "", None),
        ("10.0.0.12", "", None),
        ("a.de", "côte d’ivoire", "CI"),
        ("a.de", "Atlantis", None),
    ],
)
def test_site_country_is_resolved(site, table_country, country):
    actor = Actor(site, "core", "", "", 0, 0, 0, 0, 0, 0, False, country=table_country)
    assert resolve_locations([actor], {})[site].country == country


@pytest.mark.parametrize(
    "text",
    [
        "mine.org,NA",
        "www.mine.org Namibia\n",
        "My sites\n\nSite;Note;COUNTRY\nhttps://mine.org/x;Chad;nam\nthin.com;;\n",
        "country\tsite\nNamibia\tmine.org\n",
    ],
)
def test_country_table_formats_are_read(crawl_directory, tmp_path, text):
    (tmp_path / "places.csv").write_text(text, encoding="utf-16")
    with open_result(crawl_directory) as result:
        assert read_country_table(tmp_path / "places.csv", result.network) == {"mine.org": "NA"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("mine.org,FR\nthin.com,Atlantis", "line 2: 'Atlantis' holds no known country"),
        ("mine.org,FR\nmine.org,DE", "line 2: mine.org already has another"),
        ("other.org,FR", "no site of the core"),
    ],
)
def test_invalid_country_table_is_rejected(crawl_directory, tmp_path, text, message):
    (tmp_path / "places.csv").write_text(text)
    with open_result(crawl_directory) as result, pytest.raises(UserError, match=message):
        read_country_table(tmp_path / "places.csv", result.network)


def test_rdap_queries_are_opt_in_and_cached(web, crawl_directory, tmp_path):
    headers = {"Content-Type": "application/rdap+json"}
    web.pages |= {
        url: MockResponse(json.dumps(record), headers=headers) for url, record in RDAP.items()
    }
    web.pages |= {
        "registrar.test/x": make_redirect("/thin"),
        "busy.test/*": MockResponse(status=429),
    }
    (tmp_path / "places.csv").write_text("mine.org,FR")
    settings = "RDAP_BOOTSTRAP_URL=http://iana.test/", "RDAP_DELAY=0", "NAME_SERVERS=127.0.0.1:1"

    def render_svg(*flags):
        web.requests.clear()
        options = "--output", tmp_path / "m.svg", "--places", tmp_path / "places.csv"
        run_cli(
            "map", crawl_directory, *options, *flags, *(f"-s{s}" for s in settings), proxy=web.proxy
        )
        return (tmp_path / "m.svg").read_text()

    assert "1 by your table, 1 by country domain" in render_svg()
    assert not web.requests
    assert "1 by your table, 3 by registration data." in render_svg("--rdap")
    assert not [
        url for url in web.count_requests() if "blogspot" in url or "mine" in url or "/ip" in url
    ]
    assert "1 by server" in render_svg("--rdap", "--server-address")
    assert [url for url in web.count_requests() if "/domain/" in url] == [
        "busy.test/domain/busy.net"
    ]
    cached_responses = json.loads((crawl_directory / "places.json").read_text())
    assert cached_responses[LocationSource.SERVER] == {"a.localhost": "JP"}
    countries = {
        site: code for site, code in cached_responses[LocationSource.REGISTRATION].items() if code
    }
    assert countries == {"thick.org": "BR", "thin.com": "KE", "abroad.de": "AT"}


def test_de_has_a_server_unless_the_bootstrap_file_names_another():
    responses = {
        "https://rdap.denic.de/domain/a.de": make_registrant(make_address(cc="AT")),
        "bootstrap": RDAP["iana.test/dns.json"],
    }

    async def fetch_mock(url):
        return json.dumps(responses[url]).encode()

    client = RdapClient(fetch_mock)
    assert asyncio.run(client.lookup_domain_country("a.de")) == "AT"
    asyncio.run(client.load_bootstrap("bootstrap"))
    assert client.find_server("a.de") == "http://rdap.test/"


def test_a_domain_without_a_server_is_reported_and_not_cached(web, out):
    web.pages |= {"a.eu/": make_page("http://b.eu/"), "b.eu/": make_page("http://a.eu/")}
    web.pages["iana.test/dns.json"] = MockResponse(json.dumps(RDAP["iana.test/dns.json"]))
    run_crawl("interactor", out, seeds="a.eu b.eu", proxy=web.proxy)
    run = run_cli("map", out, "--rdap", "-sRDAP_BOOTSTRAP_URL=http://iana.test/", proxy=web.proxy)
    assert "not looked up: .eu (2)." in run.stderr
    assert json.loads((out / "places.json").read_text()) == {LocationSource.REGISTRATION: {}}

import pytest

from issuespider.protocol.robots import MAX_ROBOTS_BYTES, parse_rules
from tests.support.http_server import MockResponse, MockWebServer, make_page, make_redirect
from tests.support.network_servers import (
    list_requested_paths,
    make_sequence_handler,
    make_text_response,
    read_seed_rows,
)
from tests.support.process_runner import run_crawl

ALL_PATHS, OPEN_PATHS, NO_PATHS = ["/", "/open", "/secret"], ["/", "/open"], []
RULES = "User-agent: *\nDisallow: /secret\n"
FILLER = "#" * 99 + "\n"


def build_redirect_chain(redirect_count):
    names = ["/robots.txt", *(f"/robots{index}" for index in range(redirect_count))]
    return {
        **dict(zip(names, map(make_redirect, names[1:]), strict=False)),
        names[-1]: make_text_response(RULES),
    }


def build_text_truncated_in_rule(rule, retained_prefix):
    return RULES + "#" * (MAX_ROBOTS_BYTES - len(RULES) - len(retained_prefix) - 1) + "\n" + rule


# By host: its robots.txt, the pages that may be requested, and its home page's outcome.
CASES = {
    "rules": (make_text_response(RULES), OPEN_PATHS, "read"),
    "rules-as-html": (RULES, OPEN_PATHS, "read"),
    "empty": (make_text_response(""), ALL_PATHS, "read"),
    "closed": (make_text_response("User-agent: *\nDisallow: /"), NO_PATHS, "barred by robots.txt"),
    "our-group": (
        make_text_response(
            "User-agent: IssueSpider\nDisallow: /secret\n\nUser-agent: *\nDisallow: /"
        ),
        OPEN_PATHS,
        "read",
    ),
    "byte-order-mark": (make_text_response(b"\xef\xbb\xbf" + RULES.encode()), OPEN_PATHS, "read"),
    "not-utf8": (make_text_response(b"# caf\xe9\n" + RULES.encode()), OPEN_PATHS, "read"),
    "status-401": (make_text_response("", 401), ALL_PATHS, "read"),
    "status-403": (make_text_response("", 403), ALL_PATHS, "read"),
    "status-410": (make_text_response("", 410), ALL_PATHS, "read"),
    "rules-in-404": (make_text_response("User-agent: *\nDisallow: /", 404), ALL_PATHS, "read"),
    "status-429": (make_text_response("", 429), NO_PATHS, "too many requests"),
    "status-500": (make_text_response("", 500), NO_PATHS, "robots.txt unreadable"),
    "status-503": (
        make_text_response("User-agent: *\nAllow: /", 503),
        NO_PATHS,
        "robots.txt unreadable",
    ),
    "bot-check": (
        MockResponse("", 503, {"cf-mitigated": "challenge"}),
        NO_PATHS,
        "blocks crawlers",
    ),
    "transient-503": (
        make_sequence_handler(make_text_response("", 503), make_text_response(RULES)),
        OPEN_PATHS,
        "read",
    ),
    "disconnects": (make_sequence_handler(None), NO_PATHS, "broken reply"),
    "five-redirects": (build_redirect_chain(5), OPEN_PATHS, "read"),
    "six-redirects": (build_redirect_chain(6), ALL_PATHS, "read"),
    "loop": (make_redirect("/robots.txt"), ALL_PATHS, "read"),
    "to-www": (make_redirect("http://www.to-www.test/robots.txt"), OPEN_PATHS, "read"),
    "to-other-host": (make_redirect("http://files.test/shared.txt"), OPEN_PATHS, "read"),
    "to-the-same-file": (make_redirect("http://files.test/shared.txt"), OPEN_PATHS, "read"),
    "to-other-seed": (make_redirect("http://rules.test/robots.txt"), OPEN_PATHS, "read"),
    "to-failing-host": (
        make_redirect("http://files.test/failing.txt"),
        NO_PATHS,
        "robots.txt unreadable",
    ),
    "to-excluded-host": (make_redirect("http://excluded.test/robots.txt"), ALL_PATHS, "read"),
    "ping": (make_redirect("http://pong.test/robots.txt"), ALL_PATHS, "read"),
    "pong": (make_redirect("http://ping.test/robots.txt"), ALL_PATHS, "read"),
    "rules-at-500-kib": (make_text_response(FILLER * 5120 + RULES), OPEN_PATHS, "read"),
    "rules-past-limit": (
        make_text_response(RULES + FILLER * 30_000 + "Disallow: /open"),
        OPEN_PATHS,
        "read",
    ),
    "rule-cut-in-two": (
        make_text_response(
            build_text_truncated_in_rule("Disallow: /other", retained_prefix="Disallow: /o")
        ),
        OPEN_PATHS,
        "read",
    ),
}


@pytest.fixture(scope="module")
def crawl_result(tmp_path_factory):
    pages = {
        "www.to-www.test/robots.txt": make_text_response(RULES),
        "files.test/shared.txt": make_text_response(RULES),
        "files.test/failing.txt": make_text_response("", 503),
    }
    for name, (robots, _, _) in CASES.items():
        files = robots if isinstance(robots, dict) else {"/robots.txt": robots}
        pages |= {f"{name}.test{path}": response for path, response in files.items()}
        pages[f"{name}.test/*"] = make_page("/open", "/secret")
    with MockWebServer(pages) as web:
        urls = [f"http://{name}.test/" for name in CASES]
        out = tmp_path_factory.mktemp("robots")
        options = {"exclude": "excluded.test", "settings": {"RETRY_TIMES": 1}}
        return web, run_crawl("interactor", out, proxy=web.proxy, seeds=urls, **options)


@pytest.mark.parametrize("name", CASES)
def test_only_allowed_paths_are_requested(crawl_result, name):
    web, run = crawl_result
    _, allowed, outcome = CASES[name]
    requested_paths = list_requested_paths(web, f"{name}.test")
    assert requested_paths[0] == "/robots.txt"
    assert [path for path in requested_paths if not path.startswith("/robots")] == allowed
    assert run.pages[f"http://{name}.test/"]["outcome"] == outcome


def test_each_file_is_requested_once_unless_excluded(crawl_result):
    requested = crawl_result[0].count_requests()
    assert requested["files.test/shared.txt"] == requested["rules.test/robots.txt"] == 1
    assert requested["excluded.test/robots.txt"] == 0


def test_disallowed_pages_are_reported(crawl_result):
    _, run = crawl_result
    assert run.pages["http://rules.test/secret"]["outcome"] == "barred by robots.txt"
    assert read_seed_rows(run)["http://closed.test/"]["outcome"] == "barred by robots.txt"
    assert "HTTP 503" in read_seed_rows(run)["http://status-503.test/"]["detail"]


@pytest.mark.parametrize(
    ("rules", "path", "allowed"),
    [
        ("User-agent: issuespider/1.0\nDisallow: /", "/", False),
        ("user-agent:ISSUESPIDER # us\rdisallow:/", "/", False),
        ("User-agent: issue\nDisallow: /", "/", True),
        ("User-agent: issuespider-news\nDisallow: /", "/", True),
        ("User-agent: issue\nAllow: /\nUser-agent: *\nDisallow: /", "/", False),
        ("User-agent: other\nUser-agent: *\nDisallow: /", "/", False),
        ("User-agent: *\nDisallow: /a\nUser-agent: other\nDisallow: /", "/b", True),
        (
            "User-agent: *\nDisallow: /a\nUser-agent: b\nAllow: /\nUser-agent: *\nDisallow: /c",
            "/c",
            False,
        ),
        ("User-agent: *\nDisallow: /a\nAllow: /a/b", "/a/b/c", True),
        ("User-agent: *\nDisallow: /a\nAllow: /a", "/a", True),
        ("User-agent: *\nDisallow: /*.php$", "/a.php", False),
        ("User-agent: *\nDisallow: /*.php$", "/a.php?b", True),
        ("User-agent: *\nDisallow: /café", "/caf%C3%A9", False),
        ("User-agent: *\nDisallow: /caf%c3%a9", "/caf%C3%A9", False),
        ("User-agent: *\nDisallow: /caf\\xe9", "/caf%E9", False),
        ("User-agent: *\nDisallow: /%62az", "/baz", False),
        ("User-agent: *\n# no\u2028Disallow: /", "/", True),
    ],
)
def test_rules_match_by_rfc_9309(rules, path, allowed):
    assert parse_rules(rules).can_fetch(f"http://a.test{path}", "issuespider") is allowed


def test_group_of_many_agents_does_not_multiply_its_rules():
    agents = "".join(f"User-agent: bot{'x' * index}\n" for index in range(300))
    rules = parse_rules(f"{agents}User-agent: *\nDisallow: /a\n")
    assert not rules.can_fetch("http://a.test/a", "issuespider")
    assert len(rules._user_agents) == 2

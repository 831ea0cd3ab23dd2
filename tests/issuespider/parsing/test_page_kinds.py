from functools import partial

import msgspec
import pytest
from scrapy import Request
from scrapy.http import Response

from analysis.records import CONSENT_WALL, Outcome
from analysis.rules.page_rules import PageRules
from analysis.rules.site_rules import METHOD_VERSION, SiteRules, load_default_rules, merge_rules
from analysis.urls.canonicalization import get_identifier
from issuespider.parsing.link_extraction import read_page
from issuespider.parsing.page_records import build_page_record, build_robots_record, is_challenge
from issuespider.parsing.references import read_references
from issuespider.protocol.renderer import Rendering
from issuespider.sources.browser.pages import build_rendered_page

URL, TARGET = "http://www.a.org/page", "http://new.org/"
RULES = load_default_rules().pages
CREDIT = "<a href=//vendor.com>Vendor</a>"
MENU = "<nav><a href=/news>News</a><a href=/team>Team</a><a href=/work>Work</a></nav>"
PROSE = "<p>The council met on Tuesday and discussed the plans for the harbour at length.</p>" * 20
BANNER = f"<div id=cookie-banner>We use cookies. <button>Accept</button>{CREDIT}</div>"
SHELL = "<div id=root></div><script src=/app.js></script>"


def build_response(markup, status=200, headers=(), url=URL):
    headers = {"Content-Type": "text/html; charset=utf-8", **dict(headers)}
    return Response(url, status, headers, markup.encode(), request=Request(url))


def record_response(response, rules=RULES):
    reader = partial(read_page, describe_internal=False, rules=rules)
    return build_page_record(response, response.url, 0, reader, rules)


def record_page(markup, **arguments):
    return record_response(build_response(markup, **arguments))


def build_refresh(seconds, url=TARGET):
    return f"<meta http-equiv=refresh content='{seconds};url={url}'>"


@pytest.mark.parametrize("status", [200, 202, 403, 429, 503])
@pytest.mark.parametrize(
    "markup",
    [
        f"<title>Making sure you're not a bot!</title><p>Loading...{CREDIT}",
        f"<script id=anubis_challenge type=application/json>1</script>{PROSE}{CREDIT}",
        "<iframe src='/_Incapsula_Resource?x=1' width=100% height=100%></iframe>",
        "<script src='/_Incapsula_Resource?SWJIYLWA=1'></script>",
        f"<title>Just a moment...</title>{CREDIT}",
        "<p>Please enable JS and disable any ad blocker",
        "<iframe src=//geo.captcha-delivery.com/c width=100% height=100%></iframe>",
        f"<div id=px-captcha></div>{CREDIT}",
        "<title>You are being redirected...</title><script>sucuri_cloudproxy_js=''</script>",
        "<script src=//x.token.awswaf.com/challenge.js></script>",
        build_refresh(0, "/.well-known/sgcaptcha/?r=%2F"),
        "<h1>Jeszcze chwila</h1><form><div class=h-captcha></div></form>",
        f"<h1>a.org</h1><p>Bestätigen Sie, dass Sie ein Mensch sind.{CREDIT}",
        f"<p>正在验证您是否是真人。{CREDIT}",
    ],
)
def test_bot_check_is_blocked(markup, status):
    page = record_page(markup, status=status)
    assert (page.outcome, page.links, page.addresses) == (Outcome.BLOCKED, (), "")
    assert is_challenge(build_response(markup, status))


@pytest.mark.parametrize(
    ("status", "outcome"), [(503, Outcome.HTTP_ERROR), (429, Outcome.RATE_LIMITED)]
)
def test_ordinary_error_is_not_a_bot_check(status, outcome):
    response = build_response("<h1>Service unavailable</h1><p>Please try again later.", status)
    assert not is_challenge(response)
    assert record_response(response).outcome is outcome


@pytest.mark.parametrize(
    "markup",
    [
        f"<h1>This domain is for sale</h1>{CREDIT}",
        f"<title>a.org</title><p>A.org may be for sale!</p>{CREDIT}",
        f"<h1>Diese Domain steht zum Verkauf</h1>{CREDIT}",
        f"<p>Ce nom de domaine a expiré.</p>{CREDIT}",
        f"<h2>Домен продаётся</h2>{CREDIT}",
        f"<h1>该域名正在出售</h1>{CREDIT}",
        f"<p>The domain b.com is for sale.</p>{CREDIT}",
        f"<h1>Domain name for sale</h1>{CREDIT}",
        f"<title>a.org</title><p>Related searches</p>{CREDIT}",
        f"<title>Account Suspended</title>{CREDIT}",
        f"<title>Welcome to nginx!</title>{CREDIT}",
        "<h1>a.org</h1><p>This domain is for sale!<p><a href=/1>A</a><a href=/2>B</a><a href=/3>",
        f"<html data-adblockkey=x>{MENU}{CREDIT}",
        '<script>window.onload=function(){window.location.href="/lander"}</script>',
    ],
)
def test_parking_page_has_no_links(markup):
    page = record_page(markup, url="http://ww1.a.org/")
    assert (page.outcome, page.links, page.addresses) == (Outcome.PARKED, (), "")


@pytest.mark.parametrize(
    "markup",
    [
        BANNER,
        "<h1>Before you continue</h1><p>We and our partners use cookies to show advertisements."
        f"<form><button>Accept all</button></form><a href=/privacy>Privacy</a>{CREDIT}",
        "<title>Cookies op a.org</title><p>Lees verder.<input type=submit value=Akkoord>"
        "<p>Wij plaatsen cookies.",
    ],
)
def test_consent_wall_is_blocked(markup):
    page = record_page(markup)
    assert (page.outcome, page.detail, page.links) == (Outcome.BLOCKED, CONSENT_WALL, ())


@pytest.mark.parametrize(
    "markup",
    [
        "<title>404</title>",
        f"<title>Page not found | A</title>{MENU}<h1>Oops! That page can’t be found.</h1>",
        f"{MENU * 30}<main><h1>Fehler 404: Seite nicht gefunden</h1></main>",
        f"<p>Sorry, the page you requested could not be found.</p>{CREDIT}",
    ],
)
def test_soft_404_is_an_error_in_crawls_and_audits(markup):
    for page in (
        record_page(markup),
        build_page_record(build_response(markup), URL, 0, read_references),
    ):
        assert (page.outcome, page.links, page.references) == (Outcome.HTTP_ERROR, (), ())
        assert "soft 404" in page.detail


@pytest.mark.parametrize(
    "markup",
    [
        f"<title>This domain is for sale</title><h1>This domain is for sale</h1>{PROSE}",
        f"{MENU}<h1>This domain is for sale</h1><p>A short post on that notice.",
        f"<h1>Just a moment...</h1>{PROSE}",
        f"<title>Page not found</title><h1>Page not found</h1>{PROSE}",
        "<h1>Public domain books for sale</h1>",
        "<h1>Public domain books are for sale</h1>",
        "<h1>Domaine viticole à vendre</h1>",
        "<title>Eminent domain: homes for sale</title>",
        "<title>a.org: bicycles for sale</title>",
        "<title>a.org</title>",
        "<title>404 Media</title><p>News.",
        '<p>Our old site now says "this domain is for sale".',
        "<p>Our links<script src='/_Incapsula_Resource?SWJIYLWA=1'></script>",
        "<script src=/cdn-cgi/challenge-platform/scripts/jsd/main.js></script>",
        "<form><textarea></textarea>Prove you are human<div class=g-recaptcha></div></form>",
        "<h1>Cookies</h1><p>We use cookies to count visits.",
        f"<h1>Links</h1>{BANNER}",
        f"<p>Links<script>if (screen.width < 600) location.href = '{TARGET}'</script>",
        f"{PROSE}<script>location.replace('{TARGET}')</script>",
        f"<noscript>{build_refresh(0)}</noscript>{PROSE}",
        f"{PROSE}<iframe src={TARGET} width=100% height=100%></iframe>",
        f"<div id=__next>{PROSE}</div><script src=/app.js></script>",
        "<noscript>Enable JavaScript to see comments</noscript><script src=/c.js></script>",
    ],
    ids=lambda markup: markup[:50],
)
def test_similar_ordinary_page_keeps_its_links(markup):
    page = record_page(f"{markup}<p><a href=//b.org>B</a>")
    assert (page.outcome, page.needs_rendering) == (Outcome.READ, False)
    assert [link.url for link in page.links] == ["http://b.org/"]


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        (f"<frameset><frame src={TARGET}></frameset>", TARGET),
        (f"<frameset rows='100%,*'><frame src={TARGET}><frame src=/blank></frameset>", TARGET),
        (f"<frameset cols='20%,*'><frame src=/menu><frame src={TARGET}></frameset>", None),
        ("<frameset><frame src=/main></frameset>", None),
        (f"<style>iframe{{width:100vw;height:100vh}}</style><iframe src={TARGET}>", TARGET),
        (f"<iframe src={TARGET} width=100% height=300></iframe>", None),
        (r'<script>location.replace("http:\/\/new.org\/")</script>', TARGET),
        (f"<script>var to = '{TARGET}'; window.location.href = to;</script>", TARGET),
        ("<script>location = 'http://new.org' + location.pathname</script>", TARGET + "page"),
        (f"<script>setTimeout(() => location.assign('{TARGET}'), 900)</script>", TARGET),
        (f"<body onload=\"top.location='{TARGET}'\">", TARGET),
        (f"<script>// location = '{TARGET}'</script>", None),
        (f"<script>if (mobile) location = '{TARGET}'</script>", None),
        (f"<script>function go() {{ location = '{TARGET}' }}</script>", None),
        ("<script>location = '/' + navigator.language</script>", None),
        (f"<noscript>{build_refresh(0)}</noscript>", TARGET),
        (f"<noscript>{build_refresh(0, '/nojs.html')}</noscript>", None),
        (f"<noscript>{build_refresh(0, '/help')}</noscript>{SHELL}", None),
        (f"{build_refresh(20)}<p>We have moved. <a href={TARGET}>Go</a>", TARGET),
        (f"{build_refresh(0)}{MENU}{PROSE}", TARGET),
        (f"<h1>This link will take you to another site</h1><a href={TARGET}>{TARGET}</a>"
         "<a href=//operator.com/help>Learn more</a>", TARGET),
        (f"<p>Our partner: <a href={TARGET}>{TARGET}</a>", None),
    ],
)  # fmt: skip
def test_redirect_by_content(markup, expected):
    page = record_page(markup)
    assert (page.outcome, page.redirect) == (
        Outcome.REDIRECT if expected else Outcome.READ,
        expected,
    )


@pytest.mark.parametrize(
    "markup",
    [
        "<h1>Bee club</h1><p>Our old domain has expired, so welcome to our new home.",
        "<h1>Ann</h1><p>I am not a robot, I am a writer from Leeds.",
        "<h1>Links</h1><p>These are old, so if a page does not exist, tell me.",
        f"<h1>This domain is for sale</h1>{PROSE[: len(PROSE) // 2]}",
    ],
    ids=range(4),
)
def test_incidental_phrase_on_a_short_page_is_ignored(markup):
    assert len(record_page(f"{markup}<p><a href=//b.org>B</a> <a href=//c.org>C</a>").links) == 2


def test_delayed_refresh_of_a_full_page_adds_a_link():
    by_meta = record_page(build_refresh(20) + PROSE + CREDIT)
    by_header = record_page(PROSE + CREDIT, headers={"Refresh": f"20;url={TARGET}"})
    for page in by_meta, by_header:
        assert [link.url for link in page.links] == ["http://vendor.com/", TARGET]


@pytest.mark.parametrize(
    "markup",
    [
        SHELL,
        SHELL + BANNER,
        f"{SHELL}<script src='/_Incapsula_Resource?SWJIYLWA=1'></script>",
        f"<app-root>Loading...</app-root><script src=/main.js></script><footer>{CREDIT}",
        "<noscript>Bitte aktivieren Sie JavaScript.</noscript><script src=/a.js></script>",
        "<div id=mount></div><script type=module src=/a.js></script>",
    ],
)
def test_script_shell_needs_rendering_until_it_is_rendered(markup):
    response = build_response(markup)
    page = record_response(response)
    assert (page.outcome, page.needs_rendering) == (Outcome.READ, True)
    rendered = build_rendered_page(page, response, Rendering(dom=markup.encode()), record_response)
    assert (rendered.outcome, rendered.needs_rendering) == (Outcome.READ, False)


def test_custom_rules_extend_the_default_rules():
    response = build_response(f"<p>Gatekeeper inspection{CREDIT}")
    extension = msgspec.convert({"bot_check": {"phrases": ["gatekeeper inspection"]}}, PageRules)
    assert record_response(response).outcome is Outcome.READ
    assert record_response(response, merge_rules(RULES, extension)).outcome is Outcome.BLOCKED


def test_empty_rules_match_no_signature():
    response = build_response(f"<h1>This domain is for sale</h1>{BANNER}")
    assert record_response(response, PageRules()).addresses == "http://vendor.com/"


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"selectors": ["div["]}, "'div\\[' is not a CSS selector"),
        ({"phrases": [" ! "]}, "must contain a letter or a digit"),
        ({"phrase": ["x"]}, "unknown field `phrase`"),
    ],
)
def test_invalid_rule_is_rejected(table, message):
    with pytest.raises(msgspec.ValidationError, match=message):
        msgspec.convert({"parked": table}, PageRules)


def test_unlisted_seller_names_the_domain_in_its_url():
    markup = f"<title>b.org is for sale</title>{CREDIT}"
    assert record_page(markup, url="http://broker.com/name/b.org").outcome is Outcome.PARKED
    assert record_page(markup, url="http://news.com/story").outcome is Outcome.READ


def test_slow_refresh_of_a_short_page_keeps_its_other_link():
    page = record_page(build_refresh(20) + CREDIT)
    assert [link.url for link in page.links] == ["http://vendor.com/", TARGET]
    assert record_page(build_refresh(5) + CREDIT).redirect == TARGET


def test_hosts_are_compared_by_the_rules_of_the_crawl():
    extension = msgspec.convert({"hosts": {"blog_farms": ["blogs.a.org"]}}, SiteRules)
    identifier = get_identifier(merge_rules(load_default_rules(), extension).hosts, METHOD_VERSION)
    target = "http://new.blogs.a.org/"
    response = build_response(f"<frameset><frame src={target}>", url="http://old.blogs.a.org/")
    reader = partial(read_page, describe_internal=False, identifier=identifier)
    assert build_page_record(response, response.url, 0, reader).redirect == target
    assert record_response(response).redirect is None


@pytest.mark.parametrize(("status", "expected"), [(200, "Disallow: /"), (404, ""), (503, "")])
def test_robots_text_is_stored_only_if_it_was_read(status, expected):
    assert build_robots_record(build_response("Disallow: /", status), URL).text == expected

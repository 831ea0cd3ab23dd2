import base64

import pytest

from analysis.urls.canonicalization import AddressKind, get_default_identifier, identify_url
from analysis.urls.parsing import parse_url


def parse_address(url, sites="host"):
    return identify_url(parse_url(url), sites)


@pytest.mark.parametrize(
    ("url", "other_url"),
    [
        ("http://a.org/x", "https://a.org/x"),
        ("http://a.org/x", "http://www.a.org/x"),
        ("http://a.org/x", "HTTP://WWW.A.Org/x"),
        ("http://a.org/x", "http://a.org:80/x"),
        ("http://a.org/x", "https://a.org:443/x"),
        ("http://a.org/x", "http://a.org/x#top"),
        ("http://a.org/x", "http://a.org/x?"),
        ("http://a.org/x", "http://a.org/x/"),
        ("http://a.org/x", "http://a.org/x/index.html"),
        ("http://a.org/x", "http://a.org/x/index.html/"),
        ("http://a.org/x", "http://a.org/y/../x"),
        ("http://a.org/x", "http://a.org\\x"),
        ("http://a.org/x", "http://me:secret@a.org/x"),
        ("http://a.org", "http://a.org/index.html"),
        ("http://a.org/x", "http://a.org/x?utm_source=a&UTM_medium=b&fbclid=c&gclid"),
        ("http://a.org/x?p=1&q=2", "http://a.org/x/?p=1&PHPSESSID=ab12&q=2"),
        ("http://a.org/x?p=1", "http://a.org/x;jsessionid=AB12?p=1"),
        ("http://a.org/x", "http://a.org/x?sid=" + "0f" * 16),
        ("http://a.org/x", "http://a.org./x"),
        ("http://a.org:81/x", "http://www.a.org.:81/x"),
        ("http://a.org/x", "http://m.a.org/x"),
        ("http://a.co.uk/x", "http://mobile.a.co.uk/x"),
        ("http://bücher.de/é", "http://xn--bcher-kva.de/%C3%A9"),
        ("http://a.blogspot.com/x", "http://a.blogspot.de/x"),
        ("http://a.blogspot.com/x", "http://www.a.blogspot.co.uk/x"),
        ("http://a.blogspot.com/x", "http://a.blogspot.com.br/x?m=1"),
        ("http://en.wikipedia.org/wiki/X", "http://en.m.wikipedia.org/wiki/X"),
        ("https://x.com/name", "https://mobile.twitter.com/@Name/"),
        ("https://facebook.com/name", "https://de-de.facebook.com/Name"),
        ("https://www.youtube.com/watch?v=Ab1", "https://youtu.be/Ab1?t=5"),
        ("https://doi.org/10.1/x", "http://dx.doi.org/10.1/x"),
        ("http://127.0.0.1/", "http://0x7f.1/"),
    ],
)
def test_url_variants_share_a_page_key(url, other_url):
    assert parse_address(url).page == parse_address(other_url).page
    assert parse_address(url).site == parse_address(other_url).site


@pytest.mark.parametrize(
    ("url", "other_url"),
    [
        ("http://a.org/x", "http://a.org/X"),
        ("http://a.org/x", "http://a.org/x?p=1"),
        ("http://a.org/x?sid=1", "http://a.org/x?sid=2"),
        ("http://a.org/x?ref=1", "http://a.org/x?ref=2"),
        ("http://a.org/x", "http://a.org/x?my_utm_source=1"),
        ("http://a.org/x", "http://a.org/x?m=1"),
        ("http://a.org/", "http://a.org/index.php"),
        ("http://a.org/my", "http://a.org/myindex.html"),
        ("http://a.org/x", "http://a.org:81/x"),
        ("http://a.org/x", "http://ww1.a.org/x"),
        ("https://youtube.com/channel/UCa", "https://youtube.com/channel/UCA"),
    ],
)
def test_different_pages_have_different_keys(url, other_url):
    assert parse_address(url).page != parse_address(other_url).page


@pytest.mark.parametrize(
    ("url", "by_host", "by_domain"),
    [
        ("http://www.a.org/x", "a.org", "a.org"),
        ("http://news.a.org/", "news.a.org", "a.org"),
        ("http://x.news.a.co.uk/", "x.news.a.co.uk", "a.co.uk"),
        ("http://news.a.org:81/", "news.a.org:81", "a.org:81"),
        ("http://www.news.a.test/", "news.a.test", "a.test"),
        ("http://www.gov.uk/", "www.gov.uk", "www.gov.uk"),
        ("http://www.com/", "www.com", "www.com"),
        ("http://m.me/", "m.me", "m.me"),
        ("http://www.mobile.de/", "mobile.de", "mobile.de"),
        ("http://Bücher.de/", "xn--bcher-kva.de", "xn--bcher-kva.de"),
        ("http://a.blogspot.com/", "a.blogspot.com", "a.blogspot.com"),
        ("http://m.blogspot.com/", "m.blogspot.com", "m.blogspot.com"),
        ("http://a.wordpress.com/", "a.wordpress.com", "a.wordpress.com"),
        ("http://www.wordpress.com/", "wordpress.com", "wordpress.com"),
        ("http://x.a.substack.com/", "x.a.substack.com", "a.substack.com"),
        ("http://a.github.io/x", "a.github.io", "a.github.io"),
        ("http://blog.twitter.com/", "blog.twitter.com", "x.com"),
        ("http://10.0.0.1:8000/", "10.0.0.1:8000", "10.0.0.1:8000"),
        ("http://[::1]/", "[::1]", "[::1]"),
        ("http://[::1]:81/", "[::1]:81", "[::1]:81"),
        ("http://./", ".", "."),
        ("http://www.a..org/", "www.a..org", "www.a..org"),
        ("http://localhost/", "localhost", "localhost"),
    ],
)
def test_site_key_by_host_and_by_domain(url, by_host, by_domain):
    assert (parse_address(url).site, parse_address(url, "domain").site) == (by_host, by_domain)


@pytest.mark.parametrize("sites", ["host", "domain"])
@pytest.mark.parametrize(
    ("url", "site", "kind"),
    [
        ("medium.com/@Name/a-story", "medium.com/@name", AddressKind.PAGE),
        ("medium.com/tag/climate", "medium.com", AddressKind.PAGE),
        ("github.com/Name/project", "github.com/name", AddressKind.PAGE),
        ("sites.google.com/view/name/home", "sites.google.com/view/name", AddressKind.PAGE),
        ("twitter.com/Name/status/1", "x.com/name", AddressKind.SOCIAL),
        ("twitter.com/intent/tweet?text=a", "x.com", AddressKind.SOCIAL),
        ("m.facebook.com/name/posts/1", "facebook.com/name", AddressKind.SOCIAL),
        (
            "facebook.com/profile.php?id=12&v=a",
            "facebook.com/profile.php?id=12",
            AddressKind.SOCIAL,
        ),
        ("facebook.com/groups/12/", "facebook.com/groups/12", AddressKind.SOCIAL),
        ("facebook.com/sharer.php?u=a", "facebook.com", AddressKind.SOCIAL),
        ("instagram.com/name/?hl=en", "instagram.com/name", AddressKind.SOCIAL),
        ("instagram.com/p/Ab1/", "instagram.com/p/Ab1", AddressKind.SOCIAL),
        ("youtube.com/@Name/videos", "youtube.com/@name", AddressKind.SOCIAL),
        ("youtube.com/channel/UCa1", "youtube.com/channel/UCa1", AddressKind.SOCIAL),
        ("youtube.com/watch?v=Ab1", "youtube.com/watch?v=Ab1", AddressKind.SOCIAL),
        ("uk.linkedin.com/company/name/jobs", "linkedin.com/company/name", AddressKind.SOCIAL),
        ("t.me/s/name/12", "t.me/name", AddressKind.SOCIAL),
        ("old.reddit.com/r/Name/top", "reddit.com/r/name", AddressKind.SOCIAL),
        ("bit.ly/Ab1", "bit.ly", AddressKind.SHORTENER),
        ("doi.org/10.1/a.pdf", "doi.org", AddressKind.SHORTENER),
        ("a.org/report.PDF?v=2", "a.org", AddressKind.FILE),
        ("a.org/get?file=a.pdf", "a.org", AddressKind.PAGE),
        ("a.zip/pdf", "a.zip", AddressKind.PAGE),
    ],
)
def test_accounts_and_kinds(url, site, kind, sites):
    address = parse_address(f"https://{url}", sites)
    assert (address.site, address.kind) == (site, kind)
    home = parse_address(address.home_url, sites)
    assert home.page == home.site == site


BING = base64.urlsafe_b64encode(b"https://a.org/x?p=1").decode().rstrip("=")
ENCODED = "https%3A%2F%2Fa.org%2Fx%3Fp%3D1"


@pytest.mark.parametrize(
    "wrapper",
    [
        f"https://www.google.com/url?q={ENCODED}&sa=D",
        f"https://google.co.uk/url?sa=t&q=&url={ENCODED}",
        f"https://www.google.com/url?q=words&url={ENCODED}",
        f"https://www.google.com/url?q={ENCODED}%26utm_source%3Da%23top",
        f"https://www.google.com/url;jsessionid=1?q={ENCODED}",
        f"https://l.facebook.com/l.php?u={ENCODED}&h=1",
        f"https://www.youtube.com/redirect?event=a&q={ENCODED}",
        f"https://eur01.safelinks.protection.outlook.com/?url={ENCODED}&data=1",
        f"https://www.bing.com/ck/a?!&&p=1&u=a1{BING}",
        "https://href.li/?" * 8 + "https://a.org/x?p=1",
    ],
)
def test_wrapper_resolves_to_its_target(wrapper):
    assert parse_address(wrapper) == parse_address("https://a.org/x?p=1")


@pytest.mark.parametrize(
    ("url", "site"),
    [
        (f"https://www.google.com/search?q={ENCODED}", "google.com"),
        ("https://www.google.com/url?q=words", "google.com"),
        ("https://www.google.com/url?q=javascript:alert(1)", "google.com"),
        ("https://www.bing.com/ck/a?u=a1%FF%FE", "bing.com"),
        (f"https://b.org/url?q={ENCODED}", "b.org"),
        (f"https://google.com.b.org/url?q={ENCODED}", "google.com.b.org"),
        ("https://youtu.be/", "youtu.be"),
    ],
)
def test_url_that_resembles_a_wrapper_is_not_unwrapped(url, site):
    assert parse_address(url).site == site


@pytest.mark.parametrize(
    ("raw_url", "expected_url"),
    [
        ("https://WWW.a.org/X/index.html#top", "https://www.a.org/X/index.html"),
        ("http://a.org/a:b%5Cc?q=%7e+x&&r", "http://a.org/a:b%5Cc?q=%7e+x&&r"),
        ("http://a.org/?utm_source=a&p=1", "http://a.org/?p=1"),
        ("http://me:secret@a.org/@x", "http://a.org/@x"),
    ],
)
def test_request_url_keeps_its_variant(raw_url, expected_url):
    assert parse_address(raw_url).url == expected_url


@pytest.mark.parametrize(
    ("url", "sites", "home"),
    [
        ("https://www.a.org/x?p=1", "host", "https://www.a.org/"),
        ("http://a.org:81/x", "host", "http://a.org:81/"),
        ("https://news.a.org/x", "domain", "https://a.org/"),
        ("https://medium.com/@Name/x", "host", "https://medium.com/@Name"),
    ],
)
def test_home_url(url, sites, home):
    assert parse_address(url, sites).home_url == home


def test_platform_account_has_no_site_prefix():
    assert get_default_identifier().get_site_prefix("https://www.a.org/x") == "https://www.a.org/"
    assert get_default_identifier().get_site_prefix("https://medium.com/@name") is None

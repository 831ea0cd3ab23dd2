"""Accounts, items, wrappers and archives, by the default rules of each method version."""

import pytest

from analysis.rules.host_rules import HostRules, Platform, Wrapper
from analysis.rules.site_rules import SiteRules, load_default_rules, merge_rules
from analysis.urls.canonicalization import AddressKind
from analysis.urls.parsing import parse_url
from analysis.urls.scope import Scope
from issuespider.inputs.lists import load_default_exclusions

VIDEO = "youtube.com/watch?v=Ab1"
TARGET = "a-b.org/x_y?p=1"


def get_address(url, **options):
    return Scope(**options).get_address(parse_url(f"https://{url}"))


def build_scope(**tables):
    return Scope(rules=merge_rules(load_default_rules(), SiteRules(HostRules(**tables))))


@pytest.mark.parametrize("sites", ["host", "domain"])
@pytest.mark.parametrize(
    ("url", "site"),
    [
        ("youtu.be/Ab1?si=x", VIDEO),
        ("docs.google.com/document/d/Ab1/edit", "docs.google.com/document/d/Ab1"),
        ("drive.google.com/open?id=Ab1", "drive.google.com/file/d/Ab1"),
        ("www.eventbrite.co.uk/e/river-day-1?aff=x", "eventbrite.com/e/river-day-1"),
        ("www.change.org/p/save-the-river/u/1", "change.org/p/save-the-river"),
        ("m.youtube.com/watch?feature=share&v=Ab1&t=5", VIDEO),
        ("www.youtube-nocookie.com/embed/Ab1?rel=0", VIDEO),
        ("youtube.com/shorts/Ab1", VIDEO),
        ("instagram.com/reel/Ab1/?hl=en", "instagram.com/p/Ab1"),
        ("linkedin.com/pulse/a-title-ann?trk=x", "linkedin.com/pulse/a-title-ann"),
        ("linkedin.com/unlisted/route", "linkedin.com/unlisted/route"),
        ("facebook.com/watch/?v=12", "facebook.com/watch?v=12"),
        ("facebook.com/photo/?set=a&fbid=12", "facebook.com/photo.php?fbid=12"),
        ("twitter.com/i/web/status/12", "x.com/i/status/12"),
        ("vimeo.com/12", "vimeo.com/12"),
        ("fosstodon.org/@Ann", "fosstodon.org/@ann"),
        ("social.a.org/@ann/109876543210", "social.a.org/@ann"),
        ("a.org/users/ann/statuses/109876543210", "a.org/@ann"),
        ("fosstodon.org/users/ann", "fosstodon.org/@ann"),
        ("mastodon.social/@Ann@fosstodon.org/12", "fosstodon.org/@ann"),
        ("beacons.ai/Ann", "beacons.ai/ann"),
        ("flipboard.com/@ann/a-magazine", "flipboard.com/@ann"),
        ("twitter.com/#!/Ann/status/1", "x.com/ann"),
        ("facebook.com/pg/Ann/posts/", "facebook.com/ann"),
        ("facebook.com/permalink.php?story_fbid=1&id=12", "facebook.com/profile.php?id=12"),
        ("m.facebook.com/story.php?id=12&story_fbid=1", "facebook.com/profile.php?id=12"),
        ("facebook.com/https://www.facebook.com/Ann", "facebook.com/ann"),
        ("facebook.com/www.facebook.com/Ann", "facebook.com/ann"),
        ("open.substack.com/pub/ann/p/a-post?r=1", "ann.substack.com"),
        ("open.substack.com/pub/ann?r=1", "ann.substack.com"),
        ("github.com/orgs/Acme/people", "github.com/acme"),
        ("www2.a.org/x", "a.org"),
    ],
)
def test_site_key_and_home_url(url, site, sites):
    address = get_address(url, sites=sites)
    assert address.site == site
    home = Scope(sites).get_address(address.home_url)
    assert home.page == home.site == site


@pytest.mark.parametrize(
    "url",
    [
        "unpkg.com/@scope",
        "a.org/@scope/package",
        "a.org/@52.1,4.3,12z",
        "a.org/@@view",
        "a.org/users/ann",
        "a.org/#!/ann",
        "a.org/2015/http://b.org/",
        "web.archive.org/web/2015/",
        "archive.org/details/a.b",
        "urldefense.com/v3/__",
    ],
)
def test_url_that_resembles_an_account_or_wrapper_belongs_to_its_host(url):
    assert get_address(url).site == url.partition("/")[0]


@pytest.mark.parametrize("url", ["x.com/messages", "github.com/orgs", "facebook.com/https:"])
def test_reserved_paths_are_not_actors(url):
    address = get_address(url, exclusions=load_default_exclusions())
    assert (address.site, address.kind) == (url.partition("/")[0], AddressKind.EXCLUDED)


@pytest.mark.parametrize(
    "url",
    [
        f"web.archive.org/web/2015/http://{TARGET}",
        f"web.archive.org/web/20150101000000id_/http:/{TARGET}",
        f"web.archive.org/web/*/{TARGET}",
        f"web.archive.org/web/{TARGET}",
        "web.archive.org/web/2015/http%3A%2F%2Fa-b.org%2Fx_y%3Fp%3D1",
        f"wayback.archive-it.org/123/2015/https://{TARGET}",
        f"library.example/collection/20150101000000mp_/https://{TARGET}",
        f"archive.ph/2020.01.02-030405/https://{TARGET}",
        f"archive.is/o/Ab1/{TARGET}",
        "urldefense.proofpoint.com/v1/url?u=http://a-b.org/x_y?p%3D1&k=1",
        "urldefense.proofpoint.com/v2/url?u=https-3A__a-2Db.org_x-5Fy-3Fp-3D1&d=1",
        f"urldefense.com/v3/__https://{TARGET}__;!!Ab!cd$",
        "urldefense.com/v3/__https:/a-b.org/x*y**A=1__;Xz9w!!Ab!cd$",
        "a--b-org.translate.goog/x_y?_x_tr_sl=de&p=1&_x_tr_tl=en",
        f"a--b-org.cdn.ampproject.org/c/s/{TARGET}",
        f"www.google.de/amp/s/{TARGET}",
    ],
)
def test_wrapper_is_unwrapped(url):
    assert get_address(url).page == TARGET


@pytest.mark.parametrize(
    ("url", "site"),
    [
        ("youtu.be/Ab1", "youtube.com"),
        ("www2.a.org/", "www2.a.org"),
        ("fosstodon.org/@ann", "fosstodon.org"),
        ("mastodon.social/@Ann", "mastodon.social/@ann"),
        ("facebook.com/pg/ann", "facebook.com/pg"),
        ("t.me/joinchat/Ab1", "t.me/joinchat/Ab1"),
        ("web.archive.org/web/20150101000000/http://a.org/", "web.archive.org"),
        ("www.google.de/url?q=http://a.blogspot.de/", "a.blogspot.com"),
    ],
)
def test_method_version_1_is_unchanged(url, site):
    assert get_address(url, method_version=1).site == site


def test_custom_rules_override_default_rules_in_their_scope_only():
    scope = build_scope(platforms=(Platform("x.com", ("u/{name}",), crawled=True),))
    address = scope.get_address("https://x.com/u/Ann/1")
    assert (address.site, address.kind) == ("x.com/u/ann", AddressKind.PAGE)
    assert get_address("x.com/u/Ann/1").site == "x.com/u"


def test_cyclic_wrapper_leaves_the_url_unchanged():
    scope = build_scope(wrappers=(Wrapper(("a.org",), ("{rest} -> https://a.org/x/{rest}",)),))
    assert scope.get_address("https://a.org/y").page == "a.org/y"

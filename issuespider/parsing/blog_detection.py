"""Detect a blog by its platform, its generator and its feeds."""

import re

from turbohtml import Document

from analysis.rules.site_rules import load_default_rules
from analysis.urls.canonicalization import identify_url

# These farms host sites of every kind.
_SITE_BUILDERS = {
    "weebly.com", "neocities.org", "jimdo.com", "jimdofree.com", "squarespace.com", "ning.com",
    "tripod.com", "bandcamp.com", "nationbuilder.com",
}  # fmt: skip
_PLATFORM_SUFFIXES = (
    *(f".{farm}" for farm in load_default_rules().hosts.blog_farms if farm not in _SITE_BUILDERS),
    *(".blogspot.com", ".hatenablog.com", ".bearblog.dev"),
)
_ACCOUNT_PREFIXES = (
    "medium.com/", "substack.com/", "ameblo.jp/", "note.com/", "blog.naver.com/",
    "livejournal.com/",
)  # fmt: skip
_BLOG_ENGINE = re.compile(
    r"blog|movable ?type|typepad|\bghost\b|tumblr|serendipity|dotclear|textpattern|b2evolution"
    r"|\bhexo\b|pelican|typecho|octopress|write\.?(?:as|freely)"
)
_SHOP_ENGINE = re.compile(r"shopify|magento|prestashop|woocommerce|opencart|shopware|bigcommerce")
_OTHER_ENGINE = re.compile(r"mediawiki|dokuwiki|discourse|phpbb|vbulletin|xenforo")
_FEED = re.compile(r"(?:rss|atom|rdf)\+xml|feed\+json")
_BLOG_TYPE = re.compile(r'(?:"|schema\.org/)Blog(?:Posting)?"')
_NEWS_OR_SHOP_TYPE = re.compile(
    r'(?:"|schema\.org/)(?:NewsMediaOrganization|\w*NewsArticle|Newspaper|Product|\w*Store)"'
)
_CART = re.compile(r"/(?:cart|basket|checkout|warenkorb|panier)(?:$|[/?.])|add[-_]to[-_]cart")
_SECTION = re.compile(
    r"^(?:https?://[^/]+)?/(?:news/|sections?/|category/)?"
    r"(world|politics|business|sports?|opinion|weather|obituaries|economy|local|e-?paper)/?$"
)
_MIN_NEWS_SECTIONS = 4
_MAX_ELEMENTS = 300


def is_blog(document: Document, url: str) -> bool:
    """Return whether `document`, the page at `url`, belongs to a blog."""
    site = identify_url(url).site
    if site.endswith(_PLATFORM_SUFFIXES) or site.startswith(_ACCOUNT_PREFIXES):
        return True
    generator = " ".join(_get_attributes(document, "meta[name=generator i]", "content")).lower()
    if _BLOG_ENGINE.search(generator):
        return True
    feeds = _get_attributes(document, "link[rel~=alternate i]", "type")
    scripts = document.select("script[type='application/ld+json']")[:_MAX_ELEMENTS]
    types = [f'{name}"' for name in _get_attributes(document, "[itemtype]", "itemtype")]
    schema = " ".join([*types, *(script.text for script in scripts)])
    if _BLOG_TYPE.search(schema):
        return True
    # Many non-blogs have a feed or run WordPress, so these count only without counter-evidence.
    if "wordpress" not in generator and not _FEED.search(" ".join(feeds).lower()):
        return False
    return not (
        _NEWS_OR_SHOP_TYPE.search(schema)
        or _SHOP_ENGINE.search(generator)
        or _OTHER_ENGINE.search(generator)
        or document.select("body.home.page")  # WordPress, with a home page that lists no posts
        or _has_news_or_shop_links(document)
    )


def _has_news_or_shop_links(document: Document) -> bool:
    hrefs = [href.lower() for href in _get_attributes(document, "a", "href")]
    sections = {match[1] for match in map(_SECTION.match, hrefs) if match}
    return len(sections) >= _MIN_NEWS_SECTIONS or any(map(_CART.search, hrefs))


def _get_attributes(document: Document, selector: str, attribute: str) -> list[str]:
    elements = document.select(selector)[:_MAX_ELEMENTS]
    return [(element.attr(attribute) or "")[:300] for element in elements]

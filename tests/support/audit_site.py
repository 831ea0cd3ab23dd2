"""A site with one example of each problem that an audit reports."""

import gzip

from tests.support.http_server import MockResponse, make_page, make_redirect


def make_typed_response(content_type, body=""):
    return MockResponse(body, headers={"Content-Type": content_type})


def make_head_rejecting_handler(status):
    return lambda request: MockResponse(status=status) if request.command == "HEAD" else PNG


def build_sitemap(element, *urls):
    entries = "".join(f"<{element}><loc> {url} </loc></{element}>" for url in urls)
    return f'<?xml version="1.0"?><set xmlns="http://sitemaps.test/0.9">{entries}</set>'


PNG = make_typed_response("image/png", "12345")
HOME_PAGE = """<!doctype html><title>Home</title>
<link rel=stylesheet href=/main.css><link rel=preconnect href="http://never.org/">
<script src=/app.js></script><body style="background: url(/paper.png)">
<img src=/logo.png srcset="/logo,2.png 2x, /gone.png 3x" alt="Our logo">
<img src=/no-head.png><img src=/head-404.png><video src=/film.mp4 poster=/logo.png></video>
<iframe src=/frame></iframe><p id=here>
<a href=/a>A</a> <a href=/a/>A with a slash</a> <a href=/a#there>There</a> <a href=/a#lost>Lost</a>
<a href=#here>Here</a> <a href=#nowhere>Nowhere</a> <a href=#top>Top</a> <a href="#/route">App</a>
<a href=/hop1>Hops</a> <a href=/loop1>Loop</a> <a href=/to-gone>Moved away</a>
<a href=/report.pdf>Really a page</a> <a href=/private/x>Barred</a> <a href="http://">&lt;b>Half</a>
<a href="http://other.org/x#y">Other</a> <a href="http://other.org/gone">Gone elsewhere</a>
<a href="http://busy.org/">Busy</a> <a href="http://wall.org/">Wall</a>
<a href="http://blog.site.org/">Blog</a> <a href="mailto:me@site.org">Mail</a>"""
SITE = {
    "site.org/robots.txt": "User-agent: *\nDisallow: /private\nSitemap: http://site.org/index.xml",
    "site.org/index.xml": make_typed_response(
        "text/xml", build_sitemap("sitemap", "http://site.org/map.xml.gz")
    ),
    "site.org/map.xml.gz": make_typed_response(
        "application/gzip",
        gzip.compress(
            build_sitemap(
                "url", *(f"http://site.org/{p}" for p in ("a", "orphan", "old-a"))
            ).encode()
        ),
    ),
    "site.org/orphan": make_page(),
    "site.org/old-a": make_redirect("/a"),
    "site.org/": HOME_PAGE,
    "site.org/main.css": make_typed_response("text/css", '@import "more.css"; /* url(no.png) */'),
    "site.org/more.css": make_typed_response("text/css", "p { background: url( 'img/dot.png' ) }"),
    "site.org/img/dot.png": PNG,
    "site.org/app.js": make_typed_response("text/javascript", "fetch('/never')"),
    "site.org/film.mp4": make_typed_response("video/mp4"),
    **{f"site.org/{name}.png": PNG for name in ("paper", "logo", "logo,2")},
    "site.org/no-head.png": make_head_rejecting_handler(405),
    "site.org/head-404.png": make_head_rejecting_handler(404),
    "site.org/frame": make_page("/deep"),
    "site.org/a": make_page("/", "/deep", "/end", "/a/", "http://other.org/x")
    + "<a name=there></a>",
    "site.org/deep": make_page("/deeper"),
    "site.org/deeper": make_page(),
    "site.org/hop1": make_redirect("/hop2"),
    "site.org/hop2": make_redirect("/end", 302),
    "site.org/end": make_page(),
    "site.org/loop1": make_redirect("/loop2"),
    "site.org/loop2": make_redirect("/loop1"),
    "site.org/to-gone": make_redirect("/nothing"),
    "site.org/report.pdf": make_page("/behind"),
    "site.org/behind": make_page(),
    "other.org/x": make_page("/never"),
    "busy.org/": MockResponse(status=429),
    "wall.org/": MockResponse(status=503, headers={"cf-mitigated": "challenge"}),
    "blog.site.org/": make_page("/post"),
    "blog.site.org/post": make_page(),
}
OPTIONS = {"seeds": "http://site.org/", "external_delay": 0, "settings": {"RETRY_TIMES": 0}}

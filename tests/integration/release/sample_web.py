"""The mock sites that release 0.1.0 crawled to write the stores in `data/`. Do not change them."""

from tests.support.http_server import make_page, make_redirect

SEEDS = ["a.org", "b.org", "old1.org", "old2.org", "old3.org"]
# Method version 2 treats each of these links differently.
_LINKS = [
    "http://web.archive.org/web/2015/http://c.org/",
    "http://fosstodon.org/@ann",
    "https://www.youtube.com/watch?v=abc",
    "http://www2.c.org/",
    "http://twitter/",
    "http://moved.org/",
    *(f"http://{letter}.net/" for letter in "pqrstu"),
]
PAGES = {
    "a.org/": make_page("/links", "www.other.org/", "http://b.org/", title="Site A"),
    "a.org/links": make_page(*_LINKS),
    "a.org/*": make_page("www.other.org/"),
    "b.org/": make_page(*_LINKS, "http://a.org/"),
    "moved.org/": make_redirect("http://c.org/"),
    "c.org/": make_page("http://p.net/", "http://q.net/"),
    "new.org/": make_page("http://a.org/"),
    **{f"old{number}.org/": make_redirect("http://new.org/") for number in (1, 2, 3)},
    **{f"{letter}.net/": make_page("http://c.org/", "http://p.net/") for letter in "pqrstu"},
}
OPTIONS = {
    "colink": {"by": "site", "iterations": 1, "depth": 4, "max_colinked_sites": 8},
    "census": {"max_sites": 9},
}

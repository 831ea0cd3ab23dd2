"""Small webs that several tests crawl."""

import random

from tests.support.http_server import make_page

# a and b both link to c and d, which both link to e and f. Only a links to g.
ISSUE_WEB = {
    "a.org/": make_page("/links", "http://c.org/", "https://www.google.com/", title="Site A"),
    "a.org/links": make_page("http://www.d.com/report", "http://g.org/", "/deep"),
    "a.org/deep": make_page("http://h.org/"),
    "b.org/": make_page(
        "http://c.org/#top", "http://d.com/report", "http://h.org/", "http://google.com"
    ),
    "c.org/": make_page("http://e.gov/", "http://f.org/", "http://d.com/report"),
    "d.com/report": make_page("http://e.gov/", "http://f.org/"),
    "d.com/": make_page("http://g.org/"),
    "e.gov/": make_page("http://f.org/", "/more", title="Site E"),
    "e.gov/more": make_page("http://f.org/"),
    "f.org/": make_page("http://c.org/"),
    "g.org/": make_page("http://i.org/"),
    "h.org/": make_page(),
}
SEEDS = "a.org,b.org"


def generate_random_web(sites=24, pages=8, seed=1):
    """Return a web large enough to interrupt, and its seeds."""
    rng = random.Random(seed)
    hosts = [f"s{index}.{('org', 'com', 'net')[index % 3]}" for index in range(sites)]
    paths = ["/", *(f"/{index}" for index in range(1, pages))]
    web = {}
    for host in hosts:
        for path in paths:
            external_urls = [
                f"http://{target}{rng.choice(paths[:2])}" for target in rng.sample(hosts, 3)
            ]
            web[host + path] = make_page(*paths, *external_urls, title=host)
    return web, hosts[:4]

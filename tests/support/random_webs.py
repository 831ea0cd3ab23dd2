"""Small random webs and settings, deterministic for a given seed."""

import random

from analysis.records import Link, Outcome, Region
from tests.support.in_memory_site import (
    make_error_response,
    make_html_response,
    make_redirect_response,
)
from tests.support.reference import Anchor, Document

SITES = ["a.org", "b.org", "c.org", "x.c.org", "d.net", "e.blogspot.com", "f.blogspot.com", "g.de"]
PATHS = ["", "/p", "/p/q", "/pq", "/r", "/s.pdf"]
ENTRIES = ["b.org", "c.org", "*.c.org", "a.org/p", "d.net/r", "*.blogspot.com", "g.de/p/q"]


def list_url_variants(page):
    site, path = page
    suffixes = ["", "/", "/index.html"] if "." not in path else [""]
    paths = dict.fromkeys(path + suffix or "/" for suffix in suffixes)
    return [
        f"{prefix}{site}{variant_path}"
        for prefix in ("http://", "https://www.")
        for variant_path in list(paths)
    ]


def generate_settings(rng, mode):
    settings = {
        "depth": rng.randint(1, 3),
        "max_pages": rng.choice([1, 3, 8, 15, 25, 60_000, 60_000, 60_000]),
        "max_pages_per_site": rng.choice([1, 2, 3, 500, 500]),
        "links": rng.choice(["all", "all", "visible", "content"]),
        "count_nofollow": rng.random() < 0.7,
        "exclude": rng.sample(ENTRIES, rng.choice([0, 0, 1, 2])),
        "ignore_links_from": rng.sample(ENTRIES, rng.choice([0, 0, 1])),
        "tie_break": rng.choice(["hash", "name"]),
        "method_version": rng.choice([1, 2, 2]),
    }
    if mode.name == "colink":
        settings |= {
            "iterations": rng.randint(1, 3),
            "by": rng.choice(["page", "site"]),
            "threshold": rng.choice([1, 2, 2, 3]),
            "privilege": rng.random() < 0.4,
            "max_colinked_sites": rng.choice([2, 4, 100]),
            "max_colinked_pages": rng.choice([1, 2, 100]),
        }
    if mode.name == "snowball":
        settings["degrees"] = rng.randint(1, 3)
    if mode.name == "topical":
        strategy = rng.choice(["breadth-first", "best-first", "shark"])
        settings |= {"keywords": ("wind",), "strategy": strategy, "min_relevance": 0}
    return settings


class RandomWeb:
    """Pages with many URL variants, with frames, files, failures, short links and wrappers."""

    def __init__(self, seed):
        self.rng = rng = random.Random(seed)
        self.pages = [(site, path) for site in SITES for path in PATHS]
        self.page_by_url = {url: page for page in self.pages for url in list_url_variants(page)}
        self.documents = {}
        self.responses = {}
        self._weights = [rng.random() ** 2 for _ in self.pages]
        self._density = rng.choice([3, 8, 14])
        for page in self.pages:
            self._generate_page(page)
        self.seeds = rng.sample(self.pages, rng.randint(2, 7))
        self.seed_urls = [rng.choice(list_url_variants(page)) for page in self.seeds]

    def _generate_page(self, page):
        rng = self.rng
        state = rng.choices(["read", "failed", "disallowed"], [10, 1, 1])[0]
        self.documents[page] = Document(state)
        response = make_error_response(
            Outcome.DISALLOWED if state == "disallowed" else Outcome.HTTP_ERROR
        )
        if state == "read":
            site_pages = [(page[0], path) for path in PATHS]
            targets = rng.choices(self.pages, self._weights, k=rng.randint(0, self._density))
            targets += rng.choices(site_pages, k=rng.randint(0, 4))
            rng.shuffle(targets)
            url_by_target = {target: rng.choice(list_url_variants(target)) for target in targets}
            anchors = [
                Anchor(target, url_by_target[target], *(rng.random() < 0.15 for _ in range(3)))
                for target in targets
            ]
            frames = rng.sample(site_pages, rng.choice([0, 0, 0, 0, 2]))
            self.documents[page] = Document(state, tuple(anchors), tuple(frames))
            links = [
                self._build_link(anchor, is_external=anchor.page[0] != page[0])
                for anchor in anchors
            ]
            response = make_html_response(
                *links, frames=[list_url_variants(frame)[0] for frame in frames], title=page[1]
            )
        urls = list_url_variants(page)
        canonical_url = rng.choice([None, rng.choice(urls)])
        self.responses |= {
            url: response if canonical_url in (None, url) else make_redirect_response(canonical_url)
            for url in urls
        }

    def _build_link(self, anchor, *, is_external):
        url = anchor.url
        variant = self.rng.randrange(12)
        if variant == 0 and is_external:
            url = f"https://bit.ly/{len(self.responses)}"
            self.responses[url] = make_redirect_response(anchor.url)
        elif variant == 1:
            url = f"https://www.google.com/url?q={url}&sa=D"
        elif variant == 2:
            url += "?utm_source=feed"
        region = Region.FOOTER if anchor.footer else Region.CONTENT
        return Link(url, "text", region, anchor.hidden, "nofollow" if anchor.nofollow else "")

    def add_redirects_and_errors(self):
        """Add arbitrary redirects and failing hosts, which `Reference` does not model."""
        rng = self.rng
        urls = list(self.responses)
        redirect_targets = ["http://parked.com/", "http://login.sso.com/", "https://x.com/a"]
        redirect_targets += ["https://medium.com/@a", "https://bit.ly/none", rng.choice(urls)]
        errors = [Outcome.NO_SUCH_HOST, Outcome.NO_CONNECTION, Outcome.TIMEOUT, Outcome.RETRY_AFTER]
        for page in rng.sample(self.pages, rng.choice([4, 12, 24])):
            response = make_redirect_response(
                rng.choice(
                    rng.choice([urls, urls, redirect_targets, list_url_variants((page[0], "/r"))])
                )
            )
            self.responses |= dict.fromkeys(list_url_variants(page), response)
        for url in rng.sample(urls, 20):
            self.responses[url] = rng.choice(
                [make_error_response(rng.choice(errors)), make_redirect_response(rng.choice(urls))]
            )
        return self

    def __call__(self, url):
        return self.responses.get(url) or make_html_response(*self.seed_urls)

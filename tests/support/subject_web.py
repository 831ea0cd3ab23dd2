"""A synthetic web of eight topics, each with its own vocabulary, and an in-memory crawl of it.

Its sites have many pages and a menu, unlike the web that the prior was fitted on.
"""

import random
from functools import partial

from analysis.modes.topical.crawl import TopicalCrawl
from analysis.options.topical import TopicalOptions
from analysis.records import Outcome, Page
from analysis.traversal.site_traversal import KnownPages, traverse_site
from analysis.urls.scope import Scope
from issuespider.parsing.link_extraction import read_page
from issuespider.parsing.page_features import analyze_page_text
from issuespider.protocol.messages import WorkerConfig

TOPIC_COUNT = 8
_WORKER_CONFIG = WorkerConfig("1", "test", 0, keep_text=True, link_context=True)


def _generate_word(rng):
    return "".join(rng.choice("bdfgklmnprtvz") + rng.choice("aiou") for _ in range(3))


class TopicWeb:
    def __init__(self, seed=0, sites=120, pages=8):
        rng = self._rng = random.Random(seed)
        self._common_words = [_generate_word(rng) for _ in range(400)]
        self.words = [[_generate_word(rng) for _ in range(60)] for _ in range(TOPIC_COUNT)]
        self.topic_by_address = {
            f"s{site}.org/{f'p{page}' * bool(page)}": (
                site % TOPIC_COUNT if rng.random() < 0.7 else rng.randrange(TOPIC_COUNT)
            )
            for site in range(sites)
            for page in range(pages)
        }
        self._pages_by_topic = [self.list_topic_pages(topic_id) for topic_id in range(TOPIC_COUNT)]
        self.pages = {
            address: self._generate_page(address, pages) for address in self.topic_by_address
        }

    def list_topic_pages(self, topic_id):
        return [
            address
            for address, page_topic in self.topic_by_address.items()
            if page_topic == topic_id
        ]

    def get_topic_options(self, topic_id):
        words = self.words[topic_id]
        seeds = [
            f"http://{self._pages_by_topic[(topic_id + n) % TOPIC_COUNT][0]}" for n in (1, 2, 3)
        ]
        return {"seeds": seeds, "keywords": " ".join(words[:2]), "description": " ".join(words[:8])}

    def _generate_text(self, topic_id, word_count):
        rng = self._rng
        pools = (
            self.words[topic_id] if rng.random() < 0.2 else self._common_words
            for _ in range(word_count)
        )
        return " ".join(pool[int(len(pool) * rng.random() ** 2)] for pool in pools)

    def _generate_page(self, address, pages):
        rng, topic_id = self._rng, self.topic_by_address[address]
        body = f"<p>{self._generate_text(topic_id, 60)}"
        for _ in range(10):
            target_topic = topic_id if rng.random() < 0.25 else rng.randrange(TOPIC_COUNT)
            anchor = f'<a href="http://{rng.choice(self._pages_by_topic[target_topic])}">'
            context, label = (self._generate_text(target_topic, count) for count in (4, 3))
            body += f"<p>{context} {anchor}{label}</a>"
        menu = "".join(f'<a href="/p{page}">Section</a>' for page in range(1, pages))
        title = self._generate_text(topic_id, 4)
        return f"<!doctype html><title>{title}</title><nav>{menu}</nav>{body}"


def build_stored_page(url, html):
    analyse_text = partial(analyze_page_text, _WORKER_CONFIG)
    extraction = read_page(
        html.encode(), url, "utf-8", describe_internal=True, analyze_text=analyse_text
    )
    links, frames = tuple(extraction.links), tuple(extraction.frames)
    return Page(
        url,
        Outcome.READ,
        200,
        title=extraction.title,
        links=links,
        frames=frames,
        text=extraction.text,
    )


def build_options(seeds, keywords="", **options):
    return TopicalOptions(seeds=tuple(seeds), keywords=tuple(keywords.split()), **options)


def run_plan(plan, pages, scope):
    """Run `plan` on `pages` (HTML or `Page` by URL without scheme), and return its result."""

    def simulate_visit(visit):
        known_pages = KnownPages(scope)
        traversal = traverse_site(visit, scope, known_pages)
        try:
            while url := next(traversal).url:
                page = pages.get(url.partition("//")[2]) or Page(url, Outcome.HTTP_ERROR, 404)
                known_pages.add_page(
                    build_stored_page(url, page) if isinstance(page, str) else page
                )
        except StopIteration as end:
            return end.value

    try:
        batch = next(plan)
        while True:
            batch = plan.send(list(map(simulate_visit, batch.visits)))
    except StopIteration as end:
        return end.value


def run_topical_crawl(pages, strategy_factory=None, **options):
    options = build_options(**options)
    scope = Scope(exclusions=options.exclude)
    crawl = TopicalCrawl(options, scope, strategy_factory)
    run_plan(crawl.run(), pages, scope)
    return crawl


def list_crawl_order(crawl):
    return [selection.url.partition("//")[2] for selection in crawl.selected_pages]

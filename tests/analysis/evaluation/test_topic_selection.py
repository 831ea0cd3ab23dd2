from collections import Counter
from random import Random

import networkx as nx
import pytest

from analysis.errors import UserError
from analysis.evaluation.topic_generation.backlink_traversal import add_seeds
from analysis.evaluation.topic_generation.backlinks import Backlinks, RawLinkGraph
from analysis.evaluation.topic_generation.categories import Listing, parse_category
from analysis.evaluation.topic_generation.options import TopicOptions
from analysis.evaluation.topic_generation.selection import draw_topics
from analysis.evaluation.topic_generation.topic import Targets, Topic
from analysis.urls.scope import Scope


class InMemoryDirectory:
    base_url = "Top/"

    def __init__(self, rows):
        self.rows = [Listing(parse_category(path), url, url, "Text.") for path, url in rows]

    def iter_listings(self, category_filter):
        return (row for row in self.rows if category_filter(row.category))


def build_backlinks(links, redirects=(), exclusions=()):
    raw_graph = RawLinkGraph()
    raw_graph.add_links(links)
    raw_graph.redirects += redirects
    return Backlinks(raw_graph, Scope(exclusions=exclusions))


def sample_topics(rows, links=None, **options):
    options = TopicOptions(**{"topic_level": 2, "min_targets": 1} | options)
    return draw_topics(
        InMemoryDirectory(rows), options, links and build_backlinks(links), Counter()
    )


def build_topic(*depths):
    return Topic(0, "Top/A/", "A", tuple(Targets("", tuple(urls)) for urls in depths))


def test_duplicate_target_is_kept_at_its_minimum_depth():
    rows = [
        ("Top/Arts/Folk_Music/Reels", "https://www.a.org/index.html"),
        ("Top/Arts/Folk_Music", "a.org"),
        ("Top/Arts/Folk_Music", "ftp://files.org/"),
        ("Top/Arts/Folk_Music/Reels/Irish", "b.org"),
        ("Top/Arts/Folk_Music/Reels/Irish/Old", "too-deep.org"),
        ("Top/Arts", "above.org"),
        ("Top/Adult/Arts", "adult.org"),
    ]
    targets = (
        Targets("a.org Text.", ("http://a.org/",)),
        Targets("", ()),
        Targets("b.org Text.", ("http://b.org/",)),
    )
    assert sample_topics(rows) == [
        Topic(0, "Top/Arts/Folk_Music/", "Arts Folk Music", targets, "a.org Text.")
    ]
    assert [topic.keywords for topic in sample_topics(rows, root="top/adult")] == ["Adult Arts"]
    with pytest.raises(UserError, match="No category at level 2 lists 2 or more"):
        sample_topics(rows, min_targets=2)


def test_sample_is_deterministic_and_a_subset_of_larger_samples():
    rows = [(f"A/C{n}", f"s{n}.org") for n in range(50)]

    def sample_urls(rows, **options):
        return {topic.category_url for topic in sample_topics(rows, **options)}

    assert sample_urls(rows, max_topics=5) == sample_urls(rows[::-1], max_topics=5)
    assert sample_urls(rows, max_topics=5) < sample_urls(rows, max_topics=9)
    assert sample_urls(rows, max_topics=5) != sample_urls(rows, max_topics=5, random_seed=1)


def test_only_categories_with_seeds_are_sampled():
    rows = [(f"A/C{n}", f"{kind}{n}.org") for n in range(200) for kind in "st"]
    links = [(f"s{n}.org", f"t{n}.org") for n in range(200)] + [("seed.org", "s77.org")]
    (topic,) = sample_topics(rows, links, max_topics=1)
    assert (topic.category_url, topic.seeds) == ("Top/A/C77/", ("http://seed.org/",))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"topic_level": 1}, "there are 1 at level 2, 2 at level 3"),
        ({"root": "B"}, "nothing under B"),
        ({"root": "A/B/C"}, "topic_level must be at least that"),
        ({"links": [("x.org", "y.org")]}, "No category at level 2 gets seeds"),
    ],
)
def test_empty_sample_error_gives_the_cause(options, message):
    with pytest.raises(UserError, match=message):
        sample_topics([("A/B", "a.org"), ("A/B/C", "b.org"), ("A/B/D", "c.org")], **options)


@pytest.mark.parametrize("seed", range(100))
def test_seeds_are_the_farthest_pages_within_the_distance_and_never_targets(seed):
    random = Random(seed)
    graph = nx.gnm_random_graph(40, random.randint(10, 120), seed, directed=True)
    level_0_ids, level_1_ids = random.sample(range(40), 3), random.sample(range(40), 8)
    url_variants = ["http://p{}.org/", "https://www.p{}.org/index.html#x", "P{}.org/?utm_source=a"]
    links = [[random.choice(url_variants).format(node) for node in edge] for edge in graph.edges]
    topic = build_topic(
        *([f"http://p{page}.org/" for page in pages] for pages in (level_0_ids, level_1_ids))
    )
    options = TopicOptions(distance=random.randint(1, 4), seeds_per_topic=random.randint(1, 12))

    seeds = add_seeds(topic, build_backlinks(links), options).seeds

    pages = {int("".join(filter(str.isdigit, url))) for url in seeds}
    distances = nx.multi_source_dijkstra_path_length(graph.reverse(), level_0_ids, options.distance)
    eligible = {page: distances[page] for page in distances.keys() - {*level_0_ids, *level_1_ids}}
    assert pages <= eligible.keys()
    assert len(pages) == len(seeds)
    farthest = sorted(eligible.values(), reverse=True)[: options.seeds_per_topic]
    assert sorted((eligible[page] for page in pages), reverse=True) == farthest
    assert add_seeds(topic, build_backlinks(links[::-1]), options).seeds == seeds


def test_redirects_add_no_distance_and_redirected_targets_are_not_seeds():
    links = [("a.org", "bit.ly/x"), ("b.org", "new.org"), ("new.org", "a.org")]
    redirects = [("http://bit.ly/x", "http://old.org/"), ("http://old.org/", "http://new.org/")]
    topic = add_seeds(
        build_topic(["http://old.org/"]), build_backlinks(links, redirects), TopicOptions()
    )
    assert sorted(topic.seeds) == ["http://a.org/", "http://b.org/"]


def test_seed_paths_exclude_pages_that_a_crawl_does_not_request():
    hubs = ["out.org", "a.org/list.pdf", "facebook.com/club", "hub.org"]
    links = [link for n, hub in enumerate(hubs) for link in [(f"s{n}.org", hub), (hub, "t.org")]]
    backlinks = build_backlinks(links, exclusions=["out.org"])
    topic = add_seeds(build_topic(["http://t.org/"]), backlinks, TopicOptions())
    assert topic.seeds == ("http://s3.org/", "http://hub.org/")

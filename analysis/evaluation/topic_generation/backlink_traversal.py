"""Find a topic's seeds by breadth-first search over the backlinks of its targets."""

from random import Random

import numpy as np

from analysis.evaluation.topic_generation.backlinks import Backlinks
from analysis.evaluation.topic_generation.options import TopicOptions
from analysis.evaluation.topic_generation.topic import Topic


def add_seeds(topic: Topic, backlinks: Backlinks, options: TopicOptions) -> Topic:
    """Return `topic` with seeds from `backlinks`, `options.distance` links from a depth-0 target.

    If there are too few, the rest are one link nearer, and so on. Targets are excluded.
    """
    reached_ids = backlinks.find_page_ids(topic.targets[0].urls)
    levels = [reached_ids]
    while len(levels) <= options.distance and levels[-1].size:
        linking_ids = backlinks.find_linking_pages(levels[-1])
        levels.append(np.setdiff1d(linking_ids, reached_ids, assume_unique=True))
        reached_ids = np.concatenate([reached_ids, levels[-1]])

    targets = backlinks.find_page_ids(url for depth in topic.targets for url in depth.urls)
    random = Random(f"{options.random_seed} {topic.category_url}")  # independent of other topics
    seeds: list[str] = []
    for level in reversed(levels[1:]):
        pages = np.setdiff1d(level, targets, assume_unique=True)
        sample_size = min(pages.size, options.seeds_per_topic - len(seeds))
        indexes = random.sample(range(pages.size), sample_size)
        seeds += (backlinks.get_url(int(pages[index])) for index in indexes)
    return topic._replace(seeds=tuple(seeds))

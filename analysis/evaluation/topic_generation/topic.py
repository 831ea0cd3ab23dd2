"""A test topic: the inputs of a crawler, and the targets that it should find."""

from typing import NamedTuple


class Targets(NamedTuple):
    """The pages that a directory lists at one depth below a topic, and their descriptions."""

    description: str
    urls: tuple[str, ...]


class Topic(NamedTuple):
    topic_id: int
    category_url: str
    keywords: str
    targets: tuple[Targets, ...]  # by depth, not cumulative
    description: str = ""  # the description of depth 0, which a crawler may receive
    seeds: tuple[str, ...] = ()

"""The options of `issuespider topics`."""

from typing import Annotated

from msgspec import Meta, Struct

MAX_DEPTH = 99


class TopicOptions(Struct, frozen=True, kw_only=True):
    topic_level: Annotated[
        int, Meta(ge=1, le=99, description="The level of the topics: Top/Arts/Music is at 2")
    ] = 3
    max_depth: Annotated[
        int, Meta(ge=0, le=MAX_DEPTH, description="Levels below a topic that give targets too")
    ] = 2
    root: Annotated[
        str, Meta(description="Take topics only from this category, such as Science/Biology")
    ] = ""
    max_topics: Annotated[int, Meta(ge=1, description="The number of topics to sample")] = 100
    min_targets: Annotated[
        int, Meta(ge=1, description="The minimum number of targets at depth 0")
    ] = 5
    backlinks: Annotated[
        tuple[str, ...],
        Meta(description="Crawls, WARC files or edge lists in which to find the seeds"),
    ] = ()
    distance: Annotated[
        int, Meta(ge=1, le=100, description="The maximum links from a seed to a depth-0 target")
    ] = 2
    seeds_per_topic: Annotated[int, Meta(ge=1, description="The number of seeds per topic")] = 10
    exclude: Annotated[
        tuple[str, ...],
        Meta(
            description="URLs that are neither seeds nor on a seed's path, or a file",
            extra={"entries": True},
        ),
    ] = ()
    default_exclusions: Annotated[
        bool, Meta(description="Also exclude the default list, and the directories' own sites")
    ] = True
    random_seed: Annotated[int, Meta(ge=0, description="The random seed of the sample")] = 0

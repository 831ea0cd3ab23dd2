"""The options of an evaluation."""

from typing import Annotated

from msgspec import Meta, Struct

DEFAULT_STRATEGIES = (
    "adaptive",
    "best-first",
    "best-first:256",
    "shark",
    "infospiders",
    "breadth-first",
)


class EvaluationOptions(Struct, frozen=True, kw_only=True):
    targets: Annotated[str, Meta(description="The DMOZTargets file")] = "targets.txt"
    seeds: Annotated[str, Meta(description="The DMOZSeeds file")] = "seeds.txt"
    strategies: Annotated[
        tuple[str, ...],
        Meta(
            description="Names or import paths, each with an optional batch after a colon; "
            f"by default {', '.join(DEFAULT_STRATEGIES)}"
        ),
    ] = ()
    topics: Annotated[
        tuple[str, ...], Meta(description="Topics by number, such as `0 3 5-9`; by default all")
    ] = ()
    max_pages: Annotated[
        int, Meta(ge=1, le=1_000_000, description="The page budget of each crawl, seeds included")
    ] = 300
    keywords_only: Annotated[
        bool, Meta(description="Give strategies each topic's keywords without its description")
    ] = False
    random_seed: Annotated[int, Meta(ge=0, description="The random seed of infospiders")] = 1
    crawls_at_once: Annotated[
        int,
        Meta(ge=1, le=1000, description="Concurrent crawls; more are faster and use more memory"),
    ] = 12
    title: Annotated[str, Meta(description="The report's heading")] = "Evaluation"
    out: Annotated[str, Meta(description="The output directory; by default crawls/<title>")] = ""

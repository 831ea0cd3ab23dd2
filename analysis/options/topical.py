"""The options that determine a topical crawl's result."""

from typing import Annotated, ClassVar

from msgspec import Meta, Struct

from analysis.errors import UserError
from analysis.options.network import NetworkOptions
from analysis.options.population import NO_CEILING

STRATEGIES = "adaptive", "best-first", "shark", "infospiders", "breadth-first"


class Examples(Struct, frozen=True):
    """Pages that are on the topic."""

    urls: tuple[str, ...] = ()
    texts: tuple[str, ...] = ()  # of saved pages

    def __len__(self) -> int:
        return len(self.urls) + len(self.texts)

    def __str__(self) -> str:
        return f"{len(self):,} pages" if self else "none"


class TopicalOptions(NetworkOptions, frozen=True, kw_only=True):
    keywords: Annotated[tuple[str, ...], Meta(description="A few words that name the topic")] = ()
    description: Annotated[
        str, Meta(description="A paragraph or more on the topic, or a file that contains it")
    ] = ""
    examples: Annotated[
        Examples, Meta(description="Pages on the topic: URLs, a list of them, or saved pages")
    ] = Examples()
    strategy: Annotated[
        str, Meta(description=f"{', '.join(STRATEGIES)}, or the import path of your own class")
    ] = STRATEGIES[0]
    batch: Annotated[
        int, Meta(ge=1, description="Pages selected per batch by best-first, shark or your class")
    ] = 1
    min_relevance: Annotated[
        float, Meta(ge=0, le=1, description="A site is in the core if a page is this relevant")
    ] = 0.4
    random_seed: Annotated[int, Meta(ge=0, description="The random seed of infospiders")] = 1
    depth: Annotated[
        int, Meta(ge=1, description="Levels of links from the seeds; in effect no limit")
    ] = NO_CEILING
    keep_text: Annotated[bool, Meta(description="Store each page's main text; always")] = True

    needs_link_context: ClassVar[bool] = True
    has_single_page_visits: ClassVar[bool] = True

    def __post_init__(self) -> None:
        if not (self.keywords or self.description or self.examples):
            raise UserError(
                "topical needs a topic: give keywords, a description or examples.",
                option="keywords",
            )
        if not self.keep_text:
            raise UserError(
                "keep_text cannot be false: topical always keeps the text, in order to resume.",
                option="keep_text",
            )

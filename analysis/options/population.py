"""The options that determine the result of a census or a sample."""

from typing import Annotated, Literal

from msgspec import Meta

from analysis.options.network import NetworkOptions, SiteTests
from analysis.text.classifier import Model

NO_CEILING = 10**12


class PopulationOptions(NetworkOptions, frozen=True, kw_only=True):
    depth: Annotated[
        int, Meta(ge=1, le=100, description="Levels fetched in a site; the home page is the first")
    ] = 1
    max_pages: Annotated[
        int, Meta(ge=1, description="The maximum pages fetched in total; in effect no limit")
    ] = NO_CEILING
    links: Annotated[
        Literal["all", "visible", "content"],
        Meta(description="Count all links, the visible ones, or those in the main content"),
    ] = "visible"
    count_blocks: Annotated[
        bool, Meta(description="Count a block of links on every blog that repeats it, not once")
    ] = False


class CensusOptions(PopulationOptions, frozen=True, kw_only=True):
    max_sites: Annotated[int, Meta(ge=1, description="The maximum sites visited")] = 10_000
    order: Annotated[
        Literal["inlinks", "breadth"],
        Meta(description="A wave visits the most linked sites, or all pending sites"),
    ] = "inlinks"
    wave_share: Annotated[
        float, Meta(ge=0, le=1, description="A wave's share of the pending sites; at least 10")
    ] = 0.01
    language: Annotated[
        tuple[str, ...], Meta(description="Keep sites in these languages, such as `fa` or `de,nl`")
    ] = ()
    blogs: Annotated[bool, Meta(description="Keep only blogs")] = False
    keywords: Annotated[
        tuple[str, ...], Meta(description="Keep sites that use one of these words or phrases")
    ] = ()
    model: Annotated[
        Model | None,
        Meta(description="Keep sites that this model from `issuespider train` accepts"),
    ] = None
    min_probability: Annotated[
        float, Meta(ge=0, le=1, description="The minimum probability from `model`")
    ] = 0.5
    reject_model: Annotated[
        Model | None, Meta(description="Reject sites that this model accepts")
    ] = None
    reject_probability: Annotated[
        float,
        Meta(ge=0, le=1, description="The probability at which `reject_model` rejects a site"),
    ] = 0.5
    known: Annotated[
        tuple[str, ...],
        Meta(description="An independent census or list of such sites, to estimate coverage by"),
    ] = ()

    @property
    def site_tests(self) -> SiteTests:
        return self.keywords, self.model, self.reject_model


class SampleOptions(PopulationOptions, frozen=True, kw_only=True):
    waves: Annotated[int, Meta(ge=1, le=10_000, description="The random walk's wave count")] = 100
    wave_size: Annotated[int, Meta(ge=1, description="The sites fetched in a wave")] = 2000
    sample_size: Annotated[int, Meta(ge=1, description="The sites in the final sample")] = 1000
    random_seed: Annotated[int, Meta(ge=0, description="The seed of the random walk")] = 1

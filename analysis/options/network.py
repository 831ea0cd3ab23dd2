"""The options of the network modes. Each is declared once, with type, default and help."""

from typing import Annotated, ClassVar, Literal

from msgspec import Meta, Struct

from analysis.options.actor_overrides import ActorsTable
from analysis.rules.site_rules import METHOD_VERSION, SiteRules
from analysis.text.classifier import Model
from analysis.urls.canonicalization import Grouping

type SiteTests = tuple[tuple[str, ...], Model | None, Model | None]  # keywords, accept, reject
type TieBreak = Literal["hash", "name"]

_LIST_METADATA = {"entries": True}


class CrawlOptions(Struct, frozen=True, kw_only=True):
    """The options of every mode."""

    seeds: Annotated[
        tuple[str, ...], Meta(description="URLs, a file that lists them, or an earlier crawl")
    ]
    sites: Annotated[
        Grouping, Meta(description="Whether a site is a host or a registered domain")
    ] = "host"
    exclude: Annotated[
        tuple[str, ...],
        Meta(
            description="URLs to exclude: `a.org ; *.b.org ; c.org/path`, or a file",
            extra=_LIST_METADATA,
        ),
    ] = ()
    keep_text: Annotated[bool, Meta(description="Store each page's main text")] = False
    render: Annotated[bool, Meta(description="Render pages in Chromium, running scripts")] = False
    allow_private: Annotated[bool, Meta(description="Allow loopback and private IPs")] = False
    site_rules: Annotated[
        SiteRules, Meta(description="A TOML file of further platforms, wrappers and signatures")
    ] = SiteRules()
    method_version: Annotated[
        int,
        Meta(ge=1, le=METHOD_VERSION, description="The version of the method and its site rules"),
    ] = METHOD_VERSION

    # What a mode needs. Other code reads these declarations, and does not test for a mode.
    needs_link_context: ClassVar[bool] = False  # each link's position in the page's text
    has_single_page_visits: ClassVar[bool] = False

    @property
    def link_options(self) -> NetworkOptions | None:
        """The options for counting links between sites, if the mode counts them."""
        return None

    @property
    def site_tests(self) -> SiteTests | None:
        """The tests that workers apply to each page's text, if the mode has any."""
        return None


class NetworkOptions(CrawlOptions, frozen=True, kw_only=True):
    """The options of every mode that builds a network."""

    depth: Annotated[
        int, Meta(ge=1, le=100, description="Levels fetched in a site; start pages are the first")
    ] = 2
    max_pages_per_site: Annotated[
        int, Meta(ge=1, description="The maximum pages fetched from one site, in all rounds")
    ] = 500
    max_pages: Annotated[int, Meta(ge=1, description="The maximum pages fetched in total")] = 60_000
    links: Annotated[
        Literal["all", "visible", "content"],
        Meta(description="Count all links, the visible ones, or those in the main content"),
    ] = "all"
    count_nofollow: Annotated[
        bool, Meta(description="Count links marked nofollow, ugc or sponsored")
    ] = True
    ignore_links_from: Annotated[
        tuple[str, ...],
        Meta(
            description="Sites whose links are ignored: entries, or a file",
            extra=_LIST_METADATA,
        ),
    ] = ()
    default_exclusions: Annotated[
        bool, Meta(description="Also exclude what `issuespider exclusions` lists")
    ] = True
    actors: Annotated[
        ActorsTable,
        Meta(description="A table that names, tags, merges, splits or forces sites in or out"),
    ] = ActorsTable()
    read_documents: Annotated[bool, Meta(description="Also count the links in PDFs")] = False
    max_visit_seconds: Annotated[
        int,
        Meta(ge=0, description="The time limit of a visit under a Crawl-delay; 0 is no limit"),
    ] = 600
    tie_break: Annotated[
        TieBreak, Meta(description="How sites with equal counts are ordered at a ceiling")
    ] = "hash"

    @property
    def link_options(self) -> NetworkOptions:
        return self

    @property
    def redirect_check_limit(self) -> int:
        return 0

    @property
    def colink_rule(self) -> ColinkOptions | None:
        """The threshold and its unit, if the core is what several sites link to."""
        return None

    @property
    def keeps_pages(self) -> bool:
        """Whether the core is a set of pages, which can then be the nodes of a map."""
        return self.colink_rule is not None and self.colink_rule.by == "page"


class RoundOptions(NetworkOptions, frozen=True, kw_only=True):
    """The options of the modes that crawl in rounds: co-link, snowball and inter-actor."""

    max_redirect_checks: Annotated[
        int, Meta(ge=0, description="The maximum hosts checked for a redirect per round")
    ] = 2000

    @property
    def redirect_check_limit(self) -> int:
        return self.max_redirect_checks


class ColinkOptions(RoundOptions, frozen=True, kw_only=True):
    iterations: Annotated[
        int, Meta(ge=1, le=100, description="The number of co-link iterations")
    ] = 2
    by: Annotated[
        Literal["page", "site"], Meta(description="Whether pages or sites must be co-linked")
    ] = "page"
    threshold: Annotated[
        int, Meta(ge=1, description="How many distinct sites must link to a target")
    ] = 2
    privilege: Annotated[
        bool, Meta(description="Add the seeds to the first iteration's result")
    ] = False
    max_colinked_sites: Annotated[
        int, Meta(ge=1, description="The maximum sites retained per iteration")
    ] = 100
    max_colinked_pages: Annotated[
        int, Meta(ge=1, description="The maximum pages retained per site and iteration")
    ] = 100

    @property
    def colink_rule(self) -> ColinkOptions:
        return self


class SnowballOptions(RoundOptions, frozen=True, kw_only=True):
    degrees: Annotated[
        int, Meta(ge=1, le=100, description="The maximum link distance from the seeds")
    ] = 2

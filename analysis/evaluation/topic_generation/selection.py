"""Sample topics from a web directory, which is read in several passes to bound memory."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from hashlib import sha256
from itertools import islice
from typing import Protocol

from analysis.errors import UserError
from analysis.evaluation.topic_generation.backlink_traversal import add_seeds
from analysis.evaluation.topic_generation.backlinks import Backlinks
from analysis.evaluation.topic_generation.categories import (
    Category,
    Listing,
    extract_keywords,
    is_within,
    parse_category,
    parse_listed_url,
)
from analysis.evaluation.topic_generation.options import TopicOptions
from analysis.evaluation.topic_generation.topic import Targets, Topic
from analysis.urls.canonicalization import identify_url

type CategoryFilter = Callable[[Category], bool]

_ADULT = ("Adult",)
_SPARE_CANDIDATES = 10


class Directory(Protocol):
    @property
    def base_url(self) -> str:
        """The prefix of a category's path in its URL."""

    def iter_listings(self, category_filter: CategoryFilter) -> Iterable[Listing]:
        """Return a new iterable of the listings whose category passes `category_filter`."""


def draw_topics(
    directory: Directory, options: TopicOptions, backlinks: Backlinks | None, notes: Counter[str]
) -> list[Topic]:
    """Return a random sample of topics from `directory`, and count rejections in `notes`.

    With `backlinks`, only topics that have seeds are sampled.
    """
    root = parse_category(options.root)
    if len(root) > options.topic_level:
        raise UserError(
            f"root is at level {len(root)}, so topic_level must be at least that, "
            f"not {options.topic_level}. Levels count from Top."
        )
    candidates = _list_candidates(directory, root, options, backlinks, notes)
    usable_topics = _iter_usable_topics(directory, candidates, options, backlinks, notes)
    topics = sorted(islice(usable_topics, options.max_topics), key=lambda topic: topic.category_url)
    if not topics:
        raise UserError(_describe_empty_selection(directory, root, options, backlinks))
    return [topic._replace(topic_id=topic_id) for topic_id, topic in enumerate(topics)]


def _is_eligible(category: Category, root: Category) -> bool:
    # The Adult branch is included only if `root` selects it.
    return is_within(category, root) and (bool(root) or not is_within(category, _ADULT))


def _list_candidates(
    directory: Directory,
    root: Category,
    options: TopicOptions,
    backlinks: Backlinks | None,
    notes: Counter[str],
) -> list[Category]:
    """Return the categories that are eligible as topics, in sampling order."""
    sizes: Counter[Category] = Counter()
    linked_categories: set[Category] = set()
    for category, url, _, _ in directory.iter_listings(
        lambda category: len(category) == options.topic_level and _is_eligible(category, root)
    ):
        sizes[category] += 1
        if category not in linked_categories and (backlinks is None or _is_linked(url, backlinks)):
            linked_categories.add(category)
    large_categories = {category for category, size in sizes.items() if size >= options.min_targets}
    notes[_format_too_small_note(options)] += len(sizes) - len(large_categories)
    notes["categories with no seeds"] += len(large_categories - linked_categories)
    # A hash, unlike a shuffle, keeps the relative order when categories are added or removed.
    salt = str(options.random_seed)
    return sorted(
        large_categories & linked_categories,
        key=lambda category: sha256("/".join((salt, *category)).encode()).digest(),
    )


def _is_linked(raw_url: str, backlinks: Backlinks) -> bool:
    url = parse_listed_url(raw_url)
    return url is not None and backlinks.is_linked(url)


def _iter_usable_topics(
    directory: Directory,
    candidates: Sequence[Category],
    options: TopicOptions,
    backlinks: Backlinks | None,
    notes: Counter[str],
) -> Iterator[Topic]:
    """Yield topics in the order of `candidates`. Another pass is needed only if many fail."""
    offset, size = 0, options.max_topics + options.max_topics // 4 + _SPARE_CANDIDATES
    while batch := candidates[offset : offset + size]:
        listings = _group_listings(directory, batch, options)
        for category in batch:
            level = len(category)
            targets = _group_targets(listings.pop(category), level, options.max_depth, notes)
            url = f"{directory.base_url}{'/'.join(category)}/"
            topic = Topic(0, url, extract_keywords(category), targets, targets[0].description)
            if len(targets[0].urls) < options.min_targets:
                notes[_format_too_small_note(options)] += 1
            elif backlinks is None or (topic := add_seeds(topic, backlinks, options)).seeds:
                yield topic
            else:
                notes["categories with no seeds"] += 1
        offset, size = offset + size, 4 * size


def _group_listings(
    directory: Directory, categories: Iterable[Category], options: TopicOptions
) -> dict[Category, list[Listing]]:
    level, max_level = options.topic_level, options.topic_level + options.max_depth
    listings_by_category: dict[Category, list[Listing]] = {category: [] for category in categories}
    for listing in directory.iter_listings(
        lambda category: len(category) <= max_level and category[:level] in listings_by_category
    ):
        listings_by_category[listing.category[:level]].append(listing)
    return listings_by_category


def _group_targets(
    listings: Iterable[Listing], level: int, max_depth: int, notes: Counter[str]
) -> tuple[Targets, ...]:
    """Group `listings` by depth below `level`. A duplicate page counts at its minimum depth."""
    urls: dict[int, list[str]] = defaultdict(list)
    texts: dict[int, list[str]] = defaultdict(list)
    seen_pages: set[str] = set()
    for listing in sorted(listings, key=lambda listing: len(listing.category)):
        if (url := parse_listed_url(listing.url)) is None:
            notes["listings that are not http or https addresses"] += 1
        elif (page := identify_url(url).page) in seen_pages:
            notes["listings of a page that the topic already has"] += 1
        else:
            seen_pages.add(page)
            depth = len(listing.category) - level
            urls[depth].append(url)
            texts[depth] += filter(None, [listing.title, listing.description])
    depths = range(max_depth + 1)
    return tuple(Targets(" ".join(texts[depth]), tuple(urls[depth])) for depth in depths)


def _format_too_small_note(options: TopicOptions) -> str:
    return f"categories with fewer than {options.min_targets:,} targets (min_targets)"


def _describe_empty_selection(
    directory: Directory, root: Category, options: TopicOptions, backlinks: Backlinks | None
) -> str:
    eligible_listings = directory.iter_listings(lambda category: _is_eligible(category, root))
    sizes = Counter(listing.category for listing in eligible_listings)
    if not sizes and root:
        return f"The directory lists nothing under {'/'.join(root)}. Give root's whole path."
    if not sizes:
        return "The directory has no listings."
    levels = Counter(
        len(category)
        for category, size in sizes.items()
        if category and size >= options.min_targets
    )
    level = options.topic_level
    if levels.pop(level, 0) and backlinks:
        return (
            f"No category at level {level} gets seeds: no other page in the backlinks links to "
            "its targets. Give backlinks that cover the directory's sites."
        )
    other_levels = ", ".join(
        f"{count:,} at level {other_level}" for other_level, count in sorted(levels.items())
    )
    advice = f", or change topic_level: there are {other_levels}" if other_levels else ""
    return (
        f"No category at level {level} lists {options.min_targets:,} or more web pages. "
        f"Lower min_targets{advice}."
    )

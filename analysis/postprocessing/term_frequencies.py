"""Term frequencies by actor, with the keyword matching of a census."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from analysis.errors import UserError
from analysis.options.network import CrawlOptions
from analysis.records import Outcome
from analysis.results.network import Network, PageReader
from analysis.text.keyword_matching import KeywordMatcher
from analysis.text.tokenization import fold_text, split_words


@dataclass
class TermUsage:
    counts: dict[str, int]  # for every term, in input order
    word_count: int = 0

    @property
    def total_count(self) -> int:
        return sum(self.counts.values())

    @property
    def per_thousand(self) -> float:
        """Occurrences of all terms per 1,000 words."""
        return self._compute_rate(self.total_count)

    @property
    def rates(self) -> dict[str, float]:
        """Occurrences of each term per 1,000 words."""
        return {term: self._compute_rate(count) for term, count in self.counts.items()}

    def _compute_rate(self, count: int) -> float:
        return 1000 * count / self.word_count if self.word_count else 0


def count_terms(
    network: Network, read_page: PageReader, terms: Sequence[str]
) -> dict[str, TermUsage]:
    """Return the usage of `terms` by each actor of `network`. Actors without text are omitted."""
    require_text(network.options)
    actors = {actor.site for actor in network.actors}
    pages = dict.fromkeys(
        (site, page.stored_url)
        for site, page in network.iter_pages()
        if site in actors and page.outcome is Outcome.READ
    )
    return compute_usage_by_site(((site, read_page(url).text) for site, url in pages), terms)


def compute_usage_by_site(
    texts: Iterable[tuple[str, str]], terms: Sequence[str]
) -> dict[str, TermUsage]:
    """Return the usage of `terms` by site. `texts` holds pairs of site and text.

    >>> compute_usage_by_site([("a.org", "Wind, wind and sun")], ["wind", "coal"])["a.org"].rates
    {'wind': 500.0, 'coal': 0.0}
    """
    matcher = KeywordMatcher(terms)
    usages: dict[str, TermUsage] = {}
    for site, text in texts:
        if text:
            usage = usages.setdefault(site, TermUsage(dict.fromkeys(terms, 0)))
            usage.word_count += len(split_words(fold_text(text)))
            for term, count in matcher.count_matches(text).items():
                usage.counts[term] += count
    return usages


def require_text(options: CrawlOptions) -> None:
    """Raise `UserError` unless `options.keep_text` is set."""
    if not options.keep_text:
        raise UserError("This crawl kept no text. Crawl into a new directory with --keep-text.")

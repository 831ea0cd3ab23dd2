"""The census filters, which accept or reject a site by the features of its pages."""

from collections.abc import Sequence

from analysis.modes.population.site_registry import SiteVisit
from analysis.options.population import CensusOptions
from analysis.records import Page, PageFeatures
from analysis.results.population import ACCEPTED, FILTERED_OUT


def classify_site(options: CensusOptions, site_visit: SiteVisit, pages: list[Page]) -> None:
    """Set the language, probability and outcome of `site_visit` from its `pages`."""
    page_features = [page.traits or PageFeatures() for page in pages]
    site_visit.language = max(
        page_features, key=lambda features: (bool(features.language), features.words)
    ).language
    site_visit.probability = _compute_weighted_mean(
        [(features.probability, features.words) for features in page_features]
    )
    # A single page at the threshold rejects the site, so that no such page is shown.
    max_reject_probability = max(features.reject_probability or 0 for features in page_features)
    if options.reject_model and max_reject_probability >= options.reject_probability:
        site_visit.outcome = FILTERED_OUT
    elif options.language and site_visit.language not in options.language:
        site_visit.outcome = "another language" if site_visit.language else "language unknown"
    elif options.blogs and not any(features.is_blog for features in page_features):
        site_visit.outcome = "not a blog"
    elif options.keywords and not any(features.keywords for features in page_features):
        site_visit.outcome = "no keyword"
    elif options.model and (site_visit.probability or 0) < options.min_probability:
        site_visit.outcome = "below min_probability"
    else:
        site_visit.outcome = ACCEPTED


def _compute_weighted_mean(weighted_values: Sequence[tuple[float | None, int]]) -> float | None:
    pairs = [(value, max(count, 1)) for value, count in weighted_values if value is not None]
    total = sum(count for _, count in pairs)
    return round(sum(value * count for value, count in pairs) / total, 4) if pairs else None

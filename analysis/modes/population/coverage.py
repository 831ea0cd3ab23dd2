"""Capture-recapture estimate of the share of a population that a census covers."""

import math

from analysis.results.population import Coverage

_Z_SCORE = 1.96


def estimate_coverage(
    accepted: set[str], rejected: set[str], reference_sites: set[str]
) -> Coverage:
    """Return the coverage of `accepted`, by the independent `reference_sites` less `rejected`.

    It uses Chapman's estimator, and Wilson's interval for the accepted share of the reference.

    >>> sites = [f"{n}.org" for n in range(1000)]
    >>> round(estimate_coverage(set(sites[:500]), set(), set(sites[::10])).population[0])
    991
    """
    eligible = reference_sites - rejected
    census_size, reference_size, overlap = len(accepted), len(eligible), len(accepted & eligible)
    population = None
    if overlap:
        share = overlap / reference_size
        denominator = 1 + _Z_SCORE**2 / reference_size
        centre = (share + _Z_SCORE**2 / (2 * reference_size)) / denominator
        variance = share * (1 - share) / reference_size + _Z_SCORE**2 / (4 * reference_size**2)
        margin = _Z_SCORE * math.sqrt(variance) / denominator
        union_size = census_size + reference_size - overlap
        estimate = (census_size + 1) * (reference_size + 1) / (overlap + 1) - 1
        lower_bound = max(census_size / (centre + margin), union_size)
        population = estimate, lower_bound, census_size / (centre - margin)
    rejected_count = len(reference_sites) - reference_size
    return Coverage(census_size, reference_size, overlap, rejected_count, population)

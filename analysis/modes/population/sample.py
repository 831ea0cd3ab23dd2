"""The sample: a random walk over sites, which approximates a random draw."""

import math
from collections import Counter, defaultdict

from analysis.modes.population.batch_scheduler import BatchScheduler
from analysis.modes.population.site_registry import SiteVisit
from analysis.modes.population.site_table import build_population
from analysis.options.population import SampleOptions
from analysis.records import Page
from analysis.results.population import ACCEPTED, MOVED, Population
from analysis.results.sample import Mixing, Sample, SampledSite
from analysis.traversal.crawl_plan import Plan
from analysis.urls.hosts import get_domain_type, get_operator
from analysis.urls.scope import Scope

_COMPARED_TYPE_COUNT = 12


def plan_sample(options: SampleOptions, scope: Scope) -> Plan[Sample]:
    """Plan a random walk with `options`, and return the sample drawn from its sites."""
    from analysis.modes.population.weighted_sampling import WeightedSampler  # imports numpy: slow

    sampler = WeightedSampler(options.random_seed, options.wave_size)
    scheduler = BatchScheduler(options, scope, sampler, _accept_site)
    max_sites = options.waves * options.wave_size + len(options.seeds)
    yield from scheduler.run(max_sites=max_sites, max_batches=options.waves)
    population = build_population(scheduler)
    population.visited = [
        row._replace(outcome=_format_outcome(row.outcome)) for row in population.visited
    ]
    outcomes = {row.site: row.outcome for row in population.visited}
    moved_sites = {site for site, outcome in outcomes.items() if outcome == MOVED}
    sampled_sites = [
        SampledSite(
            site.name, site.home_url, round(weight, 4), site.inlinks, outcomes.get(site.name, "")
        )
        for site, weight in sampler.draw_final_sample(options.sample_size, moved_sites)
    ]
    seeds = scheduler.collector.seed_log.list_outcomes(scheduler.collector.redirects)
    return Sample(sampled_sites, population, *_measure_mixing(population), seeds, options.waves)


def _accept_site(site_visit: SiteVisit, pages: list[Page]) -> None:
    site_visit.outcome = ACCEPTED


def _format_outcome(outcome: str) -> str:
    return "read" if outcome == ACCEPTED else outcome


def _measure_mixing(population: Population) -> tuple[list[Mixing], dict[str, list[float]]]:
    sites_by_batch: dict[int, list[str]] = defaultdict(list)
    for row in population.visited:
        sites_by_batch[row.wave or 0].append(row.site)
    counts = [Counter(map(get_domain_type, sites)) for sites in sites_by_batch.values()]
    second_half_counts = sum(counts[len(counts) // 2 :], Counter[str]())
    common_types = [name for name, _ in second_half_counts.most_common(_COMPARED_TYPE_COUNT)]

    def compute_shares(types: Counter[str]) -> list[float]:
        common_shares = [types[name] / types.total() for name in common_types]
        return [*common_shares, max(1 - sum(common_shares), 0)]

    reference_shares = compute_shares(second_half_counts)
    mixing = []
    for (batch_number, sites), types in zip(sites_by_batch.items(), counts, strict=True):
        differences = (a - b for a, b in zip(compute_shares(types), reference_shares, strict=True))
        deviations = (math.sqrt(2 * p * (1 - p) / (math.pi * len(sites))) for p in reference_shares)
        distances = round(sum(map(abs, differences)) / 2, 4), round(sum(deviations) / 2, 4)
        ((domain, max_count),) = Counter(map(get_operator, sites)).most_common(1)
        max_share = round(max_count / len(sites), 4)
        mixing.append(Mixing(batch_number, len(sites), *distances, domain, max_share))
    shares_by_type = zip(*map(compute_shares, counts), strict=True)
    return mixing, dict(zip([*common_types, "other"], map(list, shares_by_type), strict=True))

import random

import pytest

from analysis.modes.registry import SAMPLE
from exports.reports.population.summaries import summarize_sample
from tests.support.population_runner import PopulationRun, make_home_page


def test_domain_weight_is_site_count_to_the_power_three_quarters():
    blogs, other_sites = (
        [f"b{n}.blogspot.com" for n in range(4096)],
        [f"s{n}.org" for n in range(1024)],
    )
    hub = [make_home_page("hub.org", blogs + other_sites)]
    sampled_sites = [
        row.site
        for seed in range(12)
        for row in PopulationRun(
            SAMPLE, hub, ["hub.org"], waves=1, sample_size=60, random_seed=seed
        ).result.sampled_sites
    ]
    assert sum("blogspot" in site for site in sampled_sites) / len(sampled_sites) == pytest.approx(
        512 / 1536, abs=0.05
    )


def test_batches_have_wave_size_and_are_reproducible_by_random_seed():
    rng = random.Random(1)
    sites = [f"s{n}.{rng.choice(['org', 'com', 'de'])}" for n in range(1500)]
    pages = [make_home_page(site, rng.sample(sites, 40)) for site in sites]
    options = {"waves": 8, "wave_size": 30, "sample_size": 100}
    first, repeated, other = (
        PopulationRun(SAMPLE, pages, sites[:3], random_seed=seed, **options) for seed in (1, 1, 2)
    )
    assert list(map(len, first.waves)) == [3] + [30] * 7
    assert len({site for batch in first.waves for site in batch}) == 213
    assert len({row.site for row in first.result.sampled_sites}) == 100
    assert (first.waves, first.result.sampled_sites) == (
        repeated.waves,
        repeated.result.sampled_sites,
    )
    assert first.result.sampled_sites != other.result.sampled_sites
    late_batches = first.result.mixing[4:]
    assert sum(batch.distance for batch in late_batches) < 2 * sum(
        batch.chance for batch in late_batches
    )

    truncated = PopulationRun(SAMPLE, pages, sites[:3], max_pages=63, **options).result
    assert summarize_sample(truncated)[1].startswith("max_pages ended the walk after 3 of 8 waves")
    assert "max_pages" not in summarize_sample(first.result)[1]

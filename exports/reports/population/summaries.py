"""A census or a sample in a few sentences, for the terminal and the report."""

from analysis.results.population import Coverage, Population
from analysis.results.sample import Sample

_CONVERGENCE_FACTOR = 2  # times the expected distance


def summarize_census(population: Population) -> list[str]:
    """Return sentences on the outcomes, pending sites and coverage of `population`."""
    outcomes = ", ".join(
        f"{outcome}: {site_count:,}" for outcome, site_count in population.count_outcomes()
    )
    lines = [f"Sites visited: {len(population.visited):,} ({outcomes})."]
    if pending_count := population.is_pending.count(1):
        cause = "" if population.is_provisional else " when max_sites or max_pages was reached"
        lines.append(f"Sites still waiting{cause}: {pending_count:,}.")
    if population.blocks:
        lines.append(f"Recurring blocks of links, each counted once: {len(population.blocks):,}.")
    if coverage := population.coverage:
        lines.append(describe_coverage(coverage))
        expected = coverage.accepted_count * (1 + pending_count / len(population.visited))
        if coverage.population and expected > coverage.population[2]:
            lines.append("So many sites are still waiting that this estimate is probably too low.")
    return lines


def describe_coverage(coverage: Coverage) -> str:
    """Return the population estimate of `coverage` as text."""
    accepted_count, known_count, overlap_count, _, population = coverage
    if population is None:
        return f"Coverage cannot be estimated: none of the {known_count:,} known sites was kept."
    estimate, low, high = population
    return (
        f"The census kept {overlap_count:,} of {known_count:,} known sites. That suggests a "
        f"population of {estimate:,.0f} (95% interval {low:,.0f} to {high:,.0f}), of which it has "
        f"{accepted_count / estimate:.0%} "
        f"({accepted_count / high:.0%} to {accepted_count / low:.0%})."
    )


def summarize_sample(sample: Sample) -> list[str]:
    """Return one sentence on the size of `sample`, and one on its convergence."""
    population, mixing = sample.population, sample.mixing
    known_count = len(population.visited) + len(population.unvisited)
    lines = [
        f"Sample: {len(sample.sampled_sites):,} sites, drawn from a list of {known_count:,}. "
        f"Sites fetched: {len(population.visited):,}. Waves: {len(mixing):,}."
    ]
    late_batches = mixing[len(mixing) // 2 :]
    distance = sum(batch.distance for batch in late_batches)
    expected_distance = sum(batch.chance for batch in late_batches)
    if population.is_provisional:
        lines.append("The walk has not finished, so the sample may lean towards the seeds.")
    elif not population.is_pending.count(1):
        lines.append(
            "The walk ran out of sites, so the list is all that links lead to from the seeds."
        )
    elif len(population.batches) < sample.requested_batch_count:
        lines.append(
            f"max_pages ended the walk after {len(population.batches):,} of "
            f"{sample.requested_batch_count:,} waves, so the sample may lean towards the seeds. "
            "Raise it, or lower wave_size."
        )
    elif len(mixing) < 10:
        lines.append("There are too few waves to tell whether the walk has left its seeds behind.")
    elif distance > _CONVERGENCE_FACTOR * expected_distance:
        lines.append("The later waves still differ by more than chance. Consider more waves.")
    else:
        lines.append("The later waves differ in domain types by about what chance gives.")
    return lines

"""The result of the sample mode."""

from dataclasses import dataclass
from typing import NamedTuple

from analysis.results.population import Population
from analysis.seed_status import SeedOutcome


class SampledSite(NamedTuple):
    site: str
    url: str
    weight: float  # selection probability, relative to the only site of a domain
    inlinks: int
    outcome: str  # empty if it was not fetched


class Mixing(NamedTuple):
    """A batch's domain types, compared with those of the random walk's second half."""

    wave: int
    sites: int
    distance: float  # total variation
    chance: float  # the expected distance of a random sample of the same size
    largest_domain: str
    its_share: float


@dataclass
class Sample:
    sampled_sites: list[SampledSite]
    population: Population
    mixing: list[Mixing]
    type_shares: dict[str, list[float]]  # by domain type, its share of each batch
    seeds: list[SeedOutcome]
    requested_batch_count: int

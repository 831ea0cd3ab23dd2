"""Weighted random draws of sites. A registered domain with x sites has the weight x^0.75."""

from array import array
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from analysis.modes.population.site_registry import Site
from analysis.urls.hosts import get_operator

DOMAIN_POWER = 0.75


class WeightedSampler:
    """Draws deterministically, from a hash of site name, `random_seed` and batch number."""

    def __init__(self, random_seed: int, batch_size: int) -> None:
        self._salt = str(random_seed).encode() + b" "
        self._batch_size = batch_size
        self._sites: list[Site] = []
        self._indexes: dict[Site, int] = {}
        self._digests = bytearray()
        self._domains: dict[str, int] = {}
        self._domain_ids = array("i")
        self._is_pending = bytearray()

    def __len__(self) -> int:
        return self._is_pending.count(1)

    def update_site(self, site: Site, inlinks_before: int) -> None:
        index = self._indexes.setdefault(site, len(self._sites))
        if index == len(self._sites):
            self._sites.append(site)
            self._digests += blake2b(self._salt + site.name.encode(), digest_size=8).digest()
            domain = get_operator(site.name)
            self._domain_ids.append(self._domains.setdefault(domain, len(self._domains)))
            self._is_pending.append(0)
        self._is_pending[index] = site.is_open and site.inlinks > 0

    def get_batch_sizes(self) -> tuple[int, int]:
        return self._batch_size, self._batch_size

    def get_max_in_flight(self, finished_count: int) -> int:
        return 0  # the random walk mixes only if it draws from its latest batches

    def select_sites(self, batch_number: int, size: int) -> list[Site]:
        is_pending = np.array(self._is_pending, bool)
        return [site for site, _ in self._draw_sites(is_pending, batch_number, size)]

    def draw_final_sample(self, size: int, excluded_sites: set[str]) -> list[tuple[Site, float]]:
        """Return `size` linked sites outside `excluded_sites`, visited or not, with weights."""
        eligible = np.array(
            [site.inlinks > 0 and site.name not in excluded_sites for site in self._sites], bool
        )
        return self._draw_sites(eligible, 0, size)

    def _draw_sites(
        self, eligible: NDArray[np.bool], batch_number: int, size: int
    ) -> list[tuple[Site, float]]:
        """Draw `size` of the `eligible` sites without replacement (Efraimidis-Spirakis)."""
        domains = np.array(self._domain_ids)
        candidates = np.flatnonzero(eligible)
        if not len(candidates):
            return []
        weights = np.bincount(domains)[domains[candidates]] ** (DOMAIN_POWER - 1)
        digests = np.frombuffer(bytes(self._digests), "<u8")[candidates]
        keys = -np.log(_hash_to_uniform(digests, batch_number)) / weights
        indexes = np.argpartition(keys, size)[:size] if size < len(keys) else np.arange(len(keys))
        return [
            (self._sites[candidates[index]], float(weights[index]))
            for index in indexes[np.argsort(keys[indexes])]
        ]


def _hash_to_uniform(digests: NDArray[np.uint64], batch_number: int) -> NDArray[np.float64]:
    """Mix `batch_number` into `digests` with SplitMix64, and return floats between 0 and 1."""
    mixed = digests + np.uint64(batch_number * 0x9E3779B97F4A7C15 % 2**64)
    mixed = (mixed ^ (mixed >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> 27)) * np.uint64(0x94D049BB133111EB)
    uniform_values: NDArray[np.float64] = (((mixed ^ (mixed >> 31)) >> 12) + 0.5) / 2.0**52
    return uniform_values

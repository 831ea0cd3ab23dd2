"""Sets of runs as the bits of an integer, so that one operation serves every run."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache, reduce
from heapq import nlargest
from operator import or_

type RunSet = int


def iter_run_indexes(runs: RunSet) -> Iterator[int]:
    """Yield the index of each set bit of `runs`.

    >>> list(iter_run_indexes(0b1010))
    [1, 3]
    """
    while runs:
        lowest_bit = runs & -runs
        yield lowest_bit.bit_length() - 1
        runs ^= lowest_bit


def merge_run_sets[Key](pairs: Iterable[tuple[Key, RunSet]]) -> dict[Key, RunSet]:
    """Return the union of the run sets in `pairs` by key, without keys whose union is empty."""
    merged_runs: dict[Key, RunSet] = {}
    for key, runs in pairs:
        if runs:
            merged_runs[key] = merged_runs.get(key, 0) | runs
    return merged_runs


def find_runs_at_threshold(threshold: int, votes: Collection[RunSet]) -> RunSet:
    """Return the runs that are in at least `threshold` of the sets in `votes`.

    >>> bin(find_runs_at_threshold(2, [0b011, 0b110, 0b100]))
    '0b110'
    """
    if len(votes) < threshold:
        return 0
    runs_by_count = [-1] + [0] * threshold
    for runs in votes:
        for vote_count in range(threshold, 0, -1):
            runs_by_count[vote_count] |= runs_by_count[vote_count - 1] & runs
    return runs_by_count[threshold]


def find_top_ranked_runs(
    limit: int, candidates: Sequence[Collection[RunSet]], run_count: int
) -> list[RunSet]:
    """Return, for each of `candidates`, the runs in which it is in the top `limit` by votes.

    A candidate needs at least one vote, and ties go to the lower index.

    >>> find_top_ranked_runs(1, [[0b01], [0b11, 0b10]], 2)
    [1, 2]
    """
    if len(candidates) <= limit:
        return [reduce(or_, votes, 0) for votes in candidates]
    import numpy as np  # slow to import, and small crawls never reach `limit`

    @cache
    def unpack_bits(runs: RunSet) -> np.ndarray:
        packed_bits = np.frombuffer(runs.to_bytes(run_count // 8 + 1, "little"), np.uint8)
        return np.unpackbits(packed_bits, count=run_count, bitorder="little")

    @cache
    def count_votes(candidate: int) -> np.ndarray:
        votes = np.array(list(map(unpack_bits, candidates[candidate])), np.uint8)
        counts: np.ndarray = votes.reshape(-1, run_count).sum(axis=0, dtype=np.int32)
        return counts

    # The top candidates give a lower bound on the votes needed, which eliminates most others.
    top_candidates = nlargest(
        2 * limit, range(len(candidates)), key=lambda index: len(candidates[index])
    )
    min_votes = np.sort(list(map(count_votes, top_candidates)), axis=0)[-limit].min()
    eligible_indexes = [index for index, votes in enumerate(candidates) if len(votes) >= min_votes]
    counts = np.array(list(map(count_votes, eligible_indexes)))
    is_selected = np.zeros(counts.shape, bool)
    for run, column in enumerate(counts.T):
        top_indexes = np.argsort(-column, kind="stable")[:limit]
        is_selected[top_indexes, run] = column[top_indexes] > 0
    packed_rows = np.packbits(is_selected, axis=1, bitorder="little")
    rows = dict(zip(eligible_indexes, packed_rows, strict=True))
    return [
        int.from_bytes(rows[index].tobytes(), "little") if index in rows else 0
        for index in range(len(candidates))
    ]

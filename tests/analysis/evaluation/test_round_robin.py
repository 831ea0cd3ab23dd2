from analysis.evaluation.round_robin import run_round_robin
from analysis.traversal.crawl_plan import Batch


def test_plans_receive_their_own_traversals_within_the_concurrency_limit():
    running, running_counts, received = set(), [], {}

    def make_plan(name, length):
        running.add(name)
        running_counts.append(len(running))
        received[name] = []
        for step in range(length):
            received[name] += yield Batch([(name, step)], 1, 0)
        running.remove(name)

    lengths = {"a": 5, "b": 0, "c": 1, "d": 3, "e": 2, "f": 4}
    combined_plan = run_round_robin((make_plan(*item) for item in lengths.items()), concurrency=3)
    batch = next(combined_plan)
    assert batch.prefetch_visits == [("a", 0), ("c", 0), ("d", 0)]
    prefetched = []
    try:
        while True:
            prefetched += batch.prefetch_visits
            assert set(batch.visits) <= set(prefetched)
            batch = combined_plan.send(f"{name}{step}" for name, step in batch.visits)
    except StopIteration:
        pass
    assert received == {
        name: [f"{name}{n}" for n in range(length)] for name, length in lengths.items()
    }
    assert len(prefetched) == len(set(prefetched)) == sum(lengths.values())
    assert max(running_counts) == 3

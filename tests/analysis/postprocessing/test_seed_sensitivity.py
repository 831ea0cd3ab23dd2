import random

import pytest

from analysis.modes.registry import COLINK, INTERACTOR, SNOWBALL
from analysis.postprocessing import seed_sensitivity as module
from analysis.postprocessing.bitsets import find_top_ranked_runs, iter_run_indexes
from analysis.postprocessing.seed_sensitivity import compute_seed_sensitivity
from tests.support.in_memory_site import (
    make_html_response,
    make_redirect_response,
    run_in_memory_crawl,
)

WEB = {
    "a.org": make_html_response("firm.org", "weak.org"),
    "b.org": make_html_response("firm.org", "weak.org"),
    "c.org": make_html_response("firm.org"),
}
SEEDS = ["a.org", "b.org", "c.org"]


def test_actor_is_stable_if_it_remains_without_any_one_seed():
    sensitivity = compute_seed_sensitivity(
        run_in_memory_crawl(WEB, SEEDS, COLINK, iterations=1).network
    )
    assert sensitivity.dropped_without == {"weak.org": ["http://a.org/", "http://b.org/"]}
    assert (sensitivity.seeds_tried, sensitivity.seeds_in_all, sensitivity.is_exact) == (3, 3, True)


def test_sensitivity_is_none_for_fixed_cores_single_seeds_and_empty_networks():
    assert compute_seed_sensitivity(run_in_memory_crawl(WEB, SEEDS, INTERACTOR).network) is None
    assert compute_seed_sensitivity(run_in_memory_crawl(WEB, ["a.org"], SNOWBALL).network) is None
    assert (
        compute_seed_sensitivity(run_in_memory_crawl(WEB, SEEDS, COLINK, threshold=4).network)
        is None
    )


def test_only_max_tested_seeds_are_tested(monkeypatch):
    monkeypatch.setattr(module, "MAX_TESTED_SEEDS", 1)
    sensitivity = compute_seed_sensitivity(
        run_in_memory_crawl(WEB, SEEDS, COLINK, iterations=1).network
    )
    assert (sensitivity.seeds_tried, sensitivity.seeds_in_all) == (1, 3)
    assert sensitivity.dropped_without == {"weak.org": ["http://a.org/"]}


def test_result_is_inexact_if_an_unvisited_site_would_enter_the_core():
    web = {
        "a.org": make_html_response("x.org", "z.org"),
        "b.org": make_html_response("x.org", "y.org"),
        "c.org": make_html_response("y.org", "z.org"),
        "x.org": make_html_response("end.org"),
        "y.org": make_html_response("end.org"),
    }
    truncated = run_in_memory_crawl(web, SEEDS, COLINK, max_colinked_sites=2, tie_break="name")
    assert not compute_seed_sensitivity(truncated.network).is_exact
    assert compute_seed_sensitivity(
        run_in_memory_crawl(web, SEEDS, COLINK, max_colinked_sites=3).network
    ).is_exact


def test_moved_actor_is_reported_by_its_new_name():
    sensitivity = compute_seed_sensitivity(
        run_in_memory_crawl(
            WEB | {"weak.org": make_redirect_response("new.org")}, SEEDS, COLINK, iterations=1
        ).network
    )
    assert list(sensitivity.dropped_without) == ["new.org"]


def test_redirect_makes_the_result_inexact_only_if_a_run_could_miss_it():
    web = WEB | {"old.org": make_redirect_response("c.org")}
    seeds = ["a.org", "b.org", "old.org"]
    assert compute_seed_sensitivity(
        run_in_memory_crawl(web, seeds, COLINK, iterations=1).network
    ).is_exact
    web["a.org"] = make_html_response("firm.org", "old.org")
    assert not compute_seed_sensitivity(
        run_in_memory_crawl(web, seeds, COLINK, iterations=1).network
    ).is_exact


@pytest.mark.parametrize("random_seed", range(20))
def test_bitset_ranking_matches_per_run_ranking(random_seed):
    rng = random.Random(random_seed)
    run_count, limit = rng.choice([3, 8, 70]), rng.randint(1, 4)
    candidates = [
        [rng.getrandbits(run_count) | rng.getrandbits(run_count) for _ in range(rng.randint(0, 12))]
        for _ in range(30)
    ]
    selected_runs = [
        set(iter_run_indexes(runs)) for runs in find_top_ranked_runs(limit, candidates, run_count)
    ]
    for run in range(run_count):
        counts = [sum(runs >> run & 1 for runs in votes) for votes in candidates]
        top_indexes = sorted(range(30), key=lambda n: -counts[n])[:limit]
        assert {n for n in range(30) if run in selected_runs[n]} == {
            n for n in top_indexes if counts[n]
        }

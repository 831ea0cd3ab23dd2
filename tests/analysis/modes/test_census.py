import random
from collections import Counter
from hashlib import sha256

import pytest

from analysis.modes.population import census
from analysis.modes.population.coverage import estimate_coverage
from analysis.modes.registry import CENSUS
from analysis.records import Link, PageFeatures
from tests.support.population_runner import PopulationRun, make_home_page, make_redirect_page


def run_reference_census(links, is_accepted, seeds, share, max_sites, tie_break):
    """Return the batches and inlink counts of an unoptimized census, as the manual defines it."""
    batches, planned, inlinks = [list(seeds)[:max_sites]], set(seeds[:max_sites]), Counter()

    def get_tie_key(site):
        return site if tie_break == "name" else sha256(site.encode()).hexdigest()

    def list_pending_sites():
        return sorted(
            inlinks.keys() - planned, key=lambda site: (-inlinks[site], get_tie_key(site))
        )

    def select_sites(count):
        selected = list_pending_sites()[: max(min(count, max_sites - len(planned)), 0)]
        planned.update(selected)
        return selected

    finished_count = 0
    for batch in batches:  # the loop appends to `batches`
        if not batch:
            break
        size = max(share_size := int(len(list_pending_sites()) * share), 10)
        while len(planned) - finished_count + size <= finished_count - 150 and (
            full_batch := select_sites(size)
        ):
            batches.append(full_batch)
        is_last = batch is batches[-1]
        prefetched = select_sites(size if share_size >= 10 else 2) if is_last else []
        for site in filter(is_accepted, batch):
            inlinks.update(set(links[site]) - {site})
        finished_count += len(batch)
        if is_last:
            remaining_count = (
                size - len(prefetched)
                if prefetched
                else max(int(len(list_pending_sites()) * share), 10)
            )
            batches.append(prefetched + select_sites(remaining_count))
    return batches[:-1], inlinks


@pytest.mark.parametrize("seed", range(40))
def test_census_matches_the_reference(seed):
    rng = random.Random(seed)
    sites = [f"s{n}.org" for n in range(rng.choice([15, 300, 700]))]
    links = {
        s: [sites[int(len(sites) * rng.random() ** 2)] for _ in range(rng.randrange(9))]
        for s in sites
    }
    language = {site: rng.choice(["fa", "fa", "fa", "ar"]) for site in sites}
    seeds, share, max_sites = (
        rng.sample(sites, 3),
        rng.choice([0.01, 0.3, 1]),
        rng.choice([40, 999]),
    )
    pages = [
        make_home_page(site, links[site], PageFeatures(language=language[site])) for site in sites
    ]
    order = {"order": "breadth"} if share == 1 else {"wave_share": share}
    tie_break = rng.choice(["hash", "name"])
    run = PopulationRun(
        CENSUS, pages, seeds, language=("fa",), max_sites=max_sites, tie_break=tie_break, **order
    )

    batches, inlinks = run_reference_census(
        links, lambda site: language[site] == "fa", seeds, share, max_sites, tie_break
    )
    accepted = {site for batch in batches for site in batch if language[site] == "fa"}
    assert run.waves == batches
    assert {site: row.inlinks for site, row in run.rows.items() if row.inlinks} == inlinks
    assert {actor.site: actor.inlinks_by_site for actor in run.result.core} == {
        s: inlinks[s] for s in accepted
    }
    assert set(run.result.core_ties) == {
        (a, b) for a in accepted for b in links[a] if b in accepted - {a}
    }
    started = set()
    for batch in run.batches:
        started = (started - set(batch.visits)) | set(batch.prefetch_visits)
    assert not started


def test_in_flight_count_grows_with_finished_count_up_to_the_limit(monkeypatch):
    monkeypatch.setattr(census, "_MAX_IN_FLIGHT", 300)
    sites = [f"s{n}.org" for n in range(999)]
    run = PopulationRun(CENSUS, [make_home_page("hub.org", sites)], ["hub.org"])
    started, finished_count, in_flight_counts = set(), 0, {}
    for batch in run.batches:
        started.update(batch.visits, batch.prefetch_visits)
        in_flight_counts[finished_count] = len(started) - finished_count
        finished_count += len(batch.visits)
    assert [in_flight_counts[finished_count] for finished_count in (101, 251, 351, 651)] == [
        12,
        100,
        200,
        300,
    ]


@pytest.mark.parametrize(
    ("options", "features", "outcome"),
    [
        ({"language": ("fa", "ur")}, {"language": "ur"}, "kept"),
        ({"language": ("fa",)}, {}, "language unknown"),
        ({"blogs": True}, {}, "not a blog"),
        ({"keywords": ("x",), "blogs": True}, {"is_blog": True}, "no keyword"),
        ({"model": "m", "min_probability": 0.7}, {"probability": 0.7}, "kept"),
        ({"model": "m", "min_probability": 0.7}, {"probability": 0.69}, "below min_probability"),
        ({"reject_model": "m"}, {"reject_probability": 0.9}, "screened out"),
    ],
)
def test_links_are_followed_only_from_accepted_sites(options, features, outcome):
    run = PopulationRun(
        CENSUS, [make_home_page("a.org", ["b.org"], PageFeatures(**features))], ["a.org"], **options
    )
    assert run.rows["a.org"].outcome == outcome
    assert ("b.org" in run.rows) == (outcome == "kept")
    assert bool(list(run.result.iter_pages())) == (outcome != "screened out")


def test_moves_short_links_parking_social_and_hidden_links():
    parked = ["p1.org", "p2.org", "p3.org"]
    links = [
        "old.org",
        "new.org",
        Link("http://bit.ly/x"),
        "x.com/me",
        *parked,
        Link("http://spam.org/", hidden=True),
    ]
    pages = [
        make_home_page("a.org", [*links, "no.org", "b.org"]),
        make_home_page("b.org", ["old.org"]),
        make_redirect_page("old.org/", "new.org"),
        make_redirect_page("bit.ly/x", "short.org"),
        *(make_redirect_page(f"{site}/", "parking.com") for site in parked),
        make_home_page("parking.com", ["sponsor.org"]),
        make_home_page("new.org"),
        make_home_page("short.org"),
    ]
    run = PopulationRun(CENSUS, pages, ["a.org"], exclude=("no.org",))
    assert {site: (row.outcome, row.inlinks) for site, row in run.rows.items()} == {
        "a.org": ("kept", 0),
        "b.org": ("kept", 1),
        "old.org": ("moved", 0),
        "new.org": ("kept", 2),
        "short.org": ("kept", 1),
        "x.com/me": ("not to be visited", 1),
        **dict.fromkeys(parked, ("parked, or behind a login", 1)),
        "parking.com": ("parked domain", 0),
    }
    assert set(run.result.core_ties) == {
        ("a.org", "b.org"),
        ("a.org", "new.org"),
        ("b.org", "new.org"),
        ("a.org", "short.org"),
    }


def make_template_spam_pages(platform):
    blogs = [f"b{n:02}.{platform}" for n in range(30)]
    block = [Link(f"http://pills{n}.com/", "cheap") for n in range(6)]
    pages = [
        make_home_page(blog, [f"own{n}.org", *block, Link("http://loved.org/", blog)])
        for n, blog in enumerate(blogs)
    ]
    return [make_home_page("hub.org", blogs), make_home_page("pills0.com"), *pages]


def test_block_repeated_across_a_platform_counts_once():
    run = PopulationRun(
        CENSUS, make_template_spam_pages("blogfa.com"), ["hub.org"], tie_break="name"
    )
    assert [run.rows[site].inlinks for site in ("pills0.com", "pills5.com", "loved.org")] == [
        1,
        1,
        30,
    ]
    assert [tie for tie in run.result.core_ties if "pills0.com" in tie] == [
        ("b00.blogfa.com", "pills0.com")
    ]
    (block,) = run.result.population.blocks
    assert (block.platform, block.blog_count, len(block.sites)) == ("blogfa.com", 29, 6)


@pytest.mark.parametrize(
    ("platform", "options", "inlinks"),
    [
        ("org", {}, 30),
        ("blogfa.com", {"count_blocks": True}, 30),
        ("blogfa.com", {"ignore_links_from": ("*.blogfa.com",)}, 0),
    ],
)
def test_repeated_block_inlinks_depend_on_platform_and_options(platform, options, inlinks):
    run = PopulationRun(CENSUS, make_template_spam_pages(platform), ["hub.org"], **options)
    assert run.rows[f"b29.{platform}"].kept
    assert sum(row.inlinks for site, row in run.rows.items() if site == "pills0.com") == inlinks


def test_max_pages_is_never_exceeded():
    sites = [f"s{n}.org" for n in range(50)]
    internal_urls = "\n".join(f"http://{site}/{n}" for site in sites for n in range(5))
    run = PopulationRun(
        CENSUS,
        [make_home_page(site, sites, addresses=internal_urls) for site in sites],
        sites[:2],
        depth=2,
        max_pages=37,
    )
    assert 25 <= len(list(run.result.iter_pages())) <= 37


def test_coverage_interval_has_its_nominal_confidence_level():
    rng, sites = random.Random(1), range(2000)
    draws = [
        estimate_coverage(set(rng.sample(sites, 700)), set(), set(rng.sample(sites, 150)))
        for _ in range(300)
    ]
    assert sum(low <= 2000 <= high for *_, (_, low, high) in draws) / 300 > 0.92
    assert sum(draw.population[0] for draw in draws) / 300 == pytest.approx(2000, rel=0.02)
    assert estimate_coverage({"a"}, {"c"}, {"b", "c"}) == (1, 1, 0, 1, None)

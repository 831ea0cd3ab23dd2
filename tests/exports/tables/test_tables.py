import random
from collections import Counter

import pandas as pd
import pytest

from analysis.modes.registry import COLINK
from analysis.options.actor_overrides import ActorOverride, ActorsTable
from exports.formats.dataframes import build_dataframe
from exports.named_outputs import write_output
from exports.output.atomic_write import RESULT_FILES, write_csv
from exports.output_registry import OUTPUTS
from exports.tables import actor_tables, page_tables
from exports.tables.registry import TABLE_BUILDERS
from tests.support.in_memory_site import make_html_response, make_redirect_response
from tests.support.sample_results import (
    FORMULA,
    IDN_SITE,
    SPECIAL_SITE,
    TIES,
    build_dataset,
    build_empty_dataset,
    build_escaping_dataset,
    build_wide_dataset,
    read_csv,
)

OVERRIDES = (
    ActorOverride("s13.org", force="in"),
    ActorOverride("s4.org", merge_into="s1.org"),
    ActorOverride("s5.org/a", split=True),
    ActorOverride("s6.org", force="out"),
)


def select_rows(data, name, *columns):
    return list(
        build_dataframe(TABLE_BUILDERS[name](data))[list(columns)].itertuples(
            index=False, name=None
        )
    )


def build_random_dataset(seed, table):
    """Return a crawl of random sites with URL variants, moved pages and moved sites."""
    rng = random.Random(seed)
    pages = [f"s{site}.org/{path}" for site in range(14) for path in ("", "a", "b")]
    variants = [*pages, *(f"https://www.{page}" for page in pages)]
    web = {
        url: make_redirect_response(rng.choice(pages))
        if rng.random() < 0.12 and not url.startswith("https")
        else make_html_response(*rng.sample(variants, 9))
        for url in variants
    }
    seeds = ["https://www.s0.org/", "https://www.s1.org/", "s2.org", "s3.org"]
    by = ("page", "site")[seed % 2]
    return build_dataset(web, seeds, COLINK, by=by, max_colinked_sites=6, actors=ActorsTable(table))


@pytest.mark.parametrize("name", TABLE_BUILDERS)
def test_csv_matches_pandas_except_for_formula_escaping(name, tmp_path):
    data = build_escaping_dataset()
    write_csv(tmp_path / "table.csv", TABLE_BUILDERS[name](data))
    frame = build_dataframe(TABLE_BUILDERS[name](data))
    header, *cells = read_csv(tmp_path / "table.csv")
    assert not [cell for row in [header, *cells] for cell in row if cell.startswith((*"=+-@",))]
    parsed = pd.read_csv(
        tmp_path / "table.csv",
        header=0,
        names=[name.removeprefix("'") for name in header],
        dtype=dict(frame.dtypes),
        keep_default_na=False,
        na_values={"status": [""]},
    )
    assert len(parsed)
    pd.testing.assert_frame_equal(parsed.replace("^'", "", regex=True), frame)


@pytest.mark.parametrize("name", sorted(set(TABLE_BUILDERS) - {"core_matrix", "all_matrix"}))
def test_an_empty_network_keeps_its_columns_and_types(name):
    assert dict(build_dataframe(TABLE_BUILDERS[name](build_empty_dataset())).dtypes) == dict(
        build_dataframe(TABLE_BUILDERS[name](build_escaping_dataset())).dtypes
    )


def test_text_is_not_parsed_as_another_type():
    data = build_escaping_dataset()
    assert {"NA", "null", "1e5", FORMULA, ""} < {
        title for (title,) in select_rows(data, "actors", "title")
    }
    assert {"NA", "007", "TRUE", "@home"} < {text for (text,) in select_rows(data, "links", "text")}
    assert {type(outcome) for (outcome,) in select_rows(data, "pages", "outcome")} == {str}


def test_rankings_use_their_count_and_equal_counts_share_a_rank():
    data = build_escaping_dataset()
    assert select_rows(data, "actors_by_site", "rank", "site", "inlinks_by_site") == [
        *((1, site, 1) for site in (SPECIAL_SITE, "a.org", "c.org", "dead.gov", IDN_SITE)),
        (6, "alone.org", 0),
        (6, "b.org", 0),
    ]
    assert select_rows(data, "actors_by_page", "rank", "site", "inlinks_by_page")[:2] == [
        (1, IDN_SITE, 2),
        (2, SPECIAL_SITE, 1),
    ]
    assert select_rows(data, "actors_by_crawled", "rank", "site", "inlinks_crawled")[:4] == [
        (1, "c.org", 5),
        (2, IDN_SITE, 4),
        (3, SPECIAL_SITE, 3),
        (3, "dead.gov", 3),
    ]


@pytest.mark.parametrize(("scope", "sites", "ties"), [("core", 5, 4), ("all", 7, 16)])
def test_matrix_matches_tie_list(scope, sites, ties):
    data = build_escaping_dataset()
    list_rows = {
        (a, b): n for a, b, n in select_rows(data, f"{scope}_ties", "source", "target", "weight")
    }
    matrix = build_dataframe(TABLE_BUILDERS[f"{scope}_matrix"](data)).set_index("from / to")
    assert list(matrix.index) == list(matrix.columns)
    assert (len(matrix), len(list_rows)) == (sites, ties)
    assert {pair: weight for pair, weight in matrix.stack().items() if weight} == list_rows
    assert TIES.items() <= list_rows.items()


def test_matrix_above_the_limit_is_truncated_with_a_note(tmp_path):
    assert actor_tables.build_core_matrix(build_escaping_dataset(), limit=5).note == ""
    path = tmp_path / "matrix.csv"
    notes = write_output(build_wide_dataset(2001), "core_matrix", path)
    assert notes == ["Cut to the top 2,000 of 2,001 sites. core_ties has every tie."]
    header, *lines = path.read_text().splitlines()
    assert header.startswith("from / to (top 2000 of 2001 sites),s00000.org,")
    assert len(lines) == header.count(",") == 2000


def test_page_has_one_row_with_its_most_frequent_url_variant():
    data = build_escaping_dataset()
    columns = "url", "outcome", "is_kept", "inlinks_by_site", "inlinks_crawled", "outlinks"
    list_rows = select_rows(data, "page_list", *columns)
    assert [row for row in list_rows if "/c.org/" in row[0] or "a.org" in row[0]] == [
        ("http://c.org/report", "read", False, 1, 3, 2),
        ("http://c.org/", "read", True, 0, 2, 1),
        ("http://a.org/about", "", False, 1, 1, 0),
        ("http://a.org/", "read", False, 0, 0, 7),
    ]
    assert ("http://b.org/", "http://c.org/report", "007") in select_rows(
        data, "page_links", "source_url", "target_url", "text"
    )


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("table", [(), OVERRIDES], ids=["default", "curated"])
def test_page_counts_sum_to_site_counts(seed, table):
    data = build_random_dataset(seed, table)
    actors = build_dataframe(TABLE_BUILDERS["actors"](data)).set_index("site")
    pages = build_dataframe(TABLE_BUILDERS["page_list"](data))
    links = build_dataframe(TABLE_BUILDERS["page_links"](data))
    counts = ["inlinks_by_page", "inlinks_crawled"]
    assert pages.groupby("site")[counts].sum().to_dict() == actors[counts].to_dict()
    assert Counter(zip(links.source_site, links.target_site, strict=True)) == data.network.ties
    assert Counter(links.source_url) == +Counter(dict(zip(pages.url, pages.outlinks, strict=True)))
    assert pages.url.is_unique
    assert links.target_url.isin(pages.url).all()
    top_urls = {
        site: url for site, rank, url in select_rows(data, "top_pages", "site", "rank", "url")[::-1]
    }
    assert top_urls == dict(actors[actors.inlinks_crawled > 0].url)


def test_top_pages_are_limited(monkeypatch):
    assert (
        select_rows(build_escaping_dataset(), "top_pages", "site", "rank").count(("c.org", 2)) == 1
    )
    monkeypatch.setattr(page_tables, "MAX_TOP_PAGES", 1)
    assert set(select_rows(build_escaping_dataset(), "top_pages", "rank")) == {(1,)}


def test_measures_of_the_whole_core():
    columns = "core_sites", "periphery_sites", "ties", "links", "isolates", "density", "reciprocity"
    assert select_rows(build_escaping_dataset(), "summary", *columns) == [(5, 2, 4, 5, 1, 0.2, 0.5)]
    assert (
        build_dataframe(TABLE_BUILDERS["summary"](build_empty_dataset()))[
            ["density", "reciprocity"]
        ]
        .isna()
        .all(axis=None)
    )
    assert select_rows(
        build_escaping_dataset(), "tag_links", "source", "target", "ties", "links"
    ) == [
        ("=state", "=state", 2, 3),
        ("=state", "N/A", 1, 1),
        ("N/A", "(no tag)", 1, 1),
    ]
    assert select_rows(
        build_escaping_dataset(), "domain_type_links", "source", "target", "ties", "links"
    ) == [
        (".de", ".org", 2, 2),
        (".org", ".de", 1, 2),
        (".org", ".gov", 1, 1),
    ]


@pytest.mark.parametrize("name", ["measures", "graphml", "xml", "xlsx"])
def test_estimate_is_labelled_in_every_format(name, tmp_path):
    data = build_escaping_dataset()
    data.betweenness = data.betweenness._replace(source_count=2)
    (note,) = write_output(data, name, tmp_path / "file")
    assert "estimated from the paths that start at 2 of the 3 sites" in note
    assert set(select_rows(data, "measures", "betweenness_is_exact")) == {(False,)}


def test_no_output_is_named_like_a_file_of_the_crawl():
    files = {output.file_name for output in OUTPUTS.values()}
    assert len(files) == len(OUTPUTS)
    assert files.isdisjoint(RESULT_FILES)

"""Results of in-memory crawls, with values that exporters must escape."""

import csv
from pathlib import Path
from tempfile import TemporaryDirectory

from analysis.modes.registry import COLINK, SNOWBALL
from analysis.postprocessing.seed_sensitivity import compute_seed_sensitivity
from analysis.records import Outcome
from exports.named_outputs import write_output
from exports.output_registry import OUTPUTS
from exports.tables.crawl_result import Result
from exports.tables.dataset import Dataset
from exports.tables.engine import QueryEngine
from issuespider.storage.result_schema import list_table_names
from issuespider.storage.result_writer import write_tables
from tests.support.in_memory_site import (
    make_error_response,
    make_html_response,
    make_link,
    run_in_memory_crawl,
)

FORMULA = '=HYPERLINK("http://a.org/","<b>&amp;</b> %s")'
MARKUP = "<r><t>]]> & </c></r>"
IDN_SITE, IDN_SITE_ASCII = "bücher.de", "xn--bcher-kva.de"
SPECIAL_SITE = "-a=b,c.org:8080"  # browsers accept it

# The seeds a and b are the periphery. They both link to each site of the core.
_CORE = ["c.org", IDN_SITE_ASCII, SPECIAL_SITE, "dead.gov", "alone.org"]
WEB = {
    "a.org": make_html_response(
        *_CORE, make_link("c.org/report", "NA"), "b.org", "outside.org", title="null"
    ),
    "b.org": make_html_response(*_CORE, make_link("https://www.c.org/report/", "007"), title="1e5"),
    "c.org": make_html_response(
        make_link(IDN_SITE_ASCII, "@home"), "c.org/report", title="Front 😀"
    ),
    "c.org/report": make_html_response(
        IDN_SITE_ASCII, make_link("a.org/about", "TRUE"), title=FORMULA
    ),
    IDN_SITE_ASCII: make_html_response(
        make_link("c.org/report", MARKUP), SPECIAL_SITE, title=MARKUP
    ),
    SPECIAL_SITE: make_html_response("dead.gov", title="NA"),
    "dead.gov": make_error_response(Outcome.TIMEOUT),
}
CORE = ["c.org", IDN_SITE, SPECIAL_SITE, "dead.gov", "alone.org"]
TIES = {
    ("c.org", IDN_SITE): 2,
    (IDN_SITE, "c.org"): 1,
    (IDN_SITE, SPECIAL_SITE): 1,
    (SPECIAL_SITE, "dead.gov"): 1,
}
TITLE = 'A "title"\twith <&>\nin it'


def build_tables(crawl_result, mode):
    """Return an engine on temporary result tables of the in-memory `crawl_result`."""
    directory = TemporaryDirectory()
    path = Path(directory.name)
    write_tables(crawl_result.network, crawl_result.stored_pages.__getitem__, None, path)
    tables = QueryEngine(path)
    tables.resources.push(directory)
    for name in list_table_names(mode.name):
        tables.attach_parquet(name)
    return tables


def build_dataset(web, seeds, mode, **options):
    crawl_result = run_in_memory_crawl(web, seeds, mode, **options)
    result = Result(
        network=crawl_result.network,
        mode=mode,
        title=TITLE,
        started="2026-01-02T03:04:05+00:00",
        finished="2026-01-02T03:05:05+00:00",
        version="0.1.0",
        user_agent="issuespider",
        delay=0.5,
        robots_obeyed=True,
        unusable_seed_lines=((3, "<not a URL>", "no address"),),
        read_page=crawl_result.stored_pages.__getitem__,
        tables=build_tables(crawl_result, mode),
        load_seed_sensitivity=lambda: compute_seed_sensitivity(crawl_result.network),
    )
    return Dataset(result)


def build_escaping_dataset():
    data = build_dataset(
        WEB, ["a.org", "b.org"], COLINK, by="site", iterations=1, exclude=["x.org"]
    )
    tags = {"c.org": "=state", IDN_SITE_ASCII: "=state", SPECIAL_SITE: "N/A"}
    actors = data.network.actors
    actors[:] = [actor._replace(tag=tags.get(actor.site, "")) for actor in actors]
    return data


def build_empty_dataset():
    return build_dataset(
        {"a.org": make_html_response("c.org"), "b.org": make_html_response("d.org")},
        ["a.org", "b.org"],
        COLINK,
    )


def build_wide_dataset(site_count):
    web = {"a.org": make_html_response(*(f"s{index:05}.org" for index in range(site_count - 1)))}
    return build_dataset(web, ["a.org"], SNOWBALL, degrees=1)


def export_output(data, name, output_directory):
    path = output_directory / OUTPUTS[name].file_name
    write_output(data, name, path)
    return path


def read_csv(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))

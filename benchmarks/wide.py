"""Time each command on a wide crawl: `python -m benchmarks.wide [PAGES]`.

Nothing is fetched. The mode's plan is run on a synthetic web, and the pages that it requests are
written straight to a store, which is left unfinished so that a crawl has only to finish it.
"""

import argparse
import hashlib
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from multiprocessing import Process
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import msgspec
import requests

from analysis.modes.registry import MODES
from analysis.records import Link, Outcome, Page, Region
from analysis.traversal.site_traversal import KnownPages, TraversalResult, Visit, traverse_site
from analysis.urls.scope import Scope
from benchmarks.timing import time_command
from issuespider import __version__
from issuespider.inputs.crawl_definition import read_definition
from issuespider.runtime.garbage_collection import configure_garbage_collector
from issuespider.storage.page_store import STORE_NAME, CrawlHeader, PageStore

_COMMAND = sys.executable, "-m", "issuespider"
_DOMAIN_SUFFIXES = "org", "com", "org.uk", "net", "de", "blogspot.com", "gov", "edu"
_WORDS = [
    "wind",
    "farm",
    "energy",
    "report",
    "council",
    "plan",
    "über",
    "coast",
    "birds",
    "noise,",
    "grid",
    "2024",
    "“costs”",
    "policy",
    "local",
    "objection",
    "turbine",
    '"green"',
    "news",
    "survey",
]
_MENU_LINK_COUNT = 30  # inner links on every page of a site


class SyntheticWeb:
    """Each page follows from its URL. It has about 17 links out, and 35 within its site."""

    def __init__(self, page_count: int, seed: int) -> None:
        self._site_count, self._seed = 3 * page_count, seed

    def get_home_url(self, site: int) -> str:
        name = f"{_WORDS[site % 5]}-watch{site}.{_DOMAIN_SUFFIXES[site % len(_DOMAIN_SUFFIXES)]}"
        return f"https://{'www.' * (site % 3 == 0)}{name}/"

    def get_page_count(self, site: int) -> int:
        return min(int(14 * Random(f"{self._seed} {site}").paretovariate(1)), 500)

    def build_page(self, url: str, *, describe_inner: bool) -> Page:
        rng = Random(f"{self._seed} {url}")
        match = re.search(r"watch(\d+)\.[^/]+/(?:news/(\d+))?", url)
        assert match
        site, page_id = int(match[1]), int(match[2] or 0)
        if page_id and (outcome_draw := rng.random()) < 0.05:
            if outcome_draw < 0.03:
                return Page(url, Outcome.HTTP_ERROR, 404, "HTTP 404")
            return Page(url, Outcome.REDIRECT, 301, redirect=self._build_url(site, page_id // 2))
        size, template_rng = self.get_page_count(site), Random(f"{self._seed} {site} template")
        menu_pages = range(min(size, _MENU_LINK_COUNT) if page_id else size)
        internal_urls = [
            self._build_url(site, n) for n in (*menu_pages, *rng.choices(range(4 * size), k=8))
        ]
        links = [
            Link(target, "More", Region.NAVIGATION) for target in internal_urls if describe_inner
        ]
        links += (self._build_link(rng, Region.CONTENT) for _ in range(rng.randrange(26)))
        links += (
            self._build_link(template_rng, Region.FOOTER) for _ in range(template_rng.randrange(12))
        )
        addresses = "\n".join(dict.fromkeys(internal_urls + [link.url for link in links]))
        title = " ".join(rng.choices(_WORDS, k=7))
        return Page(url, Outcome.READ, 200, "", 0, "text/html", title, None, addresses, (*links,))

    def _build_url(self, site: int, page_id: int) -> str:
        return self.get_home_url(site) + (
            f"news/{page_id}-what-the-council-said" if page_id else ""
        )

    def _build_link(self, rng: Random, region: Region) -> Link:
        site = int(self._site_count ** rng.random()) - 1  # Zipf's law
        page_id = 0 if rng.random() < 0.45 else int(300 ** rng.random())
        url = self._build_url(site, page_id) + "?utm_source=feed" * (rng.random() < 0.03)
        return Link(url, " ".join(rng.choices(_WORDS, k=rng.randrange(6))), region)


def _build_options(mode: str, page_count: int, web: SyntheticWeb) -> dict[str, object]:
    """Return options with which the mode fetches about the requested number of pages."""
    site_count = {
        "interactor": page_count // 66,
        "colink": page_count // 150,
        "snowball": page_count // 600,
    }[mode]
    seeds = [web.get_home_url(site) for site in range(0, 7 * max(site_count, 2), 7)]
    options: dict[str, object] = {"seeds": seeds, "max_pages": page_count}
    if mode == "interactor":
        options["max_pages"] = 500 * len(seeds)
    elif mode == "colink":
        options["max_colinked_sites"] = max(page_count // 100, 2)
    return options


def make_store(directory: Path, mode: str, page_count: int, seed: int) -> None:
    configure_garbage_collector()
    web = SyntheticWeb(page_count, seed)
    definition = read_definition(MODES[mode], _build_options(mode, page_count, web))
    header = CrawlHeader(
        id=f"{seed:016}",
        mode=mode,
        title="Wide",
        options=msgspec.to_builtins(definition.options),
        shipped_exclusions=definition.default_exclusions,
        version=__version__,
        user_agent="none",
        delay=0,
        robots_obeyed=True,
        started="2026-01-01T00:00:00+00:00",
    )
    directory.mkdir(parents=True)
    with closing(PageStore.open_path(directory, writable=True)) as store:
        store.save_header(header)
        store.build_index(definition.scope)
        plan = MODES[mode].plan(definition.options, definition.scope)
        try:
            batch = next(plan)
            while True:
                batch = plan.send(
                    _fetch_site(visit, web, definition.scope, store) for visit in batch.visits
                )
        except StopIteration:
            store.commit_writes()


def _fetch_site(visit: Visit, web: SyntheticWeb, scope: Scope, store: PageStore) -> TraversalResult:
    known_pages = KnownPages(scope, store.load_visit_pages(visit))
    traversal = traverse_site(visit, scope, known_pages)
    try:
        while True:
            url, level, _ = next(traversal)
            page = web.build_page(url, describe_inner=level + 1 < visit.depth)
            known_pages.add_page(page)
            store.add_page(page)
    except StopIteration as end:
        result: TraversalResult = end.value
        return result


def _iter_commands(mode: str, work_directory: Path) -> Iterator[tuple[str, list[object]]]:
    crawl, copy_directory = work_directory / "crawls" / "wide", work_directory / "twin"
    scrapy = [sys.executable, "-m", "scrapy", "crawl", mode, "-a", f"out={copy_directory}"]
    tables = f"import issuespider; c = issuespider.open_crawl({str(crawl)!r}); c.actors, c.links"
    yield "finish", [*_COMMAND, mode, "--out", crawl]
    yield "scrapy", scrapy
    yield "analyse", [*_COMMAND, "analyse", crawl, "--out", work_directory / "again"]
    yield "map", [*_COMMAND, "map", crawl]
    yield "pdf", [*_COMMAND, "map", crawl, "--output", work_directory / "map.pdf"]
    yield "export", [*_COMMAND, "export", crawl]
    yield "compare", [*_COMMAND, "compare", crawl, copy_directory]
    yield "actors", [*_COMMAND, "actors", crawl]
    yield "python", [sys.executable, "-c", tables]
    yield "help", [*_COMMAND, "--help"]


def _time_app(work_directory: Path) -> None:
    serve_command = [
        *_COMMAND,
        "serve",
        "--port=0",
        "--browser=false",
        "--folder",
        str(work_directory / "crawls"),
    ]
    session = requests.Session()
    session.trust_env = False
    with subprocess.Popen(serve_command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            url = re.findall(r"http\S+", server.stdout.readline())[0]
            while not (match := re.search(r"crawls/\w{16}/", session.get(f"{url}crawls/").text)):
                time.sleep(1)
            for path in ("map.html", "files/links.csv", "exports/core_ties"):
                start_time = time.perf_counter()
                session.get(url + match[0] + path).raise_for_status()
                print(f"{'app':8} {time.perf_counter() - start_time:6.1f} s  {path}", flush=True)
        finally:
            server.terminate()


def _print_checksums(crawl: Path) -> None:
    """Print each table's size, and a checksum by which to see that a change kept the result."""
    for path in sorted(crawl.glob("*.csv")):
        with path.open("rb") as file:
            checksum = hashlib.file_digest(file, "sha256").hexdigest()[:12]
            file.seek(0)
            print(f"  {path.name:12} {sum(1 for _ in file) - 1:10,} rows  {checksum}", flush=True)


def measure_commands(store_directory: Path, mode: str, selected_steps: list[str]) -> None:
    with TemporaryDirectory() as name:
        work_directory = Path(name)
        for directory in (work_directory / "crawls" / "wide", work_directory / "twin"):
            directory.mkdir(parents=True)
            shutil.copy(store_directory / STORE_NAME, directory)
        required_steps = {"finish", *selected_steps, *["scrapy"] * ("compare" in selected_steps)}
        for step, command in _iter_commands(mode, work_directory):
            if not selected_steps or step in required_steps:
                seconds, megabytes, cpu_seconds = time_command(list(map(str, command)))
                figures = (
                    f"{seconds:6.1f} s  {cpu_seconds:6.1f} s of processor  {megabytes:5.0f} MB"
                )
                print(f"{step:8} {figures}", flush=True)
            if step == "finish":
                _print_checksums(work_directory / "crawls" / "wide")
        if not selected_steps or "app" in selected_steps:
            _time_app(work_directory)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", type=int, nargs="?", default=60_000)
    parser.add_argument("--modes", nargs="+", default=["interactor", "colink", "snowball"])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", nargs="+", default=[], help="Steps, as they are printed")
    parser.add_argument("--keep", type=Path, help="A directory that caches the generated stores")
    arguments = parser.parse_args()
    with TemporaryDirectory() as name:
        for mode in arguments.modes:
            store_directory = (
                arguments.keep or Path(name)
            ) / f"{mode}-{arguments.pages}-{arguments.seed}"
            if not store_directory.exists():
                # In a separate process, as a child's peak memory starts from its parent's.
                process = Process(
                    target=make_store, args=(store_directory, mode, arguments.pages, arguments.seed)
                )
                process.start()
                process.join()
                if process.exitcode:
                    shutil.rmtree(store_directory, ignore_errors=True)
                    raise SystemExit(f"The {mode} store could not be made.")
            print(mode, flush=True)
            measure_commands(store_directory, mode, arguments.only)


if __name__ == "__main__":
    main()

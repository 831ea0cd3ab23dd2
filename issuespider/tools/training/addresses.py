"""Load the text of the URLs in a training table, from an earlier crawl or a new one."""

import hashlib
import subprocess
import sys
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from analysis.errors import UserError
from analysis.records import CorpusEntry
from analysis.urls.canonicalization import identify_url
from analysis.urls.parsing import parse_url
from issuespider.storage.page_store import PageStore

_MAX_REDIRECTS = 10


def fetch_pages(urls: Iterable[str], options: Sequence[str]) -> Path:
    """Crawl only `urls`, with the flags `options`, and return the crawl's reusable directory."""
    seeds = "\n".join(sorted(set(urls)))
    crawl_directory = Path("crawls", f"train-{hashlib.sha256(seeds.encode()).hexdigest()[:10]}")
    print(f"Fetching the table's pages into {crawl_directory}", file=sys.stderr)
    command = [sys.executable, "-m", "issuespider", "interactor", f"--out={crawl_directory}"]
    command += ["--depth=1", "--keep-text", "--default-exclusions=false", *options]
    with TemporaryDirectory() as temporary_directory:
        seeds_path = Path(temporary_directory, "seeds.txt")
        seeds_path.write_text(seeds, encoding="utf-8")
        process = subprocess.run([*command, f"--seeds={seeds_path}"], stdout=subprocess.DEVNULL)
    if process.returncode:
        raise UserError("The table's pages could not be fetched, so no model was made.")
    return crawl_directory


def load_redirects(crawl_directory: Path) -> dict[str, str]:
    """Return the target page key of each redirect in `crawl_directory`, by source page key."""
    with closing(PageStore.open_path(crawl_directory)) as store:
        pairs = (
            (_build_page_key(page.url), _build_page_key(page.redirect))
            for page in store.iter_pages()
            if page.redirect
        )
        return {source: target for source, target in pairs if source != target}


def find_entries(
    urls: Iterable[str], entries: Iterable[CorpusEntry], redirects: dict[str, str]
) -> dict[str, CorpusEntry]:
    """Return the entry for each of `urls` that has one, matched by page key after `redirects`."""
    final_keys = {}
    for url in urls:
        final_keys[url] = _build_page_key(url)
        for _ in range(_MAX_REDIRECTS):
            final_keys[url] = redirects.get(final_keys[url], final_keys[url])
    required_keys = set(final_keys.values())
    entries_by_key = {
        key: entry
        for entry in entries
        if (url := parse_url(entry.url) or "") and (key := _build_page_key(url)) in required_keys
    }
    return {url: entries_by_key[key] for url, key in final_keys.items() if key in entries_by_key}


def _build_page_key(url: str) -> str:
    return identify_url(url).page

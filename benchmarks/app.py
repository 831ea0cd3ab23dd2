"""How fast the web app's pages are with a full archive: `python -m benchmarks.app [CRAWLS]`.

Each crawl is a copy of the demo's store, with a title and 100 actors of its own.
"""

import random
import re
import statistics
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import requests
from msgspec.structs import replace

from analysis.results.summary import ActorSummary
from issuespider.storage.page_store import STORE_NAME, PageStore

_COMMAND = sys.executable, "-m", "issuespider"
_REQUEST_COUNT = 9


def _populate_archive(archive_directory: Path, crawl_count: int) -> None:
    subprocess.run(
        [*_COMMAND, "demo", "--out", archive_directory / "demo"], check=True, capture_output=True
    )
    rng = random.Random(1)
    with closing(PageStore.open_path(archive_directory / "demo")) as store:
        header = store.load_header()
        assert header and header.overview
        for index in range(1, crawl_count):
            sites = dict.fromkeys(f"site{int(50_000 * rng.random() ** 4)}.org" for _ in range(150))
            actors = [ActorSummary(site, "", f"http://{site}/", 9) for site in list(sites)[:100]]
            overview = replace(header.overview, actors=actors)
            (directory := archive_directory / str(index)).mkdir()
            new_header = replace(header, id=str(index), title=f"Issue {index}", overview=overview)
            store.copy_to(directory / STORE_NAME, new_header)


def _time_pages(url: str, crawl_count: int) -> None:
    session = requests.Session()
    session.trust_env = False
    start_time = time.perf_counter()
    while f"{crawl_count:,} crawls" not in (listing := session.get(f"{url}crawls/").text):
        time.sleep(1)
    print(f"Indexed {crawl_count:,} crawls in {time.perf_counter() - start_time:.0f} s")
    crawl = re.findall(r"crawls/\w{16}/", listing)[0]
    paths = ["", "seeds/", "new/colink/", "lobby/", "crawls/", "crawls/?page=40", "series/"]
    paths += ["archive/", "archive/?q=issue+7", "archive/?q=.org", "archive/?q=e"]
    paths += ["archive/actor/?site=site0.org"]
    paths += [crawl + part for part in ("", "maps/", "downloads/", "curate/")]
    for path in paths:
        responses = [session.get(url + path) for _ in range(_REQUEST_COUNT)]
        times = [1000 * response.elapsed.total_seconds() for response in responses if response.ok]
        print(f"/{path:40} median {statistics.median(times):4.0f} ms, worst {max(times):4.0f} ms")


if __name__ == "__main__":
    crawl_count = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    with TemporaryDirectory() as name:
        _populate_archive(Path(name), crawl_count)
        serve = [*_COMMAND, "serve", "--port=0", "--browser=false", "--folder", name]
        with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout
                _time_pages(re.findall(r"http\S+", server.stdout.readline())[0], crawl_count)
            finally:
                server.terminate()

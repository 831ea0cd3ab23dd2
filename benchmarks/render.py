"""Print the figures of docs/rendering.md: `python -m benchmarks.render`. Linux only."""

import tempfile
import time
from contextlib import suppress
from pathlib import Path

from tests.issuespider.sources.browser.test_processes import list_descendants
from tests.support.http_server import MockWebServer, make_page
from tests.support.process_runner import start_crawl
from tests.support.scripted_pages import (
    get_linked_hosts,
    load_stored_pages,
    make_script_response,
    make_scripted_page,
)

SITE_COUNT, PAGE_COUNT = 16, 4
BLOGROLL_SCRIPT = (
    "for (let n = 0; n < 50; n++) document.write(`<a href=http://blog${n}.org/>Blog</a>`)"
)


def read_pss_megabytes(pid):
    """Proportional set size, which counts memory that processes share only once."""
    with suppress(OSError, IndexError):
        return int(Path(f"/proc/{pid}/smaps_rollup").read_text().split("Pss:")[1].split()[0]) / 1024
    return 0


def measure_crawl(name, *, has_script, render):
    text = (
        make_page(*(f"/{n}" for n in range(1, PAGE_COUNT))) + "<p>Some words of a post.</p>" * 1000
    )
    body = (
        make_scripted_page(markup=text + '<script src="//rolls.org/r.js"></script>')
        if has_script
        else text
    )
    pages = {f"site{n}.org/*": body for n in range(SITE_COUNT)} | {
        "rolls.org/r.js": make_script_response(BLOGROLL_SCRIPT)
    }
    with MockWebServer(pages) as web, tempfile.TemporaryDirectory() as out:
        seeds = [f"http://site{n}.org/" for n in range(SITE_COUNT)]
        process = start_crawl("interactor", out, proxy=web.proxy, seeds=seeds, render=render)
        peak_megabytes = 0
        while process.poll() is None:
            peak_megabytes = max(
                peak_megabytes,
                sum(map(read_pss_megabytes, [process.pid, *list_descendants(process.pid)])),
            )
            time.sleep(0.1)
        end_time = time.monotonic()
        stored_pages = load_stored_pages(Path(out)).values()
    seconds = end_time - web.requests[0].time  # with the writing of the results
    blogroll_count = sum(len(get_linked_hosts(stored_page)) >= 50 for stored_page in stored_pages)
    counts = f"{len(stored_pages)} pages, {blogroll_count} blogrolls"
    print(f"{name}: {counts}, {seconds:.1f} s, peak {peak_megabytes:.0f} MB")


if __name__ == "__main__":
    measure_crawl("Plain", has_script=True, render=False)
    measure_crawl("Render, no scripts", has_script=False, render=True)
    measure_crawl("Render", has_script=True, render=True)

"""The sources that `backlinks` names: crawls, WARC files and edge lists."""

import asyncio
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

from analysis.errors import UserError
from analysis.evaluation.topic_generation.backlinks import RawLinkGraph
from analysis.records import Page, ReferenceType
from issuespider.runtime.terminal import print_message
from issuespider.sources.warc.archives import resolve_archive_paths
from issuespider.sources.warc.index import ArchiveIndex
from issuespider.sources.warc.reading import has_warc_signature
from issuespider.storage.page_store import STORE_NAME, PageStore
from issuespider.tools.topic_generation.edge_lists import read_edges

_ARCHIVE_SUFFIXES = {".warc", ".wacz", ".arc", ".zst"}  # some only for a specific error


def read_links(names: Iterable[str]) -> RawLinkGraph:
    """Return the links and redirects in the crawls, archives and edge lists `names`."""
    observed_links = RawLinkGraph()
    archives: list[str] = []
    for name in names:
        path = Path(name).expanduser()
        if (path / STORE_NAME).is_file() or path.suffix == ".sqlite":
            _add_crawl(observed_links, path)
        elif path.exists() and not path.is_dir() and not _is_archive(path):
            observed_links.add_links(read_edges(path))
        else:
            archives += _resolve_backlink_archives(name)
    if archives:  # together, since a revisit record may refer to another file
        asyncio.run(_add_archives(observed_links, list(dict.fromkeys(archives))))
    return observed_links


def _is_archive(path: Path) -> bool:
    if Path(path.name.lower().removesuffix(".gz")).suffix in _ARCHIVE_SUFFIXES:
        return True
    if not path.is_file():  # a pipe, which can be read only once
        return False
    with path.open("rb") as file:
        return has_warc_signature(file)


def _resolve_backlink_archives(name: str) -> tuple[str, ...]:
    try:
        return resolve_archive_paths(name)
    except UserError as error:
        raise UserError(str(error).replace("replay", "backlinks", 1)) from error


def _add_crawl(observed_links: RawLinkGraph, directory: Path) -> None:
    with closing(PageStore.open_path(directory)) as store:
        for page in store.iter_pages():
            _add_page(observed_links, page)


async def _add_archives(observed_links: RawLinkGraph, paths: Sequence[str]) -> None:
    # These import Scrapy, which the other sources do not need.
    from issuespider.parsing.link_extraction import read_page
    from issuespider.parsing.page_records import build_page_record
    from issuespider.protocol.page_source import FetchError
    from issuespider.settings import DOWNLOAD_MAXSIZE
    from issuespider.sources.warc.client import ArchiveClient

    extract = partial(read_page, describe_internal=False)
    with tempfile.TemporaryDirectory() as spool_directory:
        index = ArchiveIndex(DOWNLOAD_MAXSIZE, Path(spool_directory))
        for path in paths:
            if await index.add_file(path):
                print_message(f"{path} is corrupt or truncated. Its complete records are used.")
        client = ArchiveClient(index)
        for url in index.urls:
            try:
                response = await client.fetch_response(url, DOWNLOAD_MAXSIZE)
            except FetchError:  # a failure that the archive recorded
                continue
            _add_page(
                observed_links,
                build_page_record(response, url, 0, extract if response.body else None),
            )


def _add_page(observed_links: RawLinkGraph, page: Page) -> None:
    if page.redirect:
        observed_links.redirects.append((page.url, page.redirect))
    audited_urls = [
        reference.url for reference in page.references if reference.use is ReferenceType.LINK
    ]
    observed_links.add_links(
        (page.url, target) for target in page.addresses.splitlines() + audited_urls
    )

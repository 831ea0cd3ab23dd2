"""Read the title, text and links of a PDF."""

import asyncio
import os
import subprocess
import sys
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from html import escape

import msgspec
from scrapy.http import Response

from analysis.records import Page
from analysis.urls.hosts import get_public_suffix, is_ip_address
from analysis.urls.parsing import parse_url, split_port, split_url
from analysis.urls.text_extraction import find_urls
from issuespider.parsing.link_extraction import ExtractionResult
from issuespider.parsing.page_records import Reader, get_media_type
from issuespider.protocol.bodies import BINARY_TYPES, PDF_TYPES

PDF_TIMEOUT_SECONDS = 60

# Each thread waits for one subprocess, so this bounds their number and their memory.
_EXECUTOR = ThreadPoolExecutor(max_workers=2, thread_name_prefix="pdf")


class PdfContent(msgspec.Struct):
    title: str
    text: str
    links: list[tuple[str, str]]  # the URI and the covered text of each link annotation
    text_urls: list[str]
    is_truncated: bool


def is_pdf(response: Response) -> bool:
    """Return whether `response` has a body that is, or is declared to be, a PDF."""
    return bool(response.body) and (
        "pdf" in response.flags or get_media_type(response) in PDF_TYPES - BINARY_TYPES
    )


async def run_reader(read_response: Callable[[Response], Page], response: Response) -> Page:
    """Return `read_response(response)`, computed outside the event loop if it is a PDF."""
    if is_pdf(response):
        return await asyncio.wrap_future(_EXECUTOR.submit(read_response, response))
    return read_response(response)


def read_pdf(body: bytes, url: str, charset: str | None, *, read_html: Reader) -> ExtractionResult:
    """Return the content of the PDF `body` at `url`. `charset` is ignored.

    Its content goes through `read_html`, so a page's limits and text options apply to it.
    """
    content = _parse_in_subprocess(body)
    if content is None:
        return ExtractionResult(is_file=True, notes=Counter({"PDFs that could not be read": 1}))
    anchors = "".join(
        f'<p><a href="{escape(target)}">{escape(label)}</a>'
        for target, label in _iterate_links(content)
    )
    html = f"<title>{escape(content.title)}</title><main><p>{escape(content.text)}{anchors}</main>"
    extraction = read_html(html.encode(), url, "utf-8")
    if content.is_truncated:
        extraction.notes["PDFs cut at a limit or a damaged page"] = 1
    return extraction


def _parse_in_subprocess(body: bytes) -> PdfContent | None:
    try:
        process = subprocess.run(
            [sys.executable, "-P", "-m", "issuespider.parsing.pdf_process"],
            input=body,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            timeout=PDF_TIMEOUT_SECONDS,
            check=True,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},  # for scrapyd
            # Ctrl-C must not reach it, or an intact PDF would be stored as unreadable.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),  # on Windows
        )
        return msgspec.json.decode(process.stdout, type=PdfContent)
    except subprocess.SubprocessError, msgspec.DecodeError:
        return None


def _iterate_links(content: PdfContent) -> Iterator[tuple[str, str]]:
    """Yield the target and text of each annotation, then of each URL that is only written."""
    targets = []
    for uri, label in content.links:
        target = f"http://{uri}" if uri.lower().startswith("www.") else uri
        targets.append(_strip_prefix(parse_url(target) or ""))
        yield target, label
    targets.sort()
    for url_text in content.text_urls:
        for url in find_urls(url_text, []):
            # A URL that wraps to the next line is detected only up to the line end.
            key = _strip_prefix(url).removesuffix("/")
            index = bisect_left(targets, key)
            is_annotated = index < len(targets) and targets[index].startswith(key)
            host = split_port(split_url(url)[1])[0]
            if not is_annotated and (is_ip_address(host) or get_public_suffix(host)):
                yield url, url_text


def _strip_prefix(url: str) -> str:
    return url.partition("://")[2].removeprefix("www.")

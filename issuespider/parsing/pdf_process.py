"""The subprocess that parses one PDF: its bytes on stdin, its content as JSON on stdout.

PDFium is native code with no limits of its own, so it runs where it can be stopped.
"""

import ctypes
import json
import sys
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import islice
from typing import Any

from pypdfium2 import PdfDocument, PdfiumError, PdfPage, PdfTextPage
from pypdfium2 import raw as pdfium

_MAX_MEMORY_BYTES = 1 << 30
_MAX_CPU_SECONDS = 20
_MAX_PAGES = 500
_MAX_LINKS = 5_000
_MAX_TEXT_CHARACTERS = 500_000
_MAX_URL_CHARACTERS = 8_192
_MAX_LABEL_CHARACTERS = 300


def extract_content(document: PdfDocument) -> dict[str, Any]:
    """Return the fields of `documents.PdfContent` for `document`."""
    links: list[tuple[str, str]] = []
    text_urls: list[str] = []
    text, is_truncated = "", len(document) > _MAX_PAGES
    for index in range(min(len(document), _MAX_PAGES)):
        try:
            with closing(document[index]) as page, closing(page.get_textpage()) as text_page:
                links += islice(_iterate_annotations(document, page, text_page), _MAX_LINKS + 1)
                text_urls += islice(_iterate_text_urls(text_page), _MAX_LINKS + 1)
                if len(text) < _MAX_TEXT_CHARACTERS:
                    text += text_page.get_text_bounded() + "\n"
        except PdfiumError:  # the other pages may be intact
            is_truncated = True
        if max(len(links), len(text_urls)) > _MAX_LINKS:
            is_truncated = True
            break
    title = ""
    with suppress(UnicodeError):
        title = document.get_metadata_value("Title")
    return {
        "title": title[:_MAX_LABEL_CHARACTERS],
        "text": text[:_MAX_TEXT_CHARACTERS],
        "links": links[:_MAX_LINKS],
        "text_urls": text_urls[:_MAX_LINKS],
        "is_truncated": is_truncated,
    }


def _iterate_annotations(
    document: PdfDocument, page: PdfPage, text_page: PdfTextPage
) -> Iterator[tuple[str, str]]:
    """Yield the URI of each link annotation of `page`, and the text that it covers."""
    position, link, box = ctypes.c_int(0), pdfium.FPDF_LINK(), pdfium.FS_RECTF()
    buffer = ctypes.create_string_buffer(_MAX_URL_CHARACTERS)
    while pdfium.FPDFLink_Enumerate(page, position, link):
        action = pdfium.FPDFLink_GetAction(link)
        length = pdfium.FPDFAction_GetURIPath(document, action, buffer, len(buffer))
        if 1 < length <= len(buffer):
            label = ""
            if pdfium.FPDFLink_GetAnnotRect(link, box):
                label = text_page.get_text_bounded(box.left, box.bottom, box.right, box.top)
            yield buffer.value.decode(errors="replace"), label[:_MAX_LABEL_CHARACTERS]


def _iterate_text_urls(text_page: PdfTextPage) -> Iterator[str]:
    """Yield the URLs that PDFium detects in the text, which Chromium's viewer makes clickable."""
    web_links = pdfium.FPDFLink_LoadWebLinks(text_page)
    buffer = (ctypes.c_ushort * _MAX_URL_CHARACTERS)()
    try:
        for index in range(pdfium.FPDFLink_CountWebLinks(web_links)):
            length = pdfium.FPDFLink_GetURL(web_links, index, buffer, len(buffer))
            if 1 < length < len(buffer):
                yield ctypes.string_at(buffer, 2 * (length - 1)).decode("utf-16-le", "replace")
    finally:
        pdfium.FPDFLink_CloseWebLinks(web_links)


def _limit_resources() -> None:
    if sys.platform != "win32":
        import resource

        limits = {
            resource.RLIMIT_AS: _MAX_MEMORY_BYTES,
            resource.RLIMIT_CPU: _MAX_CPU_SECONDS,
            resource.RLIMIT_CORE: 0,
        }
        for name, limit in limits.items():
            with suppress(ValueError, OSError):  # a lower limit is in force
                resource.setrlimit(name, (limit, limit))


if __name__ == "__main__":
    _limit_resources()
    content = extract_content(PdfDocument(sys.stdin.buffer.read()))
    sys.stdout.buffer.write(json.dumps(content, ensure_ascii=False).encode(errors="replace"))

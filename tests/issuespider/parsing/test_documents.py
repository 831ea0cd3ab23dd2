"""PDFs and sitemaps are read as pages."""

import gzip
import random
import zlib
from functools import partial

import pytest

from issuespider.parsing import documents
from issuespider.parsing.link_extraction import read_page
from issuespider.parsing.references import is_xml_sitemap, read_start_sitemap
from tests.support.http_server import MockResponse, make_page
from tests.support.process_runner import run_crawl

URL = "http://a.org/report.pdf"
SITEMAP = (
    b'<?xml version="1.0"?><urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">'
    b"<url><loc>http://a.org/listed</loc></url></urlset>"
)
INDEX = b"<sitemapindex><sitemap><loc>http://a.org/sitemap.xml.gz</loc></sitemap></sitemapindex>"

read_pdf = partial(documents.read_pdf, read_html=partial(read_page, describe_internal=True))


def build_pdf(uris=(), lines=(), page_count=1, padding_bytes=0):
    """Return a PDF whose pages show `lines`, with `uris` as annotations over the first lines."""
    text = "".join(f"({line}) Tj 0 -20 Td " for line in lines)
    stream = zlib.compress(f"BT /F 12 Tf 50 700 Td {text}ET".encode() + b" " * padding_bytes, 1)
    annotations = "".join(
        f"<</Subtype/Link/Rect[40 {696 - 20 * index} 550 {712 - 20 * index}]"
        f"/A<</S/URI/URI({uri})>>>>"
        for index, uri in enumerate(uris)
    )
    page_object = (
        f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R/Annots[{annotations}]"
        "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>"
    )
    kids = " ".join(f"{5 + index} 0 R" for index in range(page_count))
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Count {page_count}/Kids[{kids}]>>".encode(),
        b"<</Title(Annual <b> report)>>",
        b"<</Filter/FlateDecode/Length %d>>stream\n%b\nendstream" % (len(stream), stream),
        *[page_object.encode()] * page_count,
    ]
    data, table = b"%PDF-1.4\n", b"xref\n0 %d\n0000000000 65535 f \n" % (len(objects) + 1)
    for object_id, content in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(data)
        data += b"%d 0 obj\n%b\nendobj\n" % (object_id, content)
    trailer = b"trailer<</Size %d/Root 1 0 R/Info 3 0 R>>\n" % (len(objects) + 1)
    return data + table + trailer + b"startxref\n%d\n%%%%EOF" % len(data)


def build_response(body, content_type):
    return MockResponse(body, headers={"Content-Type": content_type})


def test_annotations_and_written_urls_are_links():
    uris = ["http://b.org/?a=1&copy=2", "https://c.org/long/path", "www.d.org", "mailto:a@e.org"]
    lines = ["our partner", "http://c.org/lo", "D", "a@e.org", "See https://f.org/x, or www.g.org."]
    extraction = read_pdf(build_pdf(uris, [*lines, "http://www.wrappedho"]), URL, None)
    assert extraction.title == "Annual <b> report"
    assert list(extraction.addresses) == [
        *uris[:2],
        "http://www.d.org/",
        "https://f.org/x",
        "http://www.g.org/",
    ]
    assert next(iter(extraction.links)).text == "our partner"
    assert not extraction.notes


@pytest.mark.parametrize(("uri_count", "page_count"), [(1, 501), (5001, 1)])
def test_pdf_over_a_limit_is_truncated(uri_count, page_count):
    uris = [f"http://b.org/{index}" for index in range(uri_count)]
    extraction = read_pdf(build_pdf(uris, page_count=page_count), URL, None)
    assert list(extraction.addresses) == uris[:5000]
    assert extraction.notes == {"PDFs cut at a limit or a damaged page": 1}


def test_corrupt_or_slow_pdf_is_a_file(monkeypatch):
    assert read_pdf(b"%PDF-1.7" + random.Random(0).randbytes(9999), URL, None).is_file
    monkeypatch.setattr(documents, "PDF_TIMEOUT_SECONDS", 0)
    assert read_pdf(build_pdf(), URL, None).notes == {"PDFs that could not be read": 1}


@pytest.mark.parametrize("body", [SITEMAP, gzip.compress(SITEMAP), b"\xef\xbb\xbf\n" + SITEMAP])
def test_sitemap_yields_its_urls(body):
    assert is_xml_sitemap(body)
    assert read_start_sitemap(body, URL, None).sitemap_urls == ("http://a.org/listed",)


@pytest.mark.parametrize(
    "body", [b"", b"<rss><url><loc>http://a.org/</loc></url></rss>", b"\x1f\x8bx", b"<p>a<br></p>"]
)
def test_other_content_is_not_a_sitemap(body):
    assert not is_xml_sitemap(body)


@pytest.mark.parametrize(
    "options", [{}, {"read_documents": True}, {"read_documents": True, "render": True}], ids=str
)
def test_crawl_and_replay_read_documents(web, tmp_path, options):
    pdf = build_pdf(["http://b.org/"], ["partner"])
    pdf_types = {"a.pdf": "application/pdf", "get": "text/html", "raw": "application/octet-stream"}
    web.pages = {
        "a.org/sitemap.xml": build_response(INDEX, "text/xml"),
        "a.org/sitemap.xml.gz": build_response(gzip.compress(SITEMAP), "application/octet-stream"),
        "a.org/listed": make_page(*pdf_types, "damaged.pdf", "archive"),
        **{
            f"a.org/{path}": build_response(pdf, media_type)
            for path, media_type in pdf_types.items()
        },
        "a.org/damaged.pdf": build_response(pdf[:40], "application/pdf"),
        "a.org/archive": build_response(b"PK\3\4 and so on", "application/octet-stream"),
        "b.org/": build_response(b"<rss></rss>", "application/xml"),
    }
    options = options | {"seeds": ["http://a.org/sitemap.xml", "http://b.org/"], "depth": 3}
    live = run_crawl("interactor", tmp_path / "live", proxy=web.proxy, record=True, **options)
    is_enabled = "read_documents" in options
    expected = {"sitemap.xml", "sitemap.xml.gz", "listed", *(pdf_types if is_enabled else ())}
    read_urls = {url for url, row in live.pages.items() if row["outcome"] == "read"}
    assert read_urls == {f"http://a.org/{path}" for path in expected}
    assert live.pages["http://b.org/"]["outcome"] == "not a web page"
    assert (("a.org", "b.org") in live.ties) == is_enabled
    replay = run_crawl("interactor", tmp_path / "replay", replay=live.out, **options)
    assert (replay.pages, replay.ties) == (live.pages, live.ties)

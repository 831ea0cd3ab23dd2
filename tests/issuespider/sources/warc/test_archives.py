import gzip
import os

import pytest

from analysis.errors import UserError
from issuespider.sources.warc.archives import resolve_archive_paths
from tests.support.foreign_archives import build_response_record


@pytest.fixture(autouse=True)
def create_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    warc = build_response_record("http://a.org/", "")
    contents = {
        "a.warc": warc,
        "b.warc.gz": gzip.compress(warc),
        "x, y.data": warc,
        "set/2.warc": warc,
        "set/deep/1.WARC.GZ": gzip.compress(warc),
        "set/index.cdx": b"CDX",
        "crawl/crawl.sqlite": b"",
        "other/notes.txt": b"WARC files are elsewhere",
        "other/empty": b"",
        "other/web.wacz": b"PK",
        "other/broken.gz": b"\x1f\x8b\x08 nothing",
    }
    for name, content in contents.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)
    os.mkfifo("other/pipe")


@pytest.mark.parametrize(
    ("value", "names"),
    [
        (None, []),
        ("", []),
        ("b.warc.gz, a.warc,", ["b.warc.gz", "a.warc"]),
        ("a.warc\n\nx, y.data\n./a.warc", ["a.warc", "x, y.data"]),
        (["a.warc", "b.*"], ["a.warc", "b.warc.gz"]),
        ("set", ["set/2.warc", "set/deep/1.WARC.GZ"]),
        ("set/*", ["set/2.warc", "set/deep/1.WARC.GZ"]),
        ("*.data", ["x, y.data"]),
    ],
)
def test_files_globs_and_directories_are_resolved(tmp_path, value, names):
    assert resolve_archive_paths(value) == tuple(str(tmp_path.resolve() / name) for name in names)


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ("a.warc,gone.warc", "there is no file gone.warc"),
        ("*.nothing", "there is no file"),
        ("a\0b", "there is no file"),
        (" , ", "needs WARC files"),
        ("other", "holds no .warc"),
        ("crawl", "needed record=true"),
        ("other/notes.txt", "is not a WARC"),
        ("other/empty", "is not a WARC"),
        ("other/broken.gz", "is not a WARC"),
        ("other/pipe", "is not a WARC"),
        ("other/web.wacz", "Unzip it"),
    ],
)
def test_invalid_archive_path_is_rejected(value, message):
    with pytest.raises(UserError, match=message):
        resolve_archive_paths(value)

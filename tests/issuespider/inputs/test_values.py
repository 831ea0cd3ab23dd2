"""Files, crawls and text given together to one option."""

import pytest

from analysis.errors import UserError
from issuespider.inputs.lists import read_entries
from issuespider.inputs.option_parser import VALUE_SEPARATOR
from issuespider.inputs.seeds import read_seeds


@pytest.fixture(autouse=True)
def input_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    texts = {"a.txt": "a.org", "b.txt": "b.org", "my b.txt": "b.org", "names.txt": "x.org\na.txt"}
    for name, text in texts.items():
        (tmp_path / name).write_text(text)


@pytest.mark.parametrize(
    "value",
    [
        ["a.txt", "my b.txt", "c.org"],
        VALUE_SEPARATOR.join(["a.txt", "my b.txt", "c.org"]),
        "a.txt,b.txt,c.org",
        "a.org b.txt c.org",
        "a.txt ; b.org ; c.org",
        "http://a.org,./b.txt,c.org",
        "a.txt\nmy b.txt\nc.org",
    ],
)
def test_each_value_is_read_in_order(value):
    assert read_entries(value) == ("a.org", "b.org", "c.org")
    seeds = read_seeds(value)
    assert seeds.urls == ("http://a.org/", "http://b.org/", "http://c.org/")
    assert not seeds.skipped_lines


@pytest.mark.parametrize("read", [read_entries, read_seeds])
@pytest.mark.parametrize("value", [["c.org", "no.txt"], "a.txt,no.txt", "no.csv c.org", "no.md"])
def test_missing_file_is_rejected_among_other_values(read, value):
    with pytest.raises(UserError, match=r"There is no file no\."):
        read(value)


def test_a_file_never_names_another_and_its_name_is_no_host():
    assert read_seeds(["names.txt", "b.txt"]).urls == ("http://x.org/", "http://b.org/")
    for value in ("names.txt", "a.txt # with a note"):
        with pytest.raises(UserError, match="is a file's name"):
            read_entries(value)


def test_urls_and_prose_are_not_files():
    assert read_seeds("http://gov.md c.org/x,y.html").urls[0] == "http://gov.md/"
    assert read_seeds("See c.org, as a.txt says").urls == ("http://c.org/",)
    assert read_entries("*.gov.md") == ("*.gov.md",)

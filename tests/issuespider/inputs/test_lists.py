import openpyxl
import pytest

from analysis.errors import UserError
from analysis.urls.canonicalization import identify_url
from analysis.urls.exclusions import AddressList
from issuespider.inputs.lists import (
    load_default_exclusions,
    read_default_exclusions_text,
    read_entries,
)

ENTRIES = ("*.b.org", "a.org", "c.org/path")


@pytest.fixture
def read_list_file(tmp_path):
    def read_list_file(text, name="list.txt", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return read_entries(str(tmp_path / name))

    return read_list_file


@pytest.mark.parametrize(
    "value",
    [
        "a.org ; *.b.org ; c.org/path",
        "c.org/path/,*.B.org,https://www.a.org/,a.org",
        "# mine\na.org # why; and, how\n*.b.org c.org/path*",
        "“a.org” | *.b.org\u200b | c.org/path",
        ["a.org", "*.b.org;c.org/path"],
    ],
)
def test_entries_are_read_from_text(value):
    assert read_entries(value) == ENTRIES


def test_empty_value_has_no_entries():
    assert read_entries("") == read_entries([]) == ()


def test_wildcard_idn_and_ip_hosts():
    entries = read_entries("*.gov bücher.de 10.0.0.1:81 localhost [::1]")
    assert entries == ("*.gov", "10.0.0.1:81", "[::1]", "localhost", "xn--bcher-kva.de")


@pytest.mark.parametrize("word", ["facebook", "a.*.org", "*", "42", "ann@a.org", "ftp://a.org"])
def test_invalid_entry_is_rejected(word, read_list_file):
    with pytest.raises(UserError, match="not a list entry"):
        read_entries(f"a.org {word}")
    with pytest.raises(UserError, match=r"list\.txt, line 2: .* not a list entry"):
        read_list_file(f"a.org\n{word}\nb.org")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("list.txt", "# für später\r\na.org ; *.b.org\r\n\r\nc.org/path  # note, d.org"),
        ("list.txt", "Left out of the d.org study\n- a.org\n* *.b.org\n3. c.org/path"),
        ("list.csv", "no;site;why\n1;a.org;zu groß\n2;*.b.org;1.5\n3;c.org/path;01.02.2024"),
        ("list.csv", 'site,why\na.org,"ads, e.g. d.org"\nsite,why\n*.b.org,x@d.org\nc.org/path,'),
        ("list.csv", 'site,why\na.org,"as with\nd.org"\n*.b.org,**ads**\nc.org/path,'),
        ("list.csv", 'why,site\n"see #2",a.org\n,*.b.org\n,c.org/path'),
        ("list.csv", 'site,why\na.org,"see #2"\n*.b.org,\nc.org/path,'),
    ],
)
def test_entries_are_read_from_files(read_list_file, name, text, encoding):
    assert read_list_file(text, name, encoding) == ENTRIES


@pytest.mark.parametrize(
    "text", ["a.org;b.*.org\nc.org;d.org", "a.org;b.org c\nd.org;e.org", "ads"]
)
def test_no_entry_is_dropped_silently(read_list_file, text):
    with pytest.raises(UserError, match="line 1"):
        read_list_file(text)


def test_sheet_of_notes_is_ignored(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(ENTRIES)
    workbook.create_sheet().append(["Exported on Monday"])
    workbook.save(tmp_path / "list.xlsx")
    assert read_entries(tmp_path / "list.xlsx") == ENTRIES


def test_default_list_can_be_saved_or_pasted(read_list_file):
    text = read_default_exclusions_text()
    assert read_list_file(text) == read_entries(text) == load_default_exclusions()


@pytest.mark.parametrize(
    "url",
    [
        "www.google.com/search?q=x",
        "duckduckgo.com/?q=x",
        "c.statcounter.com/1",
        "get.adobe.com/reader/",
        "www.mozilla.org/firefox/new/",
        "www.facebook.com/sharer/sharer.php?u=x",
        "twitter.com/intent/tweet?url=x",
        "www.linkedin.com/shareArticle?url=x",
        "www.xing.com/app/user?op=share;url=x",
        "wordpress.org/",
        "de.wordpress.org/",
        "wordpress.com/?ref=footer_blog",
        "www.blogger.com/",
    ],
)
def test_infrastructure_urls_are_excluded(url):
    assert identify_url(f"https://{url}").page in AddressList(load_default_exclusions())


@pytest.mark.parametrize(
    "url",
    [
        "a.wordpress.com/",
        "a.blogspot.com/",
        "a.typepad.com/",
        "a.nationbuilder.com/",
        "sites.google.com/view/a",
        "plus.google.com/+a",
        "www.facebook.com/shareaction",
        "twitter.com/homeoffice",
        "t.me/sharenews",
        "www.linkedin.com/company/a",
        "www.mozilla.org/",
        "creativecommons.org/",
        "www.w3.org/",
        "www.apple.com/",
        "www.microsoft.com/",
        "www.openstreetmap.org/",
        "en.wikipedia.org/",
    ],
)
def test_actors_are_not_excluded(url):
    assert identify_url(f"https://{url}").page not in AddressList(load_default_exclusions())

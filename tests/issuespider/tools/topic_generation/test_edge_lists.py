import gzip

import pytest

from analysis.errors import UserError
from issuespider.tools.topic_generation.edge_lists import read_edges

A, B, C = "http://a.org/x,y", "http://b.org/", "c.org/z"


@pytest.mark.parametrize(
    "text",
    [
        f"{A}\t{B}\n{B}\t{C}\n",
        f"# Made by wget from a.org to b.org\n\n  {A}   {B} 1\r\n{B} {C} 0.5",
        f'Source,Target,Weight\n"{A}",{B},1\n{B}, {C},2\n',
        f"My links\nType;Destination;Source\nLink;{B};{A}\nLink;{C};{B}\n",
        f'source_site,target_site,source_url,target_url\na.org,b.org,"{A}",{B}\nb.org,c.org,{B},{C}',
        f"1|{A}|{B}\n2|{B}|{C}\n",
    ],
)
@pytest.mark.parametrize("compress", [bytes, gzip.compress])
def test_delimiter_and_columns_are_detected(tmp_path, text, compress):
    (tmp_path / "edges").write_bytes(compress(text.encode()))
    assert list(read_edges(tmp_path / "edges")) == [(A, B), (B, C)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("source,target\n1,2\n", "line 2: .* not names or numbers"),
        (f"page,linked from\n{B},{C}\n", "line 1: the link direction is ambiguous"),
        (f"{B}\n{C}\n", "not a crawl, a WARC file or an edge list"),
        ("", "not a crawl, a WARC file or an edge list"),
    ],
)
def test_ambiguous_table_is_rejected(tmp_path, text, message):
    (tmp_path / "edges").write_text(text)
    with pytest.raises(UserError, match=message):
        list(read_edges(tmp_path / "edges"))


def test_ties_between_sites_are_read_with_a_warning(tmp_path, capsys):
    (tmp_path / "ties.csv").write_text("source,target,weight\na.org,b.org,3\n")
    assert list(read_edges(tmp_path / "ties.csv")) == [("a.org", "b.org")]
    assert "sites, not pages" in capsys.readouterr().err


def test_unusable_first_link_is_not_a_header(tmp_path):
    (tmp_path / "edges").write_text(f"{B},mailto:me@b.org\n{B},{C}\n")
    assert list(read_edges(tmp_path / "edges")) == [(B, C)]

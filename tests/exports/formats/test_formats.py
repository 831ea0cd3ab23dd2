"""Each graph format and source.xml, read back by third-party parsers."""

import html
import re
from urllib.parse import unquote
from xml.etree import ElementTree

import igraph
import networkx as nx
import pytest

from exports.formats.graphml import serialize_graphml
from exports.named_outputs import list_available_outputs
from exports.tables.network_tables import Table
from tests.support.sample_results import (
    CORE,
    FORMULA,
    IDN_SITE,
    IDN_SITE_ASCII,
    MARKUP,
    SPECIAL_SITE,
    TIES,
    TITLE,
    build_empty_dataset,
    build_escaping_dataset,
    export_output,
)


def extract_igraph(graph, attribute, decode=str):
    assert graph.is_directed()
    names = [decode(vertex[attribute]) for vertex in graph.vs]
    return names, {(names[tie.source], names[tie.target]): tie["weight"] for tie in graph.es}


def extract_networkx(graph, decode=str):
    assert graph.is_directed()
    ties = {(decode(a), decode(b)): weight for a, b, weight in graph.edges(data="weight")}
    return list(map(decode, graph)), ties


def decode_dl_label(label):
    return unquote(label).replace(IDN_SITE_ASCII, IDN_SITE)


def decode_id(node_id):
    return re.sub("_x([0-9A-F]{4,})_", lambda match: chr(int(match[1], 16)), node_id)


READERS = {
    "gexf networkx": lambda path: extract_networkx(nx.read_gexf(path)),
    "graphml networkx": lambda path: extract_networkx(nx.read_graphml(path), decode_id),
    "graphml igraph": lambda path: extract_igraph(igraph.Graph.Read_GraphML(path), "site"),
    "pajek networkx": lambda path: extract_networkx(nx.read_pajek(path), html.unescape),
    "pajek igraph": lambda path: extract_igraph(
        igraph.Graph.Read_Pajek(path), "name", html.unescape
    ),
    "dl igraph": lambda path: extract_igraph(igraph.Graph.Read_DL(path), "name", decode_dl_label),
}


@pytest.mark.parametrize("reader", READERS)
def test_core_round_trips_with_its_isolate_and_weights(reader, tmp_path):
    sites, ties = READERS[reader](
        str(export_output(build_escaping_dataset(), reader.split()[0], tmp_path))
    )
    assert (sorted(sites), ties) == (sorted(CORE), TIES)


@pytest.mark.filterwarnings("ignore:More vertices than specified")  # igraph, of any DL with n=0
@pytest.mark.parametrize("reader", READERS)
def test_empty_network_round_trips(reader, tmp_path):
    assert READERS[reader](
        str(export_output(build_empty_dataset(), reader.split()[0], tmp_path))
    ) == ([], {})


@pytest.mark.parametrize("name", ["pajek", "dl"])
def test_pajek_and_dl_are_ascii_with_crlf(name, tmp_path):
    content = export_output(build_escaping_dataset(), name, tmp_path).read_bytes()
    assert content.isascii()
    assert content.count(b"\n") == content.count(b"\r\n") > len(CORE)


def test_dl_labels_are_one_comma_separated_line_as_gephi_requires(tmp_path):
    lines = export_output(build_escaping_dataset(), "dl", tmp_path).read_text().splitlines()
    assert (lines[2], lines[4]) == ("labels:", "data:")
    assert sorted(map(decode_dl_label, lines[3].split(","))) == sorted(CORE)


def test_graphml_ids_are_distinct_name_tokens():
    expected_ids = {
        "my_site.org:8080": "my_site.org:8080",
        IDN_SITE: IDN_SITE,
        "m.com/@a&b": "m.com_x002F__x0040_a_x0026_b",
        "m.com/a": "m.com_x002F_a",
        "m.com_x002F_a": "m.com_x005F_x002F_a",
        "😀.ws": "_x1F600_.ws",
    }
    nodes = Table({"site": str}, [(site,) for site in expected_ids])
    ties = Table({"source": str, "target": str, "weight": int}, [("m.com/a", "😀.ws", 2)])
    graph = nx.parse_graphml("".join(serialize_graphml(build_empty_dataset().result, nodes, ties)))
    assert {site: node_id for node_id, site in graph.nodes(data="site")} == expected_ids
    assert list(graph.edges) == [("m.com_x002F_a", "_x1F600_.ws")]


def test_graphml_attributes_keep_their_types(tmp_path):
    path = export_output(build_escaping_dataset(), "graphml", tmp_path)
    graph = nx.read_graphml(path)
    node = graph.nodes[IDN_SITE]
    assert (graph.name, graph.nodes["c.org"]["title"]) == (TITLE, FORMULA)
    assert (node["title"], node["tag"], node["inlinks_by_page"]) == (MARKUP, "=state", 2)
    assert node["is_seed"] is False
    scores = dict(graph.nodes(data="pagerank")), dict(graph.nodes(data="betweenness"))
    assert scores[0] == pytest.approx(nx.pagerank(graph, weight=None, tol=1e-10))
    assert scores[1] == pytest.approx(nx.betweenness_centrality(graph))
    assert igraph.Graph.Read_GraphML(str(path)).vs.find(site=SPECIAL_SITE)["title"] == "NA"


def test_source_xml_has_every_section_in_order(tmp_path):
    crawl = ElementTree.parse(export_output(build_escaping_dataset(), "xml", tmp_path)).getroot()
    sections = "errors settings network actors measures ties pages links seeds"
    assert " ".join(section.tag for section in crawl) == sections
    errors = [tuple(error.attrib.values()) for error in crawl.find("errors")]
    assert errors == [
        ("seed line", "", "", "", "no address", "line 3: <not a URL>"),
        ("page", "http://dead.gov/", "dead.gov", "", "timed out", ""),
    ]
    settings = {item.get("name"): item.get("value") for item in crawl.find("settings")}
    expected = {"title": TITLE, "exclude": "x.org", "privilege": "false", "delay": "0.5"}
    assert expected.items() < settings.items()
    assert crawl.find("actors/actor[@site='c.org']").get("url") == "http://c.org/report"
    assert crawl.find("pages/page[@url='http://c.org/report']").get("title") == FORMULA
    core_ties = crawl.findall("ties/tie[@source_role='core'][@target_role='core']")
    assert {(t.get("source"), t.get("target")): int(t.get("weight")) for t in core_ties} == TIES
    assert MARKUP in [link.get("text") for link in crawl.find("links")]
    assert [seed.get("url") for seed in crawl[-1]] == ["http://a.org/", "http://b.org/"]


@pytest.mark.parametrize("name", ["xml", "graphml"])
def test_characters_that_xml_forbids_are_replaced(name, tmp_path):
    data = build_escaping_dataset()
    data.result.title = "a\x00b\x1bc\ud800d\uffff"
    root = ElementTree.parse(export_output(data, name, tmp_path)).getroot()
    assert "a\ufffdb\ufffdc\ufffdd\ufffd" in ElementTree.tostring(root, "unicode")


def test_an_empty_network_gets_every_file(tmp_path):
    data = build_empty_dataset()
    assert all(
        export_output(data, name, tmp_path).stat().st_size for name in list_available_outputs(data)
    )
    crawl = ElementTree.parse(tmp_path / "source.xml").getroot()
    assert (len(crawl.find("actors")), len(crawl.find("seeds"))) == (0, 2)

from dataclasses import replace

from analysis.modes.registry import INTERACTOR
from analysis.records import Outcome
from exports.output.html_templates import _decode_hosts
from exports.output.method_description import build_methods_paragraph
from tests.support.in_memory_site import make_error_response, make_html_response
from tests.support.sample_results import IDN_SITE_ASCII, build_dataset


def test_only_pages_that_were_requested_count_as_unreadable():
    web = {
        "a.org": make_html_response("a.org/disallowed", "a.org/missing", "a.org/slow"),
        "a.org/disallowed": make_error_response(Outcome.DISALLOWED),
        "a.org/missing": make_error_response(Outcome.MISSING),
        "a.org/slow": make_error_response(Outcome.TIMEOUT),
    }
    text = build_methods_paragraph(build_dataset(web, ["a.org", "b.org"], INTERACTOR).result)
    assert "read 2 pages; 1 more could not be read; robots.txt kept it from requesting 1" in text
    assert "calls for 1 page that" in text


def test_reanalysis_without_errors():
    result = build_dataset({}, ["a.org", "b.org"], INTERACTOR, exclude=["x.org"]).result
    text = build_methods_paragraph(replace(result, analysed="2026-03-04T00:00:00+00:00"))
    for part in ("read 2 pages. ", "again on 4 March 2026", "and also excluded 1 address of"):
        assert part in text


def test_punycode_hosts_are_decoded():
    assert _decode_hosts(f"to http://{IDN_SITE_ASCII}/a") == "to http://bücher.de/a"

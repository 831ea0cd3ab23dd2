"""Error messages, exit codes and output files of crawls that fail."""

import os
import sys

import pytest

from analysis.errors import UserError
from analysis.options.network import ColinkOptions
from issuespider.inputs.option_parser import RunOptions
from issuespider.inputs.option_reader import read_options
from tests.support.process_runner import run_crawl
from tests.support.sample_sites import ISSUE_WEB, SEEDS


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seeds": SEEDS, "iteratons": 1}, "no option 'iteratons'. Did you mean iterations?"),
        ({"seeds": SEEDS, "name": "x"}, "no option 'name'"),
        ({"seeds": SEEDS, "by": "host"}, "by must be page or site, not 'host'"),
        ({}, "needs seeds"),
        ({"seeds": "a.org,b.org", "contact": "me"}, "an e-mail address or an http(s) URL"),
        ({"seeds": "a.org/x www.a.org/y"}, "at least 2 sites, and got 1"),
        ({"seeds": "missing.txt"}, "There is no file missing.txt"),
    ],
)
def test_invalid_arguments_print_one_error_and_write_nothing(out, options, message):
    run = run_crawl("colink", out, expect=2, **options)
    (line,) = run.stderr.splitlines()
    assert message in line
    assert not out.exists()


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [("max_pages", "60,000", 60_000), ("privilege", "Yes", True), ("by", " SITE", "site")],
)
def test_option_parsing_accepts_separators_whitespace_and_any_case(name, text, expected):
    assert getattr(read_options(ColinkOptions, {name: text}, seeds=()), name) == expected


@pytest.mark.parametrize("raw_options", [{"delay": "nan"}, {"delay": "-1"}, {"workers": "1.5"}])
def test_invalid_numbers_are_rejected(raw_options):
    with pytest.raises(UserError, match="must be a"):
        read_options(RunOptions, raw_options)


def test_unreachable_seeds_fail_without_output(web, out):
    run = run_crawl("colink", out, seeds=SEEDS, proxy=web.proxy, expect=1)
    assert "No seed could be read" in run.stderr
    assert "http://a.org/  dead: HTTP 404" in run.stderr
    assert not out.exists()


@pytest.mark.parametrize(
    "target",
    [
        "issuespider.worker.site_fetcher.build_page_record",
        "issuespider.storage.page_store.PageStore.add_page",
    ],
)
def test_crawl_logs_an_internal_error_and_can_resume(web, out, tmp_path, target):
    web.pages |= ISSUE_WEB
    (tmp_path / "sitecustomize.py").write_text(
        f"from unittest.mock import patch\npatch({target!r}, side_effect=KeyError('boom')).start()"
    )
    options = {"seeds": SEEDS, "proxy": web.proxy}
    python_path = os.pathsep.join([str(tmp_path), *sys.path])
    run = run_crawl("colink", out, env={"PYTHONPATH": python_path}, expect=1, **options)
    assert "Internal error in issuespider: KeyError: 'boom'" in run.stderr
    assert "Traceback" not in run.stderr
    assert "Traceback" in (out / "error.log").read_text()
    assert run_crawl("colink", out, **options).core == ["f.org", "e.gov"]

"""The `issuespider` command, from a directory outside the checkout."""

import os
import pty
import subprocess
from contextlib import suppress

import pytest

from tests.support.http_server import MockResponse, make_page, make_redirect
from tests.support.process_runner import BIN, CommandResult, build_environment, run_cli
from tests.support.sample_sites import ISSUE_WEB, SEEDS

FAST = "--allow-private", "--delay", "0"


def test_the_demo_runs_twice(tmp_path):
    for name in ("demo", "demo-2"):
        run = run_cli("demo", cwd=tmp_path)
        run.out = tmp_path / "crawls" / name
        assert len(run.core) > 25
    assert {row["outcome"] for row in run.read_table("seeds")} == {"fine", "moved", "dead"}


def test_output_directory_is_named_after_the_title(web, tmp_path):
    web.pages |= ISSUE_WEB
    arguments = "--seeds", "a.org", "b.org", "--title", "../Wind farms", "--max_pages", "99"
    run_cli("colink", *arguments, *FAST, "-O", "f.csv", cwd=tmp_path, proxy=web.proxy)
    assert CommandResult(0, "", "", tmp_path / "crawls" / "Wind-farms").core == ["f.org", "e.gov"]
    assert (tmp_path / "f.csv").read_text().startswith("source_url,target_url")


def test_terminal_shows_a_progress_bar(web, tmp_path):
    web.pages |= ISSUE_WEB
    web.latency = 0.3
    master_fd, slave_fd = pty.openpty()
    command = [BIN / "issuespider", "interactor", "--seeds", SEEDS, *FAST]
    env = build_environment(web.proxy, TERM="xterm", COLUMNS="120")
    output = b""
    with subprocess.Popen(command, cwd=tmp_path, env=env, stdout=slave_fd, stderr=slave_fd):
        os.close(slave_fd)
        with suppress(OSError):  # Linux raises EIO when the terminal closes
            while chunk := os.read(master_fd, 4096):
                output += chunk
    os.close(master_fd)
    assert "━" in output.decode()
    assert output.index(b"Round 1 of 1") < output.index(b"Report:")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("colink --sedes a.org", "no option --sedes. Did you mean --seeds?"),
        ("colink a.org b.org", "did not expect 'a.org'"),
        ("colink --seeds a.org b.org -s X", "-s takes NAME=VALUE"),
        ("harvest missing.txt", "There is no file missing.txt"),
    ],
)
def test_usage_error_is_one_line(tmp_path, arguments, message):
    (line,) = run_cli(*arguments.split(), cwd=tmp_path, expect=2).stderr.splitlines()
    assert message in line


def test_help_gives_each_default_and_loads_no_heavy_library():
    run = run_cli("colink", "--help", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "(default: 60000)" in run.stdout
    modules = {line.split()[-1] for line in run.stderr.splitlines()}
    assert not modules & {"scrapy", "numpy", "pandas", "networkx", "tldextract"}


def test_the_printed_exclusions_can_be_edited_and_used(web, tmp_path):
    web.pages |= ISSUE_WEB
    edited = run_cli("exclusions").stdout.replace("\ngoogle.com ;", "\n") + "\nc.org\n"
    (tmp_path / "mine.txt").write_text(edited)
    arguments = "--exclude", "mine.txt", "--default-exclusions", "false", *FAST
    run = run_cli("harvest", "http://a.org/", *arguments, cwd=tmp_path, proxy=web.proxy)
    assert run.stdout == "https://www.google.com/\n"


def test_harvest_reads_pasted_text():
    run = run_cli("harvest", stdin="See a.org, or (https://b.org/x).\nme@c.org\nwww.a.org\n")
    assert run.stdout == "http://a.org/\nhttps://b.org/x\n"
    assert "line 2: an e-mail address" in run.stderr


def test_check_gives_each_status_and_leaves_no_file(web, tmp_path):
    cases = {
        "fine.org": (make_page("http://x.org/"), "fine"),
        "moved.org": (make_redirect("http://fine.org/"), "moved"),
        "dead.org": (MockResponse(status=410), "dead"),
        "barred.org": (make_page(), "barred by robots.txt"),
        "gateway.org": (make_page(), "dead"),
        "wall.org": (MockResponse(status=403), "blocking crawlers"),
        "bare.org": (make_page(), "without links"),
    }
    web.pages |= {f"{host}/": response for host, (response, _) in cases.items()}
    web.pages["barred.org/robots.txt"] = "User-agent: *\nDisallow: /"
    web.pages["gateway.org/robots.txt"] = MockResponse(status=502)
    run = run_cli("check", *cases, *FAST, cwd=tmp_path, proxy=web.proxy)
    for line, (host, (_, status)) in zip(run.stdout.splitlines()[1:], cases.items(), strict=True):
        assert line.removeprefix(f"http://{host}/").strip().startswith(status)
    assert not list(tmp_path.iterdir())

"""Commands as users type them, and as we print them to be pasted."""

import re
import shlex
import signal
from pathlib import Path

import pytest
from scrapy.settings import Settings

from analysis.modes.registry import COLINK
from issuespider.cli import crawls, main
from issuespider.coordinator.resume_command import STARTED_BY, ResumeCommand
from issuespider.inputs.option_parser import VALUE_SEPARATOR
from issuespider.runtime.terminal import print_table
from tests.support.http_server import make_page
from tests.support.process_runner import Process, run_cli


def test_scrapy_syntax_works_after_a_mode(monkeypatch):
    calls = []
    monkeypatch.setattr(crawls, "run_scrapy_crawl", lambda *call: calls.append(call[1:3]))
    arguments = (
        "colink --seeds a.org b.org/?x=1 depth=3 -a max_pages=5 --title by=site A_B=1 -s C=2"
    )
    with pytest.raises(SystemExit):
        main(arguments.split())
    options = {"seeds": ["a.org", "b.org/?x=1"], "depth": "3", "max_pages": "5", "title": "by=site"}
    assert calls == [(options, {"A_B": "1", "C": "2"})]


@pytest.mark.parametrize("command", ["colink", "map", "analyse", "train"])
def test_flags_in_the_help_are_suggested_for_a_typo(command, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    flags = re.findall(r"^  (--[\w-]+)", capsys.readouterr().out, re.MULTILINE)
    for flag in flags[0], *flags[-3:]:
        with pytest.raises(SystemExit):
            main([command, "crawl", f"{flag}x"] if command != "colink" else [command, f"{flag}x"])
        assert f"Did you mean {flag}?" in capsys.readouterr().err


def format_resume_instructions(options, **arguments):
    settings = Settings()
    settings.setdict(arguments, "cmdline")
    return ResumeCommand(COLINK, options, settings).format_instructions(Path("my crawl"))


def test_resume_command_keeps_the_delay_and_redacts_passwords():
    options = {"seeds": f"a.org{VALUE_SEPARATOR}b.org", "delay": "2", "contact": "author@a.org"}
    instructions = format_resume_instructions(
        options, REDIS_URL="redis://:hunter2@host", ROBOTSTXT_OBEY="0"
    )
    assert instructions.endswith(
        "adding REDIS_URL as before:\n  scrapy crawl colink -a 'out=my crawl' -a delay=2 "
        "-a contact=author@a.org -s ROBOTSTXT_OBEY=0"
    )
    assert format_resume_instructions({}, **{STARTED_BY: "demo"}).endswith(
        "run it again: issuespider demo"
    )


def test_the_printed_command_and_a_title_alone_both_resume(web, tmp_path):
    web.pages |= {"a.org/*": make_page(*(f"/{n}" for n in range(40))), "b.org/": make_page()}
    (tmp_path / "a.txt").write_text("a.org")
    web.latency = 0.1

    def run_and_interrupt(command):
        web.requests.clear()
        with Process(command, cwd=tmp_path, proxy=web.proxy) as process:
            web.wait_for_requests(4)
            process.send_signal(signal.SIGINT)
            return process.wait_for_result().stderr

    arguments = (
        "issuespider interactor --seeds a.txt b.org --title T --allow-private delay=0 -O f.csv"
    )
    command = run_and_interrupt(arguments.split()).splitlines()[-1].strip()
    assert command == "issuespider interactor --out crawls/T --delay 0 -O f.csv"
    assert "Resuming “T”" in run_and_interrupt(shlex.split(command))
    web.latency = 0
    run = run_cli("interactor", "--title", "T", "delay=0", cwd=tmp_path, proxy=web.proxy)
    assert "2 sites in the core" in run.stdout


def test_wide_characters_keep_columns_aligned(capsys):
    print_table([("site", "n"), ("日本.jp", 1), ("abcd.jp", 2)])
    assert capsys.readouterr().out.splitlines()[1:] == ["日本.jp  1", "abcd.jp  2"]

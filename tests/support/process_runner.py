"""Run the project's commands as subprocesses, and read their output files."""

import csv
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
BIN = Path(sys.executable).parent


@dataclass
class CommandResult:
    exit_code: int
    stdout: str
    stderr: str
    out: Path | None = None

    def read_table(self, name):
        with (self.out / f"{name}.csv").open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))

    @property
    def core(self):
        return [row["site"] for row in self.read_table("actors") if row["role"] == "core"]

    @property
    def ties(self):
        return {
            (row["source"], row["target"]): int(row["weight"]) for row in self.read_table("ties")
        }

    @property
    def pages(self):
        return {row["url"]: row for row in self.read_table("pages")}

    @property
    def tables(self):
        return {path.name: path.read_bytes() for path in self.out.glob("*.csv")}


def build_environment(proxy=None, **overrides):
    variables = {
        name: value
        for name, value in os.environ.items()
        if not name.lower().endswith("_proxy") and not name.startswith(("ISSUESPIDER_", "SCRAPY_"))
    }
    variables["ISSUESPIDER_RETRY_WINDOW"] = "0"  # a permanent error would cost each test 35 s
    return variables | ({"http_proxy": proxy, "https_proxy": proxy} if proxy else {}) | overrides


class Process(subprocess.Popen):
    def __init__(self, command, *, out=None, cwd=ROOT, proxy=None, env=()):
        self.out = out
        super().__init__(
            [str(BIN / command[0]), *map(str, command[1:])],
            cwd=cwd,
            env=build_environment(proxy, **dict(env)),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )

    def wait_for_result(self, stdin=None):
        try:
            stdout, stderr = self.communicate(stdin, timeout=120)
        finally:
            self.kill()
        return CommandResult(self.returncode, stdout, stderr, self.out)


def start_crawl(mode, out, *arguments, proxy=None, env=(), settings=(), **options):
    """Start `scrapy crawl` with no delay and private addresses allowed. None drops an option."""
    options = {"out": out, "delay": 0, "allow_private": True} | options
    command = ["scrapy", "crawl", mode, *arguments]
    for name, value in options.items():
        if value is not None:
            command += ["-a", f"{name}={' '.join(value) if isinstance(value, list) else value}"]
    for name, value in dict(settings).items():
        command += ["-s", f"{name}={value}"]
    return Process(command, out=out, proxy=proxy, env=env)


def run_crawl(mode, out, *arguments, expect=0, **options):
    run = start_crawl(mode, out, *arguments, **options).wait_for_result()
    assert run.exit_code == expect, run.stderr
    return run


def run_cli(*arguments, expect=0, stdin=None, **options):
    run = Process(["issuespider", *arguments], **options).wait_for_result(stdin)
    assert run.exit_code == expect, run.stderr
    return run


def copy_project(directory):
    """Copy the build inputs to `directory`, so that a build does not write to the checkout."""
    for package in ("issuespider", "analysis", "exports"):
        shutil.copytree(ROOT / package, directory / package, ignore=shutil.ignore_patterns("*.pyc"))
    for name in ("pyproject.toml", "setup.py", "scrapy.cfg", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, directory)
    return directory

"""The commands that run `scrapy crawl`, from any working directory."""

import argparse
import os
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from analysis.modes.registry import ALL_MODES
from issuespider.cli.arguments import (
    Subparsers,
    add_command,
    add_options,
    add_settings,
    extract_options,
    extract_settings,
)
from issuespider.coordinator.resume_command import STARTED_BY
from issuespider.inputs.option_parser import (
    VALUE_SEPARATOR,
    RunOptions,
    WorkerOptions,
    get_run_options_class,
)

if TYPE_CHECKING:
    from issuespider.storage.page_store import CrawlHeader

RATE_LIMIT_OPTIONS = "speed", "delay", "contact", "workers"


def add_commands(commands: Subparsers) -> None:
    """Add `demo`, `worker`, `status` and a command for each mode to `commands`."""
    demo = add_command(commands, "demo", "Crawl a small made-up web on this machine", _run_demo)
    add_options(demo, RunOptions, only={"out", "workers"})
    for mode in ALL_MODES.values():
        parser = add_command(
            commands, mode.name, mode.summary, partial(_run_crawl_command, mode.name)
        )
        parser.usage = "%(prog)s --seeds LIST [options]"
        add_options(parser, mode.options, get_run_options_class(mode))
        add_settings(parser)
        for flag, verb in (("-O", "Write"), ("-o", "Append")):
            parser.add_argument(
                flag,
                action="append",
                default=[],
                metavar="FILE",
                help=f"{verb} each link to a Scrapy feed as it is found",
            )
    summary = "Run a worker that fetches for any crawl on a Redis server"
    worker = add_command(commands, "worker", summary, partial(_run_crawl_command, "worker"))
    add_options(worker, WorkerOptions)
    add_settings(worker)
    add_settings(
        add_command(
            commands, "status", "Show the crawls and workers on a Redis server", _run_status
        )
    )


def _run_status(arguments: argparse.Namespace) -> None:
    import asyncio

    from issuespider.frontier.redis import connection
    from issuespider.frontier.redis.status import print_status
    from issuespider.runtime.spider_runner import build_project_settings

    settings = build_project_settings(extract_settings(arguments))
    connection.configure_client(settings)
    asyncio.run(print_status(connection.create_client(settings)))


def _run_crawl_command(spider_name: str, arguments: argparse.Namespace) -> None:
    feeds = [f"{flag}{file}" for flag in ("-O", "-o") for file in getattr(arguments, flag[1], ())]
    run_scrapy_crawl(spider_name, extract_options(arguments), extract_settings(arguments), feeds)


def _run_demo(arguments: argparse.Namespace) -> None:
    from issuespider.settings import CRAWLS_DIR
    from issuespider.tools.demo.server import serve_as_proxy
    from issuespider.tools.demo.web import SEEDS, TITLE, build_demo_web

    names = (f"demo-{index}" if index > 1 else "demo" for index in count(1))
    output_directory = next(
        directory for name in names if not (directory := Path(CRAWLS_DIR, name)).exists()
    )
    options = {"seeds": SEEDS, "title": TITLE, "out": output_directory, "by": "site", "delay": 0.1}
    with serve_as_proxy(build_demo_web()):
        options |= {"allow_private": True} | extract_options(arguments)
        run_scrapy_crawl("colink", options, {"REDIS_URL": "", STARTED_BY: "demo"})


def resume_crawl(
    header: CrawlHeader, directory: Path, options: Mapping[str, Any], settings: Mapping[str, str]
) -> None:
    """Resume the crawl in `directory`. `options` and `settings` override those in `header`."""
    stored_settings = {"ROBOTSTXT_OBEY": str(header.robots_obeyed)}
    options = {**options, "out": directory}
    if "contact" not in options:
        stored_settings["USER_AGENT"] = header.user_agent
    if options.keys().isdisjoint(["speed", "delay"]) and "DOWNLOAD_DELAY" not in settings:
        options["delay"] = header.delay
    run_scrapy_crawl(header.mode, options, {**stored_settings, **settings})


def run_scrapy_crawl(
    spider_name: str,
    options: Mapping[str, Any],
    settings: Mapping[str, str],
    extra_arguments: Sequence[str] = (),
) -> None:
    """Run `scrapy crawl` for `spider_name` with `options` and `settings`, and exit."""
    os.environ.setdefault("SCRAPY_SETTINGS_MODULE", "issuespider.settings")
    from scrapy.cmdline import execute

    arguments = ["scrapy", "crawl", spider_name, *extra_arguments]
    for name, value in options.items():
        text = VALUE_SEPARATOR.join(value) if isinstance(value, list) else value
        arguments += ["-a", f"{name}={text}"]
    for name, value in {STARTED_BY: "issuespider", **settings}.items():
        arguments += ["-s", f"{name}={value}"]
    execute(arguments)

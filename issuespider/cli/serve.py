"""`issuespider serve`."""

import argparse

from issuespider.cli.arguments import Subparsers, add_command, add_options, extract_options
from issuespider.web.options import ServeOptions


def add_commands(commands: Subparsers) -> None:
    """Add `serve` to `commands`."""
    add_options(
        add_command(commands, "serve", "Open issuespider in a browser", _run_serve), ServeOptions
    )


def _run_serve(arguments: argparse.Namespace) -> None:
    from issuespider.inputs.option_reader import read_options
    from issuespider.web.server import serve_app

    serve_app(read_options(ServeOptions, extract_options(arguments)))

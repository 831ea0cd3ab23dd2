"""The `issuespider` command. Handlers import their dependencies lazily, so `--help` is fast."""

import errno
import io
import os
import sys

from issuespider import __version__
from issuespider.cli import (
    corpora,
    crawls,
    data,
    evaluate,
    maps,
    reanalysis,
    retry,
    seeds,
    serve,
    topics,
)
from issuespider.cli.arguments import CommandParser, normalize_arguments
from issuespider.runtime.error_messages import EXIT_INTERRUPTED, EXIT_USAGE_ERROR, format_error


def main(arguments: list[str] | None = None) -> None:
    """Run the command in `arguments`, by default those of the process, and exit with its code."""
    if sys.platform == "win32" and isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # redirected output defaults to the ANSI code page
    parser = CommandParser(
        prog="issuespider",
        description="Map who links to whom on the web. To see what it does: issuespider demo",
    )
    parser.add_argument("--version", action="version", version=f"issuespider {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for module in (serve, crawls, retry, seeds, maps, data, reanalysis, corpora, topics, evaluate):
        module.add_commands(commands)
    arguments = sys.argv[1:] if arguments is None else arguments
    if arguments and arguments[0] in commands.choices:
        arguments = normalize_arguments(arguments, commands.choices[arguments[0]])
    namespace, unknown_arguments = parser.parse_known_args(arguments)
    if "run" not in namespace and not unknown_arguments:
        parser.print_help()
        return
    try:
        if unknown_arguments and "reject" in namespace:
            namespace.reject(unknown_arguments)
        elif unknown_arguments:
            parser.parse_args(arguments)  # exits with argparse's error
        exit_code = namespace.run(namespace)
        sys.stdout.flush()
    except KeyboardInterrupt:
        exit_code = EXIT_INTERRUPTED
    except BrokenPipeError:  # as in `issuespider exclusions | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        exit_code = 0
    except Exception as error:
        is_read_only = isinstance(error, OSError) and error.errno in (errno.EACCES, errno.EROFS)
        hint = " Write elsewhere with --output." * (is_read_only and "output" in namespace)
        print(f"Error: {format_error(error)}{hint}", file=sys.stderr)
        exit_code = EXIT_USAGE_ERROR
    sys.exit(exit_code)

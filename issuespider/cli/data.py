"""`issuespider export`."""

import argparse
import sys
from pathlib import Path

from analysis.errors import UserError
from exports.output_registry import OUTPUTS
from issuespider.cli.arguments import Subparsers, add_command
from issuespider.inputs.option_parser import format_suggestion
from issuespider.runtime.garbage_collection import configure_garbage_collector


def add_commands(commands: Subparsers) -> None:
    """Add `export` to `commands`."""
    summary = "Write a crawl's rankings, matrices, graph files and workbook"
    parser = add_command(commands, "export", summary, _run_export)
    parser.add_argument("crawl", type=Path, metavar="CRAWL", help="A finished crawl's directory")
    parser.add_argument(
        "what", nargs="*", metavar="WHAT", help="Outputs from the list below (default: all)"
    )
    parser.add_argument(
        "--output", type=Path, metavar="DIRECTORY", help="Where to write (default: CRAWL/exports)"
    )
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    lines = (f"  {name:<19}{output.summary}" for name, output in OUTPUTS.items())
    parser.epilog = "\n".join(["outputs:", *lines])


def _run_export(arguments: argparse.Namespace) -> None:
    from issuespider.storage.crawl_directory import get_crawl_directory

    names = list(dict.fromkeys(map(_parse_output_name, arguments.what)))
    crawl_directory = get_crawl_directory(arguments.crawl)
    output_directory = arguments.output or crawl_directory / "exports"

    from exports.named_outputs import list_available_outputs, write_output
    from exports.output.output_manifest import stage_outputs
    from exports.tables.dataset import Dataset
    from issuespider.storage.result_loader import open_result

    configure_garbage_collector()
    with open_result(arguments.crawl) as result:
        dataset = Dataset(result)
        available_names = list_available_outputs(dataset)
        if "pages_gexf" in names and "pages_gexf" not in available_names:
            raise UserError("pages_gexf needs a co-link crawl with by=page. No other keeps pages.")
        files = {name: OUTPUTS[name].file_name for name in names or available_names}
        with stage_outputs(output_directory, files.values()) as staging_directory:
            notes = {
                name: write_output(dataset, name, staging_directory / file)
                for name, file in files.items()
            }
        for name, file in files.items():
            print(output_directory / file, *notes[name], sep="\n  ")
        if dataset.incompleteness_warning:
            print(dataset.incompleteness_warning, file=sys.stderr)


def _parse_output_name(raw_name: str) -> str:
    """Return the output that `raw_name` identifies by name or file name."""
    normalized_name = raw_name.lower().replace("-", "_")
    for name, output in OUTPUTS.items():
        if normalized_name in (name, output.file_name):
            return name
    raise UserError(
        f"There is no output {raw_name!r}. {format_suggestion(normalized_name, list(OUTPUTS))}"
    )

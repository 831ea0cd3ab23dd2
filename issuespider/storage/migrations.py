"""Migrations of stores with an earlier format version. They apply on read, without a write."""

from typing import Any

from analysis.modes.registry import ALL_MODES
from analysis.options.network import NetworkOptions

# The values that reproduce the requests of a format 1 crawl, which stored none of these options.
FORMAT_1_OPTIONS = {
    "method_version": 1,
    "tie_break": "name",
    "max_redirect_checks": 0,
    "max_visit_seconds": 0,
}


def migrate_options(options: dict[str, Any], mode_name: str, format_version: int) -> dict[str, Any]:
    """Return the stored `options` of a crawl, completed so that it keeps its method."""
    if format_version > 1:
        return options
    mode = ALL_MODES.get(mode_name)  # an evaluation's page cache has no registered mode
    names = (mode.options if mode else NetworkOptions).__struct_fields__
    return options | {name: value for name, value in FORMAT_1_OPTIONS.items() if name in names}

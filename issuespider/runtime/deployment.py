"""Checks that a scrapyd job runs the code that was deployed."""

import sys
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path

from analysis.errors import UserError

_PACKAGES = "issuespider", "analysis", "exports"


def require_deployed_code() -> None:
    """Raise if another copy of the project comes before scrapyd's egg on the import path."""
    eggs = [entry for entry in sys.path if entry.endswith(".egg")]
    for package in _PACKAGES:
        deployed, imported = PathFinder.find_spec(package, eggs), find_spec(package)
        if deployed and imported and imported.origin and imported.origin != deployed.origin:
            raise UserError(
                f"This job would run the code in {Path(imported.origin).parent}, and not the "
                "version that was deployed. Start scrapyd outside the checkout, with a Python in "
                "which issuespider is not installed."
            )

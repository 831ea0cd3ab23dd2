"""The complete rule set of a crawl, and the loader of the package's data files."""

import tomllib
from functools import cache
from importlib import resources
from typing import Any

import msgspec
from msgspec import Struct

from analysis.rules.host_rules import HostRules
from analysis.rules.page_rules import PageRules
from analysis.rules.redirect_rules import RedirectRules

METHOD_VERSION = 2


class SiteRules(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """One field for each table of a rules file. Its keys are part of the stored format."""

    hosts: HostRules = HostRules()
    pages: PageRules = PageRules()
    redirects: RedirectRules = RedirectRules()

    def __bool__(self) -> bool:
        return _count_entries(self) > 0

    def __str__(self) -> str:
        rule_count = _count_entries(self)
        return f"{rule_count:,} {'rule' if rule_count == 1 else 'rules'}" if rule_count else "none"


def _count_entries(table: Struct) -> int:
    values = msgspec.structs.astuple(table)
    return sum(_count_entries(item) if isinstance(item, Struct) else len(item) for item in values)


def read_default_rules_text(method_version: int = METHOD_VERSION) -> str:
    """Return the package's data files for `method_version`, as one TOML document."""
    directory = resources.files("analysis.rules") / "data" / f"v{method_version}"
    files = sorted(directory.iterdir(), key=lambda file: file.name)
    return "\n".join(file.read_text(encoding="utf-8") for file in files)


@cache
def load_default_rules(method_version: int = METHOD_VERSION) -> SiteRules:
    """Return the rules in the package's data files for `method_version`."""
    return msgspec.convert(tomllib.loads(read_default_rules_text(method_version)), SiteRules)


def merge_rules[Rules: Struct](base: Rules, extension: Rules) -> Rules:
    """Return `base` with the entries of `extension` added, table by table."""
    merged: dict[str, Any] = {}
    for name, additions in msgspec.structs.asdict(extension).items():
        entries = getattr(base, name)
        is_table = isinstance(additions, Struct)
        merged[name] = merge_rules(entries, additions) if is_table else (*entries, *additions)
    return type(base)(**merged)

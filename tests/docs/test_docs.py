"""Check the docs' option tables and links. Run this module to regenerate the tables."""

import re
from pkgutil import resolve_name

import pytest
from msgspec import Struct

from issuespider.inputs.option_parser import get_declared_options
from tests.support.process_runner import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def format_option_table(marker_match):
    declaration = resolve_name(marker_match[1])
    inherited = declaration.__base__.__struct_fields__ if declaration.__base__ is not Struct else ()
    rows = ["| Option | Default | Meaning |", "|---|---|---|"]
    for name, option in get_declared_options(declaration).items():
        if name not in inherited:
            default = "" if option.default is None else f"`{str(option.default).lower()}`"
            choices = ", ".join(f"`{choice}`" for choice in option.choices)
            rows.append(f"| `{name}` | {default} | {option.help}{choices and f' ({choices})'} |")
    return "\n".join([f"<!-- options: {marker_match[1]} -->", *rows, "<!-- end -->"])


def regenerate_option_tables(page):
    return re.sub(
        r"<!-- options: (\S+) -->.*?<!-- end -->",
        format_option_table,
        page.read_text(),
        flags=re.DOTALL,
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_option_tables_are_current_and_link_targets_exist(page):
    assert page.read_text() == regenerate_option_tables(page)
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


if __name__ == "__main__":
    for page in PAGES:
        if (text := regenerate_option_tables(page)) != page.read_text():
            page.write_text(text)

"""The phrases that the app matches in other modules' messages still occur in those modules."""

import ast
from pathlib import Path

import pytest

from issuespider.web.forms import wording
from tests.support.process_runner import ROOT


@pytest.fixture(scope="module")
def string_literals():
    """All string literals but docstrings, with the backticks of option help both kept and not."""
    literals = []
    for package in ("issuespider", "analysis", "exports"):
        for path in set((ROOT / package).rglob("*.py")) - {Path(wording.__file__)}:
            nodes = list(ast.walk(ast.parse(path.read_bytes())))
            docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
            constants = {node for node in nodes if isinstance(node, ast.Constant)} - docstrings
            literals += [node.value for node in constants if isinstance(node.value, str)]
    return literals + [literal.replace("`", "") for literal in literals]


def test_every_matched_phrase_occurs_in_the_source(string_literals):
    phrases = [
        *wording.ADVICE_REPLACEMENTS,
        *wording.MAP_ERROR_OPTIONS,
        wording.RESUME_ADVICE_PREFIX,
    ]
    source_text = "\0".join(string_literals)
    assert [phrase for phrase in phrases if phrase not in source_text] == []

"""Resolve a topical strategy's name. Only a command's arguments may name a class to import."""

import sys
from functools import partial
from pathlib import Path
from pkgutil import resolve_name

from analysis.errors import UserError
from analysis.modes.topical.strategies import BUILT_IN_STRATEGIES
from analysis.modes.topical.strategies.custom import CustomStrategy
from analysis.modes.topical.strategies.interface import StrategyFactory
from issuespider.inputs.option_parser import format_suggestion


def read_strategy(value: object) -> str:
    """Return the canonical name of the built-in strategy `value`, or its validated import path."""
    text = str(value).strip()
    name = "-".join(text.lower().replace("_", " ").split())
    if name in BUILT_IN_STRATEGIES:
        return name
    resolve_strategy_factory(text)
    return text


def resolve_strategy_factory(name: str) -> StrategyFactory:
    """Return the factory of the strategy `name`: a built-in one, or a class to import."""
    if name in BUILT_IN_STRATEGIES:
        return BUILT_IN_STRATEGIES[name]
    if "." not in name and ":" not in name:
        raise UserError(
            f"There is no strategy {name!r}. {format_suggestion(name, BUILT_IN_STRATEGIES)}"
        )
    sys.path.append(str(Path.cwd()))  # last, so that it shadows no library
    try:
        custom_class = resolve_name(name)
    except Exception as error:
        raise UserError(
            f"The strategy {name} cannot be imported ({type(error).__name__}: {error}). "
            "For the class Mine in mine.py in this directory, write mine.Mine."
        ) from error
    if not (isinstance(custom_class, type) and callable(getattr(custom_class, "score", None))):
        raise UserError(f"The strategy {name} must be a class with a method score(page, link).")
    return partial(CustomStrategy, custom_class)

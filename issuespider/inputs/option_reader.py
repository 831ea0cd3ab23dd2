"""Build an options struct from raw arguments. Slow to import, so `--help` must not import it."""

from collections.abc import Callable, Mapping
from typing import Any

from msgspec import Struct

from analysis.errors import attribute_errors
from analysis.urls.canonicalization import Identifier
from issuespider.inputs.lists import read_entries
from issuespider.inputs.option_parser import get_declared_options
from issuespider.inputs.readers import known, models, screening, site_rules, topic


def _read_strategy(value: object) -> str:
    from issuespider.inputs.readers.strategies import read_strategy  # imports SciPy

    return read_strategy(value)


_READERS: dict[str, Callable[[object], object]] = {
    "language": screening.read_languages,
    "keywords": screening.read_keywords,
    "model": models.read_model,
    "reject_model": models.read_model,
    "description": topic.read_description,
    "examples": topic.read_examples,
    "strategy": _read_strategy,
    "site_rules": site_rules.read_site_rules,
    "known": known.read_known_sites,
}


def read_options[Options: Struct](
    declaration: type[Options],
    arguments: Mapping[str, Any],
    identifier: Identifier | None = None,
    /,
    **parsed_options: object,
) -> Options:
    """Return a `declaration` with `parsed_options`, and the other fields parsed from `arguments`.

    List entries are normalised by `identifier`, which defaults to that of the default rules.
    """
    for name, option in get_declared_options(declaration).items():
        if name not in parsed_options and arguments.get(name) is not None:
            with attribute_errors(name):
                if option.holds_entries:
                    parsed_options[name] = read_entries(arguments[name], identifier)
                else:
                    parsed_options[name] = _READERS.get(name, option.parse)(arguments[name])
    return declaration(**parsed_options)

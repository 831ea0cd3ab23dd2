"""Renders self-contained HTML pages, which work offline."""

import re
from functools import cache
from importlib import resources

import jinja2
import msgspec
from markupsafe import Markup

from analysis.urls.hosts import format_site_name


def render_template(template: str, **values: object) -> str:
    """Return the HTML of the file `template`, with `values` as its context."""
    return _get_environment().get_template(template).render(**values)


@cache
def _get_environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(_read_template),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "to_json": _to_json,
        "number": "{:,}".format,
        "format_site_name": format_site_name,
    }
    environment.filters["decode_hosts"] = _decode_hosts
    environment.globals |= {
        "asset": lambda name: Markup(_read_template(name)),
        "plotly": _load_plotly,
    }
    return environment


def _decode_hosts(text: str) -> str:
    return re.sub(r"(?<=://)[^/\s]+", lambda host: format_site_name(host[0]), text)


def _read_template(name: str) -> str:
    # Through resources, as under scrapyd the package is in an egg.
    return resources.files("exports").joinpath("templates", name).read_text(encoding="utf-8")


def _load_plotly() -> Markup:
    from plotly.offline import get_plotlyjs

    return Markup(get_plotlyjs())


def _to_json(value: object) -> Markup:
    """Return JSON in which no text can close the script element around it."""
    return Markup(msgspec.json.encode(value).decode().replace("<", "\\u003c"))

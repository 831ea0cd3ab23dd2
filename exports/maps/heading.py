"""The title, byline, settings line and legend of a map."""

from typing import NamedTuple

from analysis.text.sanitization import normalize_legend, sanitize_line
from exports.maps.options import DrawingOptions
from exports.output.method_description import describe_dates, format_settings_line
from exports.tables.crawl_result import Result


class Heading(NamedTuple):
    title: str
    byline: str
    settings: str
    legend: str


def build_result_heading(result: Result, options: DrawingOptions) -> Heading:
    """Return the heading for `result`. A title or legend in `options` takes precedence."""
    heading = build_heading(
        options, result.title, describe_dates(result), format_settings_line(result)
    )
    return heading._replace(legend=heading.legend or result.legend)


def build_heading(options: DrawingOptions, title: str, date_text: str, settings: str) -> Heading:
    """Return a heading with the text of `options`, and `title` as the default title."""
    byline = " · ".join(filter(None, [sanitize_line(options.author), date_text]))
    return Heading(
        sanitize_line(options.title) or title, byline, settings, normalize_legend(options.legend)
    )

"""Replace the title and legend in a finished crawl's files, without rendering them again."""

import re
from pathlib import Path

from markupsafe import escape

from exports.formats.gexf import format_description
from exports.output.atomic_write import write_text

_TITLE = re.compile(r"(?<=<title>)[^<]*")
_HEADING = re.compile(r'(?<=<h1 dir="auto">)[^<]*')
_LEGEND = re.compile(r'<p id="own-legend"[^<]*</p>')
_MAP_CAPTION_END = re.compile(r'<details id="unplaced">.*?</details>')
_HEADER_END = re.compile("</header>")
_GEXF_DESCRIPTION = re.compile(r"(?<=<description>)[^<]*")


def update_result_files(directory: Path, title: str, legend: str) -> None:
    """Write `title` and `legend` into the report and the GEXF file in `directory`, if present."""
    if (path := directory / "report.html").is_file():
        write_text(path, [_update_report(path.read_bytes().decode(), title, legend)])
    if (path := directory / "network.gexf").is_file():
        description = format_description(title, legend)
        gexf = path.read_bytes().decode()
        write_text(path, [_GEXF_DESCRIPTION.sub(lambda _: description, gexf, count=1)])


def _update_report(html: str, title: str, legend: str) -> str:
    # Templates escape every "<" in crawled text, so the patterns match only template markup.
    for pattern in (_TITLE, _HEADING):
        html = pattern.sub(lambda _: str(escape(title)), html, count=1)
    html = _LEGEND.sub("", html, count=1)
    if not legend:
        return html
    # The style is inline, as the style sheet in an earlier release's report lacks it.
    paragraph = f'<p id="own-legend" dir="auto" style="white-space: pre-line">{escape(legend)}</p>'
    anchor = _MAP_CAPTION_END if _MAP_CAPTION_END.search(html) else _HEADER_END
    return anchor.sub(lambda match: match[0] + paragraph, html, count=1)

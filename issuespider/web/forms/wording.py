"""Translate command-line messages for the app, using its form labels and page names."""

import re

from django.utils import dateformat, timezone

from analysis.modes.registry import ALL_MODES
from exports.maps.options import MapOptions
from issuespider.inputs.option_parser import SPEED_DELAYS, AuditRunOptions, get_declared_options
from issuespider.sources.http.address_filter import PRIVATE_ADDRESS_MESSAGE

# Labels for the options whose names are unclear without the manual.
_LABELS = {
    "by": "Co-link by",
    "privilege": "Privilege the seeds",
    "sites": "What counts as a site",
    "links": "Links that count",
    "render": "Render scripts",
    "record": "Record a web archive",
    "known": "Known sites",
    "blogs": "Blogs only",
    "external": "External links",
    "actors": "Table of actors",
    "kind": "Kind of map",
    "top": "Number of nodes",
    "size": "Size by",
    "colour": "Colour by",
    "terms": "Colour by terms",
    "dpi": "Dots per inch",
}
CHOICE_LABELS = {
    "geo": "geographic",
    "inlinks_by_site": "sites linking in",
    "inlinks_by_page": "links from the core",
    "inlinks_crawled": "links from all pages fetched",
    "host": "host (news.a.org is not a.org)",
    **{name: f"{name} ({seconds:g} s)" for name, seconds in SPEED_DELAYS.items()},
}
RESUME_ADVICE_PREFIX = "Stopped, with its pages kept"  # the app has a Resume button instead
# Advice that names a command or a flag, and its equivalent in the app. None has HTML markup.
ADVICE_REPLACEMENTS = {
    PRIVATE_ADDRESS_MESSAGE: "a loopback or private address, which this crawl may not reach",
    "If its robots.txt bars them and the site is yours, add -s ROBOTSTXT_OBEY=False.": (
        "If its robots.txt disallows them and the site is yours, allow issuespider there."
    ),
    "stopped at depth or max_pages.": "stopped at “Depth” or “Max pages”.",
    ", with --fetch.": ", under Curate.",
    ", with issuespider analyse.": ", under Curate.",
    "issuespider harvest lists a": "Given its page source, the Harvester lists a",
    "If it is not, add -s NETWORK_PATIENCE=0.": "Resume the crawl when it is back.",
    "of a by=page crawl": "of a co-link crawl by page",
    "into a new directory with --keep-text.": "again with “Keep text” on.",
    "`issuespider actors CRAWL` writes a table": "Under Curate, download a table",
    " Make one with issuespider train.": "",
    "this model from issuespider train": "this trained model",
    "Change the row, exclude or": "Change the row, “Exclude” or",
    "yes under split": "yes under “Split off”",
    "Give it to the option on its own.": "Upload the file instead.",
    "known holds no web address. Give a census directory, or": "There is no web address. Give",
    "examples has no URL.": "There is no web address.",
    "render=true needs": "Rendering scripts needs",
    'In the checkout, run: pip install ".[render]"': "This server lacks it.",
}
# A phrase of each error of `issuespider map` that one option causes, and that option.
MAP_ERROR_OPTIONS = {
    "shows sites, not pages": "nodes",
    "No actor has a tag": "colour",
    "kept no text": "terms",
    "No node has": "min_inlinks",
    "million pixels": "dpi",
}
_OPTION_NAMES = {
    *get_declared_options(
        MapOptions, AuditRunOptions, *(mode.options for mode in ALL_MODES.values())
    ),
    "merge_into",
}
# Matches a whole word only, never a part of a URL or of a quoted value.
_OPTION = re.compile(r"(?<![^\s(>])(?P<name>[a-z_]++)(?:=(?P<value>\w++))?(?![^\s,.:;)<]|\.\w)")
_MODE_SUBJECT = re.compile(rf"^({'|'.join(ALL_MODES)})(?= needs | always )")
# Text from the web is escaped, so these elements are the report's own.
_REPORT_ADVICE = re.compile(
    r'<section[^<>]* id="diagnosis">.*?</section>|<code>\w+=\w+</code>', re.DOTALL
)


def get_label(name: str) -> str:
    """Return the label of the form field for the option `name`."""
    return _LABELS.get(name) or name.replace("_", " ").capitalize()


def format_today() -> str:
    """Return the current date for a default title, such as 5 March 2027."""
    return dateformat.format(timezone.now(), "j F Y")


def find_map_error_option(log_text: str) -> str:
    """Return the map option that caused the error in `log_text`, or ""."""
    return next((name for phrase, name in MAP_ERROR_OPTIONS.items() if phrase in log_text), "")


def translate_message(message: str) -> str:
    """Return `message` with the app's labels and pages in place of options and commands."""
    message = _OPTION.sub(_format_option, _replace_advice(message))
    return _MODE_SUBJECT.sub(lambda match: ALL_MODES[match[0]].label, message)


def translate_report(report: str) -> str:
    """Return the HTML `report` with its advice translated. Its settings keep their names."""
    return _REPORT_ADVICE.sub(
        lambda match: translate_message(match[0].removeprefix("<code>").removesuffix("</code>")),
        _replace_advice(report),
    )


def _replace_advice(text: str) -> str:
    for original, replacement in ADVICE_REPLACEMENTS.items():
        text = text.replace(original, replacement)
    return text


def _format_option(match: re.Match[str]) -> str:
    name, value = match["name"], match["value"]
    if "_" in name and name in CHOICE_LABELS:
        return f"“{CHOICE_LABELS[name]}”"
    # Without a value, a name such as depth is also an ordinary word.
    if name not in _OPTION_NAMES or not (value or "_" in name):
        return match[0]
    label = f"“{get_label(name)}”"
    if not value:
        return label
    if value in ("true", "false"):
        return f"{label} {'on' if value == 'true' else 'off'}"
    return f"{label} set to {value if value.isdigit() else f'“{value}”'}"

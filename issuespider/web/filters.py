"""The app's template filters."""

import msgspec
from django.template import Library
from django.template.defaultfilters import stringfilter

from analysis.options.actor_overrides import ActorsTable
from exports.reports.empty_network import describe_dropped_splits
from issuespider.web.forms.wording import translate_message
from issuespider.web.models import Crawl

register = Library()
register.filter("translate_message", stringfilter(translate_message))


@register.filter
def format_split_warning(crawl: Crawl) -> str:
    """Return the warning about split-off parts that the core of `crawl` lacks, or ""."""
    table = msgspec.convert(crawl.options.get("actors", {}), ActorsTable)
    if not (crawl.is_network and table.splits):
        return ""
    core_sites = set(crawl.actors.values_list("site", flat=True))
    # Only the top of a large core is indexed, so a split-off part may be missing here.
    return describe_dropped_splits(table, core_sites) if len(core_sites) >= crawl.core else ""

"""A crawl's completeness summary, and the retry actions that the app offers."""

from importlib.util import find_spec
from sqlite3 import Error as StoreError

import msgspec
from markupsafe import escape

from analysis.errors import UserError
from analysis.results.summary import CompletenessText
from exports.output.completeness_text import build_completeness_text
from issuespider.sources.browser.program import find_chromium
from issuespider.storage.result_loader import open_result
from issuespider.web.forms.wording import translate_message, translate_report
from issuespider.web.models import Crawl


def load_completeness(crawl: Crawl) -> CompletenessText | None:
    """Return the completeness text of `crawl`, if it is a finished network.

    A store of format version 1 lacks it and the page count, so its result is opened on first use.
    """
    if not crawl.is_network:
        return None
    if not crawl.completeness:
        try:
            with open_result(crawl.directory) as result:
                crawl.completeness = msgspec.to_builtins(build_completeness_text(result))
                crawl.pages = result.page_count
        except UserError, StoreError:  # the store changed since it was indexed
            return None
        Crawl.objects.filter(pk=crawl.pk, stamp=crawl.stamp).update(
            completeness=crawl.completeness, pages=crawl.pages
        )
    return msgspec.convert(crawl.completeness, CompletenessText)


def rewrite_report(report: bytes, crawl: Crawl) -> bytes:
    """Return the HTML `report` of `crawl`, with the app's button in place of the command."""
    if text := load_completeness(crawl):
        app_text = translate_message(text.app_text)
        report = report.replace(escape(text.report_text).encode(), escape(app_text).encode())
    return translate_report(report.decode(errors="replace")).encode()


def is_browser_installed() -> bool:
    """Return whether this server has Playwright and Chromium."""
    try:
        find_chromium()
    except UserError:
        return False
    return find_spec("playwright") is not None

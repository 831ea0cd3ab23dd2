"""The fields of `WorkerConfig` that control what is extracted from each page."""

from typing import Any

from analysis.options.network import CrawlOptions
from issuespider.protocol.messages import SiteFilterConfig
from issuespider.sources.browser.program import require_browser


def build_extraction_settings(options: CrawlOptions, *, is_fetching: bool = True) -> dict[str, Any]:
    """Return the fields for `options`. Rendering requires a browser only if `is_fetching`."""
    if options.render and is_fetching:
        require_browser()
    return {
        "keep_text": options.keep_text,
        "link_context": options.needs_link_context,
        "render": options.render,
        "site_filter": options.site_tests and SiteFilterConfig(*options.site_tests),
    }

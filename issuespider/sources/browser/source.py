"""The page source that fetches through HTTP and renders in Chromium."""

from functools import partial
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from msgspec.structs import replace
from scrapy.crawler import Crawler

from issuespider.protocol.frontier import Job, Lease
from issuespider.protocol.page_source import SourceClient
from issuespider.protocol.renderer import Rendering, RenderRequest, build_failed_rendering
from issuespider.sources.browser.resources import ResourceLoader, SharedRenderState
from issuespider.sources.http.client import HttpSource

if TYPE_CHECKING:
    from issuespider.sources.browser.browser import Browser


class BrowserSource(HttpSource):
    """Imports Playwright, which is optional and slow to import, at the first rendering."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._browser: Browser | None = None
        self._render_states = WeakKeyDictionary[Job, SharedRenderState]()

    @property
    def is_saturated(self) -> bool:
        return self._browser is not None and self._browser.is_saturated

    async def render_page(
        self, request: RenderRequest, lease: Lease, client: SourceClient
    ) -> Rendering:
        from issuespider.sources.browser.browser import Browser
        from issuespider.sources.browser.tab import Tab

        self._browser = self._browser or Browser(self._crawler.settings)
        url, response, encoding, policy = request
        config = lease.job.config
        shared_state = self._render_states.setdefault(lease.job, SharedRenderState())
        client_factory = partial(self.create_client, lease)
        for _ in range(2):  # another page may have crashed the browser
            resources = ResourceLoader(url, policy, lease, client, client_factory, shared_state)
            tab = Tab(url, response.body, encoding, resources, config.max_bytes)
            rendering = await self._browser.render_tab(tab, config.user_agent)
            await tab.wait_for_requests()
            if rendering is not None:
                notes = tuple(sorted(resources.notes.items()))
                return replace(rendering, notes=notes) if rendering.dom else rendering
        return build_failed_rendering("the browser crashed")

    async def close(self) -> None:
        if self._browser:
            await self._browser.close()

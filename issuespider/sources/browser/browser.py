"""The Chromium of one worker process: launched on demand, monitored, and relaunched if it exits.

Playwright controls it through a pipe, so it exits when this process does.
"""

import asyncio
from contextlib import suppress

from playwright.async_api import Browser as Chromium
from playwright.async_api import BrowserContext, CDPSession, Playwright, async_playwright
from scrapy.settings import BaseSettings

from analysis.errors import UserError
from analysis.text.sanitization import sanitize_line
from issuespider.protocol.renderer import Rendering
from issuespider.sources.browser import memory
from issuespider.sources.browser.program import CHROMIUM_SWITCHES, find_chromium, has_sandbox
from issuespider.sources.browser.tab import Tab

_COMMAND_TIMEOUT_SECONDS = 30  # to open or close a tab, before the browser counts as hung
_EXIT_TIMEOUT_SECONDS = 5
_POLL_INTERVAL_SECONDS = 0.1
_MAX_LAUNCH_ATTEMPTS = 3
_IGNORED_SWITCHES = ["--disable-popup-blocking", "--disable-ipc-flooding-protection"]
# The switches stop WebRTC from sending, but it would still listen for mDNS.
_DISABLE_WEBRTC_SCRIPT = "delete window.RTCPeerConnection; delete window.webkitRTCPeerConnection"


class _BrowserInstance:
    """One run of Playwright's driver and its Chromium."""

    def __init__(self, driver: Playwright, chromium: Chromium, session: CDPSession) -> None:
        self._driver = driver
        self.chromium = chromium
        self._session = session
        self._pid: int | None = None
        self._has_failed = False
        self.tab_count = 0
        self._monitor_task = asyncio.create_task(self._poll_processes())

    @property
    def is_running(self) -> bool:
        return not self._has_failed and self.chromium.is_connected()

    def kill_process(self) -> None:
        if self.is_running and self._pid:
            memory.kill_process(self._pid)
        self._has_failed = True

    async def close(self) -> None:
        self._monitor_task.cancel()
        with suppress(Exception):
            await asyncio.wait_for(self._driver.stop(), _EXIT_TIMEOUT_SECONDS)

    async def _poll_processes(self) -> None:
        try:
            while True:
                if self.tab_count:
                    info_request = self._session.send("SystemInfo.getProcessInfo")
                    info = await asyncio.wait_for(info_request, _COMMAND_TIMEOUT_SECONDS)
                    types = {process["id"]: process["type"] for process in info["processInfo"]}
                    self._pid = next(pid for pid in types if types[pid] == "browser")
                    memory.kill_oversized_processes(pid for pid in types if pid > 0)
                await asyncio.sleep(_POLL_INTERVAL_SECONDS)
        except Exception:  # Playwright raises the base class when its driver dies
            self.kill_process()


class Browser:
    def __init__(self, settings: BaseSettings) -> None:
        self._max_tabs = max(settings.getint("RENDER_TABS"), 1)
        self._timeout_seconds = settings.getfloat("RENDER_TIMEOUT")
        self._tab_semaphore = asyncio.Semaphore(self._max_tabs)
        self._pending_page_count = 0
        self._launch_lock = asyncio.Lock()
        self._instance: _BrowserInstance | None = None

    @property
    def is_saturated(self) -> bool:
        return self._pending_page_count >= 2 * self._max_tabs

    async def render_tab(self, tab: Tab, user_agent: str) -> Rendering | None:
        """Return the rendering of `tab`, or None if the browser exited first."""
        self._pending_page_count += 1
        try:
            async with self._tab_semaphore:
                return await self._try_render(await self._ensure_instance(), tab, user_agent)
        finally:
            self._pending_page_count -= 1

    async def close(self) -> None:
        if instance := self._instance:
            self._instance = None
            await instance.close()

    async def _try_render(
        self, instance: _BrowserInstance, tab: Tab, user_agent: str
    ) -> Rendering | None:
        rendering = None
        instance.tab_count += 1
        try:
            async with asyncio.timeout(_COMMAND_TIMEOUT_SECONDS):
                context = await _create_context(instance.chromium, user_agent)
                page = await context.new_page()
            rendering = await tab.run(context, page, self._timeout_seconds)
            await asyncio.wait_for(context.close(), _COMMAND_TIMEOUT_SECONDS)
        except Exception:  # Playwright raises the base class when its driver dies
            instance.kill_process()
        finally:
            instance.tab_count -= 1
        is_complete = rendering and (rendering.dom or rendering.redirect)
        return rendering if is_complete or instance.is_running else None

    async def _ensure_instance(self) -> _BrowserInstance:
        async with self._launch_lock:
            if self._instance is None or not self._instance.is_running:
                await self.close()
                self._instance = await _launch_instance()
            return self._instance


async def _create_context(chromium: Chromium, user_agent: str) -> BrowserContext:
    """Return a context, which isolates one page's cookies, storage, cache and process."""
    context = await chromium.new_context(
        user_agent=user_agent,
        accept_downloads=False,
        service_workers="block",
        # Fixed, so that every worker renders alike.
        locale="en-US",
        timezone_id="UTC",
    )
    await context.add_init_script(_DISABLE_WEBRTC_SCRIPT)
    return context


async def _launch_instance() -> _BrowserInstance:
    error_message = ""
    for _ in range(_MAX_LAUNCH_ATTEMPTS):
        driver = await async_playwright().start()
        try:
            chromium = await driver.chromium.launch(
                executable_path=find_chromium(),
                args=CHROMIUM_SWITCHES,
                ignore_default_args=_IGNORED_SWITCHES,
                chromium_sandbox=has_sandbox(),
                handle_sigint=False,  # or Ctrl-C would store the open pages as crashed
            )
            return _BrowserInstance(driver, chromium, await chromium.new_browser_cdp_session())
        except BaseException as error:
            await driver.stop()
            if not isinstance(error, Exception):
                raise
            error_message = sanitize_line(str(error), 400)
    raise UserError(f"Chromium could not be started: {error_message}")

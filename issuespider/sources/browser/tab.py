"""One page in the browser: serves it the fetched response and resources, and captures its DOM."""

import asyncio
import time
from collections.abc import Coroutine
from contextlib import suppress
from importlib.resources import files
from typing import Any

from playwright.async_api import BrowserContext, CDPSession, Error, Page, Request, Route

from analysis.urls.parsing import parse_url
from issuespider.protocol.renderer import Rendering, build_failed_rendering
from issuespider.sources.browser.resources import ResourceLoader

TIMER_SECONDS = 5  # of virtual time, which advances whenever the page is idle
MAX_WAIT_SECONDS = 60  # for the page's requests, most of which is the hosts' delay
MAX_REQUEST_ATTEMPTS = 1000  # requests of any kind, refused ones too

_TICK_SECONDS = 0.05
_IDLE_TIMEOUT_SECONDS = 3
_SNAPSHOT_SCRIPT = (
    files("issuespider.sources.browser").joinpath("snapshot.js").read_text(encoding="utf-8")
)
# No pop-ups, downloads or dialogs.
_CONTENT_SECURITY_POLICY = "sandbox allow-scripts allow-same-origin allow-forms"


class Tab:
    def __init__(
        self, url: str, body: bytes, encoding: str, resources: ResourceLoader, max_bytes: int
    ) -> None:
        self._url, self._body, self._encoding = url, body, encoding
        self._resources = resources
        self._max_bytes = max_bytes
        self._result = asyncio.Future[Rendering]()
        self._is_served = False
        self._request_count = 0
        self._last_response_time = 0.0
        self._pending_routes: set[Route] = set()
        self._can_fetch = True
        self._tasks: set[asyncio.Task[None]] = set()
        self._error: Exception | None = None

    async def run(self, context: BrowserContext, page: Page, timeout_seconds: float) -> Rendering:
        """Render in `page` within `timeout_seconds`, which excludes waiting for resources."""
        page.on("crash", lambda _: self._set_result(build_failed_rendering("the tab crashed")))
        page.on("close", lambda _: self._set_result(build_failed_rendering("the tab crashed")))
        await context.route("**/*", lambda route: self._dispatch_route(route, page))
        tasks = [
            asyncio.create_task(coroutine)
            for coroutine in (self._load_page(page), self._run_watchdog(timeout_seconds))
        ]
        try:
            return await self._result
        except asyncio.CancelledError:
            tasks += self._tasks
            raise
        finally:
            self._resources.close()
            for task in tasks:
                task.cancel()

    async def wait_for_requests(self) -> None:
        """Wait for pending requests, since a host gets one at a time, and re-raise any error."""
        await asyncio.gather(*self._tasks)
        if self._error:
            raise self._error

    def _set_result(self, rendering: Rendering) -> None:
        if not self._result.done():
            self._result.set_result(rendering)

    async def _run_watchdog(self, timeout_seconds: float) -> None:
        # Count ticks, so that a stall of this process does not count against the page.
        waited_seconds = 0.0
        while timeout_seconds > 0:
            await asyncio.sleep(_TICK_SECONDS)
            if not self._pending_routes:
                timeout_seconds -= _TICK_SECONDS
            elif (waited_seconds := waited_seconds + _TICK_SECONDS) > MAX_WAIT_SECONDS:
                self._resources.record_failure("out of time", len(self._pending_routes))
                self._resources.close()
                self._can_fetch = False
                while self._pending_routes:
                    self._start_task(self._abort_route(self._pending_routes.pop()))
        self._set_result(build_failed_rendering("out of time"))

    async def _load_page(self, page: Page) -> None:
        try:
            session = await page.context.new_cdp_session(page)
            await page.goto(self._url, timeout=0)
            await self._run_timers(session)
            self._set_result(await self._capture_dom(session))
        except Exception:
            await asyncio.sleep(1)  # a crash or a navigation that caused it gives a better reason
            self._set_result(build_failed_rendering("the browser could not show them"))

    async def _run_timers(self, session: CDPSession) -> None:
        budget_expired = asyncio.Event()
        session.on("Emulation.virtualTimeBudgetExpired", lambda _: budget_expired.set())
        await session.send(
            "Emulation.setVirtualTimePolicy",
            {
                "policy": "pauseIfNetworkFetchesPending",
                "budget": TIMER_SECONDS * 1000,
                "maxVirtualTimeTaskStarvationCount": 1000,
            },
        )
        # Virtual time also pauses for a response that the page never reads.
        self._last_response_time = time.monotonic()
        while not budget_expired.is_set() and (
            self._pending_routes
            or time.monotonic() - self._last_response_time < _IDLE_TIMEOUT_SECONDS
        ):
            with suppress(TimeoutError):
                await asyncio.wait_for(budget_expired.wait(), _TICK_SECONDS)

    async def _capture_dom(self, session: CDPSession) -> Rendering:
        frame_id = (await session.send("Page.getFrameTree"))["frameTree"]["frame"]["id"]
        world = await session.send("Page.createIsolatedWorld", {"frameId": frame_id})
        parameters = {
            "expression": f"({_SNAPSHOT_SCRIPT})({self._max_bytes})",
            "contextId": world["executionContextId"],
        }
        result = (await session.send("Runtime.evaluate", parameters))["result"]
        if result["type"] != "string":
            return build_failed_rendering("the scripts left no page")
        dom = result["value"].encode(errors="replace")
        is_too_large = len(dom) > self._max_bytes
        return build_failed_rendering("too large a result") if is_too_large else Rendering(dom)

    def _dispatch_route(self, route: Route, page: Page) -> None:
        self._request_count += 1
        if self._request_count > MAX_REQUEST_ATTEMPTS:
            self._set_result(build_failed_rendering("too many requests"))
        elif not self._result.done():
            self._start_task(self._handle_route(route, page))

    def _start_task(self, coroutine: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(coroutine)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _handle_route(self, route: Route, page: Page) -> None:
        request = route.request
        # The page may be closed. Playwright raises the base class if its driver has exited.
        with suppress(Exception):
            if request.is_navigation_request():
                await self._handle_navigation(route, is_main_frame=_is_main_frame(request, page))
            elif request.resource_type == "stylesheet":  # script loaders abort if one fails
                await route.fulfill(content_type="text/css", body="")
            elif request.resource_type not in ("script", "xhr", "fetch"):
                await route.abort()
            elif request.method != "GET" or not self._can_fetch:
                self._resources.record_failure(
                    "not a GET request" if self._can_fetch else "out of time"
                )
                await route.abort()
            else:
                await self._serve_resource(route)

    async def _abort_route(self, route: Route) -> None:
        with suppress(Exception):
            await route.abort()

    async def _handle_navigation(self, route: Route, *, is_main_frame: bool) -> None:
        if not is_main_frame:  # a frame with a URL is a separate page of the traversal
            await route.fulfill(content_type="text/html", body="")
        elif not self._is_served:
            self._is_served = True
            headers = {
                "Content-Type": f"text/html; charset={self._encoding}",
                "Content-Security-Policy": _CONTENT_SECURITY_POLICY,
            }
            await route.fulfill(headers=headers, body=self._body)
        elif route.request.method != "GET":
            self._set_result(build_failed_rendering("they submit a form"))
        elif (target := parse_url(route.request.url)) in (None, self._url):
            self._set_result(build_failed_rendering("they reload themselves"))
        else:
            self._set_result(Rendering(redirect=target))

    async def _serve_resource(self, route: Route) -> None:
        request = route.request
        self._pending_routes.add(route)
        try:
            resource = await self._resources.load_resource(
                request.url, is_data=request.resource_type != "script"
            )
        except Exception as error:  # such as an outage, during which the page must not be stored
            self._error = error
            self._set_result(Rendering())
            return
        finally:
            is_pending = route in self._pending_routes
            self._pending_routes.discard(route)
            self._last_response_time = time.monotonic()
        if not is_pending:
            return
        if resource is None or not (200 <= resource.status < 300 or 400 <= resource.status < 600):
            await route.abort()
        else:
            await route.fulfill(
                status=resource.status,
                content_type=resource.content_type or None,
                body=resource.body,
            )


def _is_main_frame(request: Request, page: Page) -> bool:
    try:
        return request.frame is page.main_frame
    except Error:  # a new window has no frame yet
        return False

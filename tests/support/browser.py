"""Headless Chromium, offline."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright


@contextmanager
def launch_chromium():
    executable = shutil.which("chromium") or shutil.which("google-chrome")
    if not executable:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=executable,
            args=["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
        )


@contextmanager
def open_page(browser, path):
    """Yield a page with the file `path` open. Fail on any script error or network request."""
    context = browser.new_context(viewport={"width": 1440, "height": 1100})
    context.route("http*://**", lambda route: route.fulfill(body="elsewhere"))
    page = context.new_page()
    errors = []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.on("request", lambda request: request.url.startswith("http") and errors.append(request))
    page.goto(path.as_uri())
    page.wait_for_selector("[data-ready]")
    yield page
    context.close()
    assert not errors


def get_labels(page):
    return sorted(page.locator("#plot .textpoint text").all_text_contents())


def click_node(page, name, frame=None):
    """`frame` is the element that the map is in, if it is not the page."""
    map_frame = frame.content_frame() if frame else page
    x, y = map_frame.evaluate(
        """name => {
            const node = view.scene.nodes.find(node => node.name === name);
            const box = plot.getBoundingClientRect(), {xaxis, yaxis} = plot.layout;
            return [box.left + (node.x - xaxis.range[0]) * view.scale,
                    box.top + (node.y - yaxis.range[1]) * view.scale];
        }""",
        name,
    )
    if frame:
        x, y = x + frame.bounding_box()["x"], y + frame.bounding_box()["y"]
    page.mouse.move(x, y)
    map_frame.locator("#plot .hovertext").wait_for()
    page.mouse.click(x, y)
    map_frame.locator("#actor-name", has_text=name).wait_for()

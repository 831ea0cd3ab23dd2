"""Locates and tests the Chromium executable, and lists the switches that disable its network."""

import os
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from importlib.util import find_spec

from analysis.errors import UserError
from analysis.text.sanitization import sanitize_line

CHROMIUM_VARIABLE = "ISSUESPIDER_CHROMIUM"
_DISABLED_FEATURES = (
    # Each would start another process for every page, which nearly doubles its cost.
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,InitialWebUI,WebUIReloadButton",
    "PreloadTopChromeWebUI,SpareRendererForSitePerProcess,RenderDocument",
    # This list replaces Playwright's. These change a page's URL, or use the network.
    "HttpsUpgrades,HttpsFirstBalancedModeAutoEnable,MediaRouter,OptimizationHints",
    "NetworkTimeServiceQuerying,PreconnectToSearch,AimEnabled,LensOverlay",
    # Playwright requires these to be disabled.
    "AvoidUnnecessaryBeforeUnloadCheckSync,DestroyProfileOnBrowserClose,PaintHolding",
    "ThirdPartyStoragePartitioning,AvoidCorsURLLoaderRestartOnRedirect",
)
CHROMIUM_SWITCHES = (
    # No name or IP address resolves, which blocks any request that interception misses.
    # Recent versions parse the older prefix, ~, as a name, and would query it by mDNS.
    "--host-resolver-rules=MAP * ^NOTFOUND, MAP * ~NOTFOUND",
    # As a second safeguard, all traffic, even to loopback, must use an unresolvable proxy.
    "--proxy-server=http://nowhere.invalid:1",
    "--proxy-bypass-list=<-loopback>",
    # UDP bypasses both. The headless shell and the full browser name this switch differently.
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    f"--disable-features={','.join(_DISABLED_FEATURES)}",
    "--disable-gpu",
    "--disable-3d-apis",
    "--blink-settings=imagesEnabled=false",
    "--js-flags=--max-old-space-size=512",
)

_EXECUTABLE_NAMES = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    os.path.expandvars(r"%ProgramFiles%\Google\Chrome\Application\chrome.exe"),
    os.path.expandvars(r"%LocalAppData%\Google\Chrome\Application\chrome.exe"),
)
_LAUNCH_TIMEOUT_SECONDS = 60


def find_chromium() -> str:
    """Return the path of the Chromium executable, or raise UserError."""
    if path := os.environ.get(CHROMIUM_VARIABLE):
        if executable := shutil.which(path):
            return executable
        raise UserError(
            f"render=true needs Chromium, but {CHROMIUM_VARIABLE}={path} was not found."
        )
    if executable := next(filter(None, map(shutil.which, _EXECUTABLE_NAMES)), None):
        return executable
    raise UserError(
        f"render=true needs Chromium. Install it, or give its path in {CHROMIUM_VARIABLE}."
    )


def has_sandbox() -> bool:
    """Return whether Chromium can use its sandbox, which it refuses to do as root."""
    return sys.platform == "win32" or os.geteuid() != 0


@cache
def require_browser() -> None:
    """Raise UserError unless Chromium renders a blank page, which also tests its sandbox."""
    if not (find_spec("playwright") and find_spec("psutil")):
        raise UserError(
            'render=true needs Playwright and psutil. In the checkout, run: pip install ".[render]"'
        )
    executable = find_chromium()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        command = [executable, "--headless", f"--user-data-dir={profile}", *CHROMIUM_SWITCHES]
        command += [] if has_sandbox() else ["--no-sandbox"]
        try:
            process = subprocess.run(
                [*command, "--dump-dom", "about:blank"],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_LAUNCH_TIMEOUT_SECONDS,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            reason = error.strerror if isinstance(error, OSError) else "it timed out"
            raise UserError(
                f"render=true needs Chromium, but {executable} failed: {reason}."
            ) from error
    if process.returncode or b"<html" not in process.stdout:
        lines = process.stderr.decode(errors="replace").strip().splitlines() or [
            "it printed no HTML"
        ]
        reason = next((line for line in lines if "sandbox" in line), lines[-1])
        raise UserError(
            f"render=true needs Chromium, but {executable} failed: {sanitize_line(reason, 400)}"
        )

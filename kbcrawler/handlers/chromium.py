"""Finding and starting Chromium, shut off from the network."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from playwright.async_api import Browser, Error
from scrapy_playwright.provider import PlaywrightBrowserProvider  # type: ignore[import-untyped]

from kbcrawler.handlers.refusal import Refusal
from kbcrawler.handlers.render_protocol import NEEDS_BROWSER
from kbcrawler.store.url_table import State

_COMMANDS = (
    "chromium-headless-shell",
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "microsoft-edge",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
    r"C:\Program Files (x86)\Microsoft\Edge\Application\msedge.exe",
)
# With these, whatever is not relayed has only the WebSocket proxy to go to.
_SHUT_OFF = [
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
]
# This list replaces Playwright's, so it repeats those that matter. The first line halves the cost
# of a page in a full Chromium, which would build an address bar for each.
_FEATURES_OFF = """WebUIOmniboxPopup WebUIOmniboxAimPopup PreloadTopChromeWebUI InitialWebUI
    SpareRendererForSitePerProcess AimEnabled HttpsUpgrades HttpsFirstBalancedModeAutoEnable
    MediaRouter PaintHolding OptimizationHints NetworkTimeServiceQuerying PreconnectToSearch
    LensOverlay AvoidCorsURLLoaderRestartOnRedirect DestroyProfileOnBrowserClose"""
_FRUGAL = [
    "--disable-gpu",
    "--js-flags=--max-old-space-size=1024",
    f"--disable-features={','.join(_FEATURES_OFF.split())}",
]


def launch_options(given: dict[str, Any], named: str | None, proxy: str) -> dict[str, Any]:
    """Return Playwright's launch options. The user's, in `given`, cannot undo the isolation."""
    options = given | ({"executable_path": named} if named else {})
    return options | {
        "args": [*_FRUGAL, *given.get("args", ()), *_SHUT_OFF],
        "proxy": {"server": proxy, "bypass": "<-loopback>"},
    }


class ChromiumProvider(PlaywrightBrowserProvider):  # type: ignore[misc]
    """Launches Chromium for scrapy-playwright, with no direct access to the network."""

    async def launch_browser(self) -> Browser:
        """Start the first Chromium that works, in its sandbox if possible."""
        options, cause = self.config.launch_options, None
        for executable in _executables(options.get("executable_path")):
            for sandbox in _sandbox_choices():
                chosen = {"chromium_sandbox": sandbox} | options | {"executable_path": executable}
                try:
                    return await self.playwright.chromium.launch(**chosen)  # type: ignore[no-any-return]
                except Error as error:
                    if "Executable doesn't exist" in error.message:
                        break
                    cause = f"{executable or 'the browser of Playwright'} does not start"
        raise Refusal(State.FAILED, NEEDS_BROWSER, cause)


def _executables(named: str | None) -> Iterator[str | None]:
    """Yield the browsers to try. None stands for the one that Playwright installs."""
    if not named:
        yield None
        yield from filter(None, map(shutil.which, _COMMANDS))
    elif found := shutil.which(Path(named).expanduser()):
        yield str(found)
    else:
        raise Refusal(State.FAILED, NEEDS_BROWSER, f"KB_BROWSER is {named}, which is no program")


def _sandbox_choices() -> tuple[bool, ...]:
    """List the sandbox settings to try. It does not work for root, nor in many containers."""
    return (False,) if hasattr(os, "geteuid") and os.geteuid() == 0 else (True, False)

"""The event loop that the browser runs on.

On Windows, Scrapy's loop cannot start a process, so scrapy-playwright has a second one in a thread.
Playwright's objects work only on the loop that made them, and Twisted's only on Scrapy's.
"""

import asyncio
from collections.abc import Coroutine
from typing import Any, TypeVar

from scrapy.settings import BaseSettings
from scrapy_playwright._loop import _ThreadedLoopAdapter  # type: ignore[import-untyped]
from scrapy_playwright.handler import Config  # type: ignore[import-untyped]

Result = TypeVar("Result")


def browser_loop(settings: BaseSettings) -> asyncio.AbstractEventLoop:
    """Return scrapy-playwright's threaded loop where it uses one, and else the running loop.

    The thread is left to end with the process, since it cannot be started a second time.
    """
    if not Config.from_settings(settings).use_threaded_loop:
        return asyncio.get_running_loop()
    _ThreadedLoopAdapter.start(id(browser_loop))
    loop: asyncio.AbstractEventLoop = _ThreadedLoopAdapter._loop
    return loop


async def run_on(loop: asyncio.AbstractEventLoop, work: Coroutine[Any, Any, Result]) -> Result:
    """Await a coroutine on the given loop, from any loop. Cancelling the wait cancels the work."""
    if loop is asyncio.get_running_loop():
        return await work
    return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, loop))

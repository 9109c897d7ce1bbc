"""Waiting until a page has shown what it has."""

import asyncio
import json
import time
from functools import cache
from importlib.resources import files

import msgspec
from playwright.async_api import Page

from kbcrawler.discovery.shells import LEAST_CONTENT, LOADING, THIN
from kbcrawler.handlers.relay import Relay
from kbcrawler.handlers.websocket_proxy import Gate

POLL = 0.05
QUIET = 0.12
# With content in sight: the longest timer worth waiting for, the longest request, and how long
# the page may go on changing by itself.
SHORT_TIMER = 2.0
LONG_POLL = 8.0
RESTLESS = 3.0
# With none in sight and no request under way.
PATIENCE = 3.0
LONG_TIMER = 10.0
MAX_SCROLLS = 25
# Past the limit for a page, so that it is refused and not cut short.
MAX_CHARACTERS = 21 * 2**20


class PageState(msgspec.Struct):
    """As page.js reports it. `timer` is the delay of the shortest one that has yet to fire."""

    letters: int
    content: int
    loading: bool
    parsed: bool
    timer: float | None
    sockets: list[str]
    connecting: bool


@cache
def page_script() -> str:
    script = files(__package__).joinpath("page.js").read_text("utf-8")
    return script.replace("__LOADING__", json.dumps(f"^(?:{LOADING.pattern})$"))


class Watch:
    def __init__(self, page: Page, relay: Relay, gate: Gate, deadline: float) -> None:
        self._page, self._relay, self._gate, self._deadline = page, relay, gate, deadline
        self._sockets: list[str] = []

    async def read(self) -> str:
        """The page's HTML once it has settled and been scrolled through, or at the deadline."""
        try:
            for _ in range(MAX_SCROLLS):
                if not await self._settle() or not await self._page.evaluate(
                    "__kbcrawler.scroll()"
                ):
                    break
            html = await self._page.evaluate(f"__kbcrawler.html({MAX_CHARACTERS})")
            return msgspec.convert(html, str)
        finally:
            self._gate.forget(self._sockets)

    async def _settle(self) -> bool:
        began = changed = time.monotonic()
        letters = -1
        while time.monotonic() < self._deadline:
            state = msgspec.convert(await self._page.evaluate("__kbcrawler.state()"), PageState)
            self._gate.expect(state.sockets[len(self._sockets) :])
            self._sockets += state.sockets[len(self._sockets) :]
            now = time.monotonic()
            if state.letters != letters or state.connecting:
                letters, changed = state.letters, now
            since_answer = now - max(began, self._relay.last_answer)
            if self._is_settled(state, min(now - changed, since_answer), since_answer):
                return True
            await asyncio.sleep(POLL if since_answer < 1 else 3 * POLL)
        self._relay.report.timed_out = True
        return False

    def _is_settled(self, state: PageState, quiet: float, since_answer: float) -> bool:
        has_content = state.content >= LEAST_CONTENT
        report = self._relay.report
        if report.forwards_to or report.reloaded:
            return not self._relay.is_waiting(LONG_POLL)
        is_ready = has_content and not state.loading
        is_full = is_ready and state.content >= THIN
        if not state.parsed or self._relay.is_waiting(LONG_POLL if is_full else float("inf")):
            return False
        timer = float("inf") if state.timer is None else state.timer
        if not is_ready:
            patience = LONG_TIMER if timer <= LONG_TIMER or state.sockets else PATIENCE
            return (quiet > PATIENCE and since_answer > patience) or since_answer > LONG_TIMER
        needed = 1.0 if state.sockets else QUIET
        return since_answer > RESTLESS or (quiet >= needed and timer > SHORT_TIMER)

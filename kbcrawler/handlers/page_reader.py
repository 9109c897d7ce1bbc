"""Reads a page in the browser: waits for it, scrolls it, and opens what is behind a click."""

import asyncio
import json
import time
from functools import cache
from importlib.resources import files
from typing import Literal, TypeVar

import msgspec
from playwright.async_api import Error, Page

from kbcrawler.discovery import render_detection
from kbcrawler.discovery.render_detection import MIN_CONTENT, THIN_PAGE, is_load_more
from kbcrawler.handlers.relay import Relay
from kbcrawler.handlers.render_protocol import quoted
from kbcrawler.handlers.websocket_proxy import WebSocketProxy
from kbcrawler.text.lexicon import ANY_LANGUAGE
from kbcrawler.text.sentences import is_question

# Seconds between two looks at the page, and without a change before it counts as settled.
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
# How long a busy page may take to draw what a click, or the answer to its request, brings.
DRAW_AFTER_CLICK = 0.4
DRAW_AFTER_REQUEST = 1.0
# These end a list that has no end. A long FAQ or a catalogue stays within them.
MAX_SCROLLS = 25
MAX_PRESSES = 50
MAX_CLICKS = 300
MAX_ROWS = 5000
# Panels inside panels, as in an accordion under a tab.
MAX_DEPTH = 4
# A longer text that comes with a failed request is content, and a shorter one may be its error.
MAX_ERROR_MESSAGE = 200
MAX_REPORTED = 5
# Past the limit for a page, so that it is refused and not cut short.
MAX_CHARACTERS = 21 * 2**20

Result = TypeVar("Result")


class PageState(msgspec.Struct):
    """The page as page.js reports it. `timer` is the delay of the shortest one yet to fire."""

    letters: int
    content: int
    loading: bool
    parsed: bool
    timer: float | None
    sockets: list[str]
    connecting: bool


class ListState(msgspec.Struct, rename="camel"):
    """The progress through the lists that recycle their rows. `rows` counts the current one's."""

    lists: int
    rows: int
    is_drawn: bool
    has_closed_rows: bool


class Control(msgspec.Struct, rename="camel"):
    """Something that could be clicked. `names` has its `aria-label` and `title`."""

    number: int
    kind: Literal["tab", "accordion", "button"]
    label: str
    names: str
    submits: bool
    is_selected: bool

    @property
    def adds_items(self) -> bool:
        """Tell whether it is a button such as "Load more" or "Read more"."""
        if self.kind == "tab" or is_question(self.label):
            return False
        return is_load_more(self.label) or ANY_LANGUAGE.equals("unfold_text", self.label)

    @property
    def is_unsafe(self) -> bool:
        """Tell whether a click may submit a form, buy, delete or log out. A question is safe."""
        return self.submits or any(
            ANY_LANGUAGE.contains("unsafe_action", text)
            and not (is_question(text) or ANY_LANGUAGE.starts("how_to", text))
            for text in (self.label, self.names)
        )


class ClickState(msgspec.Struct, rename="camel"):
    """What a click has shown so far. `is_same` is for a panel that still has its earlier text."""

    text: str
    is_same: bool
    loading: bool
    timer: float | None
    refused: str | None
    has_left: bool


class _StopClicking(Exception):
    pass


def _is_error(state: ClickState) -> bool:
    lists = ("trouble", "load_failure")
    return state.loading or any(ANY_LANGUAGE.contains(name, state.text) for name in lists)


@cache
def page_script() -> str:
    """Return the script that runs in each page before the page's own."""
    config = {
        "loading": f"^(?:{render_detection.loading_pattern().pattern})$",
        "tabs": render_detection.TAB_CONTROLS,
        "buttons": render_detection.BUTTONS,
        "excluded": render_detection.NOT_CONTENT_CONTROLS,
        "panelAttributes": render_detection.PANEL_ATTRIBUTES,
    }
    code = (
        files(__package__).joinpath(name).read_text("utf-8") for name in ("page.js", "clicks.js")
    )
    return "((config) => {\n" + "".join(code) + f"}})({json.dumps(config)});"


class PageReader:
    """Reads one page. What it leaves unread goes into the relay's report."""

    def __init__(self, page: Page, relay: Relay, proxy: WebSocketProxy, deadline: float) -> None:
        self._page, self._relay, self._proxy, self._deadline = page, relay, proxy, deadline
        self._report = relay.report
        self._sockets: list[str] = []
        self._clicks = 0
        # Whether this page's accordions have their whole text as soon as they have any.
        self._opens_at_once: bool | None = None

    async def read(self) -> tuple[str, str]:
        """Return the page's URL and its HTML, with all that could be read by the deadline."""
        try:
            if await self._settle():
                await self._scroll()
            html, controls = await self._call(tuple[str, list[Control]], "read", MAX_CHARACTERS)
            url = self._page.url  # a click may change it
            if any(control.kind != "button" or control.adds_items for control in controls):
                html = await self._read_behind_clicks(controls) or html
            return url, html
        finally:
            self._proxy.forget(self._sockets)

    async def _call(self, kind: type[Result], function: str, *values: object) -> Result:
        call = f"__kbcrawler.{function}(...{json.dumps(values)})"
        return msgspec.convert(await self._page.evaluate(call), kind)

    def _note_unread(self, cause: str) -> None:
        self._report.unread = [*self._report.unread, cause][:MAX_REPORTED]

    def _is_late(self) -> bool:
        self._report.timed_out |= time.monotonic() >= self._deadline
        return self._report.timed_out

    async def _scroll(self) -> bool:
        """Scroll to the end, and collect the lists that recycle their rows. Tell if it moved."""
        for scrolls in range(MAX_SCROLLS):
            if not await self._call(bool, "scroll"):
                if not scrolls:
                    return False
                break
            if not await self._settle():
                self._note_unread("scrolling took longer than KB_RENDER_SECONDS")
                break
        else:
            self._note_unread(f"a list was still growing after {MAX_SCROLLS} scrolls")
        lists, rows = await self._call(int, "findVirtualLists"), 0
        while lists:
            if stop := rows >= MAX_ROWS or self._is_late():
                self._note_unread(f"a list goes on after {rows:,} rows")
            state = await self._call(ListState, "nextScreen", stop)
            lists, rows = state.lists, state.rows
            if state.has_closed_rows:
                self._note_unread("the rows of a long list have panels, which were not opened")
            if not state.is_drawn or self._relay.is_waiting(LONG_POLL):
                await self._settle()
        return True

    async def _read_behind_clicks(self, controls: list[Control]) -> str | None:
        """Return the HTML with what the controls show, or None if a click broke the page."""
        if self._report.forwards_to or self._report.reloaded:
            self._note_unread("the page tried to leave before anything was clicked")
            return None
        try:
            # A click that hangs the page must not cost what was read before it.
            async with asyncio.timeout(max(self._deadline - time.monotonic(), 0) + PATIENCE):
                try:
                    await self._explore(0, controls, depth=0)
                except _StopClicking as stop:
                    self._note_unread(str(stop))
                return await self._call(str, "html", MAX_CHARACTERS)
        except (Error, TimeoutError, msgspec.ValidationError):
            if self._page.is_closed():
                raise
            self._report.timed_out = True
            self._note_unread("the page stopped working after a click")
            return None

    async def _explore(self, scope: int, controls: list[Control], depth: int) -> None:
        """Press every "Load more" of a scope, then open its panels and do the same in each."""
        controls = await self._load_more(scope, controls)
        for control in controls:
            if control.kind == "button" or control.adds_items:
                continue
            if depth >= MAX_DEPTH:
                self._note_unread(f"{quoted(control.label)} is inside {MAX_DEPTH} other panels")
            elif await self._click(control):
                panel = await self._call(int, "keepPanel")
                if control.kind == "tab" and await self._scroll():
                    await self._call(type(None), "save", panel)
                await self._explore(panel, await self._controls(panel), depth + 1)

    async def _controls(self, scope: int) -> list[Control]:
        return await self._call(list[Control], "listControls", scope)

    async def _load_more(self, scope: int, controls: list[Control]) -> list[Control]:
        """Press each button until it adds nothing, and return the controls that there are then."""
        spent: set[int] = set()
        presses = 0
        while button := next((x for x in controls if x.adds_items and x.number not in spent), None):
            if presses >= MAX_PRESSES:
                self._note_unread(f"{quoted(button.label)} has more after {MAX_PRESSES} presses")
                break
            if await self._click(button):
                presses += 1
                await self._call(type(None), "keepItems", scope)
                if await self._scroll():
                    await self._call(type(None), "save", scope)
                controls = await self._controls(scope)
            else:
                spent.add(button.number)
        return controls

    async def _click(self, control: Control) -> bool:
        """Click a control if that is safe, and tell whether it showed content."""
        label = quoted(control.label)
        if control.is_unsafe:
            if not control.is_selected:
                self._note_unread(f"{label} was not clicked, since it may change something")
            return False
        if self._is_late():
            raise _StopClicking(f"{label} was not reached within KB_RENDER_SECONDS")
        if self._clicks >= MAX_CLICKS:
            raise _StopClicking(f"{label} is past the limit of {MAX_CLICKS} clicks")
        self._clicks += 1
        self._relay.begin_click()
        if not await self._call(bool, "click", control.number):
            return False
        state = await self._wait_for_click(control)
        if state.has_left:
            raise _StopClicking(f"{label} leads to another page")
        failure = f"needs {state.refused}" if state.refused else self._relay.click_failure
        if self._is_late():
            failure = "did not load within KB_RENDER_SECONDS"
        is_short = len(state.text) < MAX_ERROR_MESSAGE
        if state.loading and not state.text and not control.adds_items:
            failure = failure or "never finished loading"
        is_useless = not state.text or state.is_same or (is_short and _is_error(state))
        # The selected tab's panel was read before any click, perhaps by a request now refused.
        if failure and control.is_selected:
            return False
        # A refused request that left real content was likely for analytics.
        if failure and (is_useless or len(state.text) < MIN_CONTENT):
            self._note_unread(f"{label} {failure}")
        self._report.clicks_load |= bool(state.text)
        return bool(state.text) and not (failure and is_useless)

    async def _wait_for_click(self, control: Control) -> ClickState:
        """Wait until what a click shows has stopped changing."""
        is_accordion = control.kind == "accordion" and not control.adds_items
        text, first_text, changed = None, None, time.monotonic()
        while True:
            state = await self._call(ClickState, "clickState", control.adds_items)
            if state.text != text:
                text, changed = state.text, time.monotonic()
            if self._is_late():
                return state
            if not self._relay.is_waiting(LONG_POLL if text else float("inf")):
                is_open = is_accordion and bool(text) and not state.loading
                first_text = first_text or (text if is_open else None)
                if is_open and self._opens_at_once:
                    return state
                if self._is_click_settled(control, state, changed):
                    if is_open and self._opens_at_once is None:
                        self._opens_at_once = first_text == text
                    return state
            await asyncio.sleep(POLL)

    def _is_click_settled(self, control: Control, state: ClickState, changed: float) -> bool:
        now = time.monotonic()
        since_answer = now - self._relay.last_answer
        has_failed = state.refused or self._relay.click_failure
        # A last "Load more" stays disabled, which looks like loading.
        if state.loading and not has_failed and not (control.adds_items and state.text):
            return since_answer > (PATIENCE if state.text or control.adds_items else LONG_TIMER)
        needed = QUIET
        if not state.text or state.is_same:
            needed = DRAW_AFTER_REQUEST if self._relay.has_requests else DRAW_AFTER_CLICK
        has_timer = state.timer is not None and state.timer <= SHORT_TIMER
        is_quiet = min(now - changed, since_answer) >= needed and not has_timer
        return is_quiet or since_answer > RESTLESS

    async def _settle(self) -> bool:
        """Wait until the page has stopped changing. Return False at the deadline."""
        began = changed = time.monotonic()
        letters = -1
        while time.monotonic() < self._deadline:
            state = await self._call(PageState, "state")
            self._proxy.expect(state.sockets[len(self._sockets) :])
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
        has_content = state.content >= MIN_CONTENT
        report = self._relay.report
        if report.forwards_to or report.reloaded:
            return not self._relay.is_waiting(LONG_POLL)
        is_ready = has_content and not state.loading
        is_full = is_ready and state.content >= THIN_PAGE
        if not state.parsed or self._relay.is_waiting(LONG_POLL if is_full else float("inf")):
            return False
        timer = float("inf") if state.timer is None else state.timer
        if not is_ready:
            patience = LONG_TIMER if timer <= LONG_TIMER or state.sockets else PATIENCE
            return (quiet > PATIENCE and since_answer > patience) or since_answer > LONG_TIMER
        needed = 1.0 if state.sockets else QUIET
        return since_answer > RESTLESS or (quiet >= needed and timer > SHORT_TIMER)

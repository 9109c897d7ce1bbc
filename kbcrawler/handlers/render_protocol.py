"""What goes to the browser with a page and what comes back with it, all as plain JSON."""

from typing import TypedDict

import msgspec

from kbcrawler.text.normalize import tidy

RENDERED = "playwright"
NEEDS_BROWSER = "needs a browser"
FORBIDDEN = "robots.txt forbids it"
REPORT_HEADER = "Kb-Rendering"
# Enough of a label to find its control on the page.
_MAX_QUOTED = 60


class RenderOrder(TypedDict):
    """What the browser needs to render a page.

    `headers` came with the page. `robots` has the text of each robots.txt, by its site.
    """

    headers: list[tuple[str, str]]
    robots: dict[str, str]
    seconds: float


class Fault(msgspec.Struct):
    """A script or data that the page asked for and did not get. No status means no answer."""

    url: str
    cause: str
    status: int | None = None
    retry_after: str | None = None
    is_own: bool = False


class RenderReport(msgspec.Struct):
    """What happened while a page rendered.

    `forwards_to` is where a script tried to send the visitor. `unread` says what was left behind a
    click or a bound, and why. `clicks_load` tells whether a click showed or requested anything.
    """

    faults: list[Fault] = []
    forwards_to: str | None = None
    reloaded: bool = False
    timed_out: bool = False
    unread: list[str] = []
    clicks_load: bool = False


def quoted(label: str) -> str:
    """Return a control's label as a warning shows it."""
    return f'"{tidy(label)[:_MAX_QUOTED]}"'

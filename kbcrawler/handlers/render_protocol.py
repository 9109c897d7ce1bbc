"""What goes to the browser with a page and what comes back with it, all as plain JSON."""

from typing import TypedDict

import msgspec

RENDERED = "playwright"
NEEDS_BROWSER = "needs a browser"
FORBIDDEN = "robots.txt forbids it"
REPORT_HEADER = "Kb-Rendering"


class RenderOrder(TypedDict):
    """`headers` came with the page. `robots` has the text of each robots.txt, by its site."""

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
    """`forwards_to` is where a script tried to send the visitor."""

    faults: list[Fault] = []
    forwards_to: str | None = None
    reloaded: bool = False
    timed_out: bool = False

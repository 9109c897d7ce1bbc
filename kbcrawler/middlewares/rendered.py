"""What a rendered page amounts to. A spinner or an error message never replaces a good page."""

import re

import msgspec
from scrapy import Request
from scrapy.http import Response

from kbcrawler.discovery.glance import glance
from kbcrawler.discovery.shells import LEAST_CONTENT, THIN, content_of, is_waiting
from kbcrawler.discovery.walls import CHALLENGE
from kbcrawler.handlers.orders import REPORT_HEADER, Fault, RenderReport
from kbcrawler.middlewares.refusal import Refusal
from kbcrawler.middlewares.walls import BLOCKED
from kbcrawler.store.url_table import State

NOT_RENDERED = "rendering failed"

_APOLOGY = re.compile(
    r"(?i)error|fail|went wrong|(?:could|can) ?n[o'’]t|unable|unavailable|try again|not found"
    r"|oops|fehler|nicht (?:geladen|gefunden|verfügbar)|ошибк|не (?:удалось|найден)"
)
# Statuses that the rest of the crawl knows what to do with: retry, back off, or call it blocked.
_PASSED_ON = (401, 408, 429, 500, 502, 503, 504)


def judged(request: Request, rendered: Response) -> Response:
    """The page, or the redirect or status that a server would have sent in its place."""
    report = msgspec.json.decode(rendered.headers[REPORT_HEADER] or b"{}", type=RenderReport)
    page = glance(rendered.body)
    is_thin = len(page.text) < THIN
    if report.forwards_to and is_thin:
        return Response(request.url, status=302, headers={"Location": report.forwards_to})
    is_empty = is_thin and len(content_of(page)) < LEAST_CONTENT
    if report.reloaded and is_empty:
        raise Refusal(State.FAILED, BLOCKED, CHALLENGE)
    own = [fault for fault in report.faults if fault.is_own]
    busy = [f for f in own if f.status == 429 or (f.status == 503 and f.retry_after)]
    # A full page backs off once, in case the limit is on something that it can do without.
    if busy and (is_thin or not request.meta.get("refused_times")):
        return _in_place_of(request, busy[0])
    is_stuck = is_thin and is_waiting(page)
    is_sorry = is_thin and bool(_APOLOGY.search(page.text))
    if report.faults and (is_stuck or is_sorry or (is_empty and (own or not page.text))):
        return _in_place_of(request, (own or report.faults)[-1], says_so=is_sorry)
    if is_empty and report.timed_out:
        raise Refusal(State.FAILED, "timed out", "its content did not appear")
    if is_empty and is_stuck:
        raise Refusal(State.FAILED, NOT_RENDERED, "it never got past its loading message")
    return rendered


def _in_place_of(request: Request, fault: Fault, *, says_so: bool = False) -> Response:
    is_gone = says_so and fault.status in (404, 410) and not fault.url.endswith("js")
    if fault.is_own and fault.status and (is_gone or fault.status in _PASSED_ON):
        headers = {"Retry-After": fault.retry_after} if fault.retry_after else {}
        return Response(request.url, status=fault.status, headers=headers)
    raise Refusal(State.FAILED, NOT_RENDERED, f"it needs {fault.url}: {fault.cause}")

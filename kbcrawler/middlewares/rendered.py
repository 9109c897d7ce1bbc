"""What a rendered page amounts to. A spinner or an error message never replaces a good page."""

import re
from collections.abc import Callable

import msgspec
from scrapy import Request
from scrapy.http import Response

from kbcrawler.discovery.block_detection import CHALLENGE
from kbcrawler.discovery.glance import Glance, glance
from kbcrawler.discovery.shells import LEAST_CONTENT, THIN, content_of, is_waiting
from kbcrawler.handlers.render_protocol import REPORT_HEADER, Fault, RenderReport
from kbcrawler.middlewares.block_detection import BLOCKED
from kbcrawler.middlewares.refusal import Refusal
from kbcrawler.store.url_table import State

NOT_RENDERED = "rendering failed"
# A page this short that speaks of an error is taken to have had one, if a request of its failed.
ONLY_A_MESSAGE = 140
SHRUNK = 0.8

_TROUBLE = re.compile(
    r"(?i)error|fail|(?:could|can) ?n[o'’]t|unable|unavailable|not found|oops|fehler"
    r"|nicht (?:gefunden|verfügbar)|ошибк|не найден"
)
_APOLOGY = re.compile(
    r"(?i)something went wrong|(?:failed to|unable to|could not|couldn['’]t) (?:load|fetch)"
    r"|error (?:loading|fetching)|an? (?:unexpected )?error (?:has )?occurred|nicht geladen werden"
    r"|etwas ist schiefgelaufen|не удалось загрузить|что-то пошло не так"
)
# Statuses that the rest of the crawl knows what to do with: retry, back off, or call it blocked.
_PASSED_ON = (401, 408, 429, 500, 502, 503, 504)


def report_of(rendered: Response) -> RenderReport:
    return msgspec.json.decode(rendered.headers[REPORT_HEADER] or b"{}", type=RenderReport)


def judged(
    request: Request, rendered: Response, report: RenderReport, last: Callable[[], bytes]
) -> Response:
    """The page, or the redirect or status that a server would have sent in its place.

    `last` gives the page as it was last rendered, if it ever was.
    """
    page = glance(rendered.body)
    is_thin = len(page.text) < THIN
    if report.forwards_to and is_thin:
        return Response(request.url, status=302, headers={"Location": report.forwards_to})
    is_empty = is_thin and len(content_of(page)) < LEAST_CONTENT
    if report.reloaded and is_empty:
        raise Refusal(State.FAILED, BLOCKED, CHALLENGE)

    faults = sorted(report.faults, key=lambda fault: (not fault.is_own, not _is_passing(fault)))
    busy = [f for f in faults if f.is_own and (f.status == 429 or f.retry_after)]
    # A full page backs off once, in case the limit is on something that it can do without.
    if busy and (is_thin or not request.meta.get("refused_times")):
        return _in_place_of(request, busy[0])
    if faults and is_thin and _is_sorry(page):
        return _in_place_of(request, faults[0], says_so=True)
    is_stuck = is_thin and is_waiting(page)
    if faults and (is_stuck or (is_empty and (faults[0].is_own or not page.text))):
        return _in_place_of(request, faults[0])
    passing = [fault for fault in faults if _is_passing(fault)]
    if (passing or report.timed_out) and len(page.text) < SHRUNK * len(glance(last()).text):
        if passing:
            return _in_place_of(request, passing[0])
        is_empty = True
    if is_empty and report.timed_out:
        raise Refusal(State.FAILED, "timed out", "its content did not appear")
    if is_empty and is_stuck:
        raise Refusal(State.FAILED, NOT_RENDERED, "it never got past its loading message")
    return rendered


def _is_passing(fault: Fault) -> bool:
    if fault.status is None:
        return fault.cause.startswith(("timed out", "connection", "cut off", "proxy"))
    return fault.status >= 500 or fault.status in (408, 429)


def _is_sorry(page: Glance) -> bool:
    is_message = len(page.text) < ONLY_A_MESSAGE and _TROUBLE.search(page.text)
    return bool(is_message or _APOLOGY.search(content_of(page)))


def _in_place_of(request: Request, fault: Fault, *, says_so: bool = False) -> Response:
    is_gone = says_so and fault.status in (404, 410) and not fault.url.endswith("js")
    if fault.is_own and fault.status and (is_gone or fault.status in _PASSED_ON):
        headers = {"Retry-After": fault.retry_after} if fault.retry_after else {}
        return Response(request.url, status=fault.status, headers=headers)
    raise Refusal(State.FAILED, NOT_RENDERED, f"it needs {fault.url}: {fault.cause}")

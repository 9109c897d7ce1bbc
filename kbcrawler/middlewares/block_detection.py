"""A challenge or a login wall is reported, and is neither stored, retried nor rendered."""

from functools import partial

from scrapy import Request
from scrapy.http import Response

from kbcrawler.crawl.run import Run
from kbcrawler.discovery.block_detection import CHALLENGE, LOGIN, leads_to_login, wall_of
from kbcrawler.discovery.urls import normalize, resolve
from kbcrawler.middlewares.refusal import Refusal
from kbcrawler.spiders.pages import REDIRECTS, header
from kbcrawler.spiders.setup import RunComponent
from kbcrawler.store.url_table import State

BLOCKED = "blocked"

_ADVICE = {
    CHALLENGE: "The site answers with a challenge page, which kbcrawler does not try to pass. "
    "Ask its owner to let the user agent `kbcrawler` or your address through.",
    LOGIN: "Some pages are behind a login. To read them, give `cookies`, `headers` or `auth` "
    "in sites.toml.",
}
_NOT_ACCEPTED = (
    "Some pages ask for a login although `cookies`, `headers`, `auth` or a token is set. It may "
    "have expired, and it is sent only to {}."
)


def is_html(response: Response) -> bool:
    declared = header(response.headers, "Content-Type").lower()
    return "html" in declared or (not declared and response.body.lstrip()[:1] == b"<")


def blocked(run: Run, request: Request, wall: str) -> Refusal:
    is_refused = wall == LOGIN and run.access.has_login
    advice = _NOT_ACCEPTED.format(run.options.start) if is_refused else _ADVICE[wall]
    run.warn(advice)
    # A crawl that ends at its start has no summary to hold the advice.
    is_start = not getattr(request.meta.get("entry"), "found_on", None)
    return Refusal(State.FAILED, BLOCKED, f"{wall}. {advice[:-1]}" if is_start else wall)


def wall_in(request: Request, response: Response) -> str | None:
    if response.status in REDIRECTS:
        url = normalize(request.url)
        target = resolve(request.url, header(response.headers, "Location"))
        return LOGIN if url and target and leads_to_login(url, target) else None
    body = response.body if is_html(response) else b""
    return wall_of(response.status, partial(header, response.headers), body)


class WallMiddleware(RunComponent):
    def process_response(self, request: Request, response: Response) -> Response:
        # To robots.txt and sitemaps a 4xx means no such file, and only these two would be retried.
        is_checked = "entry" in request.meta or response.status in (429, 503)
        if is_checked and (wall := wall_in(request, response)):
            raise blocked(self._run, request, wall)
        return response

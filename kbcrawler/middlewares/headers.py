"""Request headers: user agent rotation, Accept-Language and ETags."""

import random
import re
from datetime import date
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from kbcrawler import __version__
from kbcrawler.context import run_of

_WINDOWS = "Windows NT 10.0; Win64; x64"
_MAC = "Macintosh; Intel Mac OS X 10_15_7"
_LINUX = "X11; Linux x86_64"
_CHROME = "Mozilla/5.0 ({}) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/{}.0.0.0 Safari/537.36"
_FIREFOX = "Mozilla/5.0 ({0}; rv:{1}.0) Gecko/20100101 Firefox/{1}.0"

# Some bot filters refuse a browser that names no language. `mul`, the code for "several", matches
# none of a site's translations, so the site keeps to its own. `*` would too, but it is not a
# locale, and sites that parse it as one answer 500.
NO_PREFERENCE = b"mul"
ANY_LANGUAGE = b"*"

_COMPRESSED_ETAG = re.compile(rb'("[^"]+)-(?:gzip|br|deflate|zstd)"$')


def browser_agents(today: date) -> list[str]:
    """List user agents of current browsers. Both release every four weeks, so the date tells."""
    releases = max(0, (today - date(2026, 11, 1)).days // 28)
    chrome, firefox = 155 + releases, 155 + releases
    agents = [_CHROME.format(system, chrome) for system in (_WINDOWS, _MAC, _LINUX)]
    agents.append(f"{_CHROME.format(_WINDOWS, chrome)} Edg/{chrome}.0.0.0")
    agents += [_FIREFOX.format(system, firefox) for system in (_WINDOWS, _LINUX)]
    return [f"{agent} kbcrawler/{__version__}" for agent in agents]


class UserAgentMiddleware:
    """Gives each request one of several user agents, at random."""

    def __init__(self, agents: list[str]) -> None:
        self._agents = agents

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        """Create the middleware. With USER_AGENT or a login, it has only one user agent."""
        fixed = crawler.settings.get("USER_AGENT")
        agents = [fixed] if fixed else browser_agents(date.today())
        # Some platforms end a session whose user agent changes.
        return cls(agents[:1] if run_of(crawler).access.has_login else agents)

    def process_request(self, request: Request) -> None:
        """Set the User-Agent header, unless the request has one."""
        request.headers.setdefault("User-Agent", random.choice(self._agents))


class NegotiationMiddleware:
    """Sets Accept-Language, and repairs the ETags that Apache changes when it compresses."""

    def __init__(self) -> None:
        self._language = NO_PREFERENCE

    def process_request(self, request: Request) -> None:
        """Set Accept-Language, and add the uncompressed form of the ETag to If-None-Match."""
        request.headers.setdefault("Accept-Language", self._language)
        # Apache adds `-gzip` or `-br` to the ETag that it sends, but compares with the bare one.
        etag = request.headers.get("If-None-Match") or b""
        if b", " not in etag and (found := _COMPRESSED_ETAG.search(etag)):
            request.headers["If-None-Match"] = b'%s, %s%s"' % (
                etag,
                etag[: found.start()],
                found[1],
            )

    def process_response(self, request: Request, response: Response) -> Request | Response:
        """Ask again for any language if the server insists on one that it has."""
        if response.status != 406 or request.headers.get("Accept-Language") != NO_PREFERENCE:
            return response
        self._language = ANY_LANGUAGE
        again = request.copy()
        again.headers["Accept-Language"] = ANY_LANGUAGE
        return again

"""A browser's user agent, with our name at its end so that a site can still tell."""

import random
from datetime import date
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler

from kbcrawler import __version__
from kbcrawler.context import run_of

_WINDOWS = "Windows NT 10.0; Win64; x64"
_MAC = "Macintosh; Intel Mac OS X 10_15_7"
_LINUX = "X11; Linux x86_64"
_CHROME = "Mozilla/5.0 ({}) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/{}.0.0.0 Safari/537.36"
_FIREFOX = "Mozilla/5.0 ({0}; rv:{1}.0) Gecko/20100101 Firefox/{1}.0"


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
        fixed = crawler.settings.get("USER_AGENT")
        agents = [fixed] if fixed else browser_agents(date.today())
        # Some platforms end a session whose user agent changes.
        return cls(agents[:1] if run_of(crawler).access.has_login else agents)

    def process_request(self, request: Request) -> None:
        request.headers.setdefault("User-Agent", random.choice(self._agents))

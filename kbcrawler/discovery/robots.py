"""robots.txt, read as RFC 9309 says."""

import re

from protego import Protego

TOKEN = "kbcrawler"
MAX_BYTES = 512 * 1024

_AGENT = re.compile(r"(?im)^[ \t]*user[- ]?agent[ \t]*:[ \t]*(\*|[\w-]*).*$")


def _group(line: re.Match[str]) -> str:
    """Protego would take `kb` for our name, and `kbcrawler/1.0` for someone else's."""
    name = line[1].lower()
    return f"User-agent: {name if name in (TOKEN, '*') else 'another'}"


class Robots:
    def __init__(self, body: bytes = b"") -> None:
        text = "\n".join(body[:MAX_BYTES].decode("utf-8-sig", "replace").splitlines())
        self._rules = Protego.parse(_AGENT.sub(_group, text))

    def allows(self, url: str) -> bool:
        return self._rules.can_fetch(url, TOKEN)

    @property
    def crawl_delay(self) -> float:
        return self._rules.crawl_delay(TOKEN) or 0.0

    @property
    def sitemaps(self) -> list[str]:
        return list(self._rules.sitemaps)

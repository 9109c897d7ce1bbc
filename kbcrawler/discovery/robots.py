"""robots.txt, read as RFC 9309 says."""

import re

from protego import Protego

TOKEN = "kbcrawler"
# RFC 9309 asks a crawler to read at least 500 KiB.
MAX_BYTES = 512 * 1024

_AGENT = re.compile(r"(?im)^[ \t]*user[- ]?agent[ \t]*:[ \t]*(\*|[\w-]*).*$")


def _group(line: re.Match[str]) -> str:
    """Rewrite a User-agent line: Protego would match `kb` to our name, but not `kbcrawler/1.0`."""
    name = line[1].lower()
    return f"User-agent: {name if name in (TOKEN, '*') else 'another'}"


class Robots:
    """The rules of one robots.txt that apply to kbcrawler."""

    def __init__(self, body: bytes = b"") -> None:
        text = "\n".join(body[:MAX_BYTES].decode("utf-8-sig", "replace").splitlines())
        self._rules = Protego.parse(_AGENT.sub(_group, text))

    def allows(self, url: str) -> bool:
        """Tell whether a URL may be fetched."""
        return self._rules.can_fetch(url, TOKEN)

    @property
    def crawl_delay(self) -> float:
        """Return the seconds asked for between requests, or 0."""
        return self._rules.crawl_delay(TOKEN) or 0.0

    @property
    def sitemaps(self) -> list[str]:
        """List the sitemaps that the file names."""
        return list(self._rules.sitemaps)

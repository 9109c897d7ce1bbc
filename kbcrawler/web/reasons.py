"""The report's short reasons as sentences, with what to do about each."""

from kbcrawler.discovery.doc_versions import OTHER_EDITION
from kbcrawler.discovery.rules import DOCUMENT, EXCLUDED, LANGUAGE, OTHER_SITE, ROBOTS
from kbcrawler.publishing.report import Fate

_REASONS = {
    OTHER_SITE: "It is on another site. --also adds a site or a subdomain.",
    "outside the start folder": "It is outside the folder of the start URL. --also adds a folder.",
    EXCLUDED: "Your --include or --exclude patterns rule it out.",
    ROBOTS: "The site's robots.txt forbids crawlers to read it.",
    DOCUMENT: "Linked files are read only with --documents.",
    LANGUAGE: "Its language is not among your --languages.",
    OTHER_EDITION: "It belongs to another version of the same documentation. --also adds one.",
    "asset": "It is an image, a script, a feed or another file with no text to keep.",
    "login, cart or system page": "Its address is that of a login, a cart or a system page.",
    "too many query parameters": "Such addresses are mostly filtered copies of another page.",
    "endless links": "It is one of a series with no end, such as a calendar's.",
    "duplicate": "Its text is kept once, on another page.",
    "max_pages": "The crawl reached its cap first. Raise --max-pages to get it.",
}
_OUTCOMES = {
    "redirected": "It leads to another address.",
    "empty": "It was fetched, but has no text of its own.",
    "gone": "The site says that there is no such page.",
    "failed": "It could not be read. The next crawl tries again.",
    "stale": "The last crawl could not confirm it, so its earlier copy is kept.",
}


def explanation(fate: Fate) -> str:
    return _OUTCOMES.get(fate.outcome) or _REASONS.get(fate.reason or "", "")

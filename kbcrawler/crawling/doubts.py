"""Answers that look like a fault of the moment. A published page outlasts them, as stale."""

import re
from collections import defaultdict

from kbcrawler.content.media_types import HTML
from kbcrawler.content.model import ExtractedPage
from kbcrawler.crawling.extractor import Extractor
from kbcrawler.crawling.frontier import CATCH_ALL, TEMPORARY, Frontier
from kbcrawler.discovery.rules import ASSET, DOCUMENT, Priority
from kbcrawler.discovery.urls import segments_of
from kbcrawler.store.responses import stored_response
from kbcrawler.store.url_table import Entry, State
from kbcrawler.store.versions import Page, Version

NOTICE_CHARACTERS = 600
_NOTICE = re.compile(
    r"^\W*(site )?maintenance\W*$|(down|closed|offline|unavailable) for (\w+ )?maintenance"
    r"|(under|undergoing|scheduled) (\w+ )?maintenance|maintenance mode|under construction"
    r"|be (right back|back (soon|shortly|online|in ))|(temporarily|service) unavailable"
    r"|try again (later|in a)|database connection|internal server error|bad gateway"
    r"|something (has )?(went|gone) wrong|error (has )?occurred|(critical|fatal) error"
    r"|too many (requests|connections)|gateway time-?out"
    r"|wartungs(arbeiten|modus)|(bald|in kürze) wieder|vorübergehend nicht"
    r"|fehler (ist )?aufgetreten"
    r"|технически\w+ (работ|обслуживан)|временно недоступ|скоро верн[её]мся|произошла ошибка",
    re.IGNORECASE | re.MULTILINE,
)
REDIRECTED_FOR_NOW = "redirected for now"
IF_MEANT = "if that is meant, run again with `force`"


def doubt_answers(frontier: Frontier, published: Version) -> None:
    """Those that show without reading the page."""
    table = frontier.table
    detours = defaultdict(list)
    for page in list(published.pages()):
        entry = table.get(page.url)
        if entry and entry.reason in (ASSET, DOCUMENT) and page.media_type == HTML:
            table.settle(page.url, State.FAILED, "no longer HTML", IF_MEANT)
        elif entry and entry.reason == TEMPORARY:
            detours[frontier.destination(entry)].append(page.url)
    for end, urls in detours.items():
        # Several pages sent to one place for now. If that is the home page, they are gone.
        if len(urls) > 1 and end.url and not _is_home(frontier, end):
            for url in urls:
                table.settle(url, State.FAILED, REDIRECTED_FOR_NOW, f"to {end.url}; {IF_MEANT}")
            if end.state == State.FETCHED and not published.page(end.url):
                table.settle(end.url, State.SKIPPED, "stands in for other pages")


def _is_home(frontier: Frontier, entry: Entry) -> bool:
    is_root = frontier.scope.has_site(entry.url) and not segments_of(entry.url)
    return is_root or entry.priority == Priority.START


def taken_for_unknown(frontier: Frontier, published: Version) -> list[Page]:
    """The published pages that gave what any unknown URL gives. That may be a notice too."""
    return [
        Page(url=entry.url, body=response.body, media_type=response.media_type)
        for entry in frontier.table.entries(State.GONE)
        if entry.detail == CATCH_ALL
        and published.page(entry.url)
        and (response := stored_response(frontier.store, entry.url))
    ]


def forerunners(frontier: Frontier, published: Version) -> dict[str, Page]:
    """For the end of a redirect, a published page whose place it takes."""
    start, found = frontier.scope.respell(frontier.options.start), {}
    for entry in frontier.table.entries(State.REDIRECTED):
        # The start URL may have redirected before too, and so be published under another.
        before = next(published.pages(), None) if entry.url == start else published.page(entry.url)
        if before:
            found[frontier.destination(entry).url] = before
    return found


def doubt_text(frontier: Frontier, extractor: Extractor, before: Page | None, page: Page) -> bool:
    """Whether a page that had text now has none, or only a maintenance notice."""
    if not before or not before.text or before.body == page.body:
        return False
    if extractor.key(before) != before.extraction:  # the selectors have changed as well
        return False
    content = extractor.load(page)
    text = _main_text(content)
    if content.kind == "not-found" or len(text) > NOTICE_CHARACTERS:
        return False
    old = _main_text(extractor.load(before))
    if old and not text:
        reason = "came back empty"
    elif _NOTICE.search(text) and not _NOTICE.search(old) and not _goes_on(old, text):
        reason = "shows a maintenance notice"
    else:
        return False
    frontier.table.settle(page.url, State.FAILED, reason, IF_MEANT)
    return True


def _main_text(content: ExtractedPage) -> str:
    return "\n".join(block.markdown for block in content.blocks if block.zone == "main")


def _goes_on(old: str, new: str) -> bool:
    """A notice that is added to a page's text is news, not a fault."""
    kept = set(old.splitlines()) & set(new.splitlines())
    return 2 * sum(map(len, kept)) > len(old)

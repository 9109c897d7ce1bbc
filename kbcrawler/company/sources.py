"""The text that quotes are checked against: each page as stored, with the owner's corrections."""

from functools import lru_cache

from kbcrawler.company.overrides.stored import with_overrides
from kbcrawler.company.reading.page import Reading, read_page
from kbcrawler.content.blocks import Selectors
from kbcrawler.refine.corrections import Corrections
from kbcrawler.store.versions import Page, Version
from kbcrawler.text.markdown import STRUCK, without_link_targets
from kbcrawler.text.normalize import fold, has_phrase

_CACHED_PAGES = 128


def _unmarked(markdown: str) -> str:
    return STRUCK.sub(" ", without_link_targets(markdown))


class Sources:
    """Reads pages on demand, and keeps only the last few."""

    def __init__(
        self, version: Version, corrections: Corrections, selectors: Selectors | None = None
    ) -> None:
        self.version = version
        self.corrections = with_overrides(corrections, version.notes)
        self._selectors = selectors or Selectors()
        self.page = lru_cache(_CACHED_PAGES)(self._page)
        self.read = lru_cache(_CACHED_PAGES)(self._read)
        self._markdown = lru_cache(_CACHED_PAGES)(self._folded_markdown)
        self._seen = lru_cache(_CACHED_PAGES)(self._folded_reading)

    def quotes(self, url: str, quote: str) -> bool:
        """Whether the page has these words in this order, in its Markdown or in its HTML.

        Struck-out text is in neither. The footer, links and JSON-LD are only in the HTML.
        """
        if self.page(url) is None or not (folded := fold(quote)):
            return False
        return has_phrase(self._seen(url), folded) or has_phrase(
            self._markdown(url), fold(_unmarked(quote))
        )

    def _page(self, url: str) -> Page | None:
        page = self.version.page(url)
        return page if page and is_source(page) else None

    def _read(self, url: str) -> Reading:
        page = self.page(url)
        if page is None:
            raise KeyError(url)
        return read_page(self.version, page, self.corrections, self._selectors)

    def _folded_markdown(self, url: str) -> str:
        page = self.page(url)
        return fold(_unmarked(self.version.markdown(page))) if page else ""

    def _folded_reading(self, url: str) -> str:
        return " | ".join(map(fold, dict.fromkeys(self.read(url).texts())))


def is_source(page: Page) -> bool:
    return page.dropped != "language" and page.kind != "company" and bool(page.body or page.text)

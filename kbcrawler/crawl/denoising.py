"""Keeping the published copy of each page that has changed only by noise."""

import re
from dataclasses import replace
from functools import cached_property

from selectolax.lexbor import LexborHTMLParser

from kbcrawler.company.cues import cues_for
from kbcrawler.content.blocks import ExtractedPage
from kbcrawler.content.features import IMAGE
from kbcrawler.content.media_types import HTML
from kbcrawler.content.volatile import read_date
from kbcrawler.crawl.extractor import CACHE
from kbcrawler.crawl.noise_history import NoiseHistory
from kbcrawler.crawl.run import Run
from kbcrawler.html.markup import markup_facts, widget_texts
from kbcrawler.html.parsing import parse
from kbcrawler.refine.noise import Item, Marked, Suspect, find_suspects, letters, page_items
from kbcrawler.store.versions import Page, Version

_TESTIMONIAL_CLASS = re.compile(r"testimonial|(?<!p)review|kundenstimme|otzyv", re.IGNORECASE)
# The word must end the name: Drupal calls any list of records a view, as in `views-field-stock`.
_COUNTER_CLASS = re.compile(
    r"(?<![a-z])(?<!block-)(?:page|post)?(?:views|hits|(?:views?|hit)[-_]?count(?:er)?)(?!\S)",
    re.IGNORECASE,
)
_TITLE_BREAK = re.compile(r" [|·•—–:-]+ ")
_LIST_MARK = re.compile(r"^\s*[-*] ")


def without_noise(run: Run, published: Version, pages: list[Page]) -> list[Page]:
    """Return the pages, with the published body for each one that differs only by noise.

    Sets `run.noise`, and `run.maybe_noise` to the pages whose change is not yet known to be noise.
    """
    comparer = _Comparer(run, published, pages)
    suspects = {page.url: found for page in pages if (found := comparer.suspects(page))}
    run.noise = NoiseHistory.next_refresh(run.store)
    noisy = run.noise.judge(suspects)
    run.maybe_noise = suspects.keys() - noisy
    bodies = {url: before.body for url in noisy if (before := published.page(url))}
    return [replace(page, body=bodies[page.url]) if page.url in bodies else page for page in pages]


class _Comparer:
    """Compares fetched pages with their published copies."""

    def __init__(self, run: Run, published: Version, pages: list[Page]) -> None:
        self._extractor, self._published, self._pages = run.extractor, published, pages

    def suspects(self, page: Page) -> list[Suspect] | None:
        """Return the page's differences if each of them may be noise."""
        before = self._published.page(page.url)
        if (
            not before
            or before.body == page.body
            or not page.media_type == before.media_type == HTML
        ):
            return None
        if self._extractor.key(before) != before.extraction:  # other selectors, or an upgrade
            return None
        store = self._published.store
        is_whole = all(store.has_blob(key) for key in (before.body, before.text) if key)
        if not is_whole or not store.is_cached(CACHE, before.extraction):  # damaged, and discarded
            return None
        old, new = self._extractor.load(before), self._extractor.load(page)
        if (old.title, old.description, old.published) != (
            new.title,
            new.description,
            new.published,
        ):
            return None
        if [block.markdown for block in old.blocks] == [block.markdown for block in new.blocks]:
            return None
        old_tree, new_tree = (parse(store.blob(copy.body).decode()) for copy in (before, page))
        found = find_suspects(
            _items(old, old_tree),
            _items(new, new_tree),
            self._published.markdown(before),
            self._is_teaser,
        )
        # The company document reads more than the text, and must not miss a change there.
        if found and markup_facts(old_tree, page.url) == markup_facts(new_tree, page.url):
            return found
        return None

    def _is_teaser(self, texts: list[str], posts_only: bool) -> bool:
        """Tell whether the texts name one page of the site, and say nothing that it does not."""
        texts = [_LIST_MARK.sub("", text) for text in texts if not text.startswith(IMAGE)]
        url = next(filter(None, (self._titles.get(letters(text)) for text in texts)), None)
        if url is None or (page := self._published.page(url)) is None:
            return False
        if posts_only and page.kind != "post":
            return False
        if page.text and not self._published.store.has_blob(page.text):
            return False
        said = letters(f"{page.title} {page.description} {self._published.markdown(page)}")
        return all(
            letters(text) in said or (page.published and read_date(text) == page.published[:10])
            for text in texts
        )

    @cached_property
    def _titles(self) -> dict[str, str]:
        """Return the URL of each title, and part of a title, of the pages that are still there."""
        urls = {page.url for page in self._pages}
        return {
            name: page.url
            for page in self._published.pages()
            if page.url in urls
            for part in (page.title, *_TITLE_BREAK.split(page.title))
            if (name := letters(part))
        }


def _items(content: ExtractedPage, tree: LexborHTMLParser) -> list[Item]:
    marked = Marked(
        testimonials=widget_texts(
            tree, _named("testimonial review stimme otzyv"), _TESTIMONIAL_CLASS
        ),
        quotations=[
            *widget_texts(tree, "blockquote, blockquote ~ cite, blockquote ~ figcaption", None),
            *widget_texts(tree, _named("quote rotat random"), None),
        ],
        counters=widget_texts(tree, _named("view hit"), _COUNTER_CLASS),
    )
    cues = cues_for(content.language)
    return page_items(content.blocks, marked, lambda title: cues.within("reviews_title", title))


def _named(words: str) -> str:
    """Return a selector for the elements whose class or id has one of the words in it."""
    return ", ".join(f"[{name}*={word} i]" for word in words.split() for name in ("class", "id"))

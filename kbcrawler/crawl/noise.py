"""Keeping the published copy of each page that has changed only by noise, such as a counter.

A place on a page counts as noise once the history of refreshes shows that it keeps changing.
"""

import re
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple, Self
from zlib import crc32

import msgspec
from selectolax.lexbor import LexborHTMLParser

from kbcrawler.content.blocks import ExtractedPage
from kbcrawler.content.features import IMAGE
from kbcrawler.content.media_types import HTML
from kbcrawler.crawl.extractor import CACHE, Extractor
from kbcrawler.html.markup import markup_facts, widget_texts
from kbcrawler.html.parsing import parse
from kbcrawler.refine.noise import (
    Item,
    Marked,
    Noise,
    Suspect,
    find_suspects,
    letters,
    page_items,
    states_a_fact,
)
from kbcrawler.store.database import Store
from kbcrawler.store.versions import Page, Version
from kbcrawler.text.dates import read_date
from kbcrawler.text.lexicon import lexicon_for

_TESTIMONIAL_CLASS = re.compile(r"testimonial|(?<!p)review|kundenstimme|otzyv", re.IGNORECASE)
# The word must end the name: Drupal calls any list of records a view, as in `views-field-stock`.
_COUNTER_CLASS = re.compile(
    r"(?<![a-z])(?<!block-)(?:page|post)?(?:views|hits|(?:views?|hit)[-_]?count(?:er)?)(?!\S)",
    re.IGNORECASE,
)
_TITLE_BREAK = re.compile(r" [|·•—–:-]+ ")
_LIST_MARK = re.compile(r"^\s*[-*] ")
# At how many of the recent refreshes a place must have changed to be noise, this one included.
_CHANGES_NEEDED = {
    Noise.VIEW_COUNT: 1,
    Noise.LINK_ORDER: 1,
    Noise.COUNTER: 2,
    Noise.LINK_CHOICE: 2,
    Noise.ORDER: 3,
    Noise.TESTIMONIAL: 3,
}
# Fewer than a week of nightly refreshes, so that what changes weekly never counts twice.
_RECENT = 6
# A text that has stood for this many refreshes in a row is not rotating, and is published.
_SETTLED = 5
# A published quotation that has not come round in this many refreshes may have been withdrawn.
_WITHDRAWN = 30
# A place is forgotten after this many refreshes without a difference.
_FORGOTTEN = 60
# Keeps the history small on a site that shows a new quotation at every request.
_LARGEST_POOL = 2000


class NoiseReview(NamedTuple):
    """The updated history, and the pages whose change is not yet known to be noise."""

    history: "NoiseHistory"
    undecided: set[str]


def without_noise(
    extractor: Extractor, published: Version, pages: list[Page]
) -> tuple[list[Page], NoiseReview]:
    """Return the pages, with the published body for each one that differs only by noise."""
    comparer = _Comparer(extractor, published, pages)
    suspects = {page.url: found for page in pages if (found := comparer.suspects(page))}
    history = NoiseHistory.next_refresh(published.store)
    noisy = history.judge(suspects)
    bodies = {url: before.body for url in noisy if (before := published.page(url))}
    pages = [replace(page, body=bodies[page.url]) if page.url in bodies else page for page in pages]
    return pages, NoiseReview(history, suspects.keys() - noisy)


class _Comparer:
    """Compares fetched pages with their published copies."""

    def __init__(self, extractor: Extractor, published: Version, pages: list[Page]) -> None:
        self._extractor, self._published, self._pages = extractor, published, pages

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
    cues = lexicon_for(content.language)
    return page_items(content.blocks, marked, lambda title: cues.contains("reviews_title", title))


def _named(words: str) -> str:
    """Return a selector for the elements whose class or id has one of the words in it."""
    return ", ".join(f"[{name}*={word} i]" for word in words.split() for name in ("class", "id"))


class _Place(msgspec.Struct, array_like=True):
    """The checksum of what a place last showed, and the refreshes that saw it and saw it change.

    `absent` counts the refreshes in a row at which it did not show the published text.
    """

    shown: int = 0
    seen: int = 0
    changed: list[int] = []
    absent: int = 0


class NoiseHistory(msgspec.Struct):
    """How each place on the site has changed over the recent refreshes.

    `pools` has checksums of the quotations seen in each kind of place, on any page.
    """

    refresh: int = 0
    places: dict[str, _Place] = {}
    pools: dict[str, list[int]] = {}

    @classmethod
    def next_refresh(cls, store: Store) -> Self:
        """Load the history, to judge one more refresh."""
        history = msgspec.convert(store.meta.noise, cls)
        history.refresh += 1
        return history

    def save(self, store: Store) -> None:
        """Store the history, without the places that have long stopped changing."""
        oldest = self.refresh - _FORGOTTEN
        self.places = {key: place for key, place in self.places.items() if place.seen > oldest}
        store.meta.noise = msgspec.to_builtins(self)

    def judge(self, suspects: dict[str, list[Suspect]]) -> set[str]:
        """Record each page's suspects, and return the URLs of the pages where all are noise."""
        quotations = [s for found in suspects.values() for s in found if _is_quotation(s)]
        for suspect in quotations:
            self._pool(suspect.place, suspect.old)
        noisy = set()
        for url, found in suspects.items():
            places = [self._observe(url, suspect, found[:n]) for n, suspect in enumerate(found)]
            if all(map(self._is_noise, found, places)):
                noisy.add(url)
        # Only now: a new text that one edit put on every page was not seen before.
        for suspect in quotations:
            self._pool(suspect.place, suspect.new)
        return noisy

    def _pool(self, place: str, texts: tuple[str, ...]) -> None:
        pool = self.pools.setdefault(place, [])
        pool += [checksum for checksum in map(_checksum, texts) if checksum not in pool]
        del pool[:-_LARGEST_POOL]

    def _observe(self, url: str, suspect: Suspect, above: list[Suspect]) -> _Place:
        number = sum(other.place == suspect.place for other in above)
        place = self.places.setdefault(f"{url} {suspect.place} {number}", _Place())
        shown = _checksum("".join(suspect.new))
        # With no suspect at the last refresh, the place showed what is published.
        was_published = place.seen < self.refresh - 1
        place.absent = 1 if was_published else place.absent % _WITHDRAWN + 1
        if place.shown != shown or was_published:
            place.changed = [*place.changed, self.refresh][-_RECENT:]
        place.shown, place.seen = shown, self.refresh
        return place

    def _is_noise(self, suspect: Suspect, place: _Place) -> bool:
        if suspect.kind in (Noise.VIEW_COUNT, Noise.AGE):
            return True
        if self.refresh - place.changed[-1] + 1 >= _SETTLED:
            return False
        changes = sum(refresh > self.refresh - _RECENT for refresh in place.changed)
        if _is_quotation(suspect):
            if place.absent == _WITHDRAWN:
                return False
            pool = self.pools[suspect.place]
            unseen = [text for text in suspect.new if _checksum(text) not in pool]
            if not unseen:
                # A notice that is taken down again has come back too, but it is one of only two.
                return suspect.kind == Noise.TESTIMONIAL or (len(pool) > 2 and changes > 2)
            # A new review above the older ones is a feed, which has news.
            is_feed = len(suspect.new) > 1 and suspect.new[len(unseen) :][:1] == suspect.old[:1]
            if is_feed or any(map(states_a_fact, unseen)):
                return False
        return suspect.kind in _CHANGES_NEEDED and changes >= _CHANGES_NEEDED[suspect.kind]


def _is_quotation(suspect: Suspect) -> bool:
    return suspect.kind in (Noise.TESTIMONIAL, Noise.QUOTATION)


def _checksum(text: str) -> int:
    return crc32(letters(text).encode())

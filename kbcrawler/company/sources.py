"""The stored text of each page, which is all that a quote is checked against."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property, lru_cache
from urllib.parse import unquote

from kbcrawler.company.facts import (
    CONTACT_KINDS,
    NAMED_KINDS,
    ROW_JOINT,
    Dropped,
    Evidence,
    Fact,
    Kind,
)
from kbcrawler.company.overrides.stored import with_overrides
from kbcrawler.company.reading.page import Reading, read_page
from kbcrawler.content.blocks import Selectors
from kbcrawler.refine.corrections import Corrections
from kbcrawler.refine.template import Template, decode_template
from kbcrawler.store.versions import Page, Version
from kbcrawler.text.markdown import LINK_TARGET, STRUCK, plain_text, without_link_targets
from kbcrawler.text.normalize import fold, has_phrase

_CACHED_PAGES = 128
# These mean the same on any page of the site. A price or a role does not.
_SAME_ANYWHERE = CONTACT_KINDS | {Kind.NAME, Kind.SERVICE, Kind.INDUSTRY_SERVED}
_SCHEME = re.compile(r"^(?:tel|mailto):", re.IGNORECASE)
_UNQUOTED = re.compile(f"{STRUCK.pattern}|{LINK_TARGET.pattern}")
# In characters: as much of a page's first line as shows what the page is.
_OPENING = 200


class Sources:
    """Reads pages on demand, and keeps only the last few."""

    def __init__(
        self, version: Version, corrections: Corrections, selectors: Selectors | None = None
    ) -> None:
        self.version = version
        self.corrections = with_overrides(corrections, version.notes)
        self._selectors = selectors or Selectors()
        self._keepers: dict[str, list[str]] = {}
        self.left_out: list[Dropped] = []
        self.page = lru_cache(_CACHED_PAGES)(self._page)
        self.read = lru_cache(_CACHED_PAGES)(self._read)
        self.stretches = lru_cache(2 * _CACHED_PAGES)(self._stretches)
        self._folded = lru_cache(_CACHED_PAGES)(self._fold)

    def quotes(self, url: str, quote: str) -> bool:
        """Tell whether the page's stored text has these words in this order, not struck out."""
        folded = fold(STRUCK.sub(" ", without_link_targets(quote)))
        return bool(folded) and has_phrase(" ".join(self.stretches(url)), folded)

    def leave_out(self, fact: Fact, reason: str) -> None:
        """Record that a finder saw this and does not state it, for `dropped` in facts.json."""
        self.left_out.append(Dropped(fact, reason))

    def left_out_lines(self, url: str) -> set[str]:
        """Return the lines of a page that finders have left out so far, and no quote may repeat."""
        # A sum that is no price is not false, and may be quoted on another topic.
        facts = (x.fact for x in self.left_out if x.fact.kind is not Kind.PRICING_NOTE)
        quotes = (x.quote for fact in facts for x in fact.evidence if x.source == url)
        return {line for quote in quotes for line in quote.split("\n")}

    def locate_left_out(self, fact: Fact) -> Fact | None:
        """Return the fact with quotes from the stored text, which may be struck out there."""
        for url in (fact.source, *self._keepers.get(fact.source, ())):
            for quotes in ([x.quote for x in fact.evidence], stated_lines(fact)):
                if quotes and all(self.shows(url, quote) for quote in quotes):
                    return replace(fact, evidence=tuple(Evidence(url, x) for x in quotes))
        return None

    def shows(self, url: str, quote: str) -> bool:
        """Tell whether the page's stored text has these words, struck out or not."""
        return bool(fold(quote)) and has_phrase(self._folded(url), fold(quote))

    def locate(self, fact: Fact) -> Fact | None:
        """Return the fact with quotes from the stored text, or None if no page's text says it.

        A line of the template is cited on the page that keeps it. Where a finder quoted markup,
        such as a link's target, the fact's own words are looked for instead.
        """
        if is_pointer(fact):
            return self._locate_pointer(fact)
        found: list[Evidence] = []
        is_whole = True
        for evidence in fact.evidence:
            urls = [evidence.source, *self._keepers.get(evidence.source, ())]
            if whole := self._find(evidence.quote, urls[:1]):
                found += whole
                continue
            for line in filter(fold, evidence.quote.split("\n")):
                places = self._find(
                    unquote(_SCHEME.sub("", line)) if _SCHEME.match(line) else line, urls
                )
                found += places
                is_whole &= bool(places)
        quoted = fold(" ".join(evidence.quote for evidence in found))
        said = set(quoted.split())
        for text in () if is_whole else stated_lines(fact):
            is_name = fact.kind in NAMED_KINDS and text == fact.subject
            is_said = has_phrase(quoted, fold(text)) if is_name else said >= set(fold(text).split())
            if not is_said:
                others = list(self._keepers)[:_CACHED_PAGES] if fact.kind in _SAME_ANYWHERE else []
                if not (places := self._find(text, [fact.source, *others])):
                    return None
                found += places
        return replace(fact, evidence=tuple(dict.fromkeys(found))) if found else None

    def _locate_pointer(self, fact: Fact) -> Fact:
        """A link holds in any case. Of its excerpt, the lines that the stored text has are kept."""
        url = fact.source
        rows = [row.split(ROW_JOINT) for row in fact.value.split("\n")]
        rows = [[part for part in row if self.quotes(url, part)] for row in rows]
        lines = [ROW_JOINT.join(row) for row in rows if row]
        quotes = [x for row in rows for x in row] or [x.quote for x in fact.evidence]
        found = [x for quote in quotes for x in self._find(quote, [url])] or [self._opening(url)]
        return replace(fact, value="\n".join(lines), evidence=tuple(dict.fromkeys(found)))

    def _find(self, quote: str, urls: Iterable[str]) -> list[Evidence]:
        """The quote on the first page that has it, parted where a struck price or a URL stands."""
        url = next((url for url in urls if self.quotes(url, quote)), None)
        if url is None:
            return []
        text = " | ".join(self.stretches(url))
        if has_phrase(text, fold(quote)):
            return [Evidence(url, quote)]
        parts: list[str] = []
        for word in quote.split():
            if parts and has_phrase(text, fold(f"{parts[-1]} {word}")):
                parts[-1] += f" {word}"
            else:
                parts.append(word)
        return [Evidence(url, part) for part in parts if fold(part)]

    def _opening(self, url: str) -> Evidence:
        page = self.page(url)
        lines = (self.version.markdown(page) if page else "").split("\n")
        texts = (plain_text(_UNQUOTED.split(line)[0]).lstrip("#->|[ ") for line in lines)
        first = next(filter(fold, texts), "")
        first = first if len(first) < _OPENING else first[:_OPENING].rpartition(" ")[0]
        return Evidence(url, first if self.quotes(url, first) else "")

    @cached_property
    def _template(self) -> Template:
        return decode_template(self.version.template)

    def _page(self, url: str) -> Page | None:
        page = self.version.page(url)
        return page if page and is_source(page) else None

    def _read(self, url: str) -> Reading:
        page = self.page(url)
        if page is None:
            raise KeyError(url)
        reading = read_page(self.version, page, self._template, self.corrections, self._selectors)
        self._keepers[url] = reading.keepers
        return reading

    def _fold(self, url: str) -> str:
        page = self.page(url)
        return fold(without_link_targets(self.version.markdown(page))) if page else ""

    def _stretches(self, url: str) -> list[str]:
        """The page's folded text, in the pieces between its struck texts and link targets."""
        page = self.page(url)
        marked = _UNQUOTED.sub("\0", self.version.markdown(page)) if page else ""
        return list(filter(None, map(fold, marked.split("\0"))))


def is_pointer(fact: Fact) -> bool:
    """Tell whether a fact only links or quotes a page, and states nothing itself."""
    return fact.kind is Kind.TOPIC_PAGE or (fact.kind is Kind.NOTE and not fact.value)


def stated_lines(fact: Fact) -> list[str]:
    """List the lines of a fact's subject, value and detail."""
    # A network's name is made from the address of the profile.
    texts = (fact.value,) if fact.kind is Kind.SOCIAL else fact.texts[1:]
    return [line.strip() for text in texts for line in text.split("\n") if fold(line)]


def is_source(page: Page) -> bool:
    """Tell whether facts may be drawn from a page."""
    return page.dropped != "language" and page.kind != "company" and bool(page.body or page.text)

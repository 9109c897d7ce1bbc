"""The site's phone or e-mail address that [facts] plainly replaces, found before refining."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from kbcrawler.company.facts import Kind
from kbcrawler.company.finders.everything import find_contacts
from kbcrawler.company.finders.name import find_name
from kbcrawler.company.owner import with_owner_facts
from kbcrawler.company.reading.site import Site
from kbcrawler.company.sources import Sources
from kbcrawler.company.wording import EMAIL
from kbcrawler.content.chunk import EXTRA_PREFIX
from kbcrawler.content.corrections import Corrections
from kbcrawler.content.model import ExtractedPage, Selectors, to_markdown
from kbcrawler.content.spellings import any_spelling
from kbcrawler.store.versions import Page, Version

CONTACT_SHAPES = {
    Kind.PHONE: re.compile(r"\(?\+?\d(?:[ ()./‐-―-]{0,3}\d){5,14}"),
    Kind.EMAIL: EMAIL,
}


@dataclass(frozen=True)
class _Unrefined(Version):
    """A version whose pages are extracted, and not yet in it."""

    described: dict[str, Page]
    load: Callable[[Page], ExtractedPage]

    def all_pages(self) -> Iterator[Page]:
        return iter(self.described.values())

    def page(self, url: str) -> Page | None:
        return self.described.get(url)

    def markdown(self, page: Page) -> str:
        return to_markdown(self.load(page).blocks)


def _described(page: Page, content: ExtractedPage) -> Page:
    size = sum(len(block.markdown) for block in content.blocks)
    return replace(
        page, title=content.title, kind=content.kind, language=content.language, text="", size=size
    )


def superseded_contacts(
    version: Version,
    pages: list[Page],
    load: Callable[[Page], ExtractedPage],
    corrections: Corrections,
    selectors: Selectors,
) -> dict[str, str]:
    """Old to new, where the site gives just one of its own and the owner gives one other."""
    owned = with_owner_facts([], corrections.facts)
    given = {
        kind: [found for fact in owned if fact.kind is kind for found in shape.findall(fact.value)]
        for kind, shape in CONTACT_SHAPES.items()
    }
    wanted = {kind: values[0] for kind, values in given.items() if len(values) == 1}
    if not wanted:
        return {}
    crawled = (page for page in pages if not page.url.startswith(EXTRA_PREFIX))
    ordered = sorted(crawled, key=lambda page: page.sort_key)
    described = {page.url: _described(page, load(page)) for page in ordered}
    unrefined = _Unrefined(version.store, version.number, described, load)
    # A [[replace]] of one spelling would hide the others.
    site = Site(Sources(unrefined, Corrections(removals=corrections.removals), selectors))
    contacts = find_contacts(site, find_name(site).value)
    pairs = {}
    for kind, new in wanted.items():
        own = [fact.value for fact in contacts if fact.kind is kind]
        if len(own) == 1 and not any_spelling(own[0]).in_text(new):
            pairs[own[0]] = new
    return pairs

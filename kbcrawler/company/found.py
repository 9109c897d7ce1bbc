"""Finds a site's facts before its pages are refined, so that their text can state them all.

Some facts are given by markup alone: structured data, a link's target, a form's fields. Those that
the document will state are written into their page, where a bot finds them too.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from kbcrawler.company.facts import CONTACT_KINDS, Dropped, Fact, Kind, Origin
from kbcrawler.company.finders.name import find_name
from kbcrawler.company.finders.registry import find_facts
from kbcrawler.company.merge import identity, merge
from kbcrawler.company.overrides.stored import with_overrides
from kbcrawler.company.owner import with_line_edits, with_owner_facts
from kbcrawler.company.reading.site import Site
from kbcrawler.company.shape import UNCONFIRMED
from kbcrawler.company.sources import Sources, is_pointer
from kbcrawler.company.verify import unsupported
from kbcrawler.content.blocks import Block, CleanPage, ExtractedPage, Selectors, to_markdown
from kbcrawler.content.chrome import under_heading
from kbcrawler.content.chunk import is_web_page
from kbcrawler.content.media_types import HTML
from kbcrawler.html.markdown import escape_inline, escape_line_starts
from kbcrawler.refine.cleaning import clean_page
from kbcrawler.refine.corrections import Corrections
from kbcrawler.refine.template import Template, decode_template
from kbcrawler.store.meta import Notes
from kbcrawler.store.versions import Page, Version
from kbcrawler.text.lexicon import lexicon_for

_WAYS_TO_REACH = CONTACT_KINDS | {Kind.OFFICE_HOURS, Kind.RESPONSE_TIME, Kind.CONTACT_FORM}
# Alone on a line these would say nothing, so each has a label in the site's language.
_LABEL_PHRASES = {
    Kind.OFFICE_HOURS: "label_office_hours",
    Kind.FOUNDED: "label_founded",
    Kind.HEADQUARTERS: "label_headquarters",
    Kind.INDUSTRY: "label_industry",
    Kind.COMPANY_TYPE: "label_company_type",
    Kind.CLIENT: "label_client",
    Kind.PARTNER: "label_partner",
    Kind.SERVICE: "label_service",
    Kind.INDUSTRY_SERVED: "label_industry_served",
}
# A site may have thousands of these, and they are seldom read. They are not cleaned beforehand.
_BULK = ("docs", "post")


@dataclass(frozen=True)
class Found:
    """A site's facts, not yet verified. `failed` are the topics whose finder raised an error."""

    name: Fact
    facts: list[Fact]
    language: str | None
    failed: list[str]
    left_out: list[Dropped] = field(default_factory=list)

    def located(self, sources: Sources) -> Self:
        """Return it with each fact citing the stored text, where that says it."""
        name = sources.locate(self.name) or replace(self.name, evidence=())
        facts = [sources.locate(x) or sources.locate(_undescribed(x)) or x for x in self.facts]
        seen = ((sources.locate_left_out(x.fact), x.reason) for x in dict.fromkeys(self.left_out))
        left_out = [Dropped(fact, reason) for fact, reason in seen if fact]
        return replace(self, name=name, facts=facts, left_out=left_out)


def _undescribed(fact: Fact) -> Fact:
    """A service stands by its name, even if the stored text lacks its description."""
    if fact.kind is not Kind.SERVICE:
        return fact
    evidence = tuple(x for x in fact.evidence if x.quote != fact.value)
    return replace(fact, value="", group="", evidence=evidence)


def find_all(site: Site) -> Found:
    """Run every finder on a site."""
    name = find_name(site)
    facts = find_facts(site, name.value)
    return Found(name, facts, site.language, site.failed, site.sources.left_out)


@dataclass(frozen=True)
class Unrefined(Version):
    """A version whose pages are extracted and not yet stored. It shows them as they will be."""

    extracted: list[Page]
    load: Callable[[Page], ExtractedPage]
    corrections: Corrections
    planned: Notes
    languages: tuple[str, ...] = ()
    additions: dict[str, list[Block]] = field(default_factory=dict)

    @property
    def notes(self) -> Notes:
        return self.planned

    def all_pages(self) -> Iterator[Page]:
        return iter(self._pages.values())

    def page(self, url: str) -> Page | None:
        return self._pages.get(url)

    def markdown(self, page: Page) -> str:
        content = self.load(page)
        corrected = self._corrections.apply(content, self._cleaned(page, content).blocks)
        return to_markdown(corrected.blocks + self.additions.get(page.url, []))

    def main_language(self) -> str | None:
        sizes: dict[str, int] = defaultdict(int)
        for page in self.pages():
            sizes[page.language or ""] += page.size
        return max(filter(None, sorted(sizes)), key=sizes.__getitem__, default=None)

    @cached_property
    def _corrections(self) -> Corrections:
        return with_overrides(self.corrections, self.planned)

    @cached_property
    def _template(self) -> Template:
        return decode_template(self.template)

    @cached_property
    def _pages(self) -> dict[str, Page]:
        ordered = sorted(self.extracted, key=lambda page: page.sort_key)
        return {page.url: self._described(page) for page in ordered}

    def _cleaned(self, page: Page, content: ExtractedPage) -> CleanPage:
        is_html = page.media_type == HTML
        return clean_page(content, self._template) if is_html else CleanPage(content.blocks)

    def _described(self, page: Page) -> Page:
        content = self.load(page)
        is_foreign = bool(self.languages) and content.language not in (None, *self.languages)
        dropped = "language" if is_foreign and is_web_page(page.url) else None
        cleaned = (
            CleanPage(content.blocks) if content.kind in _BULK else self._cleaned(page, content)
        )
        named = replace(content, title=cleaned.title or content.title)
        return replace(
            page,
            title=self._corrections.apply(named, []).page.title,
            kind=content.kind,
            language=content.language,
            published=content.published,
            dropped=dropped,
            text="" if cleaned.blocks and not dropped else None,
            size=sum(len(block.markdown) for block in cleaned.blocks),
        )


def find_before_refining(version: Unrefined, selectors: Selectors) -> Found:
    """Find the facts, and put the blocks that their pages must gain in `version.additions`."""
    sources = Sources(version, version.corrections, selectors)
    found = find_all(Site(sources))
    sound = [fact for fact in found.facts if fact.evidence and _is_sound(fact, sources, found)]
    in_text = {identity(fact) for fact in sound if sources.locate(fact)}
    unwritten: dict[str, list[Fact]] = defaultdict(list)
    merged = merge(with_owner_facts(sound, version.corrections.facts))[0]
    for fact in with_line_edits(merged, version.corrections.lines)[0]:
        page = version.page(fact.source)
        is_new = fact.origin is Origin.SITE and not (is_pointer(fact) or identity(fact) in in_text)
        is_new &= page is not None and page.media_type == HTML  # a file has no markup
        # A page that only lists others does not get its teasers back.
        if page and is_new and (page.text is not None or _speaks_for_itself(fact)):
            unwritten[page.url].append(fact)
    for url, facts in unwritten.items():
        version.additions[url] = _written(facts, found.language)
    sources.stretches.cache_clear()
    return found.located(sources)


def _is_sound(fact: Fact, sources: Sources, found: Found) -> bool:
    is_removed = sources.corrections.removes("\n".join(fact.texts), fact.source)
    return not is_removed and unsupported(fact, found.name.value) is None


def _speaks_for_itself(fact: Fact) -> bool:
    return fact.kind in _WAYS_TO_REACH or fact.kind in (Kind.FAQ, Kind.PRICE, Kind.OVERVIEW)


def _written(facts: list[Fact], language: str | None) -> list[Block]:
    """Statements first, then the ways to reach the company, each under a heading."""
    lexicon = lexicon_for(language)
    parts: dict[bool, list[Block]] = {False: [], True: []}
    lists: dict[Kind, Block] = {}
    for fact in facts:
        subject, value, detail = (escape_inline(text).strip() for text in fact.texts[1:])
        text = ": ".join(filter(None, (subject, value)))
        if fact.kind is Kind.SERVICE and fact.unconfirmed:
            # The words are the site's. That they name a service is a guess, which stays out.
            parts[False].append(Block("paragraph", escape_line_starts(text)))
            continue
        if fact.kind is Kind.FAQ:
            text = f"**{subject}**\n{value}".strip()
        elif fact.kind is Kind.CONTACT_FORM:
            text = f"{lexicon.phrase('form_fields')}: {value}"
        elif fact.kind in _LABEL_PHRASES and not (subject and value):
            if fact.kind in lists and not (detail or fact.unconfirmed):
                lists[fact.kind].markdown += f"; {text}"
                continue
            text = f"{lexicon.phrase(_LABEL_PHRASES[fact.kind])}: {text}"
        text += f" ({detail})" * bool(detail) + f" {UNCONFIRMED}" * fact.unconfirmed
        block = Block("paragraph", escape_line_starts(text))
        parts[fact.kind in _WAYS_TO_REACH].append(block)
        if not ((subject and value) or detail or fact.unconfirmed):
            lists[fact.kind] = block
    return [
        *under_heading("about_heading", language, 2, parts[False]),
        *under_heading("contact_heading", language, 2, parts[True]),
    ]

"""Every question that the site asks and answers, word for word."""

import re
from collections.abc import Iterator
from dataclasses import replace

from kbcrawler.company.facts import Fact, Kind, Rank
from kbcrawler.company.finders.schema import nested
from kbcrawler.company.finders.shown_faqs import shown_faqs
from kbcrawler.company.reading.page import Reading, strings
from kbcrawler.company.reading.site import Site
from kbcrawler.content.chunk import EXTRA_PREFIX
from kbcrawler.store.versions import Page
from kbcrawler.text.money import price_sums
from kbcrawler.text.normalize import fold

_QUESTION_LINE = re.compile(r"\?(?:\W{0,4}$|\*\*)", re.MULTILINE)
_TITLE_LINE = re.compile(r"^[#*].{1,120}$", re.MULTILINE)


def _structured(reading: Reading) -> Iterator[Fact]:
    for page in reading.typed("FAQPage"):
        for node in nested(page, "mainEntity"):
            answers = [t for x in nested(node, "acceptedAnswer") for t in strings(x.get("text"))]
            for question in strings(node.get("name"))[:1] if answers else ():
                evidence = reading.cite(question, answers[0])
                yield Fact(Kind.FAQ, answers[0], question, evidence=evidence)


def _is_faq_page(page: Page, site: Site) -> bool:
    if page.url.startswith(EXTRA_PREFIX):
        return True
    if page.kind == "faq" and not site.is_manual:
        return True
    if (site.is_manual or page.kind == "docs") and "faq" not in f"{page.url} {page.kind}".lower():
        return False
    folders = page.url.lower().split("/")[3:-1]
    return "faq" in folders or site.cues.contains("faq", page.title) or "faq" in site.topics(page)


def _may_have_faqs(page: Page, site: Site) -> bool:
    """A cheap look at the stored text spares most pages the parsing."""
    topics = site.topics(page)
    is_reference = page.kind == "docs" and not site.is_in_menu(page)
    if site.is_manual or is_reference or page.kind == "listing" or "posts" in topics:
        return False
    markdown = site.version.markdown(page)
    if len(_QUESTION_LINE.findall(markdown)) > 1:
        titles = _TITLE_LINE.findall(markdown) if "post" in topics else None
        if titles is None or any(site.cues.contains("faq", title) for title in titles):
            return True
    return b"FAQPage" in site.version.store.blob(page.body)


def _of_page(reading: Reading, site: Site, whole: bool) -> list[Fact]:
    found: dict[tuple[str, str], Fact] = {}
    shown = list(shown_faqs(reading, site.cues, whole))
    answered = {fold(fact.subject) for fact in shown if fact.value}
    more = [fact for fact in _structured(reading) if fold(fact.subject) not in answered]
    answered |= {fold(fact.subject) for fact in more}
    for fact in (*shown, *more):
        is_filler = site.cues.contains("theme_text", f"{fact.subject} {fact.value}")
        if not is_filler and (fact.value or fold(fact.subject) not in answered):
            found.setdefault((fold(fact.subject), fold(fact.value)), fact)
    return list(found.values())


def _posts_last(site: Site) -> Iterator[Page]:
    posts = []
    for page in site.every_page():
        if page.kind == "post":
            posts.append(page)
        else:
            yield page
    yield from posts


def find_faqs(site: Site, names: dict[str, str]) -> Iterator[Fact]:
    """Those of a page about something else stand under its name: `names`, by URL, or its own."""
    said: set[int] = set()
    read = {reading.url for reading in site.pages}
    for page in _posts_last(site):
        whole = _is_faq_page(page, site)
        if not (whole or page.url in read or _may_have_faqs(page, site)):
            continue
        reading = site.open(page)
        is_general = reading.from_owner or reading.topics & {
            "faq",
            "home",
            "about",
            "contact",
            "pricing",
        }
        group = "" if is_general else names.get(page.url) or site.name_of(reading)
        for fact in _of_page(reading, site, whole):
            if (key := hash((fold(fact.subject), fold(fact.value)))) not in said:
                said.add(key)
                fact = replace(fact, group=group, rank=site.rank(reading, "faq"))
                if "post" in reading.topics:
                    # Nobody goes back to an old post when prices change.
                    fact = replace(fact, rank=Rank.POST, unconfirmed=bool(price_sums(fact.value)))
                yield fact

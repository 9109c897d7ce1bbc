"""People whom a sentence or a legal notice names as the company's founders or officers."""

import re
from collections.abc import Iterator
from itertools import pairwise

from kbcrawler.company.facts import Fact, Kind
from kbcrawler.company.finders.overview import names_company
from kbcrawler.company.finders.person_names import person_name
from kbcrawler.company.reading.outline import is_statement
from kbcrawler.company.reading.page import Reading
from kbcrawler.company.reading.site import Site
from kbcrawler.text.lexicon import ANY_LANGUAGE, any_word
from kbcrawler.text.normalize import CAPITAL
from kbcrawler.text.sentences import sentences
from kbcrawler.text.words import word_count

_NAME = re.compile(
    rf"(?:{ANY_LANGUAGE.pattern('honorific').pattern}){{0,3}}"
    rf"{CAPITAL}[\w’'-]+(?: (?:{CAPITAL}\. )?{CAPITAL}[\w-]+){{1,2}}"
)
_AND = re.compile(rf",? (?:{any_word('conjunction')}|&) |, ")
_MOST_LINES = 60
_SENTENCE_WORDS = 45


def _names_from(text: str, start: int, site: Site) -> Iterator[str]:
    while (found := _NAME.match(text, start)) and person_name(found[0], site.cues):
        if text.startswith(("'s", "’s"), found.end()):
            return
        yield found[0]
        if not (joined := _AND.match(text, found.end())):
            return
        start = joined.end()


def _in_prose(reading: Reading, site: Site, company: str) -> Iterator[Fact]:
    """The sentence must be about this company, or it may name a method's inventor."""
    pattern = site.cues.pattern("introduces")
    for line in reading.content[:_MOST_LINES]:
        if pattern.search(line.text) and is_statement(line, site.cues):
            for text in sentences(line.text):
                cue = pattern.search(text) if word_count(text) <= _SENTENCE_WORDS else None
                is_ours = site.cues.contains("we", text) or names_company(text, company, site)
                for name in _names_from(text, cue.end(), site) if cue and is_ours else ():
                    if not names_company(name, company, site):
                        yield Fact(Kind.PERSON, "", name, text, evidence=reading.cite(text))


def _in_notice(reading: Reading, site: Site) -> Iterator[Fact]:
    """Such as "Managing directors: A, B", with the names on that line or the next."""
    lines = reading.content[:_MOST_LINES]
    for line, following in zip(lines, [*lines[1:], None], strict=False):
        if label := site.cues.pattern("officers").match(line.text):
            holder = line if label.end() < len(line.text) else following
            start = label.end() if holder is line else 0
            role = label[0].rstrip(": ") if site.cues.contains("role", label[0]) else ""
            for name in _names_from(holder.text, start, site) if holder else ():
                yield Fact(Kind.PERSON, role, name, evidence=reading.cite(line, holder or ""))


def _under_roles(reading: Reading, site: Site) -> Iterator[Fact]:
    """A card titled "Head Chef", whose text starts "Ann Lee is the"."""
    for title, line in pairwise(reading.content):
        found = _NAME.match(line.text) if title.level and title.words <= 4 else None
        if found and site.cues.contains("role", title.text) and person_name(found[0], site.cues):
            is_subject = site.cues.pattern("is_a").match(line.text, found.end() + 1)
            if is_subject and found[0].split()[0] not in title.text:
                yield Fact(Kind.PERSON, title.text, found[0], evidence=reading.cite(title, line))


def introduced_people(site: Site, company: str) -> Iterator[Fact]:
    for reading in site.about("team"):
        yield from _under_roles(reading, site)
    for reading in site.about("team", "about", "home"):
        yield from _in_prose(reading, site, company)
    for reading in site.about("imprint"):
        yield from _in_notice(reading, site)

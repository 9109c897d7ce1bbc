"""Answers the questions that every visitor asks from the verified facts of the company document."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass
from functools import cache
from itertools import accumulate

from kbcrawler.company.facts import Fact, Kind, Origin
from kbcrawler.company.facts_file import read_facts
from kbcrawler.company.rendering.markup import grouped, inline, line
from kbcrawler.content.chunk import Chunk, is_web_page
from kbcrawler.retrieval.answers import citation_marks, cite, cite_owner
from kbcrawler.retrieval.intents import Intent, Request, bare, phrasebooks
from kbcrawler.retrieval.results import Answer, Citation, Contact
from kbcrawler.retrieval.terms import Stems
from kbcrawler.store.versions import Version
from kbcrawler.text.lexicon import Lexicon, lexicon_for
from kbcrawler.text.markdown import plain_text
from kbcrawler.text.normalize import fold, has_phrase
from kbcrawler.text.sentences import opening
from kbcrawler.text.words import word_count

# The most facts of a kind in one answer, and the most words of a description.
_MOST_LISTED, _MOST_WORDS = 12, 40
# A list of more facts than this has only the details that are short.
_MOST_IN_FULL, _SHORT_DETAIL_WORDS = 3, 10
# Neighbouring facts share a citation while its quote stays this short.
_QUOTE_CHARACTERS = 900
# In these languages a name's main noun comes before the words that qualify it.
_NOUN_FIRST = ("es", "fr", "it", "pt")
# So many letters at the end of a compound are a noun of their own, and no accident.
_SHORTEST_PART = 4
_INNER_WORD = re.compile(r"(?<=[\w,:] )[^\W\d_]+")
_KINDS = {
    Intent.HOURS: (Kind.OFFICE_HOURS,),
    Intent.EMAIL: (Kind.EMAIL,),
    Intent.PHONE: (Kind.PHONE,),
    Intent.ADDRESS: (Kind.ADDRESS,),
    Intent.CONTACT: (Kind.PHONE, Kind.EMAIL, Kind.ADDRESS),
    Intent.PRICES: (Kind.PRICE,),
    Intent.PRICE: (Kind.PRICE,),
    Intent.SERVICES: (Kind.SERVICE,),
    Intent.OFFER: (Kind.SERVICE,),
    Intent.OVERVIEW: (Kind.OVERVIEW,),
    Intent.TEAM: (Kind.PERSON,),
    Intent.PERSON: (Kind.PERSON,),
}
_LABELS = {
    Kind.OFFICE_HOURS: "label_hours",
    Kind.EMAIL: "label_email",
    Kind.PHONE: "label_phone",
    Kind.ADDRESS: "label_address",
    Kind.PRICE: "label_prices",
    Kind.SERVICE: "label_services",
    Kind.PERSON: "label_team",
}
# What separates the parts of a name or a role, as in "CEO & Founder" or "Massage (60 min)".
_PARTS = re.compile(r"[,;/|&(:（、•·]| [-–—] ")


class FactBook:
    """A version's facts that are not in doubt. Each thread needs its own, from `connected_to`."""

    def __init__(self, version: Version) -> None:
        self.version = version
        self._key = version.key
        self.company = version.company
        self.language = version.main_language() or "en"
        self._facts = [f for f in read_facts(version.facts) if f.evidence and not f.unconfirmed]
        self._stems = Stems(self.language)
        self._phrasebook = next(phrasebooks(self.language))

    def connected_to(self, version: Version) -> "FactBook":
        """Return a book for a thread's connection. The facts are read only if they changed."""
        if version.key != self._key:
            return FactBook(version)
        book = copy(self)
        book.version, book._stems = version, Stems(self.language)
        return book

    def _of(self, *kinds: Kind) -> list[Fact]:
        return [fact for kind in kinds for fact in self._facts if fact.kind is kind]

    def contacts(self) -> list[Contact]:
        """Return the site's first phone number and e-mail address, and its page with a form."""
        found = [
            # The (0) of "+49 (0)30" is not dialled from abroad.
            Contact(kind="phone", value=f.value, link="tel:" + re.sub(r"\(0\)|[^\d+]", "", f.value))
            for f in self._of(Kind.PHONE)[:1]
        ]
        found += [
            Contact(kind="email", value=fact.value, link=f"mailto:{fact.value}")
            for fact in self._of(Kind.EMAIL)[:1]
        ]
        pages = [fact.source for fact in self._of(Kind.CONTACT_FORM) if is_web_page(fact.source)]
        return found + [Contact(kind="page", value=url, link=url) for url in pages[:1]]

    def unexplained(self, request: Request) -> set[str]:
        """Return the stems of the request's other words, unless they are the company's name."""
        rest = self._terms(" ".join(request.rest))
        name = self._terms(self.company)
        return rest - name if name <= rest else rest

    def matching(self, request: Request) -> list[Fact]:
        """Return the facts that settle a request. They must account for all its other words."""
        facts, rest = self._of(*_KINDS.get(request.intent, ())), self.unexplained(request)
        if request.intent is Intent.PERSON:
            return [fact for fact in facts if rest and self._is_person(fact, rest)]
        if request.intent is Intent.OFFER:
            described = [
                f
                for f in facts
                if f.value  # with only its name, the page says more
                if set() < self._name(f.subject) <= rest <= self._terms(f"{f.subject} {f.value}")
            ]
            priced = [f for f in self._of(Kind.PRICE) if rest and rest == self._name(f.subject)]
            return described or priced
        if not rest and request.intent is Intent.CONTACT:
            return [
                fact for kind in _KINDS[Intent.CONTACT] for fact in self._of(kind)[:_MOST_IN_FULL]
            ]
        if not rest:
            return facts[:1] if request.intent is Intent.OVERVIEW else facts
        if request.intent in (Intent.PRICE, Intent.PRICES):
            return self._prices_of(rest)
        if request.intent in (Intent.SERVICES, Intent.TEAM):
            return []
        return [fact for fact in facts if rest == self._terms(fact.subject)]  # a branch

    def leaves_unnamed(self, requests: Iterable[Request], text: str) -> bool:
        """Tell whether "Who is the manager?" is asked, and a text names nobody of the team.

        If no team is known, any capitalised word inside a sentence may be a name.
        """
        lexicon, said = lexicon_for(self.language), set(bare(text).split())
        asked = [list(x.rest) for x in requests if x.intent is Intent.PERSON]
        roles = (" ".join(words) for rest in asked for words in (rest, self._stems(rest)))
        if not any(lexicon.contains("role", x) for x in roles):
            return False
        if names := {x for fact in self._of(Kind.PERSON) for x in bare(fact.subject).split()}:
            return names.isdisjoint(said)
        inner = _INNER_WORD.findall(text.replace(self.company, ""))
        return bool(inner) and all(word.islower() for word in inner)

    def is_only_in_name(self, topic: Iterable[str], text: str) -> bool:
        """Tell whether a topic is a part of the company's name, and a text has it only there.

        Every page of the Garden Hotel matches "Is there a garden?".
        """
        asked, name = self._terms(" ".join(topic)), bare(self.company)
        is_part = set() < asked < self._terms(name)
        return is_part and asked.isdisjoint(self._terms(bare(text).replace(name, " ")))

    def prices_named_in(self, text: str) -> list[Fact]:
        """Return the prices of the things whose whole name is in a text."""
        said = self._terms(text)
        named = ((fact, self._terms(fact.subject)) for fact in self._of(Kind.PRICE))
        return [fact for fact, name in named if name and name <= said]

    def list_behind(self, text: str, topic: Iterable[str]) -> list[Fact]:
        """Return the price list of which a text has one row, unless the topic names that row.

        "How much is the gym?" is not settled by whichever plan matched best.
        """
        said, prices = bare(text), self._of(Kind.PRICE)
        rows = [
            fact
            for fact in prices
            if fact.group and has_phrase(said, bare(fact.subject))
            if has_phrase(said, bare(fact.value))
        ]
        if len(rows) != 1 or self._terms(" ".join(topic)) & self._terms(rows[0].subject):
            return []
        listed = [fact for fact in prices if fact.group == rows[0].group]
        return [] if all(has_phrase(said, bare(fact.subject)) for fact in listed) else listed

    def _prices_of(self, asked: set[str]) -> list[Fact]:
        """Return the prices of the thing that the words name and its variants, or of their list.

        A name must be given whole, or by its main noun: "lock" asks for "Bike lock", but "bike"
        does not.
        """
        prices = [f for f in self._of(Kind.PRICE) if asked <= self._terms(f"{f.group} {f.subject}")]
        of_things = [fact for fact in prices if asked & self._name(fact.subject)]
        if any(self._name(fact.subject) <= asked for fact in of_things):
            return of_things
        of_list = [fact for fact in prices if set() < self._name(fact.group) <= asked]
        return of_list or [fact for fact in self._of(Kind.PRICE) if self._is_kind_of(fact, asked)]

    def _is_kind_of(self, fact: Fact, asked: set[str]) -> bool:
        """Tell whether the words name the sort of thing that a price, or its list, is for."""
        others = asked - self._terms(f"{fact.group} {fact.subject}")
        for noun in filter(None, map(self._main_noun, (fact.subject, fact.group))):
            if noun in asked and not others:
                return True
            if len(asked) == 1 and len(end := min(asked)) >= _SHORTEST_PART and noun.endswith(end):
                return True
        return False

    def _main_noun(self, name: str) -> str:
        """Return the stem of the noun that a name is built on, as "lock" of "Lock for bikes"."""
        book = self._phrasebook
        before = book.before("preposition", book.spelled_out(_PARTS.split(name)[0]))
        nouns = self._stems([x for x in book.without(before, "chat_filler").split() if x.isalpha()])
        return nouns[0 if self.language in _NOUN_FIRST else -1] if nouns else ""

    def _name(self, name: str) -> set[str]:
        """Return the stems of a name, less its qualifications and words such as "prices"."""
        book = self._phrasebook
        name = book.without(book.spelled_out(_PARTS.split(name)[0]), Intent.PRICES, Intent.PRICE)
        return self._terms(name)

    def _is_person(self, fact: Fact, asked: set[str]) -> bool:
        """Tell whether the words are of the name, or a whole role: no "Vice" may be left out."""
        joiner = rf" {lexicon_for(self.language).regex('conjunction')} "
        roles = _PARTS.split(re.sub(joiner, ",", fact.value))
        return asked <= self._terms(fact.subject) or asked in map(self._terms, roles)

    def _terms(self, text: str) -> set[str]:
        book = self._phrasebook
        return set(self._stems(book.without(book.spelled_out(text), "chat_filler").split()))

    def answer(self, facts: list[Fact], language: str) -> Answer:
        """Write facts as an answer, under a label for each kind, each with its citation."""
        lexicon = lexicon_for(language)
        kinds = grouped(facts, lambda fact: fact.kind)
        shown = [fact for group in kinds.values() for fact in group[:_MOST_LISTED]]
        cited = self.citations(shown, lexicon)
        citations: list[Citation] = []
        blocks = []
        for kind, of_kind in kinds.items():
            label = lexicon.phrase(_LABELS[Kind(kind)]) if kind in _LABELS else ""
            in_full = len(of_kind) <= _MOST_IN_FULL
            lists = grouped(of_kind[:_MOST_LISTED], lambda f: f.group * (f.kind is Kind.PRICE))
            for title, listed in lists.items():
                lines = [
                    f"{_stated(fact, in_full)} {citation_marks([cited[fact]], citations)}"
                    for fact in listed
                ]
                heading = f"**{inline(title or label)}:**"
                if len(of_kind) > 1:
                    blocks += [heading, "\n".join(f"- {text}" for text in lines)]
                elif kind == Kind.PRICE:
                    blocks.append(
                        _lone_price(listed[0], citation_marks([cited[listed[0]]], citations))
                    )
                elif kind in (Kind.PERSON, Kind.OVERVIEW):
                    blocks.append(lines[0])
                else:
                    blocks.append(f"{heading} {lines[0]}")
            if len(of_kind) > _MOST_LISTED:
                blocks.append(lexicon.phrase("reply_more", count=str(len(of_kind) - _MOST_LISTED)))
        return Answer(
            answered=True, answer="\n\n".join(blocks), citations=citations, language=language
        )

    def citations(self, facts: Iterable[Fact], lexicon: Lexicon) -> dict[Fact, Citation]:
        """Cite each fact to its page, with the lines that state it, or else to the owner."""
        chunks_of = cache(self.version.chunks_of)
        cited: dict[Fact, Citation] = {}
        places: dict[Fact, _Place] = {}
        for fact in facts:
            if fact.origin is Origin.OWNER:
                quote = ": ".join(filter(None, (fact.subject, fact.value)))
                cited[fact] = cite_owner(quote, self.version.created, lexicon)
                continue
            said = set(bare(fact.value if fact.kind is not Kind.SERVICE else fact.subject).split())
            best = max(fact.evidence, key=lambda e: len(said.intersection(bare(e.quote).split())))
            if place := _located(best.quote, chunks_of(best.source)):
                of_list = (p for other, p in places.items() if other.group == fact.group)
                places[fact] = next((p for p in of_list if p.extend(place)), place)
            else:
                cited[fact] = self._from_page(best.source, best.quote)
        return cited | {
            fact: cite(place.record, place.record.content[place.start : place.end].strip())
            for fact, place in places.items()
        }

    def _from_page(self, url: str, quote: str) -> Citation:
        """Cite words that are in none of their page's chunks, such as those of its footer."""
        page = self.version.page(url)
        title = page.title if page else self.company
        fetched = page.fetched if page else self.version.created
        stale = bool(page and page.stale)
        return Citation(
            source=url, path=title, quote=quote, fetched=fetched, title=title, link=url, stale=stale
        )


@dataclass
class _Place:
    """A range of a record's content."""

    record: Chunk
    start: int
    end: int

    def extend(self, other: "_Place") -> bool:
        """Take in another range if it is close, and tell whether it was."""
        start, end = min(self.start, other.start), max(self.end, other.end)
        if other.record is not self.record or end - start > _QUOTE_CHARACTERS:
            return False
        self.start, self.end = start, end
        return True


def _located(quote: str, records: list[Chunk]) -> _Place | None:
    """Find the lines of Markdown that hold a plain quote."""
    wanted = fold(quote).replace(" ", "")
    for record in records if wanted else []:
        rows = list(re.finditer(r"(?<=\n).+", record.content))
        texts = [fold(plain_text(row[0])).replace(" ", "") for row in rows]
        if (start := "".join(texts).find(wanted)) >= 0:
            ends = list(accumulate(map(len, texts)))
            first, last = bisect_right(ends, start), bisect_left(ends, start + len(wanted))
            return _Place(record, rows[first].start(), rows[last].end())
    return None


def _lone_price(fact: Fact, mark: str) -> str:
    """Write a price with the name of its list, and its conditions below."""
    name = f"**{inline(fact.subject or fact.group)}**" * bool(fact.subject or fact.group)
    name += f" ({inline(fact.group)})" * bool(fact.subject and fact.group)
    price = f"{name}: {inline(fact.value)}" if name else line(fact.value)
    return f"{price} {mark}\n\n{line(fact.detail)}".rstrip()


def _stated(fact: Fact, in_full: bool) -> str:
    """Write a fact as a line. In a long list, a long detail is left to the citation."""
    if fact.kind is Kind.SERVICE:
        about = opening(fact.value, _MOST_WORDS) if in_full else ""
        return line(" — ".join(filter(None, (fact.subject, about))))
    if fact.kind is Kind.PRICE:
        text = ": ".join(filter(None, (fact.subject, fact.value)))
        has_detail = fact.detail and (in_full or word_count(fact.detail) <= _SHORT_DETAIL_WORDS)
        return line(f"{text} — {fact.detail}" if has_detail else text)
    if fact.kind is Kind.PERSON:
        about = opening(fact.detail, _MOST_WORDS) if in_full else ""
        return line(
            ", ".join(filter(None, (fact.subject, fact.value))) + f". {about}" * bool(about)
        )
    return line(fact.value) + f" ({inline(fact.subject)})" * bool(fact.subject)

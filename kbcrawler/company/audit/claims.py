"""Checks that the site bears out the lines that kbcrawler would not have written."""

import re
from collections.abc import Iterable, Iterator

from kbcrawler.company.audit.concordance import (
    URL,
    Concordance,
    amounts,
    bare_url,
    dialled,
    phones,
    terms,
)
from kbcrawler.company.audit.draft import HEADER, Draft, Entry, words_in
from kbcrawler.company.audit.findings import Finding, Level, cited
from kbcrawler.company.facts import CORRECTIONS_SOURCE, Fact, Kind
from kbcrawler.company.finders.samples import PLACEHOLDER_EMAIL
from kbcrawler.company.shape import Section
from kbcrawler.text.contacts import EMAIL
from kbcrawler.text.lexicon import ANY_LANGUAGE
from kbcrawler.text.normalize import CAPITAL, fold, numbers
from kbcrawler.text.sentences import sentences

Problem = tuple[Level, str]

_CAPITALISED = re.compile(rf"(?<=[\w,;] ){CAPITAL}[^\W\d_]+")
_NUMBER = re.compile(r"\d+(?:[., ]\d+)*")
_AFTER_NAME = re.compile(r": | [—–-] | \(|, ")
_GAP = "…"
# In words: how far apart a statement's terms may stand on the site, about a paragraph.
_NEAR = 60
_NAMED_LISTS = (Kind.CLIENT, Kind.PARTNER)


def _content_terms(text: str) -> list[str]:
    words = (word for word in fold(text).split() if len(word) > 3 and word.isalpha())
    return terms(
        " ".join(word for word in words if word not in ANY_LANGUAGE.word_set("plain_word"))
    )


def _without_contacts(text: str) -> str:
    text = EMAIL.sub(_GAP, URL.sub(_GAP, text))
    for phone in phones(text):
        text = text.replace(phone, _GAP)
    return text


def _outline(entry: Entry) -> tuple[str, Kind | None, str]:
    """Return a key that a line shares with one that differs only in its numbers."""
    return fold(entry.under), entry.kind, _NUMBER.sub("0", fold(_without_contacts(entry.text)))


def _subject(section: str, entry: Entry) -> str:
    """Return the name of the service, person or client that a line introduces, or ""."""
    if entry.is_heading:
        return entry.name if section in (Section.SERVICES, Section.CLIENTS) else ""
    if entry.kind in _NAMED_LISTS or section in (Section.TEAM, Section.INDUSTRIES):
        start = entry.name or _AFTER_NAME.split(entry.text)[0]
        return start if len(start.split()) <= 6 else ""
    return entry.name if section == Section.PRICING and amounts(entry.text) else ""


class Claims:
    """Checks the lines that are not in `expected`, which kbcrawler would write from `facts`."""

    def __init__(self, expected: Draft, facts: list[Fact], language: str) -> None:
        self._expected, self._facts = expected, facts
        # Every German noun has a capital, and a writer may well choose another noun.
        self._new_name = Level.WARNING if language.startswith("de") else Level.FAULT
        self._outlines = {
            (part.name, _outline(entry)): entry for part in expected.parts for entry in part.entries
        }

    def check(self, draft: Draft, texts: Iterable[str]) -> Iterator[Finding]:
        """Yield the worst problem of each line. `texts` are read only if some line is new."""
        known = {(p.name, e.key): e for p in self._expected.parts for e in p.entries}
        answered = {
            question.number
            for part in draft.parts
            for question, answer in part.groups(questions=True)
            if words_in(answer) > 5
        }
        new = []
        for part in draft.parts:
            for entry in part.entries:
                same = known.get((part.name, entry.key))
                if same and same.is_unconfirmed and not entry.is_unconfirmed:
                    message = f"{cited(entry.text)} is unconfirmed, but it is not marked so."
                    yield Finding(Level.FAULT, part.name, message, entry.number)
                elif not same and not (
                    part.name == HEADER and entry.folded.startswith("generated")
                ):
                    new.append((part.name, entry))
        wanted = {
            term
            for _, entry in new
            for text in (entry.text, entry.under)
            for term in (*terms(text), *amounts(text), *numbers(text))
        }
        self._site = Concordance(wanted, texts if new else ())
        for section, entry in new:
            problems = list(self._problems(section, entry, entry.number in answered))
            for level, message in sorted(problems, key=lambda p: p[0] is not Level.FAULT)[:1]:
                yield Finding(level, section, message, entry.number)

    def _problems(self, section: str, entry: Entry, is_answered: bool) -> Iterator[Problem]:
        yield from self._contacts(section, entry)
        text = _without_contacts(entry.text)
        yield from self._unknown_subject(section, entry)
        yield from self._changed_numbers(section, entry, text)
        for sentence in sentences(text):
            yield from self._numbers(sentence, entry)
            # A heading or a question that its lines bear out may be in the writer's own words.
            if not is_answered and not (entry.is_heading and section != Section.PROCESS):
                yield from self._words(sentence)

    def _contacts(self, section: str, entry: Entry) -> Iterator[Problem]:
        for url in URL.findall(entry.text):
            if bare_url(url) not in self._site.urls:
                yield Level.FAULT, f"The address {url} is not on the site."
        text = URL.sub(" ; ", entry.text)
        for email in EMAIL.findall(text):
            is_own = email.lower() in map(str.lower, self._values(Kind.EMAIL))
            is_real = email.lower() in self._site.emails and not PLACEHOLDER_EMAIL.search(email)
            yield from () if is_own else self._other_contact(section, Kind.EMAIL, email, is_real)
        for phone in phones(text):
            number, own = dialled(phone), [dialled(p) for p in self._values(Kind.PHONE)]
            if number in own or ("+" not in phone and any(o.endswith(number) for o in own)):
                continue
            stated = map(dialled, filter(lambda p: "+" in p, self._values(Kind.PHONE)))
            is_miscoded = "+" in phone and any(other[-9:] == number[-9:] for other in stated)
            is_real = self._site.has_phone(phone) and not is_miscoded
            yield from self._other_contact(section, Kind.PHONE, phone, is_real)

    def _values(self, kind: Kind) -> list[str]:
        return [fact.value for fact in self._facts if fact.kind is kind]

    def _other_contact(
        self, section: str, kind: Kind, value: str, is_on_site: bool
    ) -> Iterator[Problem]:
        is_corrected = any(f.kind is kind and f.source == CORRECTIONS_SOURCE for f in self._facts)
        if is_corrected and section == Section.CONTACT:
            yield Level.FAULT, f"{CORRECTIONS_SOURCE} gives another {kind} than {value}."
        elif not is_on_site:
            yield Level.FAULT, f"The site does not give {value} as a contact."
        elif section != Section.CONTACT:
            return
        else:
            yield Level.WARNING, f"{value} is on the site, but may not be the company's own."

    def _unknown_subject(self, section: str, entry: Entry) -> Iterator[Problem]:
        name = _subject(section, entry)
        parts = [term for term in terms(name) if term not in ANY_LANGUAGE.word_set("name_joiner")]
        if self._site.share_together(parts, len(terms(name)) + 1) < 1:
            yield Level.FAULT, f"{cited(name)} is not on the site."
        elif section == Section.TEAM and parts and entry.cells[1:]:
            role = _content_terms(entry.cells[1]) or terms(entry.cells[1])
            reach = len(parts) + len(terms(entry.cells[1])) + 3
            if role and max(self._site.share_near(part, role, reach) for part in parts) < 0.6:
                yield Level.FAULT, f"The site does not call {name} {cited(entry.cells[1])}."

    def _changed_numbers(self, section: str, entry: Entry, text: str) -> Iterator[Problem]:
        """Compare a line's numbers with those of the same line in the expected document.

        Looking for them on the site is not enough: a wrong one often stands beside something else.
        """
        prices = [
            f"{fact.value} ; {fact.detail}"
            for fact in self._facts
            if fact.kind is Kind.PRICE and fact.subject
            if fold(fact.subject) == fold(entry.name)
        ]
        listed = {amount for price in prices for amount in amounts(price)}
        if section == Section.PRICING and listed and set(amounts(text)[:1]) - listed:
            yield Level.FAULT, f"The price of {entry.name} is {cited(prices[0].split(' ; ')[0])}."
        twin = self._outlines.get((section, _outline(entry)))
        if twin and numbers(text) - numbers(twin.text):
            words = terms(text)
            is_said = self._site.share_together(words, len(words)) == 1
            level = Level.WARNING if is_said and entry.kind is None else Level.FAULT
            changed = ", ".join(sorted(numbers(text) - numbers(twin.text)))
            yield level, f"{changed} is not what the site says: {cited(twin.text)}."

    def _numbers(self, sentence: str, entry: Entry) -> Iterator[Problem]:
        context = (
            _content_terms(entry.name) or _content_terms(sentence) or _content_terms(entry.under)
        )
        for amount in amounts(sentence):
            if self._site.share_near(amount, context, _NEAR) < 0.5:
                yield Level.FAULT, f"The site does not give this price: {cited(sentence)}"
        for number in sorted(numbers(sentence)):
            # Digits that only a space sets apart may be two numbers.
            is_pair = number not in terms(sentence) and not self._site.has(number)
            for part in [t for t in terms(sentence) if t[0].isdigit()] if is_pair else [number]:
                if self._site.share_near(part, _content_terms(sentence), _NEAR) < 0.4:
                    yield Level.FAULT, f"{number} is not on the site as in {cited(sentence)}"

    def _words(self, sentence: str) -> Iterator[Problem]:
        for name in _CAPITALISED.findall(sentence):
            if not all(map(self._site.has, terms(name))):
                yield self._new_name, f"{cited(name)} is not on the site: {cited(sentence)}"
        words = set(_content_terms(sentence))
        if _GAP in sentence and len(words) < 6:
            return  # the words that lead up to a contact
        found = sum(map(self._site.has, words))
        if found < 0.55 * len(words) and (not found or len(words) - found > 1):
            yield Level.FAULT, f"This is not on the site: {cited(sentence)}"
        elif self._site.share_together(words, _NEAR) < 0.5:
            yield Level.WARNING, f"No one passage of the site says this: {cited(sentence)}"

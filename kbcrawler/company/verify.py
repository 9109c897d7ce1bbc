"""Checks each fact against its quotes before it may enter the document, whoever found it."""

import re
from collections.abc import Iterable
from urllib.parse import unquote

from kbcrawler.company.facts import (
    CONTACT_KINDS,
    CORRECTIONS_SOURCE,
    SERVICE_PARTS,
    Dropped,
    Fact,
    Kind,
    Origin,
)
from kbcrawler.company.llm.checks import overstated
from kbcrawler.company.sources import Sources, is_pointer
from kbcrawler.content.prompt_injection import without_injections
from kbcrawler.text.contacts import EMAIL, phone_key, undisguise_emails
from kbcrawler.text.lexicon import ANY_LANGUAGE
from kbcrawler.text.normalize import CAPITAL, CURRENCY_SIGNS, digits, fold, has_phrase, numbers
from kbcrawler.text.sentences import sentences

NOT_ON_PAGE = "quote not on its page"
# Kinds that a model may not give: code copies them from the site.
COPIED_KINDS = CONTACT_KINDS | {Kind.FAQ, Kind.NAME, Kind.TOPIC_PAGE, Kind.SECTION}
# Kinds whose subject is a name, which must be on the page as it is written.
_NAMED_KINDS = {Kind.SERVICE, Kind.PERSON, Kind.CLIENT, Kind.PARTNER, Kind.PRICE, Kind.FAQ}
_ADDRESS_OF_SITE = re.compile(r"(?:https?://|(?=www\.))([^\s<>)\]]+)")
_CURRENCY = re.compile(f"[{CURRENCY_SIGNS}%]")
_CAPITALISED = re.compile(rf"(?<![\w'’]){CAPITAL}[^\W\d_]+")
_STEM = 5


def verify(
    facts: Iterable[Fact], sources: Sources, company: str = ""
) -> tuple[list[Fact], list[Dropped]]:
    """Return the facts that hold and those that do not. Any may name the `company`."""
    kept, dropped = [], []
    for fact in facts:
        if reason := fault(fact, sources, company):
            dropped.append(Dropped(fact, reason))
        else:
            kept.append(fact)
    return kept, dropped


def fault(fact: Fact, sources: Sources, company: str = "") -> str | None:
    """Return why a fact may not be stated, or None if it may."""
    if fact.origin is Origin.OWNER and fact.source == CORRECTIONS_SOURCE:
        return None
    if fact.origin is Origin.MODEL and fact.kind in COPIED_KINDS:
        return "only copied from the site"
    if not fact.evidence:
        return "no quote"
    # The document is a chatbot's context. An FAQ stays word for word, whatever it says.
    is_copied = fact.origin is Origin.SITE and fact.kind is not Kind.FAQ and not is_pointer(fact)
    if is_copied and any(without_injections(text) != text for text in fact.texts):
        return "it gives orders to a language model"
    is_link = is_pointer(fact) and fact.origin is not Origin.MODEL
    for evidence in fact.evidence:
        if sources.corrections.removes("\n".join((evidence.quote, *fact.texts)), evidence.source):
            return "removed by a correction"
        if is_link and not evidence.quote and sources.page(evidence.source):
            continue  # the page only lists others, so no text of it is stored
        if not sources.quotes(evidence.source, evidence.quote):
            return NOT_ON_PAGE
    reason = None if is_link else unsupported(fact, company)
    return reason or (overstated(fact, sources, company) if fact.origin is Origin.MODEL else None)


def unsupported(fact: Fact, company: str = "") -> str | None:
    """Return what kind of thing a fact says that its own quotes do not, if any."""
    quoted = "\n".join(evidence.quote for evidence in fact.evidence)
    if fact.kind is Kind.PHONE:
        # The document adds the country code, in place of a leading 0 or 8.
        return None if phone_key(fact.value) in digits(quoted) else "contact not in its quote"
    folded = fold(quoted)
    if fact.kind in _NAMED_KINDS and not has_phrase(folded, fold(fact.subject)) and fact.subject:
        return "name not in its quote"
    # The group that code gives a fact is a page's name, or the document's own heading.
    skipped = int(fact.origin is not Origin.MODEL or fact.kind is Kind.NOTE)
    # A part's subject only points to its service, which has its own quote.
    stated = " \n".join(fact.texts[2 if fact.kind in SERVICE_PARTS else skipped :])
    allowed = f"{quoted}\n. {company} . {' '.join(ANY_LANGUAGE.entries('plain_word'))}"
    return unsupported_text(stated, allowed, names=fact.origin is Origin.MODEL)


def unsupported_text(stated: str, quoted: str, *, names: bool = True) -> str | None:
    """Return the reason if a statement has a contact, number or name that its quotes lack."""
    folded = fold(quoted)
    for contact in EMAIL.findall(stated):
        if contact.lower() not in undisguise_emails(unquote(quoted)).lower():
            return "contact not in its quote"
    if not all(has_phrase(folded, fold(url)) for url in _ADDRESS_OF_SITE.findall(stated)):
        return "contact not in its quote"
    known = {number for line in quoted.splitlines() for number in numbers(line)}
    known |= numbers(quoted) | numbers(quoted.replace(" ", " ; "))
    if any(numbers(line) - known for line in stated.splitlines()):
        return "number not in its quote"
    if set(_CURRENCY.findall(stated)) - set(quoted):
        return "number not in its quote"
    if names and _new_names(stated, folded):
        return "name not in its quote"
    return None


def _new_names(stated: str, folded: str) -> list[str]:
    """Capitalised words inside a sentence that the quotes lack. Endings may differ."""
    stems = {word[:_STEM] for word in folded.split()}
    return [
        name
        for line in stated.splitlines()
        for sentence in sentences(line.strip())
        for name in _CAPITALISED.findall(sentence, 1)
        if fold(name)[:_STEM] not in stems and fold(name)[:-1][:_STEM] not in stems
    ]

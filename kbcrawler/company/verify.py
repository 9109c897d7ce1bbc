"""Checks each fact against its quotes before it may enter the document, whoever found it."""

import re
from collections.abc import Iterable
from urllib.parse import unquote

from kbcrawler.company.facts import (
    CONTACT_KINDS,
    CORRECTIONS_SOURCE,
    NAMED_KINDS,
    SERVICE_PARTS,
    Dropped,
    Fact,
    Kind,
    Origin,
)
from kbcrawler.company.llm.checks import miscopied, overstated
from kbcrawler.company.sources import Sources, is_pointer
from kbcrawler.content.prompt_injection import without_injections
from kbcrawler.text.contacts import EMAIL, phone_key, undisguise_emails
from kbcrawler.text.normalize import CURRENCY_SIGNS, digits, fold, has_phrase, numbers

NOT_ON_PAGE = "quote not on its page"
# Kinds that a model may not give: code copies them from the site.
COPIED_KINDS = CONTACT_KINDS | {Kind.FAQ, Kind.NAME, Kind.TOPIC_PAGE, Kind.SECTION}
_ADDRESS_OF_SITE = re.compile(r"(?:https?://|(?=www\.))([^\s<>)\]]+)")
_CURRENCY = re.compile(f"[{CURRENCY_SIGNS}%]")


def verify(
    facts: Iterable[Fact], sources: Sources, company: str = "", *, is_new: bool = True
) -> tuple[list[Fact], list[Dropped]]:
    """Return the facts that hold and those that do not. Any may name the `company`."""
    kept, dropped = [], []
    for fact in facts:
        if reason := fault(fact, sources, company, is_new=is_new):
            dropped.append(Dropped(fact, reason))
        else:
            kept.append(fact)
    return kept, dropped


def fault(fact: Fact, sources: Sources, company: str = "", *, is_new: bool = True) -> str | None:
    """Return why a fact may not be stated, or None if it may.

    A model's fact needs the entailment model only if it `is_new`. One that passed before holds
    while its quotes, which are whole sentences, stay on the site.
    """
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
    if reason or fact.origin is not Origin.MODEL:
        return reason
    return miscopied(fact, sources) or (overstated(fact, sources, company) if is_new else None)


def unsupported(fact: Fact, company: str = "") -> str | None:
    """Return what kind of thing a fact says that its own quotes do not, if any."""
    quoted = "\n".join(evidence.quote for evidence in fact.evidence)
    if fact.kind is Kind.PHONE:
        # The document adds the country code, in place of a leading 0 or 8.
        return None if phone_key(fact.value) in digits(quoted) else "contact not in its quote"
    folded = fold(quoted)
    if fact.kind in NAMED_KINDS and not has_phrase(folded, fold(fact.subject)) and fact.subject:
        return "name not in its quote"
    if fact.origin is Origin.MODEL:
        return None  # it may write a value another way, so the verifier compares them
    # Its group is a page's name or the document's own heading, and a part's subject only points
    # to its service, which has its own quote.
    stated = " \n".join(fact.texts[2 if fact.kind in SERVICE_PARTS else 1 :])
    return _not_copied(stated, f"{quoted}\n. {company} .")


def _not_copied(stated: str, quoted: str) -> str | None:
    """Return the reason if a copied text has a contact or a number that its quotes lack."""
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
    return None

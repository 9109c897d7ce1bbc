"""Checks that a model's fact says what its quotes say, and no more."""

import re
from collections.abc import Iterator
from functools import lru_cache

from kbcrawler.company.facts import SERVICE_PARTS, Fact, Kind
from kbcrawler.company.finders.samples import PLACEHOLDER_EMAIL
from kbcrawler.company.llm.passages import shown_text
from kbcrawler.company.sources import Sources
from kbcrawler.store.database import digest
from kbcrawler.text.contacts import EMAIL
from kbcrawler.text.lexicon import ANY_LANGUAGE
from kbcrawler.text.money import money_pattern
from kbcrawler.text.normalize import fold, has_phrase, numbers
from kbcrawler.text.sentences import ends_sentence
from kbcrawler.text.words import stems

NOT_CHECKED = "the entailment model could not be loaded"
VERDICT_CACHE = "statement verdict"

_PHONE = re.compile(r"\+\d[\d ().-]{7,20}\d|\(?\d{3,5}\)?[ .-]\d{3,4}[ .-]\d{4}\b")
_STEM = 4
_NEAR_WORDS = 40
# Kinds that tie a value to one name among several.
_PAIRED = (Kind.PRICE, Kind.PERSON)


def miscopied(fact: Fact, sources: Sources) -> str | None:
    """Return why a model's fact may not be taken from the place where its quotes stand."""
    page = sources.page(fact.source)
    shown, folded = _shown(f"{page.title}\n\n{sources.version.markdown(page)}" if page else "")
    quotes = [fold(evidence.quote) for evidence in fact.evidence if evidence.source == fact.source]
    stated = "\n".join(fact.texts[1:])
    if not all(has_phrase(folded, quote) for quote in quotes):
        return "quote not in the text that was read"
    if EMAIL.search(stated) or _PHONE.search(stated):
        return "only copied from the site"
    if _is_sample(fact, shown):
        return "a theme's sample text"
    # The quotes of a card are separate lines, which do not show which name they stand under.
    if fact.kind in _PAIRED and not _is_prose(fact) and not _stand_together(fact, folded):
        return "belongs to another name"
    return None


def overstated(fact: Fact, sources: Sources, company: str) -> str | None:
    """Return why a model's fact does not follow from its quotes, if it does not.

    The verdict is stored, so a refresh runs the entailment model only for the pages that changed.
    """
    # Imported here, so that a crawl with no language model loads none of it.
    from kbcrawler.providers.bert import ModelUnavailable
    from kbcrawler.providers.verifier import CHECKS_VERSION, Quote, unsupported

    page, store = sources.page(fact.source), sources.version.store
    if page is None:
        return "no quote"
    asked = repr((CHECKS_VERSION, company, page.title, fact.kind, fact.texts, fact.evidence))
    key = f"{page.text} {digest(asked.encode())}"
    if (verdict := store.cached(VERDICT_CACHE, key)) is None:
        folded = _shown(f"{page.title}\n\n{sources.version.markdown(page)}")[1]
        texts = sorted((x.quote for x in fact.evidence), key=lambda text: folded.find(fold(text)))
        quotes = [Quote(text, page.title, page.language) for text in texts]
        reasons = (
            unsupported(statement, quotes, company=company, is_copied=is_copied)
            for statement, is_copied in _statements(fact)
        )
        try:
            verdict = next(filter(None, reasons), "").encode()
        except ModelUnavailable:
            return NOT_CHECKED
        store.cache(VERDICT_CACHE, key, verdict)
    return verdict.decode() or None


def _statements(fact: Fact) -> Iterator[tuple[str, bool]]:
    """Yield what a fact says, and whether that is only a label copied from its quotes."""
    quoted = fold(" ".join(evidence.quote for evidence in fact.evidence))
    # A part's subject only points to its service, which has its own quote.
    name = "" if fact.kind in SERVICE_PARTS else fact.subject
    for text in filter(None, (fact.value or name, fact.detail)):
        is_copied = has_phrase(quoted, fold(text)) and not ends_sentence(text)
        is_copied &= not (fact.value and fact.kind in _PAIRED and _is_prose(fact))
        statement = text if has_phrase(fold(text), fold(name)) or not name else f"{name}: {text}"
        yield statement, is_copied


def _is_prose(fact: Fact) -> bool:
    return all(ends_sentence(evidence.quote) for evidence in fact.evidence)


@lru_cache(8)
def _shown(markdown: str) -> tuple[str, str]:
    text = shown_text(markdown)
    return text, fold(text)


def _stems(folded: str) -> set[str]:
    return stems(folded, _STEM)


def _is_sample(fact: Fact, shown: str) -> bool:
    cues = ANY_LANGUAGE
    if cues.contains("placeholder", fact.subject) or cues.contains("theme_text", fact.value):
        return True
    if fact.kind is not Kind.PERSON:
        return False
    card = " ".join(shown.partition(fact.subject)[2].splitlines()[:3])
    return cues.contains("theme_text", card) or any(
        map(PLACEHOLDER_EMAIL.search, EMAIL.findall(card))
    )


def _stand_together(fact: Fact, folded: str) -> bool:
    """Tell whether a price or a role stands beside its name, with no other price between."""
    name = fold(fact.subject)
    found = money_pattern().search(fact.value) if fact.kind is Kind.PRICE else None
    wanted = numbers(found[0]) if found else _stems(fold(fact.value))
    reach = _NEAR_WORDS if fact.kind is Kind.PRICE else 4 + 2 * len(wanted)
    for place in re.finditer(rf"(?<!\S){re.escape(name)}(?!\S)", folded) if name else ():
        after = " ".join(folded[place.end() : place.end() + 1000].split()[:reach])
        before = " ".join(folded[max(0, place.start() - 200) : place.start()].split()[-4:])
        if not found:
            if 2 * len(wanted & _stems(f"{before} {after}")) >= len(wanted):
                return True
            continue
        nearest = _first_sum(after) or _first_sum(before)
        if nearest and wanted <= numbers(nearest):
            return True
    return not name


def _first_sum(folded: str) -> str:
    found = re.search(money_pattern().pattern, folded, re.IGNORECASE)
    return found[0] if found else ""

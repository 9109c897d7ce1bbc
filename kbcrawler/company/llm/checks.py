"""Checks that a model's statement says what its quotes say, and no more."""

import re
from collections import Counter
from dataclasses import replace
from functools import cache, lru_cache

from kbcrawler.company.facts import SERVICE_PARTS, Fact, Kind
from kbcrawler.company.finders.emails import PLACEHOLDER_EMAIL
from kbcrawler.company.llm.passages import shown_text
from kbcrawler.company.sources import Sources
from kbcrawler.text.contacts import EMAIL
from kbcrawler.text.lexicon import ANY_LANGUAGE, ENGLISH, Lexicon, lexicon_for
from kbcrawler.text.money import money_pattern
from kbcrawler.text.normalize import fold, has_phrase, numbers
from kbcrawler.text.sentences import sentences
from kbcrawler.text.words import negations, stems

_PHONE = re.compile(r"\+\d[\d ().-]{7,20}\d|\(?\d{3,5}\)?[ .-]\d{3,4}[ .-]\d{4}\b")
_STEM = 4
# Long enough to tell "seven" from "seventy", and short enough to leave out most endings.
_NUMBER_STEM = 7
_NEAR_WORDS = 40
_SMALLEST_SHARE = 0.6


def overstated(fact: Fact, sources: Sources, company: str) -> str | None:
    """Return why a model's fact may not be stated although its quotes are on their pages."""
    page = sources.page(fact.source)
    shown, folded = _shown(f"{page.title}\n\n{sources.version.markdown(page)}" if page else "")
    quotes = [fold(evidence.quote) for evidence in fact.evidence if evidence.source == fact.source]
    # A part's subject only points to its service, which has its own quote.
    texts = ("" if fact.kind in SERVICE_PARTS else fact.subject, fact.value, fact.detail)
    stated = "\n".join(texts)
    quoted = " ".join([*(fold(evidence.quote) for evidence in fact.evidence), fold(company)])
    if not all(has_phrase(folded, quote) for quote in quotes):
        return "quote not in the text that was read"
    if EMAIL.search(stated) or _PHONE.search(stated):
        return "only copied from the site"
    if _is_sample(fact, shown):
        return "a theme's sample text"
    if _number_words(stated) - _number_words(quoted):
        return "number not in its quote"
    if _opens_with_a_new_name(fact, f"{folded} {quoted}"):
        return "name not in its quote"
    if not all(_is_said(text, quoted) for text in texts):
        return "says more than its quote"
    lexicon = _own_words(lexicon_for(page.language if page else None))
    headings = fold(fact.subject), fold(fact.group)
    if _reverses(stated, [q for q in quotes if q not in headings] or quotes, shown, lexicon):
        return "contradicts its quote"
    if fact.kind is Kind.PRICE and _loses_its_limit(stated, folded):
        return "says more than its quote"
    if fact.kind in (Kind.PRICE, Kind.PERSON) and not _stand_together(fact, folded):
        return "belongs to another name"
    return None


@cache
def _own_words(lexicon: Lexicon) -> Lexicon:
    """A language's lists without the English ones: "no" is "in the" in Portuguese."""
    if lexicon.language == ENGLISH:
        return lexicon
    own, english = lexicon.files
    lists = dict.fromkeys(english.lists, "") | own.lists
    return Lexicon(ENGLISH, {ENGLISH: replace(own, lists=lists)})


@lru_cache(8)
def _shown(markdown: str) -> tuple[str, str]:
    text = shown_text(markdown)
    return text, fold(text)


def _stems(folded: str) -> set[str]:
    return stems(folded, _STEM)


def _own_stems(text: str) -> set[str]:
    return _stems(text) - _stems(" ".join(ANY_LANGUAGE.entries("plain_word")))


def _number_words(text: str) -> set[str]:
    words = fold(text).split()
    return {words[start][:_NUMBER_STEM] for start, _ in ANY_LANGUAGE.spans("number_word", text)}


def _is_said(text: str, quoted: str) -> bool:
    for sentence in sentences(text):
        own = _own_stems(sentence)
        if len(own & _stems(quoted)) < _SMALLEST_SHARE * len(own):
            return False
    return True


def _opens_with_a_new_name(fact: Fact, page: str) -> bool:
    """A sentence's first word has a capital anyway, so it must at least be on the page."""
    texts = (sentence for text in (fact.value, fact.detail) for sentence in sentences(text))
    openers = " ".join(word for text in texts for word in fold(text).split()[:1])
    return bool(_own_stems(openers) - _stems(page))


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


def _denied(folded: str, lexicon: Lexicon) -> Counter[str]:
    """The stems of the two longer words after each negation."""
    words = folded.split()
    denied: Counter[str] = Counter()
    for _, end in negations(folded, lexicon):
        denied.update([w[:_STEM] for w in words[end : end + 4] if len(w) >= _STEM][:2] or [""])
    return denied


def _reverses(stated: str, quotes: list[str], shown: str, lexicon: Lexicon) -> bool:
    """Whether it affirms what the quoted sentences only deny, or denies where they do not."""
    said = fold(stated)
    context = [
        clause
        for line in shown.splitlines()
        for sentence in sentences(line)
        if (part := fold(sentence))
        and any(has_phrase(q, part) or has_phrase(part, q) for q in quotes)
        for clause in map(fold, re.split(r"[,;:(–—] ", sentence))
    ]
    denied = sum((_denied(clause, lexicon) for clause in context or quotes), Counter())
    if _denied(said, lexicon):
        return not denied and not any(negations(quote, lexicon) for quote in quotes)
    every = Counter(word[:_STEM] for clause in context for word in clause.split())
    return any(denied[stem] >= max(1, every[stem]) for stem in _stems(said))


def _stand_together(fact: Fact, folded: str) -> bool:
    """Whether a price or a role follows or precedes its name, with no other price between."""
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


def _loses_its_limit(stated: str, folded: str) -> bool:
    """Whether a sum that the page only gives as "from" or "up to" is stated as the price."""
    found = money_pattern().search(stated)
    if not found or ANY_LANGUAGE.contains("price_limit", stated) or len(numbers(stated)) > 1:
        return False
    places = re.finditer(rf"(?<!\S){re.escape(fold(found[0]))}(?!\S)", folded)
    before = [" ".join(folded[max(0, p.start() - 30) : p.start()].split()[-2:]) for p in places]
    return bool(before) and all(ANY_LANGUAGE.contains("price_limit", x) for x in before)


def _first_sum(folded: str) -> str:
    found = re.search(money_pattern().pattern, folded, re.IGNORECASE)
    return found[0] if found else ""

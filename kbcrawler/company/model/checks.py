"""What a model's statement must pass beyond true quotes: it must say what they say."""

import re
from functools import lru_cache

from kbcrawler.company.cues import cues_for
from kbcrawler.company.facts import Fact, Kind
from kbcrawler.company.finders.emails import PLACEHOLDER_EMAIL
from kbcrawler.company.finders.money import MONEY
from kbcrawler.company.model.shown import shown_text
from kbcrawler.company.sources import Sources
from kbcrawler.company.wording import EMAIL, fold, holds, numbers, sentences

_PHONE = re.compile(r"\+\d[\d ().-]{7,20}\d|\(?\d{3,5}\)?[ .-]\d{3,4}[ .-]\d{4}\b")
_NEGATIONS = {
    *("no", "not", "non", "never", "cannot", "t", "without", "nor", "except", "excluding"),
    *("nicht", "kein", "keine", "keinen", "keiner", "nie", "ohne", "не", "нет", "ни", "без"),
}
_NOT_ONLY = re.compile(r"\b(?:not (?:only|just)|nicht nur|не (?:только|просто))\b")
_NUMBER_WORD = re.compile(
    r"\b(?:two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|(?:thir|four|fif|six|seven"
    r"|eigh|nine)t(?:een|y)|twenty|forty|dozens?|hundreds?|thousands?|[mb]illions?|free|unlimited"
    r"|zwei|drei|vier|fünf|sechs|sieben|acht|neun|zehn|zwölf|zwanzig|hundert|tausend|kostenlos"
    r"|дв[ае]|три|четыре|пять|шесть|семь|восемь|девять|десять|двадцать|сто|тысяч|бесплатн)(?=\w{0,3}\b)"
)
# Words that turn "we" into the third person, and open or join its sentences.
_PLAIN_WORDS = (
    "the this that these their they with from which also include including provides offers "
    "company firm service customers clients there each after before during both "
    "unternehmen firma bietet eine einen diese ihre sind wird werden sowie auch kunden "
    "компания предлагает оказывает предоставляет также услуги клиентов которые включает"
)
_STEM = 4
_NEAR_WORDS = 40
_SMALLEST_SHARE = 0.6


def overstated(fact: Fact, sources: Sources, company: str) -> str | None:
    """Why a model's fact may not be stated although its quotes are on their pages."""
    page = sources.page(fact.source)
    shown, folded = _shown(sources.version.markdown(page) if page else "")
    quotes = [fold(evidence.quote) for evidence in fact.evidence if evidence.source == fact.source]
    stated = "\n".join(filter(None, (fact.subject, fact.value, fact.detail)))
    quoted = " ".join([*(fold(evidence.quote) for evidence in fact.evidence), fold(company)])
    if not all(holds(folded, quote) for quote in quotes):
        return "quote not in the text that was read"
    if EMAIL.search(stated) or _PHONE.search(stated):
        return "only copied from the site"
    if _is_sample(fact, shown):
        return "a theme's sample text"
    if any(word not in quoted for word in _number_words(stated)):
        return "number not in its quote"
    if _opens_with_a_new_name(fact, f"{folded} {quoted}"):
        return "name not in its quote"
    if not all(_is_said(text, quoted) for text in (fact.subject, fact.value, fact.detail)):
        return "says more than its quote"
    if _reverses(stated, quotes, shown):
        return "contradicts its quote"
    if fact.kind in (Kind.PRICE, Kind.PERSON) and not _stand_together(fact, folded):
        return "belongs to another name"
    return None


@lru_cache(8)
def _shown(markdown: str) -> tuple[str, str]:
    text = shown_text(markdown)
    return text, fold(text)


def _stems(folded: str) -> set[str]:
    return {word[:_STEM] for word in folded.split() if len(word) >= _STEM}


def _number_words(text: str) -> list[str]:
    # "free" is a word of its own, but "freedom" only starts like it.
    return [word for word in _NUMBER_WORD.findall(fold(text)) if _is_whole(word, fold(text))]


def _is_whole(word: str, folded: str) -> bool:
    return len(word) > 4 or holds(folded, word)


def _is_said(text: str, quoted: str) -> bool:
    for sentence in sentences(text):
        own = _stems(fold(sentence)) - _stems(_PLAIN_WORDS)
        if len(own & _stems(quoted)) < _SMALLEST_SHARE * len(own):
            return False
    return True


def _opens_with_a_new_name(fact: Fact, page: str) -> bool:
    """A sentence's first word has a capital anyway, so it must at least be on the page."""
    texts = (sentence for text in (fact.value, fact.detail) for sentence in sentences(text))
    openers = " ".join(word for text in texts for word in fold(text).split()[:1])
    return bool(_stems(openers) - _stems(_PLAIN_WORDS) - _stems(page))


def _is_sample(fact: Fact, shown: str) -> bool:
    cues = cues_for(None)
    if cues.within("placeholder", fact.subject) or cues.within("theme_text", fact.value):
        return True
    if fact.kind is not Kind.PERSON:
        return False
    card = " ".join(shown.partition(fact.subject)[2].splitlines()[:3])
    return cues.within("theme_text", card) or any(
        map(PLACEHOLDER_EMAIL.search, EMAIL.findall(card))
    )


def _denied(folded: str) -> set[str]:
    """The stems of the first longer word after each negation."""
    words = _NOT_ONLY.sub("", folded).split()
    following = (words[n + 1 : n + 4] for n, word in enumerate(words) if word in _NEGATIONS)
    return {stem for rest in following for stem in [w[:_STEM] for w in rest if len(w) > 3][:1]}


def _reverses(stated: str, quotes: list[str], shown: str) -> bool:
    """Whether it affirms what the quoted sentences deny, or the reverse."""
    said = fold(stated)
    parts = (fold(part) for line in shown.splitlines() for part in sentences(line))
    context = [
        part
        for part in parts
        if part and any(holds(q, part) or (q.count(" ") and holds(part, q)) for q in quotes)
    ]
    denied = {stem for part in (*context, *quotes) for stem in _denied(part)}
    if _denied(said):
        return not denied
    affirmed = {stem for part in context for stem in _stems(part) - _denied(part)}
    return bool((denied - affirmed) & _stems(said))


def _stand_together(fact: Fact, folded: str) -> bool:
    """Whether a price or a role follows or precedes its name, with no other price between."""
    name = fold(fact.subject)
    found = MONEY.search(fact.value) if fact.kind is Kind.PRICE else None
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
    found = re.search(MONEY.pattern, folded, re.IGNORECASE)
    return found[0] if found else ""

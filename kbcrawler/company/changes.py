"""The facts that differ between two versions' facts.json."""

import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import zip_longest
from textwrap import shorten

from kbcrawler.company.facts import Fact, Kind
from kbcrawler.company.facts_file import read_facts
from kbcrawler.company.shape import CONTACT_LINES
from kbcrawler.text.lexicon import ANY_LANGUAGE
from kbcrawler.text.normalize import CURRENCY_SIGNS, fold
from kbcrawler.text.sentences import ends_sentence
from kbcrawler.text.words import word_count

_SHOWN = 160
_VALUE_WORDS = 6
# A hyphen with no spaces may also join the parts of a phone number, so it needs a time or a sign.
_RANGE = re.compile(rf"[–—~〜]| - |(?::\d\d|[^\W\d])-\d|\d-[{CURRENCY_SIGNS}]")
_LABELS = {
    Kind.NAME: "company name",
    Kind.PRICE: "price of {}",
    Kind.PERSON: "team member {}",
    Kind.FAQ: "FAQ “{}”",
    Kind.SERVICE_ITEM: "included in {}",
    Kind.SERVICE_AUDIENCE: "audience of {}",
    Kind.SERVICE_DIFFERENTIATOR: "differentiator of {}",
    Kind.SOCIAL: "{} profile",
}


@dataclass(frozen=True)
class FactChange:
    """A change of one fact. `old` is None if it is new, and `new` if it is gone."""

    label: str
    old: str | None
    new: str | None
    source: str

    def __str__(self) -> str:
        old, new = (shorten(text or "", _SHOWN, placeholder="…") for text in (self.old, self.new))
        if self.old is not None and self.new is not None:
            # A long text may differ only past the part that is shown.
            joiner = "to" if _is_plain_value(old) and _is_plain_value(new) else "→"
            return f"{self.label}: " + (f"{old} {joiner} {new}" if old != new else "reworded")
        verb = "added" if self.old is None else "removed"
        return f"{self.label}: {verb} {old}{new}".rstrip()


def _is_plain_value(text: str) -> bool:
    """Whether "to" beside it cannot be taken for a part of it, as in a range or a sentence."""
    is_range = ANY_LANGUAGE.contains("range_word", text) or _RANGE.search(text)
    return 0 < word_count(text) <= _VALUE_WORDS and not (is_range or ends_sentence(text))


def _label(fact: Fact) -> str:
    name = fact.kind.replace("_", " ")
    if fact.kind in CONTACT_LINES:
        return name
    subject = fact.subject
    if fact.kind in (Kind.SECTION, Kind.NOTE):
        subject = subject or fact.group
    label = _LABELS.get(fact.kind, f"{name} {{}}").format(subject).strip()
    return label.removesuffix(" of")


def _by_label(facts_json: str) -> dict[str, dict[tuple[str, str], Fact]]:
    found: dict[str, dict[tuple[str, str], Fact]] = defaultdict(dict)
    for fact in read_facts(facts_json):
        if fact.kind is not Kind.TOPIC_PAGE:
            group = fact.group if fact.kind is Kind.PRICE else ""
            found[_label(fact)][fold(fact.value), group] = fact
    return found


def changed_facts(old_facts_json: str, new_facts_json: str) -> list[FactChange]:
    """List the facts that were added, removed or changed between two facts.json files."""
    before, after = _by_label(old_facts_json), _by_label(new_facts_json)
    changes = []
    for label in dict.fromkeys([*after, *before]):
        gone = [fact for key, fact in before[label].items() if key not in after[label]]
        come = [fact for key, fact in after[label].items() if key not in before[label]]
        for old, new in zip_longest(gone, come):
            if not (old and new and old.value == new.value):
                values = (fact.value if fact else None for fact in (old, new))
                changes.append(FactChange(label, next(values), next(values), (new or old).source))
    return changes
